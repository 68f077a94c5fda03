"""Stages' traces in one chip's terms: all that is known of them before the caches and queues have a say.

Replay spends one event on a stretch. The trace has a stretch for each draw in a tile, but those run side by
side, so they are joined into one here, between the load and store actions and any tile dispatches.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hwmodels.activity import Unit
from hwmodels.block import Price, Stretches
from hwmodels.chip import SIMD_WIDTH, Chip
from hwmodels.core import issue, launchers, rasterizer, texture_unit
from hwmodels.gpu import stretch_cycles
from sim.compiler.program import Program
from sim.replay.pricing.batches import Batch
from sim.replay.pricing.block_counts import Integers, Reals, block_counts_of, sum_by
from sim.replay.pricing.loads import Load
from sim.replay.pricing.ordering import ordered_chains
from sim.replay.pricing.programs import Prices
from sim.replay.pricing.residency import Residency, residencies_of
from sim.replay.pricing.stacks import Stacks, frames_bytes
from sim.trace import SECTOR_BYTES, StageKind, StageTrace, Table

_LAUNCHERS = {StageKind.VERTEX: Unit.VERTEX_LAUNCH, StageKind.FRAGMENT: Unit.FRAGMENT_LAUNCH}


class StageWork(NamedTuple):
    """What the cores need to run a stage."""

    trace: StageTrace
    residency: Residency
    launcher: Unit
    launch_ps: int
    tile_launch_ps: int
    issue_ps: float  # of all its instructions
    loads: Reals  # [row, Unit or Load]
    load_rows: Integers  # for each stretch
    stretch_weights: Reals
    stretch_edges: Integers  # where each starts among those of the recording
    workgroup_stretches: Integers  # [template, (first, end)]

    def loads_of(self, stretches: int | slice) -> Reals:
        return np.asarray(self.loads[self.load_rows[stretches]])


class BatchWork(NamedTuple):
    """What is needed afterwards, to lay the time of a batch's stages to their commands and operations."""

    batch: Batch
    prices: list[Prices]  # for each distinct program
    residencies: list[Residency]
    stacks: Stacks | None
    loads: Reals  # [row, Unit or Load]
    interference_ps: Reals  # [row, Unit]: the part of those that is a wait


def price_batch(
    batch: Batch, prices_of: Callable[[Program], Prices], chip: Chip
) -> tuple[BatchWork, list[StageWork]]:
    """Raises MetalLimitError for a stage that does not fit a core."""
    pricing = _Pricing(batch, prices_of, chip)
    loads, interference_ps = pricing.price_stretches()
    row_loads = sum_by(batch.row_of_stretch, loads, batch.rows, batch.stretch_weights)
    issue_ps = row_loads[:, Unit.ISSUE].reshape(-1, batch.commands).sum(axis=1)
    work = BatchWork(batch, pricing.prices, pricing.residencies, pricing.stacks, row_loads, interference_ps)
    return work, list(pricing.split(*pricing.join_stretches(loads), issue_ps))


