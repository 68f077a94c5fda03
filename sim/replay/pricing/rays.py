"""Ray tracing on a chip that has a unit for it. On other chips, traversal is shader code like any other.

The unit takes over the operations that lowering marked. What is left of them in the program is one
instruction that hands the rays over, and one load for each step. Its records are smaller than those that
shader code reads, so their addresses are drawn together.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hwmodels.activity import Count
from hwmodels.chip import SIMD_WIDTH, Chip
from hwmodels.core.ray_unit import BOXES_IN_NODE, step_cycles
from hwmodels.operations import OperationClass
from sim.compiler.opcodes import Opcode
from sim.compiler.program import Operation, Program, RayWork
from sim.memo import while_alive
from sim.replay.pricing.batches import Batch
from sim.replay.pricing.block_counts import Reals, block_counts_of
from sim.trace import RUN_LENGTH_BITS, SEGMENT_BYTES, Recording, StageTrace, Trace, sites_of

_MaybeProgram = TypeVar("_MaybeProgram", Program, Program | None)
_STEPS = (RayWork.NODE, RayWork.PRIMITIVE, RayWork.INSTANCE)
_COUNTED = {
    Count.RAYS: (RayWork.RAY, 1),
    Count.RAY_BOX_TESTS: (RayWork.NODE, BOXES_IN_NODE),
    Count.RAY_PRIMITIVE_TESTS: (RayWork.PRIMITIVE, 1),
    Count.RAY_INSTANCE_TESTS: (RayWork.INSTANCE, 1),
}


@while_alive
def traces_rays(program: Program) -> bool:
    return any(operation.ray_work for operation in program.operations)


def has_rays(stage: StageTrace) -> bool:
    return any(traces_rays(program) for program in stage.programs if program)


def ray_counts(batch: Batch) -> dict[Count, Reals]:
    """For each row."""
    if not has_rays(batch.first):
        return {}

    def of_blocks(program: Program) -> Reals:
        kinds = [[operation.ray_work for operation in block] for block in program.blocks]
        return np.array(
            [[own.count(kind) * each for kind, each in _COUNTED.values()] for own in kinds], float
        )

    block_counts = block_counts_of(batch)
    counts = block_counts.by_row(block_counts.of_blocks(of_blocks, len(_COUNTED)), "active_lanes")
    return dict(zip(_COUNTED, counts.T, strict=True))


def is_on_unit(program: Program, chip: Chip) -> bool:
    return chip.ray_tracing_unit and traces_rays(program)


def ray_unit_cycles(block: Sequence[Operation], chip: Chip) -> dict[int, float]:
    """By position in a block of `program_on`: the unit's time if all lanes are active."""
    ray_cycles = dict(zip((RayWork.RESUME, *_STEPS), step_cycles(chip), strict=True))
    handovers = {n: each.ray_work for n, each in enumerate(block) if each.ray_work is RayWork.RESUME}
    return {n: SIMD_WIDTH * ray_cycles[work] for n, work in (_fetches(block) | handovers).items()}


def program_on(program: Program, chip: Chip) -> Program:
    """It has the same blocks and operations, at other costs."""
    return _hand_over(program) if is_on_unit(program, chip) else program


def as_run_on(trace: Trace, chip: Chip) -> Trace:
    if not (chip.ray_tracing_unit and any(traces_rays(pipeline.program) for pipeline in trace.pipelines)):
        return trace
    known = _by_record_bytes(trace)
    if chip.ray_record_bytes not in known:
        known[chip.ray_record_bytes] = _on_unit(trace, chip.ray_record_bytes)
    return known[chip.ray_record_bytes]


def _fetches(block: Sequence[Operation]) -> dict[int, RayWork]:
    """The first load of each step's record. A step's loads come just before its marker."""
    found: dict[int, RayWork] = {}
    first = None
    for position, operation in enumerate(block):
        if first is None and _is_record_load(operation):
            first = position
        elif operation.ray_work in _STEPS and first is not None:
            found[first], first = operation.ray_work, None
    return found


def _is_record_load(operation: Operation) -> bool:
    is_load = operation.opcode is Opcode.LOAD and operation.cost == (OperationClass.DEVICE_LOAD,)
    return is_load and operation.ray_work is RayWork.TRAVERSAL


