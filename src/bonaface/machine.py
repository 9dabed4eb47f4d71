"""How many of this machine's cores the process may use, and spreading work over them."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

MAX_AT_ONCE = 4  # Each holds a clip's frames, and spreads its own work.


type Progress = Callable[[Sequence[Any]], Iterable[Any]]
"""Wraps the presentations of a long call, as `tqdm` does."""

_spreading: list[None] = []  # an item for each spreading of jobs that is under way


@cache
def cores() -> int:
    """Those that it may run on, or fewer under a CPU quota or OMP_NUM_THREADS, which Ray sets for each worker."""
    allowed = min([os.process_cpu_count() or 1, *_quotas()])
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(allowed, max(int(asked), 1)) if asked.isdecimal() else allowed


def _quotas() -> Iterator[int]:
    """In cores, of the process's control group and of each above it. A container sees its own as the root."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            root, names = CGROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            root, names = CGROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(
                OSError, ValueError
            ):  # A group with no quota has no such file, or "max" or -1 in it.
                quota, period = map(
                    int, " ".join((root / folder / name).read_text() for name in names).split()
                )
                if quota > 0:
                    yield math.ceil(quota / period)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores() - 1, thread_name_prefix="bonaface")


if hasattr(os, "register_at_fork"):  # A child has none of its parent's threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=_spreading.clear)


def busy() -> bool:
    """Whether the cores already have jobs of their own."""
    return bool(_spreading)


@contextmanager
def _spread() -> Iterator[list[Future[Any]]]:
    """The cores are busy until the block ends. Then those of the list's jobs that have not begun are dropped."""
    futures: list[Future[Any]] = []
    _spreading.append(None)
    try:
        yield futures
    finally:
        _spreading.pop()
        for future in futures:
            future.cancel()


def _finish[Value](jobs: Sequence[Callable[[], Value]], futures: Sequence[Future[Value]]) -> list[Value]:
    """Do each job that the pool has not begun, and then wait for the others."""
    own = {place: job() for place, job in enumerate(jobs) if futures[place].cancel()}
    return [own[place] if place in own else future.result() for place, future in enumerate(futures)]


def side_by_side[Value](jobs: Iterable[Callable[[], Value]]) -> list[Value]:
    """The caller does every job that no thread of the pool has begun, so a job may itself spread its work."""
    jobs = list(jobs)
    if cores() == 1 or len(jobs) < 2:
        return [job() for job in jobs]
    with _spread() as futures:
        # The pool begins at the end, and the caller at the start.
        futures += [_pool().submit(job) for job in jobs[:0:-1]]
        return [jobs[0](), *_finish(jobs[1:], futures[::-1])]


def as_they_come[Value](jobs: Iterable[Callable[[], Value]]) -> list[Value]:
    """For jobs that take time to make. The pool begins each at once, and in the end the caller does those left."""
    if cores() == 1:
        return [job() for job in jobs]
    with _spread() as futures:
        made = []
        for job in jobs:
            made.append(job)
            futures.append(_pool().submit(job))
        return _finish(made[::-1], futures[::-1])[::-1]


@contextmanager
def started[Value](jobs: Iterable[Callable[[], Value]]) -> Iterator[list[Future[Value]]]:
    """Long jobs, of which a few run at a time. Those that have not begun when the block ends are dropped."""
    pool = ThreadPoolExecutor(min(cores(), MAX_AT_ONCE))
    try:
        yield [pool.submit(job) for job in jobs]
    finally:
        pool.shutdown(cancel_futures=True)
