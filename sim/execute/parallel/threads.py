"""Runs the parts of a large stage on the host's cores.

How a stage is cut into parts depends on the work alone, so the number of threads changes no result.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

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


def _reported(results: Iterator[_Done], count: int) -> Iterator[_Done]:
    for done, result in enumerate(results, 1):
        report_progress("Executing", done / count)
        yield result


def stop_if_called_off() -> None:
    """For a long loop to call between kernels."""
    if hasattr(_this_thread, "called_off") and _this_thread.called_off.is_set():
        raise _CalledOffError
