"""The distinct 64-byte blocks of the GPU's memory that one operation touches.

A losslessly compressed tile keeps its place and uses only its first blocks, so its cells share them.
"""

from typing import Any

from sim.execute.kernels.lanes import as_i32, i32, larger, select, splat_32, splat_i32, u32
from sim.execute.kernels.raw import lowest_bit, peek_i32, peek_i64, peek_u16, peek_u32, poke_32, poke_64
from sim.execute.kernels.state import LANES
from sim.execute.kernels.texturing.state import (
    BLOCK_BYTES,
    BLOCK_SET,
    BLOCK_SLOTS,
    BLOCKS,
    CORNER_CELL,
    CORNER_MASKS,
    CORNER_SLICE,
    CORNER_X,
    CORNER_Y,
    FIRST_TEXEL,
    HEIGHT,
    INDICES,
    LEVELS,
    METADATA_BYTES,
    NEAR_SLOTS,
    ROW,
    SAMPLE,
    WIDTH,
    footprint_at,
    level_at,
)
from sim.execute.kernels.texturing.texels import put
from sim.jit import inlined_kernel, inner_kernel

_STAMP_STEP = 1 << 32
_GOLDEN_RATIO = 0x9E3779B1


@inlined_kernel
def begin_footprint(view: Any) -> Any:
    footprint = footprint_at(view.work, 0)
    footprint.stamp += _STAMP_STEP
    footprint.block_count = footprint.cells = footprint.moved = footprint.passes = footprint.taps = 0
    footprint.last_metadata = -1
    return footprint


@inlined_kernel
def _add_block(work: int, block: int) -> None:
    footprint = footprint_at(work, 0)
    slot, entry = block * _GOLDEN_RATIO >> 24 & (NEAR_SLOTS - 1), footprint.stamp | block
    while True:
        place = work + BLOCK_SET + 8 * (slot & (BLOCK_SLOTS - 1))
        difference = peek_i64(place) ^ entry
        # Whether the slot is free or has this block is hard to foresee, so no branch asks.
        if (difference == 0) | (difference >= _STAMP_STEP):
            break
        slot += block * _GOLDEN_RATIO >> 10 | 1
    poke_64(place, entry)
    poke_32(work + BLOCKS + 4 * footprint.block_count, block)
    footprint.block_count += difference != 0


@inlined_kernel
def _spread(bits: int) -> int:
    pairs = (bits | bits << 2) & 0x33
    return (pairs | pairs << 1) & 0x55


@inlined_kernel
def cell_of(view: Any, x: int, y: int) -> tuple[int, int]:
    return x * view.cell_x_multiplier >> view.cell_x_shift, y * view.cell_y_multiplier >> view.cell_y_shift


@inlined_kernel
def block_of(view: Any, level: Any, slice_index: int, cell_x: int, cell_y: int) -> int:
    """Before compression. Texels are in Morton order with x first, so y comes next after a wide cell."""
    shift, within = level.page_shift, (1 << level.page_shift) - 1
    page = (cell_y >> shift) * level.pages_across + (cell_x >> shift)
    morton = _spread(cell_x & within) << view.is_cell_wide | _spread(cell_y & within) << (
        1 - view.is_cell_wide
    )
    return int(level.first_block + slice_index * level.slice_blocks + (page << 2 * shift) + morton)


@inlined_kernel
def offset_of(view: Any, slice_index: int, x: int, y: int) -> int:
    """In bytes, of a texel of the first level, in a texture that is not compressed in any way."""
    cell_x, cell_y = cell_of(view, x, y)
    x, y = x - (cell_x << view.cell_x_shift), y - (cell_y << view.cell_y_shift)
    texel = _spread(x) | _spread(y) << 1 if view.cell_y_shift else x
    block = view.plane_block + block_of(view, level_at(view.level_table, 0), slice_index, cell_x, cell_y)
    return int(block * BLOCK_BYTES + (texel << view.texel_shift))


