"""What a submitted command buffer does, with all state resolved, and what each piece reads and writes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from scenarios.captures.file.calls import Struct
from scenarios.captures.vulkan.descriptors import Descriptor
from scenarios.captures.vulkan.formats import DEPTH, STENCIL
from scenarios.captures.vulkan.pipelines import Pipeline, State
from scenarios.captures.vulkan.resources import WHOLE_BUFFER, BufferRange, Part, Resource, View
from scenarios.captures.vulkan.spirv import Slot
from scenarios.frozen import frozen
from scenarios.model.metal import Size

Rectangle = tuple[int, int, int, int]  # x, y, width and height


class Effect(Enum):
    READS = auto()
    CHANGES = auto()  # some of what was there may remain
    REPLACES = auto()
    DISCARDS = auto()


Use = tuple[Effect, BufferRange | View]


def parts_of(used: BufferRange | View) -> tuple[Resource, Iterator[Part]]:
    return (used.image, used.parts()) if isinstance(used, View) else (used.buffer, iter([WHOLE_BUFFER]))


@frozen
class Bindings:
    pipeline: Pipeline
    descriptors: dict[Slot, dict[int, Descriptor]]
    push_constants: dict[str, bytes]  # by stage

    def uses(self) -> Iterator[Use]:
        for slot, elements in self.descriptors.items():
            effect = Effect.CHANGES if self.pipeline.slots[slot] else Effect.READS
            yield from ((effect, each.resource) for each in elements.values() if each.resource)


@frozen
class Dispatch:
    label: str | None
    bindings: Bindings
    threadgroups: Size | BufferRange

    def uses(self) -> Iterator[Use]:
        yield from self.bindings.uses()
        if isinstance(self.threadgroups, BufferRange):
            yield Effect.READS, self.threadgroups


@frozen
class Counts:
    elements: int
    first: int
    instances: int = 1
    first_instance: int = 0
    base_vertex: int = 0


@frozen
class Indirect:
    arguments: BufferRange
    draws: int
    stride_bytes: int
    count: BufferRange | None


@frozen
class Draw:
    label: str | None
    bindings: Bindings
    state: State
    vertex_buffers: dict[int, BufferRange | None]
    indices: tuple[BufferRange, int] | None  # with the bytes of one
    counts: Counts | Indirect

    def uses(self) -> Iterator[Use]:
        yield from self.bindings.uses()
        read = [self.vertex_buffers.get(number) for number in self.state.get("VERTEX_INPUT", ((), ()))[0]]
        read += [self.indices[0]] if self.indices else []
        read += [self.counts.arguments, self.counts.count] if isinstance(self.counts, Indirect) else []
        yield from ((Effect.READS, each) for each in read if each)


@frozen
class ClearRectangle:
    aspects: int
    color_index: int
    value: Struct
    rectangle: Rectangle
    layers: range


@frozen
class Unsupported:
    """A command that is not translated. `is_harmless` if it changes no picture."""

    name: str
    is_harmless: bool = False

    def uses(self) -> Iterator[Use]:
        return iter(())


@frozen
class Attachment:
    view: View  # of one aspect
    load: str  # clear, load or dontCare
    is_stored: bool
    clear: Struct | None = None  # a VkClearValue
    resolve: View | None = None
    resolve_mode: str = "SAMPLE_ZERO"


@dataclass
class Pass:
    label: str | None
    colors: list[Attachment | None]
    depth: Attachment | None
    stencil: Attachment | None
    area: Rectangle
    layers: int = 1
    commands: list[Draw | ClearRectangle | Unsupported] = field(default_factory=list)

    @property
    def attachments(self) -> list[Attachment]:
        return [each for each in (*self.colors, self.depth, self.stencil) if each]

    def covers(self, view: View) -> bool:
        return self.area == (0, 0, *view.size[:2])

    def uses(self) -> Iterator[Use]:
        for command in self.commands:
            if isinstance(command, Draw):
                yield from command.uses()
        for each in self.attachments:
            is_kept = each.load == "load" and not self._starts_by_clearing(each)
            if each.resolve:
                yield Effect.REPLACES if self.covers(each.resolve) else Effect.CHANGES, each.resolve
            elif is_kept and self._ignores(each.view.aspects):
                continue
            if is_kept or not self.covers(each.view):
                yield Effect.CHANGES, each.view
            else:
                yield Effect.REPLACES if each.is_stored else Effect.DISCARDS, each.view

    def _ignores(self, aspect: int) -> bool:
        """A program that draws in 2D often has a depth buffer, which it neither clears nor tests."""
        test = {DEPTH: "DEPTH_TEST_ENABLE", STENCIL: "STENCIL_TEST_ENABLE"}.get(aspect)
        return test is not None and not any(
            each.state.get(test)
            if isinstance(each, Draw)
            else isinstance(each, ClearRectangle) and each.aspects & aspect
            for each in self.commands
        )

    def _starts_by_clearing(self, attachment: Attachment) -> bool:
        for each in self.commands:
            if not isinstance(each, ClearRectangle):
                break
            is_its = attachment not in self.colors or self.colors.index(attachment) == each.color_index
            is_whole = each.rectangle == self.area and len(each.layers) == self.layers
            if each.aspects & attachment.view.aspects and is_its and is_whole:
                return True
        return False


@frozen
class Box:
    """Texels of one level, in some of its layers."""

    view: View
    origin: Size
    size: Size

    @property
    def effect(self) -> Effect:
        return Effect.REPLACES if self.size == self.view.size else Effect.CHANGES


@frozen
class Rows:
    """Texels in a buffer. A length of 0 means that they are packed."""

    start: BufferRange
    row_texels: int
    image_rows: int


def _use_of(end: BufferRange | Box | Rows, is_written: bool) -> Use:
    if isinstance(end, Box):
        return end.effect if is_written else Effect.READS, end.view
    is_whole = isinstance(end, BufferRange) and end.size_bytes == end.buffer.size_bytes
    effect = Effect.REPLACES if is_whole else Effect.CHANGES
    return effect if is_written else Effect.READS, end.start if isinstance(end, Rows) else end


@frozen
class Copy:
    label: str | None
    source: BufferRange | Box | Rows | bytes
    destination: BufferRange | Box | Rows

    def uses(self) -> Iterator[Use]:
        if not isinstance(self.source, bytes):
            yield _use_of(self.source, False)
        yield _use_of(self.destination, True)


@frozen
class Fill:
    label: str | None
    destination: BufferRange
    word: int

    def uses(self) -> Iterator[Use]:
        yield _use_of(self.destination, True)


@frozen
class Blit:
    """A copy that may scale, flip or convert. A flipped box has a negative size."""

    label: str | None
    source: Box
    destination: Box
    is_linear: bool

    def uses(self) -> Iterator[Use]:
        width, height, depth = map(abs, self.destination.size)
        yield _use_of(self.source, False)
        yield _use_of(replace(self.destination, size=(width, height, depth)), True)


@frozen
class Discard:
    """A barrier from the undefined layout."""

    view: View

    def uses(self) -> Iterator[Use]:
        yield Effect.DISCARDS, self.view


Work = Pass | Dispatch | Copy | Fill | Blit | Discard | Unsupported
