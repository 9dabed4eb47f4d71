"""Showing and recording what `bonaface watch` sees, with the box, the guidance and the verdict."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from bonaface.errors import InputError
from bonaface.visible.live.visits import Preview

type Screen = Callable[[np.ndarray, float], None]
"""Takes an RGB picture, and its time in seconds."""

WHITE, AMBER, GREEN, RED = (255, 255, 255), (255, 190, 60), (70, 210, 110), (255, 90, 90)


def annotated(preview: Preview) -> np.ndarray:
    """The person sees this, so it does not say which way they failed."""
    if preview.result is not None:
        text, colour = ("Live", GREEN) if preview.result else ("Not accepted. Step away to try again.", RED)
    else:
        text, colour = (preview.guidance.advice, AMBER) if preview.guidance else ("Hold still.", WHITE)
    picture = preview.pixels.copy()
    height, width = picture.shape[:2]
    if preview.box is not None:
        cv2.rectangle(picture, preview.box, colour, max(width // 320, 1))
    picture[-(width // 14) :] //= 4
    origin = width // 40, height - width // 40
    cv2.putText(picture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, width / 1050, colour, 1, cv2.LINE_AA)
    return picture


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
    try:
        with av.open(
            f"file:{path}", "w", container_options={"movflags": "frag_keyframe+empty_moov"}
        ) as container:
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
