"""Finds a shader's loops, and gives each a single latch."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from sim.compiler.lowering.machine import Block, Phi, Shader, Value, jump_after
from sim.errors import ShaderError

_Vertex = TypeVar("_Vertex", bound=Hashable)


@dataclass(eq=False)
class Loop:
    header: Block
    latches: list[Block]
    blocks: set[Block]  # those of inner loops included


def reverse_postorder(entry: _Vertex, successors: Callable[[_Vertex], Sequence[_Vertex]]) -> list[_Vertex]:
    """What the entry reaches, with every edge leading forward unless it closes a cycle."""
    order, seen, path = [], {entry}, [(entry, reversed(successors(entry)))]
    while path:
        for following in path[-1][1]:
            if following not in seen:
                seen.add(following)
                path.append((following, reversed(successors(following))))
                break
        else:
            order.append(path.pop()[0])
    return order[::-1]


def reachable(starts: Iterable[_Vertex], neighbours: Callable[[_Vertex], Iterable[_Vertex]]) -> set[_Vertex]:
    found = set(starts)
    pending = list(found)
    while pending:
        for neighbour in neighbours(pending.pop()):
            if neighbour not in found:
                found.add(neighbour)
                pending.append(neighbour)
    return found


def followers(block: Block) -> list[Block]:
    """The blocks that must come after this one, and the headers that it leads back to."""
    return [*block.successors, block.runs_before] if block.runs_before else block.successors


def find_loops(shader: Shader) -> list[Loop]:
    """Outer loops come before those inside them."""
    order = reverse_postorder(shader.blocks[0], followers)
    rank = {block: position for position, block in enumerate(order)}
    predecessors: dict[Block, list[Block]] = {block: [] for block in order}
    for block in order:
        for follower in followers(block):
            predecessors[follower].append(block)

    def loop_at(header: Block, latches: list[Block]) -> Loop:
        blocks = reachable(latches, lambda block: predecessors[block] if block is not header else ())
        if order[0] in blocks:
            raise ShaderError(
                f"{latches[0].nodes[-1].location}: irreducible control flow (a loop that can be entered at "
                "more than one place) is not supported"
            )
        return Loop(header, latches, blocks)

    back_edges = {
        block: [each for each in predecessors[block] if rank[each] >= rank[block]] for block in order
    }
    return [loop_at(header, latches) for header, latches in back_edges.items() if latches]


def innermost_loops(loops: list[Loop]) -> dict[Block, Loop]:
    return {block: loop for loop in loops for block in loop.blocks}


def add_latch(shader: Shader, loop: Loop) -> Block:
    """Leads all of a loop's back edges through one new block."""
    latch = Block(loop.header.label, nodes=[jump_after(loop.latches[-1].nodes[-1])], successors=[loop.header])
    for phi in loop.header.phis:
        incoming = {block: phi.incoming.pop(block) for block in loop.latches}
        if len(set(incoming.values())) == 1:
            phi.incoming[latch] = incoming[loop.latches[0]]
        else:
            latch.phis.append(Phi(Value(phi.result.bits), incoming))
            phi.incoming[latch] = latch.phis[-1].result
    for block in loop.latches:
        block.retarget(loop.header, latch)
    shader.blocks.append(latch)
    return latch
