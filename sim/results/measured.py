"""Rows for the tables of `measured_schemas.py`, from a trace and its timing on one chip."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from hwmodels.activity import Activity, Unit
from hwmodels.chip import SIMD_WIDTH, Chip
from hwmodels.occupancy import max_threads_per_threadgroup
from sim.execute.trace import Trace
from sim.replay.timing import CommandTiming, Timing
from sim.results.counters import CATALOG, LIMITERS, UNIT_NAMES
from sim.results.shader_rows import Rows, cost_rows, count_rows

_PS_PER_US = 1e6


@dataclass(frozen=True)
class Measured:
    run: dict[str, Any]
    tables: dict[str, Rows]


def trace_tables(trace: Trace) -> dict[str, Rows]:
    resources = [
        {
            "resource": resource.name,
            "format": resource.format,
            "storage": None,
            "bytes": resource.size_bytes,
            "compression": None,
        }
        for resource in trace.resources
    ]
    return {
        "resources": resources,
        "shader_line_counts": count_rows(trace, by_call_stack=False),
        "shader_call_counts": count_rows(trace, by_call_stack=True),
    }


def measure(trace: Trace, chip: Chip, timing: Timing, detail: bool = True) -> Measured:
    tables = _work_tables(trace, chip, timing)
    tables["pipelines"] = _pipeline_rows(trace, chip, timing)
    tables["shader_line_costs"] = cost_rows(trace, timing, by_call_stack=False)
    tables["shader_call_costs"] = cost_rows(trace, timing, by_call_stack=True) if detail else []
    whole = _joined(chip, timing.commands)
    threads = sum(
        np.prod(trace.dispatches[command.dispatch].threads, dtype=np.float64) for command in trace.commands
    )
    run = {
        "gpu_time_us": whole.elapsed_ps / _PS_PER_US,
        # An error range has to come from measured errors, and there are none to draw on.
        "time_low_us": None,
        "time_high_us": None,
        "frame_interval_us": _frame_interval_us(timing.frame_ends_ps),
        "sampled_fraction": float(sum(command.executed_threads for command in trace.commands) / threads),
        **_bottleneck(whole, _counters(whole)),
    }
    return Measured(run, tables)


def _frame_interval_us(ends_ps: Sequence[int]) -> float | None:
    """Over the later half of the frames, by when the pipeline is full."""
    first = (len(ends_ps) - 1) // 2
    return (
        (ends_ps[-1] - ends_ps[first]) / (len(ends_ps) - 1 - first) / _PS_PER_US if len(ends_ps) > 1 else None
    )


def _shares_ps(commands: Sequence[CommandTiming]) -> list[float]:
    """Each command's part of the busy time. Commands that overlap split it evenly."""
    spans = np.array([(command.start_ps, command.end_ps) for command in commands])
    times, places = np.unique(spans, return_inverse=True)
    starts, ends = places.reshape(spans.shape).T
    running = np.cumsum(np.bincount(starts, minlength=len(times)) - np.bincount(ends, minlength=len(times)))[
        :-1
    ]
    share_so_far = np.concatenate([[0], np.cumsum(np.diff(times) / np.maximum(running, 1))])
    shares: list[float] = (share_so_far[ends] - share_so_far[starts]).tolist()
    return shares


def _joined(chip: Chip, commands: Sequence[CommandTiming]) -> Activity:
    joined = Activity(chip, max(command.end_ps for command in commands) - commands[0].start_ps)
    for command in commands:
        joined.add(command.activity)
    return joined


def _counters(activity: Activity) -> dict[str, float | None]:
    return {entry.counter: entry.formula(activity) for entry in CATALOG}


def _bottleneck(activity: Activity, counters: dict[str, float | None]) -> dict[str, Any]:
    limiter = max(LIMITERS, key=lambda name: counters[name] or 0)
    cause = max(activity.stalled_ps, key=activity.stalled_ps.__getitem__)
    stall = UNIT_NAMES[cause] if isinstance(cause, Unit) else cause.value
    return {"top_limiter": limiter, "top_limiter_percent": counters[limiter], "top_stall": stall}


def _summary(
    chip: Chip, commands: Sequence[CommandTiming], share_ps: float
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns for times and the bottleneck, and those for the counters."""
    activity = _joined(chip, commands)
    counters, start_ps = _counters(activity), commands[0].start_ps
    times = {"start_us": start_ps, "end_us": start_ps + activity.elapsed_ps, "gpu_time_us": share_ps}
    row = {name: time_ps / _PS_PER_US for name, time_ps in times.items()} | _bottleneck(activity, counters)
    return row, {"chip": chip.name, **counters}


def _work_tables(trace: Trace, chip: Chip, timing: Timing) -> dict[str, Rows]:
    tables: dict[str, Rows] = {
        name: [] for name in ("encoders", "encoder_counters", "commands", "command_counters")
    }
    timed = zip(timing.commands, _shares_ps(timing.commands), strict=True)
    encoders = ((buffer, encoder) for buffer in trace.command_buffers for encoder in buffer.encoders)
    for number, (buffer, encoder) in enumerate(encoders):
        own = list(islice(timed, len(encoder.commands)))
        row, counters = _summary(chip, [command for command, _ in own], sum(share_ps for _, share_ps in own))
        key = {"encoder": number, "label": encoder.label}
        tables["encoders"].append(
            key | {"kind": "compute", "command_buffer": buffer.label, "frame": buffer.frame} | row
        )
        tables["encoder_counters"].append(key | counters)
        for position, (command, (command_timing, share_ps)) in enumerate(
            zip(encoder.commands, own, strict=True)
        ):
            row, counters = _summary(chip, [command_timing], share_ps)
            key = {"encoder": number, "command": position, "label": command.label}
            described = {
                "kind": "dispatch",
                "pipeline": trace.pipelines[trace.dispatches[command.dispatch].pipeline].label,
                "max_theoretical_occupancy": 100
                * command_timing.max_theoretical_simdgroups
                / chip.simdgroups_per_core,
                "occupancy_limit": command_timing.occupancy_limit,
            }
            tables["commands"].append(key | described | row)
            tables["command_counters"].append(key | counters)
    return tables


def _pipeline_rows(trace: Trace, chip: Chip, timing: Timing) -> Rows:
    rows = []
    for pipeline, spilled_bytes in zip(trace.pipelines, timing.spilled_bytes, strict=True):
        peak = pipeline.program.peak_half_registers
        most_threads = max_threads_per_threadgroup(chip, peak)
        rows.append(
            {
                "pipeline": pipeline.label,
                "function": pipeline.function,
                "stage": pipeline.stage,
                "registers": min(-(-peak // 2), chip.registers_per_thread),
                "spilled_bytes": spilled_bytes,
                "max_total_threads_per_threadgroup": min(
                    most_threads, pipeline.max_total_threads_per_threadgroup or most_threads
                ),
                "thread_execution_width": SIMD_WIDTH,
                "static_threadgroup_memory_length": pipeline.program.static_threadgroup_bytes,
            }
        )
    return rows
