"""What an entry function asks to be given, and how its types lie in memory."""

from dataclasses import dataclass
from enum import StrEnum

from sim.compiler.source import Location


@dataclass(frozen=True)
class ScalarLayout:
    name: str  # Metal's: bool, char, uchar, short, ushort, int, uint, long, ulong, half, bfloat, float
    size_bytes: int


@dataclass(frozen=True)
class ArrayLayout:
    """An array, a vector (whose size may include padding) or a matrix (an array of columns)."""

    name: str
    size_bytes: int
    element: "Layout"
    count: int


@dataclass(frozen=True)
class Field:
    name: str
    offset_bytes: int
    layout: "Layout"


@dataclass(frozen=True)
class StructLayout:
    name: str
    size_bytes: int
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class OpaqueLayout:
    """A type that a scenario cannot write as a literal: `void`, a pointer, a bit field."""

    name: str
    size_bytes: int


# An atomic has the layout of its value, and an enum that of its underlying type.
Layout = ScalarLayout | ArrayLayout | StructLayout | OpaqueLayout


class AddressSpace(StrEnum):
    DEVICE = "device"
    CONSTANT = "constant"
    THREADGROUP = "threadgroup"
    THREAD = "thread"


@dataclass(frozen=True)
class Parameter:
    """A parameter that a dispatch binds. Built-in inputs, such as the thread's position, are not among them."""

    name: str
    space: AddressSpace
    index: int  # its `[[buffer(n)]]` or `[[threadgroup(n)]]`, given or implied
    layout: Layout  # of what it points or refers to
    is_reference: bool
    is_const: bool
    location: Location


@dataclass(frozen=True)
class Signature:
    name: str
    stage: str  # "kernel", "vertex", "fragment"...
    parameters: tuple[Parameter, ...]  # `__ts_argument(i)` is the address bound to parameters[i]
    location: Location
    max_total_threads_per_threadgroup: int | None = None  # from the attribute of that name
