"""A set-associative, write-back cache, of which the LLC and the SLC are each one.

How Apple's caches choose a set is not published. Ours spread a run of lines evenly, and hash what is above
it, so that a power-of-two stride does not fall on one set: without that, a naive multiply on M3 is over five
times too slow. In the LLC a run is as long as there are sets. The SLC goes by physical addresses, which
scatter, so its runs are short and its sets fill unevenly. Line 0 marks an empty way.

The requests' sets are worked out beforehand, in a loop that the host vectorises, and are fetched early.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodels.chip import choices_of
from hwmodels.jit import kernel
from hwmodels.memory.requests import (
    DIRTIED,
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
    WRITTEN_BACK,
    Requests,
    Traffic,
    TrafficLog,
    note,
)
from hwmodels.memory.ways import empty_sets, entry_at, find_way, prefetch_set, put_first

Integers = NDArray[np.int64]

_POLICIES = choices_of("llc_policy")
_LRU, _RANDOM = map(_POLICIES.index, ("lru", "random"))
_AHEAD = np.uint64(12)  # requests
_SEED, _DIRTY_LINES = range(2)


class Cache(NamedTuple):
    entries: Integers  # [set, way]: a line's number and then its dirty bit
    ways: int
    policy: int
    run_lines: int
    scalars: Integers  # the random policy's seed, and the count of dirty lines
    first_column: int  # of its `Traffic`
    out: Requests  # for the next level

    def with_room_for(self, requests: int) -> "Cache":
        """Each can cause a fetch and a write-back."""
        return self._replace(out=np.empty(2 * requests, np.int64))

    def flush(self, log: TrafficLog) -> Integers:
        """Gives the dirty lines, which stay in the cache as clean ones."""
        lines = self.entries[self.entries & 1 == 1] >> 1
        self.entries[:] &= ~1
        self.scalars[_DIRTY_LINES] -= len(lines)
        return np.sort(lines)

    def is_consistent(self) -> bool:
        """Whether every line that was made dirty has been written back or is still held."""
        return bool(np.count_nonzero(self.entries & 1) == self.scalars[_DIRTY_LINES])


def empty_cache(lines: int, ways: int, policy: str, first_column: Traffic, run_lines: int = 0) -> Cache:
    entries = empty_sets(lines // ways, ways=ways)
    return Cache(
        entries,
        ways,
        _POLICIES.index(policy),
        min(run_lines or len(entries), len(entries)),
        np.zeros(2, np.int64),
        int(first_column),
        np.empty(0, np.int64),
    )


@kernel
def set_of(line: int, sets: int, run_lines: int, per_run: float) -> int:
    """`per_run` is 1 / run_lines. That is as exact as a division, for any address, and much faster."""
    lap = np.int64((line + 0.5) * per_run)
    mixed = lap * 0x2545F4914F6CDD1D
    mixed = ((mixed ^ (mixed >> 29)) * 0x3C79AC492BA7B653 >> 32) & 0xFFFFFFFF
    index = line - lap * run_lines + (mixed * sets >> 32)
    return int(index - sets if index >= sets else index)


@kernel
def access(cache: Cache, requests: Requests, log: TrafficLog) -> int:
    """Gives the number of fetches and write-backs in `out`. A store fetches nothing."""
    entries, ways, policy, run_lines, scalars, first_column, out = cache
    sets, set_words = entries.shape
    per_run = 1 / run_lines
    count, miss_step = 0, -1
    total = np.uint64(len(requests))
    # They wait in the second half of `out`, where each is read before anything is written over it.
    for position in range(total):
        out[total + position] = set_of(requests[position] >> LINE_SHIFT, sets, run_lines, per_run) * set_words
    for position in range(total):
        request, first = requests[position], out[total + position]
        prefetch_set(entries, out[total + min(position + _AHEAD, total - np.uint64(1))])
        line, kind, port = request >> LINE_SHIFT, request & KIND_MASK, request >> PORT_SHIFT & PORT_MASK
        way = find_way(entries, first, ways, 1, line)
        entry = entry_at(entries, first + way)
        is_hit = entry >> 1 == line
        if not is_hit:
            if policy == _RANDOM and entry != 0:
                scalars[_SEED] = scalars[_SEED] * 6364136223846793005 + 1442695040888963407
                way = (scalars[_SEED] >> 32 & 0xFFFFFFFF) * ways >> 32
                entry = entry_at(entries, first + way)
            if entry & 1:
                out[count] = entry >> 1 << LINE_SHIFT | request & (TAG_MASK ^ KIND_MASK) | STORE
                count += 1
                scalars[_DIRTY_LINES] -= 1
                note(log, port, first_column + WRITTEN_BACK, 1)
            if kind != STORE:
                out[count] = request & ~KIND_MASK | LOAD
                count += 1
                note(log, port, first_column + MISSES, 1)
                step = request >> STEP_SHIFT & STEP_MASK
                log.recent[first_column + MISS_STEPS] += step != miss_step
                miss_step = step
            entry = line << 1
        if kind != LOAD and not entry & 1:
            entry |= 1
            scalars[_DIRTY_LINES] += 1
            note(log, port, first_column + DIRTIED, 1)
        if policy == _LRU or not is_hit:
            put_first(entries, first, ways, way, entry)
        else:
            entries.flat[np.uint64(first + way)] = entry
    return count
