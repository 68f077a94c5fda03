"""Set-associative look-ups, in Numba. Each takes an array of requests and gives those for the next level.

How Apple's caches choose a set is not published. Ours spread any run of lines evenly, and hash what is above
it, so that a power-of-two stride does not fall on one set. Line 0 marks an empty way.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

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

LRU, FIFO, RANDOM = range(3)
Integers = NDArray[np.int64]
_Function = TypeVar("_Function", bound=Callable[..., int])
_REQUEST_LAYOUT = hashlib.sha256(Path(__file__).with_name("requests.py").read_bytes()).hexdigest()[:16]


def _kernel(function: _Function) -> _Function:
    # Numba's cache sees edits to this file alone, and files a function under its name.
    function.__qualname__ += f"_{_REQUEST_LAYOUT}"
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
    buffer_sets: int,
    out: Requests,
    by_port: Integers,
    totals: Integers,
) -> int:
    """`spans` holds (core, end) for each stretch. Stores and atomics go through to the LLC.

    A line is filled by halves: the times of strided loads on an M2 Pro fit 64 bytes a miss, not 128.

    A core's first `buffer_sets` sets are its L1, and the others its texture cache. A stretch's accesses
    arrive together, though the core's other `sharers` would have been filling the cache meanwhile. So a line
    survives only as many of the stretch's own fills as its share of the cache holds.
    """
    _, all_sets, ways = lines.shape
    count = start = 0
    read_step = miss_step = -1
    for span in range(len(spans)):
        core, end = spans[span, 0], spans[span, 1]
        fills[core, 0] += 1
        fills[core, 1] += 1
        first_fills = fills[core, 0], fills[core, 1]
        for position in range(start, end):
            request = requests[position]
            port, kind = request >> PORT_SHIFT & PORT_MASK, request & KIND_MASK
            step = request >> STEP_SHIFT & STEP_MASK
            if port and kind != STORE:
                totals[Traffic.READ_STEPS.value] += step != read_step
                read_step = step
            column = Traffic.ATOMICS.value if kind == ATOMIC else Traffic.STORES.value
            if port and kind in (LOAD, TEXTURE):
                cache, sets, first_set, column = 0, buffer_sets, 0, Traffic.READS.value
                if kind == TEXTURE:
                    cache, sets, first_set, column = (
                        1,
                        all_sets - buffer_sets,
                        buffer_sets,
                        Traffic.TEXTURE_READS.value,
                    )
                by_port[port, column] += 1
                totals[column] += 1
                line, fill = request >> LINE_SHIFT, fills[core, cache]
                index = first_set + _set_of(line, sets)
                way = 0
                while way < ways - 1 and lines[core, index, way] >> 2 != line:
                    way += 1
                stamp = stamps[core, index, way]
                survived = stamp < first_fills[cache] or (fill - stamp) * sharers < sets * ways
                entry = lines[core, index, way]
                is_held = entry >> 2 == line and survived
                held = entry & HALVES_MASK if is_held else 0
                missing = request >> HALVES_SHIFT & HALVES_MASK & ~held
                for moved in range(way, 0, -1):
                    lines[core, index, moved] = lines[core, index, moved - 1]
                    stamps[core, index, moved] = stamps[core, index, moved - 1]
                lines[core, index, 0] = line << 2 | held | missing
                stamps[core, index, 0] = fills[core, cache] = fill + (not is_held)
                if missing == 0:
                    continue
                by_port[port, Traffic.HALVES_FILLED.value] += (missing + 1) >> 1
                totals[Traffic.HALVES_FILLED.value] += (missing + 1) >> 1
                column = Traffic.TEXTURE_MISSES.value if kind == TEXTURE else Traffic.L1_MISSES.value
            out[count] = request & ~KIND_MASK if kind == TEXTURE else request
            count += 1
            if port:
                by_port[port, column] += 1
                totals[column] += 1
                if kind != STORE:
                    totals[Traffic.L1_MISS_STEPS.value] += step != miss_step
                    miss_step = step
        start = end
    return count


@_kernel
def access_shared(
    requests: Requests,
    entries: Integers,
    policy: int,
    state: Integers,
    first_column: int,
    out: Requests,
    by_port: Integers,
    totals: Integers,
) -> int:
    """A write-back cache. An entry is a line's number and then its dirty bit; a store fetches nothing.

    `state` holds the random policy's seed, and the number of dirty lines.
    """
    sets, ways = entries.shape
    count, miss_step = 0, -1
    for request in requests:
        line, kind = request >> LINE_SHIFT, request & KIND_MASK
        port = request >> PORT_SHIFT & PORT_MASK
        is_counted = port != 0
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
            entry = line << 1
        if kind != LOAD and not entry & 1:
            entry |= 1
            state[1] += 1
            by_port[port, first_column + DIRTIED] += 1
            totals[first_column + DIRTIED] += is_counted
        if policy == LRU or not is_hit:
            for moved in range(way, 0, -1):
                entries[index, moved] = entries[index, moved - 1]
            way = 0
        entries[index, way] = entry
    return count
