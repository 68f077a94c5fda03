"""Each pipeline's static properties on one chip, its cost, and what limits its occupancy."""

from collections.abc import Sequence

from hwmodels.chip import SIMD_WIDTH, Chip
from hwmodels.core.occupancy import (
    Footprint,
    threadgroups_per_core,
)
from sim.compiler.program import RegionKind
from sim.counters.amounts import TimedStage
from sim.counters.instructions import instructions_of
from sim.counters.tables.rows import Row, Rows
from sim.replay.pricing.block_counts import Reals
from sim.replay.timing import Timing
from sim.trace import Trace


def pipeline_rows(
    trace: Trace, chip: Chip, timing: Timing, stages: Sequence[TimedStage], costs_us: Sequence[Reals]
) -> Rows:
    rows, costliest = [], _costliest_stages(stages)
    for number, pipeline in enumerate(trace.pipelines):
        program, allocation = pipeline.program, timing.allocations[number]
        rows.append(
            {
                "pipeline": pipeline.label,
                "function": pipeline.function,
                "stage": pipeline.stage,
                "registers": allocation.registers,
                "spilled_bytes": allocation.spilled_bytes,
                "max_total_threads_per_threadgroup": None
                if pipeline.stage in ("vertex", "fragment")
                else allocation.max_threads_per_threadgroup,
                "thread_execution_width": SIMD_WIDTH,
                "static_threadgroup_memory_length": program.static_threadgroup_bytes,
                "instructions": len(instructions_of(program).classes),
                "stack_bytes": sum(r.size_bytes for r in program.regions if r.kind is RegionKind.STACK),
                "cost_us": float(costs_us[number].sum()),
                **(_occupancy(chip, costliest[number]) if number in costliest else {}),
            }
        )
    return rows


def _costliest_stages(stages: Sequence[TimedStage]) -> dict[int, TimedStage]:
    """For each pipeline that ran. Its occupancy also depends on the threadgroup's size, or on the pass."""
    distinct = {own.timed.outcome: own for own in stages}.values()
    uses = [
        (each.costs_ps.sum(), pipeline, own) for own in distinct for pipeline, each in own.shaders.items()
    ]
    return {pipeline: own for _, pipeline, own in sorted(uses, key=lambda use: use[0])}


def _occupancy(chip: Chip, own: TimedStage) -> Row:
    def allowed_percent(footprint: Footprint) -> float:
        return (
            100 * threadgroups_per_core(chip, footprint)[0] * footprint.simdgroups / chip.simdgroups_per_core
        )

    footprint, timed = own.footprint, own.timed
    return {
        "max_theoretical_occupancy": timed.max_theoretical_occupancy,
        "occupancy_limit": timed.occupancy_limit,
        "occupancy_by_registers": allowed_percent(footprint._replace(tile_bytes=0)),
        "occupancy_by_threadgroup_memory": allowed_percent(footprint._replace(register_bytes=0)),
    }
