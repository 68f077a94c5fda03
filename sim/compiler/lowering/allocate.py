"""Assigns the executor's registers. Few registers keep its working set small, and few copies make it fast.

A phi shares a register with each operand that is never live at the same time. Each such family then holds
its register from its first point in the block order to its last. Writes are masked, so only a lane's own
path matters, except to shuffles and derivatives: they may read a lane that has gone another way, which must
keep its value.
"""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field

from sim.compiler.lowering.hoist_inputs import read_across_quad
from sim.compiler.lowering.liveness import live_out
from sim.compiler.lowering.machine import Block, Shader, Value
from sim.compiler.opcodes import Opcode


@dataclass(eq=False)
class _Family:
    members: list[Value]
    # In each block, the points at which a member is written and last read. A read precedes a write.
    ranges: dict[Block, list[tuple[int, int]]] = field(default_factory=dict)
    first: int = 0
    last: int = 0

    def overlaps(self, larger: "_Family") -> bool:
        return any(
            start < other_end and other_start < end
            for block, ranges in self.ranges.items()
            for other_start, other_end in larger.ranges.get(block, ())
            for start, end in ranges
        )


class Registers:
    """Pairs and single registers are never exchanged for each other, and a pair starts at an even number."""

    def __init__(self) -> None:
        self.count = 0
        self.assigned: dict[Value, int] = {}
        self.constants: dict[tuple[int, int], int] = {}  # by (value, bits)
        self._spares: dict[bool, int] = {}

    def new(self, wide: bool) -> int:
        register = self.count + (wide and self.count % 2)
        self.count = register + 1 + wide
        return register

    def spare(self, wide: bool) -> int:
        """One that holds nothing between two operations' worth of copies."""
        if wide not in self._spares:
            self._spares[wide] = self.new(wide)
        return self._spares[wide]

    def of(self, value: Value) -> int:
        if value.constant is None:
            return self.assigned[value]
        key = (value.constant, value.bits)
        if key not in self.constants:
            self.constants[key] = self.new(value.wide)
        return self.constants[key]


def _live_ranges(shader: Shader) -> dict[Value, _Family]:
    live = live_out(shader, lambda value: (value,) if value.constant is None else ())
    families: dict[Value, _Family] = {}
    for block in shader.blocks:
        for value in [phi.result for phi in block.phis] + [
            each for node in block.nodes for each in node.results
        ]:
            families.setdefault(value, _Family([value], first=1 << 62))
    start = 0
    block_ends = {}
    for block in shader.blocks:
        end = block_ends[block] = start + 2 * len(block.nodes) + 2
        starts = {}
        ends = dict.fromkeys(live[block], end)
        for point, node in zip(range(end - 2, start, -2), reversed(block.nodes), strict=True):
            for result in node.results:
                starts[result] = point
                ends.setdefault(result, point + 1)
            for source in node.sources:
                if source.constant is None:
                    ends.setdefault(source, point)
        for phi in block.phis:
            ends.setdefault(phi.result, start + 1)
        for value, last in ends.items():
            family, first = families[value], starts.get(value, start)
            family.ranges[block] = [(first, last)]
            family.first, family.last = min(family.first, first), max(family.last, last)
        start = end + 1
    for phi in shader.phis():
        family = families[phi.result]
        for predecessor in phi.incoming:  # its copy is made there
            end = block_ends[predecessor]
            family.first, family.last = min(family.first, end), max(family.last, end)
    return families


def _read_across_branches(shader: Shader) -> set[Value]:
    found = set()
    for block in shader.blocks:
        local = {phi.result for phi in block.phis} | {each for node in block.nodes for each in node.results}
        shuffled = {node.sources[0] for node in block.nodes if node.opcode is Opcode.SHUFFLE}
        found |= shuffled.union(*map(read_across_quad, block.nodes)) - local
    return found


def _coalesce(shader: Shader, families: dict[Value, _Family]) -> None:
    apart = _read_across_branches(shader)
    position = {block: number for number, block in enumerate(shader.blocks)}
    edges = [
        (position[predecessor] < position[block], phi.result, source)
        for block in shader.blocks
        for phi in block.phis
        for predecessor, source in phi.incoming.items()
        if source.constant is None and source not in apart and phi.result not in apart
    ]
    # Back edges choose first: a copy there would run on every trip.
    for _, result, source in sorted(edges, key=lambda edge: edge[0]):
        smaller, larger = sorted((families[result], families[source]), key=lambda family: len(family.ranges))
        if smaller is larger or smaller.overlaps(larger):
            continue
        for block, ranges in smaller.ranges.items():
            larger.ranges.setdefault(block, []).extend(ranges)
        larger.members += smaller.members
        larger.first, larger.last = min(larger.first, smaller.first), max(larger.last, smaller.last)
        families.update(dict.fromkeys(smaller.members, larger))


def allocate_registers(shader: Shader) -> Registers:
    families = _live_ranges(shader)
    _coalesce(shader, families)
    registers = Registers()
    busy: dict[bool, list[tuple[int, int]]] = defaultdict(list)  # heaps of (last point, register)
    for family in sorted(dict.fromkeys(families.values()), key=lambda family: family.first):
        wide = family.members[0].wide
        is_free = busy[wide] and busy[wide][0][0] < family.first
        register = heapq.heappop(busy[wide])[1] if is_free else registers.new(wide)
        heapq.heappush(busy[wide], (family.last, register))
        registers.assigned.update(dict.fromkeys(family.members, register))
    return registers
