"""Reading a multipart upload within the limits.

Routes call `receive` themselves, because FastAPI reads a declared body before it checks who sent it.
"""

import asyncio
import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

from fastapi import HTTPException, Request
from starlette.datastructures import FormData, UploadFile
from starlette.requests import ClientDisconnect
from starlette.types import Message

from bonaface.errors import InputError, LimitError, MediaError
from bonaface.media.presentations import Media
from bonaface.media.videos import open_video
from bonaface.redaction import redact
from bonaface.service.settings import MEGABYTE

FIELD = "media"
MAX_FILES = 256
MAX_VIDEO_FRAMES = 3600  # A small file can hold far more, and take a worker minutes to decode.
MAX_LABEL = 100


def documented(description: str, **fields: dict[str, Any]) -> dict[str, Any]:
    """A route's `openapi_extra`, which describes the body that it reads with `receive`."""
    files = {"type": "array", "items": {"type": "string", "format": "binary"}, "description": description}
    schema = {"type": "object", "required": [FIELD], "properties": {FIELD: files, **fields}}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}


def label(file: UploadFile) -> str:
    """The sender's name for a file, without its folders. It is for messages, and is never opened."""
    name = file.filename or ""
    return (
        name.replace("\\", "/").rpartition("/")[2][-MAX_LABEL:] if redact(name) == name else ""
    ) or "upload"


@dataclass(frozen=True)
class Upload:
    """The files of one request. The methods read them, so call those from a worker."""

    files: list[UploadFile]
    form: FormData

    @property
    def label(self) -> str:
        return label(self.files[0]) if len(self.files) == 1 else f"{len(self.files)} files"

    def presentation(self) -> Media:
        """One image or video, or several images as the frames of one clip."""
        alone = len(self.files) == 1
        return _open(self.files[0]) if alone else [_open(file, frame=True) for file in self.files]

    def presentations(self, *, clip: bool = False) -> list[Media]:
        """Each file as a presentation of its own, unless they are the frames of a `clip`."""
        return [self.presentation()] if clip else [_open(file) for file in self.files]


def _open(file: UploadFile, *, frame: bool = False) -> BinaryIO:
    content = io.BytesIO(file.file.read())
    # In quotes, it reads well in a message, and no decoder can take it for a path or a hint of the format.
    content.name = name = repr(label(file))
    length = _video_length(content)
    if frame and length > 1:
        raise InputError(f"{name}: several files are the frames of one clip, so send a video on its own")
    if length > MAX_VIDEO_FRAMES:
        raise LimitError(f"{name}: {length} frames is over the limit of {MAX_VIDEO_FRAMES}")
    return content


def _video_length(file: BinaryIO) -> int:
    try:
        with open_video(file, file.name) as video:
            return len(video)
    except MediaError:
        return 0  # It is an image, or else its reader will say what is wrong with it.


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"the upload is over the limit of {limit / MEGABYTE:g} MB")


def check_headers(request: Request, limit: int) -> None:
    """Refuse what can be refused without reading the body."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise _too_large(limit)
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InputError(f"send multipart/form-data, with files in the field {FIELD!r}")


@asynccontextmanager
async def receive(request: Request, limit: int, seconds: float) -> AsyncIterator[Upload]:
    """Read the body. Its files are in memory, or in nameless temporary files, until the block ends."""
    check_headers(request, limit)
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await request.receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise _too_large(limit)
        return message

    try:
        async with asyncio.timeout(seconds):
            form = await Request(request.scope, counted).form(max_files=MAX_FILES, max_fields=MAX_FILES)
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(408, f"the upload did not arrive whole within {seconds:g} seconds") from error
    try:
        parts = form.getlist(FIELD)
        files = [part for part in parts if isinstance(part, UploadFile)]
        if not files or len(files) < len(parts):
            raise InputError(f"the field {FIELD!r} must hold one or more files (with curl: -F {FIELD}=@FILE)")
        yield Upload(files, form)
    finally:
        await form.close()
