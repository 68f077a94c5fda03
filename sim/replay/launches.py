"""What is launched for a dispatch: its threadgroups one by one, or in bundles when they are too many.

A bundle holds one threadgroup's place on a core, and does the work of several in a row. The dispatch is cut
into epochs of whole waves, each with a bundle for every place. Epochs shrink toward the end, so that the
dispatch drains as it would. The caches see an epoch's addresses when it starts.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import repeat

import numpy as np

from hwmodels.activity import Unit
from hwmodels.core import Stretch
from hwmodels.memory_system import MemorySystem
from hwmodels.requests import Traffic
from sim.replay.budget import Budget
from sim.replay.census import Reals
from sim.replay.feed import AddressFeed
from sim.replay.work import Load, StageWork

Stretches = Callable[[int], Iterator[Stretch]]

_UNITS, _FILL, _LLC = len(Unit), int(Unit.L1_FILL), int(Unit.LLC)
_MOST_SLICES = 16
_STRETCHES_COUNTED_TOGETHER = 4
_LEAST_WINDOWS = 4
_TEMPLATES_AT_ONCE = 1 << 16
# A bundle moves by this prime from wave to wave, so that it does not keep to one column of the grid.
_BUNDLE_SKEW = 7919


class Launches:
    def __init__(self, work: StageWork, feed: AddressFeed, memory: MemorySystem, budget: Budget) -> None:
        self._traffic = np.zeros(len(Traffic))
        self._work, self._feed, self._memory, self._budget = work, feed, memory, budget
        self._wave = len(feed.wave_cores)
        self._recent_traffic: list[bytes] = []
        self._known_stretches: dict[tuple[bytes, bytes], Stretch] = {}
        self._traffic_per_segment: Reals | None = None
        self._credit_segments, self._fed_until = 0.0, 0
        stretches = work.phase_weights.sum()
        is_affordable = stretches <= budget.stretches and work.total_load[Load.SEGMENTS] <= budget.segments
        self._epochs = [] if is_affordable else self._cut_epochs()
        self.count = sum(min(end - first, self._wave) for first, end in self._epochs) or work.units
        self._slices = int(
            np.clip(min(stretches / work.units, budget.stretches / self.count), 1, _MOST_SLICES)
        )

    @property
    def stretches(self) -> int:
        return self.count * self._slices if self._epochs else int(self._work.phase_weights.sum())

    def __iter__(self) -> Iterator[Stretches]:
        return self._bundles() if self._epochs else self._threadgroups()

    def finish(self) -> None:
        """To be called after the last launch."""
        if self._epochs:
            self._feed.touch(self._fed_until, self._work.units)

    def total_traffic(self) -> Reals:
        if self._recent_traffic:
            self._traffic += (
                np.frombuffer(b"".join(self._recent_traffic), np.int64).reshape(-1, len(Traffic)).sum(axis=0)
            )
            self._recent_traffic.clear()
        return self._traffic

    def _threadgroups(self) -> Iterator[Stretches]:
        work = self._work
        for first in range(0, work.units, _TEMPLATES_AT_ONCE):
            templates = work.templates(first, min(first + _TEMPLATES_AT_ONCE, work.units))
            for threadgroup, span in enumerate(work.unit_phases[templates].tolist(), first):
                yield partial(self._live_stretches, threadgroup, *span)

    def _live_stretches(self, threadgroup: int, first: int, end: int, core: int) -> Iterator[Stretch]:
        edges = self._work.phase_edges[first : end + 1].tolist()
        for index, start, stop in zip(range(first, end), edges, edges[1:], strict=False):
            traffic = self._feed.stretches(threadgroup, start - edges[0], stop - edges[0], core)
            self._recent_traffic.append(traffic)
            # Most stretches are like many others, in their work and in their traffic.
            key = (self._work.phase_loads[index].tobytes(), traffic)
            if (stretch := self._known_stretches.get(key)) is None:
                load, lines = (
                    self._work.phase_loads[index].tolist(),
                    np.frombuffer(traffic, np.int64).tolist(),
                )
                stretch = self._known_stretches[key] = stretch_of(self._memory, load, lines)
            yield stretch
        if len(self._recent_traffic) > _TEMPLATES_AT_ONCE // 16:
            self.total_traffic()
            self._known_stretches.clear()

    def _cut_epochs(self) -> list[tuple[int, int]]:
        total, epochs, first = self._work.units, [], 0
        most_waves = -(-total // int(self._budget.stretches / 3))
        while first < total:
            # They also grow from one wave, since the first waves find the caches unlike the later ones.
            waves = max(min(most_waves, (total - first) // self._wave // 3, 2 * first // self._wave), 1)
            epochs.append((first, first := min(first + waves * self._wave, total)))
        return epochs

    def _bundles(self) -> Iterator[Stretches]:
        work = self._work
        by_template = np.add.reduceat(work.phase_loads, work.unit_phases[:, 0])
        by_template[:, work.launcher] += work.launch_ps
        for first, end in self._epochs:
            loads = np.zeros((min(end - first, self._wave), by_template.shape[1]))
            wave_segments = []
            for wave, start in enumerate(range(first, end, self._wave)):
                members = by_template[work.templates(start, min(start + self._wave, end))]
                loads += np.roll(members, wave * _BUNDLE_SKEW, axis=0)
                wave_segments.append(members[:, Load.SEGMENTS].sum())
            # The core launches a bundle's first threadgroup itself.
            loads[:, work.launcher] -= work.launch_ps
            rates = self._measure(first, end, np.array(wave_segments))
            self._traffic += rates * sum(wave_segments)
            loads /= self._slices
            for load, traffic in zip(
                loads.tolist(), np.outer(loads[:, Load.SEGMENTS], rates).tolist(), strict=True
            ):
                yield partial(_sliced, stretch_of(self._memory, load, traffic), self._slices)

    def _measure(self, first: int, end: int, wave_segments: Reals) -> Reals:
        """Gives the epoch's traffic for each segment, from as many of its last waves as the budget allows."""
        total, budget = self._work.total_load[Load.SEGMENTS], self._budget.segments
        if not wave_segments.any():
            return np.zeros(len(Traffic))
        self._credit_segments += wave_segments.sum() * min(budget / total, 1)
        period = int(np.ceil(wave_segments.max() * _LEAST_WINDOWS / budget)) if total > budget else 1
        costs = np.cumsum(wave_segments[::-1]) / period
        waves = int(np.searchsorted(costs, self._credit_segments + 0.5, side="right"))
        # The first measurement stands for the first wave alone.
        if self._traffic_per_segment is None or self._fed_until <= self._wave:
            waves = max(waves, int(np.searchsorted(costs, 0, side="right")) + 1)
        if waves and costs[waves - 1]:
            start = first + (len(wave_segments) - waves) * self._wave
            self._feed.touch(self._fed_until, start)
            together = _STRETCHES_COUNTED_TOGETHER
            traffic, segments = self._feed.waves(start, end, together, together * period)
            self._credit_segments = max(self._credit_segments - costs[waves - 1], 0)
            self._fed_until = end
            if segments:
                self._traffic_per_segment = np.array(traffic) / segments
        return np.zeros(len(Traffic)) if self._traffic_per_segment is None else self._traffic_per_segment


def stretch_of(memory: MemorySystem, load: list[float], traffic: Sequence[float]) -> Stretch:
    dependency_ps, load_rounds, stored_bytes, atomic_bytes, _ = load[_UNITS:]
    demands_ps = load[:_UNITS]
    demands_ps[_FILL], *demands_ps[_LLC:] = memory.demands_ps(traffic, stored_bytes, atomic_bytes)
    return Stretch(demands_ps, dependency_ps, memory.wait_ps(traffic, load_rounds))


def _sliced(stretch: Stretch, slices: int, core: int) -> Iterator[Stretch]:
    return repeat(stretch, slices)
