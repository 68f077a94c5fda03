"""Executes a whole workload, frame by frame, into a trace."""

from collections.abc import Collection, Iterator

import numpy as np

from sim.execute.dependence import buffers_of, must_run_in_full
from sim.execute.dispatches import DispatchRunner
from sim.execute.trace import CommandBufferTrace, EncoderTrace, Execution, PipelineTrace, Resource, Trace
from sim.workload.model import Encoder, Workload

# The sampling budget, in operations of one SIMD group. No chip changes it, so all chips share a trace.
_WORKLOAD_BUDGET, _LEAST_DISPATCH_BUDGET, _MOST_DISPATCH_BUDGET = 160_000_000, 1_000_000, 16_000_000


def execute_frames(workload: Workload, exact: bool, keep: Collection[str]) -> Execution:
    encoders = [encoder for buffer in workload.command_buffers for encoder in buffer.encoders]
    dispatches = [dispatch for encoder in encoders for dispatch in encoder.dispatches]
    kept = {index: buffer for index, buffer in enumerate(workload.buffers) if buffer.name in keep}
    in_full = iter(
        [exact or must for must in must_run_in_full(dispatches * workload.frames, workload.pipelines, kept)]
    )
    budget = np.clip(
        _WORKLOAD_BUDGET // max(len(dispatches), 1), _LEAST_DISPATCH_BUDGET, _MOST_DISPATCH_BUDGET
    )
    runner = DispatchRunner(workload, int(budget))
    command_buffers = tuple(
        CommandBufferTrace(
            buffer.label,
            frame,
            tuple(_run_encoder(workload, encoder, runner, in_full) for encoder in buffer.encoders),
        )
        for frame in range(workload.frames)
        for buffer in workload.command_buffers
    )
    trace = Trace(
        resources=tuple(
            Resource(buffer.name, buffer.type_name, buffer.size_bytes) for buffer in workload.buffers
        ),
        pipelines=tuple(
            PipelineTrace(
                p.label,
                p.signature.name,
                p.signature.stage,
                p.signature.max_total_threads_per_threadgroup,
                p.program,
            )
            for p in workload.pipelines
        ),
        dispatches=tuple(runner.traces),
        command_buffers=command_buffers,
        warm_caches=workload.warm_caches,
        is_exact=exact,
    )
    outputs = {
        buffer.name: np.ndarray(buffer.shape, buffer.dtype, runner.store[i].data)
        for i, buffer in kept.items()
    }
    return Execution(trace, outputs)


def _run_encoder(
    workload: Workload, encoder: Encoder, runner: DispatchRunner, in_full: Iterator[bool]
) -> EncoderTrace:
    reads: set[int] = set()
    writes: set[int] = set()
    for dispatch in encoder.dispatches:
        flow = workload.pipelines[dispatch.pipeline].program.data_flow
        reads |= buffers_of(dispatch, flow.read)
        writes |= buffers_of(dispatch, flow.written)
    commands = tuple(runner.run(dispatch, next(in_full)) for dispatch in encoder.dispatches)
    return EncoderTrace(encoder.label, commands, frozenset(reads), frozenset(writes))
