"""Cuts a program's blocks into parts: instructions in a row that have one source line and call stack."""

import numpy as np

from sim.compiler.program import Program, RayWork
from sim.compiler.source import Location
from sim.counters.instructions import stack_columns
from sim.counters.tables.rows import Row
from sim.memo import while_alive
from sim.replay.pricing.block_counts import Integers, Reals, sum_by


class Parts:
    """No chip changes them. So the handing over of rays is in one, though only a ray unit charges for it."""

    def __init__(self, program: Program) -> None:
        self.of_operation = np.zeros(sum(map(len, program.blocks)), np.int64)
        keys: list[tuple[int, bool, list[tuple[str, str, int]]]] = []
        self.locations: list[Location] = []
        counts = []
        numbered = ((number, operation) for number, block in enumerate(program.blocks) for operation in block)
        for position, (block, operation) in enumerate(numbered):
            if operation.cost or operation.ray_work is RayWork.RESUME:
                calls = [(call.function, call.file, call.line) for call in operation.location.call_stack()]
                if keys[-1:] != [key := (block, operation.ray_work is not None, calls)]:
                    keys.append(key)
                    self.locations.append(operation.location)
                    counts.append(0)
                self.of_operation[position] = len(keys) - 1
                counts[-1] += len(operation.cost)
        self.blocks = np.array([key[0] for key in keys], np.int64)
        self.traces_rays = np.array([key[1] for key in keys], bool)
        self.instructions = np.array(counts, np.int64)
        self.block_instructions = np.bincount(self.blocks.repeat(counts), minlength=len(program.blocks))

    def sums(self, positions: Integers, values: Reals) -> Reals:
        """Of values that belong to the operations at these positions."""
        return sum_by(self.of_operation[positions], values, len(self.blocks))


parts_of = while_alive(Parts)


def place_columns(location: Location) -> Row:
    return {"file": location.file, "line": location.line, **stack_columns(location)}
