"""The work of a scenario, ready to execute on a machine that has none of the user's files."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from scenarios.frozen import frozen
from scenarios.model.metal import Size, StorageMode
from sim.compiler.program import Program
from sim.compiler.signature import Signature
from sim.workload.arguments import Argument, BufferArgument, Execution
from sim.workload.passes import BlitPass, RenderPass, StandIn
from sim.workload.schedule import Schedule
from sim.workload.textures import Image, Texture

_Item = TypeVar("_Item", covariant=True)


class Contents(Protocol):
    """A recipe for a buffer's first bytes. It is small unless the user gave the data."""

    def make(self) -> NDArray[np.uint8]:
        """A new, writable array of the buffer's size."""


@frozen
class Buffer:
    name: str
    type_name: str
    dtype: np.dtype[Any]  # of one element; structured or with a sub-array where the type is
    shape: tuple[int, ...]  # in elements, as `--dump` writes it
    size_bytes: int
    contents: Contents
    is_output: bool
    storage: StorageMode
    built_from: tuple[str, ...] = ()  # of an acceleration structure: the resources that went into it


@frozen
class Pipeline:
    """One entry function with one set of function constants."""

    label: str  # unique in the workload
    signature: Signature
    program: Program


@frozen
class Dispatch:
    label: str
    pipeline: int  # position in `Workload.pipelines`
    threads: Size  # of the grid; threadgroups at its far edges may be partial
    threadgroup: Size
    arguments: tuple[Argument, ...]  # one for each of the signature's parameters
    after_barrier: bool  # it waits for all earlier dispatches of its encoder: always, in a serial one
    place: str  # "file:line" in the scenario, for messages
    imageblock: tuple[int, int] | None = None  # its width and height, if the function has one
    indirect: BufferArgument | None = None  # it holds the number of threadgroups, in place of `threads`
    execution: Execution | None = None


@frozen
class ComputePass:
    label: str
    dispatches: tuple[Dispatch, ...]


Encoder = ComputePass | RenderPass | BlitPass | StandIn


@frozen
class BufferWrite:
    buffer: int
    offset_bytes: int
    contents: Contents


@frozen
class TextureWrite:
    texture: int
    image: Image


HostWrite = BufferWrite | TextureWrite


@frozen
class CommandBuffer:
    label: str
    encoders: tuple[Encoder, ...]
    host_writes: tuple[HostWrite, ...] = ()  # before it, once all earlier work has ended


class Numbered(Protocol[_Item]):
    def __getitem__(self, number: int, /) -> _Item: ...


class Inventory(Protocol):
    """What commands refer to by number: a workload's, or a live device's, which grows and shrinks."""

    @property
    def buffers(self) -> Numbered[Buffer]: ...

    @property
    def textures(self) -> Numbered[Texture]: ...

    @property
    def pipelines(self) -> Sequence[Pipeline]: ...

    @property
    def first_texture(self) -> int:
        """As a resource, a buffer has its own number, and a texture this plus its own."""


@frozen
class Workload:
    digest: str  # of all in here that can change a result
    buffers: tuple[Buffer, ...]
    textures: tuple[Texture, ...]
    pipelines: tuple[Pipeline, ...]
    command_buffers: tuple[CommandBuffer, ...]  # of one frame, with repeats written out
    frames: int
    schedule: Schedule
    warm_caches: bool
    sources: Mapping[str, str]  # the text of each of the user's shader files, by `Location.file`
    warnings: tuple[str, ...]

    @property
    def first_texture(self) -> int:
        return len(self.buffers)
