"""Moves 32 texels between the host's memory, rows of their words, and rows of the values that shaders see."""

from typing import Any

from sim.execute.kernels import gathers
from sim.execute.kernels.lanes import (
    as_f32,
    as_i32,
    as_u32,
    f32,
    fitting_i32,
    fma,
    from_half,
    i32,
    lane_numbers,
    larger,
    permutation,
    rint,
    select,
    smaller,
    splat_32,
    splat_f32,
    splat_i32,
    to_f32,
    to_half,
    u32,
    write,
)
from sim.execute.kernels.raw import lowest_bit, peek_u32, poke_8, poke_16, poke_32, prefetch
from sim.execute.kernels.state import ALL_LANES, LANES
from sim.execute.kernels.texturing.state import (
    INDICES,
    ROW,
    SPARE,
    SRGB_DROPPED_BITS,
    SRGB_LEAST_BITS,
    WORDS,
    Channel,
    channel_at,
    descriptor_at,
)
from sim.jit import inlined_kernel, inner_kernel

_HALF_REBIAS = 112 << 23  # gives a float the exponent field of a half
_LEAST_NORMAL_HALF = 2.0**-14
_LARGEST_SHARED = 511 * 2.0**7
_INFINITY = float("inf")
SPARE_BYTES = 8  # after a table or a texture: whole words are read, and a texel's neighbour with it
_AHEAD_BYTES = 128
_first_of_eight = permutation(lambda lane: lane & ~7)


@inlined_kernel
def put(row: int, values: Any) -> None:
    write(row, values, ALL_LANES)


@inlined_kernel
def clamp(values: Any, low: float, high: float) -> Any:
    """NaN gives `low`."""
    return smaller(larger(values, splat_f32(low)), splat_f32(high))


@inner_kernel
def _look_up(into: int, table: int, indices: int, shift: int) -> None:
    """Reads a whole word whatever the size of an entry."""
    # The host scales an index by a constant for nothing.
    if shift == 2:
        gathers.gather_1(into, table, indices, 2)
    else:
        gathers.gather_1(into, table, indices, shift)


@inlined_kernel
def word_count(view: Any) -> int:
    return int(((1 << view.texel_shift) + 3) >> 2)


