"""Gives a SIMD group of a fragment function its inputs. Lanes 4q to 4q + 3 are quad q, in reading order."""

from typing import Any

from sim.execute.kernels.lanes import f32, fma, i32, select, splat_32, splat_f32, to_f32, u32, write
from sim.execute.kernels.raw import lowest_bit, peek_f32, peek_i32, peek_i64, poke_32, poke_f32
from sim.execute.kernels.state import ALL_LANES, LANES
from sim.execute.render.kernels.coverage import cover, evaluate, set_up_gradients, within_depth_range
from sim.execute.render.kernels.layout import (
    DRAW,
    FRAME,
    NONE,
    ROW_BYTES,
    SUBPIXELS,
    FragmentSource,
    Spot,
    fragment_input_at,
    gradient_at,
    primitive_at,
    quad_at,
    sample_at,
    state_at,
)
from sim.execute.render.kernels.rows import corner_of, gather, mask_at, plane_of
from sim.jit import inlined_kernel, inner_kernel, separate_kernel


@inlined_kernel
def _spot_rows(frame: Any, spot: int) -> int:
    """The address of a row of x, and after it a row of y, within the tile."""
    return int(frame.spots + 2 * spot * ROW_BYTES)


@inlined_kernel
def _move_spot(frame: Any, spot: int, lane: int, x: float, y: float) -> None:
    poke_f32(_spot_rows(frame, spot) + 4 * lane, x)
    poke_f32(_spot_rows(frame, spot) + ROW_BYTES + 4 * lane, y)


@inner_kernel
def _find_samples(frame: Any, state: Any, quad: Any, first_lane: int) -> None:
    """Each lane's sample, coverage and centroid. They follow from `frame.quad_covered`, whatever hides it."""
    top, left = quad.place // ROW_BYTES, quad.place % ROW_BYTES // 4
    own = sample_at(frame.sample_positions, quad.sample)
    for pixel in range(4):
        lane, column, row, coverage = first_lane + pixel, left + (pixel & 1), top + (pixel >> 1), 0
        for sample in range(frame.samples):
            coverage |= (peek_i64(mask_at(frame.quad_covered, sample, row)) >> column & 1) << sample
        poke_32(frame.lane_samples + 4 * lane, quad.sample)
        poke_32(
            frame.lane_coverage + 4 * lane, coverage & 1 << quad.sample if state.is_per_sample else coverage
        )
        x = y = 0.5
        if 0 < coverage < (1 << frame.samples) - 1:
            first = sample_at(frame.sample_positions, lowest_bit(coverage))
            x, y = first.real_x, first.real_y
        _move_spot(frame, Spot.CENTROID.value, lane, column + x, row + y)
        _move_spot(frame, Spot.SAMPLE.value, lane, column + own.real_x, row + own.real_y)


