"""Rows for the tables of `sim/store/schemas/measured.py`, from a trace and its timing on one chip."""

from collections import Counter
from collections.abc import Sequence

from hwmodels.chip import Chip
from sim.counters.amounts import timed_stages
from sim.counters.detail.costs import launch_cost_rows
from sim.counters.error_range import Run, error_range_us, kind_of
from sim.counters.tables.pipeline_rows import pipeline_rows
from sim.counters.tables.shader_rows import cost_tables, operation_costs_us
from sim.counters.tables.work_rows import Measured, stage_rows
from sim.replay.pricing.rays import as_run_on
from sim.replay.timing import PS_PER_US, Timing
from sim.trace import Statistic, Trace


def measure(trace: Trace, chip: Chip, timing: Timing, detail: bool = True) -> Measured:
    counted, trace = trace, as_run_on(trace, chip)
    stages = timed_stages(trace, chip, timing)
    measured = stage_rows(trace, chip, timing, stages, detail)
    run, tables = measured.run, measured.tables
    costs_us = operation_costs_us(trace, chip, stages)
    tables["pipelines"] = pipeline_rows(trace, chip, timing, stages, costs_us)
    tables |= cost_tables(counted, trace, chip, costs_us, detail)
    if detail and trace.detail:
        tables["launch_costs"] = list(launch_cost_rows(counted, trace.detail, chip, stages))
    low_us, high_us = error_range_us(Run(kind_of(trace), chip.family, run["top_limiter"], run["gpu_time_us"]))
    run |= {
        "time_low_us": low_us,
        "time_high_us": high_us,
        "frame_interval_us": _frame_interval_us(timing.frame_ends_ps),
        "sampled_fraction": _sampled_fraction(trace),
    }
    return measured


def _frame_interval_us(ends_ps: Sequence[int]) -> float | None:
    """Over the later half of the frames, by when the pipeline is full."""
    first = (len(ends_ps) - 1) // 2
    return (
        (ends_ps[-1] - ends_ps[first]) / (len(ends_ps) - 1 - first) / PS_PER_US if len(ends_ps) > 1 else None
    )


def _sampled_fraction(trace: Trace) -> float:
    """Of the threads, vertices and fragments."""
    invocations = [Statistic.KERNEL_INVOCATIONS, Statistic.VS_INVOCATIONS, Statistic.FS_INVOCATIONS]
    runs = Counter((stage.trace, stage.executed_fraction) for stage in trace.stages)
    threads = [
        (times * float(stage.statistics[:, invocations].sum()), fraction)
        for (stage, fraction), times in runs.items()
    ]
    total = sum(count for count, _ in threads)
    return sum(count * fraction for count, fraction in threads) / total if total else 1.0
