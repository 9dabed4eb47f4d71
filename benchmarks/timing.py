"""Timing two things by turns, so that a machine's changing load falls on both."""

import time
from collections.abc import Callable

import numpy as np

Timer = Callable[[], float]


def timed(call: Callable, *arguments: object) -> Timer:
    def timer() -> float:
        start = time.perf_counter()
        call(*arguments)
        return time.perf_counter() - start

    return timer


def report(label: str, *timers: Timer, rounds: int = 10, calls: int = 1) -> list[float]:
    """Print and return each timer's median, and print the second over the first with its quartiles."""

    def turn(timer: Timer) -> float:
        time.sleep(0.25)  # Lets the other process's idle threads stop spinning.
        return float(np.median([timer() for _ in range(calls)]))

    times = np.array([[turn(timer) for timer in timers] for _ in range(rounds + 1)])[1:]
    line = f"{label:<56}" + "".join(f"{1000 * median:9.1f} ms" for median in np.median(times, axis=0))
    if len(timers) == 2:
        low, middle, high = np.percentile(times[:, 1] / times[:, 0], [25, 50, 75])
        line += f"{middle:8.2f}x ({low:.2f} to {high:.2f})"
    print(line, flush=True)
    return np.median(times, axis=0).tolist()
