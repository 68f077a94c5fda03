"""Counts the thread registers that the GPU needs at each operation, in halves.

Constants and uniform values need none. Nor does the result of a folded modifier: its users read the
modifier's source instead, which stays live for them.
"""

from collections.abc import Iterable, Sequence

from sim.compiler.lowering.liveness import live_out
from sim.compiler.lowering.loops import reverse_postorder
from sim.compiler.lowering.machine import Block, Node, Shader, Value
from sim.compiler.opcodes import Opcode

# A scheduler gives up parallelism to save registers only when they are scarce. Where that starts is a guess.
_COMFORTABLE_HALF_REGISTERS = 64


class _Counter:
    def __init__(self, shader: Shader) -> None:
        self.halves: dict[Value, int] = {}
        self.aliases: dict[Value, tuple[Value, ...]] = {}
        for value in (phi.result for phi in shader.phis()):
            self.halves[value] = self._size(shader, value)
        for node in shader.nodes():
            self.halves.update((result, self._size(shader, result)) for result in node.results)
            if node.cost == () and len(node.results) == 1:
                held = tuple(self._read_by(node))
                is_modifier = len(held) == 1 or node.opcode is Opcode.PACK_64
                if is_modifier and self._total(held) <= self.halves[node.results[0]]:
                    self.aliases[node.results[0]] = held

    @staticmethod
    def _size(shader: Shader, value: Value) -> int:
        if value.wide:
            return 2 if shader.is_short_pointer(value) else 4
        return 1 if value.bits <= 16 else 2

    def holders(self, value: Value) -> Sequence[Value]:
        return () if value.uniform else self.aliases.get(value, (value,))

    def _read_by(self, node: Node) -> set[Value]:
        return {holder for source in node.sources for holder in self.holders(source)}

    def _total(self, values: Iterable[Value]) -> int:
        return sum(self.halves[value] for value in values)

    def pressures(self, nodes: Sequence[Node], live_after: set[Value]) -> list[int]:
        """For each operation, the larger of what is live before it and after it."""
        live, found = set(live_after), []
        total = self._total(live)
        for node in reversed(nodes):
            after = total
            if not (node.results and node.results[0] in self.aliases):
                total -= self._total(live.intersection(node.results))
                live.difference_update(node.results)
                first_met = self._read_by(node) - live
                total += self._total(first_met)
                live |= first_met
            found.append(max(total, after))
        return found[::-1]


def _on_demand(block: Block) -> list[Node]:
    """An order in which nothing is computed until it is needed. No load moves past an effect."""
    depths: dict[Node, int] = {}
    needs: dict[Node, list[Node]] = {}
    loads: list[Node] = []
    previous: list[Node] = []
    for node in block.nodes:
        makers = [maker for source in node.sources if (maker := source.definition) and maker in depths]
        depths[node] = 1 + max((depths[maker] for maker in makers), default=0)
        # The longest chain goes first, so that a shorter one's result does not wait through it.
        needs[node] = sorted(makers, key=depths.__getitem__, reverse=True)
        if node is block.nodes[-1]:
            needs[node] = [*previous, *reversed(block.nodes[:-1])]
        elif node.is_pinned:
            needs[node] = [*previous, *needs[node], *loads]
            previous, loads = [node], []
        elif node.opcode is Opcode.LOAD:
            loads.append(node)
    return reverse_postorder(block.nodes[-1], lambda node: needs[node][::-1])[::-1]


def count_registers(shader: Shader) -> None:
    counter = _Counter(shader)
    live = live_out(shader, counter.holders)
    for block in shader.blocks:
        pressures = counter.pressures(block.nodes, live[block])
        ceiling = max(pressures)
        if ceiling > _COMFORTABLE_HALF_REGISTERS:
            ceiling = max(_COMFORTABLE_HALF_REGISTERS, *counter.pressures(_on_demand(block), live[block]))
        for node, pressure in zip(block.nodes, pressures, strict=True):
            node.live_half_registers = min(pressure, ceiling)
            node.register_sources = sum(not source.uniform for source in node.sources)
