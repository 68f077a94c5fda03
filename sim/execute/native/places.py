"""Where native code keeps a SIMD group's registers, and the lanes that wait at each block."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir

from sim.execute.kernels.state import LANES, REGISTER_BYTES
from sim.execute.kernels.vectors import INT_32, INT_64, U32, Element, Vector, joined, shuffled, store_lanes


class InMemory:
    """As the interpreter has them."""

    def __init__(self, builder: Any, registers: Any, waiting: Any) -> None:
        self._builder, self._registers, self._waiting = builder, registers, waiting

    def waiting_at(self, number: int) -> Any:
        return self._pointer(self._waiting, 4 * number, INT_32)

    def row_of(self, register: int) -> Any:
        return self._pointer(self._registers, register * REGISTER_BYTES, U32.vector)

    def read(self, register: int, element: Element) -> Vector:
        return Vector.load(self._builder, self._address(register), element)

    def write(self, mask: Any, values: Sequence[tuple[int, Vector]]) -> None:
        store_lanes(self._builder, mask, *((self._address(register), value) for register, value in values))

    def _address(self, register: int) -> Any:
        return self._builder.add(self._registers, INT_64(register * REGISTER_BYTES))

    def _pointer(self, address: Any, offset_bytes: int, kind: Any) -> Any:
        return self._builder.inttoptr(self._builder.add(address, INT_64(offset_bytes)), kind.as_pointer())


class InVariables:
    """For the length of a loop, so that no trip waits for memory. Each is loaded in the current block."""

    def __init__(self, builder: Any, memory: InMemory, blocks: range) -> None:
        self._builder, self._memory, self._blocks, self._before = builder, memory, blocks, builder.block
        self._rows: dict[int, Any] = {}
        self._homes: dict[Any, Any] = {}  # for a variable, its place in memory
        self._waiting = {number: self._variable_for(memory.waiting_at(number)) for number in blocks}
        self._changed = dict(self._homes)

    def waiting_at(self, number: int) -> Any:
        return self._waiting[number] if number in self._blocks else self._memory.waiting_at(number)

    def read(self, register: int, element: Element) -> Vector:
        builder = self._builder
        rows = [builder.load(self._row(register + half)) for half in range(element.bits // 32)]
        return Vector(builder, builder.bitcast(joined(builder, rows), element.vector), element)

    def write(self, mask: Any, values: Sequence[tuple[int, Vector]]) -> None:
        builder, flags = self._builder, Vector.of_mask(self._builder, mask)
        for register, value in values:
            halves = value.element.bits // 32
            merged = flags.select(value, self.read(register, value.element)).value
            words = builder.bitcast(merged, ir.VectorType(INT_32, halves * LANES))
            for half in range(halves):
                row = self._row(register + half)
                builder.store(shuffled(builder, words, words, range(half * LANES, (half + 1) * LANES)), row)
                self._changed[row] = self._homes[row]

    def put_back(self) -> None:
        """To be called once the whole loop has been emitted."""
        for variable, home in self._changed.items():
            self._builder.store(self._builder.load(variable), home, align=1)

    def _row(self, register: int) -> Any:
        if register not in self._rows:
            with self._builder.goto_block(self._before):
                self._rows[register] = self._variable_for(self._memory.row_of(register))
        return self._rows[register]

    def _variable_for(self, home: Any) -> Any:
        value = self._builder.load(home, align=1)
        entry = ir.IRBuilder()
        entry.position_at_start(self._builder.function.entry_basic_block)
        variable = entry.alloca(value.type)
        self._builder.store(value, variable)
        self._homes[variable] = home
        return variable


Places = InMemory | InVariables
