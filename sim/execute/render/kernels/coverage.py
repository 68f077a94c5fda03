"""Which samples a primitive covers, and how its values vary over a tile.

Edges are exact, in integers. A sample on an edge belongs to the primitive if that is a top or a left edge.
"""

from typing import Any

from sim.execute.kernels.lanes import fma, larger, smaller, splat_f32
from sim.execute.kernels.raw import peek_f32, peek_i64, poke_64
from sim.execute.kernels.state import LANES
from sim.execute.render.kernels.layout import (
    CORNER,
    CORNER_VALUES,
    FRAME,
    SUBPIXELS,
    gradient_at,
    primitive_at,
    sample_at,
)
from sim.execute.render.kernels.rows import corner_of, mask_at
from sim.jit import inlined_kernel, separate_kernel

_CORNER_BYTES = CORNER.itemsize


@inlined_kernel
def edge_of(frame: Any, index: int, edge: int, x: int, y: int) -> tuple[int, int, int]:
    """The edge's function at the subpixel (x, y), and its slopes in x and y. It is not negative inside."""
    primitive = primitive_at(frame.primitives, index)
    start, end = (
        corner_of(frame, index, edge),
        corner_of(frame, index, edge + 1 if edge + 1 < primitive.corners else 0),
    )
    along_x, along_y = (start.y - end.y) * primitive.orientation, (end.x - start.x) * primitive.orientation
    is_top_or_left = along_x > 0 or (along_x == 0 and along_y > 0)
    return along_x * (x - start.x) + along_y * (y - start.y) - (0 if is_top_or_left else 1), along_x, along_y


@inlined_kernel
def columns_of(frame: Any, primitive: Any) -> int:
    """The tile's columns that lie within the primitive's bounds."""
    return int(
        (1 << min(primitive.right - frame.x, frame.tile_width)) - (1 << max(primitive.left - frame.x, 0))
    )


@inlined_kernel
def rows_of(frame: Any, primitive: Any) -> tuple[int, int]:
    """The tile's rows that hold the primitive, rounded out to the four of a SIMD group."""
    return max(primitive.top - frame.y, 0) & ~3, min(primitive.bottom - frame.y + 3, frame.tile_height) & ~3


@separate_kernel(FRAME)
def cover(frame: Any, index: int, first_row: int, end_row: int, masks: int) -> None:
    primitive = primitive_at(frame.primitives, index)
    top, bottom = max(first_row, primitive.top - frame.y), min(end_row, primitive.bottom - frame.y)
    columns = columns_of(frame, primitive)
    for sample in range(frame.samples):
        for row in range(first_row, end_row):
            poke_64(mask_at(masks, sample, row), columns if top <= row < bottom else 0)
        position = sample_at(frame.sample_positions, sample)
        x, y = frame.x * SUBPIXELS + position.x, (frame.y + top) * SUBPIXELS + position.y
        for edge in range(primitive.corners):
            value, along_x, along_y = edge_of(frame, index, edge, x, y)
            step = abs(along_x) * SUBPIXELS
            for row in range(top, bottom):
                at_last = value + along_x * SUBPIXELS * (LANES - 1)
                if value < 0 or at_last < 0:
                    if value >= 0:
                        inside = (2 << value // step) - 1
                    else:
                        inside = -1 << -(value // step) if at_last >= 0 else 0
                    place = mask_at(masks, sample, row)
                    poke_64(place, peek_i64(place) & inside)
                value += along_y * SUBPIXELS


@separate_kernel(FRAME)
def set_up_gradients(frame: Any, index: int, count: int) -> None:
    """For the first `count` of a corner's values. From an origin in the tile, 32 bits suffice."""
    first, second, third = corner_of(frame, index, 0), corner_of(frame, index, 1), corner_of(frame, index, 2)
    x, y = first.x / SUBPIXELS - frame.x, first.y / SUBPIXELS - frame.y
    frame.origin_x, frame.origin_y = min(max(x, 0.0), LANES), min(max(y, 0.0), LANES)
    x1, y1, x2, y2 = second.x - first.x, second.y - first.y, third.x - first.x, third.y - first.y
    scale = SUBPIXELS / (x1 * y2 - x2 * y1)
    for which in range(count):
        place = frame.corners + 4 * index * _CORNER_BYTES + CORNER_VALUES + 4 * which
        value = peek_f32(place) * 1.0
        rise1, rise2 = peek_f32(place + _CORNER_BYTES) - value, peek_f32(place + 2 * _CORNER_BYTES) - value
        along_x, along_y = (rise1 * y2 - rise2 * y1) * scale, (rise2 * x1 - rise1 * x2) * scale
        gradient = gradient_at(frame.gradients, which)
        gradient.along_x, gradient.along_y = along_x, along_y
        gradient.at_origin = value + along_x * (frame.origin_x - x) + along_y * (frame.origin_y - y)


@inlined_kernel
def evaluate(frame: Any, which: int, x: Any, y: Any) -> Any:
    """One of the values whose gradients were set up, at points in the tile."""
    gradient = gradient_at(frame.gradients, which)
    on_row = fma(y - frame.origin_y, splat_f32(gradient.along_y), splat_f32(gradient.at_origin))
    return fma(x - frame.origin_x, splat_f32(gradient.along_x), on_row)


@inlined_kernel
def within_depth_range(draw: Any, depth: Any) -> Any:
    return smaller(larger(depth, splat_f32(draw.least_depth)), splat_f32(draw.most_depth))
