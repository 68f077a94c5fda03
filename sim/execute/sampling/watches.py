"""Adds operations to a kernel that show whether two threadgroups are alike, and all those between them.

Say that a value is *affine* over a box of threadgroups if, in each thread and at each point of its run, it
is a + b . position. The position is, and so are sums and fixed multiples of affine values. Any other
operation that steers is affine, or the same everywhere, under a condition that holds in a whole box if it
holds at the corners: `i < n` keeps its sign, `i / n` and `i % n` move in even steps, and the index of
`table[i]` stays put.

So each thread keeps two hashes: of what must be *fixed*, and of what must *slide* evenly. The second is
linear in its values, so it slides evenly only if they all do.
"""

from dataclasses import replace

from hwmodels.operations import OperationClass
from scenarios.frozen import frozen
from sim.compiler.opcodes import Comparison, Number, Opcode
from sim.compiler.program import Operation, Program

_Op = Opcode
# For each operation that is linear in some of its sources: the others.
_NOT_LINEAR_IN = {
    **dict.fromkeys((_Op.MOVE, _Op.MOVE_64, _Op.LOW_32), ()),
    **dict.fromkeys((_Op.ADD, _Op.SUBTRACT, _Op.ADD_64, _Op.SUBTRACT_64), ()),
    **dict.fromkeys((_Op.SHIFT_LEFT, _Op.SHIFT_LEFT_64, _Op.SHUFFLE), (1,)),
    _Op.SELECT_64: (0,),
}
_WIDENINGS = frozenset({_Op.PACK_64, _Op.SIGN_EXTEND_64, _Op.HIGH_32})
_PRODUCTS = frozenset({_Op.MULTIPLY_ADD, _Op.MULTIPLY_64})
_DIVISIONS = frozenset({_Op.DIVIDE, _Op.REMAINDER, _Op.SHIFT_RIGHT, _Op.SHIFT_RIGHT_SIGNED, _Op.SIGN_EXTEND})
_WIDE_DIVISIONS = frozenset({_Op.DIVIDE_64, _Op.REMAINDER_64, _Op.SHIFT_RIGHT_64, _Op.SHIFT_RIGHT_SIGNED_64})
_COMPARISONS = frozenset({_Op.BRANCH, _Op.SELECT, _Op.COMPARE_64})
_DEVICE_ACCESSES = (OperationClass.DEVICE_LOAD, OperationClass.DEVICE_STORE)
_MIXER = 0x9E3779B97F4A7C15 - 2**64


@frozen
class WatchedProgram:
    program: Program
    hashes: slice  # the registers of the fixed hash, and then of the sliding one


def watched(program: Program) -> WatchedProgram:
    watches = _Watches(program.register_count)
    blocks = tuple(tuple(new for each in block for new in watches.around(each)) for block in program.blocks)
    constants = (*program.constants, *watches.constants)
    return WatchedProgram(
        replace(program, blocks=blocks, constants=constants, register_count=watches.register_count),
        slice(watches.fixed_hash, watches.sliding_hash + 2),
    )


