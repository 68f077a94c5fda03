"""How many of a stage's workgroups one chip holds at once, and what they leave of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hwmodels.activity import Unit
from hwmodels.chip import SIMD_WIDTH, Chip
from hwmodels.core import l1, occupancy
from sim.errors import MetalLimitError
from sim.replay.pricing.batches import Batch
from sim.replay.pricing.block_counts import block_counts_of
from sim.replay.pricing.programs import Prices
from sim.trace import StageKind, StageTrace


class Residency(NamedTuple):
    footprint: occupancy.Footprint  # of one workgroup
    fit_per_core: int
    limit: str  # what lets no more fit
    per_core: int  # of those, the ones that the stage has
    wave: int
    on_chip: int
    l1_bytes: int


def residencies_of(batch: Batch, prices: Sequence[Prices], chip: Chip) -> list[Residency]:
    """For each stage. Raises MetalLimitError for one that does not fit a core."""
    peak = max((own.allocation.peak_half_registers for own in prices), default=0)
    # The mean of the live registers is over the instructions that run.
    held, instructions = np.zeros((2, len(batch.traces)))
    for own, visits in zip(prices, block_counts_of(batch).by_operation(), strict=True):
        issued = visits * own.operations[:, Unit.ISSUE]
        held += np.vecdot(issued, own.allocation.held_half_registers)
        instructions += issued.sum(axis=1)
    means = (held / np.where(instructions > 0, instructions, 1)).tolist()
    return [_residency(trace, peak, mean, chip) for trace, mean in zip(batch.traces, means, strict=True)]


def _residency(trace: StageTrace, peak_halves: int, mean_halves: float, chip: Chip) -> Residency:
    _check_limits(trace, peak_halves, chip)
    footprint = occupancy.footprint_of(chip, trace.simdgroups, trace.tile_bytes, peak_halves, mean_halves)
    fit_per_core, limit = occupancy.threadgroups_per_core(chip, footprint)
    per_core = max(min(fit_per_core, -(-trace.workgroups // chip.cores)), 1)
    wave = per_core * chip.cores
    l1_bytes = l1.capacity_bytes(chip, occupancy.idle_bytes(chip, footprint, per_core))
    return Residency(footprint, fit_per_core, limit, per_core, wave, min(wave, trace.workgroups), l1_bytes)


def _check_limits(trace: StageTrace, peak_halves: int, chip: Chip) -> None:
    kernel = trace.programs[0] if trace.kind is StageKind.COMPUTE else None
    name = f"'{kernel.name}'" if kernel else f"a {trace.kind} stage"
    most = occupancy.max_threads_per_threadgroup(chip, peak_halves if kernel else 0)
    if trace.simdgroups * SIMD_WIDTH > most:
        raise MetalLimitError(
            f"{name} has up to {trace.simdgroups * SIMD_WIDTH} threads in a threadgroup, but its "
            f"maxTotalThreadsPerThreadgroup on {chip.name} is {most}"
        )
    if trace.tile_bytes > occupancy.capacity_of(chip).tile_bytes:
        raise MetalLimitError(
            f"{name} needs {trace.tile_bytes} bytes of threadgroup memory, but a core of "
            f"{chip.name} has {chip.tile_memory_kib} KiB (tile_memory_kib)"
        )
