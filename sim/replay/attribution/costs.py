"""Shares the cores' time, issuing and stalled for each cause, among the operations behind it."""

from collections.abc import Mapping

import numpy as np

from hwmodels.activity import Stall, Unit, Wait
from hwmodels.memory_costs import MemoryCosts
from hwmodels.operations import OperationClass
from hwmodels.requests import Traffic
from sim.replay.pricing.block_counts import Reals, sum_by
from sim.replay.pricing.programs import Price
from sim.replay.pricing.work import StageWork
from sim.trace import FIXED_FUNCTION, sites_of

_Class = OperationClass
_PASSES_THROUGH = {
    Unit.L1: (_Class.DEVICE_LOAD, _Class.DEVICE_STORE),
    Unit.TILE_MEMORY: (_Class.THREADGROUP_LOAD, _Class.THREADGROUP_STORE, _Class.THREADGROUP_ATOMIC),
    Unit.ATOMIC: (_Class.DEVICE_ATOMIC,),
    Unit.HOT_ATOMIC: (_Class.DEVICE_ATOMIC,),
    Unit.TEXTURE: (_Class.TEXTURE_READ,),
    Unit.PIXEL_BACK_END: (_Class.TEXTURE_WRITE,),
}


def shares_of(amounts: Reals) -> Reals:
    """Equal ones if there is nothing to go by."""
    total = amounts.sum()
    return amounts / total if total > 0 else np.full(len(amounts), 1 / len(amounts))


def memory_demands(lines: Reals, memory: MemoryCosts) -> dict[Stall, Reals]:
    """How much each row of `Traffic` has to answer for."""

    def total(*columns: Traffic) -> Reals:
        return np.asarray(lines[:, list(columns)].sum(axis=1))

    linked = total(Traffic.L1_MISSES, Traffic.TEXTURE_MISSES, Traffic.STORES, Traffic.ATOMICS)
    latency_ps = (
        total(Traffic.READS, Traffic.TEXTURE_READS, Traffic.ATOMICS) * memory.l1_latency_ps
        + (linked - lines[:, Traffic.STORES]) * memory.llc_extra_ps
        + lines[:, Traffic.LLC_MISSES] * memory.slc_extra_ps
        + lines[:, Traffic.SLC_MISSES] * memory.dram_extra_ps
    )
    return {
        Unit.L1_FILL: linked,
        Unit.LLC: linked,
        Unit.SLC: total(Traffic.LLC_MISSES, Traffic.LLC_DIRTIED),
        Unit.DRAM: total(Traffic.SLC_MISSES, Traffic.LLC_DIRTIED),
        Wait.MEMORY_LATENCY: latency_ps,
    }


def operation_costs_ps(
    work: StageWork,
    port_traffic: Reals,
    stalled_ps: Mapping[Stall, Reals],
    issuing_ps: Reals,
    memory: MemoryCosts,
) -> dict[int, Reals]:
    """For each pipeline. Time that is no operation's fault, such as launching or rasterising, is left out."""
    trace, block_counts, costs_ps = work.trace, work.block_counts, {}
    for number, (program, visits) in enumerate(
        zip(block_counts.programs, block_counts.by_operation(), strict=True)
    ):
        commands = np.flatnonzero(block_counts.program_of_command == number)
        if (pipeline := trace.pipelines[commands[0]]) is None:
            continue
        operations, sites, prices = program.operations, sites_of(program), work.prices_of(program).operations
        demands: dict[Stall, Reals] = {unit: prices[:, unit] * visits for unit in Unit}
        demands[Wait.DEPENDENCY] = prices[:, Price.LATENCY_CYCLES] * visits
        if demands[Unit.RAY_TRACING].any():
            lanes = block_counts.by_operation("active_lanes")[number]
            demands[Unit.RAY_TRACING] = prices[:, Unit.RAY_TRACING] * lanes
        for unit, members in _PASSES_THROUGH.items():
            is_member = [any(member in members for member in operations[site].cost) for site in sites]
            demands[unit][sites] += visits[sites] * trace.site_passes[commands[0]] * is_member
        # The last row stands for fixed-function hardware.
        is_own = block_counts.program_of_command[trace.ports["command"]] == number
        own_sites = trace.ports["site"][is_own]
        rows = np.where(own_sites == FIXED_FUNCTION, len(operations), np.array([*sites, 0])[own_sites])
        demands |= memory_demands(sum_by(rows, port_traffic[is_own], len(operations) + 1), memory)

        costs_ps[pipeline] = np.zeros(len(operations))
        for cause, time_ps in (*stalled_ps.items(), (Unit.ISSUE, issuing_ps)):
            if demands[cause].any():
                costs_ps[pipeline] += time_ps[commands].sum() * shares_of(demands[cause])[: len(operations)]
    return costs_ps
