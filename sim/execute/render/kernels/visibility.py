"""Hidden surface removal.

Each sample remembers the opaque primitive that is in front, whose shading is *pending*. A *flush* shades
what is pending in some pixels. Other draws' quads wait in a queue, only until the draw ends or it fills.

Two limits make it shade more than is seen. A tile holds only so many pending primitives, and then flushes.
And a depth that is written after shading reaches the early test only some quads later.
"""

from typing import Any

from sim.execute.kernels.lanes import lane_numbers, splat_32, splat_f32, to_f32, u32, write
from sim.execute.kernels.raw import peek_i32, peek_i64, poke_32, poke_64, popcount
from sim.execute.kernels.state import ALL_LANES, LANES, MACHINE, PLANE_BYTES
from sim.execute.render.kernels.coverage import (
    columns_of,
    cover,
    evaluate,
    rows_of,
    set_up_gradients,
    within_depth_range,
)
from sim.execute.render.kernels.depth_stencil import run_tests
from sim.execute.render.kernels.layout import (
    FRAME,
    NONE,
    QUEUE_QUADS,
    ROW_BYTES,
    TILE_QUADS,
    Shading,
    draw_at,
    primitive_at,
    quad_at,
    sample_at,
    state_at,
)
from sim.execute.render.kernels.rows import any_sample, mask_at, plane_of
from sim.execute.render.kernels.shading import shade_quads
from sim.execute.render.kernels.waste import count_waste
from sim.jit import inlined_kernel, separate_kernel


@separate_kernel(FRAME)
def _queue_quads(frame: Any, index: int, masks: int, queue: int, length: int) -> int:
    """Adds a primitive's quads in blocks of 8x4 pixels, the shape of a SIMD group. Gives the new length."""
    primitive = primitive_at(frame.primitives, index)
    is_per_sample = state_at(draw_at(frame.draws, primitive.draw).state, 0).is_per_sample
    samples_a_run = 1 if is_per_sample else frame.samples
    first_row, end_row = rows_of(frame, primitive)
    for band in range(first_row, end_row, 4):
        columns = 0
        for row in range(band, band + 4):
            columns |= any_sample(frame, masks, row)
        for block in range(0, LANES, 8):
            for first_sample in range(0, frame.samples if columns >> block & 255 else 0, samples_a_run):
                for position in range(8):
                    row, column, mask = band + 2 * (position >> 2), block + 2 * (position & 3), 0
                    for sample in range(first_sample, first_sample + samples_a_run):
                        upper = mask_at(masks, sample, row)
                        pixels = peek_i64(upper) >> column & 3 | (peek_i64(upper + 8) >> column & 3) << 2
                        mask |= pixels << 4 * sample
                    if mask:
                        quad = quad_at(queue, length)
                        quad.primitive, quad.place = index, row * ROW_BYTES + 4 * column
                        quad.mask, quad.sample = mask, first_sample
                        length += 1
    return length


@inlined_kernel
def _take_pending(frame: Any, index: int) -> tuple[int, int]:
    """Moves a primitive's flushed samples to `frame.visible`. Says if any went, and any stay."""
    first_row, end_row = rows_of(frame, primitive_at(frame.primitives, index))
    taken = left = 0
    for sample in range(frame.samples):
        for row in range(first_row, end_row):
            owners = plane_of(frame, frame.pending_plane, sample) + row * ROW_BYTES
            own = u32(owners) == index + 1
            flushed = own & peek_i64(frame.flushed + 8 * row)
            poke_64(mask_at(frame.visible, sample, row), flushed)
            if flushed:
                write(owners, splat_32(0), flushed)
            taken, left = taken | flushed, left | own ^ flushed
    return taken, left


@separate_kernel(MACHINE, FRAME)
def flush(machine: Any, frame: Any, is_whole: int) -> None:
    """Shades what is pending in the whole tile, or under the queue."""
    columns = 0
    for row in range(frame.tile_height):
        flushed = ALL_LANES if is_whole else any_sample(frame, frame.queued, row)
        poke_64(frame.flushed + 8 * row, flushed)
        columns |= flushed
    kept, length, draw = 0, 0, NONE
    for position in range(frame.pending_count):
        index = peek_i32(frame.pending + 4 * position)
        primitive = primitive_at(frame.primitives, index)
        taken, left = _take_pending(frame, index) if columns_of(frame, primitive) & columns else (0, 1)
        if left:
            poke_32(frame.pending + 4 * kept, index)
            kept += 1
        if taken:
            if primitive.draw != draw or length > QUEUE_QUADS - TILE_QUADS:
                shade_quads(machine, frame, frame.flush_queue, length)
                length, draw = 0, primitive.draw
            length = _queue_quads(frame, index, frame.visible, frame.flush_queue, length)
    shade_quads(machine, frame, frame.flush_queue, length)
    frame.pending_count = kept


@separate_kernel(MACHINE, FRAME)
def drain_queue(machine: Any, frame: Any) -> None:
    if frame.queue_count == 0:
        return
    draw = draw_at(frame.draws, primitive_at(frame.primitives, quad_at(frame.queue, 0).primitive).draw)
    if state_at(draw.state, 0).flushes and frame.pending_count:
        flush(machine, frame, 0)
    shade_quads(machine, frame, frame.queue, frame.queue_count)
    frame.queue_count = 0
    for row in range(frame.samples * LANES):
        poke_64(frame.queued + 8 * row, 0)


