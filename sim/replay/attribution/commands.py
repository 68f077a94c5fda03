"""Turns what some runs of a batch's stages did during replay into each of their commands' part in it."""

from typing import NamedTuple

import numpy as np

from hwmodels.activity import Count, Unit
from hwmodels.block import Flow, Price
from hwmodels.chip import Chip
from hwmodels.core.issue import PIPE_UNITS
from hwmodels.gpu import counts_of, memory_costs
from hwmodels.memory import dram
from hwmodels.memory.requests import Traffic
from sim.replay.attribution.activities import Activities, split_activities
from sim.replay.attribution.costs import instruction_demands, line_demands, operation_costs_ps
from sim.replay.attribution.runs import Runs
from sim.replay.pricing.block_counts import Reals, block_counts_of, product, sum_by
from sim.replay.pricing.loads import Load
from sim.replay.pricing.rays import ray_counts

_PRICED = [*[*Unit][PIPE_UNITS], Price.INSTRUCTIONS]


class Attribution(NamedTuple):
    """Arrays have a row for each command of each run."""

    busy_ps: Reals  # [row, Unit]
    useful_ps: Reals
    activities: Activities
    counts: Reals  # [row, Count]
    stalled_ps: Reals  # [row, position in STALLS]
    time_shares: Reals  # of the stage's time
    operation_costs_ps: dict[int, Reals]  # [run, operation], for each pipeline


def attribute(runs: Runs, chip: Chip) -> Attribution:
    work, outcomes, rows, of_lines = runs.work, runs.outcomes, runs.rows, line_demands(memory_costs(chip))
    lines = sum_by(runs.row_of_port, runs.port_traffic, len(rows))
    if work.stacks:
        lines += work.stacks.traffic_by_row()[rows]

    loads = work.loads[rows]
    shares = runs.shares_of(
        instruction_demands(loads, loads[:, Load.DEPENDENCY_PS]) + product(lines, of_lines)
    )
    busy_ps = runs.for_rows([own.busy_ps for own in outcomes]) * shares[:, : len(Unit)]
    stalled_ps = runs.for_rows([own.stalled_ps for own in outcomes]) * shares
    time_shares = runs.shares_of(stalled_ps.sum(axis=1) + busy_ps[:, Unit.ISSUE])

    counts = np.zeros((len(rows), len(Count)))
    flow = Flow(lines, loads[:, Load.STORED_BYTES], loads[:, Load.ATOMIC_BYTES])
    for count, amounts in counts_of(chip, flow).items():
        counts[:, count] = amounts
    for count, amounts in ray_counts(work.batch).items():
        counts[:, count] = amounts[rows]
    resident_ps = [own.simdgroups * each.resident_ps for own, each in zip(runs.traces, outcomes, strict=True)]
    counts[:, Count.RESIDENT_SIMDGROUP_PS] = runs.for_rows(resident_ps) * time_shares

    spent_ps = stalled_ps.copy()
    spent_ps[:, Unit.ISSUE] += busy_ps[:, Unit.ISSUE]
    costs_ps = operation_costs_ps(runs, runs.by_run(spent_ps), of_lines)
    useful_ps = _useful(runs, busy_ps, lines, chip)
    activities = split_activities(runs, busy_ps, useful_ps, chip)
    return Attribution(busy_ps, useful_ps, activities, counts, stalled_ps, time_shares, costs_ps)


def _useful(runs: Runs, busy_ps: Reals, lines: Reals, chip: Chip) -> Reals:
    work, useful_ps = runs.work, busy_ps.copy()
    by_block = np.concatenate([np.zeros((0, len(_PRICED))), *(own.blocks[:, _PRICED] for own in work.prices)])
    priced_ps = block_counts_of(work.batch).by_row(by_block)[runs.rows] * chip.cycle_ps
    useful_ps[:, PIPE_UNITS] = priced_ps[:, :-1]
    useful_ps[:, Unit.ISSUE] = priced_ps[:, -1] / chip.instructions_per_cycle
    useful_ps[:, Unit.TEXTURE] = work.loads[runs.rows, Unit.TEXTURE]
    moved = runs.by_run(lines[:, Traffic.SLC_MISSES] + lines[:, Traffic.SLC_WRITTEN_BACK]).sum(axis=1)
    moving_ps = runs.for_rows(dram.useful_ps(chip, moved * chip.llc_line_bytes))
    useful_ps[:, Unit.DRAM] = moving_ps * runs.shares_of(busy_ps[:, Unit.DRAM])
    return np.minimum(useful_ps, busy_ps)
