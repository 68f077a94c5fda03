"""Shaders' instruction counts, accesses and costs: by source line, by call stack and by type."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hwmodels.chip import SIMD_WIDTH, Chip
from hwmodels.operations import OperationClass
from sim.counters.amounts import TimedStage
from sim.counters.instructions import Grouping, instructions_of, line_of
from sim.counters.tables.rows import Row, Rows
from sim.replay.pricing.batches import batches_of
from sim.replay.pricing.block_counts import Reals, block_counts_of
from sim.replay.pricing.programs import is_compare_exchange, is_float_sum
from sim.replay.timing import PS_PER_US
from sim.trace import PipelineTrace, Trace, sites_of

_ACCESSES = {
    OperationClass[f"{memory}_{access}".upper()]: {"memory": memory, "access": access}
    for memory in ("device", "threadgroup")
    for access in ("load", "store", "atomic")
}


@dataclass
class _Totals:
    """For each operation of a pipeline, over a whole trace."""

    visits: Reals
    active_lanes: Reals
    passes: Reals
    fewest_passes: Reals
    hot_visits: Reals  # weighted by the stage's share of atomics on its most used address


def count_tables(trace: Trace) -> dict[str, Rows]:
    """What no chip changes."""
    lines, calls, types, accesses = (Rows() for _ in range(4))
    for pipeline, totals in zip(trace.pipelines, _totals_of(trace), strict=True):
        own = instructions_of(pipeline.program)
        lanes = SIMD_WIDTH * totals.visits[own.positions], totals.active_lanes[own.positions]
        lines += _count_rows(pipeline, own.by_line, *lanes)
        calls += (row | own.frames[row["call_stack"]] for row in _count_rows(pipeline, own.by_call, *lanes))
        types += _count_rows(pipeline, own.by_type, *lanes)
        accesses += _access_rows(pipeline, totals)
    return {
        "shader_line_counts": lines,
        "shader_call_counts": calls,
        "shader_instruction_counts": types,
        "shader_accesses": accesses,
    }


def operation_costs_us(trace: Trace, chip: Chip, stages: Sequence[TimedStage]) -> list[Reals]:
    """For each pipeline: the time of the mean core that goes on each operation."""
    costs_ps = [np.zeros(sum(map(len, pipeline.program.blocks))) for pipeline in trace.pipelines]
    for own in stages:
        for pipeline, shader in own.shaders.items():
            costs_ps[pipeline] += own.count * shader.costs_ps
    return [own_ps / (chip.cores * PS_PER_US) for own_ps in costs_ps]


def cost_tables(
    trace: Trace, as_run: Trace, chip: Chip, costs_us: list[Reals], detail: bool
) -> dict[str, Rows]:
    """`as_run` is the trace as the chip runs it. What that leaves to a ray-tracing unit has rows of zeros."""
    lines, calls, types = Rows(), Rows(), Rows()
    for counted, pipeline, by_operation in zip(trace.pipelines, as_run.pipelines, costs_us, strict=True):
        own, all_of = instructions_of(pipeline.program), instructions_of(counted.program)
        cost_us = own.share_out(by_operation, chip)
        split_us = cost_us * own.is_alu, cost_us * ~own.is_alu
        lines += _cost_rows(pipeline, own.by_line.with_keys_of(all_of.by_line), *split_us)
        if detail:
            calls += _cost_rows(pipeline, own.by_call.with_keys_of(all_of.by_call), *split_us)
            types += _cost_rows(pipeline, own.by_type.with_keys_of(all_of.by_type), *split_us)
    return {"shader_line_costs": lines, "shader_call_costs": calls, "shader_instruction_costs": types}


def _totals_of(trace: Trace) -> list[_Totals]:
    totals = [_Totals(*np.zeros((5, len(pipeline.program.operations)))) for pipeline in trace.pipelines]
    counted = Counter(stage.trace for stage in trace.stages)
    for batch in batches_of(trace):
        block_counts, runs = block_counts_of(batch), np.array([counted[stage] for stage in batch.traces])
        hot_runs = runs * [stage.hottest_atomic_share for stage in batch.traces]
        counts = zip(
            block_counts.programs,
            block_counts.by_operation(),
            block_counts.by_operation("active_lanes"),
            strict=True,
        )
        for number, (program, visits, active_lanes) in enumerate(counts):
            command, sites = block_counts.commands_of(number)[-1], sites_of(program)
            if (pipeline := batch.first.pipelines[command]) is None:
                continue
            own, (passes, fewest_passes) = totals[pipeline], batch.site_passes(command)
            own.visits += runs @ visits
            own.active_lanes += runs @ active_lanes
            own.hot_visits += hot_runs @ visits
            own.passes[sites] += runs @ (visits[:, sites] * passes)
            own.fewest_passes[sites] += runs @ (visits[:, sites] * fewest_passes)
    return totals


def _named(pipeline: PipelineTrace) -> Row:
    return {"pipeline": pipeline.label, "function": pipeline.function, "stage": pipeline.stage}


def _count_rows(pipeline: PipelineTrace, grouping: Grouping, lanes: Reals, active: Reals) -> Iterator[Row]:
    for key, total, own_active in grouping.sums(lanes, active):
        yield {
            **_named(pipeline),
            **key,
            "instructions_total": total,
            "instructions_active": own_active,
            "divergence": 1 - own_active / total if total else None,
        }


def _cost_rows(pipeline: PipelineTrace, grouping: Grouping, alu_us: Reals, other_us: Reals) -> Iterator[Row]:
    whole_us = float(alu_us.sum() + other_us.sum())
    for key, alu, other in grouping.sums(alu_us, other_us):
        row = {"pipeline": pipeline.label, **key, "cost_us": alu + other}
        for name, part in (("cost", alu + other), ("alu_cost", alu), ("non_alu_cost", other)):
            row[f"{name}_percent"] = 100 * part / whole_us if whole_us else None
        yield row


def _access_rows(pipeline: PipelineTrace, totals: _Totals) -> Iterator[Row]:
    sums: dict[tuple[tuple[str, object], ...], Reals] = {}
    amounts = np.stack([totals.visits, totals.passes, totals.fewest_passes, totals.hot_visits], axis=1)
    for operation, own in zip(pipeline.program.operations, amounts, strict=True):
        if own[1] and operation.cost and (described := _ACCESSES.get(operation.cost[0])):
            key = tuple((line_of(operation) | described).items())
            sums[key] = sums.get(key, 0) + np.append(
                own, [is_compare_exchange(operation), is_float_sum(operation)]
            )
    for key, own in sorted(sums.items()):
        row, (accesses, passes, fewest_passes, hot_accesses, exchanges, float_sums) = dict(key), own.tolist()
        is_device_atomic = (row["memory"], row["access"]) == ("device", "atomic")
        yield {
            **_named(pipeline),
            **row,
            "accesses": accesses,
            "passes_per_access": passes / accesses,
            "fewest_passes_per_access": fewest_passes / accesses,
            "hottest_address_share": hot_accesses / accesses if is_device_atomic else None,
            "is_compare_exchange": exchanges > 0 if is_device_atomic else None,
            "is_float_sum": float_sums > 0 if is_device_atomic else None,
        }
