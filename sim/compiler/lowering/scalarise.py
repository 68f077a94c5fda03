"""A struct, array or vector is the flat list of its scalars. These instructions only rearrange such lists."""

from collections.abc import Sequence
from functools import cache

from sim.compiler import ir
from sim.compiler.lowering.builder import Builder, Condition
from sim.compiler.lowering.machine import Value, constant
from sim.compiler.lowering.select_memory import join, split
from sim.compiler.opcodes import Comparison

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


def _bitcast(build: Builder, values: Scalars, source: ir.Type, target: ir.Type) -> Scalars:
    from_bits, to_bits = leaves(source)[0][0].bits, leaves(target)[0][0].bits
    if from_bits == to_bits:
        return values
    narrower, ratio = min(from_bits, to_bits), max(from_bits, to_bits) // min(from_bits, to_bits)
    if 32 % narrower or narrower * ratio != max(from_bits, to_bits):
        raise build.refusal(f"a cast between {from_bits}-bit and {to_bits}-bit elements is not supported")
    if from_bits > to_bits:
        return [piece for value in values for piece in split(build, value, to_bits, ratio)]
    return [join(build, values[start : start + ratio], from_bits) for start in range(0, len(values), ratio)]


def rearrange(build: Builder, instruction: ir.Instruction, operands: Sequence[Scalars]) -> Scalars | None:
    """The result's scalars, or None if this is another kind of instruction."""
    if instruction.result is None or not operands:
        return None
    first, kind = operands[0], instruction.operands[0].type

    def at(position: int, chosen: Value, other: Value) -> Value:
        index = build.low(operands[-1][0])
        if index.constant is not None:
            return chosen if index.constant == position else other
        is_chosen = Condition(index, constant(position), Comparison.EQUAL)
        return build.select(is_chosen, chosen, other, leaves(kind)[0][0].bits)

    match instruction.opcode:
        case "freeze" | "addrspacecast":
            return first
        case "bitcast":
            return _bitcast(build, first, kind, instruction.result.type)
        case "extractvalue":
            return first[_member(kind, instruction.numbers)]
        case "insertvalue":
            changed = list(first)
            changed[_member(kind, instruction.numbers)] = operands[1]
            return changed
        case "shufflevector":
            both = [*first, *operands[1]]
            return [both[index] for index in instruction.numbers]
        case "insertelement":
            return [at(position, operands[1][0], old) for position, old in enumerate(first)]
        case "extractelement":
            element = first[0]
            for position in range(1, len(first)):
                element = at(position, first[position], element)
            return [element]
    return None
