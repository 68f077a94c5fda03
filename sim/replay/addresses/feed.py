"""Feeds a workgroup's stretches to the caches."""

from typing import NamedTuple

import numpy as np

from hwmodels.cache_kernels import L1State, SharedState, access_l1, access_shared
from hwmodels.caches import empty_l1s
from hwmodels.chip import Chip
from hwmodels.memory_system import MemorySystem
from hwmodels.requests import Requests, TrafficLog
from sim.jit import REPLAY_SOURCES, entry_kernel, inlined_kernel
from sim.replay.addresses.expansion import Expander, Integers, expand, expander_of, locate
from sim.replay.pinning import Pinned, Pointer, bind
from sim.replay.pricing.work import StageWork
from sim.trace import Stage

_NO_CACHE = SharedState(np.zeros((0, 0), np.int64), 0, 0, np.zeros(0, np.int64), 0, np.zeros(0, np.int64))


class Feed(NamedTuple):
    l1s: L1State
    is_compiled: int
    llc: SharedState
    slc: SharedState
    from_llc: Requests
    from_slc: Requests
    by_port: Integers
    recent: Integers
    requests_fed: Integers


class AddressFeed:
    def __init__(self, work: StageWork, stage: Stage, memory: MemorySystem, chip: Chip) -> None:
        self.log, self._memory = TrafficLog(len(work.trace.ports)), memory
        expander = expander_of(stage, chip.llc_line_bytes)
        feed = Feed(
            empty_l1s(chip, work.l1_bytes, work.resident_per_core, work.trace.simdgroups),
            int(memory.states is not None),
            *(memory.states or (_NO_CACHE, _NO_CACHE)),
            *(np.empty(times * len(expander.requests), np.int64) for times in (2, 4)),
            self.log.by_port,
            self.log.recent,
            np.zeros(1, np.int64),
        )
        self.pinned = Pinned(expander), Pinned(feed)

    @property
    def requests_fed(self) -> int:
        return int(self.pinned[1].value.requests_fed[0])

    def feed_in_python(self, workgroup: int, stretches: range, core: int) -> None:
        """For a memory level of the user's own."""
        through_l1, requests = bind(_through_l1, *self.pinned), self.pinned[0].value.requests
        for index in stretches:
            self._memory.access(requests[: through_l1(workgroup, index, core)], self.log)


@inlined_kernel
def _past_l1(expanders: Pointer[Expander], feed: Feed, template: int, index: int, core: int) -> int:
    requests = expanders[0].requests[: expand(expanders, template, index, 0)]
    feed.requests_fed[0] += len(requests)
    return access_l1(requests, core, feed.l1s, feed.by_port, feed.recent) if len(requests) else 0


@entry_kernel(REPLAY_SOURCES, allocates=False)
def _through_l1(
    expanders: Pointer[Expander], feeds: Pointer[Feed], workgroup: int, index: int, core: int
) -> int:
    return _past_l1(expanders, feeds[0], locate(expanders[0], workgroup), index, core)


@inlined_kernel
def feed_stretches(
    expanders: Pointer[Expander], feed: Feed, workgroup: int, first: int, end: int, core: int
) -> None:
    """By their numbers in the recording."""
    template = locate(expanders[0], workgroup)
    for index in range(first, end):
        requests = expanders[0].requests[: _past_l1(expanders, feed, template, index, core)]
        if len(requests):
            count = access_shared(requests, feed.llc, feed.from_llc, feed.by_port, feed.recent)
            access_shared(feed.from_llc[:count], feed.slc, feed.from_slc, feed.by_port, feed.recent)


@entry_kernel(REPLAY_SOURCES, allocates=False)
def look_up(
    requests: Requests, cache: SharedState, out: Requests, by_port: Integers, totals: Integers
) -> int:
    return access_shared(requests, cache, out, by_port, totals)
