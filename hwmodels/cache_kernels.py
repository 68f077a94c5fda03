"""Set-associative look-ups, in Numba. Each takes an array of requests and gives those for the next level.

How Apple's caches choose a set is not published. Ours spread any run of lines evenly, and hash what is above
it, so that a power-of-two stride does not fall on one set. Line 0 marks an empty way.
"""

from typing import TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hwmodels.requests import (
    ATOMIC,
    DIRTIED,
    KIND_MASK,
    LINE_SHIFT,
    LOAD,
    MISS_STEPS,
    MISSES,
    SITE_MASK,
    SITE_SHIFT,
    STEP_MASK,
    STEP_SHIFT,
    STORE,
    TAG_MASK,
    WRITTEN_BACK,
    Requests,
    Traffic,
)

LRU, FIFO, RANDOM = range(3)
Integers = NDArray[np.int64]
_Function = TypeVar("_Function")


def _kernel(function: _Function) -> _Function:
    return cast("_Function", njit(cache=True, error_model="numpy", nogil=True)(function))


def _inlined(function: _Function) -> _Function:
    return cast("_Function", njit(inline="always")(function))


@_inlined
def _set_of(line: int, sets: int) -> int:
    lap = np.int64(np.uint64(line) // np.uint64(sets))
    mixed = lap * 0x2545F4914F6CDD1D
    mixed = ((mixed ^ (mixed >> 29)) * 0x3C79AC492BA7B653 >> 32) & 0xFFFFFFFF
    index = line - lap * sets + (mixed * sets >> 32)
    return int(index - sets if index >= sets else index)


@_kernel
def access_l1(
    requests: Requests,
    spans: Integers,
    lines: Integers,
    stamps: Integers,
    fills: Integers,
    sharers: int,
    out: Requests,
    by_site: Integers,
    totals: Integers,
) -> int:
    """`spans` holds (core, end) for each threadgroup's stretch. Stores and atomics go through to the LLC.

    A stretch's accesses arrive together, though the core's other `sharers` would have been filling the cache
    meanwhile. So a line survives only as many of the stretch's own fills as its share of the cache holds.
    """
    _, sets, ways = lines.shape
    share = max(sets * ways // sharers, 1)
    count = start = 0
    read_step = miss_step = -1
    for span in range(len(spans)):
        core, end = spans[span, 0], spans[span, 1]
        fill = first_fill = fills[core] + 1
        for position in range(start, end):
            request = requests[position]
            site, kind = request >> SITE_SHIFT & SITE_MASK, request & KIND_MASK
            step = request >> STEP_SHIFT & STEP_MASK
            if site and kind != STORE:
                totals[Traffic.READ_STEPS.value] += step != read_step
                read_step = step
            if site and kind == LOAD:
                by_site[site, Traffic.READS.value] += 1
                totals[Traffic.READS.value] += 1
                line = request >> LINE_SHIFT
                index = _set_of(line, sets)
                way = 0
                while way < ways - 1 and lines[core, index, way] != line:
                    way += 1
                stamp = stamps[core, index, way]
                is_hit = lines[core, index, way] == line and (stamp < first_fill or fill - stamp < share)
                for moved in range(way, 0, -1):
                    lines[core, index, moved] = lines[core, index, moved - 1]
                    stamps[core, index, moved] = stamps[core, index, moved - 1]
                fill += not is_hit
                lines[core, index, 0], stamps[core, index, 0] = line, fill
                if is_hit:
                    continue
            out[count] = request
            count += 1
            if site:
                column = (
                    Traffic.L1_MISSES
                    if kind == LOAD
                    else Traffic.ATOMICS
                    if kind == ATOMIC
                    else Traffic.STORES
                )
                by_site[site, column.value] += 1
                totals[column.value] += 1
                if kind != STORE:
                    totals[Traffic.L1_MISS_STEPS.value] += step != miss_step
                    miss_step = step
        fills[core], start = fill, end
    return count


@_kernel
def access_shared(
    requests: Requests,
    entries: Integers,
    policy: int,
    state: Integers,
    first_column: int,
    out: Requests,
    by_site: Integers,
    totals: Integers,
) -> int:
    """A write-back cache. An entry is a line's number and then its dirty bit; a store fetches nothing.

    `state` holds the random policy's seed, and the number of dirty lines.
    """
    sets, ways = entries.shape
    count, miss_step = 0, -1
    for request in requests:
        line, kind = request >> LINE_SHIFT, request & KIND_MASK
        site = request >> SITE_SHIFT & SITE_MASK
        is_counted = site != 0
        index = _set_of(line, sets)
        way = 0
        while way < ways - 1 and entries[index, way] >> 1 != line:
            way += 1
        entry = entries[index, way]
        is_hit = entry >> 1 == line
        if not is_hit:
            if policy == RANDOM and entry != 0:
                state[0] = state[0] * 6364136223846793005 + 1442695040888963407
                way = (state[0] >> 32 & 0xFFFFFFFF) * ways >> 32
                entry = entries[index, way]
            if entry & 1:
                out[count] = entry >> 1 << LINE_SHIFT | request & (TAG_MASK ^ KIND_MASK) | STORE
                count += 1
                state[1] -= 1
                by_site[site, first_column + WRITTEN_BACK] += 1
                totals[first_column + WRITTEN_BACK] += is_counted
            if kind != STORE:
                out[count] = request & ~KIND_MASK | LOAD
                count += 1
                by_site[site, first_column + MISSES] += 1
                if is_counted:
                    step = request >> STEP_SHIFT & STEP_MASK
                    totals[first_column + MISSES] += 1
                    totals[first_column + MISS_STEPS] += step != miss_step
                    miss_step = step
            entry = line << 1
        if kind != LOAD and not entry & 1:
            entry |= 1
            state[1] += 1
            by_site[site, first_column + DIRTIED] += 1
            totals[first_column + DIRTIED] += is_counted
        if policy == LRU or not is_hit:
            for moved in range(way, 0, -1):
                entries[index, moved] = entries[index, moved - 1]
            way = 0
        entries[index, way] = entry
    return count
