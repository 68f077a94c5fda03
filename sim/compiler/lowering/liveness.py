"""Which values a thread still needs at the end of each block."""

from collections.abc import Callable, Iterable

from sim.compiler.lowering.machine import Block, Shader, Value


def live_out(shader: Shader, holders: Callable[[Value], Iterable[Value]]) -> dict[Block, set[Value]]:
    """`holders` gives the values whose registers a use of its argument reads. A phi reads on its edges.

    Each use is followed back to its definition, so the work is that of writing down the answer.
    """
    predecessors = shader.predecessors()
    defined = {
        block: {phi.result for phi in block.phis}
        | {result for node in block.nodes for result in node.results}
        for block in shader.blocks
    }
    live: dict[Block, set[Value]] = {block: set() for block in shader.blocks}

    def keep(value: Value, through: Iterable[Block]) -> None:
        pending = list(through)
        while pending:
            block = pending.pop()
            if value not in live[block]:
                live[block].add(value)
                if value not in defined[block]:
                    pending += predecessors[block]

    for block in shader.blocks:
        used = {holder for node in block.nodes for source in node.sources for holder in holders(source)}
        for value in used - defined[block]:
            keep(value, predecessors[block])
        for phi in block.phis:
            for predecessor, source in phi.incoming.items():
                for holder in holders(source):
                    keep(holder, [predecessor])
    return live
