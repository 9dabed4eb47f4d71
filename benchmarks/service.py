"""What the service costs beside the library, whether its memory stays flat, and whether a kill loses anything.

    python benchmarks/service.py [--store URL] [--seconds 10] [--requests 5000] [--kills 5] [--large png webp]

The captures are the demo's simulated frames, as 640x480 JPEGs. The clients run on the server's own cores, which
counts against the service. Memory is read from /metrics and /proc, which have it on Linux.
"""

import argparse
import http.client
import io
import itertools
import json
import os
import random
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import cv2
from PIL import Image

from bonaface import Verifier
from bonaface.machine import cores
from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame

CLIENTS = 16
BOUNDARY = secrets.token_hex(16)
VERIFY = "/v1/subjects/demo/verify"


def jpeg(frame):
    return cv2.imencode(".jpg", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))[1].tobytes()


def multipart(*files):
    head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="media"; filename="frame.jpg"\r\n\r\n'
    return b"".join(head.encode() + file + b"\r\n" for file in files) + f"--{BOUNDARY}--\r\n".encode()


class Server:
    """`bonaface serve` in a process of its own, on a free port. It is killed when the block ends."""

    def __init__(self, store, *options, environment=None, log=subprocess.DEVNULL):
        self.key = secrets.token_urlsafe()
        command = [sys.executable, "-c", "from bonaface.cli.main import main; main()", "serve"]
        self.process = subprocess.Popen(
            [*command, "--store", str(store), "--port", "0", *options],
            env=os.environ | {"BONAFACE_API_KEY": self.key} | (environment or {}),
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )
        self.banner = ""
        while not (link := re.search(r"Page +((https?://[^/]+)\S*)", self.banner)):
            if not (line := self.process.stdout.readline()):
                raise RuntimeError(f"the server ended with status {self.process.wait()}")
            self.banner += line
        self.link, self.url = link.groups()
        self._threads = threading.local()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.communicate()

    def request(self, method, path, body=None, secret=None, headers=None):
        """Return the status and the body. http.client is used because it takes the least CPU from the server."""
        if not hasattr(self._threads, "connection"):
            self._threads.connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=300)
        headers = {
            "Authorization": f"Bearer {secret or self.key}",
            "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
        } | (headers or {})
        self._threads.connection.request(method, path, body, headers)
        reply = self._threads.connection.getresponse()
        return reply.status, reply.read()

    def memory(self):
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc)) as connection:
            connection.request("GET", "/metrics")
            metrics = connection.getresponse().read()
        return float(re.search(rb"^process_resident_memory_bytes (\S+)", metrics, re.MULTILINE)[1]) / 1e6


def rate(work, threads, seconds):
    """Calls a second, with so many threads each calling `work` as fast as it can."""
    start = time.perf_counter()

    def keep_calling(_):
        calls = 0
        while time.perf_counter() < start + seconds:
            work()
            calls += 1
        return calls

    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(keep_calling, range(threads))) / (time.perf_counter() - start)


def throughput(verifier, server, seconds):
    """The library is credited with its best number of threads. Rounds alternate, so drift hits both alike."""
    probe = jpeg(genuine_frame(100))
    body = multipart(probe)

    def served():
        status, reply = server.request("POST", VERIFY, body)
        assert status == 200, reply

    cases = {
        f"library, {threads} threads": (lambda: verifier.verify("demo", probe), threads)
        for threads in sorted({1, cores(), CLIENTS})
    } | {f"service, {CLIENTS} clients": (served, CLIENTS)}
    rounds = [[rate(*case, length) for case in cases.values()] for length in (1, seconds, seconds, seconds)]
    rates = [statistics.median(column) for column in zip(*rounds[1:], strict=True)]
    for name, value in zip(cases, rates, strict=True):
        print(f"{name:24}{value:7.1f} verifications a second")
    print(f"The service delivers {rates[-1] / max(rates[:-1]):.0%} of the library's best.\n")


