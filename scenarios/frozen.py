"""Frozen dataclasses that are quick to declare and to make. mypy, and not Python, refuses a change to one.

`dataclass(frozen=True)` compiles six methods for each class, which took a twelfth of a small run. This
compiles one.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

_Class = TypeVar("_Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: _Class) -> _Class:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would work out its signature
    declared = fields(dataclass(eq=False, repr=False)(cls))
    compared = _values_of([each.name for each in declared if each.compare])
    shown = [each.name for each in declared if each.repr]

    def equals(self: object, other: object) -> Any:
        return compared(self) == compared(other) if type(other) is type(self) else NotImplemented

    def text(self: object) -> str:
        values = ", ".join([f"{name}={getattr(self, name)!r}" for name in shown])
        return f"{type(self).__qualname__}({values})"

    methods = {"__eq__": equals, "__hash__": lambda self: hash(compared(self)), "__repr__": text}
    for name in methods.keys() - vars(cls).keys():
        setattr(cls, name, methods[name])
    return cls


def _values_of(names: list[str]) -> Callable[[object], tuple[object, ...]]:
    return attrgetter(*names) if len(names) > 1 else lambda each: tuple(getattr(each, name) for name in names)
