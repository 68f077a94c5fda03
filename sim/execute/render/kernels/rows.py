"""Small views of a pass's working memory, and moves between a tile's planes and a SIMD group's rows."""

from typing import Any

from sim.execute.kernels.raw import lowest_bit, peek_i32, peek_i64, poke_32, poke_64
from sim.execute.kernels.state import ALL_LANES, LANES
from sim.execute.render.kernels.layout import ROW_BYTES, corner_at
from sim.jit import inlined_kernel, inner_kernel


@inlined_kernel
def corner_of(frame: Any, primitive: int, corner: int) -> Any:
    return corner_at(frame.corners, 4 * primitive + corner)


@inlined_kernel
def mask_at(masks: int, sample: int, row: int) -> int:
    """The address of one row's mask of columns."""
    return masks + 8 * (LANES * sample + row)


@inlined_kernel
def any_sample(frame: Any, masks: int, row: int) -> int:
    columns = 0
    for sample in range(frame.samples):
        columns |= peek_i64(mask_at(masks, sample, row))
    return columns


@inlined_kernel
def plane_of(frame: Any, plane: int, sample: int) -> int:
    return int(frame.tile + sample * frame.sample_bytes + plane)


@inner_kernel
def gather(frame: Any, plane: int, row: int, mask: int) -> None:
    """Reads the whole of each quad that has a lane in `mask`."""
    while mask:
        lane = lowest_bit(mask) & ~3
        mask &= ~(15 << lane)
        place = plane + peek_i32(frame.places + 4 * lane)
        poke_64(row + 4 * lane, peek_i64(place))
        poke_64(row + 4 * lane + 8, peek_i64(place + ROW_BYTES))


@inlined_kernel
def _write_quad(place: int, words: int) -> None:
    poke_64(place, peek_i64(words))
    poke_64(place + ROW_BYTES, peek_i64(words + 8))


@inner_kernel
def scatter(frame: Any, plane: int, row: int, mask: int) -> None:
    places = frame.places
    if mask == ALL_LANES:
        for lane in range(0, LANES, 4):
            _write_quad(plane + peek_i32(places + 4 * lane), row + 4 * lane)
        return
    while mask:
        lane = lowest_bit(mask)
        place = plane + peek_i32(places + 4 * lane)
        if lane & 3 == 0 and mask >> lane & 15 == 15:
            _write_quad(place, row + 4 * lane)
            mask ^= 15 << lane
        else:
            poke_32(place, peek_i32(row + 4 * lane))
            mask &= mask - 1
