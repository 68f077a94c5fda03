"""Turns one stretch's address streams into requests for cache lines. Its SIMD groups advance step by step."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodels.memory.requests import (
    HALVES_SHIFT,
    KIND_MASK,
    LINE_SHIFT,
    PORT_MASK,
    PORT_SHIFT,
    STEP_MASK,
    STEP_SHIFT,
    Requests,
)
from sim.jit import inlined_kernel, inner_kernel
from sim.memo import while_alive
from sim.replay.addresses.kept import NOT_KEPT, Kept
from sim.replay.pinning import Pointer
from sim.trace import (
    RUN_LENGTH_BITS,
    SEGMENT_BYTES,
    Recording,
    Sample,
    Stage,
    StageTrace,
    Table,
    record,
)

Integers = NDArray[np.int64]

# A stream that has accesses left, with all that they need in one place.
_ACTIVE = record(base="i8", step="i8", left="i8", tag="i8", first_run="u8", end_run="u8")
_RUN_LENGTH_MASK = (1 << RUN_LENGTH_BITS) - 1
_SEGMENTS = ("load_segments", "store_segments", "atomic_sectors", "other_segments")


class Expander(NamedTuple):
    recording: Recording
    sample: Sample
    addresses: Integers  # for each port
    line_shift: int
    offsets: Integers  # of the workgroup from its template, along each axis
    step: Integers  # the last that was given to a request
    active: Table
    requests: Requests  # room for those of any stretch
    kept: Kept


def segments_of(stretches: Table) -> Integers:
    return np.asarray(sum(stretches[name].astype(np.int64) for name in _SEGMENTS))


@while_alive
def _most_streams_and_segments(trace: StageTrace) -> tuple[int, int]:
    stretches = trace.recording.stretches
    streams = stretches["end_stream"] - stretches["first_stream"]
    return int(streams.max(initial=0)), int(segments_of(stretches).max(initial=0))


def expander_of(stage: Stage, line_bytes: int, kept: Kept) -> Expander:
    streams, segments = _most_streams_and_segments(stage.trace)
    return Expander(
        stage.trace.recording,
        stage.trace.sample,
        stage.addresses,
        line_bytes.bit_length() - 1,
        np.zeros(len(stage.trace.sample.shape), np.int64),
        np.zeros(1, np.int64),
        np.empty(streams, _ACTIVE),
        np.empty(segments * max(SEGMENT_BYTES // line_bytes, 1), np.int64),
        kept,
    )


@inlined_kernel
def locate(expander: Expander, workgroup: int) -> int:
    """Gives its template, and sets its offsets if that stands for others."""
    sample = expander.sample
    template, rest = sample.templates[workgroup], np.uint64(workgroup)
    if template < len(sample.firsts):
        for axis in range(len(sample.shape) - 1, -1, -1):
            side = np.uint64(sample.shape[axis])
            expander.offsets[axis] = np.int64(rest % side) - sample.firsts[template, axis]
            rest //= side
    return int(template)


@inlined_kernel
def _expand_round(expander: Expander, waiting: int, first: int) -> int:
    """The streams take turns, an access each. Gives the new number of requests."""
    runs, active, out = expander.recording.runs, expander.active, expander.requests
    count, step, one = np.uint64(first), expander.step[0], np.uint64(1)
    half_shift = expander.line_shift - 1 & 63
    while waiting:
        step, remaining = (step + 1) & STEP_MASK, 0
        for position in range(waiting):
            row = active[position]
            base = row.base
            row.base, row.left = base + row.step, row.left - 1
            tag, previous, request = step << STEP_SHIFT | row.tag, -1, 0
            for run_index in range(row.first_run, row.end_run):
                start = base + (runs[run_index] >> RUN_LENGTH_BITS)
                half = start >> half_shift
                last_half = (start + (runs[run_index] & _RUN_LENGTH_MASK) - 1) >> half_shift
                while half <= last_half:
                    if half >> 1 != previous:
                        if count == np.uint64(len(out)):
                            raise IndexError("a stretch asks for more lines than it has segments")
                        previous, count = half >> 1, count + one
                        request = previous << LINE_SHIFT | tag
                    request |= 1 << (HALVES_SHIFT + (half & 1))
                    out[count - one] = request
                    half += 1
            if row.left:
                if remaining != position:
                    active[remaining] = row
                remaining += 1
        waiting = remaining
    expander.step[0] = step
    return int(np.int64(count))


@inlined_kernel
def _activate(expander: Expander, template: int, stream: Any, moving_axes: int, row: Any) -> bool:
    slopes, base = expander.sample.slopes_bytes, stream.base + expander.addresses[stream.port]
    if template < len(slopes):
        for axis in range(len(expander.offsets)):
            if slopes[template, axis, stream.port] == 0 and moving_axes >> axis & 1:
                return False
            base += slopes[template, axis, stream.port] * expander.offsets[axis]
    pattern = expander.recording.patterns[stream.pattern]
    row.base, row.step, row.left = base, stream.step, stream.count
    row.tag = min(stream.port + 1, PORT_MASK) << PORT_SHIFT | stream.access & KIND_MASK
    row.first_run, row.end_run = pattern.first_run, pattern.first_run + pattern.run_count
    return True


@inlined_kernel
def _copy(source: Requests, target: Requests) -> int:
    for position in range(len(source)):
        target[position] = source[position]
    return len(source)


@inner_kernel
def expand(expanders: Pointer[Expander], template: int, index: int, moving_axes: int) -> int:
    """A stretch of the workgroup that was located last. Gives the number of its requests.

    Only the streams that move along each of `moving_axes`, a set of bits, are taken.
    """
    expander, kept = expanders[0], expanders[0].kept
    if index < len(kept.spans) and kept.spans[index, 0] != NOT_KEPT:
        return _copy(kept.requests[kept.spans[index, 0] : kept.spans[index, 1]], expander.requests)
    streams, stretch = expander.recording.streams, expander.recording.stretches[index]
    count, position = 0, stretch.first_stream
    while position < stretch.end_stream:
        turn, waiting = streams[position].round, 0
        while position < stretch.end_stream and streams[position].round == turn:
            waiting += _activate(expander, template, streams[position], moving_axes, expander.active[waiting])
            position += 1
        count = _expand_round(expander, waiting, count)
    first = kept.filled[0]
    if index < len(kept.spans) and first + count <= len(kept.requests):
        kept.filled[0] += _copy(expander.requests[:count], kept.requests[first:])
        kept.spans[index, 0], kept.spans[index, 1] = first, first + count
    return count
