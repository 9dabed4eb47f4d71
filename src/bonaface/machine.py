"""How many of this machine's cores the process may use, and spreading work over them."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

WORKER = "bonaface-worker"
CALLERS = 8  # who can spread their work at once, so that a login does not queue behind an enrolment


type Progress = Callable[[Sequence[Any]], Iterable[Any]]
"""Wraps the presentations of a long call, as `tqdm` does."""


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
            # A group with no quota has no such file, or "max" or -1 in it.
            with suppress(OSError, ValueError):
                quota, period = map(
                    int, " ".join((root / folder / name).read_text() for name in names).split()
                )
                if quota > 0:
                    yield math.ceil(quota / period)


def is_worker() -> bool:
    """Whether this thread is one of several that share out a piece of work, and so should keep to one core."""
    return threading.current_thread().name.startswith(WORKER)


def executor(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, thread_name_prefix=WORKER)


@cache
def _shared_executor(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return executor(CALLERS * cores())


def parallel_map[Item, Value](function: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
    """`map`, on as many cores as there are. It takes items only as cores come free, so they may be slow to make."""
    # An executor takes no more work once the main thread has ended, though other threads may go on.
    alone = cores() == 1 or is_worker() or not threading.main_thread().is_alive()
    if alone or (isinstance(items, Sized) and len(items) < 2):
        return map(function, items)
    return _shared_executor(os.getpid()).map(function, items, buffersize=cores())
