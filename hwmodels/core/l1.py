"""Each core's L1 and texture cache, and its link to the LLC.

Both are set-associative. They are not coherent, so a stage finds them empty. The L1 also holds stacks and
spills (`stack.py`), and with dynamic caching it borrows idle storage. Its sizes and rates are from
philipturner/metal-benchmarks and Jianwen-Ding/AGX-Performance-Simulator, and some are fitted.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodels.activity import Activity, Count, Unit
from hwmodels.block import Block, Flow, Limiter, Reals, Stretches
from hwmodels.chip import KIB, Chip
from hwmodels.jit import kernel
from hwmodels.memory.requests import (
    ATOMIC,
    HALVES_MASK,
    HALVES_SHIFT,
    KIND_MASK,
    LINE_SHIFT,
    LOAD,
    PAST_L1,
    PORT_MASK,
    PORT_SHIFT,
    STEP_MASK,
    STEP_SHIFT,
    STORE,
    TEXTURE,
    Requests,
    Traffic,
    TrafficLog,
)
from hwmodels.memory.set_associative import set_of
from hwmodels.memory.ways import empty_sets, entry_at, find_way, put_first
from hwmodels.operations import OperationClass

Integers = NDArray[np.int64]

_HALVES = HALVES_MASK << HALVES_SHIFT
_STAMP_MASK = (1 << HALVES_SHIFT) - 1
# The stack is interleaved by lane, so one register's worth is contiguous: 32 words, in segments of 64 bytes.
_STACK_SEGMENTS = 2
_SETS_AT_ONCE = np.uint64(256)


class Caches(NamedTuple):
    """A core's first `buffer_sets` sets are its L1, and the others its texture cache."""

    # [core, set, way]: a line and the halves held, as in a request, and the count of fills at its last use.
    entries: Integers
    ways: int
    fills: Integers  # [core, cache]
    stored_lines: Integers  # [core, place]: those that are gathering stores
    sharers: int  # threadgroups on a core
    buffer_sets: int
    firsts: Integers  # room for where the sets of some requests start


class Costs(NamedTuple):
    link_ps_per_byte: float
    latency_ps: float


def costs_of(chip: Chip) -> Costs:
    return Costs(chip.cycle_ps / chip.l1_fill_bytes_per_cycle, chip.l1_latency_cycles * chip.cycle_ps)


def capacity_bytes(chip: Chip, idle_bytes: int) -> int:
    """With so much of the core's registers and tile memory unused."""
    return chip.l1_kib * KIB + (min(idle_bytes, chip.l1_borrowed_kib * KIB) if chip.dynamic_caching else 0)


