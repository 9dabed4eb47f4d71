"""Showing and recording what `bonaface watch` sees, with the box, the guidance, the prompts and the verdict."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from bonaface.errors import InputError
from bonaface.results import FAILED_MOVES
from bonaface.visible.live.prompts import SIGNS
from bonaface.visible.live.visits import Preview

type Screen = Callable[[np.ndarray, float], None]
"""Takes an RGB picture, and its time in seconds."""

WHITE, AMBER, GREEN, RED = (255, 255, 255), (255, 190, 60), (70, 210, 110), (255, 90, 90)
# It points right, and its half length is 1.
ARROW = np.array([(-1, -0.3), (0.1, -0.3), (0.1, -0.8), (1, 0), (0.1, 0.8), (0.1, 0.3), (-1, 0.3)])


def annotated(preview: Preview, *, mirrored: bool = False) -> np.ndarray:
    """The picture, with what the person should know. An arrow points the way that the head in it should turn."""
    lines, colour = _caption(preview)
    picture = preview.pixels.copy()
    height, width = picture.shape[:2]
    if preview.box is not None:
        cv2.rectangle(picture, preview.box, colour, max(width // 320, 1))
    if preview.prompt is not None and (side := SIGNS.get(preview.prompt.prompt)):
        # Until the picture is mirrored, a person's own left is on its right.
        corners = (ARROW * (side, 1) * width / 9 + (width * (0.5 + 0.35 * side), height / 2)).astype(np.int32)
        cv2.fillPoly(picture, [corners], AMBER, cv2.LINE_AA)
        cv2.polylines(picture, [corners], True, (0, 0, 0), max(width // 320, 1), cv2.LINE_AA)
    if mirrored:
        picture = cv2.flip(picture, 1)
    if preview.prompt is not None:
        picture[: width // 80] //= 4
        picture[: width // 80, : round(width * preview.prompt.progress)] = AMBER
    picture[-(width // 14 + width // 24 * (len(lines) - 1)) :] //= 4
    for place, text in enumerate(reversed(lines)):
        origin = width // 40, height - width // 40 - place * (width // 24)
        cv2.putText(picture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, width / 1050, colour, 1, cv2.LINE_AA)
    return picture


def _caption(preview: Preview) -> tuple[list[str], tuple[int, int, int]]:
    """The person sees this, so it does not say why they failed, unless that was a move."""
    if preview.result:
        return ["Live" if preview.result.subject is None else preview.result.subject], GREEN
    if preview.result is not None:
        advice = [reason.advice for reason in preview.result.reasons if reason in FAILED_MOVES]
        return [*advice, "Not accepted. Step away to try again."], RED
    if preview.guidance:
        return [preview.guidance.advice], AMBER
    return ["Hold still." if preview.prompt is None else preview.prompt.text], WHITE


@contextmanager
def window() -> Iterator[Screen]:
    """Closing it stops the command. It is Tk's, since OpenCV's headless wheels have none."""
    try:
        import tkinter

        from PIL import ImageTk

        root = tkinter.Tk(className="bonaface")
    except Exception as error:
        raise InputError(f"--show needs a desktop, and Python's tkinter: {error}") from error
    label, closed = tkinter.Label(root), tkinter.BooleanVar(root)
    label.pack()
    root.protocol("WM_DELETE_WINDOW", lambda: closed.set(True))

    def show(picture: np.ndarray, seconds: float) -> None:
        label["image"] = label.shown = ImageTk.PhotoImage(Image.fromarray(picture))  # type: ignore[attr-defined]
        root.update()
        if closed.get():
            raise KeyboardInterrupt

    try:
        yield show
    finally:
        root.destroy()


@contextmanager
def recording(path: Path) -> Iterator[Screen]:
    """A new video, which only its owner can read. It is written in pieces, so that a power cut leaves it playable."""
    if path.suffix.lower() not in (".mp4", ".mkv"):
        raise InputError("--record writes a file that ends in .mp4 or .mkv")
    try:
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        raise InputError(f"{path} exists already; record to a new file") from None
    options = {"movflags": "frag_keyframe+empty_moov"} if path.suffix.lower() == ".mp4" else {}
    try:
        with av.open(f"file:{path}", "w", container_options=options) as container:
            stream = container.add_stream(
                "libx264", 30, {"preset": "ultrafast", "tune": "zerolatency", "g": "60"}
            )
            stream.codec_context.time_base, last = Fraction(1, 1000), -1

            def record(picture: np.ndarray, seconds: float) -> None:
                nonlocal last
                if last < 0:
                    stream.codec_context.height, stream.codec_context.width = (
                        side - side % 2 for side in picture.shape[:2]
                    )
                frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
                frame.pts = last = max(round(1000 * seconds), last + 1)
                container.mux(stream.encode(frame))

            yield record
    finally:
        if not path.stat().st_size:
            path.unlink()
