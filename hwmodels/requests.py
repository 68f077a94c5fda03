"""A request for one cache line, packed in an integer, and the tallies that caches keep of them.

From the top: the line's number, the step (accesses of one step are in flight together), the site that asked,
and the kind. Site 0 only warms the caches, and is left out of the totals.
"""

from enum import IntEnum, auto
from typing import cast

import numpy as np
from numpy.typing import NDArray

Requests = NDArray[np.int64]

LOAD, STORE, ATOMIC = 0, 1, 2
KIND_MASK = 3
SITE_SHIFT, SITE_MASK = 2, 0xFFFF
STEP_SHIFT, STEP_MASK = 18, 0x3FF
LINE_SHIFT = 28
TAG_MASK = (1 << LINE_SHIFT) - 1


class Traffic(IntEnum):
    """Lines, or steps in which at least one line did so. Each shared level has the same four in a row."""

    READS = 0
    READ_STEPS = auto()
    STORES = auto()
    ATOMICS = auto()
    L1_MISSES = auto()
    L1_MISS_STEPS = auto()
    LLC_MISSES = auto()
    LLC_MISS_STEPS = auto()
    LLC_DIRTIED = auto()
    LLC_WRITTEN_BACK = auto()
    SLC_MISSES = auto()
    SLC_MISS_STEPS = auto()
    SLC_DIRTIED = auto()
    SLC_WRITTEN_BACK = auto()


MISSES, MISS_STEPS, DIRTIED, WRITTEN_BACK = range(4)


class TrafficLog:
    def __init__(self, sites: int) -> None:
        self.by_site = np.zeros((min(sites, SITE_MASK) + 1, len(Traffic)), np.int64)
        self.recent = np.zeros(len(Traffic), np.int64)

    def take_recent(self) -> list[float]:
        recent = cast("list[float]", self.recent.tolist())
        self.recent.fill(0)
        return recent
