"""Descriptor sets, and the three ways to write them: structures, templates and copies."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from scenarios.captures.file.calls import Struct, plain
from scenarios.captures.vulkan.resources import BufferRange, Named, Sampler, View
from scenarios.frozen import frozen

_KINDS = {
    **dict.fromkeys(
        ("SAMPLER", "COMBINED_IMAGE_SAMPLER", "SAMPLED_IMAGE", "STORAGE_IMAGE", "INPUT_ATTACHMENT"), "image"
    ),
    **dict.fromkeys(
        ("UNIFORM_BUFFER", "STORAGE_BUFFER", "UNIFORM_BUFFER_DYNAMIC", "STORAGE_BUFFER_DYNAMIC"), "buffer"
    ),
    **dict.fromkeys(("UNIFORM_TEXEL_BUFFER", "STORAGE_TEXEL_BUFFER"), "texels"),
}


@frozen
class Descriptor:
    resource: BufferRange | View | None = None
    sampler: Sampler | None = None
    unsupported: str | None = None


@frozen
class Write:
    binding: int
    element: int
    descriptors: list[Descriptor]


@frozen
class _Binding:
    count: int
    is_dynamic: bool
    samplers: list[Sampler | None]  # immutable


@dataclass(eq=False)
class SetLayout(Named):
    bindings: dict[int, _Binding]  # in order

    def elements(self, binding: int, element: int) -> Iterator[tuple[int, int]]:
        """From that one on. A write that passes the end of one binding goes on in the next."""
        for number, each in self.bindings.items():
            if number >= binding:
                yield from ((number, index) for index in range(element, each.count))
                element = max(element - each.count, 0)


@dataclass(eq=False)
class DescriptorSet(Named):
    layout: SetLayout
    bindings: dict[int, dict[int, Descriptor]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for number, each in self.layout.bindings.items():
            if each.samplers and number not in self.bindings:
                self.bindings[number] = {
                    index: Descriptor(sampler=it) for index, it in enumerate(each.samplers)
                }

    def copy(self) -> "DescriptorSet":
        return replace(self, bindings={number: dict(each) for number, each in self.bindings.items()})

    def write(self, writes: Iterable[Write]) -> None:
        for each in writes:
            places = self.layout.elements(each.binding, each.element)
            for descriptor, (binding, element) in zip(each.descriptors, places, strict=False):
                if samplers := self.layout.bindings[binding].samplers:
                    descriptor = replace(descriptor, sampler=samplers[element])
                self.bindings.setdefault(binding, {})[element] = descriptor

    def read(self, binding: int, element: int, count: int) -> list[Descriptor]:
        places = zip(range(count), self.layout.elements(binding, element), strict=False)
        return [self.bindings.get(number, {}).get(index, Descriptor()) for _, (number, index) in places]

    def with_offsets(self, offsets: Iterator[int]) -> "DescriptorSet":
        """Takes one for each of its dynamic buffers."""
        moved = dict(self.bindings)
        for number, each in self.layout.bindings.items():
            if each.is_dynamic:
                moved[number] = elements = dict(moved.get(number, {}))
                for element, offset in zip(range(each.count), offsets, strict=False):
                    if isinstance(part := elements.get(element, Descriptor()).resource, BufferRange):
                        start = part.offset_bytes + offset
                        elements[element] = Descriptor(BufferRange(part.buffer, start, part.range_bytes))
        return DescriptorSet(self.name, self.layout, moved)


def read_set_layout(name: str, info: Struct, objects: Mapping[int, Any]) -> SetLayout:
    bindings = {}
    for each in sorted(info["pBindings"] or (), key=lambda each: each["binding"]):
        kind = _type(each)
        samplers = (
            [objects.get(handle) for handle in each["pImmutableSamplers"] or ()] if "SAMPLER" in kind else []
        )
        bindings[each["binding"]] = _Binding(each["descriptorCount"], kind.endswith("DYNAMIC"), samplers)
    return SetLayout(name, bindings)


def read_write(info: Struct, objects: Mapping[int, Any]) -> Write:
    """Of a VkWriteDescriptorSet."""
    items: list[tuple[int, ...]] = []
    match _KINDS.get(_type(info)):
        case "image":
            items = [(each["sampler"], each["imageView"]) for each in info["pImageInfo"]]
        case "buffer":
            items = [(each["buffer"], each["offset"], each["range"]) for each in info["pBufferInfo"]]
        case "texels":
            items = [(each,) for each in info["pTexelBufferView"]]
    return _write(info, iter(items), objects)


def template_writes(
    template: Struct, data: Mapping[str, Iterator[tuple[int, ...]]], objects: Mapping[int, Any]
) -> list[Write]:
    entries = template["pDescriptorUpdateEntries"]
    return [_write(each, data.get(_KINDS.get(_type(each), ""), iter(())), objects) for each in entries]


def _type(info: Struct) -> str:
    return plain(info["descriptorType"], "VK_DESCRIPTOR_TYPE_")


def _write(info: Struct, items: Iterator[tuple[int, ...]], objects: Mapping[int, Any]) -> Write:
    kind = _type(info)
    if kind not in _KINDS:
        return Write(
            info["dstBinding"], 0, [Descriptor(unsupported=f"descriptors of {info['descriptorType']}")]
        )
    taken = zip(range(info["descriptorCount"]), items, strict=False)
    return Write(
        info["dstBinding"], info["dstArrayElement"], [_descriptor(kind, it, objects) for _, it in taken]
    )


def _descriptor(kind: str, item: tuple[int, ...], objects: Mapping[int, Any]) -> Descriptor:
    """A handle that the type does not use may be any number."""
    first = objects.get(item[0])
    match _KINDS[kind]:
        case "image":
            return Descriptor(
                None if kind == "SAMPLER" else objects.get(item[1]), first if "SAMPLER" in kind else None
            )
        case "buffer":
            return Descriptor(first and BufferRange(first, item[1], item[2]))
    return Descriptor(first)
