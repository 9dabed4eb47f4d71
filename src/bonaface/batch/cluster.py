"""Doing a batch run's jobs with Ray Data. Workers read the media and send back features, and never see a store."""

import logging
import math
import os
import pickle
import socket
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from bonaface.batch.cache import versions
from bonaface.batch.engines import Done, Threads
from bonaface.batch.jobs import Job, Output, Task
from bonaface.errors import InputError, MediaError, MissingExtraError, import_extra
from bonaface.runtime import parse_device

# The guard against metadata queries reaches into Ray, and could miss silently in another release.
RAY_RELEASE = "2.61"
INSTALL = 'run `pip install "bonaface[ray]"`'
# A block is what Ray hands a worker, and what is done again if that worker dies.
JOBS_A_BLOCK, JOBS_A_GPU_BLOCK = 16, 64
BLOCKS_A_WORKER = 4
RETRIES = 1
CONNECT_WAIT_SECONDS = 5
THREADS_A_CORE, THREADS_A_GPU = 2, 4

type Reply = list[tuple[int, Output, bool]] | Exception
"""Each job's place, its output and whether the node sees its file; or the fault that ends the run."""


class Worker:
    """A process that lasts for the run, and so loads the networks once. Pickles are Ray's own wire format."""

    def __init__(self, task: Task[Any, Any], threads: int, wanted: tuple[str, int]) -> None:
        self._task, self._engine, self._wanted = task, Threads(threads), wanted

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[bytes]]:
        if versions() != self._wanted:
            error = InputError(
                "a Ray node has another version of bonaface; install the same one on all nodes"
            )
            return {"reply": [pickle.dumps(error)]}
        places, jobs = zip(*map(pickle.loads, batch["job"]), strict=True)
        try:
            done = self._engine(self._task, jobs)
            reply: object = [(places[n], output, jobs[n].path.exists()) for n, output in done]
        except Exception as fault:  # Raised here, it would pass for the worker's death.
            reply = fault
        return {"reply": [pickle.dumps(reply)]}


@dataclass(frozen=True)
class Ray:
    """With a worker for each core of the cluster or, on CUDA, for each GPU."""

    address: str | None = None
    workers: int | None = None

    def __call__(self, task: Task[Any, Any], jobs: Sequence[Job]) -> Done:
        if not jobs:
            return
        with _connected(self.address) as ray:
            gpu = parse_device(task.device)[0] == "cuda"
            resource, threads = ("GPU", THREADS_A_GPU) if gpu else ("CPU", THREADS_A_CORE)
            if not (available := int(ray.cluster_resources().get(resource, 0))):
                raise InputError(f"the Ray cluster has no {resource} to run on")
            workers = min(self.workers or available, available)
            arguments = (task, task.threads or threads, versions())
            left = dict(enumerate(jobs))
            # A block is lost with its worker. Its jobs are then done singly, so that only the deadly one is lost.
            for size in (JOBS_A_GPU_BLOCK if gpu else JOBS_A_BLOCK, 1):
                if left:
                    for reply in _replies(ray, dict(left), arguments, workers, size, gpu):
                        for place, output in _checked(reply, jobs):
                            del left[place]
                            yield place, output
            for place, job in left.items():
                yield place, MediaError(f"{job.path}: each Ray worker that read it died")


def _replies(
    ray: Any, jobs: dict[int, Job], arguments: tuple[object, ...], workers: int, size: int, gpu: bool
) -> Iterator[Reply]:
    """For each block, of up to `size` jobs, whose worker survived it."""
    workers = min(workers, len(jobs))
    blocks = max(math.ceil(len(jobs) / size), BLOCKS_A_WORKER * workers)
    items = [{"job": pickle.dumps(numbered)} for numbered in jobs.items()]
    dataset = ray.data.from_items(items, override_num_blocks=min(blocks, len(jobs)))
    dataset.context.max_errored_blocks = -1
    # Ray retries without end by default, and deprecates the only way to say otherwise.
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated", module=__name__)
    replies = dataset.map_batches(
        Worker,
        fn_constructor_args=arguments,
        compute=ray.data.ActorPoolStrategy(
            min_size=1,
            max_size=workers,
            initial_size=workers,
            # A block that waits on a worker dies with it.
            max_tasks_in_flight_per_actor=1 if size == 1 else None,
        ),
        batch_size=size if gpu and size > 1 else None,
        num_cpus=1,
        num_gpus=int(gpu),
        max_task_retries=RETRIES,
    )
    for batch in replies.iter_batches(batch_size=None, prefetch_batches=0):
        yield from map(pickle.loads, batch["reply"])


def _checked(reply: Reply, jobs: Sequence[Job]) -> Done:
    if isinstance(reply, Exception):
        raise reply
    for place, output, visible in reply:
        # As a non-response, this would make the scores depend on which node got the file.
        if not visible and jobs[place].path.exists():
            raise InputError(
                f"a Ray node cannot see {jobs[place].path}; mount the media at one path on all nodes"
            )
        yield place, output


@contextmanager
def _connected(address: str | None) -> Iterator[Any]:
    """Use the caller's connection if there is one. Otherwise join `address`, or start a Ray for this run alone."""
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    if address == "local":
        # Despite its name, this is what keeps a Ray to loopback on any system. It is read on import.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # Ray's core logs advice as errors, on every run.
    import_extra("ray.data", "ray")
    import ray

    if not ray.__version__.startswith(f"{RAY_RELEASE}."):
        raise MissingExtraError(f"this needs Ray {RAY_RELEASE}, not {ray.__version__}: {INSTALL}")
    if ray.is_initialized():
        yield ray
        return
    try:
        if address not in ("local", "auto"):
            _knock(address)
        with without_usage_probe():
            ray.init(address, include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot join a Ray cluster at {address}: {' '.join(str(error).split())}") from error
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    try:
        yield ray
    finally:
        ray.shutdown()


def _knock(address: str) -> None:
    """Ray itself would go on trying a mistyped address for many minutes."""
    place = urlsplit(address if "://" in address else f"//{address}")
    if not (place.hostname and place.port):
        raise ValueError("give its head node as HOST:PORT")
    socket.create_connection((place.hostname, place.port), CONNECT_WAIT_SECONDS).close()


@contextmanager
def without_usage_probe() -> Iterator[None]:
    """Keep a new head node from starting its dashboard process.

    With the dashboard and usage statistics both off, that process still asks the metadata services of three
    clouds which one it is on, and Ray has no switch for it.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(mock.patch("ray._private.node.Node.start_api_server"))
        except (AttributeError, ImportError) as error:
            raise MissingExtraError(
                f"this Ray cannot be kept from querying cloud metadata addresses, so it is not started: {INSTALL}"
            ) from error
        yield
