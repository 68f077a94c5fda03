"""Packs a draw's quads into SIMD groups, runs its fragment function, and applies what that gives."""

from typing import Any

from sim.execute.kernels.events import Event, notify
from sim.execute.kernels.lanes import f32, splat_32, u32, write
from sim.execute.kernels.masks import quad_count
from sim.execute.kernels.raw import peek_i32, peek_i64, poke_32, poke_64, popcount
from sim.execute.kernels.recorder import count, tally
from sim.execute.kernels.rows import command_at, group_at
from sim.execute.kernels.state import ALL_LANES, LANES, MACHINE, Status
from sim.execute.render.kernels.blending import write_color
from sim.execute.render.kernels.core import run_group
from sim.execute.render.kernels.coverage import within_depth_range
from sim.execute.render.kernels.depth_stencil import run_tests
from sim.execute.render.kernels.interpolation import interpolate
from sim.execute.render.kernels.layout import (
    FRAME,
    NONE,
    QUAD,
    ROW_BYTES,
    Shading,
    draw_at,
    primitive_at,
    quad_at,
    state_at,
    target_at,
)
from sim.execute.render.kernels.ordering import join_line
from sim.execute.render.kernels.rows import gather, plane_of, scatter
from sim.execute.render.kernels.stretches import work_for
from sim.jit import inlined_kernel, separate_kernel
from sim.trace import Statistic, Tally

_GROUP_QUADS = LANES // 4
_QUAD_BYTES = QUAD.itemsize


@inlined_kernel
def _quads_before_overlap(quads: int, most: int) -> int:
    """Fragments of one sample must take effect in order, so they cannot share a SIMD group."""
    for later in range(1, most):
        quad = quad_at(quads, later)
        for earlier in range(later):
            if quad_at(quads, earlier).place == quad.place and quad_at(quads, earlier).mask & quad.mask:
                return later
    return most


@inlined_kernel
def _assign_lanes(frame: Any, quads: int, size: int) -> int:
    """Sets `frame.places` and `frame.lane_masks`, and gives the lanes that are not helpers."""
    for position in range(size):
        for pixel in range(4):
            place = quad_at(quads, position).place + 4 * (pixel & 1) + ROW_BYTES * (pixel >> 1)
            poke_32(frame.places + 16 * position + 4 * pixel, place)
    live = 0
    for sample in range(frame.samples):
        mask = 0
        for position in range(size):
            mask |= (quad_at(quads, position).mask >> 4 * sample & 15) << 4 * position
        poke_64(frame.lane_masks + 8 * sample, mask)
        live |= mask
    return live


@inlined_kernel
def _test_late(frame: Any, draw: Any, outputs: int, sample: int, mask: int) -> int:
    state, new_depths = state_at(draw.state, 0), frame.depths + sample * ROW_BYTES
    given = new_depths if state.depth_word == NONE else outputs + state.depth_word * ROW_BYTES
    write(new_depths, within_depth_range(draw, f32(given)), ALL_LANES)
    if state.stencil_word == NONE:
        write(frame.references, splat_32(state.stencil_reference), ALL_LANES)
    else:
        write(frame.references, u32(outputs + state.stencil_word * ROW_BYTES), ALL_LANES)
    depths, stencils = (
        plane_of(frame, frame.depth_plane, sample),
        plane_of(frame, frame.stencil_plane, sample),
    )
    gather(frame, depths, frame.old_depths, mask)
    gather(frame, stencils, frame.old_stencils, mask)
    passed = 0
    for is_front in range(2):
        facing = mask & (frame.front_lanes if is_front else ~frame.front_lanes)
        if facing:
            passed |= run_tests(
                frame, state, is_front, new_depths, frame.old_depths, frame.old_stencils, facing, 1
            )
    scatter(frame, depths, frame.old_depths, passed)
    scatter(frame, stencils, frame.old_stencils, mask if state.stencil_faces else 0)
    return passed


@inlined_kernel
def _settle_samples(frame: Any, draw: Any, outputs: int, survivors: int) -> int:
    """Narrows `frame.lane_masks` to the samples that get a colour, and gives the lanes that have any."""
    state, writers = state_at(draw.state, 0), 0
    for sample in range(frame.samples):
        mask = peek_i64(frame.lane_masks + 8 * sample) & survivors
        if state.sample_mask_word != NONE:
            mask &= u32(outputs + state.sample_mask_word * ROW_BYTES) & 1 << sample > 0
        if state.coverage_alpha_word != NONE:
            mask &= f32(outputs + state.coverage_alpha_word * ROW_BYTES) > (sample + 0.5) / frame.samples
        if state.tests_late and mask:
            mask = _test_late(frame, draw, outputs, sample, mask)
        if state.target_count and not state.flushes:
            # What was waiting to be shaded here is now hidden.
            scatter(frame, plane_of(frame, frame.pending_plane, sample), frame.zeros, mask)
        poke_64(frame.lane_masks + 8 * sample, mask)
        writers |= mask
    return writers


@separate_kernel(MACHINE, FRAME)
def shade_quads(machine: Any, frame: Any, quads: int, length: int) -> None:
    """They belong to one draw. It may set `frame.status`, and does nothing once that is set."""
    if length == 0 or frame.status:
        return
    index = primitive_at(frame.primitives, quad_at(quads, 0).primitive).draw
    work_for(machine, frame, index)
    draw, command = draw_at(frame.draws, index), command_at(machine.commands, index)
    state = state_at(draw.state, 0)
    while length:
        size = min(length, _GROUP_QUADS)
        if state.shading == Shading.IN_ORDER:
            size = _quads_before_overlap(quads, size)
        lanes, live = (1 << 4 * size) - 1, _assign_lanes(frame, quads, size)
        if state.order_groups:
            join_line(machine, frame, state.order_groups)
        interpolate(frame, draw, quads, size, command.inputs, lanes ^ live)
        status = run_group(machine, lanes, lanes ^ live)
        if status != Status.FINISHED:
            frame.status, frame.fault_element = status, peek_i32(frame.places + 4 * machine.fault_lane)
            return
        count(machine, Statistic.FS_INVOCATIONS, 4 * size)
        count(machine, Statistic.FS_HELPER_INVOCATIONS, popcount(lanes ^ live))
        covered = live
        if state.shading == Shading.IN_ORDER:
            live = _settle_samples(frame, draw, command.outputs, ~group_at(machine.groups, 0).helpers)
        notify(machine, Event.FRAGMENTS, frame.places, frame.y << 32 | frame.x, covered, live)
        live_quads = quad_count(live)
        for position in range(state.target_count if live else 0):
            target = target_at(state.targets, position)
            write_color(frame, target, command.outputs)
            tally(machine, Tally.QUADS_BLENDED, live_quads * target.reads_old)
        quads += size * _QUAD_BYTES
        length -= size
