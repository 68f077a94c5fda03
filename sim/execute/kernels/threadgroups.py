"""Runs threadgroups one after another, and the SIMD groups of each in turns."""

from typing import Any

from sim.compiler.opcodes import ThreadInput
from sim.execute.kernels.groups import advance, start_group
from sim.execute.kernels.raw import peek_i64, poke_32, poke_64
from sim.execute.kernels.recorder import begin_stretch, end_round, end_stretch, end_workgroup, tally
from sim.execute.kernels.rows import group_at, stretch_at
from sim.execute.kernels.state import (
    INSTRUCTION_BYTES,
    LANES,
    REGISTER_BYTES,
    STRETCH_OPERATIONS,
    TURN_OPERATIONS,
    LaneInput,
    Status,
)
from sim.jit import entry_kernel, inlined_kernel, inner_kernel
from sim.trace import Tally

_SMALL_THREADGROUP_SIMDGROUPS = 2


@inlined_kernel
def _set_input(machine: Any, which: int, component: int, value: int) -> None:
    poke_64(machine.inputs + 8 * (3 * which + component), value)


@inlined_kernel
def _place_along(machine: Any, axis: int, size: int, threads: int) -> int:
    """Sets the inputs for one axis, and gives the threadgroup's extent along it."""
    position = peek_i64(machine.positions + 8 * (3 * machine.threadgroup + axis))
    extent = min(size, threads - position * size)
    _set_input(machine, ThreadInput.THREADGROUP_POSITION_IN_GRID.value, axis, position)
    _set_input(machine, ThreadInput.THREAD_POSITION_IN_GRID.value, axis, position * size)
    _set_input(machine, ThreadInput.THREADS_PER_THREADGROUP.value, axis, extent)
    return int(extent)


@inner_kernel
def _reshape(machine: Any, width: int, height: int, depth: int) -> None:
    """A partial threadgroup packs its threads into SIMD groups by its own shape."""
    machine.shape_x, machine.shape_y, machine.shape_z = width, height, depth
    threads = width * height * depth
    machine.group_count = (threads + LANES - 1) // LANES
    _set_input(machine, ThreadInput.SIMDGROUPS_PER_THREADGROUP.value, 0, machine.group_count)
    _set_input(machine, ThreadInput.QUADGROUPS_PER_THREADGROUP.value, 0, (threads + 3) // 4)
    for index in range(threads):
        group, lane = group_at(machine.groups, index // LANES), index % LANES
        group.threads = (2 << lane) - 1
        place = group.registers + machine.lane_inputs + 4 * lane
        poke_32(place + LaneInput.X * REGISTER_BYTES, index % width)
        poke_32(place + LaneInput.Y * REGISTER_BYTES, index // width % height)
        poke_32(place + LaneInput.Z * REGISTER_BYTES, index // (width * height))


@inner_kernel
def _start_threadgroup(machine: Any) -> None:
    width = _place_along(machine, 0, machine.size_x, machine.threads_x)
    height = _place_along(machine, 1, machine.size_y, machine.threads_y)
    depth = _place_along(machine, 2, machine.size_z, machine.threads_z)
    if width != machine.shape_x or height != machine.shape_y or depth != machine.shape_z:
        _reshape(machine, width, height, depth)
    for index in range(machine.group_count):
        start_group(machine, group_at(machine.groups, index))
    # Metal leaves it undefined. Zeros keep a result from depending on which threadgroups were sampled.
    for place in range(0, machine.tile_bytes, 8):
        poke_64(machine.tile_memory + place, 0)
    tally(machine, Tally.SIMDGROUPS, machine.group_count)
    machine.threadgroup_operations = 0
    machine.is_started = 1


@inner_kernel
def _settle_round(machine: Any) -> int:
    """RUNNING or FINISHED, or a fault. Releases a barrier that all unfinished groups have reached."""
    waiter = -1
    for index in range(machine.group_count):
        group = group_at(machine.groups, index)
        if group.status == Status.RUNNING:
            if machine.threadgroup_operations <= machine.operation_limit:
                return Status.RUNNING.value
            machine.fault_group, machine.fault_lane, machine.fault_code = index, 0, group.code
            return Status.ENDLESS.value
        if group.status == Status.AT_BARRIER and waiter < 0:
            waiter = index
    if waiter < 0:
        return Status.FINISHED.value
    after_barrier = group_at(machine.groups, waiter).code
    machine.fault_lane, machine.fault_code = 0, after_barrier - INSTRUCTION_BYTES
    for index in range(machine.group_count):
        group, machine.fault_group = group_at(machine.groups, index), index
        has_left = group.status == Status.FINISHED
        if not has_left:
            if group.code != after_barrier:
                return Status.DIVERGENT_BARRIER.value
            group.status = Status.RUNNING.value
        if (has_left or group.at_last_barrier != group.threads) and not machine.deserted_barrier:
            machine.deserted_barrier = after_barrier - INSTRUCTION_BYTES
    stretch_at(machine.stretches, machine.stretches_count).barriers += 1
    return (
        Status.ENDLESS.value
        if machine.threadgroup_operations > machine.operation_limit
        else Status.RUNNING.value
    )


@inlined_kernel
def _stretch_operations(machine: Any) -> int:
    """Caches see threadgroups take turns by stretches. Small ones that ran far ahead would share no lines."""
    has_accesses = machine.streams_count > stretch_at(machine.stretches, machine.stretches_count).first_stream
    is_small = machine.group_count <= _SMALL_THREADGROUP_SIMDGROUPS
    return int(machine.group_count * TURN_OPERATIONS if is_small and has_accesses else STRETCH_OPERATIONS)


@entry_kernel()
def run_threadgroups(machines: Any) -> int:
    """Stops at a fault, or with RUNNING, after which it can be called again to go on."""
    machine = machines[0]
    if machine.threadgroup < machine.end_threadgroup:
        begin_stretch(machine, machine.command)
    while machine.threadgroup < machine.end_threadgroup:
        if not machine.is_started:
            _start_threadgroup(machine)
        for index in range(machine.group_count):
            group = group_at(machine.groups, index)
            if group.status == Status.RUNNING and advance(machine, group) > Status.FINISHED:
                return int(group.status)
        end_round(machine)
        status = _settle_round(machine)
        if status > Status.FINISHED:
            return status
        if status == Status.FINISHED or machine.stretch_operations >= _stretch_operations(machine):
            end_stretch(machine)
        if status == Status.FINISHED:
            if not machine.holds_workgroup:
                end_workgroup(machine)
            machine.threadgroup += 1
            machine.is_started = 0
        if machine.operations >= machine.pause_at_operations:
            return Status.RUNNING.value
    return Status.FINISHED.value
