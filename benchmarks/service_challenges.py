"""How many challenges the service carries at once, and what they cost it.

    python -m benchmarks.service_challenges [--at-once 1 8 20] [--rounds 3] [--rate 15]

Each client is a simulated sitter who obeys the prompts, and takes one challenge after another as a new applicant. It
sends 640x480 JPEGs at a steady rate, whether or not the server keeps up. The clients run on the server's own cores,
which counts against the service. The server's CPU time is read from /metrics, which has it on Linux.
"""

import argparse
import asyncio
import json
import re
import secrets
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.request import Request, urlopen

import cv2
import numpy as np
from websockets import ConnectionClosed
from websockets.asyncio.client import connect

from benchmarks.service import Server
from bonaface import Verifier
from bonaface.machine import cores
from bonaface.visible.demo import REACTION, SPEED, genuine_frame, turned_frame
from bonaface.visible.live.prompts import SIGNS

STEPS = 6  # pictures from the centre to a whole turn


@cache
def turned_jpeg(step, solid=True):
    """At the quality that capture.js sends."""
    frame = cv2.cvtColor(turned_frame(step + STEPS, step / STEPS, solid=solid), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


@dataclass
class Trial:
    """`sent` has the time of each frame, and `delays` the seconds from a frame to the prompt that answered it."""

    sent: list[float] = field(default_factory=list)
    delays: list[float] = field(default_factory=list)
    verdict_delay: float = float("nan")
    outcome: str = ""


def fetch(server, method, path, headers=None):
    headers = {"Authorization": f"Bearer {server.key}"} | (headers or {})
    request = Request(server.url + path, headers=headers, method=method)
    with urlopen(request, timeout=60) as reply:
        return reply.read().decode()


def cpu_seconds(server):
    return float(
        re.search(r"^process_cpu_seconds_total (\S+)", fetch(server, "GET", "/metrics"), re.MULTILINE)[1]
    )


async def take_challenge(server, rate):
    path = f"/v1/applicants/{secrets.token_hex()}/attempts"
    ticket, trial = json.loads(await asyncio.to_thread(fetch, server, "POST", path)), Trial()
    prompt, since = "centre", 0.0

    async def keep_sending(socket):
        turn, goal, start = 0.0, 0, time.monotonic()
        with suppress(ConnectionClosed):
            while True:
                if time.monotonic() - since >= REACTION:
                    goal = SIGNS.get(prompt, 0)
                turn += max(-SPEED / rate, min(goal - turn, SPEED / rate))
                trial.sent.append(time.monotonic())
                await socket.send(turned_jpeg(round(turn * STEPS)))
                await asyncio.sleep(start + len(trial.sent) / rate - time.monotonic())

    async with connect(f"ws{server.url[4:]}/v1/challenges", compression=None, proxy=None) as socket:
        await socket.send(json.dumps({"token": ticket["token"]}))
        sender, answered = asyncio.create_task(keep_sending(socket)), 0
        while (message := json.loads(await socket.recv()))["type"] == "prompt":
            if answered := message["received"]:
                trial.delays.append(time.monotonic() - trial.sent[answered - 1])
            if message["prompt"] != prompt:
                prompt, since = message["prompt"], time.monotonic()
        sender.cancel()
    if message["type"] == "refusal":
        trial.outcome = f"refused with {message['status']}"
        return trial
    # Later frames were never looked at. The last one that was is no earlier than this.
    trial.verdict_delay, trial.sent = time.monotonic() - trial.sent[answered], trial.sent[:answered]
    outcome = await asyncio.to_thread(fetch, server, "POST", "/v1/outcomes", {"Attempt-Id": ticket["id"]})
    result = json.loads(outcome)["result"]
    trial.outcome = " ".join([result["verdict"], *result["reasons"]])
    return trial


async def crowd(server, at_once, rounds, rate):
    async def client(number):
        await asyncio.sleep(number / at_once)
        return [await take_challenge(server, rate) for _ in range(rounds)]

    return [trial for trials in await asyncio.gather(*map(client, range(at_once))) for trial in trials]


def report(server, at_once, rounds, rate):
    start, cpu = time.monotonic(), cpu_seconds(server)
    trials = asyncio.run(crowd(server, at_once, rounds, rate))
    load = (cpu_seconds(server) - cpu) / (time.monotonic() - start)
    delays = 1000 * np.array([delay for trial in trials for delay in trial.delays])
    outcomes = Counter(trial.outcome for trial in trials).most_common()
    print(f"{at_once} at once: " + ", ".join(f"{count} {outcome}" for outcome, count in outcomes))
    print(f"  frames dropped            {1 - len(delays) / sum(len(trial.sent) for trial in trials):.1%}")
    median, worst = np.percentile(delays, [50, 99])
    print(f"  frame to prompt           {median:.0f} ms, and {worst:.0f} ms at the 99th percentile")
    print(
        f"  last frame to receipt     {np.nanmedian([trial.verdict_delay for trial in trials]):.2f} s, padded as always"
    )
    print(f"  the server's CPU          {load:.2f} cores")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--at-once", type=int, nargs="+", default=[1, 8, 20], help="numbers of clients to try"
    )
    parser.add_argument("--rounds", type=int, default=3, help="challenges that each client takes")
    parser.add_argument("--rate", type=float, default=15, help="frames a second")
    options = parser.parse_args()
    for step in range(-STEPS, STEPS + 1):
        turned_jpeg(step)
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "people.db"
        with Verifier(store) as verifier:
            verifier.enroll("demo", [genuine_frame(seed) for seed in range(8)])
            print(
                f"{cores()} cores, {verifier.recipe.detector} detector, cues: {', '.join(verifier.evidence())}\n"
            )
        with Server(store, "--max-challenges", str(max(options.at_once))) as server:
            asyncio.run(take_challenge(server, options.rate))  # To warm up.
            for at_once in options.at_once:
                report(server, at_once, options.rounds, options.rate)


if __name__ == "__main__":
    main()
