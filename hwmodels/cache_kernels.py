"""Set-associative look-ups, in Numba. Each takes an array of requests and gives those for the next level.

How Apple's caches choose a set is not published. Ours spread any run of lines evenly, and hash what is above
it, so that a power-of-two stride does not fall on one set. Line 0 marks an empty way.

Each loop works out the next request's set a turn early, so that the host does not wait for the hash.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodels.jit import kernel
from hwmodels.requests import (
    ATOMIC,
    DIRTIED,
    HALVES_MASK,
    HALVES_SHIFT,
    KIND_MASK,
    LINE_SHIFT,
    LOAD,
    MISS_STEPS,
    MISSES,
    PORT_MASK,
    PORT_SHIFT,
    STEP_MASK,
    STEP_SHIFT,
    STORE,
    TAG_MASK,
    TEXTURE,
    WRITTEN_BACK,
    Requests,
    Traffic,
)
from hwmodels.ways import entry_at, find_way, put_first

LRU, FIFO, RANDOM = range(3)
Integers = NDArray[np.int64]
SEED, DIRTY_LINES = range(2)
_HALVES = HALVES_MASK << HALVES_SHIFT
_STAMP_MASK = (1 << HALVES_SHIFT) - 1
_DRAM_PAGE_SHIFT = 4  # 16 lines of 128 bytes are an LPDDR5 page of 2 KiB


class L1State(NamedTuple):
    """A core's first `buffer_sets` sets are its L1, and the others its texture cache."""

    # [core, set, way]: a line and the halves held, as in a request, and the count of fills at its last use.
    entries: Integers
    ways: int
    fills: Integers  # [core, cache]
    sharers: int  # threadgroups on a core
    buffer_sets: int


class SharedState(NamedTuple):
    entries: Integers  # [set, way]: a line's number and then its dirty bit
    ways: int
    policy: int
    scalars: Integers  # the random policy's SEED, and DIRTY_LINES
    first_column: int
    open_pages: Integers  # of DRAM, if this cache fetches from it; a power of two of them


@kernel
def _set_of(line: int, sets: int, per_set: float) -> int:
    """`per_set` is 1 / sets. That is as exact as a division, for any address, and several times as fast."""
    lap = np.int64((line + 0.5) * per_set)
    mixed = lap * 0x2545F4914F6CDD1D
    mixed = ((mixed ^ (mixed >> 29)) * 0x3C79AC492BA7B653 >> 32) & 0xFFFFFFFF
    index = line - lap * sets + (mixed * sets >> 32)
    return int(index - sets if index >= sets else index)


@kernel
def _l1_set_of(request: int, l1s: L1State) -> int:
    buffer_sets, texture_sets = l1s.buffer_sets, l1s.entries.shape[1] - l1s.buffer_sets
    if request & KIND_MASK == TEXTURE:
        return buffer_sets + _set_of(request >> LINE_SHIFT, texture_sets, 1 / texture_sets)
    return _set_of(request >> LINE_SHIFT, buffer_sets, 1 / buffer_sets)


@kernel
def _use(
    entries: Integers, first: int, l1s: L1State, request: int, fills: int, own_fills: int, lines: int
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
def access_l1(requests: Requests, core: int, l1s: L1State, by_port: Integers, totals: Integers) -> int:
    """Leaves those that go on to the LLC at the start of `requests`, and gives their number.

    They are one stretch's, and at least one. Stores and atomics go through. A line is filled by halves: the
    times of strided loads on an M2 Pro fit 64 bytes a miss, not 128.

    A stretch's accesses arrive together, though the core's other sharers would have been filling the cache
    meanwhile. So a line survives only as many of the stretch's own fills as its share of the cache holds.
    """
    entries, fills, ways = l1s.entries, l1s.fills, l1s.ways
    _, all_sets, set_words = l1s.entries.shape
    buffer_sets, texture_sets = l1s.buffer_sets, all_sets - l1s.buffer_sets
    last, next_set = np.uint64(len(requests) - 1), _l1_set_of(requests[0], l1s)
    count = read_steps = miss_steps = reads = texture_reads = 0
    read_step = miss_step = -1
    buffer_fills = first_buffer_fill = fills[core, 0] + 1
    texture_fills = first_texture_fill = fills[core, 1] + 1
    for position in range(np.uint64(len(requests))):
        request, first = requests[position], (core * all_sets + next_set) * set_words
        next_set = _l1_set_of(requests[min(position + np.uint64(1), last)], l1s)
        port, kind = request >> PORT_SHIFT & PORT_MASK, request & KIND_MASK
        step = request >> STEP_SHIFT & STEP_MASK
        if kind != STORE:
            read_steps += step != read_step
            read_step = step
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


@kernel
def access_shared(
    requests: Requests, cache: SharedState, out: Requests, by_port: Integers, totals: Integers
) -> int:
    """A write-back cache, in which a store fetches nothing. `out` has room for two for each request."""
    entries, ways, policy, scalars, first_column, open_pages = cache
    sets, set_words = entries.shape
    per_set = 1 / sets
    count, miss_step = 0, -1
    next_set = _set_of(requests[0] >> LINE_SHIFT, sets, per_set) if len(requests) else 0
    for position in range(len(requests)):
        request, first = requests[position], next_set * set_words
        next_set = _set_of(requests[min(position + 1, len(requests) - 1)] >> LINE_SHIFT, sets, per_set)
        line, kind = request >> LINE_SHIFT, request & KIND_MASK
        port = request >> PORT_SHIFT & PORT_MASK
        is_counted = port != 0
        way = find_way(entries, first, ways, 1, line)
        entry = entry_at(entries, first + way)
        is_hit = entry >> 1 == line
        if not is_hit:
            if policy == RANDOM and entry != 0:
                scalars[SEED] = scalars[SEED] * 6364136223846793005 + 1442695040888963407
                way = (scalars[SEED] >> 32 & 0xFFFFFFFF) * ways >> 32
                entry = entry_at(entries, first + way)
            if entry & 1:
                out[count] = entry >> 1 << LINE_SHIFT | request & (TAG_MASK ^ KIND_MASK) | STORE
                count += 1
                scalars[DIRTY_LINES] -= 1
                by_port[port, first_column + WRITTEN_BACK] += 1
                totals[first_column + WRITTEN_BACK] += is_counted
            if kind != STORE:
                out[count] = request & ~KIND_MASK | LOAD
                count += 1
                by_port[port, first_column + MISSES] += 1
                if is_counted:
                    step = request >> STEP_SHIFT & STEP_MASK
                    totals[first_column + MISSES] += 1
                    totals[first_column + MISS_STEPS] += step != miss_step
                    miss_step = step
                if len(open_pages):
                    page = line >> _DRAM_PAGE_SHIFT
                    bank = page * 0x2545F4914F6CDD1D >> 32 & len(open_pages) - 1
                    if open_pages[bank] != page:
                        open_pages[bank] = page
                        by_port[port, Traffic.DRAM_PAGES_OPENED.value] += 1
                        totals[Traffic.DRAM_PAGES_OPENED.value] += is_counted
            entry = line << 1
        if kind != LOAD and not entry & 1:
            entry |= 1
            scalars[DIRTY_LINES] += 1
            by_port[port, first_column + DIRTIED] += 1
            totals[first_column + DIRTIED] += is_counted
        if policy == LRU or not is_hit:
            put_first(entries, first, ways, way, entry)
        else:
            entries.flat[np.uint64(first + way)] = entry
    return count
