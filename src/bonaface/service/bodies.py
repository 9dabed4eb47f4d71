"""Reading a request's body within the limits: a multipart form, JSON with base64, or one file's own bytes.

Routes call `receive` themselves, because FastAPI reads a declared body before it checks who sent it.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import zip_longest
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any

from fastapi import HTTPException, Request
from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartParser
from starlette.requests import ClientDisconnect
from starlette.types import Message

from bonaface.errors import InputError
from bonaface.media.presentations import from_base64
from bonaface.service.config import MEGABYTE
from bonaface.service.uploads import File, Upload

MEDIA, PHOTO = "media", "photo"
MAX_FILES = 256
MAX_JSON_MARKS = 16 * MAX_FILES  # Parsed, a long run of commas or brackets takes thirty times its size.
RAW_TYPES = "image/*", "video/*", "application/octet-stream"

type Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
type Fields = tuple[str, ...]
"""Those in which a route takes files. The first is required, and a body that is one file's bytes stands for it."""


class JsonBody(BaseModel, extra="forbid"):
    media: Texts = []
    photo: Texts = Field(default=[], min_length=1)
    filename: Texts = []
    subject: Texts = []


def _one_or_many(description: str, **text: str) -> dict[str, Any]:
    one = {"type": "string", **text}
    return {"oneOf": [one, {"type": "array", "items": one}], "description": description}


def documented(description: str, subject: str | None = None, takes: Fields = (MEDIA,)) -> dict[str, Any]:
    """A route's `openapi_extra`, which describes the body that it reads with `receive`."""
    binary = {"type": "string", "format": "binary"}
    names = {"subject": {"type": "array", "items": {"type": "string"}, "description": subject}}
    in_base64 = _one_or_many("Each file in base64, plain or as a data URL.", contentEncoding="base64")
    fields = {
        "multipart/form-data": {
            name: binary if name == PHOTO else {"type": "array", "items": binary} for name in takes
        },
        "application/json": {
            **dict.fromkeys(takes, in_base64),
            "filename": _one_or_many("Each file's name, for messages and for the wavelengths of bands."),
        },
    }
    schemas = {
        kind: {"type": "object", "required": [takes[0]], "properties": own | (names if subject else {})}
        for kind, own in fields.items()
    } | dict.fromkeys(RAW_TYPES, binary)
    content = {kind: {"schema": schema} for kind, schema in schemas.items()}
    return {"requestBody": {"required": takes[0] == MEDIA, "description": description, "content": content}}


def require_within(limit: int, size: int) -> None:
    if size > limit:
        raise HTTPException(413, f"the upload is over the limit of {limit / MEGABYTE:g} MB")


def declared_size(request: Request) -> int:
    return int(request.headers.get("content-length", 0))


@asynccontextmanager
async def receive(
    request: Request, limit: int, seconds: float, takes: Fields
) -> AsyncIterator[Callable[[], Upload]]:
    """Take in the body, and give a function for a worker to decode it with.

    It is in memory or, if large, in nameless temporary files, until the block ends.
    """
    require_within(limit, declared_size(request))
    kind, size = request.headers.get("content-type", "").partition(";")[0].strip().lower(), 0

    async def counted() -> Message:
        nonlocal size
        message = await request.receive()
        require_within(limit, size := size + len(message.get("body", b"")))
        return message

    take = _take_form if kind == "multipart/form-data" else _take_json if kind.endswith("json") else _take_raw
    async with AsyncExitStack() as files:
        try:
            async with asyncio.timeout(seconds):
                decode = await take(Request(request.scope, counted), files, takes)
        except (TimeoutError, ClientDisconnect) as error:
            raise HTTPException(408, f"the upload did not arrive whole within {seconds:g} seconds") from error
        yield decode


async def _take_form(request: Request, files: AsyncExitStack, takes: Fields) -> Callable[[], Upload]:
    form = await files.enter_async_context(request.form(max_files=MAX_FILES, max_fields=MAX_FILES))
    found: dict[str, list[File]] = {}
    for name, part in form.multi_items():
        if isinstance(part, UploadFile):
            found.setdefault(name, []).append(File(part.file, part.filename))
        elif name in (MEDIA, PHOTO):
            raise InputError(f"the field {name!r} must hold one or more files (with curl: -F {name}=@FILE)")
        elif name == "reference":
            raise InputError(f"an identity photo goes in the field {PHOTO!r}, as a file")
    return lambda: _upload(found, [name for name in form.getlist("subject") if isinstance(name, str)], takes)


def _upload(found: dict[str, list[File]], subjects: list[str], takes: Fields) -> Upload:
    """A file in another field is refused. If it were passed over, a face could be `live` without its comparison."""
    if not (files := found.get(takes[0])):
        raise InputError(
            f"the field {takes[0]!r} must hold one or more files (with curl: -F {takes[0]}=@FILE)"
        )
    if stray := [name for name in found if found[name] and name not in takes]:
        raise InputError(
            f"this route takes files in {' and '.join(map(repr, takes))}, and not in {stray[0][:40]!r}"
        )
    if len(photos := found.get(PHOTO, [])) > 1:
        raise InputError("send one identity photo")
    return Upload(files, subjects, photos[0] if photos else None)


async def _take_raw(request: Request, files: AsyncExitStack, takes: Fields) -> Callable[[], Upload]:
    """Whatever its type is said to be, since curl calls any file a form."""
    body = await _spool(request, files)
    if not (start := body.read(1)):
        raise InputError("send a file as the body, in a multipart form, or in JSON as base64")
    if start == b"{":
        raise InputError("send JSON with the header Content-Type: application/json")
    body.seek(0)
    return lambda: _upload({takes[0]: [File(body)]}, [], takes)


async def _take_json(request: Request, files: AsyncExitStack, takes: Fields) -> Callable[[], Upload]:
    body = await _spool(request, files)
    return lambda: _parse_json(body.read(), takes)


async def _spool(request: Request, files: AsyncExitStack) -> IO[bytes]:
    spool: Any = files.enter_context(SpooledTemporaryFile(MultiPartParser.spool_max_size))  # noqa: SIM115
    body = UploadFile(spool)  # Once on disk, it is written from a thread.
    async for chunk in request.stream():
        await body.write(chunk)
    await body.seek(0)
    return body.file


def _parse_json(content: bytes, takes: Fields) -> Upload:
    too_many = HTTPException(400, f"the JSON holds more than {MAX_FILES} files")
    shape = f'{{"{takes[0]}": "BASE64"}}, or with a list of those; options go in the URL'
    misshapen = InputError(f"send JSON of the form {shape}")
    if sum(map(content.count, b",[{")) > MAX_JSON_MARKS:
        raise too_many
    try:
        body = JsonBody.model_validate(json.loads(content))
    except ValidationError:
        raise misshapen from None
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"the body is not JSON: {error}") from None
    sent = {MEDIA: body.media, PHOTO: body.photo}
    if len(body.media) > MAX_FILES:
        raise too_many
    if not sent[takes[0]]:
        raise misshapen
    if len(body.filename) not in (0, len(sent[takes[0]])):
        raise InputError("give a filename for each file, or for none")
    names = {takes[0]: body.filename}
    found = {
        field: [File(_decode(field, text), name) for text, name in zip_longest(texts, names.get(field, ()))]
        for field, texts in sent.items()
    }
    return _upload(found, body.subject, takes)


def _decode(field: str, text: str) -> IO[bytes]:
    try:
        return from_base64(text)
    except ValueError:
        raise InputError(f"{field!r} must be base64 or a data URL; no path or link is opened") from None
