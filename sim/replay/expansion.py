"""Turns address streams into requests for cache lines, in the order in which a GPU would make them.

Threadgroups go in waves. All of a wave's threadgroups do one stretch before any does the next, and within a
stretch the SIMD groups advance a step at a time.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwmodels.requests import (
    HALVES_SHIFT,
    KIND_MASK,
    LINE_SHIFT,
    PORT_MASK,
    PORT_SHIFT,
    STEP_MASK,
    STEP_SHIFT,
    Requests,
)
from sim.jit import inlined_kernel
from sim.trace import BLOCK_BYTES, RUN_LENGTH_BITS, Movement, Recording, Sample, Table, record

# Of every `period` stretches, the first `counted` are counted. The others only leave their lines in the
# shared caches, for which it is enough to touch each line the last time.
WALK = record(
    wave="i8",
    stretch="i8",
    threadgroup="i8",
    end="i8",
    end_stretch="i8",
    wave_is_unfinished="i8",
    counted="i8",
    period="i8",
    core="i8",  # or WAVE_CORES
    line_shift="i8",
    step="i8",
    counted_segments="i8",
    spans="i8",
    requests="i8",
)
WAVE_CORES = -1
# A stream that has accesses left, with all that they need in one place.
ACTIVE = record(
    base="i8",
    step="i8",
    left="i8",
    tag="i8",
    first_run="u8",
    end_run="u8",
    shift="i8",
    address="i8",
    port="u8",
)
_RUN_LENGTH_MASK = (1 << RUN_LENGTH_BITS) - 1
Integers = NDArray[np.int64]


@inlined_kernel
def template_of(sample: Sample, threadgroup: int) -> tuple[int, int, int, int]:
    """The executed unit that stands for it, and then its own x, y and z."""
    # Unsigned, since Python's rounding of a negative quotient takes further steps.
    width, height, number = (
        np.uint64(len(sample.x_cells)),
        np.uint64(len(sample.y_cells)),
        np.uint64(threadgroup),
    )
    x, y, z = number % width, number // width % height, number // width // height
    template = sample.templates[sample.z_cells[z], sample.y_cells[y], sample.x_cells[x]]
    return int(template), int(np.int64(x)), int(np.int64(y)), int(np.int64(z))


@inlined_kernel
def _shift_bytes(rule: Any, listed: Integers, threadgroup: int, dx: int, dy: int, dz: int) -> int:
    """Within the rule's range, for a threadgroup that lies (dx, dy, dz) from the executed one."""
    if dx == 0 and dy == 0 and dz == 0:
        return 0
    if rule.movement == Movement.LISTED:
        return int(listed[rule.first + threadgroup])
    if rule.movement == Movement.SCATTERS:
        mixed = (threadgroup + 1) * 0x2545F4914F6CDD1D
        shift = ((mixed ^ (mixed >> 29)) * 0x3C79AC492BA7B653 >> 24 & 0xFFFFFFFF) * BLOCK_BYTES
    else:
        shift = round(rule.dx * dx + rule.dy * dy + rule.dz * dz)
        if rule.movement == Movement.DRIFTS:
            shift = (shift + BLOCK_BYTES // 2) // BLOCK_BYTES * BLOCK_BYTES
    size = rule.high - rule.low
    return int(shift if 0 <= shift < size else shift % size)


@inlined_kernel
def _moved(start: int, shift: int, rule: Any, popular_rows: NDArray[np.int32], popular: Table) -> int:
    if rule.movement == Movement.SCATTERS:
        row = popular_rows[rule.first + (start - rule.low) // BLOCK_BYTES]
        if row >= 0:
            own = popular[row]
            peer = popular[own.first_peer + (row - own.first_peer + shift // BLOCK_BYTES) % own.peers]
            return int(start - own.start + peer.start)
    return int(start + shift - (rule.high - rule.low if start + shift >= rule.high else 0))


@inlined_kernel
def _repeats_an_earlier_stream(streams: Table, first: int, index: int) -> bool:
    """Whether one of the few streams before this one is the same, as when SIMD groups share a row."""
    stream = streams[index]
    for earlier in range(index - 1, max(first, index - 8) - 1, -1):
        other = streams[earlier]
        if other.port == stream.port:
            is_alike = (
                other.pattern == stream.pattern
                and other.step == stream.step
                and other.access == stream.access
            )
            return bool(is_alike and other.base == stream.base and other.count >= stream.count)
    return False


@inlined_kernel
def _expand_round(
    runs: Integers, sample: Sample, walk: Any, is_counted: bool, active: Table, out: Requests, first: int
) -> int:
    """The streams take turns, an access each. Gives the new number of requests, or -1 if they do not fit."""
    count, waiting, step = np.uint64(first), len(active), walk.step
    line_shift, one = walk.line_shift & 63, np.uint64(1)
    while waiting:
        step, remaining = (step + 1) & STEP_MASK, 0
        for position in range(waiting):
            row = active[position]
            base = row.base
            row.base, row.left = base + row.step, row.left - 1
            if is_counted or row.left == 0 or (base ^ row.base) >> line_shift:
                tag, previous, request = step << STEP_SHIFT | row.tag, -1, 0
                for run_index in range(row.first_run, row.end_run):
                    start = base + (runs[run_index] >> RUN_LENGTH_BITS)
                    if row.shift:
                        rule = sample.extrapolations[row.port]
                        start = _moved(start, row.shift, rule, sample.popular_rows, sample.popular)
                    start += row.address
                    half = start >> (line_shift - 1)
                    last_half = (start + (runs[run_index] & _RUN_LENGTH_MASK) - 1) >> (line_shift - 1)
                    while half <= last_half:
                        if half >> 1 != previous:
                            if count == np.uint64(len(out)):
                                return -1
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
    walk.step = step
    return int(np.int64(count))


@inlined_kernel
def _expand_stretch(
    recording: Recording,
    sample: Sample,
    addresses: Integers,
    walk: Any,
    stretch: Any,
    place: tuple[int, int, int, int, int, int],
    is_counted: bool,
    active: Table,
    out: Requests,
) -> int:
    """Gives the new number of requests, or -1 if they do not fit."""
    x, y, z, dx, dy, dz = place
    width, height, depth = len(sample.x_cells), len(sample.y_cells), len(sample.z_cells)
    left = walk.end - walk.threadgroup
    # The grid's far faces may do less than the rest, so the threadgroups next to them stand in too.
    has_next_x, has_next_y = x < width - 2 and left > 1, y < height - 2 and left > width
    has_next_z = z < depth - 2 and left > width * height
    streams, count, index = recording.streams, walk.requests, stretch.first_stream
    while index < stretch.end_stream:
        first, waiting = index, 0
        while index < stretch.end_stream and streams[index].round == streams[first].round:
            stream = streams[index]
            rule = sample.extrapolations[stream.port]
            is_touched_later = rule.movement == Movement.SLIDES and (
                (has_next_x and rule.dx == 0)
                or (has_next_y and rule.dy == 0)
                or (has_next_z and rule.dz == 0)
            )
            if is_counted or not (is_touched_later or _repeats_an_earlier_stream(streams, first, index)):
                row, pattern = active[waiting], recording.patterns[stream.pattern]
                port = min(stream.port + 1, PORT_MASK) if is_counted else 0
                row.base, row.step, row.left = stream.base, stream.step, stream.count
                row.tag, row.port = port << PORT_SHIFT | stream.access & KIND_MASK, stream.port
                row.first_run, row.end_run = pattern.first_run, pattern.first_run + pattern.run_count
                row.shift = _shift_bytes(rule, sample.listed_shifts, walk.threadgroup, dx, dy, dz)
                row.address = addresses[stream.port]
                waiting += 1
            index += 1
        count = _expand_round(recording.runs, sample, walk, is_counted, active[:waiting], out, count)
        if count < 0:
            break
    return int(count)


@inlined_kernel
def expand(
    recording: Recording,
    sample: Sample,
    addresses: Integers,
    walk: Any,
    cores: Integers,
    active: Table,
    spans: Integers,
    out: Requests,
) -> bool:
    """Goes on with a walk until it ends (True), or until `spans` or `out` is full.

    A wave has a threadgroup for each entry of `cores`. `spans` gets (core, end in `out`) for each stretch.
    """
    walk.spans = walk.requests = 0
    while walk.wave < walk.end:
        while walk.threadgroup < min(walk.wave + len(cores), walk.end):
            template, x, y, z = template_of(sample, walk.threadgroup)
            index, end = (
                recording.workgroups[template].first + walk.stretch,
                recording.workgroups[template].end,
            )
            if index < end:
                if walk.spans == len(spans):
                    return False
                stretch, is_counted = recording.stretches[index], walk.stretch % walk.period < walk.counted
                dx, dy = x - sample.positions[template, 0], y - sample.positions[template, 1]
                place = (x, y, z, dx, dy, z - sample.positions[template, 2])
                count = _expand_stretch(
                    recording, sample, addresses, walk, stretch, place, is_counted, active, out
                )
                if count < 0:
                    return False
                if count > walk.requests:
                    core = cores[walk.threadgroup - walk.wave] if walk.core == WAVE_CORES else walk.core
                    spans[walk.spans, 0], spans[walk.spans, 1] = core, count
                    walk.spans, walk.requests = walk.spans + 1, count
                if is_counted:
                    walk.counted_segments += (
                        stretch.load_segments
                        + stretch.store_segments
                        + stretch.atomic_sectors
                        + stretch.other_segments
                    )
                walk.wave_is_unfinished |= index + 1 < end
            walk.threadgroup += 1
        walk.stretch += 1
        if not walk.wave_is_unfinished or walk.stretch == walk.end_stretch:
            walk.wave, walk.stretch = walk.wave + len(cores), 0
        walk.threadgroup, walk.wave_is_unfinished = walk.wave, 0
    return True
