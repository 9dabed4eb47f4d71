"""Videos to upright frames, decoding as few as will do."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from bonaface.errors import LimitError, MediaError
from bonaface.machine import cores
from bonaface.media import hdr
from bonaface.media.faults import reading
from bonaface.media.frames import MAX_FRAMES, MAX_SECONDS, MAX_VIDEO_PIXELS, Frame, check_size, reduction

# FFmpeg would otherwise follow a playlist, whatever its extension, to other files and to the network.
SANDBOX = {"format_whitelist": "mov,mp4,matroska,webm,avi", "protocol_whitelist": "none"}
# It would also decode the first picture for facts that the header has, with a decoder that it then throws away.
NO_PROBING = {"codec_whitelist": "none"}
UNCOUNTED = 2**30  # The number of frames in the header of an AVI that was written to a pipe.
# A packet may hold no picture of its own, so the frame that follows it can stand in. A longer gap is damage.
MAX_GAP = 2
MAX_THREADS = 4  # Each decodes a frame ahead of the one that is wanted.


@contextmanager
def open_video(file: BinaryIO, name: str, max_frames: int = MAX_FRAMES) -> Iterator[Video]:
    """Its frames can be read until the block ends."""
    with ExitStack() as stack:

        def rewind() -> InputContainer:
            """Not every file can be sought back to its first packet, so it is opened again."""
            stack.close()
            return stack.enter_context(_container(file, name))

        with reading(name, "video"):
            video = Video(rewind, name, max_frames)
        with closing(video):
            yield video


def _container(file: BinaryIO, name: str) -> InputContainer:
    file.seek(0)
    try:
        return av.open(file, "r", container_options=SANDBOX | NO_PROBING)
    except av.FFmpegError, OSError:
        raise MediaError(
            f"{name}: not a whole JPEG, PNG, WebP, BMP, TIFF or HEIC image, or MP4, MOV, WebM, MKV or AVI video"
        ) from None


class Video:
    """The frames of a video file, by number.

    Opening reads every packet's time, which counts the frames even where the rate varies or the header has no
    duration, as in a browser's WebM. It decodes only the first picture: as in a player, the video starts there.
    """

    def __init__(self, rewind: Callable[[], InputContainer], name: str, max_frames: int) -> None:
        self._rewind, self._name = rewind, name
        times, key_times = _index(container := rewind(), name, max_frames)
        self._is_avi = container.format.name == "avi"  # It has no presentation times, so frames are counted.
        self._wanted = times[0]
        # The first reading goes on from where this decoder stops.
        self._begun: Iterator[av.VideoFrame] | None = self._decode_from(None)
        if (first := next(self._begun, None)) is None:
            raise MediaError(f"{name}: the video is damaged: no frame of it can be decoded")
        self._first = first
        self._times = (
            times if self._is_avi or self._first.pts is None else times[bisect_left(times, self._first.pts) :]
        )
        self.keys = sorted({0, *(bisect_left(self._times, time) for time in key_times)} - {len(self)})
        self._can_seek = not self._is_avi

    def __len__(self) -> int:
        return len(self._times)

    def close(self) -> None:
        """Let go of the decoder, which a reading that has begun would otherwise hold until the collector ran."""
        self._begun = None

    def seconds(self, index: int) -> float:
        """From the first frame to this one."""
        return float((self._times[index] - self._times[0]) * (self._stream.time_base or 0))

    @property
    def aspect(self) -> float:
        """The width of its pixels over their height."""
        return pixel_aspect(self._stream)

    def rotation(self) -> int:
        """The anticlockwise turn, in degrees, that the file asks for and `read` applies."""
        return self._first.rotation

    def cost(self, index: int) -> int:
        """How many frames are decoded to read this one alone."""
        return 1 + index - self._key_before(index)

    def read(self, indices: Iterable[int]) -> Iterator[Frame]:
        """Decode the frames of these numbers, which must ascend."""
        with reading(self._name, "video"):
            for index, picture in self.pictures(indices):
                yield upright(picture, self._name, index, self.seconds(index), self.aspect)

    def pictures(self, indices: Iterable[int]) -> Iterator[tuple[int, av.VideoFrame]]:
        """As `read`, but with their numbers, and as the decoder gives them."""
        begun, self._begun = self._begun, None
        position, picture, pictures = 0, self._first, None
        for index in indices:
            self._wanted = self._times[index]
            key = self._key_before(index)
            if key > position + 1 or (key and pictures is None):
                begun, pictures = None, self._numbered(self._decode_from(self._times[key]), key)
                if (landed := next(pictures, None)) is not None and landed[0] <= index:
                    position, picture = landed
                else:  # With intra refresh, a key frame only begins a picture, which is whole many frames later.
                    self._can_seek, pictures = False, None
            if pictures is None:
                pictures = self._numbered(begun or self._decode_from(None), 1 if begun else 0)
            while position < index:
                if (following := next(pictures, None)) is None or following[0] > index + MAX_GAP:
                    raise MediaError(f"{self._name}: the video is damaged or cut short at frame {index}")
                position, picture = following
            yield index, picture

    def _key_before(self, index: int) -> int:
        return self.keys[bisect_right(self.keys, index) - 1] if self._can_seek else 0

    def _decode_from(self, time: int | None) -> Iterator[av.VideoFrame]:
        """From the key frame at this time, or from the file's first packet."""
        if time is None:
            self._container = self._rewind()
            self._stream = self._container.streams.video[0]
            self._stream.codec_context.thread_type = "AUTO"
            self._stream.codec_context.thread_count = min(cores(), MAX_THREADS)
        else:
            self._container.seek(time, stream=self._stream)
        decoder, keyed = self._stream.codec_context, time is not None
        for packet in self._container.demux(self._stream):
            # A frame before the wanted one is needed only if others are predicted from it.
            early = not self._is_avi and packet.pts is not None and packet.pts < self._wanted
            decoder.skip_frame = "NONREF" if early else "DEFAULT"
            keyed = keyed or packet.is_keyframe
            # Before the first key frame, some decoders complain where others give nothing.
            with suppress(*() if keyed else (av.InvalidDataError,)):
                yield from decoder.decode(packet)

    def _numbered(self, pictures: Iterator[av.VideoFrame], first: int) -> Iterator[tuple[int, av.VideoFrame]]:
        place = first - 1
        for picture in pictures:
            counted = self._is_avi or picture.pts is None
            place = place + 1 if counted else bisect_left(self._times, picture.pts or 0)
            yield place, picture


