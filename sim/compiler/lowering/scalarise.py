"""A struct or an array is the flat list of its scalars. The front end makes no LLVM vectors."""

from collections.abc import Sequence
from functools import cache

from sim.compiler import ir
from sim.compiler.lowering.builder import Builder, condition_of
from sim.compiler.lowering.machine import Value

Scalars = Sequence[Value]


@cache
def leaves(kind: ir.Type) -> tuple[tuple[ir.Scalar, int], ...]:
    """Each scalar in a type, with its offset in bytes."""
    if isinstance(kind, ir.Scalar):
        return () if kind.kind == "void" else ((kind, 0),)
    members = zip(kind.members, kind.offsets_bytes, strict=True)
    return tuple((leaf, start + offset) for member, start in members for leaf, offset in leaves(member))


def _member(kind: ir.Type, indices: Sequence[int]) -> slice:
    start = 0
    for index in indices:
        assert isinstance(kind, ir.Aggregate)
        start += sum(len(leaves(member)) for member in kind.members[:index])
        kind = kind.members[index]
    return slice(start, start + len(leaves(kind)))


def rearrange(build: Builder, instruction: ir.Instruction, operands: Sequence[Scalars]) -> Scalars | None:
    """The result's scalars, or None if this is another kind of instruction."""
    match instruction.opcode:
        case "freeze" | "addrspacecast" | "bitcast":
            return operands[0]
        case "extractvalue":
            return operands[0][_member(instruction.operands[0].type, instruction.numbers)]
        case "insertvalue":
            changed = list(operands[0])
            changed[_member(instruction.operands[0].type, instruction.numbers)] = operands[1]
            return changed
        case "select":
            condition = condition_of(operands[0][0])
            arms = zip(operands[1], operands[2], leaves(instruction.operands[1].type), strict=True)
            return [
                build.select(condition, if_true, if_false, leaf.bits) for if_true, if_false, (leaf, _) in arms
            ]
    return None
