"""A program as native code needs it, and which of its registers matter where."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from scenarios.frozen import frozen
from sim.cache import digest
from sim.compiler.opcodes import Opcode
from sim.compiler.program import Operation, Program
from sim.execute.kernels.meanings import MEANINGS

_PLAIN = {*MEANINGS, Opcode.JUMP, Opcode.BRANCH, Opcode.RETURN}


@frozen
class Listing:
    program: Program
    blocks: Sequence[Sequence[Operation]]  # as they are encoded
    code: NDArray[np.int32]
    rows: NDArray[np.int64]  # where each operation starts in `code`
    has_helpers: bool
    scratch: range = range(0)  # registers after the outputs

    @property
    def digest(self) -> str:
        counts = [(len(each.results), len(each.sources)) for block in self.blocks for each in block]
        return digest(
            self.code.tobytes(),
            repr(
                (counts, self.program.constants, self.program.register_count, self.has_helpers, self.scratch)
            ),
        )

    def plain_loops(self, most_operations: int) -> list[range]:
        """The outermost that hold only arithmetic, and that overlap no other loop in part."""
        edges = [
            (to, number)
            for number, block in enumerate(self.blocks)
            for to in block[-1].targets
            if to <= number
        ]
        loops: list[range] = []
        for first, last in sorted(edges, key=lambda edge: (edge[0], -edge[1])):
            operations = [operation for block in self.blocks[first : last + 1] for operation in block]
            if (
                not (loops and first in loops[-1])
                and len(operations) <= most_operations
                and all(operation.opcode in _PLAIN for operation in operations)
                and not any(to < first <= start <= last or first < to <= last < start for to, start in edges)
            ):
                loops.append(range(first, last + 1))
        return loops

    def needed_registers(self) -> list[list[int]]:
        """A bit for each register whose value can still be seen, before each operation and after the last."""
        needed = [[0] for _ in self.blocks]
        has_changed = True
        while has_changed:
            has_changed = False
            for number, block in reversed(list(enumerate(self.blocks))):
                live = [0]
                for target in block[-1].targets:
                    live[0] |= needed[target][0]
                for operation in reversed(block):
                    live.append(live[-1] & ~_bits(operation.results) | _bits(operation.sources))
                has_changed |= live[-1] != needed[number][0]
                needed[number] = live[::-1]
        # What is read before it is written comes from the SIMD group before.
        outputs = -1 << self.program.register_count & ~_bits(self.scratch)
        always = needed[0][0] | outputs | self._seen_off_the_path()
        return [[live | always for live in block] for block in needed]

    def _seen_off_the_path(self) -> int:
        """Other lanes can read what a lane has no more use for, and a helper may skip an access."""
        seen = 0
        for operation in (operation for block in self.blocks for operation in block):
            if operation.opcode.shape.convergent:
                seen |= _bits(operation.sources)
            elif self.has_helpers and operation.opcode in (Opcode.LOAD, Opcode.ATOMIC):
                seen |= _bits(operation.results)
        return seen


def _bits(registers: Iterable[int]) -> int:
    return sum(1 << register for register in set(registers))
