"""Literals and fills, laid out as a shader's types say. What does not fit raises ValueError."""

import math
from collections.abc import Mapping
from dataclasses import replace

from scenarios.errors import UnknownNameError
from scenarios.frozen import frozen
from scenarios.model.scenario import Literal, Number, Pattern, Uniform
from sim.compiler.signature import SIGNIFICAND_BITS, ArrayLayout, Layout, ScalarLayout, StructLayout
from sim.workload.contents import Generated, Scalars
from sim.workload.layouts import check_fits, innermost


def lay_out_fill(value: Literal, element: Layout, count: int, name: str) -> Generated:
    """`count` elements that all follow one fill. A lone number or pattern fills every scalar under it."""
    walk = _Walk(is_fill=True)
    walk.place(value, element, _Position(name).across(count, element.size_bytes))
    return Generated(count * element.size_bytes, tuple(walk.parts))


def lay_out_literal(value: Literal, layout: Layout, name: str) -> tuple[bytes, list[str]]:
    """The bytes, and the names of the fields that were left out and so are zero."""
    walk = _Walk(is_fill=False)
    walk.place(value, layout, _Position(name))
    return Generated(layout.size_bytes, tuple(walk.parts)).make().tobytes(), walk.left_out


def as_elements(value: Literal, element: Layout) -> tuple[tuple[Literal, ...], ArrayLayout]:
    """A literal for a pointer, as an array of as many elements as it holds."""
    items = (
        _regrouped(value, element) if isinstance(value, tuple) and not _is_one(value, element) else (value,)
    )
    count = len(items)
    return items, ArrayLayout(f"{element.name}[{count}]", count * element.size_bytes, element, count)


def _is_one(items: tuple[Literal, ...], element: Layout) -> bool:
    """Whether a list is the fields of one struct or the columns of one matrix, rather than many elements."""
    if isinstance(element, StructLayout):
        return bool(items) and _is_flat(items)
    counts = innermost(element)[1]
    return (
        len(counts) == 2
        and len(items) == counts[0]
        and all(isinstance(item, tuple) and len(item) == counts[1] and _is_flat(item) for item in items)
    )


def _is_flat(items: tuple[Literal, ...]) -> bool:
    return not any(isinstance(item, tuple | Mapping) for item in items)


def _regrouped(items: tuple[Literal, ...], element: Layout) -> tuple[Literal, ...]:
    """Vectors and matrices may be written as one flat list of their scalars."""
    if not (isinstance(element, ArrayLayout) and _is_flat(items)):
        return items
    each = math.prod(innermost(element)[1])
    if not each or len(items) % each:
        raise ValueError(f"{len(items)} numbers do not make a whole number of {element.name}")
    return tuple(items[start : start + each] for start in range(0, len(items), each))


@frozen
class _Position:
    name: str
    offset_bytes: int = 0
    shape: tuple[int, ...] = ()
    strides_bytes: tuple[int, ...] = ()

    def at(self, suffix: str, offset_bytes: int) -> "_Position":
        return _Position(self.name + suffix, self.offset_bytes + offset_bytes, self.shape, self.strides_bytes)

    def across(self, count: int, stride_bytes: int) -> "_Position":
        return replace(self, shape=(*self.shape, count), strides_bytes=(*self.strides_bytes, stride_bytes))


class _Walk:
    def __init__(self, is_fill: bool) -> None:
        self._is_fill = is_fill
        self.parts: list[Scalars] = []
        self.left_out: list[str] = []

    def place(self, value: Literal, layout: Layout, at: _Position) -> None:
        if isinstance(value, int | float) and value == 0 and math.copysign(1, value) > 0:
            return
        if isinstance(layout, StructLayout):
            self._struct(value, layout, at)
        elif isinstance(layout, ArrayLayout):
            self._array(value, layout, at)
        elif not isinstance(layout, ScalarLayout):
            raise ValueError(f"{at.name} is a {layout.name}, which cannot be written as numbers")
        elif isinstance(value, tuple) and len(value) == 1:
            self.place(value[0], layout, at)
        elif isinstance(value, Mapping) and self._is_fill and value:
            raise ValueError(f"{at.name}: {UnknownNameError('fill', next(iter(value)), ['uniform'])}")
        elif isinstance(value, tuple | Mapping):
            given = "a list" if isinstance(value, tuple) else "a mapping"
            raise ValueError(f"{at.name} is one {layout.name}, but is given {given}")
        else:
            self._scalar(value, layout.name, at)

    def _struct(self, value: Literal, layout: StructLayout, at: _Position) -> None:
        names = [field.name for field in layout.fields]
        if isinstance(value, tuple):
            if len(value) > len(names):
                raise ValueError(
                    f"{at.name} is given {len(value)} values, but {layout.name} has {len(names)} fields"
                )
            value = dict(zip(names, value, strict=False))
        elif not isinstance(value, Mapping):
            if not self._is_fill and len(names) != 1:
                raise ValueError(
                    f"{at.name} is a {layout.name}: give a mapping of its fields ({', '.join(names)})"
                )
            value = dict.fromkeys(names, value)
        for name in value:
            if name not in names:
                raise ValueError(f"{at.name} is a {layout.name}: {UnknownNameError('field', name, names)}")
        for field in layout.fields:
            inner = at.at(f".{field.name}", field.offset_bytes)
            if field.name in value:
                self.place(value[field.name], field.layout, inner)
            else:
                self.left_out.append(inner.name)

    def _array(self, value: Literal, layout: ArrayLayout, at: _Position) -> None:
        element = layout.element
        if not isinstance(value, tuple):
            # In Metal, one number makes a diagonal matrix: filling every cell with it would mislead.
            if not self._is_fill and not isinstance(element, ScalarLayout):
                raise ValueError(f"{at.name} is a {layout.name}: give a list")
            self.place(value, element, at.across(layout.count, element.size_bytes))
            return
        try:
            items = _regrouped(value, element)
        except ValueError as error:
            raise ValueError(f"{at.name}: {error}") from None
        if len(items) > layout.count:
            raise ValueError(f"{at.name} is given {len(items)} items, but {layout.name} holds {layout.count}")
        for index, item in enumerate(items):
            self.place(item, element, at.at(f"[{index}]", index * element.size_bytes))
        if len(items) < layout.count:
            self.left_out.append(f"{at.name}[{len(items)}] onward")

    def _scalar(self, value: Number | Pattern | Uniform, scalar: str, at: _Position) -> None:
        is_float = scalar in SIGNIFICAND_BITS
        extremes: tuple[Number, ...] = ()
        if isinstance(value, Uniform):
            extremes = (value.low, value.high if is_float else value.high - 1)
        elif not isinstance(value, Pattern):
            extremes = (value,)
            value = float(value) if is_float else value
        elif value is Pattern.INDEX and is_float:
            extremes = (math.prod(at.shape) - 1,)
        try:
            for number in extremes:
                check_fits(number, scalar)
        except ValueError as error:
            raise ValueError(f"{at.name}: {error}") from None
        if all(at.shape):
            self.parts.append(Scalars(at.offset_bytes, at.shape, at.strides_bytes, scalar, value, at.name))
