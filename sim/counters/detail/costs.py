"""What one visit to each part of a shader costs in each launch, on one chip.

A launch's cost for an operation is the one behind `shader_lines`, shared evenly among the visits to it. So
SIMD groups of one launch differ by what they ran, and not by which of their accesses missed a cache.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from hwmodels.chip import PS_PER_NS, Chip
from sim.compiler.program import Program
from sim.counters.amounts import TimedStage
from sim.counters.detail.parts import parts_of
from sim.counters.instructions import instructions_of
from sim.counters.tables.rows import Row
from sim.replay.pricing.block_counts import Reals, sum_by
from sim.replay.pricing.programs import price_program
from sim.replay.pricing.rays import program_on
from sim.trace import Trace
from sim.trace_detail import Launch, TraceDetail


def launch_cost_rows(
    trace: Trace, detail: TraceDetail, chip: Chip, stages: Sequence[TimedStage]
) -> Iterator[Row]:
    totals, numbers = _totals(trace, detail, stages), detail.launches
    for pipeline, launches in totals.items():
        program = trace.pipelines[pipeline].program
        instructions, parts = instructions_of(program_on(program, chip)), parts_of(program)
        costs_ps, visits = np.array(list(launches.values())).transpose(1, 2, 0)
        costs_ns = instructions.share_out(costs_ps / np.maximum(visits, 1) / PS_PER_NS, chip).T
        alu_ns, other_ns = (
            parts.sums(instructions.positions, (costs_ns * is_own).T).T.copy()
            for is_own in (instructions.is_alu, ~instructions.is_alu)
        )
        latencies_ns = _ray_latencies_ns(program, chip)
        for launch, own_alu_ns, own_other_ns in zip(launches, alu_ns, other_ns, strict=True):
            yield {
                "launch": numbers[launch],
                "alu_cost_ns": own_alu_ns,
                "non_alu_cost_ns": own_other_ns,
                "ray_latency_ns": latencies_ns,
            }


def _totals(
    trace: Trace, detail: TraceDetail, stages: Sequence[TimedStage]
) -> dict[int, dict[Launch, Reals]]:
    """For each launch of each pipeline: [(cost, visits), operation]."""
    totals: dict[int, dict[Launch, Reals]] = defaultdict(dict)
    for encoder, own_stages in groupby(stages, lambda own: own.encoder):
        # A dispatch is a stage, and the draws of a pass share its stages.
        is_pass, uses = trace.encoders[encoder].kind == "render", detail.encoders[encoder].uses
        launches = {(is_pass or use.command, use.launch.pipeline): use.launch for use in uses}
        for own in own_stages:
            for pipeline, shader in own.shaders.items():
                known, places = totals[pipeline], (own.position, *own.repeats)
                for launch, runs in Counter(launches[is_pass or place, pipeline] for place in places).items():
                    known[launch] = known.get(launch, 0) + runs * np.array(shader)
    return totals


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
