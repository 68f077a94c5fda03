"""Works out how far apart two accesses are, where the compiler could know.

a[4 * i + 1]    lies 4 bytes after    a[4 * i]
a[i + 1]        lies 4 bytes after    a[i] only if `i` is signed: an unsigned index might wrap
"""

import math
from collections import Counter
from collections.abc import Hashable

from scenarios.frozen import frozen
from sim.compiler.lowering.machine import UNKNOWN_REGION, Node, Role, Shader, Value, signed
from sim.compiler.opcodes import Opcode
from sim.compiler.program import RegionKind
from sim.compiler.signature import AddressSpace

_MOST_LEVELS = 6  # of an index expression that are looked through


@frozen
class Place:
    stem: Hashable  # the address without its offset
    start_bytes: int
    end_bytes: int
    step_bytes: int  # the addresses of two lanes differ by a multiple of it; 0 if they cannot differ
    regions: frozenset[int]


def _expand(value: Value, factor: int, terms: Counter[Value], levels: int = _MOST_LEVELS) -> int:
    """Adds a 32-bit `value * factor` to a sum of scaled values, and gives the constant that is left."""
    if value.constant is not None:
        return factor * value.constant
    if levels and (node := value.definition):
        right = node.sources[1].constant if len(node.sources) > 1 else None
        parts = []
        if node.opcode in (Opcode.ADD, Opcode.SUBTRACT):
            parts = [(node.sources[0], 1), (node.sources[1], 1 if node.opcode is Opcode.ADD else -1)]
        elif node.opcode is Opcode.SHIFT_LEFT and right is not None:
            parts = [(node.sources[0], 1 << right % 32)]
        elif node.opcode is Opcode.MULTIPLY_ADD and right is not None:
            parts = [(node.sources[0], signed(right, 32)), (node.sources[2], 1)]
        if parts:
            return sum(_expand(part, factor * scale, terms, levels - 1) for part, scale in parts)
    terms[value] += factor
    return 0


def _split_index(index: Value, may_wrap: bool) -> tuple[Hashable, int, int]:
    """What varies, the constant that is added to that, and a number that divides what varies."""
    added = 0
    while (
        may_wrap
        and (node := index.made_by(Opcode.ADD))
        and "nuw" in node.flags
        and (addend := node.sources[1].constant) is not None
    ):
        index, added = node.sources[0], added + addend
    terms = Counter[Value]()
    rest = _expand(index, 1, terms)
    step = math.gcd(*terms.values())
    if not may_wrap:
        return frozenset(terms.items()), signed(rest, 32), step
    # Bits that are zero in all that varies take a constant without a carry.
    upper, lower = divmod(rest % (1 << 32), step & -step or 1 << 32)
    return (frozenset(terms.items()), upper), added + lower, step


def place_of(shader: Shader, access: Node) -> Place:
    pointer = access.sources[0]
    is_short, regions = shader.is_short_pointer(pointer), pointer.regions
    parts: list[Hashable] = []
    start_bytes = step_bytes = 0
    node: Node | None = access
    while node:
        if node.role is Role.POINTER_OFFSET:
            parts.append(node.sources[1].constant or node.sources[1])
            step_bytes = 1
        else:
            scale, offset_bytes, is_signed = node.immediates[:3]
            varying, added, step = _split_index(node.sources[1], may_wrap=not (is_signed or is_short))
            start_bytes += offset_bytes + scale * added
            if scale * step:
                parts.append((varying, scale, is_signed))
                step_bytes = math.gcd(step_bytes, scale * step)
        pointer = node.sources[0]
        node = pointer.definition
        if node and node.opcode is not Opcode.ADDRESS and node.role is not Role.POINTER_OFFSET:
            node = None
    if pointer.constant is None:
        parts.append(pointer)
        step_bytes = step_bytes if pointer.uniform else 1
    else:
        parts.append(regions)
        start_bytes += pointer.constant
    if shader.space_of(access.sources[0]) is AddressSpace.THREAD:
        step_bytes = 0  # no lane can reach another's stack
    size_bytes = access.element_count * access.immediates[3]
    return Place(tuple(parts), start_bytes, start_bytes + size_bytes, step_bytes, regions)


def may_overlap(shader: Shader, one: Place, other: Place) -> bool:
    """In any two lanes, since code that counts on a SIMD group's lockstep does without barriers."""
    if one.stem == other.stem:
        # The nearest that `other` can start, in some lane, before `one` ends.
        behind_bytes = one.end_bytes - 1 - other.start_bytes
        behind_bytes = behind_bytes % one.step_bytes if one.step_bytes else behind_bytes
        return 0 <= behind_bytes < one.end_bytes - one.start_bytes + other.end_bytes - other.start_bytes - 1
    if one.regions & other.regions or UNKNOWN_REGION in one.regions | other.regions:
        return True
    # Two parameters can be bound to one buffer.
    return all(
        any(shader.regions[each].kind is RegionKind.ARGUMENT for each in side.regions)
        for side in (one, other)
    )
