"""Frames as time passes: from a camera, from a network stream, or from a video file that stands in for either."""

import errno
import logging
import os
import socket
import ssl
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from urllib.parse import urlsplit

import av
import certifi
import cv2
import numpy as np

from bonaface.errors import MediaError
from bonaface.media.faults import reading
from bonaface.media.frames import Frame, frame_from_array
from bonaface.media.presentations import in_rgb, name_of, open_file
from bonaface.media.videos import open_video, pixel_aspect, upright
from bonaface.redaction import redact

type Source = int | str | os.PathLike[str]
"""A camera's number, the URL of an RTSP or MJPEG stream, or a video file."""

type Pictures = Generator[Callable[[int, float], Frame] | None]
"""Each makes the frame of this number and time. Most are dropped, and so are never converted.

None means that there is no picture yet, and lets the reader see whether it should stop.
"""

# FFmpeg must follow no playlist, and open no file that a server names.
_RTSP = {"format_whitelist": "rtsp", "protocol_whitelist": "rtp,tcp,tls,udp", "rtsp_transport": "tcp"}
_HTTP = {"format_whitelist": "mpjpeg,mpegts", "protocol_whitelist": "http,https,tcp,tls"}
STREAMS = {"rtsp": _RTSP, "rtsps": _RTSP, "http": _HTTP, "https": _HTTP}
# Frames that are buffered while it is being probed would all be late.
PROMPT = {"analyzeduration": "500000"}
SILENCE_SECONDS, RECONNECT_SECONDS = 5, 1
KEY_FRAME_SECONDS = 60  # Cameras that save bandwidth on a still scene send very few.
TLS_PORTS = {"https": 443, "rtsps": 322}

log = logging.getLogger("bonaface")


@dataclass(frozen=True)
class Moment:
    """A function that gives the frame of so many `seconds` after the start, or None where the source broke off."""

    seconds: float
    frame: Callable[[], Frame] | None


def is_live(source: Source) -> bool:
    return isinstance(source, int) or (isinstance(source, str) and (source.isdecimal() or "://" in source))


def source_name(source: Source) -> str:
    """With no password in it."""
    if not is_live(source):
        return name_of(source)  # type: ignore[arg-type]
    return f"camera {source}" if str(source).isdecimal() else redact(str(source))


def moments(source: Source) -> Generator[Moment]:
    """A file gives every frame. A live source gives its newest, and never ends: once it has worked, it reconnects."""
    name = source_name(source)
    if not is_live(source):
        return _from_file(source, name)
    if str(source).isdecimal():
        return _newest(_open_camera(int(str(source)), name), name)
    if str(source).partition("://")[0] not in STREAMS:
        raise MediaError(f"{name}: a stream's URL starts with one of {', '.join(STREAMS)}")
    return _newest(partial(_from_stream, str(source), name), name)


def _from_file(path: Source, name: str) -> Generator[Moment]:
    with open_file(path, name) as file, open_video(file, name) as video, reading(name, "video"):
        for index, picture in video.pictures(range(len(video))):
            yield Moment(
                video.seconds(index),
                partial(upright, picture, name, index, video.seconds(index), video.aspect),
            )


