"""Builds addresses in the shape that an access takes: base + 32-bit index * scale + offset.

    p + sext(i +nsw 3) * 4    becomes    ADDRESS(ADDRESS(p, i, scale 4), offset 12)

The constant part is kept outermost, so that the next step can take it off again and leave the rest where LLVM
computed it, perhaps outside a loop. An access absorbs both layers, and those that nothing needs are removed.
"""

from dataclasses import dataclass, replace

from sim.compiler.lowering.builder import FREE, Builder
from sim.compiler.lowering.machine import Role, Value, constant, is_power_of_two, signed
from sim.compiler.opcodes import Opcode
from sim.compiler.program import region_pointer

_IMMEDIATE_LIMIT = 1 << 30  # leaves room for the offsets within one access
_MOST_LEVELS = 4  # of an index expression that are looked through


@dataclass(frozen=True, slots=True)
class Address:
    base: Value
    index: Value
    scale: int
    offset_bytes: int
    index_is_signed: bool


@dataclass(frozen=True, slots=True)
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


def _short_terms(index: Value, scale: int, is_signed: bool) -> tuple[list[_Term], int]:
    """A constant leaves a 32-bit sum only if LLVM has proved that the sum does not wrap."""
    node = index.made_by(Opcode.ADD)
    if (
        node
        and ("nsw" if is_signed else "nuw") in node.flags
        and (addend := node.sources[1].constant) is not None
    ):
        terms, offset = _short_terms(node.sources[0], scale, is_signed)
        return terms, offset + scale * (signed(addend, 32) if is_signed else addend)
    return [_Term(index, scale, is_signed)], 0


def _terms(index: Value, scale: int, levels: int = _MOST_LEVELS) -> tuple[list[_Term], int]:
    """A 64-bit `index * scale`, as a sum of scaled values and a constant."""
    if index.constant is not None:
        return [], index.constant * scale
    node = index.definition
    if node is not None and levels and abs(scale) < _IMMEDIATE_LIMIT:
        right = node.sources[-1].constant if node.sources else None
        if node.opcode is Opcode.SIGN_EXTEND_64 or (node.opcode is Opcode.PACK_64 and right == 0):
            return _short_terms(node.sources[0], scale, node.opcode is Opcode.SIGN_EXTEND_64)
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
            if term.scale:
                base = _add_term(build, base, term)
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
