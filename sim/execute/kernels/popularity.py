"""Counts the threadgroups that use each block of memory."""

import numpy as np
from numpy.typing import NDArray

from sim.jit import entry_kernel
from sim.trace import BLOCK_BYTES, RUN_LENGTH_BITS, Movement, Recording, Table


@entry_kernel()
def count_visitors(
    recording: Recording, extrapolations: Table, visitors: NDArray[np.int32], last_visitor: NDArray[np.int32]
) -> None:
    """Only for sites that scatter."""
    for threadgroup in range(len(recording.workgroups) if len(visitors) else 0):
        span = recording.workgroups[threadgroup]
        for index in range(
            recording.stretches[span.first].first_stream, recording.stretches[span.end - 1].end_stream
        ):
            stream = recording.streams[index]
            rule, pattern = extrapolations[stream.port], recording.patterns[stream.pattern]
            for trip in range(stream.count if rule.movement == Movement.SCATTERS else 0):
                for run in range(pattern.first_run, pattern.first_run + pattern.run_count):
                    start = stream.base + trip * stream.step + (recording.runs[run] >> RUN_LENGTH_BITS)
                    block = rule.first + (start - rule.low) // BLOCK_BYTES
                    visitors[block] += last_visitor[block] != threadgroup
                    last_visitor[block] = threadgroup
