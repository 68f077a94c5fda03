"""Jumps over part of a very long stage, once its workgroups repeat and replay has reached a steady state.

Replay is watched in windows of whole periods. When two in a row agree, later ones are taken to be the same:
the clock moves on, the threadgroups in flight with it, and the caches are left as the skipped work would
leave them. Each jump may be longer than the last, if the window after it still agrees.

What earlier work left in a cache can end a steady state at any time. So until the stage has replaced all of
a cache's lines, a jump brings in only so many new ones as could not change its time.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hwmodels.activity import Unit
from hwmodels.gpu import LEVEL_COLUMNS, LIMITERS, Gpu
from hwmodels.memory.requests import Requests, Traffic, empty_log
from hwmodels.timing.queues import LATEST_PS, postpone
from sim.replay.addresses.expansion import segments_of
from sim.replay.addresses.last_touches import LaunchRange, last_touches
from sim.replay.cores import RunningCores
from sim.replay.fast_forward.agreement import TIME_TOLERANCE, TRUST, TRUST_GROWTH, miss_alike
from sim.replay.fast_forward.periods import Repetition, repetitions_at
from sim.replay.launches import Launches, too_long
from sim.replay.pricing.block_counts import Reals
from sim.replay.pricing.work import StageWork
from sim.trace import Stage

# A window costs at least as much as this many cache accesses, of which an event is worth a hundred.
WINDOW_ACCESSES, _ACCESSES_FOR_AN_EVENT = 6_000_000, 100
# Resident threadgroups may move in step, so a window's time is known to within one stretch of each.
_WINDOW_WAVES, _WINDOW_STRETCHES = 2, 64
_LEAST_WINDOWS_LEFT = 5  # for a repetition to be worth watching
_WAVES_THAT_HIDE_THE_LAST = 128


class _Totals(NamedTuple):
    """Of a stage so far, or of a part of it. All of them add up."""

    time_ps: Reals
    stretches: Reals
    busy_ps: Reals
    stalled_ps: Reals
    traffic: Reals
    by_port: Reals
    issuing_ps: Reals  # for each core
    idle_ps: Reals

    def plus(self, other: "_Totals", times: float = 1) -> "_Totals":
        return _Totals(*(own + others * times for own, others in zip(self, other, strict=True)))

    def agrees_with(self, other: "_Totals") -> bool:
        is_as_fast = self._pace_ps > 0 and math.isclose(self._pace_ps, other._pace_ps, rel_tol=TIME_TOLERANCE)
        return is_as_fast and miss_alike(self.traffic, other.traffic)

    @property
    def _pace_ps(self) -> float:
        return float(self.time_ps) / max(float(self.stretches), 1)


@dataclass
class _Watch:
    """One repetition, while nothing else has run."""

    repetition: Repetition
    window: int
    stages_started: int
    window_start: int
    mark: _Totals  # at that workgroup
    fills: Reals  # [Traffic], before that
    last: _Totals | None = None  # of the window before
    has_replaced: tuple[bool, ...] = (False, False)  # each level's lines, before that one
    trust: int = TRUST


def least_window(work: StageWork) -> int:
    """In workgroups."""
    stretches = work.stretch_weights.sum() / work.trace.workgroups
    # A dispatch's stretches are never joined.
    accesses = segments_of(work.trace.recording.stretches) @ work.stretch_weights / work.trace.workgroups
    cost = accesses + _ACCESSES_FOR_AN_EVENT * (stretches + 1)
    return math.ceil(
        max(WINDOW_ACCESSES / cost, work.residency.wave * max(_WINDOW_WAVES, _WINDOW_STRETCHES / stretches))
    )


def may_jump(work: StageWork) -> bool:
    return len(work.trace.sample.firsts) > 0 and work.trace.workgroups > _LEAST_WINDOWS_LEFT * least_window(
        work
    )


class SteadyState:
    def __init__(self, stage: Stage, launches: Launches, gpu: Gpu, cores: RunningCores) -> None:
        self._stage, self._launches, self._work, self._gpu = stage, launches, launches.work, gpu
        self._cores, self._least_window = cores, least_window(self._work)
        self._wave = self._work.residency.wave
        self._watch: _Watch | None = None
        self._new_lines: dict[Repetition, float] = {}

    def __call__(self, number: int, now_ps: int) -> tuple[int, int, int]:
        """As a `FastForward`."""
        watch = self._watch
        if number == 0:
            return 0, 0, self._wave
        if not self._cores.is_undisturbed(now_ps):
            self._watch = None
            return 0, 0, number + self._wave
        totals, skipped, delay_ps = self._totals(now_ps), 0, 0
        if (
            watch is None
            or watch.stages_started != self._cores.stages_started
            or number >= watch.repetition.end
        ):
            self._watch = watch = self._start_watching(number, totals)
            return 0, 0, number + (watch.window if watch else self._least_window)
        window = totals.plus(watch.mark, -1)
        # One that has outlasted a window would stand still through a jump.
        has_straggler = self._gpu.queues.slots["workgroup"].min() < watch.window_start
        if watch.last and not has_straggler and window.agrees_with(watch.last):
            if skipped := self._jump_length(watch, number, window):
                delay_ps = self._jump(number, skipped, now_ps, window.plus(watch.last))
                watch.trust *= TRUST_GROWTH
        elif watch.last or has_straggler:  # it is still settling, or noisy
            watch.window += -(-watch.window // 4 // watch.repetition.period) * watch.repetition.period
            watch.trust = TRUST
        watch.has_replaced = tuple(times >= 1 for times in self._gpu.memory.turnovers(watch.fills))
        watch.last, watch.mark = None if has_straggler else window, self._totals(now_ps + delay_ps)
        watch.window_start = number + skipped
        watch.fills += watch.mark.traffic - totals.traffic + window.traffic
        return skipped, delay_ps, number + skipped + watch.window

    def _start_watching(self, number: int, totals: _Totals) -> _Watch | None:
        started = self._cores.stages_started
        watches = [
            _Watch(
                each,
                -(-self._least_window // each.period) * each.period,
                started,
                number,
                totals,
                np.zeros(len(Traffic)),
            )
            for each in repetitions_at(self._stage, number)
        ]
        long_enough = [
            own for own in watches if own.repetition.end - number > _LEAST_WINDOWS_LEFT * own.window
        ]
        return max(long_enough, key=lambda own: (own.repetition.end - number) / own.window, default=None)

    def _totals(self, now_ps: int) -> _Totals:
        launches, accounts = self._launches, self._gpu.queues.accounts
        return _Totals._make(
            np.array(each, np.float64)
            for each in (
                *(now_ps, launches.stretches_served, launches.usage.busy_ps, launches.usage.stalled_ps),
                *(launches.traffic, launches.feed.log.by_port, accounts["issuing_ps"], accounts["idle_ps"]),
            )
        )

    def _jump_length(self, watch: _Watch, number: int, window: _Totals) -> int:
        work, repetition = self._work, watch.repetition
        most = float(min(watch.trust * watch.window, repetition.end - number - _WINDOW_WAVES * self._wave))
        if (repetition.ports_cross or not all(watch.has_replaced)) and (
            lines := self._lines_brought(watch, number)
        ):
            costs = self._gpu.memory_costs
            # At worst a new line is fetched, is waited for, and has another written back.
            line_ps = costs.dram.ps_per_page + costs.dram.ps_per_written_line
            line_ps += (costs.slc.extra_latency_ps + costs.dram.extra_latency_ps) / self._wave
            repeating_ps = float(window.time_ps) / watch.window * (repetition.end - number)
            levels = zip(self._gpu.memory.capacities_lines, watch.has_replaced, strict=True)
            halves = [capacity / 2 for capacity, has_replaced in levels if not has_replaced]
            most = min(most, min([TIME_TOLERANCE * repeating_ps / line_ps, *halves]) / lines)
        # A last wave that is not full takes its own time, which shows unless there are many.
        has_many_waves = work.trace.workgroups >= _WAVES_THAT_HIDE_THE_LAST * self._wave
        grain = repetition.period if has_many_waves else math.lcm(repetition.period, self._wave)
        length = int(most) // grain * grain
        return length if length >= watch.window else 0

    def _lines_brought(self, watch: _Watch, number: int) -> float:
        """By each workgroup, that none before it has touched."""
        if watch.repetition not in self._new_lines:
            one, two = (self._last_touches(number - times * watch.window, number)[1] for times in (1, 2))
            is_cut_short = two == self._gpu.memory.most_lines_kept
            self._new_lines[watch.repetition] = math.inf if is_cut_short else (two - one) / watch.window
        return self._new_lines[watch.repetition]

    def _last_touches(self, first: int, end: int) -> tuple[Requests, int]:
        span = LaunchRange(self._stage, max(first, 0), end, self._wave)
        return last_touches([span], self._gpu.chip.llc_line_bytes, self._gpu.memory.most_lines_kept)

    def _jump(self, number: int, skipped: int, now_ps: int, measured: _Totals) -> int:
        """Books the skipped workgroups, and gives their time."""
        work, launches, gpu = self._work, self._launches, self._gpu
        uses = np.bincount(work.trace.sample.templates[number : number + skipped])
        weights = np.repeat(uses, np.diff(work.workgroup_stretches[: len(uses)]).ravel())
        jump = _Totals._make(each * (weights.sum() / measured.stretches) for each in measured)
        if now_ps + (delay_ps := int(jump.time_ps)) >= LATEST_PS:
            raise too_long()
        # What no cache changes is known outright.
        loads_ps = weights @ work.loads_of(slice(len(weights)))[:, : len(Unit)]
        loads_ps[[unit for unit, limiter in LIMITERS.items() if limiter.traffic]] = 0
        jump.busy_ps[: len(Unit)] = np.where(loads_ps > 0, loads_ps, jump.busy_ps[: len(Unit)])

        log = empty_log(len(work.trace.ports))
        requests, lines = self._last_touches(number, number + skipped)
        gpu.memory.access(requests, log)
        for column, capacity in zip(LEVEL_COLUMNS, gpu.memory.capacities_lines, strict=True):
            if lines <= capacity:  # so no line would have missed twice
                level = slice(column, column + 4)
                jump.traffic[level], jump.by_port[:, level] = log.recent[level], log.by_port[:, level]

        launches.stretches_skipped += int(weights.sum())
        for total, part in (
            (launches.usage.busy_ps, jump.busy_ps),
            (launches.usage.stalled_ps, jump.stalled_ps),
            (launches.traffic, jump.traffic.round()),
            (launches.feed.log.by_port, jump.by_port.round()),
        ):
            total += part.astype(total.dtype)
        if launches.progress:
            launches.progress.add_evenly(now_ps, delay_ps, jump.busy_ps)
        postpone(
            gpu.queues, now_ps, delay_ps, jump.issuing_ps.astype(np.int64), jump.idle_ps.astype(np.int64)
        )
        return delay_ps
