"""Where a batch run's jobs are done: on this machine's cores, or on a Ray cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from functools import partial
from itertools import islice

from bonaface.errors import InputError, MediaError
from bonaface.evaluation.jobs import Job
from bonaface.features.extractor import preload
from bonaface.machine import cores
from bonaface.recipes.recipe import Recipe

Done = tuple[int, bytes | MediaError]
"""A job's place in the list, and what came of it."""

Engine = Callable[[Recipe, str, Sequence[Job]], Iterator[Done]]
"""Does each job once, with this recipe and device, and gives them back in any order."""

Progress = Callable[[Iterable[Done], int], Iterable[Done]]
"""Wraps so many finished jobs, as `tqdm` does."""


def choose_engine(name: str = "local", address: str | None = None, workers: int | None = None) -> Engine:
    if name == "ray":
        from bonaface.evaluation.cluster import on_ray

        return partial(on_ray, address=address, workers=workers)
    if address is not None:
        raise InputError("an address is that of a Ray cluster, and goes with --engine ray")
    return partial(on_threads, workers=workers)


def on_threads(
    recipe: Recipe, device: str, jobs: Sequence[Job], workers: int | None = None
) -> Iterator[Done]:
    """Decoders, detectors and networks all release the GIL, so one file is decoded while another is encoded."""
    if not jobs:
        return
    preload(recipe, device)
    waiting = enumerate(jobs)
    workers = workers or max(cores(), 2)
    with ThreadPoolExecutor(workers) as pool:
        # No more are submitted than can start, so that memory is flat and an interruption is prompt.
        running = {pool.submit(job.do, recipe, device): place for place, job in islice(waiting, workers)}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                running |= {pool.submit(job.do, recipe, device): place for place, job in islice(waiting, 1)}
                yield running.pop(future), future.result()


def unwatched(done: Iterable[Done], total: int) -> Iterable[Done]:
    return done
