"""A real RTSP server on loopback, and a camera that publishes to it."""

import json
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager
from itertools import count

import av
import pytest

from tests.media.cameras import RATE

USER = {"user": "admin", "pass": "hunter2", "permissions": [{"action": "publish"}, {"action": "read"}]}
ENCODERS = {
    "libx264": {"x264-params": "keyint=infinite:scenecut=0"},
    "libx265": {"x265-params": "keyint=-1:scenecut=0:open-gop=0:log-level=0"},
}


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def mediamtx(certificate):
    """Gives an rtsp and an rtsps URL of one stream."""
    if not (program := shutil.which("mediamtx")):
        pytest.skip("needs MediaMTX on the PATH")
    plain, secure = free_address(), free_address()
    settings = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
        "rtspTransports": ["tcp"],
        "rtspEncryption": "optional",
        "rtspAddress": plain,
        "rtspsAddress": secure,
        "rtspServerCert": str(certificate),
        "rtspServerKey": str(certificate.with_suffix(".key")),
        "authInternalUsers": [USER],
        "paths": {"door": {}},
    }
    (file := certificate.with_name("mediamtx.yml")).write_text(json.dumps(settings))
    with subprocess.Popen([program, file], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("[RTSPS] listener opened" in line for line in server.stdout)
            yield f"rtsp://admin:hunter2@{plain}/door", f"rtsps://admin:hunter2@{secure}/door"
        finally:
            server.kill()


@contextmanager
def publishing(url, frame, codec="libx264", skip=0):
    """Sends one frame over and over, but for the first `skip` times.

    After the first, key frames come only once the event that it gives is set.
    """
    keys, started, stopping = threading.Event(), threading.Event(), threading.Event()

    def publish():
        with av.open(url, "w", format="rtsp", container_options={"rtsp_transport": "tcp"}) as container:
            options = {"preset": "ultrafast", "tune": "zerolatency", "forced-idr": "1"} | ENCODERS[codec]
            stream = container.add_stream(codec, RATE, options)
            stream.codec_context.height, stream.codec_context.width = frame.shape[:2]
            for number in count():
                picture = av.VideoFrame.from_ndarray(frame, format="rgb24")
                picture.pts, picture.pict_type = number, int(keys.is_set())
                packets = stream.encode(picture)
                container.mux(packets if number >= skip else [])
                if number == 3:
                    started.set()
                if stopping.wait(1 / RATE):
                    return

    (thread := threading.Thread(target=publish)).start()
    try:
        assert started.wait(30)
        yield keys
    finally:
        stopping.set()
        thread.join()
