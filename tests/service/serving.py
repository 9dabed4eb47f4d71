"""Real servers on loopback, and media to send them."""

import base64
import json
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import av
import httpx
import uvicorn

from benchmarks.service import jpeg
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame
from tests.matchers import mirrored

KEY = "a-key-for-the-tests"
VERIFY = "/v1/subjects/alice/verify"
LIVE, ATTACK, NOBODY = map(jpeg, (genuine_frame(100), attack_frame(101, screen=True), empty_frame()))
SOMEONE_ELSE = jpeg(*mirrored([genuine_frame(100)]))  # To the tests' matcher.


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def read_outcome(client, ticket):
    return client.post("/v1/outcomes", headers={"Attempt-Id": ticket["id"]})


def events(caplog):
    """The service's lines in the log."""
    return [json.loads(record.getMessage()) for record in caplog.records if record.name == "bonaface.service"]


def media(*contents, name="capture.jpg"):
    return [("media", (name, content)) for content in contents]


def in_base64(content):
    return base64.b64encode(content).decode()


def bodies(*contents):
    """Each way to send these files, as arguments of a request."""
    raw = [{"content": contents[0]}] if len(contents) == 1 else []
    return [
        {"files": media(*contents, name="upload")},
        {"json": {"media": list(map(in_base64, contents))}},
        *raw,
    ]


def free_socket():
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def serving(app, listener=None):
    """Serve an application from a thread. Give a client that has the key, the `app`, and a way to `stop`."""
    listener = listener or free_socket()
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)

    def stop():
        server.should_exit = True
        thread.join()

    with httpx.Client(base_url=url_of(listener), headers=bearer(KEY), timeout=120, trust_env=False) as client:
        client.app, client.stop = app, stop
        thread.start()
        try:
            yield client
        finally:
            stop()


@contextmanager
def unfinished_upload(client, path, secret=KEY, length=1000):
    """Send a request's headers and none of its body. Give the reply as a file."""
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=30) as connection:
        connection.sendall(
            f"POST {path} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {secret}\r\n"
            f"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: {length}\r\n\r\n".encode()
        )
        with connection.makefile("rb") as reply:
            yield reply


def write_video(path, frames, codec="mpeg4"):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=10, bit_rate=4_000_000)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return path


def add_learned(store, name):
    """A copy of their first enrolment, marked as learned."""
    with store.writing() as db:
        db.add_enrolments(
            name, [replace(db.read_enrolments(name)[0], digest="f" * 64, learned=True, embedding=None)]
        )


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
