"""Removes what no store, branch or other effect depends on, cycles of phis included."""

from collections.abc import Iterable

from sim.compiler.lowering.loops import reachable
from sim.compiler.lowering.machine import Shader, Value


def remove_dead_code(shader: Shader) -> None:
    phis = {phi.result: phi for phi in shader.phis()}

    def operands(value: Value) -> Iterable[Value]:
        if value.definition is not None:
            return value.definition.sources
        return phis[value].incoming.values() if value in phis else ()

    needed = reachable(
        (source for node in shader.nodes() if node.is_pinned for source in node.sources), operands
    )
    for block in shader.blocks:
        block.phis = [phi for phi in block.phis if phi.result in needed]
        block.nodes = [node for node in block.nodes if node.is_pinned or not needed.isdisjoint(node.results)]
