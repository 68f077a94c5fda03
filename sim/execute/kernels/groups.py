"""Starts SIMD groups and gives them their turns."""

from typing import Any

from sim.execute.kernels.events import Event, notify
from sim.execute.kernels.interpreter import take_turn
from sim.execute.kernels.raw import poke_32
from sim.execute.kernels.recorder import end_round, end_turn, tally
from sim.execute.kernels.rows import command_at, group_at
from sim.execute.kernels.state import INSTRUCTION_BYTES, Status
from sim.execute.kernels.tables import has_room
from sim.jit import inlined_kernel, inner_kernel
from sim.trace import Tally


@inlined_kernel
def start_group(machine: Any, group: Any) -> None:
    # Lanes are left waiting if the last run was cut short.
    for block in range(machine.most_blocks if group.unfinished else 0):
        poke_32(group.waiting + 4 * block, 0)
    group.status, group.mask, group.unfinished, group.next_block = Status.RUNNING.value, 0, group.threads, 0
    group.at_last_barrier = group.threads
    poke_32(group.waiting, group.threads)


@inlined_kernel
def advance(machine: Any, group: Any) -> int:
    """One turn. Gives the group's new status."""
    machine.fault_group = group.index
    group.status = take_turn(machine, group) if has_room(machine) else Status.TRACE_TOO_LARGE.value
    if group.status <= Status.FINISHED:
        machine.operations += machine.turn_operations
        machine.threadgroup_operations += machine.turn_operations
        notify(machine, Event.TURN, group.index, machine.visits, machine.visit_count, 0)
        if group.status == Status.FINISHED:
            notify(machine, Event.END, group.index, machine.command, machine.workgroups_count, group.threads)
        end_turn(machine)
    return int(group.status)


@inner_kernel
def run_group(machine: Any, mask: int, helpers: int) -> int:
    """Runs the current command's function on the lanes of `mask`. Gives FINISHED or a fault.

    Afterwards `group_at(machine.groups, 0).helpers` also holds the lanes that were discarded.
    """
    group = group_at(machine.groups, 0)
    group.registers = command_at(machine.commands, machine.command).registers
    group.threads, group.helpers = mask, helpers
    start_group(machine, group)
    machine.threadgroup_operations = 0
    while advance(machine, group) == Status.RUNNING:
        if machine.threadgroup_operations > machine.operation_limit:
            machine.fault_lane, machine.fault_code = 0, group.code
            return Status.ENDLESS.value
    tally(machine, Tally.SIMDGROUPS, 1)
    end_round(machine)
    if group.status == Status.AT_BARRIER:
        machine.fault_lane, machine.fault_code = 0, group.code - INSTRUCTION_BYTES
        return Status.DIVERGENT_BARRIER.value
    return int(group.status)
