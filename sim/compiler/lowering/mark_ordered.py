"""Finds the part of a fragment function that must wait for earlier fragments of the same pixel.

    half4 lit = shade(in);                 // anywhere
    return lit + (1 - lit.a) * behind;     // after the fragment before, since `behind` is [[color(0)]]

It is all that depends on a read from a raster order group which the function also writes. The compiler is
taken to put everything else first. A colour or an imageblock's member that names no group is in group 0.
"""

from collections.abc import Iterator

from sim.compiler.lowering.loops import reachable
from sim.compiler.lowering.machine import Node, Phi, Shader
from sim.compiler.opcodes import ACCESSES, TEXTURE_ACCESSES, Opcode
from sim.compiler.signature import Meaning


def _groups_of(shader: Shader, node: Node) -> set[int]:
    if node.opcode in (Opcode.STAGE_INPUT, Opcode.STAGE_OUTPUT):
        slot = shader.slot_of(node)
        return {slot.order_group} if slot.meaning in (Meaning.COLOR, Meaning.IMAGEBLOCK_DATA) else set()
    if node.opcode not in ACCESSES and node.opcode not in TEXTURE_ACCESSES:
        return set()
    return {
        parameter.order_group
        for region, parameter in enumerate(shader.signature.parameters, 1)
        if parameter.order_group is not None and region in node.sources[0].regions
    }


def mark_ordered(shader: Shader) -> None:
    if shader.signature.stage != "fragment":
        return
    groups = {node: found for node in shader.nodes() if (found := _groups_of(shader, node))}
    written = {group for node, found in groups.items() if node.opcode.shape.has_effect for group in found}
    reads = {node: found & written for node, found in groups.items() if node.results and found & written}
    users, blocks = shader.users(), {block.nodes[-1]: block for block in shader.blocks}

    def dependants(item: Node | Phi) -> Iterator[Node | Phi]:
        for result in [item.result] if isinstance(item, Phi) else item.results:
            yield from users.get(result, ())
        if isinstance(item, Node) and item in blocks:
            yield from (node for successor in blocks[item].successors for node in successor.nodes)

    mask = sum({1 << group for found in reads.values() for group in found})
    starts: list[Node | Phi] = [*reads]
    for item in reachable(starts, dependants):
        if isinstance(item, Node):
            item.order_groups = mask
