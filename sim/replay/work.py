"""A dispatch's trace in one chip's terms: all that is known of it before the caches and queues have a say."""

from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from hwmodels import occupancy
from hwmodels.activity import Unit
from hwmodels.chip import PS_PER_NS, SIMD_WIDTH, Chip
from sim.errors import MetalLimitError
from sim.execute.trace import SECTOR_BYTES, DispatchTrace, PipelineTrace, sites_of
from sim.replay.census import Reals, entry_paths, take_census
from sim.replay.pricing import Price, Prices


class Load(IntEnum):
    """Columns that follow a stretch's picoseconds for each `Unit`. All of them add up over stretches."""

    DEPENDENCY_PS = len(Unit)
    LOAD_ROUNDS = auto()
    STORED_BYTES = auto()
    ATOMIC_BYTES = auto()
    SEGMENTS = auto()


class DispatchWork:
    def __init__(self, trace: DispatchTrace, pipeline: PipelineTrace, prices: Prices, chip: Chip) -> None:
        self.trace, self.program, self.prices = trace, pipeline.program, prices
        self.sites = sites_of(pipeline.program)
        self.census = take_census(trace, pipeline.program)
        self.threadgroups = int(np.prod(trace.grid))
        self.stretch_loads = _price_stretches(trace, prices, chip)
        self.total_load = self.census.stretch_weights @ self.stretch_loads

        _check_limits(trace, pipeline, chip)
        simdgroups = -(-int(np.prod(trace.threadgroup)) // SIMD_WIDTH)
        live = [operation.live_half_registers for operation in pipeline.program.operations]
        time_spent = self.census.visits * (prices.operations[:, Unit.ISSUE] + 1e-9)
        mean_live = float(np.average(live, weights=time_spent))
        self.footprint = occupancy.footprint_of(chip, simdgroups, trace.tile_bytes, max(live), mean_live)
        self.fit_per_core, self.occupancy_limit = occupancy.threadgroups_per_core(chip, self.footprint)
        self.resident_per_core = min(self.fit_per_core, -(-self.threadgroups // chip.cores))
        self.l1_bytes = occupancy.l1_bytes(chip, self.footprint, self.resident_per_core)
        self.launch_ps = round(
            PS_PER_NS * max(chip.threadgroup_launch_ns, simdgroups * chip.simdgroup_launch_ns)
        )

    def tally(self, name: str) -> float:
        return float(self.census.stretch_weights @ self.trace.recording.stretches[name])

    def templates(self, first: int, end: int) -> NDArray[np.int32]:
        """The executed threadgroup that stands for each of these."""
        sample = self.trace.sample
        z, y, x = np.unravel_index(np.arange(first, end), self.trace.grid[::-1])
        return sample.templates[sample.z_cells[z], sample.y_cells[y], sample.x_cells[x]]


def _check_limits(trace: DispatchTrace, pipeline: PipelineTrace, chip: Chip) -> None:
    threads = int(np.prod(trace.threadgroup))
    most = occupancy.max_threads_per_threadgroup(chip, pipeline.program.peak_half_registers)
    if threads > most:
        raise MetalLimitError(
            f"'{pipeline.label}' is dispatched with {threads} threads in a threadgroup, but its "
            f"maxTotalThreadsPerThreadgroup on {chip.name} is {most}"
        )
    if trace.tile_bytes > occupancy.capacity_of(chip).tile_bytes:
        raise MetalLimitError(
            f"'{pipeline.label}' needs {trace.tile_bytes} bytes of threadgroup memory, but a core of "
            f"{chip.name} has {chip.tile_memory_kib} KiB (tile_memory_kib)"
        )


def _price_stretches(trace: DispatchTrace, prices: Prices, chip: Chip) -> Reals:
    recording = trace.recording
    entries, stretches, paths = recording.path_entries, recording.stretches, entry_paths(recording)

    def along_paths(by_block: Reals, visits: str = "visits") -> Reals:
        by_path = np.bincount(paths, by_block[entries["block"]] * entries[visits], len(recording.paths))
        return np.asarray(by_path[stretches["path"]], np.float64)

    cycles = np.zeros((len(stretches), max(Load) + 1))
    for unit in np.flatnonzero(prices.blocks[:, : len(Unit)].any(axis=0)):
        cycles[:, unit] = along_paths(prices.blocks[:, unit])
    cycles[:, Unit.L1] += stretches["load_segments"] / chip.l1_load_segments_per_cycle
    cycles[:, Unit.L1] += stretches["store_segments"] / chip.l1_store_segments_per_cycle
    cycles[:, Unit.TILE_MEMORY] = stretches["tile_passes"] * chip.tile_access_cycles + np.maximum(
        along_paths(prices.blocks[:, Price.TILE_ATOMICS]) * chip.tile_atomic_cycles,
        stretches["tile_atomic_passes"] * chip.tile_atomic_conflict_cycles,
    )
    cycles[:, Unit.ATOMIC] = np.maximum(
        along_paths(prices.blocks[:, Price.DEVICE_ATOMICS]) * chip.atomic_minimum_cycles,
        stretches["atomic_sectors"] * chip.atomic_sector_cycles,
    )
    cycles[:, Unit.HOT_ATOMIC] = (
        stretches["atomic_lanes"] * trace.hottest_atomic_share * chip.atomic_same_address_cycles
    )
    # Barriers keep SIMD groups in step, so none of them can use the core while the others wait for memory.
    in_step = cycles[:, : Unit.ATOMIC].max(axis=1) * (stretches["barriers"] > 0)
    cycles[:, Load.DEPENDENCY_PS] = np.maximum(along_paths(prices.chain_cycles, "critical_visits"), in_step)

    loads = cycles * chip.cycle_ps
    loads[:, Load.LOAD_ROUNDS] = along_paths(prices.load_rounds, "critical_visits")
    loads[:, Load.STORED_BYTES] = stretches["stored_bytes"]
    loads[:, Load.ATOMIC_BYTES] = stretches["atomic_sectors"] * SECTOR_BYTES
    loads[:, Load.SEGMENTS] = (
        stretches["load_segments"] + stretches["store_segments"] + stretches["atomic_sectors"]
    )
    return loads
