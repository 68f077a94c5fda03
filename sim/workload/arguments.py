"""What a command binds to a shader's parameters."""

from dataclasses import field

from scenarios.frozen import frozen
from sim.workload.textures import TextureView


@frozen
class BufferArgument:
    buffer: int  # position in `Workload.buffers`
    offset_bytes: int


@frozen
class BytesArgument:
    """A literal, as `setBytes` passes it, or the eight bytes of a sampler."""

    data: bytes


@frozen
class ThreadgroupArgument:
    size_bytes: int
    offset_bytes: int | None = None  # in a render pass's threadgroup memory


# None stands for a parameter that is not bound, and that the function does not use.
Argument = BufferArgument | BytesArgument | ThreadgroupArgument | TextureView | None


@frozen
class Execution:
    """Of an indirect command buffer.

    In its encoder's list it stands as its templates, one for each of `handles`, and the first holds this. So
    what looks ahead sees every function that may run. A template's arguments may lack buffers.
    """

    buffer: BufferArgument
    commands: range
    indirect: BufferArgument | None  # it holds the first command and their number, in place of `commands`
    handles: tuple[int, ...]
    reads: tuple[BufferArgument | TextureView, ...]  # what the commands' own pointers may reach
    writes: tuple[BufferArgument | TextureView, ...]
    place: str = field(repr=False)
