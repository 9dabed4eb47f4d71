"""Where a task's jobs are done. `cluster` has the engine for Ray."""

import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from bonaface.batch.jobs import Job, Output, Task
from bonaface.machine import cores, executor

type Done = Generator[tuple[int, Output]]
"""Each job's place in the list, with its output, in any order."""

type Engine = Callable[[Task[Any, Any], Sequence[Job]], Done]

GROUPS_AHEAD = 16  # for each worker, so that one long video holds up no others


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
        pool = executor(workers)
        try:
            yield from enumerate(
                chain.from_iterable(pool.map(task, groups, buffersize=GROUPS_AHEAD * workers))
            )
        finally:
            pool.shutdown(cancel_futures=True)


LOCAL = Threads()
