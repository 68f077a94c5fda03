"""The values that one parameter or chip field takes in a sweep: a list, or a range."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Protocol

import numpy as np

from scenarios.files.yaml import Node
from scenarios.frozen import frozen
from scenarios.scalars import parse_number

Condition = Callable[[object], bool]

_MOST_GEOMETRIC_STEPS = 10_000


class Values(Protocol):
    """Ranges are never written out, so that one of any size can be counted, refused or sampled."""

    @property
    def count(self) -> int | None:
        """None for a continuous range, which only a sample can use."""

    def at(self, position: Fraction) -> object:
        """The value that lies so far along, from 0 up to but not including 1."""


@frozen
class Listed:
    items: tuple[object, ...]

    @property
    def count(self) -> int:
        return len(self.items)

    def at(self, position: Fraction) -> object:
        return self.items[int(position * self.count)]


@frozen
class Stepped:
    first: Fraction
    step: Fraction
    count: int

    def at(self, position: Fraction) -> object:
        return _plain(self.first + int(position * self.count) * self.step)


@frozen
class Continuous:
    first: Fraction
    last: Fraction
    count: None = None

    def at(self, position: Fraction) -> object:
        return float(self.first + position * (self.last - self.first))


def read_values(node: Node) -> Values:
    if isinstance(node.value, dict):
        return _read_range(node)
    if isinstance(node.value, np.ndarray) and node.value.ndim == 1 and node.value.size:
        return Listed(tuple(node.value.tolist()))
    return Listed(tuple(map(read_scalar, _listed(node))))


def read_condition(node: Node, meaning: Callable[[object], object]) -> Condition:
    """Some values, or all numbers between two. `meaning` is equal for all spellings of one value."""
    low, high, meant = math.inf, -math.inf, set()
    if isinstance(node.value, dict):
        node.check_keys(("from", "to"))
        low, high = (
            default if node[end].value is None else _read_number(node[end])
            for end, default in (("from", -math.inf), ("to", math.inf))
        )
        low, high = min(low, high), max(low, high)
    else:
        for item in _listed(node):
            try:
                meant.add(meaning(read_scalar(item)))
            except ValueError as error:
                raise item.error(error) from None

    def holds(written: object) -> bool:
        try:
            value = meaning(written)
        except ValueError:  # reported, with its own line, when the chip is made
            return False
        return value in meant or (isinstance(value, int | float) and low <= value <= high)

    return holds


def _listed(node: Node) -> list[Node]:
    if not (items := node.items()):
        raise node.error("give at least one value")
    return items


def read_scalar(node: Node) -> object:
    value = node.value.item() if isinstance(node.value, np.generic) else node.value
    if not isinstance(value, str | int | float):
        raise node.error("expected a number or a word")
    return value


def read_whole(node: Node, at_least: int) -> int:
    number = _read_number(node)
    if number != int(number) or number < at_least:
        raise node.error(f"expected a whole number of at least {at_least}, not {number}")
    return int(number)


def _read_range(node: Node) -> Values:
    node.check_keys(("from", "to", "step", "times"))
    ends = _read_number(node["from"]), _read_number(node["to"])
    # Through text, so that steps of 0.1 land on the numbers that were meant.
    first, last = (Fraction(str(end)) for end in ends)
    if node["times"].value is not None:
        return _read_geometric(node, first, last)
    if node["step"].value is not None:
        step = Fraction(str(_read_number(node["step"])))
    elif all(isinstance(end, int) for end in ends):
        step = Fraction(1 if last >= first else -1)
    else:
        return Continuous(first, last)
    if step == 0 or (last - first) / step < 0:
        raise node["step"].error(f"steps of {_plain(step)} never get from {ends[0]} to {ends[1]}")
    return Stepped(first, step, int((last - first) / step) + 1)


def _read_geometric(node: Node, first: Fraction, last: Fraction) -> Values:
    if node["step"].value is not None:
        raise node["times"].error("give `step` or `times`, not both")
    ratio = Fraction(str(_read_number(node["times"])))
    if ratio <= 1 or not 0 < first <= last:
        raise node["times"].error("`times` must be over 1, `from` over 0, and `to` at least `from`")
    items: list[object] = []
    while first <= last:
        if len(items) == _MOST_GEOMETRIC_STEPS:
            raise node["times"].error(f"this makes more than {_MOST_GEOMETRIC_STEPS:,} values")
        items.append(_plain(first))
        first *= ratio
    return Listed(tuple(items))


def _read_number(node: Node) -> int | float:
    if node.value is None:
        raise node.error("a value is required")
    try:
        number = parse_number(str(read_scalar(node)))
    except ValueError as error:
        raise node.error(error) from None
    if isinstance(number, float) and not math.isfinite(number):
        raise node.error(f"expected a finite number, not {number}")
    return number


def _plain(number: Fraction) -> int | float:
    return int(number) if number.denominator == 1 else float(number)
