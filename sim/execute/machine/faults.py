"""Says what went wrong in a running shader."""

from collections.abc import Sequence
from dataclasses import replace

from scenarios.frozen import frozen
from scenarios.limits import Limit
from sim.compiler.opcodes import LOADS_AND_STORES, Opcode
from sim.compiler.program import REGION_SHIFT, Operation, region_pointer
from sim.errors import ExecutionError, OverrunError
from sim.execute.kernels.state import Space, Status
from sim.execute.machine.regions import BoundRegion

_NOUNS = {Opcode.LOAD: "read", Opcode.STORE: "write", Opcode.ATOMIC: "atomic"}


@frozen
class Fault:
    status: Status
    operation: Operation
    pointer: int
    thread: str  # such as "thread (3, 0, 0)"
    group: str


def error_for(fault: Fault, function: str, place: str, regions: Sequence[BoundRegion]) -> ExecutionError:
    fault = _at_stray_element(fault, regions)
    *callers, location = fault.operation.location.call_stack()
    stack = "".join(f"\n  called from {caller} in {caller.function}" for caller in reversed(callers))
    message = f"{location}: {_cause(fault, regions)}{stack}\n  in '{function}', run by the command at {place}"
    index = fault.pointer >> REGION_SHIFT
    region = regions[index] if fault.status is Status.OUT_OF_BOUNDS and 0 < index < len(regions) else None
    if region is None or region.parameter is None:
        return ExecutionError(message)
    reached_byte = fault.pointer - region_pointer(index)
    return OverrunError(
        message, region.parameter, reached_byte, region.size_bytes, region.space is Space.TILE
    )


def _at_stray_element(fault: Fault, regions: Sequence[BoundRegion]) -> Fault:
    """An access of several elements may start within bounds, and each may come from another line."""
    operation, index = fault.operation, fault.pointer >> REGION_SHIFT
    is_stray = fault.status is Status.OUT_OF_BOUNDS and operation.opcode in LOADS_AND_STORES
    if not is_stray or not 0 < index < len(regions):
        return fault
    count, element_bytes = operation.access_shape
    start_bytes = fault.pointer - region_pointer(index)
    within = (regions[index].size_bytes - start_bytes) // element_bytes if start_bytes >= 0 else 0
    element = min(max(within, 0), count - 1)
    if operation.element_locations:
        operation = replace(operation, location=operation.element_locations[element])
    return replace(fault, operation=operation, pointer=fault.pointer + element * element_bytes)


def deserted_barrier(barrier: Operation, function: str) -> str:
    return (
        f"{barrier.location}: some threads of '{function}' leave without reaching this barrier. Metal does "
        "not define that; Apple's GPUs go on without them, and so does tilesim"
    )


def oversized_trace(place: str) -> str:
    return (
        f"{place}: this command's trace is over {Limit.TRACE_MIB.most} MiB, or has filled the "
        f"memory. Look for an endless loop, run less work or a sample of it, or raise "
        f"{Limit.TRACE_MIB.variable}"
    )


def _cause(fault: Fault, regions: Sequence[BoundRegion]) -> str:
    thread = fault.thread
    if fault.status is Status.DIVERGENT_BARRIER:
        return f"not all threads of {fault.group} reach this barrier: {thread} does not"
    if fault.status is Status.UNREACHABLE:
        return f"{thread} reached code whose behaviour is undefined, such as a function's end with no return"
    if fault.status is Status.NO_MEANING:
        return f"tilesim's executor has no meaning for the opcode {fault.operation.opcode.name}"
    if fault.status is Status.ENDLESS:
        return (
            f"endless loop: {fault.group} is here after {Limit.INSTRUCTIONS.most:,} "
            "instructions. Threadgroups run one at a time, so none can wait for a later one. "
            f"If the loop does end, raise {Limit.INSTRUCTIONS.variable}"
        )
    noun, index = _NOUNS.get(fault.operation.opcode, "texture access"), fault.pointer >> REGION_SHIFT
    if not 0 < index < len(regions):
        return f"out-of-bounds {noun}: {thread} used a null or stray pointer"
    region = regions[index]
    if fault.status is Status.READ_ONLY:
        return f"{thread} tried to change {region.description}, which is read-only"
    return (
        f"out-of-bounds {noun}: {thread} reached byte {fault.pointer - region_pointer(index):,} "
        f"of {region.description}, which has {region.size_bytes:,} bytes"
    )
