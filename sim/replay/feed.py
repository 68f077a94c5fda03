"""Feeds one stage's addresses to the caches."""

from functools import cache

import numpy as np

from hwmodels.cache_kernels import SharedState
from hwmodels.caches import empty_l1s
from hwmodels.chip import Chip
from hwmodels.memory_system import MemorySystem
from hwmodels.requests import TrafficLog
from sim.replay.expansion import ACTIVE, WALK, WAVE_CORES, Integers
from sim.replay.feed_kernels import COUNTS, Buffers, Depth, Feed, Pause, walk_on
from sim.replay.pinning import Pinned, bind
from sim.replay.work import StageWork
from sim.trace import Stage, read_only

_CHUNK_REQUESTS, _CHUNK_SPANS = 1 << 13, 1 << 10
# What came before this many touches, for each line that the caches hold, has been evicted.
_TOUCHES_PER_LINE, _LEAST_TOUCHES = 4, 1 << 20
_ALL_STRETCHES = -1
_NO_CACHE = SharedState(np.zeros((0, 0), np.int64), 0, 0, np.zeros(0, np.int64), 0, np.zeros(0, np.int64))


@cache
def _wave_cores(resident_per_core: int, cores: int) -> Integers:
    """Cores free up in no fixed order. A strict rotation would line up with the grid's rows."""
    return np.random.default_rng(0).permutation(resident_per_core * cores) % cores


def _buffers(most_streams: int, requests: int) -> Buffers:
    tables = np.empty(most_streams, ACTIVE), np.empty((_CHUNK_SPANS, 2), np.int64)
    return Buffers(*tables, *(np.empty(times * requests, np.int64) for times in (1, 2, 4)))


class AddressFeed:
    def __init__(self, work: StageWork, stage: Stage, memory: MemorySystem, chip: Chip) -> None:
        self.log = TrafficLog(len(work.trace.ports))
        self.wave_cores = _wave_cores(work.resident_per_core, chip.cores)
        self.touches_that_fill_caches = max(_TOUCHES_PER_LINE * memory.capacity_lines, _LEAST_TOUCHES)
        self._memory = memory
        self._depth = int(Depth.SLC if memory.states else Depth.L1)
        self._line_shift = chip.llc_line_bytes.bit_length() - 1
        stretches = work.trace.recording.stretches
        feed = Feed(
            read_only(work.trace.recording),
            read_only(work.trace.sample),
            np.array(stage.addresses, np.int64),
            self.wave_cores,
            self._depth,
            np.zeros(1, WALK),
            np.zeros(1, COUNTS),
            _buffers((stretches["end_stream"] - stretches["first_stream"]).max(), _CHUNK_REQUESTS),
            empty_l1s(chip, work.l1_bytes, work.resident_per_core, work.trace.simdgroups),
            *(memory.states or (_NO_CACHE, _NO_CACHE)),
            self.log.by_port,
            self.log.recent,
        )
        self.pinned, self._walks, self._counts = Pinned(feed), feed.walks, feed.counts
        self._walks["line_shift"] = self._line_shift
        self._walk_on = bind(walk_on, self.pinned)

    @property
    def requests_fed(self) -> int:
        return int(self._counts["fed"][0])

    def finish_walk(self) -> None:
        """The one that a kernel has started."""
        self._finish_walk(self._depth)

    def waves(self, first: int, end: int, counted: int = 1, period: int = 1) -> tuple[Integers, int]:
        """Gives the traffic of `counted` in every `period` stretches, and their segments."""
        self._start(first, end, counted, period)
        self._finish_walk(self._depth)
        return self.log.take_recent(), int(self._walks["counted_segments"][0])

    def touch(self, first: int, end: int) -> None:
        """Leaves the shared caches as these threadgroups would."""
        self.waves(self.start_of_what_survives(first, end)[0], end, counted=0)

    def start_of_what_survives(self, first: int, end: int) -> tuple[int, int]:
        """The first of these threadgroups whose lines can survive, and the touches from there on."""
        enough, fed = self.touches_that_fill_caches, self.requests_fed
        length = len(self.wave_cores)
        while True:
            start = max(first, end - length)
            self._start(start, end, 0, 1)
            self._finish_walk(Depth.NOWHERE)
            touches, self._counts["fed"] = self.requests_fed - fed, fed
            if touches >= enough or start == first:
                return start, touches
            length = int(length * min(max(1.1 * enough / max(touches, 1), 2), 64))

    def _start(self, first: int, end: int, counted: int, period: int) -> None:
        walks = self._walks
        walks.fill(0)
        walks[["wave", "threadgroup", "end", "end_stretch"]] = first, first, end, _ALL_STRETCHES
        walks[["counted", "period", "core", "line_shift"]] = counted, period, WAVE_CORES, self._line_shift

    def _finish_walk(self, depth: int) -> None:
        pause = int(Pause.UNFINISHED)
        while pause != Pause.FINISHED:
            pause, buffers = self._walk_on(depth), self.pinned.value.buffers
            if pause == Pause.NEEDS_ROOM:
                larger = _buffers(len(buffers.active), 4 * len(buffers.requests))
                self.pinned.replace(self.pinned.value._replace(buffers=larger))
            elif depth == Depth.L1:
                self._memory.access(buffers.requests[: self._counts["passed_l1"][0]], self.log)