class _Pricing:
    def __init__(self, batch: Batch, prices_of: Callable[[Program], Prices], chip: Chip) -> None:
        self._batch, self._prices_of, self._chip = batch, prices_of, chip
        self._counts, self._is_compute = block_counts_of(batch), batch.first.kind is StageKind.COMPUTE
        self._serial_visits = "critical_visits" if self._is_compute else "visits"
        self._simdgroups = np.array([trace.simdgroups for trace in batch.traces])
        self._launcher = _LAUNCHERS.get(batch.first.kind, Unit.COMPUTE_LAUNCH)
        self._launches_ps = [
            launchers.launch_ps(chip, self._launcher, own.simdgroups) for own in batch.traces
        ]
        self.prices = list(map(prices_of, self._counts.programs))
        self.residencies = residencies_of(batch, self.prices, chip)
        has_stack = any(frames_bytes(batch, self.prices))
        self.stacks = Stacks(batch, self.prices, self.residencies, chip) if has_stack else None

    def price_stretches(self) -> tuple[Reals, Reals]:
        """Their loads, and each row's interference.

        Dependencies and rounds of loads are still those of one SIMD group doing all the work.
        """
        batch, chip, counts = self._batch, self._chip, self._counts
        priced, rays = self._price_routes()
        chains = counts.by_route(
            counts.of_blocks(lambda program: self._chains_of(self._prices_of(program)), 2),
            self._serial_visits,
        )
        stacked = self.stacks.loads(self._serial_visits) if self.stacks else None
        shared = (
            np.array([trace.hottest_atomic_share for trace in batch.traces]),
            self._simdgroups,
            np.array([own.on_chip for own in self.residencies]),
        )
        loads = np.empty((len(batch.stretches), max(Load) + 1))
        interference_ps = np.zeros((batch.rows, len(Unit)))
        for part in batch.parts():
            stretches, stages = batch.stretches[part], batch.stage_of_stretch[part]
            described = Stretches(
                counts.of_stretches(priced, part), stretches, *(own[stages] for own in shared)
            )
            own = np.zeros(loads[part].shape, order="F")
            own[:, : len(Unit)] = stretch_cycles(chip, described)
            if rays is not None:
                own[:, Unit.RAY_TRACING] = counts.of_stretches(rays, part)
            own[:, [Load.DEPENDENCY_PS, Load.LOAD_ROUNDS]] = counts.of_stretches(chains, part)
            own[:, : Load.LOAD_ROUNDS] *= chip.cycle_ps
            own[:, Load.STORED_BYTES] = stretches["stored_bytes"] + stretches["emitted_bytes"]
            own[:, Load.ATOMIC_BYTES] = stretches["atomic_sectors"] * SECTOR_BYTES
            own[:, Load.TEXTURE_QUADS] = texture_unit.quads_of(stretches)
            own[:, Load.PARAMETER_WAITS] = rasterizer.parameter_waits(chip, stretches)
            if stacked is not None:
                own += stacked[part]
            if self._is_compute:  # only kernels have been measured for it
                units, lost_ps = issue.interference_ps(chip, own)
                own[np.arange(len(own)), units] += lost_ps
                cells = batch.row_of_stretch[part] * len(Unit) + units
                np.add.at(interference_ps.ravel(), cells, lost_ps * batch.stretch_weights[part])
            loads[part] = own
        if self._launcher is not Unit.COMPUTE_LAUNCH:
            loads[:, self._launcher] = self._simdgroup_launches_ps()
        return loads, interference_ps

    @staticmethod
    def _chains_of(prices: Prices) -> Reals:
        return np.array([prices.chain_cycles, prices.load_rounds]).T

    def _price_routes(self) -> tuple[Reals, Reals | None]:
        """[route, Unit or Price], and the cycles in a ray unit, which serves rays and not SIMD groups."""
        counts = self._counts
        by_block = counts.of_blocks(lambda program: self._prices_of(program).blocks, max(Price) + 1)
        priced = counts.by_route(by_block)
        if priced[:, Price.COMBINED_LANES].any():  # all but one of each such atomic's
            lanes = counts.by_route(by_block[:, Price.COMBINED_LANES], "active_lanes")
            priced[:, Price.COMBINED_LANES] = lanes - priced[:, Price.COMBINED_LANES]
        if not priced[:, Unit.RAY_TRACING].any():
            return priced, None
        return priced, counts.by_route(by_block[:, Unit.RAY_TRACING], "active_lanes") / SIMD_WIDTH

    def _simdgroup_launches_ps(self) -> Reals:
        """For each stretch. The core's own launch of a workgroup starts its first SIMD groups."""
        batch, (firsts, ends) = self._batch, self._batch.workgroup_stretches.T
        times_ps = batch.stretches["simdgroups"] * float(launchers.simdgroup_ps(self._chip, self._launcher))
        own_ps = np.array(self._launches_ps)[batch.stage_of_workgroup]
        shares = 1 - own_ps / np.maximum(np.add.reduceat(times_ps, firsts), np.maximum(own_ps, 1))
        return np.asarray(times_ps * np.repeat(shares, ends - firsts))

    def join_stretches(self, loads: Reals) -> tuple[Reals, Integers]:
        """The loads of the joined ones, and where each starts."""
        batch, trace, stretches = self._batch, self._batch.first, self._batch.stretches
        is_start = np.ones(len(stretches), np.bool_)
        if self._launcher is not Unit.COMPUTE_LAUNCH:
            is_action = (stretches["command"] == batch.commands - 1) & (trace.programs[-1] is None)
            apart = np.where(np.isin(stretches["command"], trace.tile_dispatches), stretches["command"], -1)
            is_start[1:] = is_action[1:] | is_action[:-1] | (apart[1:] != apart[:-1])
            is_start[batch.workgroup_stretches[:, 0]] = True
        starts = np.flatnonzero(is_start)
        joined = _sum_runs(loads, starts)  # which may be `loads` itself
        if not self._is_compute:
            most = self._simdgroups[batch.stage_of_stretch[starts]]
            side_by_side = np.clip(_sum_runs(stretches["simdgroups"], starts), 1, most)
            joined[:, Load.DEPENDENCY_PS : Load.STACK_WAIT_PS + 1] /= side_by_side[:, None]
        # Fixed-function hardware waits for its data once, and then streams it.
        streaming = np.flatnonzero(_sum_runs(stretches["other_segments"], starts))
        joined[streaming, Load.LOAD_ROUNDS] = np.maximum(joined[streaming, Load.LOAD_ROUNDS], 1)
        # Barriers keep SIMD groups in step, so none of them can use the core while the others wait for
        # memory.
        if (has_barrier := _sum_runs(stretches["barriers"], starts) > 0).any():
            in_step_ps = joined[:, : Unit.ATOMIC].max(axis=1) * has_barrier
            joined[:, Load.DEPENDENCY_PS] = np.maximum(joined[:, Load.DEPENDENCY_PS], in_step_ps)
        # A stretch lasts at least as long as its longest line of overlapping SIMD groups.
        if stretches["ordered_turns"].any():
            columns = [Load.DEPENDENCY_PS, Load.LOAD_ROUNDS]
            lines = ordered_chains(self._counts, stretches, self._chip) * (self._chip.cycle_ps, 1)
            joined[:, columns] = np.maximum(joined[:, columns], _sum_runs(lines, starts))
        return joined, starts

    def split(self, loads: Reals, starts: Integers, issue_ps: Reals) -> Iterator[StageWork]:
        """Each stage's part of the joined stretches."""
        batch, tile_launch_ps = self._batch, launchers.tile_launch_ps(self._chip, self._launcher)
        rows = np.arange(len(starts))
        if self._is_compute:  # none are joined
            rows, starts = batch.stretch_of_recorded, np.arange(batch.first_recorded[-1])
        edges, weights = np.append(starts, batch.first_recorded[-1]), batch.recorded_weights[starts]
        firsts = np.searchsorted(edges, batch.first_recorded)
        spans = np.searchsorted(edges, batch.workgroup_stretches) - firsts[batch.stage_of_workgroup, None]
        for stage, (first, end) in enumerate(pairwise(firsts.tolist())):
            yield StageWork(
                batch.traces[stage],
                self.residencies[stage],
                self._launcher,
                self._launches_ps[stage],
                tile_launch_ps,
                float(issue_ps[stage]),
                loads,
                rows[first:end],
                weights[first:end],
                edges[first : end + 1] - edges[first],
                spans[batch.first_workgroups[stage] : batch.first_workgroups[stage + 1]],
            )


def _sum_runs(values: Table, starts: Integers) -> Table:
    return np.add.reduceat(values, starts) if len(starts) < len(values) else values
