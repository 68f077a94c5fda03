"""The words in which hardware blocks report what they did."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum, auto

import numpy as np
from numpy.typing import NDArray

from hwmodels.chip import Chip


class Unit(IntEnum):
    """A server that work queues for. Each core has its own of those before `HOT_ATOMIC`."""

    F32 = 0
    F16 = auto()
    INTEGER = auto()
    COMPLEX = auto()
    CONTROL = auto()
    ISSUE = auto()
    TILE_MEMORY = auto()
    L1 = auto()
    ATOMIC = auto()
    L1_FILL = auto()
    LAUNCH = auto()
    HOT_ATOMIC = auto()
    LLC = auto()
    SLC = auto()
    DRAM = auto()

    @property
    def is_shared(self) -> bool:
        return self >= Unit.HOT_ATOMIC


class Wait(StrEnum):
    """Why a core that holds work issues nothing, when no unit's queue is the reason."""

    DEPENDENCY = "dependency"  # too few SIMD groups to cover the latency of arithmetic, branches and barriers
    MEMORY_LATENCY = "memory_latency"


Stall = Unit | Wait


class Count(IntEnum):
    THREADS = 0
    INSTRUCTIONS = auto()
    INACTIVE_LANES = auto()
    F32_LANES = auto()
    F16_LANES = auto()
    INTEGER_LANES = auto()
    COMPLEX_LANES = auto()
    BANK_CONFLICTS = auto()
    RESIDENT_SIMDGROUP_PS = auto()
    LOADED_BYTES = auto()
    STORED_BYTES = auto()
    L1_READ_LINES = auto()
    L1_MISS_LINES = auto()
    LLC_READ_LINES = auto()
    LLC_MISS_LINES = auto()
    LLC_READ_BYTES = auto()
    LLC_WRITE_BYTES = auto()
    LLC_MISS_BYTES = auto()
    LLC_DIRTIED_BYTES = auto()
    DRAM_READ_BYTES = auto()
    DRAM_WRITE_BYTES = auto()


@dataclass
class Activity:
    """What one piece of work did to a chip. Times of the cores' own units are summed over the cores."""

    chip: Chip
    elapsed_ps: int = 0
    busy_ps: NDArray[np.float64] = field(default_factory=lambda: np.zeros(len(Unit)))
    useful_ps: NDArray[np.float64] = field(default_factory=lambda: np.zeros(len(Unit)))
    counts: NDArray[np.float64] = field(default_factory=lambda: np.zeros(len(Count)))
    stalled_ps: dict[Stall, float] = field(default_factory=dict)

    def __getitem__(self, count: Count) -> float:
        return float(self.counts[count])

    def busy_share(self, unit: Unit) -> float:
        return self._share(self.busy_ps[unit], unit)

    def useful_share(self, unit: Unit) -> float:
        return self._share(self.useful_ps[unit], unit)

    def add(self, other: "Activity") -> None:
        """Takes in the work of `other`, but not its elapsed time, which may overlap."""
        self.busy_ps += other.busy_ps
        self.useful_ps += other.useful_ps
        self.counts += other.counts
        for cause, stalled_ps in other.stalled_ps.items():
            self.stalled_ps[cause] = self.stalled_ps.get(cause, 0) + stalled_ps

    def _share(self, time_ps: float, unit: Unit) -> float:
        return float(time_ps) / (self.elapsed_ps * (1 if unit.is_shared else self.chip.cores))
