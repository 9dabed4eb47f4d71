"""Where a task's jobs are done. `cluster` has the engine for Ray."""

import math
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any

from bonaface.batch.jobs import Job, Output, Task
from bonaface.machine import cores

type Done = Generator[tuple[int, Output]]
"""Each job's place in the list, with its output, in any order."""

type Engine = Callable[[Task[Any, Any], Sequence[Job]], Done]

# `map` queues all that it is given, and keeps what has been done until it is asked for.
GROUPS_AHEAD = 256


@dataclass(frozen=True)
class Threads:
    """Decoders, detectors and networks all release the GIL, so one file is decoded while another is encoded."""

    workers: int | None = None

    def __call__(self, task: Task[Any, Any], jobs: Sequence[Job]) -> Done:
        if not jobs:
            return
        task.prepare()
        workers = self.workers or task.threads or max(cores(), 2)
        fitting = max(task.frames_a_group // max(job.frames for job in jobs), 1)
        size = min(fitting, math.ceil(len(jobs) / workers))
        groups = [jobs[start : start + size] for start in range(0, len(jobs), size)]
        ahead = GROUPS_AHEAD * workers
        pool = ThreadPoolExecutor(workers)
        try:
            rounds = (pool.map(task, groups[start : start + ahead]) for start in range(0, len(groups), ahead))
            yield from enumerate(chain.from_iterable(chain.from_iterable(rounds)))
        finally:
            pool.shutdown(cancel_futures=True)


LOCAL = Threads()
