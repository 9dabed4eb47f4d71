"""One way in for everything that can be a presentation: an image, a video, or a folder or list of frames."""

import base64
import io
import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Literal, Self

import numpy as np
from PIL.Image import Image

from bonaface.errors import InputError, LimitError, MediaError
from bonaface.media.faults import reading, require_path
from bonaface.media.frames import MAX_FRAMES, WORKING_SIDE, Frame, frame_from_array, spread
from bonaface.media.images import SUFFIXES, frame_from_image, read_image
from bonaface.redaction import shown

MAX_PIPED_BYTES = 250_000_000  # A pipe is held in memory, since readers seek.
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".gif", ".h264", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4"}
    | {".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv"}
)
VIDEO_START = re.compile(rb"....(ftyp|moov|mdat|wide)|\x1a\x45\xdf\xa3|RIFF....AVI ", re.DOTALL)
DATA_URL = re.compile(r"\s*data:.{0,200};base64,", re.IGNORECASE)

type Still = str | os.PathLike[str] | bytes | BinaryIO | np.ndarray | Image
type Media = Still | Sequence[Still]
"""A path, a data URL, a file's bytes, an open file, a Pillow image, a uint8 array, or a list or array of frames."""
type Channels = Literal["rgb", "bgr"]
"""The order of an array's colours. OpenCV's is `bgr`."""


class LimitedFile(io.BytesIO):
    """A file's content, which is refused if it is a video of over `max_frames`. Messages call it `name`."""

    def __init__(self, content: bytes, name: str, max_frames: int) -> None:
        super().__init__(content)
        self.name, self.max_frames = name, max_frames


@dataclass(frozen=True)
class Presentation:
    """`length` frames, of which `read` decodes those asked for, in ascending order.

    `keys` are a video's key frames, and `cost` says how many frames are decoded to read one alone.
    """

    name: str
    length: int
    read: Callable[[Iterable[int]], Iterator[Frame]]
    keys: Sequence[int] = ()
    cost: Callable[[int], int] = lambda index: 1

    @classmethod
    def of(cls, name: str, frames: Sequence[Frame]) -> Self:
        return cls(name, len(frames), lambda indices: (frames[index] for index in indices))

    def timed(self, seconds: Sequence[float] | None) -> Self:
        """With these times for its frames, if any are given."""
        if seconds is None:
            return self
        if len(seconds) != self.length or not (np.isfinite(seconds).all() and (np.diff(seconds) > 0).all()):
            raise InputError(
                f"{self.name}: give {self.length} times in seconds, one for each frame, in rising order"
            )
        return replace(
            self, read=lambda at: (replace(one, seconds=seconds[one.index]) for one in self.read(at))
        )

    def spread(self, count: int) -> list[int]:
        """Up to `count` frames, the first and the last among them, such that any 1 / (`count` - 2) of it holds one."""
        if not self.keys or count < 3 or self.length < 4 * count:
            return spread(self.length, count)
        gap, chosen = (self.length - 1) // (count - 2), [self.length - 1]
        # From the end backwards: a key frame if the gaps allow one, and otherwise one that costs as little as any.
        for left in reversed(range(count - 1)):
            if (after := chosen[-1]) == 0:
                break
            earliest = max(after - gap, 0)
            even = max(after * left // (left + 1), earliest)
            before, within = (
                bisect_left(self.keys, earliest),
                bisect_right(self.keys, min(after - 1, left * gap)),
            )
            # The frames before one that is chosen are decoded anyway.
            free = bisect_right(self.keys, after) == before
            keys = self.keys[before:within]
            chosen.append(min(keys, key=lambda key: abs(key - even), default=even if free else earliest))
        return chosen[::-1]


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts frame2 before frame10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name.lower()))]


def in_rgb[AnyMedia: Media](media: AnyMedia, channels: Channels) -> AnyMedia:
    """The media with a view in RGB for each array. Files and Pillow's images know their own colours."""
    if channels not in ("rgb", "bgr"):
        raise InputError(f"channels is 'rgb' or 'bgr', not {channels!r}")
    if channels == "bgr" and isinstance(media, list | tuple):
        return [in_rgb(still, channels) for still in media]  # type: ignore[return-value]
    coloured = isinstance(media, np.ndarray) and media.ndim > 2 and media.shape[-1] in (3, 4)
    return media[..., 2::-1] if channels == "bgr" and coloured else media  # type: ignore


def name_of(media: Media) -> str:
    if isinstance(media, str) and DATA_URL.match(media):
        return "<data URL>"
    if isinstance(media, str | os.PathLike):
        return shown(media)
    name = getattr(media, "name", None) or getattr(media, "filename", None) or None
    return (
        shown(name) if isinstance(name, str) else f"<{'array' if isinstance(media, np.ndarray) else 'media'}>"
    )