@while_alive
def _hand_over(program: Program) -> Program:
    blocks: list[tuple[Operation, ...]] = []
    # The unit keeps a ray's state. The thread holds what it will need when the traversal ends.
    held = program.peak_half_registers
    for block in reversed(program.blocks):
        pauses = [each.live_half_registers for each in block if each.ray_work is RayWork.PAUSE]
        held, fetches, operations = pauses[0] if pauses else held, _fetches(block), list(block)
        for position, operation in enumerate(block):
            if operation.ray_work not in (None, RayWork.RAY):
                is_handover = operation.ray_work is RayWork.RESUME
                cost = operation.cost if position in fetches else (OperationClass.INTEGER,) * is_handover
                live = min(operation.live_half_registers, held)
                operations[position] = replace(
                    operation, cost=cost, live_half_registers=live, saved_half_registers=0
                )
        blocks.append(tuple(operations))
    return replace(program, blocks=tuple(reversed(blocks)))


def _handed_over(program: _MaybeProgram) -> _MaybeProgram:
    return _hand_over(program) if program is not None and traces_rays(program) else program


@while_alive
def _by_record_bytes(trace: Trace) -> dict[int, Trace]:
    return {}


def _on_unit(trace: Trace, record_bytes: int) -> Trace:
    distinct = dict.fromkeys(stage.trace for encoder in trace.encoders for stage in encoder.stages)
    changed = {stage: _stage_on_unit(stage, record_bytes) if has_rays(stage) else stage for stage in distinct}
    encoders = {
        id(encoder): replace(
            encoder, stages=tuple(replace(s, trace=changed[s.trace]) for s in encoder.stages)
        )
        for encoder in {id(encoder): encoder for encoder in trace.encoders}.values()
    }
    return replace(
        trace,
        pipelines=tuple(replace(each, program=_handed_over(each.program)) for each in trace.pipelines),
        encoders=tuple(encoders[id(encoder)] for encoder in trace.encoders),
    )


def _stage_on_unit(stage: StageTrace, record_bytes: int) -> StageTrace:
    """Without the accesses to the rest of each record, which lies in the segment of its first."""
    programs, recording = tuple(map(_handed_over, stage.programs)), stage.recording
    is_record, is_spared = np.zeros((2, len(stage.ports)), np.bool_)
    for command, (before, after) in enumerate(zip(stage.programs, programs, strict=True)):
        if before and after and before is not after:
            old, new = before.operations, after.operations
            loads = {n: new[at] for n, at in enumerate(sites_of(before)) if _is_record_load(old[at])}
            is_own, sites = stage.ports["command"] == command, stage.ports["site"]
            is_record |= is_own & np.isin(sites, list(loads))
            is_spared |= is_own & np.isin(sites, [n for n, load in loads.items() if not load.cost])
    streams, stretches = recording.streams, recording.stretches.copy()
    is_dropped = is_spared[streams["port"]]
    # Each run of a pattern is in a record of its own.
    segments = streams["count"] * recording.patterns["run_count"][streams["pattern"]] * is_dropped
    dropped_segments, kept = (np.concatenate([[0], np.cumsum(each)]) for each in (segments, ~is_dropped))
    firsts, ends = recording.stretches["first_stream"], recording.stretches["end_stream"]
    stretches["load_segments"] -= dropped_segments[ends] - dropped_segments[firsts]
    stretches["first_stream"], stretches["end_stream"] = kept[firsts], kept[ends]
    recording = recording._replace(streams=streams[~is_dropped], stretches=stretches)
    recording = _draw_together(recording, is_record[recording.streams["port"]], record_bytes)
    return replace(stage, programs=programs, recording=recording)


def _draw_together(recording: Recording, is_chosen: NDArray[np.bool_], record_bytes: int) -> Recording:
    """The chosen streams get patterns of their own, in which each segment has become one record."""

    def closer(offsets: NDArray[np.int64]) -> NDArray[np.int64]:
        return offsets // SEGMENT_BYTES * record_bytes

    streams, patterns = recording.streams.copy(), recording.patterns.copy()
    for column in ("base", "step"):
        streams[column][is_chosen] = closer(streams[column][is_chosen])
    streams["pattern"][is_chosen] += len(patterns)
    patterns["first_run"] += len(recording.runs)
    patterns["span_bytes"] = closer(patterns["span_bytes"] - 1) + record_bytes
    runs = closer(recording.runs >> RUN_LENGTH_BITS) << RUN_LENGTH_BITS | record_bytes
    return recording._replace(
        streams=streams,
        patterns=np.concatenate([recording.patterns, patterns]),
        runs=np.concatenate([recording.runs, runs]),
    )
