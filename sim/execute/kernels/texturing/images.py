"""Kernels with which Python fills, reads, filters and measures whole levels."""

from scenarios.model.metal import Size
from sim.execute.kernels.lanes import (
    f32,
    fitting_i32,
    floor,
    lane_numbers,
    smaller,
    splat_f32,
    splat_i32,
    to_f32,
    write,
)
from sim.execute.kernels.raw import peek_u32, poke_32
from sim.execute.kernels.state import LANES
from sim.execute.kernels.texturing.compression import measure_rectangle
from sim.execute.kernels.texturing.state import INDICES, RESULTS, ROW, TEXELS, descriptor_at, level_at
from sim.execute.kernels.texturing.texels import pack, put, read_texels, scatter_words
from sim.jit import entry_kernel, inlined_kernel


@entry_kernel()
def convert_texels(descriptor: int, first_texel: int, count: int, values: int, is_store: bool) -> None:
    """Between a run of texels and `values`, which has four words for each."""
    view = descriptor_at(descriptor, 0)
    for start in range(0, count, LANES):
        lanes, rows, run = min(count - start, LANES), view.work + TEXELS, values + 16 * start
        put(view.work + INDICES, smaller(lane_numbers(0), splat_i32(lanes - 1)) + (first_texel + start))
        if is_store:
            for word in range(4 * lanes):
                poke_32(rows + (word & 3) * ROW + (word & ~3), peek_u32(run + 4 * word))
            pack(view, rows, ROW)
            scatter_words(view, (1 << lanes) - 1)
        else:
            read_texels(view, rows, ROW)
            for word in range(4 * lanes):
                poke_32(run + 4 * word, peek_u32(rows + (word & 3) * ROW + (word & ~3)))


@inlined_kernel
def _neighbour(position: int, size: int, finer_size: int, end: int) -> tuple[int, float]:
    """One of the two finer texels around a texel's centre, with its weight."""
    centre = (position + 0.5) * finer_size / size - 0.5
    fraction = centre - int(centre)
    return min(int(centre) + end, finer_size - 1), fraction if end else 1 - fraction


@entry_kernel()
def filter_down(descriptor: int, level_index: int, is_volume: bool) -> None:
    """Makes a level by sampling the one before linearly. Integers cannot be filtered, and take one texel."""
    view = descriptor_at(descriptor, 0)
    work, level = view.work, level_at(view.level_table, level_index)
    finer = level_at(view.level_table, level_index - 1)
    for row in range(level.slices * level.height):
        for left in range(0, level.width, LANES):
            columns = smaller(lane_numbers(left), splat_i32(level.width - 1))
            centre = (to_f32(columns) + 0.5) * (finer.width / level.width) - 0.5
            for corner in range(1 if view.is_integer else 8 if is_volume else 4):
                z, z_share = _neighbour(row // level.height, level.slices, finer.slices, corner >> 2)
                y, y_share = _neighbour(row % level.height, level.height, finer.height, corner >> 1 & 1)
                x = smaller(fitting_i32(centre) + (corner & 1), splat_i32(finer.width - 1))
                weight = (centre - floor(centre) if corner & 1 else floor(centre) + 1 - centre) * (
                    y_share * z_share
                )
                put(work + INDICES, x + (finer.first_texel + (z * finer.height + y) * finer.width))
                read_texels(view, work + TEXELS, ROW)
                for channel in range(work, work + 4 * ROW, ROW):
                    texels = f32(channel + TEXELS)
                    if not view.is_integer:
                        texels = texels * weight + (f32(channel + RESULTS) if corner else splat_f32(0))
                    write(channel + RESULTS, texels, weight > 0)
            pack(view, work + RESULTS, ROW)
            put(work + INDICES, columns + (level.first_texel + row * level.width))
            scatter_words(view, (1 << min(level.width - left, LANES)) - 1)


@entry_kernel()
def measure_box(descriptor: int, level: int, origin: Size, size: Size) -> None:
    for slice_index in range(origin[2], origin[2] + size[2]):
        measure_rectangle(
            descriptor_at(descriptor, 0), level, slice_index, origin[0], origin[1], size[0], size[1]
        )
