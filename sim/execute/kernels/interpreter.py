"""One SIMD group's turn, with the branches that split and rejoin its lanes."""

from typing import Any

from sim.compiler.opcodes import ACCESSES, CONTROL, LOADS_AND_STORES, TEXTURE_OPERATIONS, Opcode
from sim.execute.kernels.arithmetic import compare, compute
from sim.execute.kernels.memory import repeat_access
from sim.execute.kernels.operations import run_access, run_other
from sim.execute.kernels.raw import (
    call_at,
    lowest_bit,
    member_of,
    peek_i32,
    peek_u32,
    poke_32,
    popcount,
)
from sim.execute.kernels.recorder import note_visit
from sim.execute.kernels.rows import block_at, command_at, immediate, native_at
from sim.execute.kernels.state import GROUP, INSTRUCTION_BYTES, MACHINE, TURN_OPERATIONS, Status
from sim.execute.kernels.subnormals import restore_mode, start_flushing
from sim.jit import inlined_kernel, separate_kernel

_FIRST_FORM_WORD = len(Opcode)
_is_control, _is_access = member_of(CONTROL), member_of(ACCESSES)
_is_load_or_store, _is_texture_operation = member_of(LOADS_AND_STORES), member_of(TEXTURE_OPERATIONS)


@inlined_kernel
def _park(group: Any, block: int, mask: int) -> None:
    """Lanes wait at `block`, with any that are there already."""
    poke_32(group.waiting + 4 * block, peek_u32(group.waiting + 4 * block) | mask)


@inlined_kernel
def _leave_block(opcode: int, code: int, group: Any, mask: int) -> int:
    """After a jump or a branch. Gives the lowest block to which lanes have gone."""
    if opcode == Opcode.JUMP:
        _park(group, immediate(code, 0), mask)
        return immediate(code, 0)
    taken, if_true, if_false = compare(code, group.registers) & mask, immediate(code, 2), immediate(code, 3)
    # Branching here lets the host run ahead of the comparison.
    if taken == mask:
        _park(group, if_true, mask)
        return if_true
    if taken == 0:
        _park(group, if_false, mask)
        return if_false
    _park(group, if_true, taken)
    _park(group, if_false, mask ^ taken)
    return min(if_true, if_false)


@inlined_kernel
def _enter(machine: Any, number: int, mask: int) -> int:
    block = block_at(machine.blocks, number)
    note_visit(machine, number, popcount(mask))
    machine.turn_operations += block.length
    return int(block.code)


@inlined_kernel
def _reach_barrier(machine: Any, group: Any, code: int, mask: int) -> int:
    """Lanes that are elsewhere are taken to be leaving the kernel: it is a fault if they reach another."""
    returned = mask & ~group.at_last_barrier
    if returned:
        machine.fault_code, machine.fault_lane = group.last_barrier, lowest_bit(returned)
        return Status.DIVERGENT_BARRIER.value
    group.last_barrier, group.at_last_barrier = code, mask
    return Status.AT_BARRIER.value


@inlined_kernel
def _interpret(machine: Any, group: Any) -> int:
    registers, code, mask, block = group.registers, group.code, group.mask, group.next_block
    while True:
        if mask == 0:
            if group.unfinished == 0:
                return Status.FINISHED.value
            if machine.turn_operations >= TURN_OPERATIONS:
                group.code, group.mask, group.next_block = code, 0, block
                return Status.RUNNING.value
            while peek_u32(group.waiting + 4 * block) == 0:
                block += 1
            mask = peek_u32(group.waiting + 4 * block)
            poke_32(group.waiting + 4 * block, 0)
            code = _enter(machine, block, mask)
            block += 1
        while True:
            code = compute(code, registers, mask)
            if not (_is_load_or_store(peek_i32(code)) and repeat_access(machine, group, code, mask)):
                break
            code += INSTRUCTION_BYTES
        opcode = peek_i32(code)
        # The only forms that `compute` leaves are those of a branch.
        if opcode >= _FIRST_FORM_WORD or opcode == Opcode.JUMP:
            target = _leave_block(opcode, code, group, mask)
            block, mask = target if mask == group.unfinished else min(block, target), 0
        elif not _is_control(opcode):
            is_access = _is_access(opcode)
            status = (
                run_access(machine, group, code, mask) if is_access else run_other(machine, group, code, mask)
            )
            if status != Status.RUNNING:
                return status
            code += INSTRUCTION_BYTES * (2 if _is_texture_operation(opcode) else 1)
        elif opcode == Opcode.RETURN:
            group.unfinished, mask = group.unfinished ^ mask, 0
        elif opcode == Opcode.BARRIER:
            group.code, group.mask, group.next_block = code + INSTRUCTION_BYTES, mask, block
            return _reach_barrier(machine, group, code, mask)
        else:
            machine.fault_code, machine.fault_lane = code, lowest_bit(mask)
            return Status.UNREACHABLE.value if opcode == Opcode.UNREACHABLE else Status.NO_MEANING.value


@inlined_kernel
def _run(machine: Any, group: Any) -> int:
    """Native code, if the program has any, goes as far as it can. The interpreter does the rest."""
    native = native_at(command_at(machine.commands, machine.command).native, 0)
    entry = native.entry
    if entry:
        call_at(entry, (machine, group, block_at(machine.blocks, 0).code))
        if group.status != Status.RUNNING:
            return int(group.status)
    status = _interpret(machine, group)
    if not entry:
        native.operations += machine.turn_operations
    return status


@separate_kernel(MACHINE, GROUP)
def take_turn(machine: Any, group: Any) -> int:
    """Runs until a barrier, the end, a fault or the end of the turn, and logs each block that it enters."""
    machine.visit_count = machine.turn_operations = 0
    mode = start_flushing()
    status = _run(machine, group)
    restore_mode(mode)
    return status
