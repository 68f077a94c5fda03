"""Builds addresses in the shape that an access takes: base + 32-bit index * scale + offset.

    p + sext(i +nsw 3) * 4    becomes    ADDRESS(ADDRESS(p, i, scale 4), offset 12)

The constant part is kept outermost, so that the next step can take it off again and leave the rest where LLVM
computed it, perhaps outside a loop. An access absorbs both layers, and those that nothing needs are removed.

A constant that is added to an unsigned index of a buffer stays an addition, with a register of its own, as in
Apple's code (ADevWithAnIdea/agx-re).
"""

from dataclasses import replace

from scenarios.frozen import frozen
from sim.compiler.lowering.builder import FREE, Builder
from sim.compiler.lowering.machine import Role, Value, constant, is_power_of_two, signed
from sim.compiler.opcodes import Opcode
from sim.compiler.program import region_pointer

_IMMEDIATE_LIMIT = 1 << 30  # leaves room for the offsets within one access
_MOST_LEVELS = 4  # of an index expression that are looked through


@frozen
class Address:
    base: Value
    index: Value
    scale: int
    offset_bytes: int
    index_is_signed: bool


@frozen
class _Term:
    index: Value
    scale: int
    is_signed: bool = False


def pointer_into(region: int, offset_bytes: int = 0) -> Value:
    pointer = constant(region_pointer(region, offset_bytes), 64)
    pointer.regions = frozenset({region})
    return pointer


def _without_offset(pointer: Value) -> tuple[Value, int]:
    if pointer.constant is not None and pointer.regions:
        (region,) = pointer.regions
        offset = pointer.constant - region_pointer(region)
        return (pointer_into(region), offset) if abs(offset) < _IMMEDIATE_LIMIT else (pointer, 0)
    if (node := pointer.made_by(Opcode.ADDRESS)) and node.immediates[0] == 0:
        return node.sources[0], node.immediates[1]
    return pointer, 0


def _without_constant(term: _Term) -> tuple[_Term, int]:
    """A constant leaves a 32-bit sum only if LLVM has proved that the sum does not wrap."""
    index, added = term.index, 0
    while (
        (node := index.made_by(Opcode.ADD))
        and ("nsw" if term.is_signed else "nuw") in node.flags
        and (addend := node.sources[1].constant) is not None
    ):
        index, added = node.sources[0], added + (signed(addend, 32) if term.is_signed else addend)
    return replace(term, index=index), added * term.scale


def _is_buffer(build: Builder, pointer: Value) -> bool:
    while node := pointer.made_by(Opcode.ADDRESS):
        pointer = node.sources[0]
    return bool(pointer.regions) and not build.shader.is_short_pointer(pointer)


def _terms(index: Value, scale: int, levels: int = _MOST_LEVELS) -> tuple[list[_Term], int]:
    """A 64-bit `index * scale`, as a sum of scaled values and a constant."""
    if index.constant is not None:
        return [], index.constant * scale
    node = index.definition
    if node is not None and levels and abs(scale) < _IMMEDIATE_LIMIT:
        right = node.sources[-1].constant if node.sources else None
        if node.opcode is Opcode.SIGN_EXTEND_64 or (node.opcode is Opcode.PACK_64 and right == 0):
            return [_Term(node.sources[0], scale, node.opcode is Opcode.SIGN_EXTEND_64)], 0
        if node.opcode is Opcode.SHIFT_LEFT_64 and right is not None:
            return _terms(node.sources[0], scale << right % 64, levels - 1)
        if node.opcode is Opcode.MULTIPLY_64 and right is not None:
            return _terms(node.sources[0], scale * signed(right, 64), levels - 1)
        if node.opcode in (Opcode.ADD_64, Opcode.SUBTRACT_64):
            first, first_offset = _terms(node.sources[0], scale, levels - 1)
            sign = 1 if node.opcode is Opcode.ADD_64 else -1
            second, second_offset = _terms(node.sources[1], sign * scale, levels - 1)
            terms = first + second
            if len(terms) < 2 or (len(terms) == 2 and not all(term.index.wide for term in terms)):
                return sorted(terms, key=lambda term: not term.index.wide), first_offset + second_offset
    return [_Term(index, scale)], 0


def _add_term(build: Builder, base: Value, term: _Term) -> Value:
    if not term.index.wide:
        return build.emit(
            Opcode.ADDRESS, base, term.index, bits=64, immediates=(term.scale, 0, term.is_signed)
        )
    distance = term.index
    if term.scale != 1:
        cost = FREE if term.scale in (2, 4, 8, 16) else None
        distance = build.emit(Opcode.MULTIPLY_64, distance, constant(term.scale, 64), bits=64, cost=cost)
    return build.emit(Opcode.ADD_64, base, distance, bits=64, role=Role.POINTER_OFFSET)


def offset_pointer(
    build: Builder, pointer: Value, indices: list[tuple[Value, int]], offset_bytes: int
) -> Value:
    """`pointer` plus each 64-bit index times its scale, plus the offset."""
    base, offset = _without_offset(pointer)
    offset += offset_bytes
    for index, scale in indices:
        terms, constant_part = _terms(index, scale)
        offset += constant_part
        for term in terms:
            rest, added = (
                _without_constant(term) if term.is_signed or not _is_buffer(build, base) else (term, 0)
            )
            offset += added
            if rest.scale:
                base = _add_term(build, base, rest)
    offset = signed(offset, 64)
    if offset == 0:
        return base
    if abs(offset) >= _IMMEDIATE_LIMIT:
        return _add_term(build, base, _Term(constant(offset, 64), 1))
    if base.constant is not None:
        return replace(base, constant=(base.constant + offset) % (1 << 64))
    return build.emit(Opcode.ADDRESS, base, constant(0), bits=64, immediates=(0, offset, False))


def address_of(pointer: Value) -> Address:
    """The GPU scales an index by shifting it, so any other scale stays an operation of its own."""
    base, offset = _without_offset(pointer)
    if (node := base.made_by(Opcode.ADDRESS)) and is_power_of_two(node.immediates[0]):
        return Address(node.sources[0], node.sources[1], node.immediates[0], offset, bool(node.immediates[2]))
    return Address(base, constant(0), 0, offset, False)
