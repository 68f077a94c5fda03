"""Says what went wrong in a running shader."""

from collections.abc import Sequence
from dataclasses import dataclass

from sim.compiler.opcodes import Opcode
from sim.compiler.program import REGION_SHIFT, Operation, Program, region_pointer
from sim.execute import limits
from sim.execute.kernels.state import Status
from sim.execute.regions import BoundRegion
from sim.workload.model import Dispatch

_NOUNS = {Opcode.LOAD: "read", Opcode.STORE: "write", Opcode.ATOMIC: "atomic"}


@dataclass(frozen=True)
class Fault:
    status: Status
    operation: Operation
    thread: tuple[int, ...]  # in the grid
    threadgroup: tuple[int, ...]
    pointer: int


def describe(fault: Fault, dispatch: Dispatch, program: Program, regions: Sequence[BoundRegion]) -> str:
    *callers, place = fault.operation.location.call_stack()
    stack = "".join(f"\n  called from {caller} in {caller.function}" for caller in reversed(callers))
    return f"{place}: {_cause(fault, regions)}{stack}\n  in '{program.name}', dispatched at {dispatch.place}"


def oversized_trace(dispatch: Dispatch, program: Program) -> str:
    return (
        f"{dispatch.place}: the trace of '{program.name}' is over {limits.trace_limit_bytes() >> 20} MiB. "
        f"Look for an endless loop, run a smaller grid or a sampled one, or raise {limits.TRACE_LIMIT}"
    )


def _cause(fault: Fault, regions: Sequence[BoundRegion]) -> str:
    thread = f"thread {fault.thread}"
    if fault.status is Status.DIVERGENT_BARRIER:
        return f"not all threads of threadgroup {fault.threadgroup} reach this barrier: {thread} does not"
    if fault.status is Status.UNREACHABLE:
        return f"{thread} reached code whose behaviour is undefined, such as a function's end with no return"
    if fault.status is Status.ENDLESS:
        return (
            f"endless loop: threadgroup {fault.threadgroup} is here after {limits.instruction_limit():,} "
            "instructions. Threadgroups run one at a time, so none can wait for a later one. "
            f"If the loop does end, raise {limits.INSTRUCTION_LIMIT}"
        )
    noun, index = _NOUNS[fault.operation.opcode], fault.pointer >> REGION_SHIFT
    if not 0 < index < len(regions):
        return f"out-of-bounds {noun}: {thread} used a null or stray pointer"
    region = regions[index]
    if fault.status is Status.READ_ONLY:
        return f"{thread} tried to change {region.description}, which is read-only"
    return (
        f"out-of-bounds {noun}: {thread} reached byte {fault.pointer - region_pointer(index):,} "
        f"of {region.description}, which has {region.size_bytes:,} bytes"
    )
