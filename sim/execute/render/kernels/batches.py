"""The vertex stage: each batch is assembled, shaded, culled and binned, as one workgroup."""

from typing import Any

from sim.execute.kernels.events import Event, notify
from sim.execute.kernels.lanes import u32, write
from sim.execute.kernels.recorder import begin_stretch, count
from sim.execute.kernels.rows import command_at
from sim.execute.kernels.state import ALL_LANES, LANES, Status
from sim.execute.render.kernels.assembly import assemble_batch
from sim.execute.render.kernels.clipping import classify
from sim.execute.render.kernels.core import end_stretch, record_range, run_group
from sim.execute.render.kernels.fetch import fetch_inputs
from sim.execute.render.kernels.layout import (
    ENTRY_BYTES,
    NONE,
    ROW_BYTES,
    TILE_LISTS_START,
    draw_at,
    state_at,
    vertex_at,
)
from sim.execute.render.kernels.primitives import set_up_primitives
from sim.jit import entry_kernel, inlined_kernel
from sim.trace import Access, Statistic

_BATCHES_BETWEEN_PAUSES = 256


@inlined_kernel
def _shade_vertices(machine: Any, frame: Any, draw: Any) -> None:
    command, state = command_at(machine.commands, frame.draw), state_at(draw.state, 0)
    for first in range(0, frame.batch_vertices, LANES):
        lanes = min(frame.batch_vertices - first, LANES)
        fetch_inputs(machine, frame, command.inputs, first, lanes)
        if frame.status:
            return
        status = run_group(machine, (1 << lanes) - 1, 0)
        if status != Status.FINISHED:
            frame.status, frame.fault_element = status, first + machine.fault_lane
            return
        notify(machine, Event.VERTICES, frame.vertex_ids + 4 * first, frame.instance_ids + 4 * first, 0, 0)
        outputs = frame.batch_outputs + first * 4 * state.output_words
        for place in range(0, state.output_words * ROW_BYTES, ROW_BYTES):
            write(outputs + place, u32(command.outputs + place), ALL_LANES)
        for lane in range(lanes):
            vertex = vertex_at(frame.vertices, first + lane)
            vertex.outputs, vertex.stored = outputs + 4 * lane, NONE
            classify(draw, state, vertex)
        frame.most_groups = max(frame.most_groups, first // LANES + 1)
    count(machine, Statistic.VS_INVOCATIONS, frame.batch_vertices)


@inlined_kernel
def _bin_primitives(machine: Any, frame: Any, draw: Any) -> None:
    first_byte, first_entry = frame.parameter_bytes, frame.entry_count
    set_up_primitives(machine, frame)
    block_bytes, list_bytes = (
        frame.parameter_bytes - first_byte,
        (frame.entry_count - first_entry) * ENTRY_BYTES,
    )
    region, lists = draw.vertex_parameters, TILE_LISTS_START + first_entry * ENTRY_BYTES
    record_range(machine, region, Access.EMIT.value, first_byte, block_bytes)
    record_range(machine, region, Access.EMIT.value, lists, list_bytes)
    count(machine, Statistic.PARAMETER_BYTES, block_bytes + list_bytes)
    count(machine, Statistic.PARAMETER_BLOCK_BYTES, block_bytes)


@entry_kernel()
def run_batches(machines: Any, frames: Any) -> bool:
    """Runs a few, or until a fault or a table's room ends. True if the parameter buffer has overflowed."""
    machine, frame = machines[0], frames[0]
    for _ in range(_BATCHES_BETWEEN_PAUSES):
        if frame.draw == frame.end_draw:
            break
        if frame.parameter_bytes + frame.entry_count * ENTRY_BYTES >= frame.parameter_limit:
            return True
        if frame.parameter_bytes > frame.parameter_room or frame.primitive_count > frame.primitive_room:
            break
        draw = draw_at(frame.draws, frame.draw)
        begin_stretch(machine, frame.draw)
        assemble_batch(machine, frame, draw)
        _shade_vertices(machine, frame, draw)
        if frame.status:
            break
        _bin_primitives(machine, frame, draw)
        end_stretch(machine, 1)
        if frame.instance == draw.instances:
            count(machine, Statistic.VERTICES, draw.count * draw.instances)
            frame.draw, frame.instance = frame.draw + 1, 0
    return False


@entry_kernel()
def bin_mesh(machines: Any, frames: Any) -> None:
    """Ends a mesh workgroup. Its vertices and primitives have been put in the place of a batch's."""
    machine, frame = machines[0], frames[0]
    draw = draw_at(frame.draws, frame.draw)
    state = state_at(draw.state, 0)
    for index in range(frame.batch_vertices):
        vertex, lane = vertex_at(frame.vertices, index), index % LANES
        vertex.outputs = frame.batch_outputs + 4 * ((index - lane) * state.output_words + lane)
        vertex.stored = NONE
        classify(draw, state, vertex)
    _bin_primitives(machine, frame, draw)
    end_stretch(machine, 1)
