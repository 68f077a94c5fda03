"""Feeds a workgroup's stretches to the caches."""

from typing import Any, NamedTuple

import numpy as np

from hwmodels.core import l1
from hwmodels.gpu import Gpu, SharedLevels, access_level, access_shared
from hwmodels.jit import load_numba
from hwmodels.memory.requests import Requests, TrafficLog, empty_log
from sim.jit import entry_kernel, inlined_kernel
from sim.replay.addresses.expansion import Expander, Integers, expand, expander_of, locate
from sim.replay.addresses.kept import kept_for_run, note_run
from sim.replay.pinning import Pinned, Pointer, bind
from sim.replay.pricing.work import StageWork
from sim.trace import Stage

load_numba()


class Feed(NamedTuple):
    l1s: l1.Caches
    levels: SharedLevels
    is_compiled: int  # no level is a user's own class
    log: TrafficLog
    requests_fed: Integers


class AddressFeed:
    def __init__(self, work: StageWork, stage: Stage, gpu: Gpu) -> None:
        self.log, self._memory = empty_log(len(work.trace.ports)), gpu.memory
        self._stage, self._line_bytes = stage, gpu.chip.llc_line_bytes
        expander = expander_of(stage, self._line_bytes, kept_for_run(stage, self._line_bytes))
        feed = Feed(
            l1.empty_caches(
                gpu.chip, work.residency.l1_bytes, work.residency.per_core, work.trace.simdgroups
            ),
            gpu.memory.states_for(len(expander.requests)),
            int(not gpu.memory.custom),
            self.log,
            np.zeros(1, np.int64),
        )
        self.pinned = Pinned(expander), Pinned(feed)

    @property
    def requests_fed(self) -> int:
        return int(self.pinned[1].value.requests_fed[0])

    def close(self) -> None:
        """Once all of the stage has been fed."""
        note_run(self._stage, self._line_bytes, self.pinned[0].value.kept)

    def feed_in_python(self, workgroup: int, stretches: range, core: int) -> None:
        """For a memory level of the user's own."""
        through_l1, requests = bind(_through_l1, *self.pinned), self.pinned[0].value.requests
        for index in stretches:
            self._memory.access(requests[: through_l1(workgroup, index, core)], self.log)


@inlined_kernel
def _past_l1(expanders: Pointer[Expander], feed: Feed, template: int, index: int, core: int) -> int:
    requests = expanders[0].requests[: expand(expanders, template, index, 0)]
    feed.requests_fed[0] += len(requests)
    return l1.access(requests, core, feed.l1s, feed.log) if len(requests) else 0


@entry_kernel(allocates=False)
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
            access_shared(feed.levels, requests, feed.log)


@entry_kernel(allocates=False)
def look_up(level: Any, requests: Requests, log: TrafficLog) -> int:
    return access_level(level, requests, log)