@inlined_kernel
def _note_cell(view: Any, level_index: int, slice_index: int, cell_x: int, cell_y: int) -> None:
    footprint = footprint_at(view.work, 0)
    block = block_of(view, level_at(view.level_table, level_index), slice_index, cell_x, cell_y)
    footprint.cells += 1
    if level_index < view.lossless_levels:
        shift = view.tile_shift
        tile = block >> shift
        used = peek_u16(view.tile_blocks + 2 * tile)
        block = (tile << shift) + ((block - (tile << shift)) * used >> shift)
        footprint.moved += (used * BLOCK_BYTES + METADATA_BYTES) << 8 >> shift
        metadata = view.metadata_block + tile * METADATA_BYTES // BLOCK_BYTES
        if metadata != footprint.last_metadata:
            footprint.last_metadata = metadata
            _add_block(view.work, metadata)
    else:
        footprint.moved += BLOCK_BYTES << 8
    _add_block(view.work, view.plane_block + block)


@inner_kernel
def note_cells(
    view: Any, level: int, slice_index: int, first: tuple[int, int], last: tuple[int, int]
) -> None:
    """A rectangle of up to MAX_BLOCKS / 2 cells."""
    for cell_y in range(first[1], last[1] + 1):
        for cell_x in range(first[0], last[0] + 1):
            _note_cell(view, level, slice_index, cell_x, cell_y)


@inner_kernel
def enter_levels(view: Any, mask: int) -> None:
    """Works out WIDTH, HEIGHT and FIRST_TEXEL from LEVELS, which must exist for the lanes of `mask`."""
    work, base = view.work, level_at(view.level_table, 0)
    levels, first = i32(work + LEVELS), splat_32(0)
    put(work + WIDTH, larger(splat_i32(base.width) >> (levels & 31), splat_i32(1)))
    put(work + HEIGHT, larger(splat_i32(base.height) >> (levels & 31), splat_i32(1)))
    while mask:
        level = peek_i32(work + LEVELS + 4 * lowest_bit(mask))
        lanes = levels == level
        first = select(lanes, splat_32(level_at(view.level_table, level).first_texel), first)
        mask &= ~lanes
    put(work + FIRST_TEXEL, first)


@inlined_kernel
def locate_corner(view: Any, corner: int, mask: int) -> Any:
    """Works out INDICES, which it gives, and a number for each cell. Other lanes get texel 0."""
    work, row = view.work, view.work + corner * ROW
    x, y, width, height = u32(row + CORNER_X), u32(row + CORNER_Y), u32(work + WIDTH), u32(work + HEIGHT)
    plane = u32(row + CORNER_SLICE)
    if view.samples > 1:
        plane = plane * view.samples + (u32(work + SAMPLE) & (view.samples - 1))
    first, top = u32(work + FIRST_TEXEL), plane * height
    indices = select(mask, first + (top + y) * width + x, splat_32(0))
    put(work + INDICES, indices)
    if view.is_block_compressed:
        x, y = x * view.cell_x_multiplier, y * view.cell_y_multiplier
    put(row + CORNER_CELL, first + (top + (y >> view.cell_y_shift)) * width + (x >> view.cell_x_shift))
    return as_i32(indices)


@inner_kernel
def note_corners(view: Any, corners: int) -> None:
    """Notes each distinct cell of the lanes in CORNER_MASKS, which were located."""
    work, cells = view.work, view.work + CORNER_CELL
    first, second, third, fourth = u32(cells), u32(cells + ROW), u32(cells + 2 * ROW), u32(cells + 3 * ROW)
    upper, lower, masks = peek_u32(work + CORNER_MASKS), 0, work + CORNER_MASKS
    if corners > 1:
        upper |= peek_u32(masks + 4) << LANES
    if corners > 2:
        lower = peek_u32(masks + 8) | peek_u32(masks + 12) << LANES
    while upper | lower:
        # The corners' rows follow one another.
        own = work + 4 * (lowest_bit(upper) + lowest_bit(lower) * (upper == 0))
        cell = peek_u32(own + CORNER_CELL)
        upper &= ~((first == cell) | (second == cell) << LANES)
        lower &= ~((third == cell) | (fourth == cell) << LANES)
        cell_x, cell_y = cell_of(view, peek_u32(own + CORNER_X), peek_u32(own + CORNER_Y))
        level = peek_u32(work + LEVELS + (own - work) % ROW)
        _note_cell(view, level, peek_u32(own + CORNER_SLICE), cell_x, cell_y)