@inlined_kernel
def _feed_back_depths(machine: Any, frame: Any) -> None:
    drain_queue(machine, frame)
    for sample in range(frame.samples):
        for place in range(0, frame.tile_height * ROW_BYTES, ROW_BYTES):
            depths = u32(plane_of(frame, frame.depth_plane + place, sample))
            write(frame.known_depths + sample * PLANE_BYTES + place, depths, ALL_LANES)
    frame.quads_until_feedback = frame.feedback_quads


@inlined_kernel
def _test_early(frame: Any, draw: Any, index: int, first_row: int, end_row: int, lags: bool) -> None:
    """Narrows `frame.covered`. If there will be a test after shading, this one writes nothing.

    One that lags also lets through what passes against `frame.known_depths`.
    """
    state, is_front = state_at(draw.state, 0), primitive_at(frame.primitives, index).is_front
    set_up_gradients(frame, index, 1)
    write(frame.references, splat_32(state.stencil_reference), ALL_LANES)
    for sample in range(frame.samples):
        spot = sample_at(frame.sample_positions, sample)
        for row in range(first_row, end_row):
            place = mask_at(frame.covered, sample, row)
            if peek_i64(place):
                depth = evaluate(
                    frame, 0, to_f32(lane_numbers(0)) + spot.real_x, splat_f32(row + spot.real_y)
                )
                write(frame.depths, within_depth_range(draw, depth), ALL_LANES)
                line = plane_of(frame, row * ROW_BYTES, sample)
                depths, stencils, writes = (
                    line + frame.depth_plane,
                    line + frame.stencil_plane,
                    1 - state.tests_late,
                )
                mask = peek_i64(place)
                passed = run_tests(frame, state, is_front, frame.depths, depths, stencils, mask, writes)
                if lags and passed != mask:
                    known = frame.known_depths + sample * PLANE_BYTES + row * ROW_BYTES
                    passed |= run_tests(frame, state, is_front, frame.depths, known, stencils, mask, writes)
                poke_64(place, passed)


@inlined_kernel
def _count_covered(frame: Any, first_row: int, end_row: int) -> tuple[int, int]:
    """Pixels and quads."""
    pixels = quads = 0
    for row in range(first_row, end_row, 2):
        upper, lower = any_sample(frame, frame.covered, row), any_sample(frame, frame.covered, row + 1)
        pixels += popcount(upper << LANES | lower)
        quads += popcount((upper | lower | (upper | lower) >> 1) & 0x55555555)
    return pixels, quads


@inlined_kernel
def _overlaps_queue(frame: Any, first_row: int, end_row: int) -> bool:
    shared = 0
    for sample in range(frame.samples):
        for row in range(first_row, end_row):
            shared |= peek_i64(mask_at(frame.covered, sample, row)) & peek_i64(
                mask_at(frame.queued, sample, row)
            )
    return shared != 0


@separate_kernel(MACHINE, FRAME)
def rasterize(machine: Any, frame: Any, index: int) -> None:
    """Takes one primitive as far as it can go without being shaded."""
    primitive = primitive_at(frame.primitives, index)
    draw = draw_at(frame.draws, primitive.draw)
    state = state_at(draw.state, 0)
    first_row, end_row = rows_of(frame, primitive)
    cover(frame, index, frame.covered)
    pixels, quads = _count_covered(frame, first_row, end_row)
    draw.pixels += pixels
    draw.quads += quads
    # A test has to wait for the verdict on the fragments before it.
    must_wait = state.tests_early and state.tests_late and _overlaps_queue(frame, first_row, end_row)
    if must_wait or frame.queue_count > QUEUE_QUADS - TILE_QUADS:
        drain_queue(machine, frame)
    if state.tests_early and pixels:
        lags = state.tests_late != 0 and state.depth_write != 0 and frame.feedback_quads > 0
        if lags and frame.quads_until_feedback <= 0:
            _feed_back_depths(machine, frame)
        _test_early(frame, draw, index, first_row, end_row, lags)
        passed, quads = _count_covered(frame, first_row, end_row)
        if state.depth_write:
            frame.quads_until_feedback = frame.quads_until_feedback - quads if lags else 0
        draw.early_fails += pixels - passed
        pixels = passed
    if pixels == 0 or state.shading == Shading.NEVER:
        return
    if frame.has_shaded_in_order or state.shading == Shading.IN_ORDER:
        count_waste(frame, draw, first_row, end_row)
    for sample in range(frame.samples):
        for row in range(first_row, end_row):
            mask, queued = peek_i64(mask_at(frame.covered, sample, row)), mask_at(frame.queued, sample, row)
            if state.shading == Shading.IN_ORDER:
                poke_64(queued, peek_i64(queued) | mask)
            elif mask:
                write(
                    plane_of(frame, frame.pending_plane, sample) + row * ROW_BYTES, splat_32(index + 1), mask
                )
    if state.shading == Shading.IN_ORDER:
        frame.queue_count = _queue_quads(frame, index, frame.covered, frame.queue, frame.queue_count)
    else:
        poke_32(frame.pending + 4 * frame.pending_count, index)
        frame.pending_count += 1
        if frame.pending_count >= frame.pending_limit:
            flush(machine, frame, 1)
