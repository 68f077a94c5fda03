"""Estimates what lossless compression makes of a tile. Apple has not published its scheme.

Each 8x4 texels are taken alone, as the metadata suggests. A channel of them costs its first value, four bits
to give a width, and that width for each other texel's difference from its neighbour on the left (or above,
in the first column). Further samples of a pixel are predicted by its first. Where it is cheaper, a channel's
differences are taken relative to those of the channel before, and a bit for each 2x2 texels says that all
four are as predicted.
"""

from typing import Any

from sim.execute.kernels.lanes import any_bits, i32, lane_numbers, permutation, smaller, splat_i32
from sim.execute.kernels.raw import leading_zeros, poke_16, popcount
from sim.execute.kernels.state import LANES
from sim.execute.kernels.texturing.footprint import block_of, cell_of
from sim.execute.kernels.texturing.state import (
    BLOCK_BYTES,
    COMPRESSION_TILE,
    INDICES,
    ROW,
    SPARE,
    WORDS,
    Channel,
    channel_at,
    level_at,
)
from sim.execute.kernels.texturing.texels import gather_words, put, word_count
from sim.jit import inlined_kernel, inner_kernel

# Solid colour reads about seven times as fast as noise on M1, which bounds the best ratio.
BEST_RATIO = 8
_WIDTH_BITS = 4
_EXPONENT_BITS = 5
_QUADS, _QUAD_CORNERS = 8, 0x00550055
_predictor = permutation(lambda lane: lane - 1 if lane % 8 else max(lane - 8, 0))


@inlined_kernel
def _difference_bits(steps: Any) -> int:
    width = 64 - leading_zeros(any_bits(steps << 1 ^ steps >> 31))
    is_flat = steps == 0
    is_flat &= is_flat >> 1
    flat_quads = popcount(is_flat & is_flat >> 8 & _QUAD_CORNERS)
    return int(min((LANES - 1) * width, _QUADS + 4 * (_QUADS - flat_quads) * width))


@inlined_kernel
def _packed_bits(view: Any) -> int:
    """Of WORDS, given their predictions in SPARE."""
    total, before = 0, splat_i32(0)
    for index in range(4):
        channel = channel_at(view.channel_table, index)
        if channel.kind == Channel.MISSING:
            continue
        row, unused = view.work + channel.word, 32 - channel.bits
        step = (i32(row + WORDS) >> channel.shift) - (i32(row + SPARE) >> channel.shift) << unused >> unused
        relative = step - before << unused >> unused
        total += channel.bits + _WIDTH_BITS + min(_difference_bits(step), _difference_bits(relative))
        before = step
    if channel_at(view.channel_table, 0).kind == Channel.SHARED_EXPONENT:
        total += LANES * _EXPONENT_BITS
    return int(min(total, LANES * 8 << view.texel_shift))


@inlined_kernel
def _measure_tile(view: Any, level: Any, slice_index: int, left: int, top: int) -> None:
    column, row, plane, bits = lane_numbers(0) & 7, lane_numbers(0) >> 3, level.width * level.height, 0
    first = level.first_texel + slice_index * view.samples * plane
    for part in range(8 * view.samples):
        sample = part >> 3
        x = smaller(column + (left + 8 * (part & 1)), splat_i32(level.width - 1))
        y = smaller(row + (top + 4 * (part >> 1 & 3)), splat_i32(level.height - 1))
        put(view.work + INDICES, y * level.width + x + first)
        gather_words(view, view.work + (SPARE if sample else WORDS))
        if sample:
            put(view.work + INDICES, i32(view.work + INDICES) + sample * plane)
            gather_words(view, view.work + WORDS)
        else:
            for word in range(view.work, view.work + word_count(view) * ROW, ROW):
                put(word + SPARE, _predictor(i32(word + WORDS)))
        bits += _packed_bits(view)
    blocks = max((bits + 8 * BLOCK_BYTES - 1) // (8 * BLOCK_BYTES), (1 << view.tile_shift) // BEST_RATIO)
    cell_x, cell_y = cell_of(view, left, top)
    poke_16(
        view.tile_blocks + 2 * (block_of(view, level, slice_index, cell_x, cell_y) >> view.tile_shift), blocks
    )


@inner_kernel
def measure_rectangle(
    view: Any, level: int, slice_index: int, x: int, y: int, width: int, height: int
) -> None:
    """Brings the sizes of the tiles that it touches up to date."""
    if level < view.lossless_levels:
        for top in range(y - y % COMPRESSION_TILE, y + height, COMPRESSION_TILE):
            for left in range(x - x % COMPRESSION_TILE, x + width, COMPRESSION_TILE):
                _measure_tile(view, level_at(view.level_table, level), slice_index, left, top)