def soak(server, requests):
    live, attack, nobody = map(jpeg, (genuine_frame(100), attack_frame(101), empty_frame()))
    vast = bytearray(live)
    size = vast.index(b"\xff\xc0") + 5
    vast[size : size + 4] = b"\xf0\x00\xf0\x00"  # Its header claims 61,440 pixels each way.

    def attempt():
        ticket = json.loads(server.request("POST", "/v1/subjects/demo/attempts?challenge=false")[1])
        if "token" not in ticket:  # Enough were being judged at once to hold the lock.
            return 429, b""
        status, _ = server.request("POST", "/v1/submissions", multipart(live), ticket["token"])
        return (
            server.request("POST", "/v1/outcomes", headers={"Attempt-Id": ticket["id"]})
            if status == 200
            else (status, b"")
        )

    def post(path, body, secret=None):
        return lambda: server.request("POST", path, body, secret)

    kinds = {
        "live": post(VERIFY, multipart(live)),
        "attack": post(VERIFY + "?image=true", multipart(attack)),
        "clip": post("/v1/check", multipart(live, jpeg(genuine_frame(102)))),
        "nobody in view": post(VERIFY, multipart(nobody)),
        "guidance": post("/v1/guidance", multipart(live)),
        "attempt": attempt,
        "list": lambda: server.request("GET", "/v1/subjects"),
        "noise": post(VERIFY, multipart(random.Random(0).randbytes(50_000))),
        "half a JPEG": post(VERIFY, multipart(live[: len(live) // 2])),
        "empty file": post(VERIFY, multipart(b"")),
        "too many pixels": post(VERIFY, multipart(bytes(vast))),
        "too many bytes": post("/v1/guidance", multipart(bytes(2_100_000))),
        "broken form": post(VERIFY, live),
        "unknown subject": post("/v1/subjects/nobody/verify", multipart(live)),
        "wrong key": post(VERIFY, multipart(live), "wrong"),
        "wrong token": post("/v1/submissions", multipart(live), "wrong"),
    }
    rng = random.Random(0)

    def send(count):
        with ThreadPoolExecutor(CLIENTS) as pool:
            return Counter(pool.map(lambda kind: (kind, kinds[kind]()[0]), rng.choices(list(kinds), k=count)))

    send(requests // 5)
    before = server.memory()
    answers = send(requests)
    after = server.memory()
    for (kind, status), count in sorted(answers.items()):
        print(f"{kind:24}{status}{count:6}")
    faults = sum(count for (_, status), count in answers.items() if status == 500)
    print(f"{requests} requests after {requests // 5} to warm up: {faults} with status 500.")
    print(f"Resident memory went from {before:.0f} to {after:.0f} MB ({after / before - 1:+.1%}).\n")


def large_pictures(store, kind):
    """Four at once of nearly the most pixels that are allowed, to a new server with a worker for each."""
    Image.new("RGB", (10_900, 10_900), "olive").save(file := io.BytesIO(), kind, lossless=True, method=0)
    with Server(store, "--workers", "4") as server, ThreadPoolExecutor(4) as pool:
        server.request("POST", VERIFY, multipart(jpeg(genuine_frame(100))))
        before = server.memory()
        replies = pool.map(lambda _: server.request("POST", VERIFY, multipart(file.getvalue())), range(4))
        assert {status for status, _ in replies} == {200}
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]
        print(
            f"Four of 119 megapixels in {kind} took memory from {before:.0f} MB to {int(peak) * 1024 / 1e6:.0f} MB."
        )


def kill_during_enrolments(store, turn, patience):
    """Kill a server some time after its first acknowledgement. Return everyone that it acknowledged."""
    acknowledged, first = [], threading.Event()

    def keep_enrolling(client):
        with suppress(OSError, http.client.HTTPException):
            for number in itertools.count():
                name, body = f"{turn}-{client}-{number}", multipart(jpeg(genuine_frame(number)))
                if server.request("POST", f"/v1/subjects/{name}/enrollments", body)[0] == 201:
                    acknowledged.append(name)
                    first.set()

    with ThreadPoolExecutor(4) as pool, Server(store) as server:
        pool.map(keep_enrolling, range(4))
        first.wait(300)
        time.sleep(patience)
    return acknowledged


def kills(verifier, store, count):
    rng = random.Random(0)
    # The first kill comes straight after an acknowledgement, when a late write would be lost.
    waits = [0, *(rng.uniform(0, 10) for _ in range(count - 1))]
    names = [name for turn, wait in enumerate(waits) for name in kill_during_enrolments(store, turn, wait)]
    present = {subject.name for subject in verifier.subjects()}
    usable = sum(verifier.verify(name, genuine_frame(100)).score is not None for name in present)
    print(f"{count} kills: {len(names)} enrolments acknowledged, {len(set(names) - present)} lost.")
    print(f"{usable} of the {len(present)} subjects in the store can be verified.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--store", help="an empty store; by default, a temporary SQLite file")
    parser.add_argument("--seconds", type=float, default=10, help="of each of three rounds; 0 skips them")
    parser.add_argument("--requests", type=int, default=5000, help="0 skips them")
    parser.add_argument("--kills", type=int, default=5, help="0 skips them")
    parser.add_argument("--large", nargs="*", default=[], help="formats in which to send very large pictures")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = options.store or Path(folder) / "people.db"
        with Verifier(store) as verifier:
            if verifier.subjects():
                parser.error("--store must be empty, since the benchmark fills it")
            verifier.enroll("demo", [genuine_frame(seed) for seed in range(8)])
            print(f"{cores()} cores, {verifier.recipe.detector} detector\n")
            with Server(store) as server:
                if options.seconds:
                    throughput(verifier, server, options.seconds)
                if options.requests:
                    soak(server, options.requests)
            for kind in options.large:
                large_pictures(store, kind)
            if options.kills:
                kills(verifier, store, options.kills)


if __name__ == "__main__":
    main()
