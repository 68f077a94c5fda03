"""The level of detail, and the line of anisotropic taps, by the rules that Vulkan spells out."""

from typing import Any

from sim.execute.kernels.lanes import (
    as_f32,
    as_i32,
    ceil,
    f32,
    larger,
    quad_bottom_left,
    quad_top_left,
    quad_top_right,
    select,
    smaller,
    splat_f32,
    sqrt,
    to_f32,
)
from sim.execute.kernels.texturing.state import COORDINATES, DETAIL, ROW, TAP_COUNT, TAP_LINE, level_at
from sim.execute.kernels.texturing.texels import clamp, put
from sim.jit import inlined_kernel, inner_kernel

_X_GRADIENT, _Y_GRADIENT = COORDINATES + 3 * ROW, COORDINATES + 6 * ROW
# A footprint this close to round gets no further tap, or rounding errors would double the cost of most.
_TAP_TOLERANCE = 1 / 16


@inlined_kernel
def take_quad_gradients(work: int, axes: int) -> None:
    """A quad shares one pair of gradients."""
    for row in range(work, work + axes * ROW, ROW):
        values = f32(row + COORDINATES)
        put(row + _X_GRADIENT, quad_top_right(values) - quad_top_left(values))
        put(row + _Y_GRADIENT, quad_bottom_left(values) - quad_top_left(values))


@inlined_kernel
def _log2(values: Any) -> Any:
    """To within 0.0001, and exact for powers of two."""
    exponent = as_i32(values) - 0x3F3504F3 >> 23  # leaves a mantissa between the roots of a half and of two
    mantissa = as_f32(as_i32(values) - (exponent << 23))
    ratio = (mantissa - 1) / (mantissa + 1)
    return to_f32(exponent) + ratio * (ratio * ratio * 0.9791 + 2.88523)


@inner_kernel
def measure_gradients(view: Any, axes: int, most_taps: int) -> None:
    """From the gradients to DETAIL, and to TAP_COUNT and TAP_LINE if there can be several taps."""
    work, base = view.work, level_at(view.level_table, 0)
    across = down = splat_f32(0)
    for axis in range(axes):
        size = base.width if axis == 0 else base.height if axis == 1 else base.slices
        x, y = f32(work + _X_GRADIENT + axis * ROW) * size, f32(work + _Y_GRADIENT + axis * ROW) * size
        across, down = across + x * x, down + y * y
    longer = clamp(larger(across, down), 2.0**-100, 2.0**100)
    if most_taps > 1:
        # A footprint under a texel wide counts as one wide: more taps would only read the same texels.
        ratio = clamp(sqrt(longer / larger(smaller(across, down), splat_f32(1))), 1, most_taps)
        longer = longer / (ratio * ratio)
        put(work + TAP_COUNT, ceil(ratio - _TAP_TOLERANCE))
        for row in range(work, work + 2 * ROW, ROW):
            line = select(across > down, f32(row + _X_GRADIENT), f32(row + _Y_GRADIENT))
            put(row + TAP_LINE, clamp(line, -(2.0**30), 2.0**30))
    put(work + DETAIL, _log2(longer) * 0.5)