def _open_camera(number: int, name: str) -> Callable[[], Pictures]:
    """On the caller's thread, since macOS asks for the user's permission only from the main one."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # It would warn at every try.
    fault = f"{name} gives no picture: is it plugged in, free, and open to this user and this program?"
    if not (camera := cv2.VideoCapture(number)).isOpened():
        raise MediaError(fault)

    def pictures() -> Pictures:
        try:
            if not camera.isOpened():
                camera.open(number)
            while (pixels := camera.read()[1]) is not None:
                yield partial(_frame, in_rgb(pixels, "bgr"))
        finally:
            camera.release()
        raise MediaError(fault)

    return pictures


def _frame(pixels: np.ndarray, index: int, seconds: float) -> Frame:
    return replace(frame_from_array(pixels, index), seconds=seconds)


def _from_stream(url: str, name: str) -> Pictures:
    scheme = url.partition("://")[0]
    # FFmpeg's own list of authorities is at a path that many systems lack.
    ca_file = os.environ.get("BONAFACE_CA_FILE") or certifi.where()
    trust = {"tls_verify": "1", "ca_file": ca_file} if scheme in TLS_PORTS else {}
    # Opening waits for the first packet, and some servers send none until a key frame.
    timeouts, deadline = (KEY_FRAME_SECONDS, SILENCE_SECONDS), time.monotonic() + KEY_FRAME_SECONDS
    try:
        with av.open(url, container_options=STREAMS[scheme] | PROMPT | trust, timeout=timeouts) as container:
            stream = container.streams.video[0]
            for picture in _from_key_frame(container.demux(stream), deadline):
                yield picture and partial(upright, picture, name, aspect=pixel_aspect(stream))
        cause = "it ended"
    except av.ExitError:
        cause = "it is silent"
    except IndexError:
        cause = "it has no video"
    except av.FFmpegError as error:
        fault = _tls_fault(url, ca_file) if trust and error.errno == errno.EIO else None
        cause = fault or str(error.strerror)
    except TimeoutError:
        cause = f"no key frame came in {KEY_FRAME_SECONDS} seconds; shorten the camera's key frame interval"
    # Outside the handler, since FFmpeg's own error quotes the URL.
    raise MediaError(f"{name}: cannot read the stream: {cause}")


def _from_key_frame(
    packets: Iterator[av.Packet[av.VideoStream]], deadline: float
) -> Iterator[av.VideoFrame | None]:
    """A stream is joined at any point, and what comes before a key frame cannot be decoded."""
    keyed = False
    for packet in packets:
        if keyed := keyed or packet.is_keyframe:
            yield from packet.decode()
        elif time.monotonic() > deadline:
            raise TimeoutError
        else:
            yield None


def _tls_fault(url: str, ca_file: str) -> str | None:
    """FFmpeg calls every failed handshake an I/O error, so one is made again to learn why. It sends no request."""
    context, place = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), urlsplit(url)
    try:
        context.load_verify_locations(ca_file)
    except OSError:
        return f"BONAFACE_CA_FILE names {ca_file}, which is not a readable file of PEM certificates"
    address = place.hostname, place.port or TLS_PORTS[place.scheme]
    try:
        with socket.create_connection(address, SILENCE_SECONDS) as connection:
            context.wrap_socket(connection, server_hostname=place.hostname).close()
    except ssl.SSLCertVerificationError as error:
        return (
            f"its certificate is refused ({error.verify_message.rstrip('.')}). It must be current, name the "
            "URL's host, and come from a public authority or from one in the file that BONAFACE_CA_FILE names"
        )
    except OSError as error:
        return f"the TLS handshake failed ({getattr(error, 'reason', error)}); does that port speak TLS?"
    return None


class _Reader(threading.Thread):
    """Reads a live source as fast as it comes, and keeps the newest frame alone."""

    def __init__(self, connect: Callable[[], Pictures], name: str) -> None:
        super().__init__(name=name, daemon=True)
        self._connect, self._start, self._numbers = connect, time.monotonic(), count()
        self._changed, self._waiting = threading.Condition(), list[Moment | Exception]()
        self.stopping = threading.Event()

    def run(self) -> None:
        worked = connected = False
        while not self.stopping.is_set():
            try:
                with closing(self._connect()) as pictures:
                    for picture in pictures:
                        if self.stopping.is_set():
                            return
                        if picture is None:
                            continue
                        if worked and not connected:
                            log.warning("%s is back", self.name)
                        worked = connected = True
                        self._offer(partial(picture, next(self._numbers)))
            except Exception as error:
                if not (worked and isinstance(error, MediaError)):
                    self._offer(error)
                    return
                if connected:
                    log.warning("%s; reconnecting", error)
                    self._offer(None)
            connected = False
            self.stopping.wait(RECONNECT_SECONDS)

    def _offer(self, item: Callable[[float], Frame] | Exception | None) -> None:
        with self._changed:
            # A break is never dropped, or the frames on its two sides would pass for one visit.
            breaks = [one for one in self._waiting if isinstance(one, Moment) and one.frame is None][-1:]
            now = time.monotonic() - self._start
            newest = item if isinstance(item, Exception) else Moment(now, item and partial(item, now))
            self._waiting = [*breaks, newest]
            self._changed.notify()

    def __iter__(self) -> Iterator[Moment]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                item = self._waiting.pop(0)
            if isinstance(item, Exception):
                raise item
            yield item


def _newest(connect: Callable[[], Pictures], name: str) -> Generator[Moment]:
    reader = _Reader(connect, name)
    reader.start()
    try:
        yield from reader
    finally:
        reader.stopping.set()
        reader.join(SILENCE_SECONDS + 1)
