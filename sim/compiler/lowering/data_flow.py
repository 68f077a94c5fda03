"""Finds the parameters whose contents can reach a branch or an address, by walking back from those."""

from collections import defaultdict
from collections.abc import Iterable

from sim.compiler.lowering.handles import Handles
from sim.compiler.lowering.loops import reachable
from sim.compiler.lowering.machine import (
    READ_ONLY_SPACES,
    UNKNOWN_REGION,
    Node,
    Shader,
    Value,
)
from sim.compiler.opcodes import ACCESSES, TEXTURE_ACCESSES, Opcode
from sim.compiler.program import DataFlow, RegionKind
from sim.compiler.signature import AddressSpace, Meaning

# How many of a writing operation's sources say where it writes. The rest are data.
_ADDRESS_SOURCES = {Opcode.STORE: 2, Opcode.ATOMIC: 1, Opcode.TEXTURE_WRITE: 6}


def _regions(shader: Shader, access: Node) -> Iterable[int]:
    regions = access.sources[0].regions
    if len(regions) == 1 and UNKNOWN_REGION not in regions:
        return regions
    is_texture, writes = access.opcode not in ACCESSES, access.opcode in _ADDRESS_SOURCES
    return [
        region
        for region in (range(len(shader.spaces)) if UNKNOWN_REGION in regions else regions)
        if (shader.spaces[region] is AddressSpace.TEXTURE) == is_texture
        and not (writes and _is_read_only(shader, region))
    ]


def _is_read_only(shader: Shader, region: int) -> bool:
    if shader.regions[region].kind is RegionKind.ARGUMENT:
        parameter = shader.signature.parameters[region - 1]
        if parameter.is_const and (parameter.held_at or parameter.is_argument_buffer):
            return True
    return shader.spaces[region] in READ_ONLY_SPACES


def _steers(shader: Shader, node: Node) -> bool:
    """Any output but a colour may decide which fragments are shaded, or what they do."""
    if node.opcode is Opcode.STAGE_OUTPUT:
        return shader.slot_of(node).meaning is not Meaning.COLOR
    return node.opcode is Opcode.BRANCH


def analyse_data_flow(shader: Shader) -> DataFlow:
    # What each value, and the contents of each region (by its number), are made from.
    inputs: dict[Value | int, list[Value | int]] = defaultdict(list)
    steering: list[Value | int] = []
    read: set[int] = set()
    written: set[int] = set()
    measured: set[int] = set()
    shared: set[int] = set()  # accessed atomically
    handles = Handles(shader)
    for phi in shader.phis():
        inputs[phi.result] += phi.incoming.values()
    for node in shader.nodes():
        for result in node.results:
            inputs[result] += node.sources
        if _steers(shader, node):
            steering += node.sources
        if node.opcode is Opcode.TEXTURE_QUERY:
            measured.update(_regions(shader, node))
        if node.opcode not in ACCESSES and node.opcode not in TEXTURE_ACCESSES:
            continue
        regions = _regions(shader, node)
        address_sources = _ADDRESS_SOURCES.get(node.opcode, len(node.sources))
        steering += node.sources[:address_sources]
        for result in node.results:
            inputs[result] += regions
        if node.results:
            read.update(regions, handles.samplers_read_by(node) if node.opcode is Opcode.LOAD else ())
        if node.opcode in _ADDRESS_SOURCES:
            written.update(regions)
            for region in regions:
                inputs[region] += node.sources[address_sources:]
        if node.opcode is Opcode.ATOMIC or "volatile" in node.flags:
            shared.update(regions)

    steers = {each for each in reachable(steering, inputs.__getitem__) if isinstance(each, int)}

    def parameters(regions: set[int]) -> frozenset[int]:
        return frozenset(each - 1 for each in regions if shader.regions[each].kind is RegionKind.ARGUMENT)

    steered_by_atomics = any(shader.spaces[region] is AddressSpace.DEVICE for region in steers & shared)
    return DataFlow(
        parameters(read), parameters(written), parameters(steers), steered_by_atomics, parameters(measured)
    )
