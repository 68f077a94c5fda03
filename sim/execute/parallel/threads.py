"""Runs the parts of a large stage on the host's cores.

How a stage is cut into parts depends on the work alone, so the number of threads changes no result.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sim.host import thread_count
from sim.progress import report_progress

_MOST_PARTS = 32
_Part = TypeVar("_Part")
_Done = TypeVar("_Done")
_this_thread = threading.local()


class _CalledOffError(Exception):
    pass


def cut_into_parts(workgroups: NDArray[np.int64], wanted: float) -> list[NDArray[np.int64]]:
    return np.array_split(workgroups, int(max(min(wanted, len(workgroups), _MOST_PARTS), 1)))


@contextmanager
def in_threads(run: Callable[[_Part], _Done], parts: Sequence[_Part]) -> Iterator[Iterator[_Done]]:
    """Gives the results in order. Leaving early stops the parts that still run, and waits for that."""
    called_off = threading.Event()
    with ThreadPoolExecutor(
        thread_count(), "tilesim", setattr, (_this_thread, "called_off", called_off)
    ) as pool:
        try:
            yield _reported(pool.map(run, parts), len(parts))
        finally:
            called_off.set()
            pool.shutdown(cancel_futures=True)


class Background:
    """Runs short jobs while the caller goes on, unless it is to use one thread."""

    def __init__(self) -> None:
        self._pool: ThreadPoolExecutor | None = None
        self._started: deque[Future[Any]] = deque()

    @cached_property
    def _threads(self) -> int:
        return thread_count()

    def start(self, job: Callable[[], _Done], is_worth_a_thread: bool) -> Callable[[], _Done]:
        """Gives a function that waits for the result."""
        if not is_worth_a_thread or self._threads == 1:
            result = job()
            return lambda: result
        # Jobs hold their inputs, so only a few may wait.
        if len(self._started) > self._threads:
            self._started.popleft().result()
        self._pool = self._pool or ThreadPoolExecutor(self._threads, "tilesim")
        self._started.append(future := self._pool.submit(job))
        return future.result

    def finish(self) -> None:
        if self._pool:
            self._pool.shutdown()


def _reported(results: Iterator[_Done], count: int) -> Iterator[_Done]:
    for done, result in enumerate(results, 1):
        report_progress("Executing", done / count)
        yield result


def stop_if_called_off() -> None:
    """For a long loop to call between kernels."""
    if hasattr(_this_thread, "called_off") and _this_thread.called_off.is_set():
        raise _CalledOffError
