"""Puts the blocks in the order in which a SIMD group runs them (see `Program`)."""

import heapq
from collections import Counter

from sim.compiler.lowering.loops import add_latch, find_loops, followers, innermost_loops
from sim.compiler.lowering.machine import Block, Shader
from sim.compiler.opcodes import Opcode


def order_blocks(shader: Shader) -> None:
    loops = find_loops(shader)
    innermost = innermost_loops(loops)
    for loop in loops:
        if len(loop.latches) > 1 or innermost[loop.latches[0]] is not loop:
            add_latch(shader, loop)

    loops = find_loops(shader)
    back_edges = {(loop.latches[0], loop.header) for loop in loops}
    # A block waits in the queue of its innermost loop, and a header in that of the loop around its own.
    home: dict[Block, Block | None] = dict.fromkeys(shader.blocks)
    for loop in loops:
        home.update(dict.fromkeys(loop.blocks - {loop.header}, loop.header))
    queues: dict[Block | None, list[tuple[bool, int]]] = {loop.header: [] for loop in loops}
    queues[None] = [(False, 0)]
    forward = {
        block: [each for each in followers(block) if (block, each) not in back_edges]
        for block in shader.blocks
    }
    unplaced_predecessors = Counter(follower for each in forward.values() for follower in each)
    position = {block: number for number, block in enumerate(shader.blocks)}

    order = []
    open_queues = [queues[None]]
    while open_queues:
        if not open_queues[-1]:
            open_queues.pop()
            continue
        block = shader.blocks[heapq.heappop(open_queues[-1])[1]]
        order.append(block)
        if block in queues:
            open_queues.append(queues[block])
        for follower in forward[block]:
            unplaced_predecessors[follower] -= 1
            if not unplaced_predecessors[follower]:
                returns = follower.nodes[-1].opcode is Opcode.RETURN
                heapq.heappush(queues[home[follower]], (returns, position[follower]))
    shader.blocks = order
