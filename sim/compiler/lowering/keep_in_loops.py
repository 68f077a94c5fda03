"""Makes a convergent operation that the source has inside a loop run in that loop's iteration.

    for (...) { if (c) { s = simd_sum(x); break; } }

No edge leads from the sum back to the loop, so to LLVM it lies after the loop, where the lanes of all
iterations would meet. Only the source positions say otherwise. The block is cut after the operation, and tied
to the loop's latch. If LLVM has also put a copy of the test before the loop, the loop gets its own copy of
the blocks, which assign the same values: this pass must follow all that rely on single assignment.

A loop that LLVM has unrolled completely leaves no trace, and its lanes do meet.
"""

from collections.abc import Iterator

from sim.compiler.lowering.loops import Loop, add_latch, find_loops, reachable, reverse_postorder
from sim.compiler.lowering.machine import Block, Node, Phi, Shader, jump_after
from sim.compiler.source import Location

_Span = tuple[Location, Location]


def _is_within(location: Location, span: _Span) -> bool:
    start, end = span
    return any(
        (place.file, place.function, place.caller) == (start.file, start.function, start.caller)
        and (start.line, start.column) <= (place.line, place.column) <= (end.line, end.column)
        for place in location.call_stack()
    )


def _span_of(loop: Loop) -> _Span | None:
    return next((latch.loop_span for latch in loop.latches if latch.loop_span), None)


def _convergent(block: Block) -> Iterator[Node]:
    return (node for node in block.nodes if node.opcode.shape.convergent)


def _find_stray(shader: Shader, settled: set[tuple[Block, Node]]) -> tuple[Loop, Block, Node] | None:
    """An operation after a loop whose source holds it. Copies of one loop each claim what follows them."""
    order = reverse_postorder(shader.blocks[0], lambda block: block.successors)
    rank = {block: position for position, block in enumerate(order)}
    candidates = [(block, node) for block in order for node in _convergent(block)]
    copies: dict[_Span, list[Loop]] = {}
    for loop in find_loops(shader) if candidates else ():
        if span := _span_of(loop):
            copies.setdefault(span, []).append(loop)
    for span, loops in reversed(copies.items()):
        inside = {block for loop in loops for block in loop.blocks}
        # What is also in the loop proper comes from a peeled iteration, and is where it belongs.
        repeated = {
            node.location
            for loop in loops
            for block in loop.blocks
            for node in _convergent(block)
            if (loop.header, node) not in settled
        }
        for block, node in reversed(candidates):
            if block in inside or node.location in repeated or not _is_within(node.location, span):
                continue
            earlier = [loop for loop in loops if rank[loop.header] < rank[block]]
            if earlier and (earlier[-1].header, node) not in settled:
                return earlier[-1], block, node
    return None


def _cut_after(shader: Shader, block: Block, node: Node) -> None:
    position = block.nodes.index(node) + 1
    rest = Block(
        block.label, [], block.nodes[position:], block.successors, block.loop_span, block.runs_before
    )
    for successor in rest.successors:
        for phi in successor.phis:
            phi.incoming[rest] = phi.incoming.pop(block)
    block.nodes[position:] = [jump_after(node)]
    block.successors, block.loop_span, block.runs_before = [rest], None, None
    shader.blocks.insert(shader.blocks.index(block) + 1, rest)


def _copy_for(shader: Shader, loop: Loop, path: list[Block]) -> dict[Block, Block]:
    """Gives the loop's exits their own copy of the path."""
    copies = {block: Block(block.label, [], list(block.nodes), [], block.loop_span) for block in path}
    for block, copy in copies.items():
        copy.successors = [copies.get(successor, successor) for successor in block.successors]
        copy.runs_before = copies.get(block.runs_before) if block.runs_before else None
        for phi in block.phis:
            incoming = {each: phi.incoming.pop(each) for each in list(phi.incoming) if each in loop.blocks}
            incoming |= {copies[each]: value for each, value in phi.incoming.items() if each in copies}
            copy.phis.append(Phi(phi.result, incoming))
    for block, copy in copies.items():
        for successor in block.successors:
            for phi in successor.phis if successor not in copies else ():
                phi.incoming[copy] = phi.incoming[block]
    for block in loop.blocks:
        block.successors = [copies.get(successor, successor) for successor in block.successors]
    live = reachable(shader.blocks[:1], lambda block: block.successors)
    shader.blocks = [block for block in (*shader.blocks, *copies.values()) if block in live]
    for phi in shader.phis():
        phi.incoming = {block: value for block, value in phi.incoming.items() if block in live}
    return copies


def _path_to(shader: Shader, loop: Loop, target: Block) -> set[Block]:
    """The blocks between the loop's exits and the target, short of going round a loop outside."""
    barred = {outer.header for outer in find_loops(shader) if loop.header in outer.blocks}
    after = reachable(loop.blocks, lambda block: set(block.successors) - barred) - loop.blocks
    predecessors = shader.predecessors()
    return reachable({target} & after, lambda block: after.intersection(predecessors[block]))


def keep_convergent_operations_in_loops(shader: Shader) -> None:
    settled: set[tuple[Block, Node]] = set()
    tied: set[Block] = set()
    while stray := _find_stray(shader, settled):
        header, block, node = stray[0].header, stray[1], stray[2]
        settled.add((header, node))
        if not _path_to(shader, stray[0], block):
            continue
        _cut_after(shader, block, node)
        loop = next(loop for loop in find_loops(shader) if loop.header is header)
        path, predecessors = _path_to(shader, loop, block), shader.predecessors()
        settled.update((header, each) for member in path for each in _convergent(member))
        if any(
            each not in path and each not in loop.blocks for member in path for each in predecessors[member]
        ):
            block = _copy_for(shader, loop, [each for each in shader.blocks if each in path])[block]
        if header in tied:
            block.runs_before = loop.latches[0]
        else:
            span = _span_of(loop)
            block.runs_before = add_latch(shader, loop)
            block.runs_before.loop_span = span
            tied.add(header)
