"""How much of this machine the process may use."""

import os


def cores() -> int:
    """Those that it may run on, or fewer if OMP_NUM_THREADS says so, as Ray sets it for each worker."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(allowed, max(int(asked), 1)) if asked.isdecimal() else allowed
