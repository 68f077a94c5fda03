"""Reorders long runs of arithmetic, so that the host works on independent chains at once.

The host looks only a few operations ahead, and each waits for memory to hand over the result of the one
before. Values that last only within a run go to scratch registers, which leaves just the true dependences.
Nothing outside the run can tell, and the trace knows only the program's own order.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import groupby

from sim.compiler.opcodes import MATHS_LIBRARY, Opcode
from sim.compiler.program import Operation
from sim.execute.kernels.meanings import MEANINGS

_MAY_USE_PAIRS = {Opcode.ADDRESS, Opcode.LOW_32, Opcode.HIGH_32, Opcode.INTEGER_TO_F32, Opcode.F32_TO_INTEGER}
_MAY_USE_PAIRS |= {opcode for opcode in Opcode if opcode.name.endswith("_64")}
ARITHMETIC = frozenset({*MEANINGS, *MATHS_LIBRARY} - _MAY_USE_PAIRS)
_SHORTEST_RUN = 48  # the host sees most of a shorter one by itself
_LONGEST_RUN = 384  # its values should stay in the host's first cache

_Value = tuple[int, int]  # the position of the operation that gives it, or -1, and its register


class Interleaver:
    def __init__(self, constants: Set[int], first_scratch: int) -> None:
        self._constants = constants
        self.scratch = range(first_scratch, first_scratch)

    def block(self, operations: Sequence[Operation]) -> Iterator[tuple[int, Operation]]:
        """In the new order, each with its old position. The first stays first, and loads keep their order."""
        start = 0
        for can_move, group in groupby(operations, self._can_move):
            end = start + len(list(group))
            for first in range(start, end, _LONGEST_RUN):
                run = operations[first : min(first + _LONGEST_RUN, end)]
                moved = self._run(run) if can_move and len(run) >= _SHORTEST_RUN else enumerate(run)
                yield from ((first + position, operation) for position, operation in moved)
            start = end

    def _can_move(self, operation: Operation) -> bool:
        opcode = operation.opcode
        return opcode in ARITHMETIC or (opcode is Opcode.LOAD and self._constants >= set(operation.sources))

    def _run(self, run: Sequence[Operation]) -> Iterator[tuple[int, Operation]]:
        last_writers = {register: position for position, each in enumerate(run) for register in each.results}
        order, reads = _by_depth(run, last_writers)
        last_readers = {value: position for position in order for value in reads[position]}
        homes: dict[_Value, int] = {}
        free = list(reversed(self.scratch))
        for position in order:
            operation = run[position]
            sources = tuple(homes.get(value, value[1]) for value in reads[position])
            for register in operation.results:
                if last_writers[register] != position:
                    homes[position, register] = free.pop() if free else self._new_scratch()
            written = [(position, register) for register in operation.results]
            results = tuple(homes.get(value, value[1]) for value in written)
            for value in (*reads[position], *written):
                if value in homes and last_readers.get(value, position) == position:
                    free.append(homes.pop(value))
            yield position, replace(operation, results=results, sources=sources)

    def _new_scratch(self) -> int:
        self.scratch = range(self.scratch.start, self.scratch.stop + 1)
        return self.scratch[-1]


def _by_depth(run: Sequence[Operation], last_writers: dict[int, int]) -> tuple[list[int], list[list[_Value]]]:
    """The positions, by the longest chain that leads to each; and the values that each operation reads."""
    depths, reads, load_depth = list[int](), [], 0
    writers: dict[int, int] = {}
    free_from: dict[int, int] = {}  # the depth at which what a register held before the run is last read
    for position, operation in enumerate(run):
        values = [(writers.get(register, -1), register) for register in operation.sources]
        depth = max([depths[writer] + 1 for writer, _ in values if writer >= 0], default=0)
        for register in operation.results:
            writers[register] = position
            if last_writers[register] == position:
                depth = max(depth, free_from.get(register, 0))
        if operation.opcode is Opcode.LOAD:
            depth = load_depth = max(depth, load_depth)
        for writer, register in values:
            if writer < 0:
                free_from[register] = max(free_from.get(register, 0), depth)
        depths.append(depth)
        reads.append(values)
    return sorted(range(len(run)), key=depths.__getitem__), reads
