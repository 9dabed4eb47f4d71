import io
import re
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from opentelemetry import trace
from PIL import Image

from bonaface import Verifier
from bonaface.errors import InputError
from bonaface.service.bodies import MAX_FILES
from bonaface.service.config import ServiceConfig
from bonaface.service.uploads import MAX_VIDEO_FRAMES, VIDEO_PICTURES, File
from tests.captures import encode
from tests.service.serving import (
    KEY,
    LIVE,
    VERIFY,
    bearer,
    bodies,
    media,
    unfinished_upload,
    wait_until,
    write_video,
)

FORM = {"Content-Type": "multipart/form-data; boundary=b"}
JSON = {"Content-Type": "application/json"}


def test_every_v1_route_needs_a_secret(client):
    paths = client.get("/openapi.json").json()["paths"]
    routes = [
        (method, re.sub("{.*}", "alice", path)) for path in paths for method in paths[path] if "/v1" in path
    ]
    assert len(routes) > 15
    token = client.post("/v1/subjects/alice/attempts").json()["token"]
    del client.headers["Authorization"]
    for method, path in routes:
        wrong = [{}, bearer(KEY[:-1]), {"Authorization": f"Basic {KEY}"}, {"Authorization": b"Bearer \xe9"}]
        if path not in ("/v1/submissions", "/v1/guidance"):
            wrong.append(bearer(token))
        for headers in wrong:
            assert client.request(method, path, headers=headers).status_code == 401, (method, path)


@pytest.mark.parametrize("path", [VERIFY, "/v1/subjects/bob/enrollments", "/v1/submissions", "/v1/guidance"])
def test_the_secret_is_checked_before_the_upload_is_read(client, path):
    with unfinished_upload(client, path, secret="wrong") as reply:
        assert b" 401 " in reply.readline()


def test_too_many_bytes_are_refused_whether_declared_or_not(serve):
    client = serve(max_upload=100_000)
    with unfinished_upload(client, VERIFY, length=100_001) as reply:
        assert b" 413 " in reply.readline()
    head = b'--b\r\nContent-Disposition: form-data; name="media"; filename="a"\r\n\r\n'
    for headers in (FORM, JSON, {}):
        reply = client.post(VERIFY, content=iter([head, *[bytes(10_000)] * 11]), headers=headers)
        assert (reply.status_code, reply.json()["detail"]) == (413, "the upload is over the limit of 0.1 MB")


def test_too_many_pixels_frames_or_files_are_refused(client, tmp_path):
    vast = io.BytesIO()
    Image.new("1", (12_000, 12_000)).save(vast, "PNG")
    long = write_video(tmp_path / "long.mp4", [np.zeros((16, 16, 3), np.uint8)] * (MAX_VIDEO_FRAMES + 1))
    for contents, status, reason in [
        ([vast.getvalue()], 422, "megapixels"),
        ([long.read_bytes()], 422, f"limit of {MAX_VIDEO_FRAMES}"),
        ([b"x"] * (MAX_FILES + 1), 400, str(MAX_FILES)),
    ]:
        for body in bodies(*contents):
            reply = client.post(VERIFY, **body)
            assert reply.status_code == status
            assert reason in reply.json()["detail"]


def test_large_pictures_take_turns_and_a_small_one_does_not_wait_for_them(serve, monkeypatch):
    client = serve(workers=4, pixels=1_500_000, small_picture=500_000)
    large, entered, released = encode(np.zeros((1000, 1000, 3), np.uint8), "PNG"), [], threading.Event()
    check = Verifier.check

    def held(*arguments, **options):
        entered.append(released.is_set())
        released.wait(60)
        return check(*arguments, **options)

    monkeypatch.setattr(Verifier, "check", held)
    with ThreadPoolExecutor() as pool:
        replies = [pool.submit(client.post, "/v1/check", content=large) for _ in range(3)]
        wait_until(lambda: entered and client.app.state.service.judging.taken == 3)
        assert client.post(VERIFY, content=LIVE).json()["verdict"] == "live"
        released.set()
    assert ([reply.result().status_code for reply in replies], entered) == ([200] * 3, [False, True, True])


