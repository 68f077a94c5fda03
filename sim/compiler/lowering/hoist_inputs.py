"""Moves back to the entry block some work that LLVM has sunk into a branch.

    if (lit) colour = t.sample(s, in.uv * 2);

A level of detail or a derivative comes from the whole quad, so its coordinates must also be computed by the
lanes that do not take the branch. That is safe for arithmetic on what the entry block has. Vertex attributes
and tile colours move too, since the GPU fetches each of them whole, once.
"""

from sim.compiler.lowering.loops import reachable
from sim.compiler.lowering.machine import FETCHED_WHOLE, Node, Shader, Value
from sim.compiler.opcodes import ACCESSES, TEXTURE_ACCESSES, Detail, Lookup, Opcode
from sim.compiler.program import RegionKind

_COORDINATES = slice(3, 6)


def read_across_quad(node: Node) -> list[Value]:
    if node.opcode is Opcode.DERIVATIVE:
        return node.sources
    if node.opcode is not Opcode.TEXTURE_SAMPLE or node.immediates[0] in (
        Lookup.GATHER,
        Lookup.GATHER_COMPARE,
    ):
        return []
    return node.sources[_COORDINATES] if node.immediates[1] in (Detail.IMPLICIT, Detail.BIAS) else []


def _cannot_fault(shader: Shader, load: Node) -> bool:
    """Whether it reads a fixed place in the one element that a `constant` parameter is sure to have."""
    base, index = load.sources
    if not load.results[0].uniform or base.constant is None or index.constant != 0:
        return False
    (region,) = base.regions
    if shader.regions[region].kind is not RegionKind.ARGUMENT:
        return False
    _, offset_bytes, _, element_bytes = load.immediates
    room_bytes = shader.signature.parameters[region - 1].layout.size_bytes - len(load.results) * element_bytes
    return 0 <= offset_bytes <= room_bytes


def _can_run_early(shader: Shader, node: Node) -> bool:
    if node.is_pinned or node.opcode.shape.convergent or node.opcode in TEXTURE_ACCESSES:
        return False
    if node.opcode is Opcode.TEXTURE_QUERY:
        return bool(node.sources[0].constant)
    return node.opcode not in ACCESSES or _cannot_fault(shader, node)


def hoist_inputs(shader: Shader) -> None:
    if shader.signature.stage not in ("vertex", "fragment"):
        return
    entry, *others = shader.blocks
    available = {result for node in entry.nodes for result in node.results}
    movable: dict[Value, Node] = {}
    wanted: list[Value] = []
    for node in (node for block in others for node in block.nodes):
        is_ready = all(source.constant is not None or source in available for source in node.sources)
        if is_ready and _can_run_early(shader, node):
            available.update(node.results)
            movable.update(dict.fromkeys(node.results, node))
        if shader.signature.stage == "fragment":
            wanted += read_across_quad(node)
        if node.opcode is Opcode.STAGE_INPUT and shader.slot_of(node).meaning in FETCHED_WHOLE:
            wanted += node.results

    starts = (movable[value] for value in wanted if value in movable)
    moved = reachable(starts, lambda node: (movable[source] for source in node.sources if source in movable))
    entry.nodes[-1:-1] = [node for block in others for node in block.nodes if node in moved]
    for block in others:
        block.nodes = [node for node in block.nodes if node not in moved]
