"""Finds a program's loops, and the trips of those whose counter goes by a constant step to a known end.

One pass gives each register a value of the form `symbol + offset`. At a loop's first block, each register
that the loop writes gets a new symbol; one that has that symbol again at the back edge is a counter.
"""

import itertools
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from sim.compiler.lowering.machine import signed
from sim.compiler.opcodes import Comparison, Number, Opcode
from sim.compiler.program import Operation, Program
from sim.compiler.source import Location

_ZERO = 0  # the symbol of constants
_COPIES = (Opcode.MOVE, Opcode.MOVE_64, Opcode.LOW_32, Opcode.SIGN_EXTEND_64)
_NARROW_MASKS = (0xFF, 0xFFFF)
_ORDERED = Comparison.LESS | Comparison.EQUAL | Comparison.GREATER


@dataclass(frozen=True)
class Loop:
    blocks: range
    location: Location
    trips: int | None  # the most that it can make; None if that depends on data or on the thread


class _Value(NamedTuple):
    symbol: int
    offset: int = 0


class _Test(NamedTuple):
    predicate: int
    number: int
    left: _Value
    right: _Value


_Registers = dict[int, _Value]


def find_loops(program: Program) -> list[Loop]:
    """Outer loops come before those inside them."""
    return _Walk(program).loops()


class _Walk:
    def __init__(self, program: Program) -> None:
        self._blocks = program.blocks
        self._targets = [block[-1].targets for block in program.blocks]
        self._spans = {first: range(first, last + 1) for first, last in program.loops.items()}
        self._constants = {
            name: _Value(_ZERO, signed(value, bits)) for name, value, bits in program.constants
        }
        self._symbols = itertools.count(_ZERO + 1)
        self._wide_tests: dict[_Value, _Test] = {}
        self._branches: dict[int, _Test] = {}
        self._carried: dict[int, dict[int, tuple[int, _Value]]] = {}  # by header, symbol: register, start
        self._at_end: dict[int, _Registers] = {}

    def loops(self) -> list[Loop]:
        arriving: dict[int, list[_Registers]] = defaultdict(list)
        for number, block in enumerate(self._blocks if self._spans else ()):
            first, *others = arriving.pop(number, [{}])
            registers = {r: value for r, value in first.items() if all(o.get(r) == value for o in others)}
            if number in self._spans:
                self._enter(self._spans[number], registers)
            for operation in block:
                self._step(number, operation, registers)
            for target in self._targets[number]:
                if target > number:
                    arriving[target].append(registers)
                else:
                    self._at_end[target] = registers
        return [
            Loop(span, self._blocks[span[-1]][-1].location, self._trips(span))
            for _, span in sorted(self._spans.items())
        ]

    def _read(self, register: int, registers: _Registers) -> _Value:
        return self._constants.get(register) or registers.setdefault(register, _Value(next(self._symbols)))

    def _enter(self, span: range, registers: _Registers) -> None:
        carried = self._carried[span.start] = {}
        for register in sorted({r for number in span for op in self._blocks[number] for r in op.results}):
            symbol = next(self._symbols)
            carried[symbol] = register, self._read(register, registers)
            registers[register] = _Value(symbol)

    def _step(self, block: int, operation: Operation, registers: _Registers) -> None:
        sources = [self._read(source, registers) for source in operation.sources]
        registers.update((result, _Value(next(self._symbols))) for result in operation.results)
        if operation.opcode is Opcode.BRANCH:
            test = _Test(operation.immediates[0], operation.immediates[1], sources[0], sources[1])
            if (wide := self._wide_tests.get(test.left)) and test.right == _Value(_ZERO):
                is_negated = test.predicate & Comparison.EQUAL
                test = wide._replace(predicate=wide.predicate ^ _ORDERED) if is_negated else wide
            self._branches[block] = test
        elif operation.opcode is Opcode.COMPARE_64:
            predicate, number = operation.immediates
            self._wide_tests[registers[operation.results[0]]] = _Test(predicate, number, *sources)
        elif value := _sum(operation.opcode, sources):
            registers[operation.results[0]] = value

    def _trips(self, span: range) -> int | None:
        bounds = []
        reach = span.start  # the furthest block that an earlier one can skip to
        for number in span:
            leaves = [target not in span for target in self._targets[number]]
            is_nested = any(number in inner for start, inner in self._spans.items() if start > span.start)
            if number in self._branches and any(leaves) and reach <= number and not is_nested:
                test = self._branches[number]
                bounds.append(self._bound(span, test, test.predicate if leaves[0] else ~test.predicate))
            reach = max([reach, *(target for target in self._targets[number] if target in span)])
        return min((bound for bound in bounds if bound), default=None)

    def _bound(self, span: range, test: _Test, leaves_on: int) -> int | None:
        """The first trip on which a test comes out as one of `leaves_on`."""
        left, right = self._start_and_step(span, test.left), self._start_and_step(span, test.right)
        if test.number in (Number.F32, Number.F16) or not left or not right:
            return None
        (left_start, left_step), (right_start, right_step) = left, right
        if left_start.symbol != right_start.symbol or left_step == right_step:
            return None
        gap, step = left_start.offset - right_start.offset, left_step - right_step
        is_by_order = bool(leaves_on & Comparison.LESS) != bool(leaves_on & Comparison.GREATER)
        may_wrap = is_by_order and test.number in (Number.UNSIGNED, Number.UNSIGNED_64)
        for trip in (0, max(-gap // step, 0), max(-gap // step, 0) + 1):
            a, b = left_start.offset + trip * left_step, right_start.offset + trip * right_step
            if may_wrap and min(a, b) < 0:
                return None
            if leaves_on & (Comparison.LESS if a < b else Comparison.GREATER if a > b else Comparison.EQUAL):
                return trip + 1
        return None

    def _start_and_step(self, span: range, value: _Value) -> tuple[_Value, int] | None:
        """A value on the first trip, and its step. None if it has no steady one."""
        carried = self._carried[span.start]
        if value.symbol in carried:
            register, start = carried[value.symbol]
            end = self._at_end[span.start].get(register)
            if end and end.symbol == value.symbol:
                return _Value(start.symbol, start.offset + value.offset), end.offset
            return None
        return (value, 0) if value.symbol < min(carried, default=_ZERO) else None


def _sum(opcode: Opcode, sources: list[_Value]) -> _Value | None:
    """The result, if it is a source plus a constant. Counters are taken to fit their types."""
    if opcode in _COPIES:
        return sources[0]
    if len(sources) != 2:
        return None
    left, right = sources
    if opcode in (Opcode.ADD, Opcode.ADD_64) and _ZERO in (left.symbol, right.symbol):
        return _Value(left.symbol or right.symbol, left.offset + right.offset)
    if right.symbol != _ZERO:
        return None
    if opcode in (Opcode.SUBTRACT, Opcode.SUBTRACT_64):
        return _Value(left.symbol, left.offset - right.offset)
    widens = opcode is Opcode.PACK_64 and right.offset == 0
    return left if widens or (opcode is Opcode.AND and right.offset in _NARROW_MASKS) else None
