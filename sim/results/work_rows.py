"""Rows for a run's encoders and commands: their times, bottlenecks, counters and resources."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hwmodels.activity import Unit
from hwmodels.chip import Chip
from hwmodels.requests import Traffic
from sim.execute.trace import EncoderTrace, StageKind, Trace
from sim.replay.census import Reals, sum_by
from sim.replay.timing import StageTiming, Timing
from sim.results.counters import CATALOG, LIMITERS, UNIT_NAMES
from sim.results.readings import STALLS, Readings, stage_sums
from sim.results.shader_rows import Rows

PS_PER_US = 1e6
_STALL_NAMES = [UNIT_NAMES[cause] if isinstance(cause, Unit) else cause.value for cause in STALLS]
_LEAST_INTENSITY = 0.01


def work_rows(trace: Trace, chip: Chip, timing: Timing) -> tuple[dict[str, Any], dict[str, Rows]]:
    """The run's own time and bottleneck, and the tables."""
    pairs = list(zip(trace.encoders, timing.encoders, strict=True))
    timings = [timed for _, own in pairs for timed in own]
    sums = [
        stage_sums(stage, timed, chip)
        for encoder, own in pairs
        for stage, timed in zip(encoder.stages, own, strict=True)
    ]
    spans_ps = np.array([(timed.start_ps, timed.end_ps) for timed in timings], np.float64)
    stage_shares_ps = iter(_shares_ps(chip, spans_ps, np.array([rows.sum(axis=0) for rows in sums])))

    encoder_rows: Rows = []
    command_rows: Rows = []
    command_groups, command_elapsed_ps = [], []
    for number, (encoder, own) in enumerate(pairs):
        shares_ps = [next(stage_shares_ps) for _ in own]
        submission = trace.schedule.submissions[number]
        described = {
            "kind": encoder.kind,
            "command_buffer": encoder.command_buffer,
            "frame": submission.frame,
        }
        encoder_rows.append(
            {
                "encoder": number,
                "label": encoder.label,
                **described,
                **_encoder_times(encoder, own, shares_ps),
            }
        )
        command_groups += _command_groups(encoder, len(command_rows))
        rows, elapsed_ps = _command_rows(number, encoder, own, shares_ps)
        command_rows += rows
        command_elapsed_ps += elapsed_ps

    run = {"gpu_time_us": float(np.ptp(spans_ps)) / PS_PER_US}
    # One table for the run, its encoders and their commands, since each formula's cost is in its calls.
    all_sums, pixels = np.concatenate(sums), [encoder.pixels for encoder in trace.encoders]
    commands_each = [sum(len(stage.trace.programs) for stage in e.stages) for e in trace.encoders]
    encoder_sums = sum_by(np.repeat(np.arange(len(pairs)), commands_each), all_sums, len(pairs))
    groups = np.array(command_groups)
    command_sums = sum_by(groups[groups >= 0], all_sums[groups >= 0], len(command_rows))
    readings = Readings(
        chip,
        np.vstack([encoder_sums.sum(axis=0), encoder_sums, command_sums]),
        np.array([np.ptp(spans_ps), *map(_covered_ps, timing.encoders), *command_elapsed_ps]),
        np.array([0, *pixels, *(pixels[row["encoder"]] for row in command_rows)], np.float64),
    )
    _, *counter_rows = _add_counters([run, *encoder_rows, *command_rows], readings)
    return run, {
        "encoders": encoder_rows,
        "commands": command_rows,
        "encoder_counters": counter_rows[: len(pairs)],
        "command_counters": counter_rows[len(pairs) :],
        "command_resources": [
            row
            for number, (encoder, own) in enumerate(pairs)
            for row in _resource_rows(trace, chip, number, encoder, own)
        ],
    }


def _shares_ps(chip: Chip, spans_ps: Reals, sums: Reals) -> list[float]:
    """Each stage's part of the busy time. Overlapping ones split it by the load on their busiest units."""
    readings = Readings(chip, sums, spans_ps[:, 1] - spans_ps[:, 0], np.zeros(len(sums)))
    intensities = np.maximum(np.max([readings.busy_share(unit) for unit in Unit], axis=0), _LEAST_INTENSITY)
    times, places = np.unique(spans_ps, return_inverse=True)
    starts, ends = places.reshape(spans_ps.shape).T
    running = np.cumsum(sum_by(starts, intensities, len(times)) - sum_by(ends, intensities, len(times)))[:-1]
    is_busy = running > _LEAST_INTENSITY / 2
    so_far = np.concatenate([[0], np.cumsum(np.diff(times) * is_busy / np.where(is_busy, running, 1))])
    shares_ps: list[float] = ((so_far[ends] - so_far[starts]) * intensities).tolist()
    return shares_ps


def _covered_ps(timings: Sequence[StageTiming]) -> float:
    """A pass's wait between its two stages does not dilute its counters."""
    covered_ps = end_ps = 0
    for timed in timings:
        covered_ps += max(timed.end_ps - max(timed.start_ps, end_ps), 0)
        end_ps = max(end_ps, timed.end_ps)
    return covered_ps


