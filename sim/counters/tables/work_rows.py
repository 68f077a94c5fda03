"""Rows for a run's encoders and commands: their times, bottlenecks and counters."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from hwmodels.chip import Chip
from sim.counters.amounts import TimedStage, timed_stages
from sim.counters.causes import cause_times_ps, top_causes
from sim.counters.readings import read, sums_of
from sim.counters.tables.counter_rows import CounterRows
from sim.counters.tables.repeats import RepeatedRows
from sim.counters.tables.resource_rows import resource_rows
from sim.counters.tables.rows import Row, Rows
from sim.counters.tables.timeline_rows import timeline_rows
from sim.counters.tables.track_rows import track_rows
from sim.replay.pricing.block_counts import Reals
from sim.replay.pricing.rays import has_rays
from sim.replay.timing import PS_PER_US, StageTiming, Timing
from sim.trace import EncoderTrace, StageKind, Trace


class Measured(NamedTuple):
    run: Row
    tables: dict[str, Rows]
    counters: dict[str, CounterRows]  # the two tables that have a column for each counter
    repeats: RepeatedRows | None  # commands that have no rows in those yet


class _Sheet(NamedTuple):
    """Rows, with what their counters are worked out from."""

    rows: Rows
    sums: Reals
    causes_ps: Reals
    elapsed_ps: Sequence[float]
    pixels: int


def work_rows(trace: Trace, chip: Chip, timing: Timing) -> Measured:
    """The run's own time and bottleneck, and the tables that need no detail."""
    return stage_rows(trace, chip, timing, timed_stages(trace, chip, timing), False)


def stage_rows(
    trace: Trace, chip: Chip, timing: Timing, stages: Sequence[TimedStage], detail: bool
) -> Measured:
    sums = _command_sums(stages)
    encoders, commands, resources = [], [], []
    causes_ps = cause_times_ps(stages, chip)
    for number, group in groupby(zip(stages, sums, *causes_ps, strict=True), lambda each: each[0].encoder):
        own, own_sums, stage_causes_ps, command_causes_ps = zip(*group, strict=True)
        encoders.append(_encoder_sheet(trace, timing, number, own, own_sums, stage_causes_ps))
        commands.append(_command_sheet(trace.encoders[number], number, own, own_sums, command_causes_ps))
        resources += resource_rows(trace, chip, number, own)
    span_ps = max(timing.frame_ends_ps) - min(own.timed.start_ps for own in stages)
    run: Row = {"gpu_time_us": span_ps / PS_PER_US}
    total = np.sum([sheet.sums for sheet in encoders], axis=0)
    whole = _Sheet([run], total, _counts(stages) @ causes_ps[0], [span_ps], 0)

    # All in one table, since the cost of working out the counters is in the calls.
    sheets = [*encoders, *commands, whole]
    rows = [row for sheet in sheets for row in sheet.rows]
    readings = read(
        chip,
        np.concatenate([sheet.sums for sheet in sheets]),
        [elapsed_ps for sheet in sheets for elapsed_ps in sheet.elapsed_ps],
        [sheet.pixels for sheet in sheets for _ in sheet.rows],
        [row["gpu_time_us"] * PS_PER_US for row in rows],
        sum(own.count * own.share_ps for own in stages),
    )
    causes = top_causes(np.concatenate([sheet.causes_ps for sheet in sheets]))
    for row, bottleneck, cause in zip(rows, readings.bottlenecks(), causes, strict=True):
        row |= bottleneck | cause
    count = len(encoders)
    keys = [
        {key: row[key] for key in ("encoder", "command", "label") if key in row} | {"chip": chip.name}
        for row in rows[:-1]
    ]
    counters = {
        "encoder_counters": CounterRows(keys[:count], readings.values[:count]),
        "command_counters": CounterRows(keys[count:], readings.values[count:-1]),
    }
    tables = {"encoders": rows[:count], "commands": rows[count:-1], "command_resources": resources}
    if detail:
        tables["timeline"] = timeline_rows(trace, chip, tables["encoders"], stages, sums)
        tables["counter_tracks"] = track_rows(chip, timing, stages)
    repeats = RepeatedRows(trace, timing, stages) if any(own.repeats for own in stages) else None
    return Measured(run, tables, counters, repeats)


def _counts(stages: Sequence[TimedStage]) -> Reals:
    """A row, by which to add up their rows."""
    return np.array([[own.count for own in stages]], np.float64)