@pytest.mark.parametrize("in_memory", [1, 10**6], ids=["on disk", "in memory"])
def test_a_files_pixels_are_read_from_its_header(tmp_path, in_memory):
    def pixels_of(content):
        with tempfile.SpooledTemporaryFile(in_memory) as file:
            file.write(content)
            return File(file).pixels()

    frame = np.zeros((32, 48, 3), np.uint8)
    video = write_video(tmp_path / "clip.mp4", [frame]).read_bytes()
    stills = [encode(frame, kind) for kind in ("JPEG", "PNG", "WEBP", "TIFF", "BMP")]
    pixels = [pixels_of(content) for content in (*stills, video, b"noise", b"")]
    assert pixels == [32 * 48] * 5 + [VIDEO_PICTURES * 32 * 48, 0, 0]


def test_a_bad_request_gets_one_line(client):
    for request in [
        {},
        {"json": {"media": "capture.jpg"}},
        {"files": {"file": LIVE}},
        {"files": {"media": (None, "capture.jpg")}},
        {"files": media(b"")},
        {"files": media(b"not an image")},
        {"files": media(LIVE[:5000])},
        {"files": media(LIVE), "params": {"image": "perhaps"}},
        {"content": LIVE, "headers": FORM},
        {"content": LIVE, "headers": {"Content-Type": "multipart/form-data"}},
    ]:
        reply = client.post(VERIFY, **request)
        assert reply.status_code in (400, 422)
        assert re.fullmatch(".+", reply.json()["detail"])


def test_a_files_name_is_never_a_path_and_nothing_is_kept(client, tmp_path, monkeypatch):
    (tmp_path / "live.jpg").write_bytes(LIVE)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert client.post(VERIFY, files=media(b"x", name=str(tmp_path / "live.jpg"))).status_code == 422
    spooled = LIVE + bytes(2_000_000)
    assert client.post(VERIFY, files=media(spooled, name="../../é.jpg")).json()["media"] == "é.jpg"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["live.jpg", "people.db"]


def test_overload_is_refused_at_once_and_spends_no_token(serve):
    client = serve(workers=1, queue=0)
    pool, token = (
        client.app.state.service.judging,
        client.post("/v1/subjects/alice/attempts?challenge=false").json()["token"],
    )
    with unfinished_upload(client, VERIFY):
        wait_until(lambda: pool.taken)
        for path, secret in ((VERIFY, KEY), ("/v1/submissions", token)):
            reply = client.post(path, files=media(LIVE), headers=bearer(secret))
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
        assert client.post("/v1/guidance", files=media(LIVE)).status_code == 200
    wait_until(lambda: not pool.taken)
    assert client.post("/v1/submissions", files=media(LIVE), headers=bearer(token)).status_code == 200


def test_a_stalled_upload_loses_its_place(serve):
    client = serve(upload_seconds=0.05)
    with unfinished_upload(client, VERIFY) as reply:
        assert b" 408 " in reply.readline()
        assert client.app.state.service.judging.taken == 0


def test_only_named_origins_may_call(serve):
    def allowed(client, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        return "access-control-allow-origin" in client.options("/v1/submissions", headers=headers).headers

    named = serve(origins=("HTTPS://Login.example:443/",))
    assert allowed(named, "https://login.example")
    assert not allowed(named, "https://other.example")
    assert not allowed(serve(), "https://login.example")


@pytest.mark.parametrize("origin", ["*", "null", "login.example", "https://login.example/page"])
def test_an_origin_must_be_one(origin):
    with pytest.raises(InputError, match="not an origin"):
        ServiceConfig(KEY, origins=(origin,))


@pytest.mark.parametrize("key", ["", "two words", "clé"])
def test_a_key_must_fit_in_a_header(key):
    with pytest.raises(InputError, match="API key"):
        ServiceConfig(key)


@pytest.mark.parametrize("content", [LIVE, b"junk"], ids=["judged", "refused"])
def test_a_url_as_a_files_name_does_not_come_back_with_its_password(client, content):
    reply = client.post(VERIFY, files={"media": ("rtsp://admin:hunter2@camera.invalid", content)})
    assert "upload" in reply.text and "hunter2" not in reply.text


def test_a_hosts_opentelemetry_is_not_told_an_applicants_id(serve, monkeypatch):
    tracer = Mock(wraps=trace.NoOpTracer())
    provider = Mock(spec=trace.TracerProvider, get_tracer=Mock(return_value=tracer))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)  # The public setter works once a process.
    client = serve()
    assert client.post("/v1/applicants/loan-17/attempts").status_code == 201
    assert "loan-17" not in str(tracer.mock_calls)
