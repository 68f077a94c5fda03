"""Which samples a primitive covers, and how its values vary over a tile.

Edges are exact, in integers. A sample on an edge belongs to the primitive if that is a top or a left edge.
"""

from typing import Any

from sim.execute.kernels.lanes import (
    as_u32,
    fitting_i32,
    floor,
    fma,
    lane_numbers,
    larger,
    select,
    smaller,
    splat_32,
    splat_f32,
    splat_f64,
    to_f64,
    to_i64,
    write,
)
from sim.execute.kernels.raw import peek_f32
from sim.execute.kernels.state import ALL_LANES, LANES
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


@inlined_kernel
def _inside_edge(value: int, along_x: int, along_y: int) -> Any:
    """A mask of columns for each row of the tile, from the edge's function at its first sample.

    Doubles are exact for an edge that crosses the tile, and one that is far away needs only its sign.
    """
    values = to_f64(lane_numbers(0)) * float(along_y * SUBPIXELS) + float(value)
    # A level edge counts as so steep that it takes all of a row or none.
    step = float(abs(along_x) * SUBPIXELS) if along_x else 1 / LANES
    room = floor(values / step)  # in columns
    left_out = (room - (LANES - 1) if along_x < 0 else room) * -1
    count = as_u32(fitting_i32(smaller(larger(left_out, splat_f64(0.0)), splat_f64(float(LANES)))))
    whole = splat_32(ALL_LANES)
    return select(count < LANES, whole >> (count & 31) if along_x < 0 else whole << (count & 31), splat_32(0))


@separate_kernel(FRAME)
def cover(frame: Any, index: int, masks: int) -> None:
    primitive, rows = primitive_at(frame.primitives, index), lane_numbers(frame.y)
    within = (rows < primitive.bottom) & ~(rows < primitive.top)
    for sample in range(frame.samples):
        covered = select(within, splat_32(columns_of(frame, primitive)), splat_32(0))
        position = sample_at(frame.sample_positions, sample)
        x, y = frame.x * SUBPIXELS + position.x, frame.y * SUBPIXELS + position.y
        for edge in range(primitive.corners):
            value, along_x, along_y = edge_of(frame, index, edge, x, y)
            covered = covered & _inside_edge(value, along_x, along_y)
        write(mask_at(masks, sample, 0), to_i64(covered), ALL_LANES)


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
