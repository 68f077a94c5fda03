"""Finds the parameters whose contents can reach a branch or an address, by walking back from those."""

from collections import defaultdict
from collections.abc import Iterable

from sim.compiler.lowering.loops import reachable
from sim.compiler.lowering.machine import ACCESSES, UNKNOWN_REGION, Node, Shader, Value
from sim.compiler.opcodes import Opcode
from sim.compiler.program import DataFlow, RegionKind
from sim.compiler.signature import AddressSpace


def _regions(shader: Shader, access: Node) -> Iterable[int]:
    regions = access.sources[0].regions
    if UNKNOWN_REGION not in regions:
        return regions
    reads = access.opcode is Opcode.LOAD
    return [each for each, space in enumerate(shader.spaces) if reads or space is not AddressSpace.CONSTANT]


def analyse_data_flow(shader: Shader) -> DataFlow:
    # What each value, and the contents of each region (by its number), are made from.
    inputs: dict[Value | int, list[Value | int]] = defaultdict(list)
    steering: list[Value | int] = []
    read: set[int] = set()
    written: set[int] = set()
    shared: set[int] = set()  # accessed atomically
    for phi in shader.phis():
        inputs[phi.result] += phi.incoming.values()
    for node in shader.nodes():
        for result in node.results:
            inputs[result] += node.sources
        if node.opcode is Opcode.BRANCH:
            steering += node.sources
        if node.opcode not in ACCESSES:
            continue
        regions = _regions(shader, node)
        address_sources = 1 if node.opcode is Opcode.ATOMIC else 2
        steering += node.sources[:address_sources]
        for result in node.results:
            inputs[result] += regions
        if node.opcode is not Opcode.STORE:
            read.update(regions)
        if node.opcode is not Opcode.LOAD:
            written.update(regions)
            for region in regions:
                inputs[region] += node.sources[address_sources:]
        if node.opcode is Opcode.ATOMIC or "volatile" in node.flags:
            shared.update(regions)

    steers = {each for each in reachable(steering, inputs.__getitem__) if isinstance(each, int)}

    def parameters(regions: set[int]) -> frozenset[int]:
        return frozenset(each - 1 for each in regions if shader.regions[each].kind is RegionKind.ARGUMENT)

    steered_by_atomics = any(shader.spaces[region] is AddressSpace.DEVICE for region in steers & shared)
    return DataFlow(parameters(read), parameters(written), parameters(steers), steered_by_atomics)