def _times(timings: Sequence[StageTiming], prefix: str = "") -> dict[str, float | None]:
    return {
        f"{prefix}start_us": min(timed.start_ps for timed in timings) / PS_PER_US if timings else None,
        f"{prefix}end_us": max(timed.end_ps for timed in timings) / PS_PER_US if timings else None,
    }


def _encoder_times(
    encoder: EncoderTrace, own: Sequence[StageTiming], shares_ps: Sequence[float]
) -> dict[str, Any]:
    row: dict[str, Any] = {
        **_times(own),
        "gpu_time_us": sum(shares_ps) / PS_PER_US,
        "is_estimated": encoder.is_estimated,
    }
    for kind in (StageKind.VERTEX, StageKind.FRAGMENT):
        row |= _times(
            [timed for stage, timed in zip(encoder.stages, own, strict=True) if stage.trace.kind is kind],
            f"{kind}_",
        )
    return row


def _command_groups(encoder: EncoderTrace, first: int) -> list[int]:
    """For each command of each stage, its row. Load and store actions belong to no draw."""
    count = len(encoder.commands)
    if encoder.kind != "render":
        return list(range(first, first + count))
    return [
        first + index if index < count else -1
        for stage in encoder.stages
        for index in range(len(stage.trace.programs))
    ]


def _command_rows(
    number: int, encoder: EncoderTrace, own: Sequence[StageTiming], shares_ps: Sequence[float]
) -> tuple[Rows, list[float]]:
    count, spans_ps = len(encoder.commands), [timed.end_ps - timed.start_ps for timed in own]
    if encoder.kind == "render":
        # The time of the load and store actions is spread over the draws, so that they add up to the pass.
        parts = np.array([timed.outcome.time_shares[:count] for timed in own])
        elapsed_ps, weights = (spans_ps @ parts).tolist(), shares_ps @ parts + 1e-9
        times_ps = (sum(shares_ps) * weights / weights.sum()).tolist()
        details: Rows = [
            {"start_us": None, "end_us": None, "max_theoretical_occupancy": None, "occupancy_limit": None}
        ] * count
    else:
        elapsed_ps, times_ps = spans_ps, shares_ps
        details = [
            {
                **_times([timed]),
                "max_theoretical_occupancy": timed.max_theoretical_occupancy,
                "occupancy_limit": timed.occupancy_limit,
            }
            for timed in own
        ]
    rows = [
        {
            "encoder": number,
            "command": index,
            "label": command.label,
            "kind": command.kind,
            "pipeline": command.pipeline,
        }
        | {"gpu_time_us": time_ps / PS_PER_US, **detail}
        for index, (command, time_ps, detail) in enumerate(
            zip(encoder.commands, times_ps, details, strict=True)
        )
    ]
    return rows, elapsed_ps


def _add_counters(rows: Rows, readings: Readings) -> Rows:
    """Adds each row's bottleneck to it, and gives rows of counters."""
    values = np.array([entry.formula(readings) for entry in CATALOG]).T
    names = [entry.counter for entry in CATALOG]
    limiters = values[:, [names.index(name) for name in LIMITERS]]
    for row, own, stalled_ps in zip(rows, limiters, readings.stalled_ps, strict=True):
        row["top_limiter"], row["top_limiter_percent"] = (
            (LIMITERS[own.argmax()], float(own.max())) if own.any() else (None, None)
        )
        row["top_stall"] = _STALL_NAMES[stalled_ps.argmax()] if stalled_ps.any() else None
    return [
        {key: row[key] for key in ("encoder", "command", "label") if key in row}
        | {"chip": readings.chip.name}
        | dict(zip(names, own, strict=True))
        for row, own in zip(rows, np.ma.masked_invalid(values).tolist(), strict=True)
    ]


def _resource_rows(
    trace: Trace, chip: Chip, number: int, encoder: EncoderTrace, own: Sequence[StageTiming]
) -> Rows:
    """An attachment's load and store actions have a row with no command."""
    actions = len(encoder.commands)
    bound = [sorted(command.resources) for command in encoder.commands] + [sorted(encoder.attachments)]
    totals = {
        (index, resource): np.zeros(len(Traffic))
        for index, resources in enumerate(bound)
        for resource in resources
    }
    for position, (stage, timed) in enumerate(zip(encoder.stages, own, strict=True)):
        commands = stage.trace.ports["command"] + (0 if encoder.kind == "render" else position)
        for index, resource, traffic in zip(
            commands.tolist(), stage.resources.tolist(), timed.outcome.port_traffic, strict=True
        ):
            if resource >= 0:
                totals[index, resource] = totals.get((index, resource), 0) + traffic
    return [
        {
            "encoder": number,
            "command": index if index < actions else None,
            "resource": trace.resources[resource].name,
            "bytes_read": round(lines[Traffic.LLC_MISSES] * chip.llc_line_bytes),
            "bytes_written": round(lines[Traffic.LLC_DIRTIED] * chip.llc_line_bytes),
            "llc_bytes_read": round(lines[Traffic.HALVES_FILLED] * chip.llc_line_bytes / 2),
        }
        for (index, resource), lines in totals.items()
    ]
