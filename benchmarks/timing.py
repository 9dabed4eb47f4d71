"""Timing two things by turns, so that a machine's changing load falls on both."""

import json
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np

Timer = Callable[[], float]

PAUSE = 0.25  # seconds, for the other process's idle threads to stop spinning
BLOCK = 20  # files that one side judges before the other has its turn


def timed(call: Callable, *arguments: object) -> Timer:
    def timer() -> float:
        start = time.perf_counter()
        call(*arguments)
        return time.perf_counter() - start

    return timer


def report(label: str, *timers: Timer, rounds: int = 10, calls: int = 1) -> list[float]:
    """Print and return each timer's median, and print the second over the first with its quartiles."""

    def turn(timer: Timer) -> float:
        time.sleep(PAUSE)
        return float(np.median([timer() for _ in range(calls)]))

    times = np.array([[turn(timer) for timer in timers] for _ in range(rounds + 1)])[1:]
    line = f"{label:<56}" + "".join(f"{1000 * median:9.1f} ms" for median in np.median(times, axis=0))
    if len(timers) == 2:
        low, middle, high = np.percentile(times[:, 1] / times[:, 0], [25, 50, 75])
        line += f"{middle:8.2f}x ({low:.2f} to {high:.2f})"
    print(line, flush=True)
    return np.median(times, axis=0).tolist()


def by_turns(label: str, ours: Callable, theirs: Callable[..., float], probes: Sequence[tuple]) -> None:
    """Print the means and tails over many probes. `ours` is timed here, and `theirs` returns its own time."""
    mine, others = [], []
    for start in range(0, len(probes), BLOCK):
        time.sleep(PAUSE)
        mine += [timed(ours, *probe)() for probe in probes[start : start + BLOCK]]
        time.sleep(PAUSE)
        others += [theirs(*probe) for probe in probes[start : start + BLOCK]]
    means, tails = 1000 * np.mean([mine, others], axis=1), 1000 * np.percentile([mine, others], 95, axis=1)
    print(
        f"{label:<56}{means[0]:9.1f} ms{means[1]:9.1f} ms{means[1] / means[0]:8.2f}x, "
        f"95th percentiles {tails[0]:.0f} and {tails[1]:.0f} ms, {len(probes)} files",
        flush=True,
    )


def start_peer(*command: object, env: Mapping[str, str] | None = None) -> subprocess.Popen:
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env)


def ask(peer: subprocess.Popen, *request: object) -> float:
    """The seconds that another program says a request took it."""
    print(json.dumps(request, default=str), file=peer.stdin, flush=True)
    return float(peer.stdout.readline())