@inner_kernel
def _set_plain_input(
    frame: Any, draw: Any, index: int, wanted: Any, row: int, lanes: int, helpers: int
) -> None:
    """An input that needs no barycentric weights."""
    primitive, source, spot = (
        primitive_at(frame.primitives, index),
        wanted.source,
        _spot_rows(frame, wanted.spot),
    )
    if source == FragmentSource.COLOR:
        for sample in range(frame.samples):
            gather(
                frame,
                plane_of(frame, wanted.which, sample),
                row,
                peek_i64(frame.lane_masks + 8 * sample) & lanes,
            )
        return
    if source == FragmentSource.DEPTH:
        real = within_depth_range(draw, evaluate(frame, 0, f32(spot), f32(spot + ROW_BYTES)))
    elif source == FragmentSource.PIXEL:
        real = f32(spot + wanted.which * ROW_BYTES) + (frame.y if wanted.which else frame.x)
    elif source == FragmentSource.POINT_COORD:
        first, last = corner_of(frame, index, 0), corner_of(frame, index, 2)
        start = first.y / SUBPIXELS - frame.y if wanted.which else first.x / SUBPIXELS - frame.x
        real = (f32(spot + wanted.which * ROW_BYTES) - start) / ((last.x - first.x) / SUBPIXELS)
    else:
        if source == FragmentSource.FLAT:
            word = splat_32(peek_i32(frame.parameters + primitive.a + 4 * wanted.which))
        elif source == FragmentSource.PER_PRIMITIVE:
            word = splat_32(peek_i32(frame.parameters + primitive.end_byte + 4 * wanted.which))
        elif source == FragmentSource.PIXEL_IN_TILE:
            word = u32(frame.places) >> (7 if wanted.which else 2) & LANES - 1
        elif source == FragmentSource.TILE_SIZE:
            word = splat_32(frame.tile_height if wanted.which else frame.tile_width)
        elif source == FragmentSource.TILE_INDEX:
            word = splat_32(frame.y // frame.tile_height * frame.tiles_across + frame.x // frame.tile_width)
        elif source == FragmentSource.LAYER:
            word = splat_32(frame.layer)
        elif source == FragmentSource.FRONT_FACING:
            word = splat_32(primitive.is_front)
        elif source == FragmentSource.PRIMITIVE_ID:
            word = splat_32(primitive.primitive_id)
        elif source == FragmentSource.IS_HELPER:
            word = select(helpers, splat_32(1), splat_32(0))
        else:
            word = u32(frame.lane_samples if source == FragmentSource.SAMPLE_ID else frame.lane_coverage)
        write(row, word, lanes)
        return
    write(row, real, lanes)


@inlined_kernel
def _rise(frame: Any, which: int, is_y: bool) -> float:
    gradient = gradient_at(frame.gradients, which)
    return float(gradient.along_y if is_y else gradient.along_x)


@inner_kernel
def _set_slope(frame: Any, state: Any, primitive: Any, wanted: Any, row: int, lanes: int) -> None:
    """At the pixel's centre."""
    is_nearing = wanted.source == FragmentSource.NEARING
    is_y = wanted.which == 1 if is_nearing else wanted.source == FragmentSource.SLOPE_Y
    rise_b, rise_c = _rise(frame, 2, is_y), _rise(frame, 3, is_y)
    x, y = f32(frame.spots), f32(frame.spots + ROW_BYTES)
    weight_b, weight_c = evaluate(frame, 2, x, y), evaluate(frame, 3, x, y)
    inverse_w = evaluate(frame, 1, x, y) + weight_b + weight_c
    nearing = splat_f32(_rise(frame, 1, is_y) + rise_b + rise_c) / inverse_w
    if is_nearing:
        write(row, nearing, lanes)
        return
    b, c, offset = frame.parameters + primitive.b, frame.parameters + primitive.c, 4 * wanted.which
    at_a = peek_f32(frame.parameters + primitive.a + offset)
    to_b, to_c = peek_f32(b + offset) - at_a, peek_f32(c + offset) - at_a
    if wanted.is_linear:
        w = 4 * (state.position_word + 3)
        slope = splat_f32(rise_b * peek_f32(b + w) * to_b + rise_c * peek_f32(c + w) * to_c)
    else:
        rise = splat_f32(rise_b * to_b + rise_c * to_c)
        slope = (rise - (weight_b * to_b + weight_c * to_c) * nearing) / inverse_w
    write(row, slope, lanes)


@inlined_kernel
def _set_inputs(frame: Any, draw: Any, index: int, inputs: int, lanes: int, helpers: int) -> None:
    """For the lanes of one primitive. Inputs that use the same weights lie together."""
    state, primitive = state_at(draw.state, 0), primitive_at(frame.primitives, index)
    a, b, c = frame.parameters + primitive.a, frame.parameters + primitive.b, frame.parameters + primitive.c
    weight_b = weight_c = inverse_w = splat_f32(0.0)
    weighed = NONE
    for position in range(state.input_count):
        wanted = fragment_input_at(state.inputs, position)
        row = inputs + wanted.word * ROW_BYTES
        if wanted.source > FragmentSource.INVERSE_W:
            if wanted.source >= FragmentSource.SLOPE_X:
                _set_slope(frame, state, primitive, wanted, row, lanes)
            else:
                _set_plain_input(frame, draw, index, wanted, row, lanes, helpers)
            continue
        if weighed != 2 * wanted.spot + wanted.is_linear:
            weighed, spot = 2 * wanted.spot + wanted.is_linear, _spot_rows(frame, wanted.spot)
            x, y = f32(spot), f32(spot + ROW_BYTES)
            weight_b, weight_c = evaluate(frame, 2, x, y), evaluate(frame, 3, x, y)
            inverse_w = evaluate(frame, 1, x, y) + weight_b + weight_c
            if wanted.is_linear:
                w = 4 * (state.position_word + 3)
                weight_b, weight_c = weight_b * peek_f32(b + w), weight_c * peek_f32(c + w)
            else:
                weight_b, weight_c = weight_b / inverse_w, weight_c / inverse_w
        if wanted.source == FragmentSource.SMOOTH:
            offset = 4 * wanted.which
            at_a, at_b, at_c = peek_f32(a + offset), peek_f32(b + offset), peek_f32(c + offset)
        else:
            at_a, at_b, at_c = 1.0 * (wanted.which == 0), 1.0 * (wanted.which == 1), 1.0 * (wanted.which == 2)
        value = fma(weight_c, splat_f32(at_c - at_a), fma(weight_b, splat_f32(at_b - at_a), splat_f32(at_a)))
        write(row, inverse_w if wanted.source == FragmentSource.INVERSE_W else value, lanes)


@separate_kernel(FRAME, DRAW)
def interpolate(frame: Any, draw: Any, quads: int, count: int, inputs: int, helpers: int) -> None:
    """Also leaves each sample's depth in `frame.depths`, if it will be tested after shading."""
    state = state_at(draw.state, 0)
    columns, rows = to_f32(i32(frame.places) >> 2 & LANES - 1), to_f32(i32(frame.places) >> 7)
    write(frame.spots, columns + 0.5, ALL_LANES)
    write(frame.spots + ROW_BYTES, rows + 0.5, ALL_LANES)
    if state.needs_coverage:
        for position in range(count):
            index = quad_at(quads, position).primitive + 0
            if position == 0 or index != quad_at(quads, position - 1).primitive:
                cover(frame, index, frame.quad_covered)
            _find_samples(frame, state, quad_at(quads, position), 4 * position)
    frame.front_lanes = first = 0
    while first < count:
        index, end = quad_at(quads, first).primitive + 0, first + 1
        while end < count and quad_at(quads, end).primitive == index:
            end += 1
        lanes = (1 << 4 * end) - (1 << 4 * first)
        set_up_gradients(frame, index, 4)
        _set_inputs(frame, draw, index, inputs, lanes, helpers)
        if state.tests_late:
            frame.front_lanes |= lanes * primitive_at(frame.primitives, index).is_front
            for sample in range(frame.samples):
                spot = sample_at(frame.sample_positions, sample)
                depth = evaluate(frame, 0, columns + spot.real_x, rows + spot.real_y)
                write(frame.depths + sample * ROW_BYTES, depth, lanes)
        first = end
