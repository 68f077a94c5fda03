"""The GPU's last level cache, which all cores share, and queue at.

It is write-back, and lives across dispatches. A store fetches nothing, and moves a sector at the least. An
atomic moves its sector both ways. The dirty lines are in the SLC by the end of each command buffer, as the
host may read them then. Its sizes are from published latency curves, and its ways and policy are assumed.
"""

from typing import Any, NamedTuple

import numpy as np

from hwmodels.activity import Count, Unit
from hwmodels.block import Block, Flow, Limiter, Reals
from hwmodels.chip import KIB, Chip
from hwmodels.jit import kernel
from hwmodels.memory.requests import (
    PAST_L1,
    Amounts,
    Traffic,
    slowest_rounds,
)
from hwmodels.memory.set_associative import Cache, empty_cache


class Costs(NamedTuple):
    half_line_bytes: float
    least_store_bytes: float
    ps_per_byte: float
    extra_latency_ps: float  # over the L1's


def costs_of(chip: Chip) -> Costs:
    return Costs(
        chip.llc_line_bytes / 2,
        float(min(chip.llc_sector_bytes, chip.llc_line_bytes)),
        chip.cycle_ps / chip.llc_bytes_per_cycle,
        max(chip.llc_latency_cycles - chip.l1_latency_cycles, 0) * chip.cycle_ps,
    )


def capacity_lines(chip: Chip) -> int:
    return chip.llc_kib * KIB // chip.llc_line_bytes


def empty(chip: Chip) -> Cache:
    return empty_cache(capacity_lines(chip), chip.llc_ways, chip.llc_policy, Traffic.LLC_MISSES)


@kernel
def _written_bytes(costs: Costs, stores: Any, stored_bytes: Any) -> Any:
    """Merged stores move a line at the most."""
    return np.minimum(
        np.maximum(stored_bytes, stores * costs.least_store_bytes), stores * 2 * costs.half_line_bytes
    )


@kernel
def linked_bytes(costs: Costs, traffic: Amounts, stored_bytes: float, atomic_bytes: float) -> float:
    """Between it and the core."""
    filled_bytes = traffic[Traffic.HALVES_FILLED.value] * costs.half_line_bytes
    return float(
        filled_bytes + _written_bytes(costs, traffic[Traffic.STORES.value], stored_bytes) + atomic_bytes
    )


@kernel
def demand_ps(costs: Costs, moved_bytes: float, atomic_bytes: float) -> float:
    return (moved_bytes + atomic_bytes) * costs.ps_per_byte


@kernel
def wait_ps(costs: Costs, traffic: Amounts, load_rounds: float) -> float:
    lines = (
        traffic[Traffic.L1_MISSES.value]
        + traffic[Traffic.ATOMICS.value]
        + traffic[Traffic.TEXTURE_MISSES.value]
    )
    return costs.extra_latency_ps * slowest_rounds(traffic, load_rounds, lines, Traffic.L1_MISS_STEPS.value)


def _count(chip: Chip, flow: Flow) -> dict[Count, Reals]:
    costs, lines = costs_of(chip), flow.lines.T
    stored_bytes = _written_bytes(costs, lines[Traffic.STORES], flow.stored_bytes)
    return {
        Count.LLC_READ_LINES: lines[Traffic.L1_MISSES]
        + lines[Traffic.TEXTURE_MISSES]
        + lines[Traffic.ATOMICS],
        Count.LLC_MISS_LINES: lines[Traffic.LLC_MISSES],
        Count.LLC_READ_BYTES: lines[Traffic.HALVES_FILLED] * costs.half_line_bytes + flow.atomic_bytes,
        Count.LLC_WRITE_BYTES: stored_bytes + flow.atomic_bytes,
        Count.LLC_MISS_BYTES: lines[Traffic.LLC_MISSES] * chip.llc_line_bytes,
        Count.LLC_DIRTIED_BYTES: lines[Traffic.LLC_DIRTIED] * chip.llc_line_bytes,
    }


BLOCK = Block({Unit.LLC: Limiter("Last Level Cache", "the LLC is", traffic=PAST_L1)}, counts=_count)
