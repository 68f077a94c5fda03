"""Filters one level at one point for each lane. Positions within a texel have eight bits, as on the GPU."""

from typing import Any

from scenarios.metal import AddressMode, BorderColor, CompareFunction, TextureType
from sim.compiler.opcodes import Lookup
from sim.execute.kernels.lanes import (
    f32,
    fitting_i32,
    floor,
    fma,
    i32,
    larger,
    rint,
    select,
    smaller,
    splat_32,
    splat_f32,
    splat_i32,
    to_f32,
    u32,
    write,
)
from sim.execute.kernels.raw import popcount
from sim.execute.kernels.texturing import sampler_bits
from sim.execute.kernels.texturing.cubes import cross_edges
from sim.execute.kernels.texturing.footprint import enter_levels, locate_corner, note_corners
from sim.execute.kernels.texturing.state import (
    CORNER_SLICE,
    CORNER_WEIGHT,
    CORNER_X,
    CORNER_Y,
    ENDS,
    LEVELS,
    OFFSETS,
    REFERENCE,
    RESULTS,
    ROW,
    SHARES,
    SLICE,
    TAP,
    TEXELS,
    WEIGHT,
    Channel,
    channel_at,
    footprint_at,
    level_at,
)
from sim.execute.kernels.texturing.texels import clamp, put, read_texels
from sim.jit import inlined_kernel, inner_kernel

STEPS = 256
_FARTHEST_TEXEL = 2.0**22  # floats this large still hold halves
_GATHER_ORDER = 0b01_00_10_11  # for each corner, its place among the results


@inlined_kernel
def quad_count(mask: int) -> int:
    pairs = mask | mask >> 1
    return int(popcount((pairs | pairs >> 2) & 0x11111111))


@inlined_kernel
def is_cube(view: Any) -> bool:
    return bool((view.type == TextureType.CUBE) | (view.type == TextureType.CUBE_ARRAY))


@inlined_kernel
def axis_count(view: Any) -> int:
    return 3 if view.type == TextureType.TYPE_3D else 1 if view.type <= TextureType.TYPE_1D_ARRAY else 2


@inlined_kernel
def _address_mode(sampler: int, axis: int) -> int:
    if axis == 0:
        return int(sampler_bits.s_address(sampler))
    return int(sampler_bits.t_address(sampler) if axis == 1 else sampler_bits.r_address(sampler))


@inlined_kernel
def _wrap(texel: Any, size: Any, mode: int) -> Any:
    """-1 stands for the border."""
    inside = texel
    if mode == AddressMode.REPEAT:
        inside = texel - floor((texel + 0.5) / size) * size
    elif mode == AddressMode.MIRROR_REPEAT:
        folded = texel - floor((texel + 0.5) / (size + size)) * (size + size)
        inside = smaller(folded, size + size - folded - 1)
    elif mode == AddressMode.MIRROR_CLAMP_TO_EDGE:
        inside = larger(texel, texel * -1 - 1)
    inside = smaller(larger(inside, splat_f32(0)), size - 1)
    return select(inside == texel, inside, splat_f32(-1)) if mode >= AddressMode.CLAMP_TO_ZERO else inside


@inner_kernel
def _place_on_axis(view: Any, sampler: int, axis: int, linear: int) -> None:
    """From TAP to ENDS and SHARES. `linear` is a mask: the other lanes take the nearest texel."""
    work, base = view.work, level_at(view.level_table, 0)
    full_size = base.width if axis == 0 else base.height if axis == 1 else base.slices
    size = to_f32(larger(splat_i32(full_size) >> (i32(work + LEVELS) & 31), splat_i32(1)))
    position = f32(work + TAP + axis * ROW)
    if is_cube(view):
        position = smaller(larger(position * size, splat_f32(0)), size - 1 / 1024)
    else:
        if sampler_bits.is_normalized(sampler):
            position = position * size
        offset = to_f32(i32(work + OFFSETS) << (24 - 8 * axis) >> 24)
        position = clamp(position + offset, -_FARTHEST_TEXEL, _FARTHEST_TEXEL)
    position = select(linear, rint(position * STEPS) * (1 / STEPS) - 0.5, floor(position))
    low, mode = floor(position), _address_mode(sampler, axis)
    put(work + SHARES + 2 * axis * ROW, low + 1 - position)
    put(work + SHARES + (2 * axis + 1) * ROW, position - low)
    for end in range(2 if linear else 1):
        texel = low + end if is_cube(view) else _wrap(low + end, size, mode)
        put(work + ENDS + (2 * axis + end) * ROW, fitting_i32(texel))


