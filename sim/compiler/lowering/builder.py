"""Appends operations to a shader, reusing those that a block already has, and legalises integer widths."""

from collections.abc import Callable, Hashable, Sequence

from scenarios.frozen import frozen
from sim.compiler import ir
from sim.compiler.lowering.machine import Block, Node, Role, Shader, Value, constant, signed
from sim.compiler.opcodes import ACCESSES, Comparison, Cost, Number, Opcode
from sim.compiler.source import Location
from sim.errors import ShaderError

FREE: Cost = ()
EQUAL, LESS, GREATER = Comparison.EQUAL, Comparison.LESS, Comparison.GREATER
NOT_EQUAL = LESS | GREATER
# By the ends of LLVM's names for them.
ORDERED_PREDICATES = {
    "eq": EQUAL,
    "ne": NOT_EQUAL,
    "lt": LESS,
    "le": LESS | EQUAL,
    "gt": GREATER,
    "ge": GREATER | EQUAL,
}


@frozen
class Request:
    """An LLVM instruction or intrinsic on scalars, waiting for its opcodes."""

    operands: Sequence[Value]
    type: ir.Scalar  # of the (first) result
    operand_type: ir.Scalar  # of the first operand
    last_operand_type: ir.Scalar
    predicate: str
    flags: frozenset[str]


@frozen
class Condition:
    """A comparison of values of at most 32 bits, as SELECT and BRANCH take it."""

    left: Value
    right: Value
    predicate: int
    number: Number = Number.UNSIGNED

    def inverted(self) -> "Condition":
        outcomes = 15 if self.number in (Number.F32, Number.F16) else 7
        return Condition(self.left, self.right, self.predicate ^ outcomes, self.number)


def number_of(bits: int, is_signed: bool) -> Number:
    """How an operation reads an integer of this width."""
    if bits > 32:
        return Number.SIGNED_64 if is_signed else Number.UNSIGNED_64
    return Number.SIGNED if is_signed else Number.UNSIGNED


def condition_of(flag: Value) -> Condition:
    """The comparison that made a bool, so that its user can make it again at no cost."""
    if (node := flag.made_by(Opcode.SELECT)) and [each.constant for each in node.sources[2:]] == [1, 0]:
        return Condition(node.sources[0], node.sources[1], node.immediates[0], Number(node.immediates[1]))
    return Condition(flag, constant(0), NOT_EQUAL)


class Builder:
    def __init__(self, shader: Shader, location: Location) -> None:
        self.shader = shader
        self.location = location
        self.block = Block("")
        self.epoch = 0
        self._known: dict[Hashable, Value] = {}

    def refusal(self, cause: str) -> ShaderError:
        return ShaderError(f"{self.location}: {cause}")

    def start(self, block: Block) -> None:
        self.shader.blocks.append(block)
        self.block = block
        self._known = {}

    def append(
        self,
        opcode: Opcode,
        sources: Sequence[Value],
        result_bits: Sequence[int] = (),
        immediates: tuple[int, ...] = (),
    ) -> Node:
        node = Node(opcode, [], list(sources), immediates, self.location, epoch=self.epoch)
        node.results = [Value(bits, definition=node) for bits in result_bits]
        self.block.nodes.append(node)
        return node

    def emit(
        self,
        opcode: Opcode,
        *sources: Value,
        bits: int = 32,
        immediates: tuple[int, ...] = (),
        cost: Cost | None = None,
        role: Role = Role.PLAIN,
        flags: frozenset[str] = frozenset(),
    ) -> Value:
        operands = tuple(each if each.constant is None else (each.constant, each.bits) for each in sources)
        key = (opcode, operands, bits, immediates, cost, role, flags)
        if key in self._known:
            return self._known[key]
        node = self.append(opcode, sources, (bits,), immediates)
        node.cost, node.role, node.flags = cost, role, flags
        if opcode not in ACCESSES and not opcode.shape.convergent:
            self._known[key] = node.results[0]
        return node.results[0]

    def jump(self, target: Block) -> None:
        self.append(Opcode.JUMP, ())
        self.block.successors = [target]

    def branch(self, condition: Condition, if_true: Block, if_false: Block) -> None:
        if if_true is if_false:
            self.jump(if_true)
            return
        immediates = (condition.predicate, condition.number)
        self.append(Opcode.BRANCH, (condition.left, condition.right), (), immediates)
        self.block.successors = [if_true, if_false]

    def select(self, condition: Condition, if_true: Value, if_false: Value, bits: int = 32) -> Value:
        if if_true.wide:
            return self.emit(Opcode.SELECT_64, self.flag(condition), if_true, if_false, bits=max(bits, 33))
        sources = (condition.left, condition.right, if_true, if_false)
        immediates = (condition.predicate, condition.number)
        return self.emit(Opcode.SELECT, *sources, bits=bits, immediates=immediates)

    def flag(self, condition: Condition) -> Value:
        """1 where the condition holds, and 0 elsewhere."""
        if condition.left.bits == 1 and (condition.right.constant, condition.predicate) == (0, NOT_EQUAL):
            return condition.left
        return self.select(condition, constant(1), constant(0), bits=1)

    def pack(self, low: Value, high: Value) -> Value:
        if low.constant is not None and high.constant is not None:
            return constant(low.constant | high.constant << 32, 64)
        return self.emit(Opcode.PACK_64, low, high, bits=64)

    def low(self, value: Value) -> Value:
        if not value.wide:
            return value
        if value.constant is not None:
            return constant(value.constant)
        if node := value.made_by(Opcode.PACK_64) or value.made_by(Opcode.SIGN_EXTEND_64):
            return node.sources[0]
        return self.emit(Opcode.LOW_32, value)

    def high(self, value: Value) -> Value:
        if value.constant is not None:
            return constant(value.constant >> 32)
        if node := value.made_by(Opcode.PACK_64):
            return node.sources[1]
        return self.emit(Opcode.HIGH_32, value)

    def resize(self, value: Value, bits: int) -> Value:
        """Truncates or zero-extends. It is free, since the GPU's operations have narrow forms."""
        if value.constant is not None and value.bits != bits:
            return constant(value.constant % (1 << bits), bits)
        if bits > 32 and not value.wide:
            return self.pack(value, constant(0))
        if bits <= 32:
            value = self.low(value)
        if value.bits <= bits:
            return value
        opcode = Opcode.AND_64 if bits > 32 else Opcode.AND
        return self.emit(opcode, value, constant((1 << bits) - 1, bits), bits=bits, cost=FREE)

    def fill_sign(self, value: Value, bits: int) -> Value:
        """Spreads the sign of an integer of `bits` through its register or pair."""
        if bits in (32, 64):
            return value
        if value.constant is not None:
            return constant(signed(value.constant, bits), bits)
        if bits > 32:
            return self.pack(self.low(value), self.fill_sign(self.high(value), bits - 32))
        return self.emit(Opcode.SIGN_EXTEND, value, immediates=(bits,), cost=FREE)

    def sign_extend(self, value: Value, from_bits: int, to_bits: int) -> Value:
        value = self.fill_sign(value, from_bits)
        if to_bits > 32 and not value.wide:
            if value.constant is not None:
                value = constant(signed(value.constant, 32), 64)
            else:
                value = self.emit(Opcode.SIGN_EXTEND_64, value, bits=64)
        return self.resize(value, to_bits)


Rule = Callable[[Builder, Request], Value | tuple[Value, ...]]