@inlined_kernel
def _look_ahead(view: Any) -> None:
    """Work moves to the right, on more rows at once than the host foresees. One lane of each quad asks."""
    for quad in range(LANES // 4):
        index = peek_u32(view.work + INDICES + 16 * quad + 8 * (quad & 1))
        prefetch(view.host + (index << view.texel_shift) + _AHEAD_BYTES)


@inner_kernel
def gather_neighbours(view: Any, into: int, count: int) -> None:
    """Reads the texels at INDICES, which must exist. If `count` is 2, also those after them in memory."""
    host, shift, indices = view.host, view.texel_shift, view.work + INDICES
    _look_ahead(view)
    if count << shift <= 4:
        _look_up(into, host, indices, shift)
        if count == 2:
            put(into + ROW, u32(into) >> (8 << shift))
    elif count << shift == 8:
        gathers.gather_2(into, host, indices, shift)
    else:
        gathers.gather_4(into, host, indices, shift)


@inner_kernel
def gather_words(view: Any, into: int) -> None:
    """Reads the texels at INDICES, which must exist, and which often lie side by side."""
    host, shift, indices = view.host, view.texel_shift, view.work + INDICES
    if shift < 2 or (i32(indices) - _first_of_eight(i32(indices)) == lane_numbers(0) & 7) != ALL_LANES:
        gather_neighbours(view, into, 1)
    elif shift == 2:
        gathers.gather_eights_1(into, host, indices, 2)
    elif shift == 3:
        gathers.gather_eights_2(into, host, indices, 3)
    else:
        gathers.gather_eights_4(into, host, indices, 4)


@inner_kernel
def scatter_words(view: Any, mask: int) -> None:
    """Writes WORDS to the texels at INDICES."""
    host, shift, work, words = view.host, view.texel_shift, view.work, word_count(view)
    start = peek_u32(work + INDICES)
    if shift >= 2 and (i32(work + INDICES) == lane_numbers(start)) & mask == ALL_LANES:
        if shift == 2:
            gathers.interleave_1(host + 4 * start, work + WORDS)
        elif shift == 3:
            gathers.interleave_2(host + 8 * start, work + WORDS)
        else:
            gathers.interleave_4(host + 16 * start, work + WORDS)
        return
    while mask:
        lane = 4 * lowest_bit(mask)
        mask &= mask - 1
        place, first = host + (peek_u32(work + INDICES + lane) << shift), peek_u32(work + WORDS + lane)
        if shift == 2:
            poke_32(place, first)
        elif shift == 0:
            poke_8(place, first)
        elif shift == 1:
            poke_16(place, first)
        else:
            for word in range(words):
                poke_32(place + 4 * word, peek_u32(work + WORDS + word * ROW + lane))


@inlined_kernel
def _normalize(channel: Any, integers: Any) -> Any:
    return fma(to_f32(integers), splat_f32(channel.scale), to_f32(integers) * channel.scale_rest)


@inlined_kernel
def _field(channel: Any, word_rows: int) -> Any:
    return u32(word_rows + channel.word) >> channel.shift & (1 << channel.bits) - 1


@inlined_kernel
def decode_fraction(channel: Any, word_rows: int) -> Any:
    """Of a channel that is UNORM."""
    return _normalize(channel, as_i32(_field(channel, word_rows)))


@inlined_kernel
def decode_small_float(channel: Any, word_rows: int) -> Any:
    """Of a channel that is HALF or SMALL_FLOAT."""
    return from_half(_field(channel, word_rows) << max(15 - channel.bits, 0))


@inlined_kernel
def decode(view: Any, channel: Any, word_rows: int) -> Any:
    """One channel's values, typed as floats even if they are integers."""
    if channel.kind != Channel.SRGB:
        return decode_linear(channel, word_rows)
    put(view.work + SPARE, _field(channel, word_rows))
    _look_up(view.work + SPARE, view.srgb_to_linear, view.work + SPARE, 2)
    return f32(view.work + SPARE)


@inlined_kernel
def decode_linear(channel: Any, word_rows: int) -> Any:
    """Of a channel that is not SRGB."""
    kind, bits, field = channel.kind, channel.bits, _field(channel, word_rows)
    if kind == Channel.UNORM:
        return decode_fraction(channel, word_rows)
    if kind == Channel.HALF or kind == Channel.SMALL_FLOAT:
        return decode_small_float(channel, word_rows)
    if kind == Channel.MISSING:
        return as_f32(splat_32(channel.default))
    if kind == Channel.SHARED_EXPONENT:
        return to_f32(as_i32(field)) * as_f32((u32(word_rows + channel.word) >> 27) + (127 - 24) << 23)
    signed = as_i32(field << (32 - bits)) >> (32 - bits)
    if kind == Channel.SNORM:
        return larger(_normalize(channel, signed), splat_f32(-1))
    return as_f32(signed) if kind == Channel.SINT else as_f32(field)


@inner_kernel
def unpack(view: Any, rows: int, row_bytes: int) -> None:
    """From WORDS to four rows of values, or to one for depth and stencil."""
    for index in range(4 if view.is_color else 1):
        put(rows + index * row_bytes, decode(view, channel_at(view.channel_table, index), view.work + WORDS))


@inlined_kernel
def _to_small_float(values: Any, bits: int) -> Any:
    dropped, infinity = 28 - bits, 31 << (bits - 5)
    size = clamp(values, 0, 65536)
    scaled = as_u32(size) - _HALF_REBIAS
    normal = scaled + (scaled >> dropped & 1) + ((1 << (dropped - 1)) - 1) >> dropped
    steps = rint(smaller(size, splat_f32(_LEAST_NORMAL_HALF)) * (1 << (bits + 9)))
    rounded = select(size < _LEAST_NORMAL_HALF, as_u32(fitting_i32(steps)), normal)
    finite = select(values == _INFINITY, splat_32(infinity), smaller(rounded, splat_32(infinity - 1)))
    return select(values == values, finite, splat_32(infinity + 1))


@inlined_kernel
def _shared_exponent(rows: int, row_bytes: int) -> Any:
    greatest = splat_f32(2.0**-16)
    for index in range(3):
        greatest = larger(clamp(f32(rows + index * row_bytes), 0, _LARGEST_SHARED), greatest)
    # Half of the last of nine bits, so that a mantissa that rounds up to 512 takes the next exponent.
    return (as_i32(greatest) + (1 << 14) >> 23) - (127 - 16)


@inner_kernel
def pack(view: Any, rows: int, row_bytes: int) -> None:
    """From rows of values to WORDS. Values are clamped to the format's range and rounded to nearest."""
    words = view.work + WORDS
    for word in range(word_count(view)):
        put(words + word * ROW, splat_32(0))
    for index in range(4):
        channel, row = channel_at(view.channel_table, index), rows + index * row_bytes
        kind, top = channel.kind, (1 << channel.bits) - 1
        if kind == Channel.MISSING:
            continue
        if kind == Channel.UNORM:
            field = fitting_i32(rint(clamp(f32(row), 0, 1) * top))
        elif kind == Channel.HALF:
            field = as_i32(to_half(f32(row)))
        elif kind == Channel.SRGB:
            least, spare = splat_i32(SRGB_LEAST_BITS), view.work + SPARE
            put(spare, larger(as_i32(clamp(f32(row), 0, 1)), least) - least >> SRGB_DROPPED_BITS)
            _look_up(spare, view.linear_to_srgb, spare, 0)
            field = i32(spare)
        elif kind == Channel.SNORM:
            number = select(f32(row) == f32(row), f32(row), splat_f32(0))
            field = fitting_i32(rint(clamp(number, -1, 1) * (top >> 1)))
        elif kind == Channel.SMALL_FLOAT:
            field = as_i32(_to_small_float(f32(row), channel.bits))
        elif kind == Channel.SHARED_EXPONENT:
            exponent = _shared_exponent(rows, row_bytes)
            scale = as_f32(splat_i32(127 + 24) - exponent << 23)
            field = fitting_i32(clamp(f32(row), 0, _LARGEST_SHARED) * scale + 0.5)
            put(words, i32(words) | exponent << 27)
        elif kind == Channel.SINT:
            field = larger(smaller(i32(row), splat_i32(top >> 1)), splat_i32(~(top >> 1)))
        else:
            field = as_i32(smaller(u32(row), splat_32(top)))
        put(words + channel.word, i32(words + channel.word) | (field & top) << channel.shift)


@inlined_kernel
def read_texels(view: Any, rows: int, row_bytes: int) -> None:
    """The values of the texels at INDICES."""
    gather_words(view, view.work + WORDS)
    unpack(view, rows, row_bytes)


@inlined_kernel
def round_color(descriptor: int, rows: int, row_bytes: int) -> None:
    """Leaves in the rows what would be read back after storing them."""
    view = descriptor_at(descriptor, 0)
    pack(view, rows, row_bytes)
    unpack(view, rows, row_bytes)
