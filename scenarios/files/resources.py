"""Buffers, textures, views and samplers, which share one set of names."""

from dataclasses import field
from typing import Annotated

from pydantic import Field

from scenarios.files import fields
from scenarios.files.expressions import Scope
from scenarios.files.fields import Keys
from scenarios.files.values import read, to_text
from scenarios.files.views import PartKeys, part_of
from scenarios.files.yaml import Node
from scenarios.frozen import frozen
from scenarios.model.scenario import BufferSlice, Template, Texture, TextureSlice
from scenarios.model.state import Sampler

Named = BufferSlice | TextureSlice | Sampler

_KINDS = {BufferSlice: "buffer", TextureSlice: "texture", Sampler: "sampler"}


class _SamplerKeys(Keys):
    filter: fields.Filter | None = None
    min_filter: fields.Filter | None = None
    mag_filter: fields.Filter | None = None
    mip_filter: fields.MipFilter | None = None
    address: fields.AddressMode | None = None
    s_address: fields.AddressMode | None = None
    t_address: fields.AddressMode | None = None
    r_address: fields.AddressMode | None = None
    border_color: fields.BorderColor | None = None
    compare: fields.CompareFunction | None = None
    normalized_coordinates: fields.Flag | None = None
    max_anisotropy: Annotated[fields.Positive, Field(le=16)] | None = None
    lod_min_clamp: Annotated[fields.Real, Field(ge=0)] | None = None
    lod_max_clamp: Annotated[fields.Real, Field(ge=0)] | None = None


@frozen
class Encoded:
    """An indirect command buffer."""

    name: str
    count: int
    templates: tuple[Template, ...]  # of the commands that the host encoded


@frozen
class Resources:
    """What commands can name. It holds no resource's contents."""

    buffer_types: dict[str, str | None] = field(default_factory=dict)
    textures: dict[str, Texture] = field(default_factory=dict)
    named: dict[str, Named] = field(default_factory=dict)
    encoded: dict[str, Encoded] = field(default_factory=dict)
    pipeline_handles: dict[str, int] = field(default_factory=dict)

    def find(self, node: Node, scope: Scope, *kinds: type[Named]) -> Named:
        name, wanted = read(node, to_text, scope), " or ".join(_KINDS[kind] for kind in kinds)
        if name not in self.named:
            raise node.unknown(wanted, name, (key for key, each in self.named.items() if type(each) in kinds))
        if type(found := self.named[name]) not in kinds:
            raise node.error(f"'{name}' is a {_KINDS[type(found)]}, not a {wanted}")
        return found

    def buffer(self, node: Node, scope: Scope, offset_bytes: int = 0) -> BufferSlice:
        found = self.find(node, scope, BufferSlice)
        assert isinstance(found, BufferSlice)
        return BufferSlice(found.buffer, offset_bytes)

    def texture(self, node: Node, scope: Scope) -> TextureSlice:
        found = self.find(node, scope, TextureSlice)
        assert isinstance(found, TextureSlice)
        return found

    def commands(self, node: Node, scope: Scope) -> Encoded:
        if (name := read(node, to_text, scope)) not in self.encoded:
            raise node.unknown("indirect command buffer", name, self.encoded)
        return self.encoded[name]

    def part(self, parent: TextureSlice, keys: PartKeys, node: Node) -> TextureSlice:
        return part_of(parent, keys, self.textures[parent.texture], node)

    def add(self, name: str, resource: Named, node: Node) -> None:
        if name in self.named:
            raise node.error(f"'{name}' is already the name of a {_KINDS[type(self.named[name])]}")
        self.named[name] = resource


def read_sampler(node: Node, scope: Scope) -> Sampler:
    given = {key: value for key, value in node.validate(_SamplerKeys, scope) if value is not None}
    for general, parts in (("filter", ("min", "mag")), ("address", "str")):
        if general in given:
            given = dict.fromkeys((f"{part}_{general}" for part in parts), given.pop(general)) | given
    sampler = Sampler(**given)
    if sampler.lod_min_clamp > sampler.lod_max_clamp:
        raise node["lod_min_clamp"].error("it is greater than lod_max_clamp")
    return sampler