def _index(container: InputContainer, name: str, max_frames: int) -> tuple[list[int], list[int]]:
    """Every frame's time in order, and the times of the key frames."""
    if not container.streams.video or container.streams.video[0].codec_context is None:
        raise MediaError(f"{name}: the file holds no video that can be decoded")
    stream = container.streams.video[0]
    check_size(name, stream.codec_context.width, stream.codec_context.height, MAX_VIDEO_PIXELS)
    declared = (container.duration or 0) / av.time_base
    if container.format.name == "avi":  # FFmpeg shortens a cut AVI's duration to match, but not its count.
        declared = stream.frames % UNCOUNTED * float(stream.time_base or 0)
    end = 0.0
    times: list[int] = []
    key_times: list[int] = []
    for packet in container.demux():
        time = packet.dts if packet.pts is None else packet.pts
        if time is None or packet.size == 0:
            continue
        tick = float(packet.time_base or 0)
        end = max(end, (time + (packet.duration or 0)) * tick)
        if packet.stream is stream and packet.is_keyframe:
            key_times.append(time)
        if packet.stream is stream and not packet.is_discard:
            times.append(time)
            _check_length(name, max(declared, end) - times[0] * tick, len(times), max_frames)
    # What is missing could have been the attack, so a part is not judged for the whole.
    if not times or end < 0.95 * declared - 0.25:
        raise MediaError(f"{name}: the video is cut short, at {end:.1f} of {declared:.1f} seconds")
    return sorted(times), key_times


def _check_length(name: str, seconds: float, frames: int, max_frames: int) -> None:
    if seconds > MAX_SECONDS or frames > max_frames:
        raise LimitError(
            f"{name}: the video is over the limit of {max_frames} frames or {MAX_SECONDS // 60} minutes"
        )


def pixel_aspect(stream: av.VideoStream) -> float:
    return float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)


def upright(picture: av.VideoFrame, name: str, index: int, seconds: float, aspect: float = 1) -> Frame:
    """`aspect` is the width of a stored pixel over its height. As in a player, the height stays as it is."""
    check_size(name, picture.width, picture.height, MAX_VIDEO_PIXELS)
    check_size(name, shown := round(picture.width * aspect), picture.height, MAX_VIDEO_PIXELS)
    factor = reduction(shown, picture.height)
    width, height = max(shown // factor, 1), max(picture.height // factor, 1)
    form = "rgb48le" if picture.color_trc in hdr.TRANSFERS else "rgb24"
    # With more threads, PyAV keeps them for later, and a forked process would wait for them for ever.
    pixels = picture.to_ndarray(width=width, height=height, format=form, interpolation="AREA", threads=1)
    if picture.color_trc in hdr.TRANSFERS:
        pixels = hdr.tone_mapped(pixels, picture.color_trc, picture.color_primaries)
    if (matrix := picture.side_data.get("DISPLAYMATRIX")) is not None:
        # A player shows the pixel (x, y) at (ax + cy, bx + dy), which may mirror it as well as turn it.
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        pixels, across, down = (pixels, a, d) if abs(a) >= abs(b) else (pixels.swapaxes(0, 1), c, b)
        pixels = pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
    return Frame(np.ascontiguousarray(pixels), index, factor, seconds)
