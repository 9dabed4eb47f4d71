import threading
import time
import traceback
from contextlib import closing
from itertools import islice, takewhile

import numpy as np
import pytest

from bonaface.errors import MediaError
from bonaface.media import feeds
from tests.captures import write_video
from tests.media.cameras import Camera, Joined, Mjpeg, Rtsp, serving
from tests.media.certificates import write_certificate
from tests.media.mediamtx import ENCODERS, mediamtx, publishing

NUMBERED = [np.full((64, 96, 3), (5 * number, 0, 0), np.uint8) for number in range(40)]


def number_of(moment):
    return round(moment.frame().pixels[..., 0].mean() / 5)


def first_number(source):
    with closing(feeds.moments(source)) as feed:
        return number_of(next(feed))


def test_a_file_gives_every_frame_at_its_own_time(tmp_path):
    times = [0, 40, 500, 540]
    found = list(feeds.moments(write_video(tmp_path / "door.mp4", NUMBERED[:4], milliseconds=times)))
    assert [(number_of(one), round(1000 * one.seconds)) for one in found] == list(enumerate(times))


@pytest.mark.parametrize("kind", [Mjpeg, Rtsp])
def test_a_slow_reader_gets_the_newest_frames_and_a_broken_stream_comes_back(kind, caplog, monkeypatch):
    monkeypatch.setattr(feeds, "RECONNECT_SECONDS", 0.05)
    numbers = []
    with serving(kind, NUMBERED) as url, closing(feeds.moments(url)) as feed:
        for moment in takewhile(lambda moment: moment.frame, feed):
            numbers.append(number_of(moment))
            time.sleep(0.25)
        assert any(moment.frame for moment in islice(feed, 5))
    assert numbers == sorted(numbers) and 0 < len(numbers) < len(NUMBERED) / 2
    assert "reconnecting" in caplog.text and "is back" in caplog.text and "hunter2" not in caplog.text
    assert not any(isinstance(thread, feeds._Reader) for thread in threading.enumerate())


class Playlist(Camera):
    prepare = staticmethod(list)

    def parts(self):
        self.read_request()
        yield b"HTTP/1.0 200 OK\r\nContent-Type: audio/mpegurl\r\n\r\n"
        yield b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n"


def test_a_stream_that_never_worked_is_an_error_that_keeps_its_password():
    with serving(Playlist, []) as url, pytest.raises(MediaError, match="cannot read the stream") as playlist:
        next(feeds.moments(url))
    with pytest.raises(MediaError, match="refused") as closed:
        next(feeds.moments(url))
    with pytest.raises(MediaError, match="starts with one of") as other:
        feeds.moments(url.replace("http", "ftp"))
    for caught in playlist, closed, other:
        assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_stream_that_is_joined_between_key_frames_starts_at_the_next(monkeypatch):
    monkeypatch.setitem(
        feeds.PROMPT, "probesize", "32"
    )  # A real camera sends too much for the probe to outlast.
    with serving(Joined, NUMBERED[9:10] * 40) as url:
        assert first_number(url) == 9


@pytest.mark.parametrize("codec", ENCODERS)
def test_a_real_server_is_waited_on_for_a_key_frame_but_not_for_ever(codec, tmp_path, monkeypatch):
    certificate = write_certificate(tmp_path / "camera.pem")
    with mediamtx(certificate) as (url, _), publishing(url, NUMBERED[9], codec) as keys:
        with monkeypatch.context() as patch, pytest.raises(MediaError, match="no key frame came"):
            patch.setattr(feeds, "KEY_FRAME_SECONDS", 2)
            first_number(url)
        threading.Timer(1, keys.set).start()
        assert first_number(url) == 9


def test_a_real_server_that_sends_nothing_until_a_key_frame_is_waited_on(tmp_path, monkeypatch):
    monkeypatch.setattr(feeds, "SILENCE_SECONDS", 1)
    certificate = write_certificate(tmp_path / "camera.pem")
    monkeypatch.setenv("BONAFACE_CA_FILE", str(certificate))
    with mediamtx(certificate) as (plain, secure), publishing(plain, NUMBERED[9], skip=1) as keys:
        threading.Timer(2.5, keys.set).start()
        assert first_number(secure) == 9


def test_a_real_server_is_read_over_tls_only_if_it_is_trusted(tmp_path, monkeypatch):
    certificate = write_certificate(tmp_path / "camera.pem")
    with mediamtx(certificate) as (plain, secure), publishing(plain, NUMBERED[9]) as keys:
        keys.set()
        with pytest.raises(MediaError, match=r"refused \(self-signed certificate\).*BONAFACE_CA_FILE"):
            first_number(secure)
        monkeypatch.setenv("BONAFACE_CA_FILE", str(certificate))
        assert first_number(secure) == 9
        with pytest.raises(MediaError, match="401"):
            first_number(secure.replace("hunter2", "forgotten"))


@pytest.fixture
def authority(tmp_path, monkeypatch):
    monkeypatch.setenv("BONAFACE_CA_FILE", str(path := write_certificate(tmp_path / "authority.pem")))
    return path


@pytest.mark.parametrize("kind", [Mjpeg, Rtsp])
def test_a_camera_with_a_certificate_from_the_users_authority_is_read(kind, authority, tmp_path):
    with serving(
        kind, NUMBERED[9:10] * 40, write_certificate(tmp_path / "camera.pem", issuer=authority)
    ) as url:
        assert first_number(url) == 9


@pytest.mark.parametrize("kind", [Mjpeg, Rtsp])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"issuer": None}, "self-signed"),
        ({"days": -1}, "has expired"),
        ({"address": "127.0.0.2"}, "mismatch"),
    ],
)
def test_a_bad_certificate_is_refused_with_its_cause(kind, fault, cause, authority, tmp_path):
    certificate = write_certificate(tmp_path / "camera.pem", **{"issuer": authority} | fault)
    with serving(kind, NUMBERED, certificate) as url, pytest.raises(MediaError, match=cause) as caught:
        first_number(url)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("name", ["lost.pem", "authority.key"])
def test_a_ca_file_with_no_certificate_trusts_nobody_and_is_named(name, authority, tmp_path, monkeypatch):
    monkeypatch.setenv("BONAFACE_CA_FILE", str(tmp_path / name))
    with serving(Mjpeg, NUMBERED, authority) as url, pytest.raises(MediaError, match=f"{name}, which is not"):
        first_number(url)


class MacCamera:
    """As OpenCV's AVFoundation source has it: permission can be asked for only from the main thread."""

    def __init__(self, number):
        self.permitted = threading.current_thread() is threading.main_thread()
        self.open(number)

    def open(self, number):
        self.frames = iter(NUMBERED[9:10] * 5) if self.permitted and number == 1 else None

    def isOpened(self):
        return self.frames is not None

    def read(self):
        time.sleep(0.01)
        frame = next(self.frames, None)
        return (False, None) if frame is None else (True, frame[..., ::-1])

    def release(self):
        self.frames = None


def test_a_camera_is_opened_on_the_main_thread_read_as_rgb_reopened_and_released(monkeypatch):
    made = []
    monkeypatch.setattr(feeds, "RECONNECT_SECONDS", 0.01)
    monkeypatch.setattr(feeds.cv2, "VideoCapture", lambda number: made.append(MacCamera(number)) or made[-1])
    with closing(feeds.moments("1")) as feed:
        assert any(moment.frame is None for moment in feed)
        assert number_of(next(moment for moment in feed if moment.frame)) == 9
    assert not any(camera.isOpened() for camera in made)
    with pytest.raises(MediaError, match="camera 2 gives no picture"):
        first_number(2)
