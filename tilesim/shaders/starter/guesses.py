"""Values that let a typical shader do its work, going by the names and types of its parameters.

The data is a square of `$side` by `$side` elements, or the same `$n` in a row. Each table is read from the
top, against a name in snake case.
"""

import re
from dataclasses import dataclass

from sim.compiler.signature import SIGNIFICAND_BITS, ArrayLayout, Layout, ScalarLayout, StructLayout
from sim.workload.layouts import innermost

SIDE, TOTAL = "$side", "$n"
# Two triangles that cover the screen, in clip space. The first four are also a strip.
CORNERS = ((-1, -1), (1, -1), (-1, 1), (1, 1), (-1, 1), (1, -1))

_EXTENT = object()  # all the data if no other parameter gives it a shape, else one side


def _words(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(^|_)({alternatives})\d*(_|$)")


_SHAPE = _words(
    "width|height|w|h|m|k|rows?|cols?|columns?|nrows|ncols|dim|hidden|n[xy]|resolution|side|axis_size"
)
_INTEGERS: tuple[tuple[re.Pattern[str], object], ...] = (
    # Tensors, as ggml describes them: the elements along each axis, and the bytes between those.
    (re.compile(r"^ne\d?[01]$"), SIDE),
    (re.compile(r"^nb\d?0$"), 4),
    (re.compile(r"^nb\d?1$"), f"4 * {SIDE}"),
    (re.compile(r"^nb\d?[23]$"), f"4 * {TOTAL}"),
    (_words("offsets?|offs|off|pad|padding|start|begin|first|base|origin|min|index|idx|id"), 0),
    (_words("ld[abcd]?|pitch|per_row|row_stride|stride_row"), SIDE),
    (_words("strides?|dilation|batch|batches|depth|groups?|ndim|num_dims|rank|step|per_thread"), 1),
    (_words("radius|kernel|window|filter|taps"), 3),
    (_words("iterations?|iters?|steps|samples?|octaves|bounces|passes"), 16),
    (_words("channels?|components|lights?|levels?|layers?"), 4),
    (_words("bins?"), SIDE),
    (_SHAPE, SIDE),
    (_words("numel|total"), TOTAL),
    (_words("n|num|count|size|len|length|elements|dims|shape"), _EXTENT),
    (_words("mode|type|kind|op|axis|flags?|shift"), 0),
)
_FLOATS: tuple[tuple[re.Pattern[str], object], ...] = (
    (_words("eps|epsilon"), 1e-5),
    (_words("texel|inv|inverse"), f"1 / {SIDE}"),
    (_words("dt|delta|step"), 0.01),
    (_words("width|height|resolution|viewport"), SIDE),
    (_words("offset|bias|min|origin|translation"), 0),
    (_words("radius|sigma"), 3),
    (_words("near"), 0.1),
    (_words("far"), 100),
    (_words("scale|gain|alpha|max|time|ratio|aspect|intensity|gamma|opacity|mass"), 1),
)
_POSITION = _words("pos|position|positions|vertex|vertices|verts|corners?|points?")
_COORDINATE = _words("uvs?|tex|texture|texcoords?|coordinates?|coords?")


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\W+", "_", name).lower().strip("_")


def gives_shape(name: str, layout: Layout) -> bool:
    inner, _ = innermost(layout)
    if isinstance(inner, StructLayout):
        return any(gives_shape(field.name, field.layout) for field in inner.fields)
    return not is_float(inner) and bool(_SHAPE.search(snake_case(name)))


def is_open_ended(layout: Layout) -> bool:
    """SPIRV-Cross and naga end a struct with an array of one element, for as many as its buffer holds."""
    if isinstance(layout, StructLayout) and layout.fields:
        last = layout.fields[-1].layout
        return isinstance(last, ArrayLayout) and last.count == 1
    return False


def is_float(layout: Layout) -> bool:
    return innermost(layout)[0].name in SIGNIFICAND_BITS


def is_position(name: str) -> bool:
    return bool(_POSITION.search(snake_case(name))) and not is_coordinate(name)


def is_coordinate(name: str) -> bool:
    return bool(_COORDINATE.search(snake_case(name)))


def _is_matrix(layout: Layout) -> bool:
    return bool(re.fullmatch(r"(float|half)\dx\d", layout.name))


def _as_element(value: object, layout: Layout) -> object:
    """In a list of elements, bare numbers would be taken for components."""
    return (
        [value] * layout.count if isinstance(layout, ArrayLayout) and not isinstance(value, list) else value
    )


@dataclass(frozen=True)
class Guesses:
    extent: object  # what a lone `count` or `n` is taken to be

    def literal(self, name: str, layout: Layout) -> object:
        """For a setting, such as a size or a scale."""
        return self._value(name, layout, is_fill=False)

    def settings_fill(self, name: str, layout: Layout) -> object:
        """The same, for every element of a buffer."""
        return self._value(name, layout, is_fill=True)

    def data_fill(self, name: str, layout: Layout) -> object:
        """Integers are kept small, since they may be indices."""
        if isinstance(layout, StructLayout):
            return {field.name: self.data_fill(field.name, field.layout) for field in layout.fields}
        if _is_matrix(layout):
            return self.literal(name, layout)
        if isinstance(layout, ArrayLayout):
            each = self.data_fill(name, layout.element)
            return [each] * layout.count if isinstance(each, list) else each
        if not isinstance(layout, ScalarLayout):
            return 0
        return "random" if is_float(layout) or layout.size_bytes == 1 else {"uniform": [0, SIDE]}

    def at_corner(self, name: str, layout: Layout, corner: tuple[int, int]) -> object:
        """One vertex of the two triangles."""
        if isinstance(layout, StructLayout):
            return {field.name: self.at_corner(field.name, field.layout, corner) for field in layout.fields}
        inner, counts = innermost(layout)
        if isinstance(inner, ScalarLayout) and len(counts) == 1 and counts[0] <= 4 and is_float(layout):
            x, y = corner
            if is_position(name):
                return [x, y, 0.5, 1][: counts[0]]
            if is_coordinate(name):
                return [(1 + x) // 2, (1 - y) // 2, 0, 1][: counts[0]]
            if "normal" in name.lower():
                return [0, 0, 1, 0][: counts[0]]
        return _as_element(self.literal(name if is_float(layout) else "index", layout), layout)

    def _value(self, name: str, layout: Layout, is_fill: bool) -> object:
        if isinstance(layout, StructLayout):
            return {field.name: self._value(field.name, field.layout, is_fill) for field in layout.fields}
        if isinstance(layout, ScalarLayout):
            return self._scalar(snake_case(name), layout)
        if not isinstance(layout, ArrayLayout) or not layout.count:
            return 0
        if _is_matrix(layout):
            rows = innermost(layout)[1][1]
            return [[int(row == column) for row in range(rows)] for column in range(layout.count)]
        each = self._value(name, layout.element, is_fill)
        if not isinstance(layout.element, ScalarLayout):
            if is_fill and not isinstance(each, list):
                return each
            return [_as_element(each, layout.element)] * layout.count
        if layout.count == 2 and is_float(layout) and "size" in snake_case(name).split("_") and each == 0.5:
            return SIDE
        if each in (SIDE, TOTAL) and layout.count <= 4:
            return [SIDE, SIDE, 1, 1][: layout.count]
        return each

    def _scalar(self, name: str, layout: ScalarLayout) -> object:
        if layout.name == "bool":
            return False
        table, usual = (_FLOATS, 0.5) if is_float(layout) else (_INTEGERS, 1)
        value = next((value for pattern, value in table if pattern.search(name)), usual)
        value = self.extent if value is _EXTENT else value
        if isinstance(value, str) and not is_float(layout) and layout.size_bytes < 4:
            return SIDE if layout.size_bytes == 2 else 16
        return value
