"""Makes a convergent operation that the source has inside a loop run in that loop's iteration.

    for (...) { if (c) { s = simd_sum(x); break; } }

No edge leads from the sum back to the loop, so to LLVM it lies after the loop, where the lanes of all
iterations would meet. Only the source positions that `pin_loops` has left say otherwise. The block is cut
after the operation and tied to the loop's latch, which makes it, and the way to it, part of the loop.
"""

from sim.compiler.lowering.loops import Loop, add_latch, find_loops, reachable
from sim.compiler.lowering.machine import Block, Node, Shader, jump_after
from sim.compiler.source import Location


def _is_within(location: Location, start: Location, end: Location) -> bool:
    return any(
        (place.file, place.function, place.caller) == (start.file, start.function, start.caller)
        and (start.line, start.column) <= (place.line, place.column) <= (end.line, end.column)
        for place in location.call_stack()
    )


def _strays(shader: Shader, loop: Loop) -> dict[Block, Node]:
    """In each block that only the loop leads to, the last operation that the source has in the loop."""
    header = loop.header
    elsewhere = reachable(shader.blocks[:1], lambda block: block.successors if block is not header else ())
    return {
        block: node
        for block in shader.blocks
        if block not in elsewhere and block not in loop.blocks
        for node in block.nodes
        if node.opcode.shape.convergent and _is_within(node.location, *header.loop_span[:2])
    }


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
    # Inner loops go first: what joins one of them thereby joins those around it.
    for header in [block for block in reversed(shader.blocks) if block.loop_span]:
        loop = next((loop for loop in find_loops(shader) if loop.header is header), None)
        if loop is None or not (strays := _strays(shader, loop)):
            continue
        latch = add_latch(shader, loop)
        for block, node in strays.items():
            _cut_after(shader, block, node)
            block.runs_before = latch
