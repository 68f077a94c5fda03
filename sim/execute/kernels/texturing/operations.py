"""The texture opcodes. A texture that is not bound reads as zero, and so does its size."""

from typing import Any

from scenarios.model.metal import MipFilter, TextureType
from sim.compiler.opcodes import Detail, Lookup, Opcode, TextureProperty
from sim.compiler.program import REGION_SHIFT
from sim.execute.kernels.lanes import i64, larger, select, splat_32, u32, write
from sim.execute.kernels.masks import quad_count
from sim.execute.kernels.raw import lowest_bit, peek_i32, peek_i64, peek_u32, poke_32, popcount
from sim.execute.kernels.recorder import count, count_among
from sim.execute.kernels.rows import immediate, region_at, result, source
from sim.execute.kernels.state import GROUP, MACHINE, SITE, Space, Status
from sim.execute.kernels.texturing import sampler_bits
from sim.execute.kernels.texturing.accounts import (
    record_footprint,
    tally_passes,
    tally_scatter,
    tally_unfiltered,
    view_of,
)
from sim.execute.kernels.texturing.atomics import update_texels
from sim.execute.kernels.texturing.filtering import is_cube
from sim.execute.kernels.texturing.footprint import begin_footprint, enter_levels, locate_corner, note_corners
from sim.execute.kernels.texturing.sampling import sample
from sim.execute.kernels.texturing.state import (
    CORNER_MASKS,
    CORNER_SLICE,
    CORNER_X,
    CORNER_Y,
    HEIGHT,
    LEVELS,
    RESULTS,
    ROW,
    SAMPLE,
    TEXELS,
    WIDTH,
    Channel,
    channel_at,
    footprint_at,
    level_at,
)
from sim.execute.kernels.texturing.swizzles import swizzle_results
from sim.execute.kernels.texturing.texels import pack, put, read_texels, scatter_words
from sim.jit import inlined_kernel, separate_kernel
from sim.trace import Statistic

# Positions among the sources of TEXTURE_READ, TEXTURE_WRITE and TEXTURE_ATOMIC.
_X, _Y, _Z, _LAYER, _LEVEL, _TEXEL = range(1, 7)


@inlined_kernel
def _reduced(size: int, levels: Any) -> Any:
    return larger(splat_32(size) >> (levels & 31), splat_32(1))


