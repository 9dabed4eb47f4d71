"""Videos to upright frames, decoding as few as will do."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer

from bonaface.errors import LimitError, MediaError
from bonaface.media.frames import MAX_FRAMES, MAX_SECONDS, MAX_VIDEO_PIXELS, Frame, check_size, reduction

# FFmpeg would otherwise follow a playlist, whatever its extension, to other files and to the network.
SANDBOX = {"format_whitelist": "mov,mp4,matroska,webm,avi", "protocol_whitelist": "none"}
# Before version 19, which dropped the option, PyAV refuses a file whose title is not UTF-8.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


@contextmanager
def open_video(file: BinaryIO, name: str) -> Iterator["Video"]:
    """FFmpeg's errors, up to the end of the block, become a `MediaError`."""
    file.seek(0)
    try:
        container = av.open(file, "r", container_options=SANDBOX, **ANY_TAGS)
    except (av.FFmpegError, OSError) as error:
        raise MediaError(
            f"{name}: not a whole JPEG, PNG, WebP, BMP, TIFF or HEIC image, or MP4, MOV, WebM, MKV or AVI video"
        ) from error
    with container:
        try:
            yield Video(container, name)
        except av.FFmpegError as error:
            raise MediaError(f"{name}: the video is damaged ({error.strerror})") from error


class Video:
    """The frames of a video file, by number.

    Opening reads every packet's time, without decoding. That counts the frames even where the rate varies or
    the header has no duration, as in a browser's WebM.
    """

    def __init__(self, container: InputContainer, name: str) -> None:
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise MediaError(f"{name}: the file holds no video that can be decoded")
        self._container, self._name, self._stream = container, name, container.streams.video[0]
        self._stream.codec_context.thread_type = "AUTO"
        self._is_avi = container.format.name == "avi"  # It has no presentation times, so frames are counted.
        self._times, self._keys = self._index()

    def __len__(self) -> int:
        return len(self._times)

    def rotation(self) -> int:
        """The anticlockwise turn, in degrees, that the file asks for and `read` applies."""
        self._container.seek(self._times[0], stream=self._stream)
        for picture in self._container.decode(self._stream):
            return picture.rotation
        raise MediaError(f"{self._name}: the video is damaged")

    def cheapest_near(self, index: int, reach: int) -> int:
        """A key frame within `reach` frames of `index`, since that decodes alone, or else `index`."""
        after = bisect_left(self._keys, index)
        key = min(self._keys[max(after - 1, 0) : after + 1], key=lambda key: abs(key - index))
        return key if abs(key - index) <= reach else index

    def read(self, indices: Iterable[int]) -> Iterator[Frame]:
        """Decode the frames of these numbers, which must ascend."""
        stream, pictures, position, index = self._stream, None, -1, 0

        def decode_from(key: int) -> Iterator[av.VideoFrame]:
            self._container.seek(self._times[key], stream=stream)
            for packet in self._container.demux(stream):
                # A frame before the wanted one is needed only if others are predicted from it.
                early = not self._is_avi and packet.pts is not None and packet.pts < self._times[index]
                stream.codec_context.skip_frame = "NONREF" if early else "DEFAULT"
                yield from stream.codec_context.decode(packet)

        for index in indices:
            key = 0 if self._is_avi else self._keys[bisect_right(self._keys, index) - 1]
            if pictures is None or key > position + 1:
                pictures = decode_from(key)
            for picture in pictures:
                counted = self._is_avi or picture.pts is None
                position = position + 1 if counted else bisect_left(self._times, picture.pts or 0)
                if position >= index:
                    yield self._upright(picture, index)
                    break
            else:
                raise MediaError(f"{self._name}: the video is damaged or cut short before frame {index}")

    def _index(self) -> tuple[list[int], list[int]]:
        """Every frame's time, in order, and the numbers of the key frames."""
        container, stream = self._container, self._stream
        check_size(self._name, stream.codec_context.width, stream.codec_context.height, MAX_VIDEO_PIXELS)
        declared = (container.duration or 0) / av.time_base
        if self._is_avi:  # FFmpeg shortens a cut AVI's duration to match, but not its count.
            declared = stream.frames * float(stream.time_base or 0)
        times, key_times, end = [], [], 0.0
        for packet in container.demux():
            time = packet.dts if packet.pts is None else packet.pts
            if time is None or packet.size == 0:
                continue
            tick = float(packet.time_base or 0)
            end = max(end, (time + (packet.duration or 0)) * tick)
            if packet.stream is stream and not packet.is_discard:
                times.append(time)
                if packet.is_keyframe:
                    key_times.append(time)
                self._check_length(max(declared, end) - times[0] * tick, len(times))
        # What is missing could have been the attack, so a part is not judged for the whole.
        if not times or end < 0.95 * declared - 0.25:
            raise MediaError(f"{self._name}: the video is cut short, at {end:.1f} of {declared:.1f} seconds")
        times.sort()
        return times, sorted({0, *(bisect_left(times, time) for time in key_times)})

    def _check_length(self, seconds: float, frames: int) -> None:
        if seconds > MAX_SECONDS or frames > MAX_FRAMES:
            raise LimitError(
                f"{self._name}: the video is over the limit of {MAX_SECONDS // 60} minutes or {MAX_FRAMES} frames"
            )

    def _upright(self, picture: av.VideoFrame, index: int) -> Frame:
        check_size(self._name, picture.width, picture.height, MAX_VIDEO_PIXELS)
        factor = reduction(picture.width, picture.height)
        width, height = max(picture.width // factor, 1), max(picture.height // factor, 1)
        pixels = picture.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
        if (matrix := picture.side_data.get("DISPLAYMATRIX")) is not None:
            # A player shows the pixel (x, y) at (ax + cy, bx + dy), which may mirror it as well as turn it.
            a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
            pixels, across, down = (pixels, a, d) if abs(a) >= abs(b) else (pixels.swapaxes(0, 1), c, b)
            pixels = pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
        return Frame(np.ascontiguousarray(pixels), index, factor)
