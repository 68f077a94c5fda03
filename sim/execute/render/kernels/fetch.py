"""Gives a SIMD group of a vertex function its inputs."""

from typing import Any

from scenarios.model.metal import StepFunction
from sim.execute.kernels.lanes import from_half, i32, larger, splat_32, splat_f32, to_f32, u32, write
from sim.execute.kernels.raw import peek_i64, peek_u8, peek_u16, peek_u32, poke_32, poke_64
from sim.execute.kernels.state import ALL_LANES, LANES, MACHINE
from sim.execute.kernels.texturing.state import channel_at
from sim.execute.kernels.texturing.texels import decode_linear
from sim.execute.render.kernels.core import record_attribute
from sim.execute.render.kernels.layout import (
    FRAME,
    ROW_BYTES,
    VERTEX_OUT_OF_RANGE,
    VertexSource,
    draw_at,
    vertex_input_at,
)
from sim.jit import inlined_kernel, separate_kernel
from sim.trace import SEGMENT_BYTES


@inlined_kernel
def _element_of(frame: Any, draw: Any, attribute: Any, vertex: int) -> int:
    if attribute.step == StepFunction.PER_VERTEX:
        return int(peek_u32(frame.vertex_ids + 4 * vertex))
    if attribute.step == StepFunction.CONSTANT:
        return 0
    instance = peek_u32(frame.instance_ids + 4 * vertex) - draw.first_instance
    return int(draw.first_instance + instance // attribute.step_rate)


@inlined_kernel
def _locate(machine: Any, frame: Any, draw: Any, attribute: Any, first: int, lanes: int) -> bool:
    """Puts each lane's address in `frame.fetched`, and records the access. False if one is out of range."""
    size_bytes = attribute.components * attribute.component_bytes
    blocks, block_count, last_block = frame.fetched + 8 * LANES, 0, -1
    for lane in range(lanes):
        element = _element_of(frame, draw, attribute, first + lane)
        offset = attribute.offset_bytes + element * attribute.stride_bytes
        if offset < 0 or offset + size_bytes > attribute.size_bytes:
            frame.fault_element = element
            return False
        poke_64(frame.fetched + 8 * lane, attribute.host + offset)
        for block in range(offset // SEGMENT_BYTES, (offset + size_bytes - 1) // SEGMENT_BYTES + 1):
            if block != last_block:
                poke_32(blocks + 4 * block_count, block)
                block_count, last_block = block_count + 1, block
    record_attribute(machine, attribute.region, blocks, block_count)
    return True


@inlined_kernel
def _read_component(frame: Any, attribute: Any, component: int, lanes: int, row: int) -> None:
    size = attribute.component_bytes
    for lane in range(lanes):
        place = peek_i64(frame.fetched + 8 * lane) + component * size
        poke_32(
            row + 4 * lane, peek_u32(place) if size == 4 else peek_u16(place) if size == 2 else peek_u8(place)
        )
    if attribute.is_real:
        if size == 2:
            write(row, from_half(u32(row)), ALL_LANES)
        return
    if attribute.is_signed:
        write(row, i32(row) << (32 - 8 * size) >> (32 - 8 * size), ALL_LANES)
    if attribute.scale:
        value = (to_f32(i32(row)) if attribute.is_signed else to_f32(u32(row))) / attribute.scale
        write(row, larger(value, splat_f32(-1.0)) if attribute.is_normalized else value, ALL_LANES)


@inlined_kernel
def _unpack(frame: Any, attribute: Any, lanes: int, rows: int) -> None:
    for lane in range(lanes):
        poke_32(frame.packed + 4 * lane, peek_u32(peek_i64(frame.fetched + 8 * lane)))
    for component in range(attribute.words):
        value = decode_linear(channel_at(attribute.channel_table, component), frame.packed)
        write(rows + component * ROW_BYTES, value, ALL_LANES)


@separate_kernel(MACHINE, FRAME)
def fetch_inputs(machine: Any, frame: Any, inputs: int, first: int, lanes: int) -> None:
    """For the batch's vertices from `first` on, into the rows at `inputs`. It may set `frame.status`."""
    draw = draw_at(frame.draws, frame.draw)
    for index in range(draw.input_count):
        wanted = vertex_input_at(draw.inputs, index)
        row = inputs + wanted.word * ROW_BYTES
        if wanted.source == VertexSource.VERTEX_ID:
            write(row, u32(frame.vertex_ids + 4 * first), ALL_LANES)
        elif wanted.source == VertexSource.INSTANCE_ID:
            write(row, u32(frame.instance_ids + 4 * first), ALL_LANES)
        elif wanted.source == VertexSource.BASE_VERTEX:
            write(row, splat_32(draw.base_vertex), ALL_LANES)
        elif wanted.source == VertexSource.BASE_INSTANCE:
            write(row, splat_32(draw.first_instance), ALL_LANES)
        elif not _locate(machine, frame, draw, wanted, first, lanes):
            frame.status, frame.fault_input = VERTEX_OUT_OF_RANGE, index
            return
        elif wanted.channel_table:
            _unpack(frame, wanted, lanes, row)
        else:
            for component in range(wanted.words):
                place = row + component * ROW_BYTES
                if component < wanted.components:
                    _read_component(frame, wanted, component, lanes, place)
                elif wanted.is_real or wanted.scale:
                    write(place, splat_f32(1.0 if component == 3 else 0.0), ALL_LANES)
                else:
                    write(place, splat_32(1 if component == 3 else 0), ALL_LANES)
