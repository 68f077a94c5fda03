"""Checks what the passes promise each other and the executor. A failure is our fault, never the user's."""

from sim.compiler.lowering.machine import Node, Shader
from sim.compiler.opcodes import TEXTURE_ACCESSES, Number, Opcode
from sim.compiler.program import Operation, Program

_SUCCESSORS = {Opcode.JUMP: 1, Opcode.BRANCH: 2, Opcode.RETURN: 0, Opcode.UNREACHABLE: 0}
# Which results and sources are pairs of registers, for the opcodes that have any.
_PAIRS = {opcode: ((0,), (0, 1)) for opcode in Opcode if opcode.name.endswith("_64")} | {
    Opcode.LOAD: ((), (0,)),
    Opcode.STORE: ((), (0,)),
    Opcode.ATOMIC: ((), (0,)),
    **dict.fromkeys((*TEXTURE_ACCESSES, Opcode.TEXTURE_QUERY), ((), (0,))),
    Opcode.ADDRESS: ((0,), (0,)),
    Opcode.PACK_64: ((0,), ()),
    Opcode.SIGN_EXTEND_64: ((0,), ()),
    Opcode.LOW_32: ((), (0,)),
    Opcode.HIGH_32: ((), (0,)),
    Opcode.SHIFT_LEFT_64: ((0,), (0,)),
    Opcode.SHIFT_RIGHT_64: ((0,), (0,)),
    Opcode.SHIFT_RIGHT_SIGNED_64: ((0,), (0,)),
    Opcode.COMPARE_64: ((), (0, 1)),
    Opcode.SELECT_64: ((0,), (1, 2)),
}
_WIDE_PAIRS = {
    Opcode.INTEGER_TO_F32: ((), (0,)),
    Opcode.F32_TO_INTEGER: ((0,), ()),
    Opcode.ATOMIC: ((0,), (0, 1, 2)),
}


class LoweringError(Exception):
    """A pass broke an invariant."""


def _has_right_widths(node: Node) -> bool:
    is_wide = node.opcode in _WIDE_PAIRS and node.immediates[-1] in (Number.UNSIGNED_64, Number.SIGNED_64)
    results, sources = (_WIDE_PAIRS if is_wide else _PAIRS).get(node.opcode, ((), ()))
    return all(value.wide == (position in results) for position, value in enumerate(node.results)) and all(
        value.wide == (position in sources) for position, value in enumerate(node.sources)
    )


def validate_shader(shader: Shader, after: str) -> None:
    def fault(problem: str, node: Node) -> LoweringError:
        return LoweringError(f"after {after}: {problem} ({node.opcode.name} at {node.location})")

    predecessors = shader.predecessors()
    defined = {phi.result for phi in shader.phis()}
    for block in shader.blocks:
        last = block.nodes[-1]
        if _SUCCESSORS.get(last.opcode) != len(block.successors):
            raise fault("a block's end does not fit its successors", last)
        for phi in block.phis:
            if phi.incoming.keys() != set(predecessors[block]):
                raise fault("a phi does not fit its block's predecessors", last)
            if any(value.wide != phi.result.wide for value in phi.incoming.values()):
                raise fault("a phi mixes widths", last)
        for node in block.nodes:
            if node.opcode in _SUCCESSORS and node is not last:
                raise fault("a terminator is not last", node)
            if any(source.constant is None and source not in defined for source in node.sources):
                raise fault("a value is used before it is defined", node)
            if not _has_right_widths(node):
                raise fault("an operand has the wrong width", node)
            defined.update(node.results)


def _fits_shape(operation: Operation) -> bool:
    shape, results, sources = operation.opcode.shape, len(operation.results), len(operation.sources)
    return (
        (0 < results <= shape.results if operation.opcode is Opcode.LOAD else results == shape.results)
        and (2 < sources <= shape.sources if operation.opcode is Opcode.STORE else sources == shape.sources)
        and len(operation.immediates) == len(shape.immediates)
        and all(-(1 << 31) <= immediate < 1 << 31 for immediate in operation.immediates)
    )


def validate_program(program: Program) -> None:
    constants = {register for register, _, _ in program.constants}
    for operation in program.operations:
        if not _fits_shape(operation) or not constants.isdisjoint(operation.results):
            raise LoweringError(f"{operation.opcode.name} at {operation.location} has the wrong operands")

    edges = [(number, target) for number, block in enumerate(program.blocks) for target in block[-1].targets]
    latches: dict[int, int] = {}
    for origin, target in edges:
        if target <= origin and latches.setdefault(target, origin) != origin:
            raise LoweringError(f"the loop at block {target} has two back edges")
    open_loops: list[int] = []
    innermost = []
    for number in range(len(program.blocks)):
        innermost.append(open_loops[-1] if open_loops else -1)  # for a header, the loop around its own
        if number in latches:
            if open_loops and latches[number] >= latches[open_loops[-1]]:
                raise LoweringError(f"the loop at block {number} is not nested in the one around it")
            open_loops.append(number)
        if open_loops and latches[open_loops[-1]] == number:
            open_loops.pop()
    for origin, target in edges:
        if origin < innermost[target]:
            raise LoweringError(f"block {origin} jumps into the middle of a loop")
