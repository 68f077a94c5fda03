"""Worker processes on this machine, for all work that does without Ray.

`Workers` keeps a given number busy while this process waits. `share_out` begins in this process, and starts
others beside it only if the work turns out to be worth their start.
"""

import contextlib
import os
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, as_completed
from typing import Any, Protocol, TypeVar

from sim.host import thread_count
from tilesim.errors import RunError

_Answer = TypeVar("_Answer")
Arguments = tuple[Any, ...]

# Another process needs a few seconds to start, and its own copy of what the jobs share.
SECONDS_WORTH_A_PROCESS = 4.0
_MOST_HELPERS = 8
_MOST_THREADS = 3  # more would only wait for the interpreter
_IDLE_S = 300
# Each of these libraries would start a thread for every core in every worker.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

_shared: list[Any] = []  # in a worker


class _Jobs(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, position: int, /) -> Arguments: ...


def _receive(*shared: Any) -> None:
    _shared[:] = shared


def _call(function: Callable[..., _Answer], job: Arguments) -> _Answer:
    return function(*_shared, *job)


def _start(count: int, shared: Arguments) -> Any:
    # Imported here, since a small run needs no other process.
    from joblib.externals.loky import ProcessPoolExecutor

    threads = str(max(thread_count() // count, 1))
    limits = {name: os.environ.get(name, threads) for name in _THREAD_VARIABLES}
    return ProcessPoolExecutor(count, timeout=_IDLE_S, initializer=_receive, initargs=shared, env=limits)


class Workers:
    """They start when they are first needed, and serve each `map` for as long as this object lasts."""

    def __init__(self, most: int | None) -> None:
        """None is one for each core. With fewer than two, this process does the work."""
        self._most, self._count = most, 0
        self._pool: Any = None

    def map(
        self, function: Callable[..., _Answer], jobs: Sequence[Arguments]
    ) -> Generator[tuple[int, _Answer], None, None]:
        """Gives each job's position and `function(*job)`, as it finishes."""
        count = min(thread_count() if self._most is None else self._most, len(jobs))
        if count <= 1:
            yield from ((position, function(*job)) for position, job in enumerate(jobs))
            return
        if count > self._count:
            self.stop()
            self._pool, self._count = _start(count, ()), count
        try:
            sent = {self._pool.submit(_call, function, job): position for position, job in enumerate(jobs)}
            for future in as_completed(sent):
                yield sent[future], future.result()
        except BaseException as error:
            self.stop()
            if isinstance(error, BrokenExecutor):
                raise RunError("a worker was lost, perhaps for lack of memory; try fewer workers") from None
            raise

    def stop(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
        self._pool, self._count = None, 0


def share_out(
    function: Callable[..., _Answer],
    shared: Arguments,
    jobs: _Jobs,
    is_portable: bool = True,
    suits_threads: bool = False,
) -> Generator[tuple[int, _Answer], None, None]:
    """Gives each job's position and `function(*shared, *job)`, as it finishes.

    Each helper is sent `shared` once. Work that is not portable stays in this thread.
    """
    waiting = deque(range(len(jobs)))

    def do_next() -> tuple[int, _Answer]:
        position = waiting.popleft()
        return position, function(*shared, *jobs[position])

    started = time.monotonic()
    if waiting:
        yield do_next()  # which also loads the kernels, and so gives only a bound for the rest
    each_s, done, seconds, helpers = time.monotonic() - started, 0, 0.0, 0
    while waiting and not helpers:
        # A thread cannot be interrupted, so threads get only a few seconds' work at a time.
        fitting = int(SECONDS_WORTH_A_PROCESS / (each_s or 1)) if suits_threads and is_portable else 1
        count, started = max(min(fitting, len(waiting)), 1), time.monotonic()
        if count > 1:
            positions = [waiting.popleft() for _ in range(count)]
            with ThreadPoolExecutor(min(thread_count(), _MOST_THREADS)) as threads:
                yield from threads.map(lambda at: (at, function(*shared, *jobs[at])), positions)
        else:
            yield do_next()
        done, seconds = done + count, seconds + time.monotonic() - started
        each_s = seconds / done
        worth = int(each_s * len(waiting) / SECONDS_WORTH_A_PROCESS) if is_portable else 0
        helpers = worth and min(worth, _MOST_HELPERS, len(waiting), thread_count() - 1)
    if helpers:
        pool = _start(helpers, shared)
        sent: dict[int, Future[_Answer]] = {}
        try:
            # A helper that dies, perhaps for want of memory, leaves its jobs to this process.
            with contextlib.suppress(BrokenExecutor, OSError):
                while waiting or sent:
                    # A second job in the queue keeps a helper busy while this process does its own.
                    while len(sent) < min(2 * helpers, len(waiting)):
                        sent[waiting[-1]] = pool.submit(_call, function, jobs[waiting[-1]])
                        waiting.pop()
                    if waiting:
                        yield do_next()
                    for position in [each for each, future in sent.items() if future.done() or not waiting]:
                        answer = sent[position].result()
                        del sent[position]
                        yield position, answer
        finally:
            pool.shutdown(kill_workers=True)
        waiting.extend(sent)
    while waiting:
        yield do_next()
