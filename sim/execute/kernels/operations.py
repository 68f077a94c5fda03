"""The operations that are too large to repeat. The interpreter and native code both call these.

Each gives RUNNING, or the status with which the turn ends.
"""

from typing import Any

from sim.compiler.opcodes import ACROSS_LANES, MATHS_LIBRARY, TEXTURE_OPERATIONS, Opcode
from sim.execute.kernels.cross_lane import run_cross_lane
from sim.execute.kernels.maths import divide_wide, run_maths
from sim.execute.kernels.memory import access_memory, repeat_access
from sim.execute.kernels.raw import call_at, lowest_bit, member_of, peek_i32
from sim.execute.kernels.rows import immediate, result, source
from sim.execute.kernels.state import GROUP, MACHINE, Status
from sim.jit import separate_kernel

_is_texture_operation, _is_across_lanes = member_of(TEXTURE_OPERATIONS), member_of(ACROSS_LANES)
_is_in_maths_library = member_of(MATHS_LIBRARY)


@separate_kernel(MACHINE, GROUP)
def run_access(machine: Any, group: Any, code: int, mask: int) -> int:
    """A load, a store or an atomic."""
    if repeat_access(machine, group, code, mask):
        return Status.RUNNING.value
    machine.fault_code = code
    return access_memory(machine, group, code, mask)


@separate_kernel(MACHINE, GROUP)
def run_other(machine: Any, group: Any, code: int, mask: int) -> int:
    opcode, registers = peek_i32(code), group.registers
    out, a, b = result(code, registers, 0), source(code, registers, 0), source(code, registers, 1)
    has_meaning = True
    if _is_in_maths_library(opcode):
        has_meaning = run_maths(opcode, out, a, b, mask)
    elif _is_texture_operation(opcode):
        call_at(machine.run_texture, (machine, group, code, mask))
        has_meaning = group.status != Status.NO_MEANING
    elif _is_across_lanes(opcode):
        has_meaning = run_cross_lane(machine, opcode, code, registers, mask)
    elif opcode == Opcode.DISCARD:
        group.helpers |= mask
        if group.helpers & group.threads == group.threads:
            return Status.FINISHED.value
    elif opcode == Opcode.DIVIDE_64 or opcode == Opcode.REMAINDER_64:
        divide_wide(out, a, b, immediate(code, 0), opcode == Opcode.REMAINDER_64, mask)
    else:
        has_meaning = False
    if has_meaning:
        return Status.RUNNING.value
    machine.fault_code, machine.fault_lane = code, lowest_bit(mask)
    return Status.NO_MEANING.value
