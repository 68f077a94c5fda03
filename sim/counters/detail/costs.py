"""What one visit to each part of a shader costs in each launch, on one chip.

A launch's cost for an operation is the one behind `shader_lines`, shared evenly among the visits to it. So
SIMD groups of one launch differ by what they ran, and not by which of their accesses missed a cache.
"""

from collections.abc import Iterator

import numpy as np

from hwmodels.chip import PS_PER_NS, Chip
from sim.compiler.program import Program
from sim.counters.detail.parts import parts_of
from sim.counters.instructions import instructions_of
from sim.counters.tables.rows import Row
from sim.memo import while_alive
from sim.replay.pricing.block_counts import Reals, block_counts_of, sum_by
from sim.replay.pricing.programs import price_program
from sim.replay.pricing.rays import program_on
from sim.replay.timing import Timing
from sim.trace import StageTrace, Trace
from sim.trace_detail import Launch, TraceDetail


def launch_cost_rows(trace: Trace, detail: TraceDetail, chip: Chip, timing: Timing) -> Iterator[Row]:
    totals: dict[Launch, Reals] = {}
    for encoder, own, timed_stages in zip(trace.encoders, detail.encoders, timing.encoders, strict=True):
        # A dispatch is a stage, and the draws of a pass share its stages.
        is_pass = encoder.kind == "render"
        launches = {(is_pass or use.command, use.launch.pipeline): use.launch for use in own.uses}
        for number, (stage, timed) in enumerate(zip(encoder.stages, timed_stages, strict=True)):
            for pipeline, costs_ps in timed.outcome.operation_costs_ps.items():
                launch = launches[is_pass or number, pipeline]
                totals[launch] = totals.get(launch, 0) + np.stack([costs_ps, _visits(stage.trace)[pipeline]])
    numbers, latencies_ns = detail.launches, {}
    for launch, (costs_ps, visits) in totals.items():
        program = trace.pipelines[launch.pipeline].program
        instructions, parts = instructions_of(program_on(program, chip)), parts_of(program)
        costs_ns = instructions.share_out(costs_ps / np.maximum(visits, 1) / PS_PER_NS, chip)
        if launch.pipeline not in latencies_ns:
            latencies_ns[launch.pipeline] = _ray_latencies_ns(program, chip)
        yield {
            "launch": numbers[launch],
            "alu_cost_ns": parts.sums(instructions.positions, costs_ns * instructions.is_alu),
            "non_alu_cost_ns": parts.sums(instructions.positions, costs_ns * ~instructions.is_alu),
            "ray_latency_ns": latencies_ns[launch.pipeline],
        }


@while_alive
def _visits(stage: StageTrace) -> dict[int | None, Reals]:
    """To each operation of each pipeline."""
    block_counts, pipelines = (
        block_counts_of(stage),
        dict(zip(map(id, stage.programs), stage.pipelines, strict=True)),
    )
    counted = zip(block_counts.programs, block_counts.by_operation(), strict=True)
    return {pipelines[id(program)]: visits for program, visits in counted}


def _ray_latencies_ns(program: Program, chip: Chip) -> Reals:
    """How long a SIMD group that is alone on its core, and hits the L1, spends in each part of traversal."""
    parts = parts_of(program)
    if not parts.traces_rays.any():
        return np.zeros(len(parts.blocks))
    on_chip = program_on(program, chip)
    prices, positions = price_program(on_chip, chip), instructions_of(on_chip).positions
    cycles = prices.chain_cycles + prices.load_rounds * chip.l1_latency_cycles
    counts = parts.sums(positions, np.ones(len(positions)))
    shares = counts / np.maximum(sum_by(parts.blocks, counts, len(cycles)), 1)[parts.blocks]
    return np.asarray(parts.traces_rays * shares * cycles[parts.blocks] * chip.cycle_ps / PS_PER_NS)
