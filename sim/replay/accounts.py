"""Turns what a dispatch did during replay into its activity, and lays its time to its operations."""

from collections.abc import Sequence

import numpy as np

from hwmodels.activity import Activity, Count, Stall, Unit, Wait
from hwmodels.chip import SIMD_WIDTH, Chip
from hwmodels.core import Ledger
from hwmodels.memory_system import MemorySystem
from hwmodels.operations import PIPE_OF, OperationClass, Pipe
from hwmodels.requests import Traffic, TrafficLog
from sim.execute.trace import SEGMENT_BYTES
from sim.replay.census import Reals
from sim.replay.pricing import Price
from sim.replay.work import DispatchWork, Load

_LANE_COUNTS = {
    Pipe.F32: Count.F32_LANES,
    Pipe.F16: Count.F16_LANES,
    Pipe.INTEGER: Count.INTEGER_LANES,
    Pipe.COMPLEX: Count.COMPLEX_LANES,
}
_Class = OperationClass
_PASSES_THROUGH = {
    Unit.L1: (_Class.DEVICE_LOAD, _Class.DEVICE_STORE),
    Unit.TILE_MEMORY: (_Class.THREADGROUP_LOAD, _Class.THREADGROUP_STORE, _Class.THREADGROUP_ATOMIC),
    Unit.ATOMIC: (_Class.DEVICE_ATOMIC,),
}


def traffic_activity(chip: Chip, traffic: Sequence[float] | Reals, busy_ps: Sequence[float]) -> Activity:
    activity = Activity(chip, busy_ps=np.array(busy_ps, np.float64), useful_ps=np.array(busy_ps, np.float64))
    activity.useful_ps[Unit.DRAM] *= chip.dram_efficiency
    for count, column in (
        (Count.LLC_READ_BYTES, Traffic.L1_MISSES),
        (Count.LLC_MISS_BYTES, Traffic.LLC_MISSES),
        (Count.LLC_DIRTIED_BYTES, Traffic.LLC_DIRTIED),
        (Count.DRAM_READ_BYTES, Traffic.SLC_MISSES),
        (Count.DRAM_WRITE_BYTES, Traffic.SLC_WRITTEN_BACK),
    ):
        activity.counts[count] = traffic[column] * chip.llc_line_bytes
    activity.counts[Count.L1_READ_LINES] = traffic[Traffic.READS]
    activity.counts[Count.L1_MISS_LINES] = traffic[Traffic.L1_MISSES]
    activity.counts[Count.LLC_READ_LINES] = traffic[Traffic.L1_MISSES] + traffic[Traffic.ATOMICS]
    activity.counts[Count.LLC_MISS_LINES] = traffic[Traffic.LLC_MISSES]
    return activity


def dispatch_activity(
    work: DispatchWork, ledger: Ledger, traffic: Reals, memory: MemorySystem, chip: Chip
) -> Activity:
    activity = traffic_activity(chip, traffic, ledger.busy_ps)
    activity.stalled_ps = dict(ledger.stalled_ps)
    counts, census = activity.counts, work.census
    for operation, visits, lanes in zip(
        work.program.operations, census.visits, census.active_lanes, strict=True
    ):
        for member in operation.cost:
            counts[Count.INSTRUCTIONS] += visits
            counts[Count.INACTIVE_LANES] += visits * SIMD_WIDTH - lanes
            if PIPE_OF[member] in _LANE_COUNTS:
                counts[_LANE_COUNTS[PIPE_OF[member]]] += lanes
    counts[Count.THREADS] = np.prod(work.trace.threads, dtype=np.float64)
    counts[Count.RESIDENT_SIMDGROUP_PS] = ledger.resident_simdgroup_ps
    counts[Count.BANK_CONFLICTS] = conflicts = work.tally("tile_conflicts")
    counts[Count.LOADED_BYTES] = loaded_bytes = work.tally("loaded_bytes")
    counts[Count.STORED_BYTES] = stored_bytes = work.tally("stored_bytes")
    atomic_bytes = work.total_load[Load.ATOMIC_BYTES]
    counts[Count.LLC_READ_BYTES] += atomic_bytes
    counts[Count.LLC_WRITE_BYTES] = memory.written_bytes(traffic.tolist(), stored_bytes) + atomic_bytes

    if passes := work.tally("tile_passes") + work.tally("tile_atomic_passes"):
        activity.useful_ps[Unit.TILE_MEMORY] *= 1 - conflicts / passes
    if segments := work.tally("load_segments") + work.tally("store_segments"):
        activity.useful_ps[Unit.L1] *= (loaded_bytes + stored_bytes) / (segments * SEGMENT_BYTES)
    return activity


def operation_costs_ps(
    work: DispatchWork, ledger: Ledger, log: TrafficLog, memory: MemorySystem, chip: Chip
) -> Reals:
    """The cores' time, issuing and stalled for each cause, shared among the operations behind it."""
    operations, visits = work.program.operations, work.census.visits
    blame: dict[Stall, Reals] = {unit: work.prices.operations[:, unit] * visits for unit in Unit}
    for unit, members in _PASSES_THROUGH.items():
        is_member = [any(member in members for member in operations[site].cost) for site in work.sites]
        blame[unit][work.sites] += visits[work.sites] * work.trace.site_passes * is_member
    lines = np.zeros((len(operations), len(Traffic)))
    lines[work.sites[: len(log.by_site) - 1]] = log.by_site[1:]
    blame[Unit.HOT_ATOMIC] = blame[Unit.ATOMIC]
    blame[Unit.L1_FILL] = blame[Unit.LLC] = lines[
        :, [Traffic.L1_MISSES, Traffic.STORES, Traffic.ATOMICS]
    ].sum(axis=1)
    blame[Unit.SLC] = lines[:, Traffic.LLC_MISSES] + lines[:, Traffic.LLC_DIRTIED]
    blame[Unit.DRAM] = lines[:, Traffic.SLC_MISSES] + lines[:, Traffic.LLC_DIRTIED]
    blame[Wait.DEPENDENCY] = work.prices.operations[:, Price.LATENCY_CYCLES] * visits
    blame[Wait.MEMORY_LATENCY] = (
        (lines[:, Traffic.READS] + lines[:, Traffic.ATOMICS]) * chip.l1_latency_cycles * chip.cycle_ps
    )
    for misses, extra_ps in memory.extra_latencies_ps:
        blame[Wait.MEMORY_LATENCY] += lines[:, misses] * extra_ps

    costs_ps = np.zeros(len(operations))
    for cause, time_ps in (*ledger.stalled_ps.items(), (Unit.ISSUE, ledger.busy_ps[Unit.ISSUE])):
        # Launching is no operation's fault.
        if blame[cause].any():
            costs_ps += time_ps * blame[cause] / blame[cause].sum()
    return costs_ps