class _Watches:
    def __init__(self, register_count: int) -> None:
        self.register_count = register_count + register_count % 2
        self.fixed_hash, self.sliding_hash, self._wide, self._other_wide = (self._new() for _ in range(4))
        self._word, self._lowest_bit, self._zero, self._one, self._top, self._mixer = (
            self._new() for _ in range(6)
        )
        self.constants = [
            (self._zero, 0, 32),
            (self._one, 1, 32),
            (self._top, 31, 32),
            (self._mixer, _MIXER, 64),
        ]
        self._added: list[Operation] = []

    def around(self, operation: Operation) -> list[Operation]:
        """The operation, among those that watch it."""
        self._operation, self._added = operation, []
        result_bits = self._watch_sources(operation) if operation.moving_bits else 0
        self._added.append(operation)
        if result_bits:
            self._slide(operation.results[0], result_bits)
        return self._added

    def _watch_sources(self, operation: Operation) -> int:
        """Gives the bits of the result if that must slide too, and else 0."""
        opcode, sources = operation.opcode, operation.sources
        moving = {position: bits for position, bits in enumerate(operation.moving_bits) if bits}
        sliding, fixed, result_bits = set(), set(moving), 0
        if opcode in _NOT_LINEAR_IN:
            fixed = set(_NOT_LINEAR_IN[opcode])
        elif opcode in _WIDENINGS:
            sliding, fixed = {0}, {1}
        elif opcode is _Op.ADDRESS or _may_slide(operation):
            sliding, fixed = {1}, set()
        elif opcode in _DIVISIONS | _WIDE_DIVISIONS:
            sliding, fixed, result_bits = {0}, {1}, 64 if opcode in _WIDE_DIVISIONS else 32
        elif opcode in _PRODUCTS:
            fixed = set()
            if {0, 1} <= moving.keys():
                sliding = {0, 1}
                self._slide_product(sources[0], sources[1], moving[0])
        elif opcode in _COMPARISONS and operation.immediates[1] not in (Number.F32, Number.F16):
            sliding, fixed = {0, 1}, set()
            if moving.keys() & sliding:
                self._fix_order(opcode, sources[0], sources[1], operation.immediates[1])
        elif opcode is _Op.AND and len(moving) == 1:
            fixed, result_bits = set(), 32
            self._slide_field(*(sources if 0 in moving else sources[::-1]))
        for position, bits in moving.items():
            if position in sliding:
                self._slide(sources[position], bits)
            elif position in fixed:
                self._mix(self.fixed_hash, sources[position], bits)
        return result_bits

    def _slide(self, register: int, bits: int) -> None:
        """With its top bits fixed, it neither wraps nor changes sign."""
        self._mix(self.sliding_hash, register, bits)
        if bits == 64:
            self._emit(_Op.HIGH_32, self._word, register)
        else:
            self._emit(_Op.SHIFT_RIGHT, self._word, register, self._top)
        self._mix(self.fixed_hash, self._word, 32)

    def _slide_product(self, left: int, right: int, bits: int) -> None:
        if bits == 32:
            left = self._emit(_Op.SIGN_EXTEND_64, self._wide, left)
            right = self._emit(_Op.SIGN_EXTEND_64, self._other_wide, right)
        self._mix(self.sliding_hash, self._emit(_Op.MULTIPLY_64, self._wide, left, right), 64)

    def _fix_order(self, opcode: Opcode, left: int, right: int, number: int) -> None:
        """Less, equal or greater: `i != 5000` is true on both sides of a thread for which it is not."""
        for comparison in (Comparison.LESS, Comparison.GREATER):
            if opcode is _Op.COMPARE_64:
                self._emit(opcode, self._word, left, right, immediates=(comparison, number))
            else:
                self._emit(
                    _Op.SELECT,
                    self._word,
                    left,
                    right,
                    self._one,
                    self._zero,
                    immediates=(comparison, number),
                )
            self._mix(self.fixed_hash, self._word, 32)

    def _slide_field(self, value: int, mask: int) -> None:
        """A run of bits slides if the bits below it do too. Under a mask with gaps, all must be fixed."""
        word, lowest = self._word, self._lowest_bit
        self._emit(_Op.AND, lowest, mask, self._emit(_Op.SUBTRACT, word, self._zero, mask))
        below = self._emit(_Op.AND, word, value, self._emit(_Op.SUBTRACT, word, lowest, self._one))
        self._mix(self.sliding_hash, below, 32)
        gaps = self._emit(_Op.AND, word, mask, self._emit(_Op.ADD, word, mask, lowest))
        is_zero = (Comparison.EQUAL, Number.UNSIGNED)
        self._emit(_Op.SELECT, word, gaps, self._zero, self._zero, value, immediates=is_zero)
        self._mix(self.fixed_hash, word, 32)

    def _mix(self, into: int, register: int, bits: int) -> None:
        wide = register if bits == 64 else self._emit(_Op.PACK_64, self._other_wide, register, self._zero)
        self._emit(_Op.MULTIPLY_64, into, self._emit(_Op.ADD_64, into, into, wide), self._mixer)

    def _emit(self, opcode: Opcode, result: int, *sources: int, immediates: tuple[int, ...] = ()) -> int:
        location, numbers = self._operation.location, tuple(map(int, immediates))
        self._added.append(Operation(opcode, (result,), sources, numbers, location, (), (), 0, 0))
        return result

    def _new(self) -> int:
        self.register_count += 2
        return self.register_count - 2


def _may_slide(operation: Operation) -> bool:
    """Other addresses decide what steers, which banks conflict or which atomics contend."""
    return not operation.steers and any(member in _DEVICE_ACCESSES for member in operation.cost)
