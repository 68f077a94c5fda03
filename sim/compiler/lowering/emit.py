"""Writes the Program: phis become copies on their edges, and blocks get their numbers."""

from collections import Counter
from dataclasses import dataclass, field

from scenarios.frozen import frozen
from sim.compiler.lowering.allocate import Registers
from sim.compiler.lowering.builder import FREE
from sim.compiler.lowering.machine import Block, Node, Shader, Value
from sim.compiler.opcodes import Cost, Opcode
from sim.compiler.program import DataFlow, Operation, Program


@frozen
class _Copy:
    target: int
    source: int
    wide: bool


@dataclass(eq=False)
class _Piece:
    """A block of the Program: one of the shader's, or the copies on an edge that leaves a branch."""

    block: Block
    is_edge: bool
    copies: list[_Copy]
    targets: list["_Piece"] = field(default_factory=list)


def _edge_copies(origin: Block, target: Block, registers: Registers) -> list[_Copy]:
    """The phis' copies happen at once, so each is made only when nothing still needs what it overwrites."""
    copies = (
        _Copy(registers.of(phi.result), registers.of(phi.incoming[origin]), phi.result.wide)
        for phi in target.phis
    )
    pending = {copy.target: copy for copy in copies if copy.target != copy.source}
    readers = Counter(copy.source for copy in pending.values())
    ready = [register for register in pending if not readers[register]]
    ordered = []
    saved: dict[int, int] = {}
    while pending:
        if not ready:  # only cycles remain
            blocked = next(iter(pending.values()))
            saved[blocked.target] = registers.spare(blocked.wide)
            ordered.append(_Copy(saved[blocked.target], blocked.target, blocked.wide))
            ready.append(blocked.target)
        copy = pending.pop(ready.pop())
        ordered.append(_Copy(copy.target, saved.get(copy.source, copy.source), copy.wide))
        readers[copy.source] -= 1
        if not readers[copy.source] and copy.source in pending:
            ready.append(copy.source)
    return ordered


def _pieces(shader: Shader, registers: Registers) -> list[_Piece]:
    main = {block: _Piece(block, False, []) for block in shader.blocks}
    position = {block: number for number, block in enumerate(shader.blocks)}
    pieces = []
    for block, piece in main.items():
        edges = []
        for successor in block.successors:
            copies, target = _edge_copies(block, successor, registers), main[successor]
            if len(block.successors) == 1:
                piece.copies = copies
            elif copies:
                target = _Piece(block, True, copies, [target])
                edges.append(target)
            piece.targets.append(target)
        # A back edge's copies come first: they are the loop's last block, and the exit lies beyond them.
        pieces += [piece, *sorted(edges, key=lambda edge: position[edge.targets[0].block])]
    return pieces


def _terminator_cost(node: Node, piece: _Piece, following: Block | None) -> Cost:
    falls_through = node.opcode is Opcode.JUMP and piece.block.successors[0] is following
    is_end = node.opcode is Opcode.RETURN and following is None
    return FREE if piece.is_edge or falls_through or is_end else node.opcode.shape.cost


def _operations(
    piece: _Piece, following: Block | None, numbers: dict[_Piece, int], registers: Registers
) -> tuple[Operation, ...]:
    operations: list[Operation] = []
    writers: dict[int, int] = {}

    def add(
        opcode: Opcode,
        results: list[int],
        sources: list[int],
        immediates: tuple[int, ...],
        like: Node,
        cost: Cost,
    ) -> None:
        producers = tuple(sorted({writers[source] for source in sources if source in writers}))
        writers.update(dict.fromkeys(results, len(operations)))
        operations.append(
            Operation(
                opcode,
                tuple(results),
                tuple(sources),
                tuple(map(int, immediates)),
                like.location,
                cost,
                producers,
                like.register_sources if opcode is like.opcode else 0,
                like.live_half_registers,
                like.ray_work,
                like.order_groups,
                like.steers,
                like.moving_bits if opcode is like.opcode else (),
                like.early_half_registers,
                like.saved_half_registers,
                like.idle_half_registers,
                like.overlaps,
                like.element_locations,
                like.fetched_half_registers if opcode is like.opcode else 0,
            )
        )

    def named(values: list[Value]) -> list[int]:
        return [registers.of(value) for value in values]

    *body, last = piece.block.nodes
    for node in () if piece.is_edge else body:
        assert node.cost is not None
        add(node.opcode, named(node.results), named(node.sources), node.immediates, node, node.cost)
    for copy in piece.copies:
        add(Opcode.MOVE_64 if copy.wide else Opcode.MOVE, [copy.target], [copy.source], (), last, FREE)
    targets = tuple(numbers[target] for target in piece.targets)
    cost = _terminator_cost(last, piece, following)
    if piece.is_edge:
        add(Opcode.JUMP, [], [], targets, last, cost)
    else:
        add(last.opcode, [], named(last.sources), last.immediates + targets, last, cost)
    return tuple(operations)


def emit_program(shader: Shader, registers: Registers, data_flow: DataFlow) -> Program:
    pieces = _pieces(shader, registers)
    numbers = {piece: number for number, piece in enumerate(pieces)}
    following = dict(zip(shader.blocks, shader.blocks[1:], strict=False))
    blocks = tuple(_operations(piece, following.get(piece.block), numbers, registers) for piece in pieces)
    constants = tuple((register, value, bits) for (value, bits), register in registers.constants.items())
    name, most_threads = shader.signature.name, shader.signature.max_total_threads_per_threadgroup
    return Program(name, blocks, registers.count, constants, tuple(shader.regions), data_flow, most_threads)