@inlined_kernel
def _paint_border(view: Any, sampler: int, outside: int) -> None:
    color = BorderColor.TRANSPARENT_BLACK.value
    for axis in range(axis_count(view)):
        if _address_mode(sampler, axis) == AddressMode.CLAMP_TO_BORDER_COLOR:
            color = sampler_bits.border_color(sampler)
    for index in range(4):
        if channel_at(view.channel_table, index).kind != Channel.MISSING:
            is_one = color == BorderColor.OPAQUE_WHITE or (index == 3 and color == BorderColor.OPAQUE_BLACK)
            write(view.work + TEXELS + index * ROW, splat_32(view.one if is_one else 0), outside)


@inlined_kernel
def _compare(work: int, function: int) -> None:
    reference, depth, passed = f32(work + REFERENCE), f32(work + TEXELS), 0
    if function & CompareFunction.LESS.value:
        passed |= reference < depth
    if function & CompareFunction.EQUAL.value:
        passed |= reference == depth
    if function & CompareFunction.GREATER.value:
        passed |= reference > depth
    put(
        work + TEXELS,
        select(-1 if function == CompareFunction.ALWAYS else passed, splat_f32(1), splat_f32(0)),
    )


@inner_kernel
def filter_level(view: Any, sampler: int, lookup: int, component: int, linear: int, mask: int) -> None:
    """Adds the level in LEVELS at TAP, times WEIGHT, to RESULTS. Texels of no weight are not fetched."""
    work, axes = view.work, axis_count(view)
    is_gather = lookup >= Lookup.GATHER
    corners = 1 if not linear else 2 if axes == 1 else 4
    enter_levels(view, mask)
    for axis in range(axes):
        _place_on_axis(view, sampler, axis, linear)
    for layer in range(2 if axes == 3 and linear else 1):
        weight, slices = f32(work + WEIGHT), i32(work + SLICE)
        if axes == 3:
            weight, slices = (
                weight * f32(work + SHARES + (4 + layer) * ROW),
                i32(work + ENDS + (4 + layer) * ROW),
            )
        footprint_at(work, 0).passes += quad_count(mask & linear if layer else mask)
        for corner in range(corners):
            row, x_row, y_row = (
                work + corner * ROW,
                work + (corner & 1) * ROW,
                work + (2 + (corner >> 1)) * ROW,
            )
            share = weight * f32(x_row + SHARES)
            put(row + CORNER_WEIGHT, share * f32(y_row + SHARES) if axes > 1 else share)
            put(row + CORNER_X, i32(x_row + ENDS))
            put(row + CORNER_Y, i32(y_row + ENDS) if axes > 1 else splat_i32(0))
            put(row + CORNER_SLICE, slices)
        if is_cube(view) and linear:
            cross_edges(work, mask)
        for corner in range(corners):
            row = work + corner * ROW
            live = mask if is_gather else (f32(row + CORNER_WEIGHT) > 0) & mask
            outside = ((i32(row + CORNER_X) | i32(row + CORNER_Y) | i32(row + CORNER_SLICE)) < 0) & live
            locate_corner(view, corner, live ^ outside)
            if not live:
                continue
            read_texels(view, work + TEXELS, ROW)
            if outside:
                _paint_border(view, sampler, outside)
            if lookup == Lookup.SAMPLE_COMPARE or lookup == Lookup.GATHER_COMPARE:
                _compare(work, sampler_bits.compare_function(sampler))
            if is_gather:
                put(
                    work + RESULTS + (_GATHER_ORDER >> 2 * corner & 3) * ROW,
                    u32(work + TEXELS + component * ROW),
                )
                continue
            for channel in range(work, work + (4 if view.is_color else 1) * ROW, ROW):
                texels = f32(channel + TEXELS)
                if not view.is_integer:
                    texels = fma(texels, f32(row + CORNER_WEIGHT), f32(channel + RESULTS))
                write(channel + RESULTS, texels, live)
        note_corners(view, corners)
