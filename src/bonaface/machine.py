"""How much of this machine the process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def cores() -> int:
    """Those that it may run on, or fewer under a CPU quota or OMP_NUM_THREADS, which Ray sets for each worker."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = min([allowed, *_quotas()])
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
