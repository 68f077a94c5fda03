"""Instruction counts and costs, by source line or by call stack."""

from collections import Counter
from itertools import chain
from typing import Any

import numpy as np

from hwmodels.chip import SIMD_WIDTH
from sim.execute.trace import PipelineTrace, Trace
from sim.replay.census import Census, Reals
from sim.replay.timing import Timing

Rows = list[dict[str, Any]]


def count_rows(trace: Trace, by_call_stack: bool) -> Rows:
    totals = [np.zeros((2, len(pipeline.program.operations))) for pipeline in trace.pipelines]
    for stage, runs in Counter(stage.trace for stage in trace.stages).items():
        census, pipelines = Census(stage), dict(zip(map(id, stage.programs), stage.pipelines, strict=True))
        counts = zip(census.programs, census.by_operation(), census.by_operation("active_lanes"), strict=True)
        for program, visits, active_lanes in counts:
            if (index := pipelines[id(program)]) is not None:
                totals[index] += runs * np.stack([visits * SIMD_WIDTH, active_lanes])
    rows = []
    for pipeline, lanes in zip(trace.pipelines, totals, strict=True):
        instructions = lanes * [len(operation.cost) for operation in pipeline.program.operations]
        for key, (total, active) in _grouped(pipeline, instructions.T, by_call_stack):
            summed = {"instructions_total": total, "instructions_active": active}
            divergence = 1 - active / total if total else None
            rows.append(
                key
                | {"function": pipeline.function, "stage": pipeline.stage, **summed, "divergence": divergence}
            )
    return rows


def cost_rows(trace: Trace, timing: Timing, by_call_stack: bool) -> Rows:
    costs_ps = [np.zeros(len(pipeline.program.operations)) for pipeline in trace.pipelines]
    for timed in chain.from_iterable(timing.encoders):
        for pipeline, own_ps in timed.outcome.operation_costs_ps.items():
            costs_ps[pipeline] += own_ps
    return [
        key | {"cost_percent": 100 * cost_ps / whole_ps if whole_ps else None}
        for pipeline, costs in zip(trace.pipelines, costs_ps, strict=True)
        for whole_ps in [float(costs.sum())]
        for key, (cost_ps,) in _grouped(pipeline, costs[:, None], by_call_stack)
    ]


def _grouped(
    pipeline: PipelineTrace, values: Reals, by_call_stack: bool
) -> list[tuple[dict[str, Any], list[float]]]:
    """Sums rows of `values`, one for each operation. A line whose operations are all free has no row."""
    sums: dict[tuple[str, int, str], Reals] = {}
    for operation, row in zip(pipeline.program.operations, values, strict=True):
        if operation.cost:
            place = operation.location
            stack = (
                ";".join(f"{call.function} ({call})" for call in place.call_stack()) if by_call_stack else ""
            )
            sums[place.file, place.line, stack] = sums.get((place.file, place.line, stack), 0) + row
    return [
        (
            {"pipeline": pipeline.label, "file": file, "line": line}
            | ({"call_stack": stack} if by_call_stack else {}),
            row.tolist(),
        )
        for (file, line, stack), row in sorted(sums.items())
    ]
