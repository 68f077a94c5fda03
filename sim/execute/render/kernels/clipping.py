"""Clips a primitive to the near and far planes, the guard band and its clip distances.

What is left is a list of points, each given as weights of the primitive's own vertices. So no varying is
touched, and every kind of interpolation gives what it would have given without the cut.
"""

import math
from typing import Any

from sim.execute.kernels.raw import lowest_bit, peek_f32
from sim.execute.render.kernels.layout import (
    CLIPPING_PLANES,
    FIRST_USER_PLANE,
    POLYGON_POINTS,
    ROW_BYTES,
    state_at,
    weights_at,
)
from sim.jit import inlined_kernel, inner_kernel

# Within this many pixels of the origin, edge functions fit 64 bits with room to spare.
_GUARD_BAND = 32768.0
NOT_FINITE = 1 << CLIPPING_PLANES


@inner_kernel
def _distance(draw: Any, vertex: Any, plane: int) -> float:
    """Not negative on the side that is kept."""
    if plane >= FIRST_USER_PLANE:
        word = state_at(draw.state, 0).clip_distance_word + plane - FIRST_USER_PLANE
        return float(peek_f32(vertex.outputs + word * ROW_BYTES))
    if plane < 2:
        return float(vertex.w - vertex.z if plane else vertex.z)
    if plane < 4:
        along = vertex.x * draw.scale_x + vertex.w * draw.offset_x
    else:
        along = vertex.y * draw.scale_y + vertex.w * draw.offset_y
    return float(vertex.w * _GUARD_BAND + (along if plane & 1 else -along))


@inlined_kernel
def classify(draw: Any, state: Any, vertex: Any) -> None:
    """Reads a shaded vertex's position, and notes the planes that it lies outside."""
    position = vertex.outputs + state.position_word * ROW_BYTES
    vertex.x, vertex.y = peek_f32(position), peek_f32(position + ROW_BYTES)
    vertex.z, vertex.w = peek_f32(position + 2 * ROW_BYTES), peek_f32(position + 3 * ROW_BYTES)
    vertex.outside = 0 if math.isfinite(vertex.x + vertex.y + vertex.z + vertex.w) else NOT_FINITE
    planes = state.clipping_planes
    while planes:
        distance = _distance(draw, vertex, lowest_bit(planes))
        if distance < 0:
            vertex.outside |= planes & -planes
        elif math.isnan(distance):
            vertex.outside |= NOT_FINITE
        planes &= planes - 1


@inlined_kernel
def _mix(out: Any, start: Any, end: Any, share: float) -> None:
    out.a = start.a + (end.a - start.a) * share
    out.b = start.b + (end.b - start.b) * share
    out.c = start.c + (end.c - start.c) * share


@inner_kernel
def clip(frame: Any, draw: Any, a: Any, b: Any, c: Any) -> int:
    """Leaves the points in `frame.polygon`, and gives their number."""
    count = draw.corners
    for index in range(count):
        point = weights_at(frame.polygon, index)
        point.a, point.b, point.c = index == 0, index == 1, index == 2
    planes = a.outside | b.outside | c.outside
    while planes and count:
        plane = lowest_bit(planes)
        planes &= planes - 1
        at_a, at_b, at_c = _distance(draw, a, plane), _distance(draw, b, plane), _distance(draw, c, plane)
        kept = 0
        for index in range(count):
            start, end = weights_at(frame.polygon, index), weights_at(frame.polygon, (index + 1) % count)
            at_start = start.a * at_a + start.b * at_b + start.c * at_c
            at_end = end.a * at_a + end.b * at_b + end.c * at_c
            if at_start >= 0 and kept < POLYGON_POINTS:
                _mix(weights_at(frame.spare_polygon, kept), start, end, 0.0)
                kept += 1
            # A line has no edge back to its start.
            is_edge = draw.corners == 3 or index == 0
            if is_edge and (at_start >= 0) != (at_end >= 0) and kept < POLYGON_POINTS:
                _mix(weights_at(frame.spare_polygon, kept), start, end, at_start / (at_start - at_end))
                kept += 1
        frame.polygon, frame.spare_polygon, count = frame.spare_polygon, frame.polygon, kept
    return int(count)
