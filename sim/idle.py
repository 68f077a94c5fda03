"""Lets work deep in the engine fill a wait with what its callers in this thread will need afterwards."""

import itertools
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_steps: ContextVar[Iterable[object]] = ContextVar("steps", default=())


@contextmanager
def when_idle(steps: Iterator[object]) -> Iterator[None]:
    """They come after those of outer callers, and may never be taken."""
    token = _steps.set(itertools.chain(_steps.get(), steps))
    try:
        yield
    finally:
        _steps.reset(token)


def pass_the_time(awaited: Collection[Future[Any]]) -> None:
    """Until all are done, or no step is left."""
    for _ in _steps.get() if awaited else ():
        if all(each.done() for each in awaited):
            break
