"""Feeds one stage's addresses to the caches."""

from collections.abc import Callable, Iterator
from typing import Any, cast

import numba
import numpy as np

from hwmodels.caches import L1Caches
from hwmodels.chip import Chip
from hwmodels.memory_system import MemorySystem
from hwmodels.requests import TrafficLog
from sim.execute.trace import Stage, read_only
from sim.replay.kernels import WALK, Integers, expand
from sim.replay.work import StageWork

_CHUNK_REQUESTS, _CHUNK_SPANS = 1 << 15, 1 << 10
# What came before this many touches, for each line that the caches hold, has been evicted.
_TOUCHES_PER_LINE, _LEAST_TOUCHES = 4, 1 << 20
_ALL_STRETCHES = -1


class AddressFeed:
    def __init__(self, work: StageWork, stage: Stage, memory: MemorySystem, chip: Chip) -> None:
        self.log = TrafficLog(len(work.trace.ports))
        # Cores free up in no fixed order. A strict rotation would line up with the grid's rows.
        self.wave_cores = (
            np.random.default_rng(0).permutation(work.resident_per_core * chip.cores) % chip.cores
        )
        self.requests_fed = 0
        self.touches_that_fill_caches = max(_TOUCHES_PER_LINE * memory.capacity_lines, _LEAST_TOUCHES)
        self._recording, self._sample = read_only(work.trace.recording), read_only(work.trace.sample)
        self._memory = memory
        self._addresses = np.array(stage.addresses, np.int64)
        self._line_shift = chip.llc_line_bytes.bit_length() - 1
        self._l1 = L1Caches(chip, work.l1_bytes, work.resident_per_core)
        self._walks = np.zeros(1, WALK)
        self._filled = self._walks.view(np.int64)[-2:]
        self._single_cores = list(np.arange(chip.cores)[:, None])
        stretches = self._recording.stretches
        self._active = np.empty(((stretches["end_stream"] - stretches["first_stream"]).max(), 2), np.int64)
        self._spans, self._requests = (
            np.empty((_CHUNK_SPANS, 2), np.int64),
            np.empty(_CHUNK_REQUESTS, np.int64),
        )
        self._expand: Callable[..., bool] = self._expand_first

    def _expand_first(self, *arguments: Any) -> bool:
        """Numba takes longer to tell the arguments' types than to expand a stretch, and they never change."""
        self._expand = cast("Any", expand).compile(tuple(map(numba.typeof, arguments)))
        return bool(self._expand(*arguments))

    def stretches(self, threadgroup: int, first: int, end: int, core: int) -> bytes:
        """Gives the traffic of these stretches of one threadgroup, as int64."""
        self._start(threadgroup, threadgroup + 1, 1, 1, first, end)
        self._feed(self._single_cores[core])
        traffic = self.log.recent.tobytes()
        self.log.recent.fill(0)
        return traffic

    def waves(self, first: int, end: int, counted: int = 1, period: int = 1) -> tuple[list[float], int]:
        """Gives the traffic of `counted` in every `period` stretches, and their segments."""
        self._start(first, end, counted, period)
        self._feed(self.wave_cores)
        return self.log.take_recent(), int(self._walks["counted_segments"][0])

    def touch(self, first: int, end: int) -> None:
        """Leaves the shared caches as these threadgroups would."""
        self.waves(self.start_of_what_survives(first, end)[0], end, counted=0)

    def start_of_what_survives(self, first: int, end: int) -> tuple[int, int]:
        """The first of these threadgroups whose lines can survive, and the touches from there on."""
        enough = self.touches_that_fill_caches
        length = len(self.wave_cores)
        while True:
            start = max(first, end - length)
            self._start(start, end, 0, 1)
            touches = sum(len(requests) for requests, _ in self._chunks(self.wave_cores))
            if touches >= enough or start == first:
                return start, touches
            length = int(length * min(max(1.1 * enough / max(touches, 1), 2), 64))

    def _start(
        self,
        first: int,
        end: int,
        counted: int,
        period: int,
        stretch: int = 0,
        end_stretch: int = _ALL_STRETCHES,
    ) -> None:
        self._walks[0] = (
            first,
            stretch,
            first,
            end,
            end_stretch,
            0,
            counted,
            period,
            self._line_shift,
            0,
            0,
            0,
            0,
        )

    def _chunks(self, cores: Integers) -> Iterator[tuple[Integers, Integers]]:
        is_finished = False
        while not is_finished:
            is_finished = self._expand(
                self._recording,
                self._sample,
                self._addresses,
                self._walks,
                cores,
                self._active,
                self._spans,
                self._requests,
            )
            spans, requests = self._filled.tolist()
            if spans:
                yield self._requests[:requests], self._spans[:spans]
            elif not is_finished:
                self._requests = np.empty(4 * len(self._requests), np.int64)

    def _feed(self, cores: Integers) -> None:
        for requests, spans in self._chunks(cores):
            self.requests_fed += len(requests)
            self._memory.access(self._l1.access(requests, spans, self.log), self.log)
