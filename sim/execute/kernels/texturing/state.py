"""Descriptors of texture views, and the working memory in which the texture kernels pass rows of lanes."""

from enum import IntEnum

from sim.execute.kernels.raw import row_reader
from sim.execute.kernels.records import record_of
from sim.execute.kernels.state import LANES, REGISTER_BYTES

ROW = REGISTER_BYTES
BLOCK_BYTES = 64
COMPRESSION_TILE = 16  # texels along each side
METADATA_BYTES = 8  # of a compression tile: one for each 8x4 texels
MAX_TAPS = 16

# sRGB is encoded by a table of the top bits of a float. Anything below its first entry encodes as zero.
SRGB_LEAST_BITS = (127 - 13) << 23
SRGB_DROPPED_BITS = 13


class Channel(IntEnum):
    MISSING = 0
    UNORM = 1
    SRGB = 2
    SNORM = 3
    HALF = 4
    SMALL_FLOAT = 5  # 11 or 10 bits, with no sign
    SHARED_EXPONENT = 6
    WORD = 7  # 32 bits of any type
    UINT = 8
    SINT = 9


# `word` is the offset of its row among a texel's words. A missing channel reads as the bits `default`.
# A normalised one is scaled by the sum of `scale` and `scale_rest`, which rounds as dividing would.
CHANNEL = record_of("kind bits word shift default", scale="f4", scale_rest="f4")
# The host holds a level as [slice, sample, row, column], from `first_texel` on. The GPU holds slices of
# pages. A page is 2^page_shift cells along each side, and a cell is the rectangle of texels in one block.
LEVEL = record_of("width height slices first_texel first_block slice_blocks page_shift pages_across")
# A texel's cell is (x * cell_x_multiplier >> cell_x_shift, ...). A compression tile is 2^tile_shift blocks,
# of which `tile_blocks` (a table of 16-bit numbers) says how many are used. Blocks count from `plane_block`.
# `swizzle` is 0, or has four bits for each channel: 8 plus its TextureSwizzle.
DESCRIPTOR = record_of("""
        type levels samples level_table host texel_shift channel_table is_integer is_color one swizzle
        cell_x_multiplier cell_x_shift cell_y_multiplier cell_y_shift is_cell_wide plane_block
        is_block_compressed lossless_levels tile_shift tile_blocks metadata_block
        srgb_to_linear linear_to_srgb work
    """)
# What one operation has done so far. A slot of the set of its blocks is in use if it has the current `stamp`.
# `moved` is the share of the cells' bytes that is left after compression, in 256ths of a byte.
FOOTPRINT = record_of("stamp block_count last_metadata cells moved passes taps")

channel_at = row_reader(CHANNEL)
level_at = row_reader(LEVEL)
descriptor_at = row_reader(DESCRIPTOR)
footprint_at = row_reader(FOOTPRINT)

# Each lane of each tap can touch four blocks and their metadata, in two levels.
MAX_BLOCKS = MAX_TAPS * LANES * 4 * 2 * 2
BLOCK_SLOTS = 2 * MAX_BLOCKS
NEAR_SLOTS = 256  # where a search starts, so that the usual few blocks stay in the host's cache

# Offsets into the working memory, which starts with the FOOTPRINT.
COORDINATES = ROW  # three, and then their gradients in x and in y
DETAIL = COORDINATES + 9 * ROW
TAP_COUNT = DETAIL + ROW
TAP_LINE = TAP_COUNT + ROW  # the long axis of a pixel's footprint
TAP = TAP_LINE + 2 * ROW  # the coordinates of the current tap
OFFSETS = TAP + 3 * ROW
REFERENCE = OFFSETS + ROW
SLICE = REFERENCE + ROW
SAMPLE = SLICE + ROW
LEVELS = SAMPLE + ROW
WIDTH = LEVELS + ROW
HEIGHT = WIDTH + ROW
FIRST_TEXEL = HEIGHT + ROW
WEIGHT = FIRST_TEXEL + ROW  # of the current tap and level
ENDS = WEIGHT + ROW  # the texels on either side, along each axis
SHARES = ENDS + 6 * ROW  # and their weights
CORNER_X = SHARES + 6 * ROW
CORNER_Y = CORNER_X + 4 * ROW
CORNER_SLICE = CORNER_Y + 4 * ROW
CORNER_WEIGHT = CORNER_SLICE + 4 * ROW
CORNER_CELL = CORNER_WEIGHT + 4 * ROW
CORNER_MASKS = CORNER_CELL + 4 * ROW  # 32 bits for each corner
INDICES = CORNER_MASKS + ROW
WORDS = INDICES + ROW  # up to four for each corner
TEXELS = WORDS + 16 * ROW
RESULTS = TEXELS + 4 * ROW
SPARE = RESULTS + 4 * ROW
BLOCKS = SPARE + 4 * ROW
BLOCK_SET = BLOCKS + 4 * MAX_BLOCKS
WORK_BYTES = BLOCK_SET + 8 * BLOCK_SLOTS
