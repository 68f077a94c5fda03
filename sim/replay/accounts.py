"""Turns what a stage did during replay into each of its commands' part in it."""

from dataclasses import dataclass

import numpy as np

from hwmodels.activity import Count, Stall, Unit, Wait
from hwmodels.chip import SIMD_WIDTH, Chip
from hwmodels.core import Ledger
from hwmodels.memory_system import MemorySystem
from hwmodels.operations import PIPE_OF, Pipe
from hwmodels.requests import Traffic, TrafficLog
from sim.compiler.program import Program
from sim.execute.trace import SEGMENT_BYTES, Tally
from sim.replay.blame import memory_blame, operation_costs_ps, shares_of
from sim.replay.census import Reals, sum_by
from sim.replay.work import Load, StageWork

_LANE_COUNTS = {
    Pipe.F32: Count.F32_LANES,
    Pipe.F16: Count.F16_LANES,
    Pipe.INTEGER: Count.INTEGER_LANES,
    Pipe.COMPLEX: Count.COMPLEX_LANES,
}


@dataclass(frozen=True)
class Outcome:
    """Arrays have a row for each command. Times of the cores' own units are summed over the cores."""

    busy_ps: Reals  # [command, Unit]
    useful_ps: Reals
    counts: Reals  # [command, Count]
    stalled_ps: dict[Stall, Reals]
    time_shares: Reals  # of the stage's time
    port_traffic: Reals  # [port, Traffic]
    operation_costs_ps: dict[int, Reals]  # for each pipeline


def settle(
    work: StageWork, ledger: Ledger, traffic: Reals, log: TrafficLog, memory: MemorySystem, chip: Chip
) -> Outcome:
    """`traffic` is the whole stage's. The log, which may have seen only part of it, says whose it was."""
    ports, commands = work.trace.ports, len(work.trace.programs)
    port_traffic = np.zeros((len(ports), len(Traffic)))
    seen = log.by_port[1:]
    port_traffic[: len(seen)] = seen * traffic / np.maximum(seen.sum(axis=0), 1)
    lines = sum_by(ports["command"], port_traffic, commands)

    demands: dict[Stall, Reals] = {unit: work.command_loads[:, unit] for unit in Unit}
    demands[Wait.DEPENDENCY] = work.command_loads[:, Load.DEPENDENCY_PS]
    demands |= memory_blame(lines, memory, chip)
    shares = {cause: shares_of(demand) for cause, demand in demands.items()}
    busy_ps = np.stack([ledger.busy_ps[unit] * shares[unit] for unit in Unit], axis=1)
    stalled_ps = {cause: time_ps * shares[cause] for cause, time_ps in ledger.stalled_ps.items()}
    time_shares = shares_of(sum(stalled_ps.values(), busy_ps[:, Unit.ISSUE]))
    counts = _count(work, lines, memory, chip)
    counts[:, Count.RESIDENT_SIMDGROUP_PS] = ledger.resident_simdgroup_ps * time_shares
    costs_ps = operation_costs_ps(work, port_traffic, stalled_ps, busy_ps[:, Unit.ISSUE], memory, chip)
    return Outcome(
        busy_ps, _useful(work, busy_ps, chip), counts, stalled_ps, time_shares, port_traffic, costs_ps
    )


def _instructions(program: Program) -> Reals:
    """[block, Count]: all its instructions, and those of each pipe."""
    counts = np.zeros((len(program.blocks), len(Count)))
    for row, block in zip(counts, program.blocks, strict=True):
        pipes = [PIPE_OF[member] for operation in block for member in operation.cost]
        row[Count.INSTRUCTIONS] = len(pipes)
        for pipe, count in _LANE_COUNTS.items():
            row[count] = pipes.count(pipe)
    return counts


def _count(work: StageWork, lines: Reals, memory: MemorySystem, chip: Chip) -> Reals:
    by_block = work.census.of_blocks(_instructions, len(Count))
    counts = work.census.by_command(by_block, "active_lanes")
    instructions = work.census.by_command(by_block[:, Count.INSTRUCTIONS])
    counts[:, Count.INACTIVE_LANES] = instructions * SIMD_WIDTH - counts[:, Count.INSTRUCTIONS]
    line_bytes, atomic_bytes = chip.llc_line_bytes, work.command_loads[:, Load.ATOMIC_BYTES]
    fills = lines[:, Traffic.L1_MISSES] + lines[:, Traffic.TEXTURE_MISSES]
    stored_bytes = np.maximum(
        work.command_loads[:, Load.STORED_BYTES], lines[:, Traffic.STORES] * memory.least_store_bytes
    )
    for count, amounts in {
        Count.INSTRUCTIONS: instructions,
        Count.BANK_CONFLICTS: work.tally(Tally.TILE_CONFLICTS),
        Count.LOADED_BYTES: work.tally(Tally.LOADED_BYTES),
        Count.STORED_BYTES: work.tally(Tally.STORED_BYTES),
        Count.L1_READ_LINES: lines[:, Traffic.READS],
        Count.L1_MISS_LINES: lines[:, Traffic.L1_MISSES],
        Count.TEXTURE_READ_LINES: lines[:, Traffic.TEXTURE_READS],
        Count.TEXTURE_MISS_LINES: lines[:, Traffic.TEXTURE_MISSES],
        Count.LLC_READ_LINES: fills + lines[:, Traffic.ATOMICS],
        Count.LLC_MISS_LINES: lines[:, Traffic.LLC_MISSES],
        Count.LLC_READ_BYTES: lines[:, Traffic.HALVES_FILLED] * line_bytes / 2 + atomic_bytes,
        Count.LLC_WRITE_BYTES: stored_bytes + atomic_bytes,
        Count.LLC_MISS_BYTES: lines[:, Traffic.LLC_MISSES] * line_bytes,
        Count.LLC_DIRTIED_BYTES: lines[:, Traffic.LLC_DIRTIED] * line_bytes,
        Count.DRAM_READ_BYTES: lines[:, Traffic.SLC_MISSES] * line_bytes,
        Count.DRAM_WRITE_BYTES: lines[:, Traffic.SLC_WRITTEN_BACK] * line_bytes,
    }.items():
        counts[:, count] = amounts
    return counts


def _useful(work: StageWork, busy_ps: Reals, chip: Chip) -> Reals:
    useful_ps = busy_ps.copy()
    useful_ps[:, Unit.DRAM] *= chip.dram_efficiency
    passes = work.tally(Tally.TILE_PASSES) + work.tally(Tally.TILE_ATOMIC_PASSES)
    useful_ps[:, Unit.TILE_MEMORY] *= 1 - work.tally(Tally.TILE_CONFLICTS) / np.maximum(passes, 1)
    moved_bytes = SEGMENT_BYTES * (work.tally(Tally.LOAD_SEGMENTS) + work.tally(Tally.STORE_SEGMENTS))
    wasted_bytes = moved_bytes - work.tally(Tally.LOADED_BYTES) - work.tally(Tally.STORED_BYTES)
    useful_ps[:, Unit.L1] *= 1 - wasted_bytes / np.maximum(moved_bytes, 1)
    return useful_ps