def _command_sums(stages: Sequence[TimedStage]) -> list[Reals]:
    """For each stage, a row for each of its commands."""
    amounts = np.concatenate([own.amounts for own in stages])
    ends = np.cumsum([len(own.amounts) for own in stages])
    amounts[ends - 1] += [own.flushed for own in stages]
    sums = sums_of(amounts, [own.stage.trace.kind for own in stages for _ in own.amounts])
    return [sums[end - len(own.amounts) : end] for own, end in zip(stages, ends.tolist(), strict=True)]


def _covered_ps(timings: Sequence[StageTiming]) -> float:
    """A pass's wait between its two stages does not dilute its counters."""
    covered_ps = end_ps = 0
    for timed in timings:
        covered_ps += max(timed.end_ps - max(timed.start_ps, end_ps), 0)
        end_ps = max(end_ps, timed.end_ps)
    return covered_ps


def _times(timings: Sequence[StageTiming], prefix: str = "") -> Row:
    return {
        f"{prefix}start_us": min(timed.start_ps for timed in timings) / PS_PER_US if timings else None,
        f"{prefix}end_us": max(timed.end_ps for timed in timings) / PS_PER_US if timings else None,
    }


def _encoder_sheet(
    trace: Trace,
    timing: Timing,
    number: int,
    stages: Sequence[TimedStage],
    sums: Sequence[Reals],
    causes_ps: Sequence[Reals],
) -> _Sheet:
    encoder, timings = trace.encoders[number], timing.encoders[number]
    row = {
        "encoder": number,
        "label": encoder.label,
        "kind": encoder.kind,
        "command_buffer": encoder.command_buffer,
        "frame": trace.schedule.submissions[number].frame,
        **_times(timings),
        "gpu_time_us": sum(own.count * own.share_ps for own in stages) / PS_PER_US,
        "is_estimated": encoder.is_estimated or any(has_rays(own.stage.trace) for own in stages),
    }
    for kind in (StageKind.VERTEX, StageKind.FRAGMENT):
        row |= _times([own.timed for own in stages if own.stage.trace.kind is kind], f"{kind}_")
    counts = _counts(stages)
    total = counts @ np.array([own.sum(axis=0) for own in sums])
    return _Sheet([row], total, counts @ np.array(causes_ps), [_covered_ps(timings)], encoder.pixels)


def _occupancy(timed: StageTiming) -> Row:
    return {
        "max_theoretical_occupancy": timed.max_theoretical_occupancy,
        "occupancy_limit": timed.occupancy_limit,
    }


def _threadgroups(own: TimedStage) -> Row:
    trace, lifetimes = own.stage.trace, own.timed.outcome.lifetimes
    if trace.kind is not StageKind.COMPUTE:
        return {}
    return {
        "threadgroups": trace.workgroups,
        "simdgroups_per_threadgroup": trace.simdgroups,
        "mean_threadgroup_us": lifetimes.mean_ps / PS_PER_US,
        "longest_threadgroup_us": lifetimes.longest_ps / PS_PER_US,
    }


def _command_sheet(
    encoder: EncoderTrace,
    number: int,
    stages: Sequence[TimedStage],
    sums: Sequence[Reals],
    causes_ps: Sequence[Reals],
) -> _Sheet:
    count, shares_ps = len(encoder.commands), [own.share_ps for own in stages]
    spans_ps = [own.timed.end_ps - own.timed.start_ps for own in stages]
    if encoder.kind == "render":
        # The time of the load and store actions is spread over the draws, so that they add up to the pass.
        # Their other amounts belong to no draw.
        parts = np.array([own.time_shares[:count] for own in stages])
        elapsed_ps, weights = (spans_ps @ parts).tolist(), shares_ps @ parts + 1e-9
        times_ps = (sum(shares_ps) * weights / weights.sum()).tolist()
        longest = (parts.T * spans_ps).argmax(axis=1).tolist()
        details = [_times([]) | _occupancy(stages[position].timed) for position in longest]
        indices: Sequence[int] = range(count)
        own_sums, own_causes_ps = (
            np.sum([rows[:count] for rows in each], axis=0) for each in (sums, causes_ps)
        )
    else:
        elapsed_ps, times_ps, own_sums = spans_ps, shares_ps, np.concatenate(sums)
        own_causes_ps, indices = np.concatenate(causes_ps), [own.position for own in stages]
        details = [_times([own.timed]) | _occupancy(own.timed) | _threadgroups(own) for own in stages]
    rows = [
        {
            "encoder": number,
            "command": index,
            "label": encoder.commands[index].label,
            "kind": encoder.commands[index].kind,
            "pipeline": encoder.commands[index].pipeline,
            "gpu_time_us": time_ps / PS_PER_US,
            **more,
        }
        for index, time_ps, more in zip(indices, times_ps, details, strict=True)
    ]
    return _Sheet(rows, own_sums, own_causes_ps, elapsed_ps, encoder.pixels)
