"""A program's machine instructions as arrays, grouped by source line, by call stack and by type."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hwmodels.chip import Chip
from hwmodels.operations import OperationClass
from sim.compiler.program import Operation, Program
from sim.compiler.source import Location
from sim.counters.instruction_types import is_alu, types_of
from sim.counters.tables.rows import Row, Rows
from sim.memo import while_alive
from sim.replay.pricing.block_counts import Integers, Reals, sum_by


class Grouping(NamedTuple):
    keys: Rows  # the columns that name each group
    groups: Integers  # for each instruction

    def with_keys_of(self, other: "Grouping") -> "Grouping":
        """Those that this one lacks are empty groups."""
        if other is self:
            return self
        known = {tuple(key.values()) for key in self.keys}
        return Grouping(
            self.keys + [key for key in other.keys if tuple(key.values()) not in known], self.groups
        )

    def sums(self, *values: Reals) -> Iterator[tuple[Any, ...]]:
        """Each group's key, followed by its sum of each array of values."""
        columns = (sum_by(self.groups, own, len(self.keys)).tolist() for own in values)
        return zip(self.keys, *columns, strict=True)


class Instructions:
    """A free operation has none, so a line whose operations are all free is in no group."""

    def __init__(self, program: Program) -> None:
        operations = program.operations
        self._each = [(operation, member) for operation in operations for member in operation.cost]
        self._constants = {register: value for register, value, _ in program.constants}
        self.positions = np.repeat(np.arange(len(operations)), [len(op.cost) for op in operations])
        self.classes = np.array([member for _, member in self._each], np.int64)
        self.is_alu = np.array([is_alu(*instruction) for instruction in self._each], np.bool_)

    def share_out(self, by_operation: Reals, chip: Chip) -> Reals:
        """An operation's instructions split its cost by the time for which each holds its pipe."""
        cycles = np.ones(len(OperationClass))
        for member in map(OperationClass, set(self.classes[self.is_alu].tolist())):
            cycles[member] = chip.issue_cycles(member)
        weights = cycles[self.classes]
        wholes = sum_by(self.positions, weights, len(by_operation))
        return np.asarray(by_operation[self.positions].T * weights / wholes[self.positions]).T

    @cached_property
    def by_line(self) -> Grouping:
        return self._group(lambda operation, _: line_of(operation))

    @cached_property
    def by_call(self) -> Grouping:
        return self._group(lambda operation, _: _call_of(operation))

    @cached_property
    def by_type(self) -> Grouping:
        def describe(operation: Operation, member: OperationClass) -> Row:
            kind, data = types_of(operation, member, self._constants)
            return _call_of(operation) | {"instruction_type": kind, "data_type": data}

        return self._group(describe)

    @cached_property
    def frames(self) -> dict[str, Row]:
        """The parts of each `call_stack`."""
        locations = {_call_of(op)["call_stack"]: op.location for op, _ in self._each}
        return {text: stack_columns(location) for text, location in locations.items()}

    def _group(self, describe: Callable[[Operation, OperationClass], Row]) -> Grouping:
        keys = [tuple(describe(*instruction).items()) for instruction in self._each]
        distinct = sorted(dict.fromkeys(keys), key=lambda key: key[:2])
        numbers = {key: number for number, key in enumerate(distinct)}
        return Grouping(list(map(dict, distinct)), np.array([numbers[key] for key in keys], np.int64))


instructions_of = while_alive(Instructions)


def line_of(operation: Operation) -> Row:
    return {"file": operation.location.file, "line": operation.location.line}


def stack_columns(location: Location) -> Row:
    """A list each of functions, files and lines, with the entry function first."""
    calls = location.call_stack()
    return {f"{part}s": [getattr(call, part) for call in calls] for part in ("function", "file", "line")}


def _call_of(operation: Operation) -> Row:
    calls = operation.location.call_stack()
    return line_of(operation) | {"call_stack": ";".join(f"{call.function} ({call})" for call in calls)}
