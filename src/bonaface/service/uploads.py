"""The files of a request, as media for the library."""

import hashlib
import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, BinaryIO, cast

import av
from PIL import Image

from bonaface.errors import InputError, MediaError
from bonaface.media.faults import reading
from bonaface.media.images import is_image
from bonaface.media.presentations import LimitedFile, Media
from bonaface.media.videos import NO_PROBING, SANDBOX
from bonaface.redaction import redact

MAX_VIDEO_FRAMES = 3600  # A small file can hold far more, and take a worker minutes to decode.
MAX_LABEL = 100
VIDEO_PICTURES = 4  # A video's decoder takes about as much memory as so many stills of its size.


@dataclass(frozen=True)
class File:
    content: IO[bytes]
    filename: str | None = None

    @property
    def label(self) -> str:
        """The sender's name for it, without its folders. It is for messages, and is never opened."""
        name = self.filename or ""
        last = name.replace("\\", "/").rpartition("/")[2][-MAX_LABEL:]
        return last if last and redact(name) == name and last.isprintable() else "upload"

    def pixels(self) -> int:
        """How many it takes to decode, by its header. One that cannot be read takes none, and is refused later."""
        file, size = cast("BinaryIO", self.content), 0
        with suppress(MediaError), reading(self.label, "file"):
            if is_image(file, self.label):
                with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
                    size = math.prod(Image.open(file).size)
            else:
                # Only the decoder knows the size of MPEG-4 part 2.
                size = _video_pixels(file, NO_PROBING) or _video_pixels(file, {})
        file.seek(0)
        return size


def _video_pixels(file: BinaryIO, options: dict[str, str]) -> int:
    file.seek(0)
    with av.open(file, "r", container_options=SANDBOX | options) as video:
        decoder = video.streams.video[0].codec_context
        return VIDEO_PICTURES * decoder.width * decoder.height


class Clip(list[BinaryIO]):
    """Frames with a name, by which the library's messages call them."""

    name = "the clip"


@dataclass(frozen=True)
class Upload:
    """The methods read the files, so call them from a worker. `subjects` says whose each is, for calibration.

    `photo` is the identity photo that came with them.
    """

    files: list[File]
    subjects: Sequence[str] = ()
    photo: File | None = None

    @property
    def label(self) -> str:
        return self.files[0].label if len(self.files) == 1 else f"{len(self.files)} files"

    def pixels(self) -> int:
        """Those of its largest file, since they are decoded one at a time."""
        return max(file.pixels() for file in (*self.files, self.photo) if file)

    def presentation(self) -> Media:
        """One image or video, or several images as the frames of one clip."""
        alone = len(self.files) == 1
        return _open(self.files[0]) if alone else Clip(_open(file, frame=True) for file in self.files)

    def presentations(self, *, clip: bool = False) -> list[Media]:
        """Each file as a presentation of its own, unless they are the frames of a `clip`."""
        return [self.presentation()] if clip else [_open(file) for file in self.files]

    def picture(self) -> BinaryIO:
        if len(self.files) > 1:
            raise InputError(f"send one picture, not {self.label}")
        return _open(self.files[0])


def sha256(*files: File) -> str:
    """Of their bytes, one after the other."""
    digest = hashlib.sha256()
    for file in files:
        file.content.seek(0)
        hashlib.file_digest(cast("Any", file.content), lambda: digest)
        file.content.seek(0)
    return digest.hexdigest()


def _open(file: File, *, frame: bool = False) -> BinaryIO:
    # In quotes, it reads well in a message, and no decoder can take it for a path or a hint of the format.
    content = LimitedFile(file.content.read(), repr(file.label), MAX_VIDEO_FRAMES)
    if frame and not is_image(content, content.name):
        raise InputError(
            f"{content.name} is not a picture: several files are the frames of one clip, so send a video on its own"
        )
    return content
