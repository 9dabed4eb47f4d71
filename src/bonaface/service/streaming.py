"""Taking in a challenge's frames from a WebSocket, within the limits, and timing them by the server's clock."""

import asyncio
import io
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from fastapi import HTTPException, WebSocket, WebSocketDisconnect
from PIL.JpegImagePlugin import JpegImageFile

from bonaface.errors import MediaError
from bonaface.service.config import ChallengeLimits


@dataclass(frozen=True)
class Arrival:
    """The frame of this `number`, counting from 1, which arrived so many `seconds` after the stream began."""

    jpeg: bytes
    number: int
    seconds: float


async def next_message(socket: WebSocket) -> str | bytes:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect(message["code"])
    return message["text"] if message.get("bytes") is None else message["bytes"]


class FrameStream:
    """Only the newest frame is kept, so a server that is slow drops frames and never falls behind."""

    def __init__(self, socket: WebSocket, limits: ChallengeLimits, seconds: float) -> None:
        self._socket, self._limits, self._seconds = socket, limits, seconds
        self._start, self._count = time.monotonic(), 0
        self._newest: asyncio.Queue[Arrival | Exception] = asyncio.Queue(1)

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[None]:
        reader = asyncio.create_task(self._keep_reading())
        try:
            yield
        finally:
            reader.cancel()

    async def newest(self) -> Arrival:
        """Wait for a frame, or raise whatever ended the stream."""
        try:
            async with asyncio.timeout(self._limits.silence):
                item = await self._newest.get()
        except TimeoutError:
            raise HTTPException(408, f"no frame arrived for {self._limits.silence:g} seconds") from None
        if isinstance(item, Exception):
            raise item
        return item

    async def _keep_reading(self) -> None:
        try:
            while True:
                self._offer(self._admit(await next_message(self._socket)))
        except Exception as error:
            self._offer(error)

    def _offer(self, item: Arrival | Exception) -> None:
        if self._newest.full():
            self._newest.get_nowait()
        self._newest.put_nowait(item)

    def _admit(self, message: str | bytes) -> Arrival:
        limits, seconds = self._limits, time.monotonic() - self._start
        self._count += 1
        if isinstance(message, str):
            raise HTTPException(422, "after the first message, send each frame as a binary message")
        if len(message) > limits.frame_bytes:
            raise HTTPException(413, f"a frame is over the limit of {limits.frame_bytes / 1000:g} kB")
        if self._count > limits.rate * (seconds + 1):  # A network that stalls delivers frames in a burst.
            raise HTTPException(429, f"the frames are over the limit of {limits.rate:g} a second")
        if seconds > self._seconds:
            raise HTTPException(408, f"the challenge was not finished within {self._seconds:g} seconds")
        return Arrival(message, self._count, seconds)


def require_small_jpeg(content: bytes, max_pixels: int) -> None:
    """Only its header is read. A progressive JPEG is refused, since a small one can take seconds to decode."""
    try:
        image = JpegImageFile(io.BytesIO(content))
    except (SyntaxError, OSError, ValueError) as error:
        raise MediaError("each frame must be a JPEG") from error
    if image.info.get("progressive"):
        raise MediaError("each frame must be a baseline JPEG, not a progressive one")
    if image.width * image.height > max_pixels:
        raise MediaError(
            f"a frame of {image.width}x{image.height} is over the limit of {max_pixels:,} pixels"
        )
