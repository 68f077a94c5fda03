"""Filters one level at one point for each lane. Positions within a texel have eight bits, as on the GPU."""

from typing import Any

from scenarios.model.metal import AddressMode, BorderColor, TextureType
from sim.compiler.opcodes import Lookup
from sim.execute.kernels.lanes import (
    as_f32,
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
    write,
)
from sim.execute.kernels.masks import passing_lanes, quad_count
from sim.execute.kernels.raw import lowest_bit, member_of, poke_32
from sim.execute.kernels.state import ALL_LANES
from sim.execute.kernels.texturing import sampler_bits
from sim.execute.kernels.texturing.cubes import cross_edges
from sim.execute.kernels.texturing.footprint import enter_levels, locate_corner, note_corners
from sim.execute.kernels.texturing.state import (
    CORNER_MASKS,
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
    WEIGHT,
    WORDS,
    Channel,
    channel_at,
    footprint_at,
    level_at,
)
from sim.execute.kernels.texturing.texels import (
    clamp,
    decode,
    decode_fraction,
    decode_small_float,
    gather_neighbours,
    put,
    word_count,
)
from sim.jit import inlined_kernel, inner_kernel

STEPS = 256
_FARTHEST_TEXEL = 2.0**22  # floats this large still hold halves
_GATHER_ORDER = 0b01_00_10_11  # for each corner, its place among the results
_is_plain = member_of((Channel.UNORM, Channel.HALF, Channel.SMALL_FLOAT))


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
    if not (texel < 0) | (texel > size - 1):
        return texel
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
def _border(view: Any, sampler: int, index: int) -> Any:
    color = BorderColor.TRANSPARENT_BLACK.value
    for axis in range(axis_count(view)):
        if _address_mode(sampler, axis) == AddressMode.CLAMP_TO_BORDER_COLOR:
            color = sampler_bits.border_color(sampler)
    is_one = color == BorderColor.OPAQUE_WHITE or (index == 3 and color == BorderColor.OPAQUE_BLACK)
    return as_f32(splat_32(view.one if is_one else 0))


@inlined_kernel
def _lay_out_corners(work: int, axes: int, layer: int, corners: int) -> None:
    weight, slices = f32(work + WEIGHT), i32(work + SLICE)
    if axes == 3:
        weight, slices = weight * f32(work + SHARES + (4 + layer) * ROW), i32(work + ENDS + (4 + layer) * ROW)
    elif axes == 1:
        put(work + SHARES + 2 * ROW, splat_f32(1))
        put(work + ENDS + 2 * ROW, splat_i32(0))
    for corner in range(corners):
        row, x_row, y_row = work + corner * ROW, work + (corner & 1) * ROW, work + (2 + (corner >> 1)) * ROW
        put(row + CORNER_WEIGHT, weight * f32(x_row + SHARES) * f32(y_row + SHARES))
        put(row + CORNER_X, i32(x_row + ENDS))
        put(row + CORNER_Y, i32(y_row + ENDS))
        put(row + CORNER_SLICE, slices)


@inlined_kernel
def _on_border(row: int) -> int:
    return int((i32(row + CORNER_X) | i32(row + CORNER_Y) | i32(row + CORNER_SLICE)) < 0)


@inlined_kernel
def _words_of(view: Any, corner: int) -> int:
    return int(view.work + WORDS + corner * word_count(view) * ROW)


@inlined_kernel
def _fetch_corners(view: Any, corners: int, is_gather: bool, mask: int) -> tuple[int, int]:
    """Into WORDS. Gives a bit for each corner that has any weight, and for each that meets the border."""
    weighty = bordering = 0
    fetched = splat_i32(-1)  # the indices of the texels that came with the corner before
    for corner in range(corners):
        row = view.work + corner * ROW
        live = mask if is_gather else f32(row + CORNER_WEIGHT) > 0
        inside, following = 0, splat_i32(-1)
        if live:
            inside = live & ~_on_border(row)
            weighty, bordering = weighty | 1 << corner, bordering | (inside != live) << corner
            indices = locate_corner(view, corner, inside)
            if inside & ~(indices == fetched):
                is_pair = corner & 1 == 0 and corners > 1 and view.texel_shift < 4
                gather_neighbours(view, _words_of(view, corner), 1 + is_pair)
                following = indices + 1 if is_pair else following
        poke_32(view.work + CORNER_MASKS + 4 * corner, inside)
        fetched = following
    return weighty, bordering


@inlined_kernel
def _blend_plainly(view: Any, channel: Any, corners: int, total: Any) -> Any:
    """The commonest kinds of channel, away from any border."""
    for corner in range(4):
        if corners >> corner & 1:
            weight, words = f32(view.work + CORNER_WEIGHT + corner * ROW), _words_of(view, corner)
            if channel.kind == Channel.UNORM:  # a texel of no weight is finite too
                total = fma(decode_fraction(channel, words), weight, total)
            else:
                total = select(weight > 0, fma(decode_small_float(channel, words), weight, total), total)
    return total


@inlined_kernel
def _blend(view: Any, sampler: int, lookup: int, index: int, corners: int, bordering: int) -> None:
    """One channel of the fetched corners, into RESULTS."""
    work, channel = view.work, channel_at(view.channel_table, index)
    total = f32(work + RESULTS + index * ROW)
    if lookup == Lookup.SAMPLE and not bordering and _is_plain(channel.kind):
        total, corners = _blend_plainly(view, channel, corners, total), 0
    while corners:
        corner = lowest_bit(corners)
        corners &= corners - 1
        row, values = work + corner * ROW, decode(view, channel, _words_of(view, corner))
        if bordering >> corner & 1 and channel.kind != Channel.MISSING:
            values = select(_on_border(row), _border(view, sampler, index), values)
        if lookup == Lookup.SAMPLE_COMPARE or lookup == Lookup.GATHER_COMPARE:
            passed = passing_lanes(sampler_bits.compare_function(sampler), f32(work + REFERENCE), values)
            values = select(passed, splat_f32(1), splat_f32(0))
        if lookup >= Lookup.GATHER:
            put(work + RESULTS + (_GATHER_ORDER >> 2 * corner & 3) * ROW, values)
        elif view.is_integer:
            total = values
        else:
            weight = f32(row + CORNER_WEIGHT)
            total = select(weight > 0, fma(values, weight, total), total)
    if lookup < Lookup.GATHER:
        put(work + RESULTS + index * ROW, total)


@inner_kernel
def filter_level(view: Any, sampler: int, lookup: int, component: int, linear: int, mask: int) -> None:
    """Adds the level in LEVELS at TAP, times WEIGHT, to RESULTS. Texels of no weight are not fetched."""
    work, axes, is_gather = view.work, axis_count(view), lookup >= Lookup.GATHER
    corners = 1 if not linear else 2 if axes == 1 else 4
    write(work + WEIGHT, splat_f32(0), ALL_LANES ^ mask)
    enter_levels(view, mask)
    for axis in range(axes):
        _place_on_axis(view, sampler, axis, linear)
    for layer in range(2 if axes == 3 and linear else 1):
        footprint_at(work, 0).passes += quad_count(mask & linear if layer else mask)
        _lay_out_corners(work, axes, layer, corners)
        if is_cube(view) and linear:
            cross_edges(work, mask)
        weighty, bordering = _fetch_corners(view, corners, is_gather, mask)
        note_corners(view, corners)
        for index in range(component, 4 if view.is_color and not is_gather else component + 1):
            _blend(view, sampler, lookup, index, weighty, bordering)
