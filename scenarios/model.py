"""A scenario with its parameters applied and its repeats written out. It knows nothing of its shaders' types.

A `place` is where something was written, as "file:line", for the messages of later checks.
"""

import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Number = bool | int | float
Value = Number | str
Size = tuple[int, int, int]


class Pattern(Enum):
    RANDOM = "random"
    INDEX = "index"


@dataclass(frozen=True)
class Uniform:
    low: Number
    high: Number  # not included


# Only a buffer's `fill` may hold a Pattern or a Uniform.
Literal = Number | Pattern | Uniform | tuple["Literal", ...] | Mapping[str, "Literal"]


@dataclass(frozen=True)
class Fill:
    element: Literal


@dataclass(frozen=True)
class Values:
    elements: tuple[Literal, ...]


@dataclass(frozen=True, eq=False)
class Data:
    """The contents of a file or of a user's array."""

    array: NDArray[Any]  # contiguous, little-endian and read-only
    is_raw: bool = False  # bytes, to be taken as the buffer's type with no conversion

    @functools.cached_property
    def digest(self) -> str:
        whole = hashlib.sha256(f"{self.array.dtype} {self.array.shape} {self.is_raw}".encode())
        whole.update(self.array.reshape(-1).view(np.uint8).data)
        return whole.hexdigest()


@dataclass(frozen=True)
class Buffer:
    name: str
    type_name: str | None  # None: that of its data
    count: int | None  # None: as many as its values or data hold
    contents: Fill | Values | Data
    is_output: bool
    place: str


@dataclass(frozen=True)
class BufferSlice:
    buffer: str
    offset_bytes: int = 0


@dataclass(frozen=True)
class InlineData:
    value: Literal


@dataclass(frozen=True)
class ThreadgroupMemory:
    size_bytes: int


Target = BufferSlice | InlineData | ThreadgroupMemory


@dataclass(frozen=True)
class Binding:
    parameter: str
    target: Target
    place: str


@dataclass(frozen=True)
class Dispatch:
    label: str
    function: str
    constants: Mapping[str, Number | tuple[Number, ...]]
    threads: Size
    threadgroup: Size
    bindings: tuple[Binding, ...]
    place: str


@dataclass(frozen=True)
class MemoryBarrier:
    """Later dispatches of the encoder wait for all earlier ones."""


@dataclass(frozen=True)
class ComputeEncoder:
    label: str
    is_concurrent: bool
    commands: tuple[Dispatch | MemoryBarrier, ...]


@dataclass(frozen=True)
class CommandBuffer:
    label: str
    encoders: tuple[ComputeEncoder, ...]


@dataclass(frozen=True)
class Shaders:
    root: Path  # messages and results name shader files relative to it
    files: tuple[Path, ...]
    include_dirs: tuple[Path, ...]
    defines: Mapping[str, str]
    fast_math: bool


@dataclass(frozen=True)
class Scenario:
    name: str
    params: Mapping[str, Value]
    shaders: Shaders
    buffers: tuple[Buffer, ...]
    command_buffers: tuple[CommandBuffer, ...]
    frames: int
    warm_caches: bool