def empty_caches(chip: Chip, size_bytes: int, threadgroups_per_core: int, simdgroups: int) -> Caches:
    """As one stage sees them.

    Schedulers favour the oldest SIMD groups, so only those threadgroups and the next compete for the caches.
    """
    sharers = min(threadgroups_per_core, -(-chip.l1_active_simdgroups // simdgroups) + 1)
    set_bytes = chip.llc_line_bytes * chip.l1_ways
    buffer_sets = size_bytes // set_bytes
    sets = buffer_sets + chip.texture_cache_kib * KIB // set_bytes
    entries = empty_sets(chip.cores, sets, ways=chip.l1_ways)
    stored_lines = np.zeros((chip.cores, chip.l1_merged_lines), np.int64)
    return Caches(
        entries,
        chip.l1_ways,
        np.zeros((chip.cores, 2), np.int64),
        stored_lines,
        sharers,
        buffer_sets,
        np.empty(_SETS_AT_ONCE, np.int64),
    )


@kernel
def _find_sets(requests: Requests, core: int, l1s: Caches) -> None:
    """A loop of its own, which the host vectorises."""
    _, all_sets, set_words = l1s.entries.shape
    buffer_sets, texture_sets, firsts = l1s.buffer_sets, all_sets - l1s.buffer_sets, l1s.firsts
    per_buffer_set, per_texture_set = 1 / buffer_sets, 1 / texture_sets
    for position in range(np.uint64(len(requests))):
        is_texture = requests[position] & KIND_MASK == TEXTURE
        sets = texture_sets if is_texture else buffer_sets
        own = set_of(
            requests[position] >> LINE_SHIFT, sets, sets, per_texture_set if is_texture else per_buffer_set
        )
        firsts[position] = (core * all_sets + buffer_sets * is_texture + own) * set_words


@kernel
def _use(
    entries: Integers, first: int, l1s: Caches, request: int, fills: int, own_fills: int, lines: int
) -> tuple[int, bool]:
    """Puts the line first in its set. Gives the halves that were missing, and whether it took a fill."""
    line = request >> LINE_SHIFT
    way = find_way(entries, first, l1s.ways, LINE_SHIFT, line)
    entry = entry_at(entries, first + way)
    age = (fills - entry) & _STAMP_MASK
    is_held = (entry >> LINE_SHIFT == line) & ((age > own_fills) | (age * l1s.sharers < lines))
    held, wanted = entry & _HALVES if is_held else 0, request & _HALVES
    stamp = (fills + (not is_held)) & _STAMP_MASK
    put_first(entries, first, l1s.ways, way, line << LINE_SHIFT | held | wanted | stamp)
    return (wanted & ~held) >> HALVES_SHIFT, not is_held


@kernel
def access(requests: Requests, core: int, l1s: Caches, log: TrafficLog) -> int:
    """Leaves those that go on to the LLC at the start of `requests`, and gives their number.

    They are one stretch's, and at least one. Atomics go through, as do stores to a line that is not already
    gathering them. A line is filled by halves: the times of strided loads on an M2 Pro fit 64 bytes a miss,
    not 128.

    A stretch's accesses arrive together, though the core's other sharers would have been filling the cache
    meanwhile. So a line survives only as many of the stretch's own fills as its share of the cache holds.
    """
    entries, fills, ways = l1s.entries, l1s.fills, l1s.ways
    by_port, totals = log
    buffer_sets, texture_sets = l1s.buffer_sets, l1s.entries.shape[1] - l1s.buffer_sets
    count = read_steps = miss_steps = reads = texture_reads = 0
    read_step = miss_step = -1
    buffer_fills = first_buffer_fill = fills[core, 0] + 1
    texture_fills = first_texture_fill = fills[core, 1] + 1
    for position in range(np.uint64(len(requests))):
        if position % _SETS_AT_ONCE == 0:
            _find_sets(requests[position : position + _SETS_AT_ONCE], core, l1s)
        request, first = requests[position], l1s.firsts[position % _SETS_AT_ONCE]
        port, kind = request >> PORT_SHIFT & PORT_MASK, request & KIND_MASK
        step = request >> STEP_SHIFT & STEP_MASK
        if kind != STORE:
            read_steps += step != read_step
            read_step = step
        else:
            places = l1s.stored_lines.shape[1]
            place = np.uint64(set_of(request >> LINE_SHIFT, places, places, 1 / places))
            if l1s.stored_lines[core, place] == request >> LINE_SHIFT:
                continue
            l1s.stored_lines[core, place] = request >> LINE_SHIFT
        column, missing = Traffic.ATOMICS.value if kind == ATOMIC else Traffic.STORES.value, 0
        if kind == LOAD:
            by_port[port, Traffic.READS.value] += 1
            reads += 1
            own_fills, lines = buffer_fills - first_buffer_fill, buffer_sets * ways
            missing, is_filled = _use(entries, first, l1s, request, buffer_fills, own_fills, lines)
            if missing == 0:
                continue
            column, buffer_fills = Traffic.L1_MISSES.value, buffer_fills + is_filled
        elif kind == TEXTURE:
            by_port[port, Traffic.TEXTURE_READS.value] += 1
            texture_reads += 1
            own_fills, lines = texture_fills - first_texture_fill, texture_sets * ways
            missing, is_filled = _use(entries, first, l1s, request, texture_fills, own_fills, lines)
            if missing == 0:
                continue
            column, texture_fills = Traffic.TEXTURE_MISSES.value, texture_fills + is_filled
        requests[np.uint64(count)] = request & ~KIND_MASK if kind == TEXTURE else request
        count += 1
        by_port[port, Traffic.HALVES_FILLED.value] += (missing + 1) >> 1
        totals[Traffic.HALVES_FILLED.value] += (missing + 1) >> 1
        by_port[port, column] += 1
        totals[column] += 1
        if kind != STORE:
            miss_steps += step != miss_step
            miss_step = step
    fills[core, 0], fills[core, 1] = buffer_fills, texture_fills
    totals[Traffic.READS.value] += reads
    totals[Traffic.TEXTURE_READS.value] += texture_reads
    totals[Traffic.READ_STEPS.value] += read_steps
    totals[Traffic.L1_MISS_STEPS.value] += miss_steps
    return count


def _price_instructions(chip: Chip, prices: Reals) -> None:
    prices[OperationClass.STACK_LOAD, Unit.L1] = _STACK_SEGMENTS / chip.l1_load_segments_per_cycle
    prices[OperationClass.STACK_STORE, Unit.L1] = _STACK_SEGMENTS / chip.l1_store_segments_per_cycle


def _add_cycles(chip: Chip, stretches: Stretches, cycles: Reals) -> None:
    tallies = stretches.tallies
    cycles[:, Unit.L1] += tallies["store_segments"] / chip.l1_store_segments_per_cycle + np.maximum(
        tallies["load_segments"] / chip.l1_load_segments_per_cycle,
        tallies["loaded_bytes"] / chip.l1_load_bytes_per_cycle,
    )


def _count(chip: Chip, flow: Flow) -> dict[Count, Reals]:
    return {
        Count.L1_READ_LINES: flow.lines[:, Traffic.READS],
        Count.L1_MISS_LINES: flow.lines[:, Traffic.L1_MISSES],
    }


BLOCK = Block(
    {
        Unit.L1: Limiter(
            "L1 Cache",
            "the L1 caches, which also hold stacks and spills, are",
            (OperationClass.DEVICE_LOAD, OperationClass.DEVICE_STORE),
        ),
        Unit.L1_FILL: Limiter("*L1 Fill", "the links between the cores and the LLC are", traffic=PAST_L1),
    },
    activities={
        Activity.BUFFER_READ: (Unit.L1, "load_segments", "loaded_bytes"),
        Activity.BUFFER_WRITE: (Unit.L1, "store_segments", "stored_bytes"),
        Activity.STACK: (Unit.L1,),
    },
    price_instructions=_price_instructions,
    add_cycles=_add_cycles,
    counts=_count,
)
