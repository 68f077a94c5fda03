"""The contents of the cores' L1s, and of a cache that all cores share."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from hwmodels import cache_kernels
from hwmodels.chip import KIB, Chip
from hwmodels.requests import Requests, Traffic, TrafficLog

_POLICIES = {"lru": cache_kernels.LRU, "fifo": cache_kernels.FIFO, "random": cache_kernels.RANDOM}


class L1Caches:
    """Buffer and texture caches as one stage sees them. They are not coherent, so it finds them empty."""

    def __init__(self, chip: Chip, size_bytes: int, threadgroups_per_core: int) -> None:
        set_bytes = chip.llc_line_bytes * chip.l1_ways
        self._buffer_sets = size_bytes // set_bytes
        shape = (chip.cores, self._buffer_sets + chip.texture_cache_kib * KIB // set_bytes, chip.l1_ways)
        self._lines, self._stamps = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        self._fills = np.zeros((chip.cores, 2), np.int64)
        self._sharers = threadgroups_per_core

    def access(self, requests: Requests, spans: NDArray[np.int64], log: TrafficLog) -> Requests:
        """Overwrites `requests`."""
        count = cache_kernels.access_l1(
            requests,
            spans,
            self._lines,
            self._stamps,
            self._fills,
            self._sharers,
            self._buffer_sets,
            requests,
            log.by_port,
            log.recent,
        )
        return requests[:count]


class SharedLevel(Protocol):
    def access(self, requests: Requests, log: TrafficLog) -> Requests:
        """Gives the fetches and write-backs for the next level. They are valid until the next call."""

    def flush(self, log: TrafficLog) -> NDArray[np.int64]:
        """Gives the dirty lines, which stay in the cache as clean ones."""

    def is_consistent(self) -> bool:
        """Whether every line that was made dirty has been written back or is still held."""


class SharedCache:
    def __init__(
        self, size_bytes: int, ways: int, line_bytes: int, policy: str, first_column: Traffic
    ) -> None:
        self._entries = np.zeros((size_bytes // (ways * line_bytes), ways), np.int64)
        self._policy, self._first_column = _POLICIES[policy], int(first_column)
        self._state = np.zeros(2, np.int64)
        self._out = np.empty(0, np.int64)

    def access(self, requests: Requests, log: TrafficLog) -> Requests:
        if len(self._out) < 2 * len(requests):
            self._out = np.empty(4 * len(requests), np.int64)
        count = cache_kernels.access_shared(
            requests,
            self._entries,
            self._policy,
            self._state,
            self._first_column,
            self._out,
            log.by_port,
            log.recent,
        )
        return self._out[:count]

    def flush(self, log: TrafficLog) -> NDArray[np.int64]:
        lines = self._entries[self._entries & 1 == 1] >> 1
        self._entries &= ~1
        self._state[1] -= len(lines)
        return np.sort(lines)

    def is_consistent(self) -> bool:
        return bool(np.count_nonzero(self._entries & 1) == self._state[1])
