"""The public protocol through which a user's own class takes the place of the LLC or the SLC."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hwmodels.chip import Chip
from hwmodels.errors import ModelError
from hwmodels.memory import requests as packed
from hwmodels.memory.requests import Requests, TrafficLog


class MemoryLevel(Protocol):
    """Decides what a level holds. Its bandwidth and latency stay those of the chip's fields."""

    def __init__(self, chip: Chip) -> None: ...

    def access(self, lines: NDArray[np.int64], writes: NDArray[np.bool_]) -> tuple[ArrayLike, ArrayLike]:
        """Takes accesses in order, as line numbers (address // llc_line_bytes) and whether each writes.

        Gives a flag for each that is true if it hit, and the dirty lines that were evicted meanwhile. A read
        that misses is fetched from the next level; a store that misses is not.
        """

    def flush(self) -> ArrayLike:
        """Gives the lines that are dirty, and marks them clean. The LLC does so after a command buffer."""


class CustomLevel:
    """Speaks packed requests on behalf of a `MemoryLevel`. Written lines are counted when they leave it."""

    def __init__(self, level: MemoryLevel, first_column: int) -> None:
        self._level, self._name, self._first_column = level, type(level).__name__, first_column
        self.out = np.empty(0, np.int64)

    def access(self, requests: Requests, log: TrafficLog) -> int:
        """Gives the number of fetches and write-backs in `out`."""
        if len(requests) == 0:
            return 0
        kinds = requests & packed.KIND_MASK
        answer = self._level.access(requests >> packed.LINE_SHIFT, kinds != packed.LOAD)
        if not (isinstance(answer, tuple | list) and len(answer) == 2 and np.ndim(answer[0]) == 1):
            raise ModelError(f"{self._name}.access must give a pair: the hit flags, and the evicted lines")
        hits, lines = np.asarray(answer[0], np.bool_), self._lines_from(answer[1], "access")
        if len(hits) != len(requests):
            raise ModelError(
                f"{self._name}.access was given {len(requests)} lines, but gave {len(hits)} hit flags"
            )
        fetchers = np.flatnonzero(~hits & (kinds != packed.STORE))
        fetches = requests[fetchers] & ~packed.KIND_MASK
        # The protocol does not say which access evicted a line, so the accesses share them evenly.
        evictors = np.arange(len(lines)) * len(requests) // max(len(lines), 1)
        tags = requests[evictors] & (packed.TAG_MASK ^ packed.KIND_MASK)
        write_backs = lines << packed.LINE_SHIFT | tags | packed.STORE
        self._count(fetches, packed.MISSES, log)
        steps = fetches >> packed.STEP_SHIFT & packed.STEP_MASK
        log.recent[self._first_column + packed.MISS_STEPS] += np.count_nonzero(np.diff(steps, prepend=-1))
        self._count(write_backs, packed.DIRTIED, log)
        self._count(write_backs, packed.WRITTEN_BACK, log)
        order = np.argsort(np.concatenate([evictors, fetchers]), kind="stable")
        self.out = np.concatenate([write_backs, fetches])[order]
        return len(self.out)

    def flush(self, log: TrafficLog) -> NDArray[np.int64]:
        lines = self._lines_from(self._level.flush(), "flush")
        log.recent[self._first_column + packed.DIRTIED] += len(lines)
        return lines

    def is_consistent(self) -> bool:
        """Its contents are its own affair."""
        return True

    def _lines_from(self, answer: Any, method: str) -> NDArray[np.int64]:
        try:
            return np.fromiter(answer, np.int64)
        except (TypeError, ValueError) as error:
            raise ModelError(f"{self._name}.{method} must give line numbers, not {answer!r:.60}") from error

    def _count(self, requests: Requests, column: int, log: TrafficLog) -> None:
        ports = requests >> packed.PORT_SHIFT & packed.PORT_MASK
        np.add.at(log.by_port[:, self._first_column + column], ports, 1)
        log.recent[self._first_column + column] += len(ports)
