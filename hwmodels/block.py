"""What each hardware block declares of itself, and what it is given. `gpu.py` lists the blocks.

A block's module opens by saying what is modelled. Its numbers are fields of `Chip`, and `chips/` has the
source of each.
"""

from collections.abc import Callable, Mapping
from enum import IntEnum, auto
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodels.activity import Activity, Count, Unit
from hwmodels.chip import Chip
from hwmodels.memory.requests import Traffic
from hwmodels.operations import OperationClass

Reals = NDArray[np.float64]
Tallies = NDArray[Any]  # what execution counted for each stretch, in the columns of the trace's `Tally`


class Price(IntEnum):
    """In the price of an instruction: the columns that follow its cycles for each `Unit`."""

    DEVICE_ATOMICS = len(Unit)
    COMPARE_EXCHANGES = auto()
    EMULATED_ATOMICS = auto()  # each is a whole loop of those
    COMBINED_LANES = auto()  # of atomics on one address, which a reduction takes the place of
    TILE_ATOMICS = auto()
    LATENCY_CYCLES = auto()
    INSTRUCTIONS = auto()
    ISSUE_SLOTS = auto()
    F32_SLOTS = auto()
    F16_SLOTS = auto()
    INTEGER_SLOTS = auto()


class Stretches(NamedTuple):
    """A row for each. The last three fields are of its stage."""

    prices: Reals  # [stretch, Unit or Price]: the sum of its instructions'
    tallies: Tallies
    hottest_atomic_share: Reals | float = 0  # of the device atomics, those on the most used address
    simdgroups: NDArray[np.int64] | int = 1  # in a workgroup
    resident_workgroups: NDArray[np.int64] | int = 1  # on the chip


class Flow(NamedTuple):
    """What each command of a stage moved."""

    lines: Reals  # [command, Traffic]
    stored_bytes: Reals
    atomic_bytes: Reals


class Limiter(NamedTuple):
    """A unit's counters, and whose fault its time is."""

    name: str  # Xcode's; one of our own starts with *
    subject: str  # in "the share of the time for which ... busy"
    accesses: tuple[OperationClass, ...] = ()  # that share its time by their segments or bank passes
    traffic: tuple[Traffic, ...] = ()  # or the lines by which ports share it


class Block(NamedTuple):
    limiters: Mapping[Unit, Limiter]
    # The kinds of its work that have counters of their own: the unit, and the tallies that are wholly theirs.
    activities: Mapping[Activity, tuple[Unit, *tuple[str, ...]]] = MappingProxyType({})
    # Fills in its part of a table [OperationClass, Unit or Price].
    price_instructions: Callable[[Chip, Reals], None] | None = None
    # Adds to a table [stretch, Unit], which starts with the cycles of the instructions.
    add_cycles: Callable[[Chip, Stretches, Reals], None] | None = None
    counts: Callable[[Chip, Flow], Mapping[Count, Reals]] | None = None