@contextmanager
def open_presentation(media: Media) -> Iterator[Presentation]:
    """Open media of any kind, recognised by its content. Frames can be read until the block ends."""
    name = name_of(media)
    if isinstance(media, str | os.PathLike) and os.path.isdir(media):  # noqa: PTH112 (pathlib's can raise)
        with reading(name, "folder"):
            files = _frame_files(Path(media))
        yield _clip(name, files)
    elif isinstance(media, list | tuple) or (isinstance(media, np.ndarray) and media.ndim == 4):
        yield _clip(name, list(media))
    elif isinstance(media, np.ndarray | Image):
        yield _clip(name, [media])
    else:
        with open_file(media, name) as file:
            if (frame := read_image(file, name)) is not None:
                yield Presentation.of(name, [frame])
            else:
                # FFmpeg is slow to import, and stills do without.
                from bonaface.media.videos import open_video

                limit = file.max_frames if isinstance(file, LimitedFile) else MAX_FRAMES
                with open_video(file, name, limit) as video:
                    yield Presentation(name, len(video), video.read, video.keys, video.cost)


@contextmanager
def open_file(media: object, name: str) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        with reading(name, "file"):
            file = _as_file(media, stack)
            if not (hasattr(file, "seekable") and file.seekable()):
                file = _drain(file, name)
            if file.seek(0, os.SEEK_END) == 0:
                raise MediaError(f"{name}: the file is empty")
        yield file


def _as_file(media: object, stack: ExitStack) -> BinaryIO:
    if isinstance(media, str) and DATA_URL.match(media):
        return from_base64(media)
    if isinstance(media, str | os.PathLike):
        require_path(media)
        return stack.enter_context(Path(media).open("rb"))
    if isinstance(media, bytes | bytearray | memoryview):
        return io.BytesIO(media)
    if hasattr(media, "read") and not isinstance(media, io.TextIOBase):
        return media  # type: ignore[return-value]
    raise MediaError(
        "media must be a path, a data URL, bytes, a binary file, a Pillow image or a uint8 array, "
        f"not {type(media).__name__}"
    )


def from_base64(text: str) -> BinaryIO:
    """Plain or as a data URL, in either alphabet, wrapped or not, and padded or not. Raises ValueError."""
    digits = text.rpartition(";base64,")[2].encode("ascii").translate(None, b" \t\r\n").rstrip(b"=")
    return io.BytesIO(base64.b64decode(digits + b"=" * (-len(digits) % 4), b"-_", validate=True))


def _drain(pipe: BinaryIO, name: str) -> BinaryIO:
    content = io.BytesIO()
    while chunk := pipe.read(2**20):
        content.write(chunk)
        if content.tell() > MAX_PIPED_BYTES:
            raise LimitError(
                f"{name}: a pipe is over the limit of {MAX_PIPED_BYTES // 10**6} MB; give a file"
            )
    return content


def _frame_files(folder: Path) -> list[Path]:
    visible = [path for path in folder.iterdir() if not path.name.startswith(".") and path.is_file()]
    files = [path for path in visible if path.suffix.lower() in SUFFIXES]
    # Passing over a video would judge a part for the whole, even where a photo has the same name.
    if any(_is_video(path) for path in visible if path.suffix.lower() not in SUFFIXES):
        raise MediaError(f"{folder}: a folder is the frames of one clip, so name each video in it on its own")
    if not files:
        raise MediaError(f"{folder}: the folder holds no images")
    return sorted(files, key=lambda path: natural_order(path.name))


def is_media(path: Path) -> bool:
    """Whether a file is named as a picture or a video is."""
    return path.suffix.lower() in SUFFIXES | VIDEO_SUFFIXES


def _is_video(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() in VIDEO_SUFFIXES or VIDEO_START.match(file.read(12)) is not None


def _clip(name: str, stills: Sequence[Still]) -> Presentation:
    if not stills:
        raise MediaError(f"{name}: the clip has no frames")
    if len(stills) > MAX_FRAMES:
        raise LimitError(f"{name}: the clip is over the limit of {MAX_FRAMES} frames")
    return Presentation(name, len(stills), lambda indices: (read_still(stills[i], i) for i in indices))


def read_still(still: Still, index: int = 0, side: int = WORKING_SIDE) -> Frame:
    """Read one picture, such as a frame of a clip, which cannot itself be a video or a folder."""
    name = name_of(still)
    if isinstance(still, list | tuple):
        raise MediaError(f"{name}: this must be one picture, not a list")
    if isinstance(still, np.ndarray):
        return replace(frame_from_array(still, index, side), from_array=True)
    if isinstance(still, Image):
        return frame_from_image(still, name, index, side)
    with open_file(still, name) as file:
        if (frame := read_image(file, name, index, side)) is None:
            raise MediaError(f"{name}: this must be one picture: a JPEG, PNG, WebP, BMP, TIFF or HEIC image")
        return frame
