"""The fragment stage: each tile is loaded, rasterised, shaded and stored, as one workgroup."""

from typing import Any

from sim.execute.kernels.events import Event, notify
from sim.execute.kernels.raw import peek_i32, peek_i64, prefetch
from sim.execute.kernels.state import MACHINE
from sim.execute.render.kernels.actions import load_attachments, round_colors, store_attachments
from sim.execute.render.kernels.core import end_stretch
from sim.execute.render.kernels.layout import CORNER, FRAME, NONE, PRIMITIVE, draw_at, primitive_at, state_at
from sim.execute.render.kernels.stretches import work_for
from sim.execute.render.kernels.visibility import drain_queue, flush, rasterize
from sim.jit import entry_kernel, inlined_kernel, separate_kernel

_ENTRIES_AHEAD = 4
_PRIMITIVE_BYTES, _CORNERS_BYTES = PRIMITIVE.itemsize, 4 * CORNER.itemsize


@inlined_kernel
def _look_ahead(frame: Any, entry: int, last_entry: int) -> None:
    """A tile's primitives lie far apart. Their rows are asked for first, since those lead to the vertices."""
    far = peek_i32(frame.entries + 4 * min(entry + 2 * _ENTRIES_AHEAD, last_entry))
    _prefetch_ends(frame.primitives + far * _PRIMITIVE_BYTES, _PRIMITIVE_BYTES)
    _prefetch_ends(frame.corners + far * _CORNERS_BYTES, _CORNERS_BYTES)
    near = primitive_at(
        frame.primitives, peek_i32(frame.entries + 4 * min(entry + _ENTRIES_AHEAD, last_entry))
    )
    vertex_bytes = 4 * state_at(draw_at(frame.draws, near.draw).state, 0).output_words
    for vertex in (near.a, near.b, near.c):
        _prefetch_ends(frame.parameters + vertex, vertex_bytes)


@inlined_kernel
def _prefetch_ends(address: int, size_bytes: int) -> None:
    prefetch(address)
    prefetch(address + size_bytes - 1)


@inlined_kernel
def _draw_primitives(machine: Any, frame: Any, end_entry: int, end_draw: int) -> None:
    current = NONE
    for entry in range(frame.next_entry, end_entry):
        _look_ahead(frame, entry, end_entry - 1)
        index = peek_i32(frame.entries + 4 * entry)
        owner = primitive_at(frame.primitives, index).draw
        if owner >= end_draw:
            break
        draw = draw_at(frame.draws, owner)
        if owner != current:
            drain_queue(machine, frame)
            current, draw.first_entry = owner, entry
        draw.end_entry = frame.next_entry = entry + 1
        rasterize(machine, frame, index)
    drain_queue(machine, frame)
    flush(machine, frame, 1)


@inlined_kernel
def _charge_unshaded(machine: Any, frame: Any, entry: int, end_entry: int) -> None:
    while entry < end_entry:
        owner = primitive_at(frame.primitives, peek_i32(frame.entries + 4 * entry)).draw
        draw = draw_at(frame.draws, owner)
        if draw.first_entry < draw.end_entry or draw.quads:
            work_for(machine, frame, owner)
        entry = draw.end_entry


@separate_kernel(MACHINE, FRAME)
def _run_part(machine: Any, frame: Any, tile: int, first_draw: int, end_draw: int) -> None:
    first_entry = peek_i64(frame.tile_ends + 8 * (tile - 1)) if tile else 0
    end_entry = peek_i64(frame.tile_ends + 8 * tile)
    frame.stretch_draw, frame.first_turn = NONE, frame.last_turn
    frame.has_shaded_in_order = 0
    if first_draw == 0:
        frame.x = tile % frame.tiles_across * frame.tile_width
        frame.y = tile % frame.layer_tiles // frame.tiles_across * frame.tile_height
        frame.layer = tile // frame.layer_tiles
        frame.next_entry, frame.quads_until_feedback = first_entry, 0
        load_attachments(machine, frame)
    elif frame.has_raw_colors:
        round_colors(frame)
    _draw_primitives(machine, frame, end_entry, end_draw)
    if frame.status:
        return
    _charge_unshaded(machine, frame, first_entry, frame.next_entry)
    if end_draw == frame.draw_count:
        store_attachments(machine, frame)
        notify(machine, Event.TILE, frame.tile, frame.x, frame.y, frame.layer)
        end_stretch(machine, 1)
    elif frame.stretch_draw != NONE:
        end_stretch(machine, 0)


@entry_kernel()
def run_tiles(machines: Any, frames: Any, tiles: Any, first_draw: int, end_draw: int) -> None:
    """Some of the draws, with the load actions if they are the first and the store actions if the last.

    Stops at a fault, which is left in the frame's `status`.
    """
    for tile in tiles:
        if not frames[0].status:
            _run_part(machines[0], frames[0], tile, first_draw, end_draw)
