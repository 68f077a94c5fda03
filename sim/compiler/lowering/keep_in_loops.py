"""Makes a convergent operation that the source has inside a loop run in that loop's iteration.

    for (...) { if (c) { s = simd_sum(x); break; } }

No edge leads from the sum back to the loop, so to LLVM it lies after the loop, where the lanes of all
iterations would meet. Only the source positions that `pin_loops` has left say otherwise. The block is cut
after the operation and tied to the loop's latch, which makes it, and the way to it, part of the loop.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from operator import itemgetter
from typing import Generic, TypeVar

from sim.compiler.lowering.loops import Loop, add_latch, find_loops, reachable
from sim.compiler.lowering.machine import Block, Node, Shader, jump_after
from sim.compiler.source import Location

_Item = TypeVar("_Item")


def _call_of(place: Location) -> Hashable:
    return place.file, place.function, place.caller


class _SourceIndex(Generic[_Item]):
    """Finds the items that a loop's source holds, or calls."""

    def __init__(self, items: Iterable[tuple[Location, _Item]]) -> None:
        self._calls: dict[Hashable, list[tuple[tuple[int, int], _Item]]] = defaultdict(list)
        for location, item in items:
            for place in location.call_stack():
                self._calls[_call_of(place)].append(((place.line, place.column), item))
        for entries in self._calls.values():
            entries.sort(key=itemgetter(0))

    def within(self, header: Block) -> list[_Item]:
        start, end = header.loop_span[:2]
        entries = self._calls[_call_of(start)]
        first = bisect_left(entries, (start.line, start.column), key=itemgetter(0))
        last = bisect_right(entries, (end.line, end.column), key=itemgetter(0))
        return [item for _, item in entries[first:last]]


def _strays(shader: Shader, loops: list[Loop]) -> dict[Loop, dict[Block, Node]]:
    """In each block that only the loop leads to, the last operation that the source has in the loop."""
    predecessors = shader.predecessors()
    operations = _SourceIndex(
        (node.location, (number, position))
        for number, block in enumerate(shader.blocks)
        for position, node in enumerate(block.nodes)
        if node.opcode.shape.convergent
    )

    def of_loop(loop: Loop) -> dict[Block, Node]:
        def lies_behind_header(block: Block) -> bool:
            way = reachable([block], lambda each: predecessors[each] if each is not loop.header else ())
            return shader.blocks[0] not in way

        last = {shader.blocks[number]: at for number, at in sorted(operations.within(loop.header))}
        return {
            block: block.nodes[position]
            for block, position in last.items()
            if block not in loop.blocks and lies_behind_header(block)
        }

    return {loop: strays for loop in loops if (strays := of_loop(loop))}


def _cut_after(shader: Shader, block: Block, node: Node) -> None:
    position = block.nodes.index(node) + 1
    rest = Block(block.label, [], block.nodes[position:], block.successors, runs_before=block.runs_before)
    for successor in rest.successors:
        for phi in successor.phis:
            phi.incoming[rest] = phi.incoming.pop(block)
    block.nodes[position:] = [jump_after(node)]
    block.successors = [rest]
    shader.blocks.insert(shader.blocks.index(block) + 1, rest)


def keep_convergent_operations_in_loops(shader: Shader) -> None:
    headers = [block for block in shader.blocks if block.loop_span]
    starts = _SourceIndex((header.loop_span[0], header) for header in headers)
    depths = Counter(inner for header in headers for inner in starts.within(header))
    # Inner loops go first: what joins one of them thereby joins those around it.
    for depth in sorted(set(depths.values()), reverse=True):
        loops = [loop for loop in reversed(find_loops(shader)) if depths[loop.header] == depth]
        for loop, strays in _strays(shader, loops).items():
            latch = add_latch(shader, loop)
            for block, node in strays.items():
                _cut_after(shader, block, node)
                block.runs_before = latch
