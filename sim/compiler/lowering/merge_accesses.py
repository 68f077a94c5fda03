"""Puts back together the vector and struct accesses that LLVM split into scalars.

Neighbouring elements are joined if they come from one source line, and either the first is aligned to the
size of them all (`float4`), or one operator accessed them with no other work in between (`packed_float3`,
a struct, `+=`). Loads move up to the first of them, and stores down to the last. Overlap is judged for one
lane, so nothing moves across a barrier, even a SIMD group's: another lane's access may lie between.
"""

from collections.abc import Hashable

from sim.compiler.lowering.machine import UNKNOWN_REGION, Block, Node, Shader
from sim.compiler.lowering.select_memory import MOST_ELEMENTS
from sim.compiler.opcodes import ACCESSES, Opcode
from sim.compiler.program import RegionKind

_WINDOW = 16  # accesses that are searched for partners; a bound keeps the pass linear
_FENCES = frozenset({Opcode.BARRIER, Opcode.ATOMIC, Opcode.DISCARD})
_UNPACKING = frozenset({Opcode.PACK_64, Opcode.LOW_32, Opcode.HIGH_32})


def _start(node: Node) -> int:
    return node.immediates[1]


def _count(node: Node) -> int:
    return len(node.results) if node.opcode is Opcode.LOAD else len(node.sources) - 2


def _end(node: Node) -> int:
    return _start(node) + _count(node) * node.immediates[3]


def _stem(node: Node) -> Hashable:
    """The address without its offset."""
    operands = (each if each.constant is None else each.constant for each in node.sources[:2])
    return (*operands, node.immediates[0], node.immediates[2])


def _may_overlap(shader: Shader, one: Node, other: Node) -> bool:
    if _stem(one) == _stem(other):
        return _start(one) < _end(other) and _start(other) < _end(one)
    first, second = one.sources[0].regions, other.sources[0].regions
    if first & second or UNKNOWN_REGION in first | second:
        return True
    # Two parameters can be bound to one buffer.
    return all(
        any(shader.regions[each].kind is RegionKind.ARGUMENT for each in side) for side in (first, second)
    )


def _is_fence(node: Node) -> bool:
    return node.opcode in _FENCES or "volatile" in node.flags


def _partners(shader: Shader, first: Node, following: list[Node]) -> list[Node]:
    """Accesses like `first` that could all be made at one point."""
    stem, line = _stem(first), (first.location.file, first.location.line)
    partners = [first]
    passed_stores: list[Node] = []
    for node in following:
        if _is_fence(node) or node.epoch != first.epoch:
            break
        if first.opcode is Opcode.STORE and any(_may_overlap(shader, node, each) for each in partners):
            break
        if (
            node.opcode is first.opcode
            and node.immediates[3] == first.immediates[3]
            and (node.location.file, node.location.line) == line
            and _stem(node) == stem
            and not any(_may_overlap(shader, node, store) for store in passed_stores)
        ):
            partners.append(node)
        elif node.opcode is Opcode.STORE:
            passed_stores.append(node)
    return partners


def _run_with(first: Node, partners: list[Node], work_before: dict[Node, int]) -> list[Node]:
    """The longest run of neighbours that holds `first` and was one access."""
    by_start = {_start(node): node for node in reversed(partners)}
    best = [first]
    for leader in by_start.values():
        run = [leader]
        while (node := by_start.get(_end(run[-1]))) and sum(map(_count, [*run, node])) <= MOST_ELEMENTS:
            run.append(node)
            is_aligned = leader.alignment_bytes >= _end(node) - _start(leader)
            is_one_expression = all(
                each.location == leader.location and work_before[each] == work_before[leader] for each in run
            )
            if first in run and len(run) > len(best) and (is_aligned or is_one_expression):
                best = list(run)
    return best


def _merge(shader: Shader, block: Block, opcode: Opcode) -> None:
    work_before, work, accessed_at = {}, 0, None
    for node in block.nodes:
        if node.opcode in ACCESSES or node.opcode in _FENCES:
            work_before[node], accessed_at = work, node.location
        elif node.cost != () and node.opcode not in _UNPACKING and node.location != accessed_at:
            work += 1
    accesses = list(work_before)
    position = {node: number for number, node in enumerate(accesses)}
    absorbed: set[Node] = set()
    for number, first in enumerate(accesses):
        if (
            first.opcode is not opcode
            or first in absorbed
            or _is_fence(first)
            or _count(first) == MOST_ELEMENTS
        ):
            continue
        following = [node for node in accesses[number + 1 : number + 1 + _WINDOW] if node not in absorbed]
        run = _run_with(first, _partners(shader, first, following), work_before)
        kept = first if opcode is Opcode.LOAD else max(run, key=position.__getitem__)
        kept.immediates, kept.alignment_bytes = run[0].immediates, run[0].alignment_bytes
        kept.results = [result for node in run for result in node.results]
        kept.sources = kept.sources[:2] + [value for node in run for value in node.sources[2:]]
        for result in kept.results:
            result.definition = kept
        absorbed.update(node for node in run if node is not kept)
    block.nodes = [node for node in block.nodes if node not in absorbed]


def merge_accesses(shader: Shader) -> None:
    for block in shader.blocks:
        _merge(shader, block, Opcode.LOAD)
        _merge(shader, block, Opcode.STORE)
