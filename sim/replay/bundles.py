"""Launches a stage's threadgroups in bundles, when they are too many to replay one by one.

A bundle holds one threadgroup's place on a core, and does the work of several in a row. The dispatch is cut
into epochs of whole waves, each with a bundle for every place. Epochs shrink toward the end, and toward the
last long threadgroups, so that the dispatch drains as it would. The caches see an epoch's addresses when it
starts.
"""

import numpy as np
from numpy.typing import NDArray

from hwmodels.activity import Unit
from hwmodels.requests import Traffic
from sim.replay.budget import Budget
from sim.replay.census import Reals
from sim.replay.feed import AddressFeed
from sim.replay.loads import Load
from sim.replay.rays import has_rays
from sim.replay.work import StageWork
from sim.trace import StageKind

_UNITS = len(Unit)
_MOST_SLICES = 16
_STRETCHES_COUNTED_TOGETHER = 4
_LEAST_WINDOWS = 4
_CLIFF_RATIO, _MOST_CLIFFS = 4, 4  # more of them are a texture of the work, which bundles average
# A bundle moves by this prime from wave to wave, so that it does not keep to one column of the grid.
_BUNDLE_SKEW = 7919


def needs_bundles(work: StageWork, budget: Budget) -> bool:
    stretches, segments = work.phase_weights.sum(), work.total_load[Load.SEGMENTS]
    return (stretches > budget.stretches or segments > budget.segments) and not _resists_bundling(work)


class Bundles:
    def __init__(self, work: StageWork, feed: AddressFeed, budget: Budget) -> None:
        self._work, self._feed, self._budget, self._wave = work, feed, budget, len(feed.wave_cores)
        self._traffic_per_segment: Reals | None = None
        self._credit_segments, self._fed_until, self._ready = 0.0, 0, 0
        epochs = self._cut_epochs()
        self.count = sum(min(end - first, self._wave) for first, end in epochs)
        phases = work.phase_weights.sum() / work.workgroups
        self.slices = int(np.clip(min(phases, budget.stretches / self.count), 1, _MOST_SLICES))
        # Of one slice of each bundle.
        self.loads = np.empty((self.count, work.phase_loads.shape[1]))
        self.traffic = np.empty((self.count, len(Traffic)))
        self.total_traffic = np.zeros(len(Traffic))
        self._epochs = iter(epochs)
        self._by_template = np.add.reduceat(work.phase_loads, work.unit_phases[:, 0])
        self._by_template[:, work.launcher] += work.launch_ps
        self._left_ps = work.total_load[:_UNITS].sum() + work.workgroups * work.launch_ps

    def prepare(self, number: int) -> None:
        """To be called as each bundle is launched."""
        if number == self._ready:
            self._start_epoch(*next(self._epochs))

    def finish(self) -> None:
        """To be called after the last launch."""
        self._feed.touch(self._fed_until, self._work.workgroups)

    def _cut_epochs(self) -> list[tuple[int, int]]:
        total, epochs, first = self._work.workgroups, [], 0
        most_waves = -(-total // int(self._budget.stretches / 3))
        for end in (*self._cliffs(), total):
            while first < end:
                # They also grow from one wave, since the first waves find the caches unlike the later ones.
                waves = max(min(most_waves, (end - first) // self._wave // 3, 2 * first // self._wave), 1)
                epochs.append((first, first := min(first + waves * self._wave, total)))
        return epochs

    def _cliffs(self) -> list[int]:
        """The waves at which a dispatch's threadgroups become far shorter, as when the rest exit early."""
        work = self._work
        if work.trace.kind is not StageKind.COMPUTE:
            return []
        issue_ps = np.add.reduceat(work.phase_loads[:, Unit.ISSUE], work.unit_phases[:, 0])
        if issue_ps.max() <= _CLIFF_RATIO * issue_ps.min():
            return []
        starts = range(0, work.workgroups, self._wave)
        longest_ps = np.array(
            [issue_ps[work.templates(at, min(at + self._wave, work.workgroups))].max() for at in starts]
        )
        cliffs = np.flatnonzero(longest_ps[:-1] > _CLIFF_RATIO * longest_ps[1:])
        return [starts[wave + 1] for wave in cliffs] if len(cliffs) <= _MOST_CLIFFS else []

    def _start_epoch(self, first: int, end: int) -> None:
        work, by_template = self._work, self._by_template
        templates, places = work.templates(first, end), min(end - first, self._wave)
        loads = None
        if work.trace.kind is StageKind.FRAGMENT:
            loads = _bundles_of_like(by_template[templates], places, self._left_ps / self._wave)
        if loads is None:
            loads = _mixed_bundles(by_template, templates.reshape(-1, places))
        self._left_ps -= loads[:, :_UNITS].sum()
        wave_segments = by_template[templates, Load.SEGMENTS].reshape(-1, places).sum(axis=1)
        # The core launches a bundle's first threadgroup itself.
        loads[:, work.launcher] -= work.launch_ps
        rates = self._measure(first, end, wave_segments)
        self.total_traffic += rates * sum(wave_segments)
        rows, self._ready = slice(self._ready, self._ready + places), self._ready + places
        self.loads[rows] = loads / self.slices
        self.traffic[rows] = np.outer(self.loads[rows, Load.SEGMENTS], rates)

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
                self._traffic_per_segment = traffic / segments
        return np.zeros(len(Traffic)) if self._traffic_per_segment is None else self._traffic_per_segment


def _resists_bundling(work: StageWork) -> bool:
    """Units that wait on rays, or for their turn at a pixel, are timed a tenth short in bundles.

    If all of them were executed, replaying each costs little beside that.
    """
    trace = work.trace
    waits = has_rays(trace) or bool(trace.tile_dispatches) or trace.recording.stretches["ordered_turns"].any()
    return bool(waits and (trace.weights <= 1).all())


def _bundles_of_like(members: Reals, places: int, longest_ps: float) -> Reals | None:
    """Unlike tiles keep a core's units busy by turns, which an even mixture of them would hide.

    None if the heaviest, one after another, would outlast the rest of the stage.
    """
    order = np.argsort(members[:, :_UNITS].sum(axis=1), kind="stable").reshape(places, -1)
    loads: Reals = members[order[np.argsort(order[:, 0])]].sum(axis=1)
    return loads if loads[:, :_UNITS].sum(axis=1).max() <= longest_ps else None


def _mixed_bundles(by_template: Reals, waves: NDArray[np.int32]) -> Reals:
    loads = np.zeros((waves.shape[1], by_template.shape[1]))
    for wave, templates in enumerate(waves):
        loads += by_template[np.roll(templates, wave * _BUNDLE_SKEW)]
    return loads
