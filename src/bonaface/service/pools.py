"""Bounded queues for slow work, so that overload is a quick refusal and memory stays flat."""

import asyncio
import ctypes
import platform
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from fastapi import HTTPException


class WorkerPool:
    """Threads for one kind of work, and places for the requests that wait. Use it from the event loop alone."""

    def __init__(self, name: str, workers: int, queue: int) -> None:
        self.name = name
        self.taken = 0
        self.places = workers + queue
        self._threads = ThreadPoolExecutor(workers, thread_name_prefix=name)

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place, from before a request's upload is read until its work is done."""
        if self.taken >= self.places:
            reason = f"the server is overloaded: its {self.name} queue is full; try again shortly"
            raise HTTPException(503, reason, {"Retry-After": "1"})
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

    async def run[Value](self, work: Callable[[], Value]) -> Value:
        return await asyncio.wrap_future(self._threads.submit(work))

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)


class PixelBudget:
    """Makes large pictures take turns, since a small file can decode to hundreds of megabytes.

    Those of up to `small` pixels never wait: the number of workers bounds them.
    """

    def __init__(self, pixels: int, small: int) -> None:
        self._all, self._free, self._small = pixels, pixels, small
        self._first_in_line, self._freed = threading.Lock(), threading.Condition()

    @contextmanager
    def holding(self, pixels: int) -> Iterator[None]:
        """Wait, in a worker's thread, until so many are free."""
        if share := min(pixels, self._all) if pixels > self._small else 0:
            with self._first_in_line, self._freed:  # Or smaller ones could overtake it for ever.
                self._freed.wait_for(lambda: self._free >= share)
                self._free -= share
        try:
            yield
        finally:
            if share > self._all // 8:  # A phone's usual photo or video is spared the time that this takes.
                _give_back_memory()
            if share:
                with self._freed:
                    self._free += share
                    self._freed.notify()


def _give_back_memory() -> None:
    """glibc keeps freed memory for the thread that had it, so each worker would hold that of its largest picture."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
