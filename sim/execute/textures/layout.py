"""Where a texture's texels lie, on the host and on the GPU.

The GPU's layout follows Mesa's description of it: Morton order within pages of 16 KiB, and smaller pages for
levels that would not fill one. The order of levels, slices and metadata is our own.
"""

import numpy as np

from scenarios.frozen import frozen
from scenarios.model.formats import FORMATS, PixelFormat
from sim.execute.kernels.texturing.state import BLOCK_BYTES, COMPRESSION_TILE, LEVEL, METADATA_BYTES
from sim.execute.textures.lossless import why_never_lossless
from sim.trace import Table
from sim.workload.textures import ONE_ROW_TYPES, Texture

_FULL_PAGE_SHIFT = 4


@frozen
class PlaneLayout:
    """A texture is one plane, unless it has both depth and stencil."""

    format: PixelFormat
    levels: Table
    texels: int
    cell: tuple[int, int]  # the width and height of the texels in one block
    is_cell_wide: bool
    tile_shift: int
    compressible_levels: int
    tiles: int
    first_block: int
    metadata_block: int
    end_block: int


def lay_out(texture: Texture) -> list[PlaneLayout]:
    if not (texture.format.has_depth and texture.format.has_stencil):
        return [_lay_out_plane(texture, texture.format, 0)]
    depth = _lay_out_plane(texture, FORMATS["depth32Float"], 0)
    return [depth, _lay_out_plane(texture, FORMATS["stencil8"], depth.end_block)]


def _lay_out_plane(texture: Texture, pixel_format: PixelFormat, first_block: int) -> PlaneLayout:
    elements = BLOCK_BYTES // (pixel_format.block_bytes * texture.samples)
    down = 1 if texture.type in ONE_ROW_TYPES else 1 << (elements.bit_length() - 1) // 2
    cell = (elements // down * pixel_format.block_width, down * pixel_format.block_height)
    tile_blocks = COMPRESSION_TILE**2 // elements
    can_compress = why_never_lossless(texture) is None
    rows, texels, blocks, compressible_levels, tiles = [], 0, 0, 0, 0
    for level in range(texture.levels):
        width, height, depth = (max(size >> level, 1) for size in texture.size)
        slices = depth * texture.slices
        is_compressible = can_compress and min(width, height) >= COMPRESSION_TILE
        grain = COMPRESSION_TILE if is_compressible else 1
        cells = [
            _divide_up(_divide_up(size, grain) * grain, side)
            for size, side in zip((width, height), cell, strict=True)
        ]
        page_shift = min((min(cells) - 1).bit_length(), _FULL_PAGE_SHIFT)
        pages_across, pages_down = (_divide_up(count, 1 << page_shift) for count in cells)
        slice_blocks = pages_across * pages_down << 2 * page_shift
        rows.append((width, height, slices, texels, blocks, slice_blocks, page_shift, pages_across))
        texels += width * height * slices * texture.samples
        blocks += slice_blocks * slices
        if is_compressible:
            compressible_levels, tiles = level + 1, blocks // tile_blocks
    return PlaneLayout(
        pixel_format,
        np.array(rows, LEVEL),
        texels,
        cell,
        is_cell_wide=elements > down * down,
        tile_shift=tile_blocks.bit_length() - 1,
        compressible_levels=compressible_levels,
        tiles=tiles,
        first_block=first_block,
        metadata_block=first_block + blocks,
        end_block=first_block + blocks + _divide_up(tiles * METADATA_BYTES, BLOCK_BYTES),
    )


def _divide_up(size: int, part: int) -> int:
    return -(-size // part)
