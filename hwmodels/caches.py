"""The contents of the cores' L1s, and of a cache that all cores share."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from hwmodels import cache_kernels
from hwmodels.cache_kernels import DIRTY_LINES, L1State, SharedState
from hwmodels.chip import KIB, Chip
from hwmodels.requests import Requests, Traffic, TrafficLog
from hwmodels.ways import empty_sets

LookUp = Callable[..., int]  # `access_shared`, or a copy of it that is already compiled
# Those that the banks hold open, or that the controller's queues let it serve together. Assumed.
_OPEN_DRAM_PAGES = 1024
_POLICIES = {"lru": cache_kernels.LRU, "fifo": cache_kernels.FIFO, "random": cache_kernels.RANDOM}


def empty_l1s(chip: Chip, size_bytes: int, threadgroups_per_core: int, simdgroups: int) -> L1State:
    """Buffer and texture caches as one stage sees them. They are not coherent, so it finds them empty.

    Schedulers favour the oldest SIMD groups, so only those threadgroups and the next compete for the caches.
    """
    sharers = min(threadgroups_per_core, -(-chip.l1_active_simdgroups // simdgroups) + 1)
    set_bytes = chip.llc_line_bytes * chip.l1_ways
    buffer_sets = size_bytes // set_bytes
    sets = buffer_sets + chip.texture_cache_kib * KIB // set_bytes
    entries = empty_sets(chip.cores, sets, ways=chip.l1_ways)
    return L1State(entries, chip.l1_ways, np.zeros((chip.cores, 2), np.int64), sharers, buffer_sets)


class SharedLevel(Protocol):
    def access(self, requests: Requests, log: TrafficLog) -> Requests:
        """Gives the fetches and write-backs for the next level."""

    def flush(self, log: TrafficLog) -> NDArray[np.int64]:
        """Gives the dirty lines, which stay in the cache as clean ones."""

    def is_consistent(self) -> bool:
        """Whether every line that was made dirty has been written back or is still held."""


class SharedCache:
    def __init__(
        self,
        size_bytes: int,
        ways: int,
        line_bytes: int,
        policy: str,
        first_column: Traffic,
        look_up: LookUp = cache_kernels.access_shared,
    ) -> None:
        entries = empty_sets(size_bytes // (ways * line_bytes), ways=ways)
        open_pages = np.zeros(_OPEN_DRAM_PAGES * (first_column is Traffic.SLC_MISSES), np.int64)
        scalars = np.zeros(2, np.int64)
        self.state = SharedState(entries, ways, _POLICIES[policy], scalars, int(first_column), open_pages)
        self._look_up = look_up

    def access(self, requests: Requests, log: TrafficLog) -> Requests:
        out = np.empty(2 * len(requests), np.int64)
        return out[: self._look_up(requests, self.state, out, log.by_port, log.recent)]

    def flush(self, log: TrafficLog) -> NDArray[np.int64]:
        entries = self.state.entries
        lines = entries[entries & 1 == 1] >> 1
        entries &= ~1
        self.state.scalars[DIRTY_LINES] -= len(lines)
        return np.sort(lines)

    def is_consistent(self) -> bool:
        return bool(np.count_nonzero(self.state.entries & 1) == self.state.scalars[DIRTY_LINES])