@inlined_kernel
def _query(view: Any, code: int, registers: int) -> Any:
    which, base = immediate(code, 0), level_at(view.level_table, 0)
    if which == TextureProperty.ARRAY_SIZE:
        return splat_32(base.slices // 6 if is_cube(view) else base.slices)
    if which > TextureProperty.ARRAY_SIZE:
        return splat_32(view.levels if which == TextureProperty.LEVELS else view.samples)
    depth = base.slices if view.type == TextureType.TYPE_3D else 1
    size = (
        base.width
        if which == TextureProperty.WIDTH
        else base.height
        if which == TextureProperty.HEIGHT
        else depth
    )
    levels = u32(source(code, registers, 1))
    return select(levels < view.levels, _reduced(size, levels), splat_32(0))


@inlined_kernel
def _locate_texels(view: Any, code: int, registers: int, mask: int) -> int:
    """Gives the lanes that are in range."""
    work, slices = view.work, level_at(view.level_table, 0).slices
    x, y, level = (
        u32(source(code, registers, _X)),
        u32(source(code, registers, _Y)),
        u32(source(code, registers, _LEVEL)),
    )
    is_volume = view.type == TextureType.TYPE_3D
    slice_index = u32(source(code, registers, _Z if is_volume else _LAYER))
    mask &= (level < max(view.levels, view.samples)) & (
        slice_index < _reduced(slices, level * int(is_volume))
    )
    put(work + SAMPLE, level)
    put(work + LEVELS, level * int(view.samples == 1))
    put(work + CORNER_X, x)
    put(work + CORNER_Y, y)
    put(work + CORNER_SLICE, slice_index)
    enter_levels(view, mask)
    mask &= (u32(work + CORNER_X) < u32(work + WIDTH)) & (u32(work + CORNER_Y) < u32(work + HEIGHT))
    locate_corner(view, 0, mask)
    return int(mask)


@inlined_kernel
def _access_texels(view: Any, code: int, registers: int, is_write: bool, asking: int) -> None:
    """A lane that is out of range writes nothing, and reads zero from each channel that the format has."""
    work, mask = view.work, _locate_texels(view, code, registers, asking)
    poke_32(work + CORNER_MASKS, mask)
    note_corners(view, 1)
    if is_write:
        for channel in range(4):
            put(work + TEXELS + channel * ROW, u32(source(code, registers, _TEXEL + channel)))
        pack(view, work + TEXELS, ROW)
        scatter_words(view, mask)
    else:
        read_texels(view, work + TEXELS, ROW)
        for channel in range(4 if view.is_color else 1):
            is_missing = channel_at(view.channel_table, channel).kind == Channel.MISSING
            write(
                work + RESULTS + channel * ROW,
                u32(work + TEXELS + channel * ROW),
                asking if is_missing else mask,
            )


@inlined_kernel
def _run_on_view(machine: Any, group: Any, region: int, sampler: int, code: int, mask: int) -> None:
    view, opcode, registers = view_of(machine, region), peek_i32(code), group.registers
    is_write, lanes = opcode == Opcode.TEXTURE_WRITE, popcount(mask)
    if opcode == Opcode.TEXTURE_QUERY:
        put(view.work + RESULTS, _query(view, code, registers))
        return
    for channel in range(4):
        put(view.work + RESULTS + channel * ROW, splat_32(0))
    begin_footprint(view)
    if opcode == Opcode.TEXTURE_SAMPLE:
        anisotropic, blended = sample(view, sampler, code, registers, machine.is_fragment != 0, mask)
        if immediate(code, 0) == Lookup.LOD:
            tally_passes(machine, view, quad_count(mask))
            return
        tally_passes(machine, view, footprint_at(view.work, 0).passes)
        tally_scatter(machine, view, footprint_at(view.work, 0).passes)
        is_gather = immediate(code, 0) >= Lookup.GATHER
        count(machine, Statistic.TEXTURE_GATHERS if is_gather else Statistic.TEXTURE_SAMPLES, lanes)
        count(machine, Statistic.ANISOTROPIC_SAMPLES, popcount(anisotropic))
        count(machine, Statistic.ANISOTROPIC_TAPS, footprint_at(view.work, 0).taps)
        count(machine, Statistic.MIP_LINEAR_SAMPLES, popcount(blended))
        if not is_gather and view.levels > 1 and sampler_bits.mip_filter(sampler) != MipFilter.NOT_MIPMAPPED:
            count(machine, Statistic.MIP_NEAREST_SAMPLES, lanes - popcount(blended))
        count(machine, Statistic.GRADIENT_SAMPLES, lanes * (immediate(code, 1) == Detail.GRADIENT))
    elif is_write or opcode == Opcode.TEXTURE_READ:
        _access_texels(view, code, registers, is_write, mask)
        tally_unfiltered(machine, view, is_write, quad_count(mask))
        if not is_write:
            tally_scatter(machine, view, quad_count(mask))
        count(machine, Statistic.TEXTURE_WRITES if is_write else Statistic.TEXTURE_READS, lanes)
    elif opcode == Opcode.TEXTURE_ATOMIC:
        update_texels(
            machine, region, code, registers, _locate_texels(view, code, registers, mask & ~group.helpers)
        )
        return
    else:
        group.status = Status.NO_MEANING.value
        return
    lookup = immediate(code, 0) if opcode == Opcode.TEXTURE_SAMPLE else Lookup.SAMPLE.value
    if view.swizzle and (lookup == Lookup.SAMPLE or lookup == Lookup.GATHER):
        swizzle_results(view, immediate(code, 2) & 3 if lookup == Lookup.GATHER else -1)
    count(machine, Statistic.QUADS_WRITING if is_write else Statistic.QUADS_SAMPLING, quad_count(mask))
    count_among(machine, Statistic.ACCESSES_1D, view.type, 0 if is_write else lanes)
    count(machine, Statistic.LOSSLESS_SAMPLES, lanes * (view.lossless_levels > 0))
    count(machine, Statistic.BLOCK_COMPRESSED_SAMPLES, lanes * view.is_block_compressed)
    record_footprint(machine, peek_i32(code + SITE), region, is_write)


@separate_kernel(MACHINE, GROUP)
def run_texture(machine: Any, group: Any, code: int, mask: int) -> None:
    opcode, registers = peek_i32(code), group.registers
    has_one = opcode == Opcode.TEXTURE_QUERY or opcode == Opcode.TEXTURE_ATOMIC
    results = 0 if opcode == Opcode.TEXTURE_WRITE else 1 if has_one else 4
    waiting = mask & ~group.helpers if opcode == Opcode.TEXTURE_WRITE else mask
    # One pass for each pair of a texture and a sampler among the lanes: nearly always one.
    while waiting:
        lane, pointers, sampler = lowest_bit(waiting), source(code, registers, 0), 0
        pointer = peek_i64(pointers + 8 * lane)
        lanes, region = (i64(pointers) == pointer) & waiting, pointer >> REGION_SHIFT
        for word in range(2 if opcode == Opcode.TEXTURE_SAMPLE else 0):
            row = source(code, registers, 1 + word)
            sampler |= peek_u32(row + 4 * lane) << 32 * word
            lanes &= u32(row) == peek_u32(row + 4 * lane)
        is_bound = (
            0 < region < machine.region_count and region_at(machine.regions, region).space == Space.TEXTURE
        )
        if is_bound:
            _run_on_view(machine, group, region, sampler, code, lanes)
        # Results wait here, since one may share a register with a source that a later pass reads.
        for index in range(results):
            values = u32(view_of(machine, region).work + RESULTS + index * ROW) if is_bound else splat_32(0)
            write(machine.scratch + index * ROW, values, lanes)
        waiting ^= lanes
    for index in range(results):
        write(result(code, registers, index), u32(machine.scratch + index * ROW), mask)
