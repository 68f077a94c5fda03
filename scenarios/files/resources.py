"""Buffers, textures, views and samplers, which share one set of names."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from scenarios.files import fields
from scenarios.files.buffers import read_buffers
from scenarios.files.expressions import Scope
from scenarios.files.fields import Keys
from scenarios.files.heaps import Heaps
from scenarios.files.structures import read_structures
from scenarios.files.syntax import keys_of
from scenarios.files.textures import TextureKeys, read_texture
from scenarios.files.values import read, to_text
from scenarios.files.views import PartKeys, ViewKeys, part_of, whole
from scenarios.files.yaml import Node
from scenarios.model.scenario import Buffer, BufferSlice, Texture, TextureSlice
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


@dataclass(frozen=True)
class Resources:
    buffers: dict[str, Buffer]
    textures: dict[str, Texture]
    named: dict[str, Named]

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

    def part(self, parent: TextureSlice, keys: PartKeys, node: Node) -> TextureSlice:
        return part_of(parent, keys, self.textures[parent.texture], node)

    def add(self, name: str, resource: Named, node: Node) -> None:
        if name in self.named:
            raise node.error(f"'{name}' is already the name of a {_KINDS[type(self.named[name])]}")
        self.named[name] = resource


def read_resources(document: Node, replacements: Node, root: Path, scope: Scope) -> Resources:
    heaps, arrays = Heaps(document["heaps"], scope), replacements.entries()
    nodes = document["textures"].entries()
    views = {
        name: node for name, node in nodes.items() if isinstance(node.value, dict) and "view" in node.value
    }
    textures = {name: node for name, node in nodes.items() if name not in views}
    _check_replacements(replacements, [*document["buffers"].entries(), *textures], bool(textures))

    buffers = read_buffers(document["buffers"], arrays, heaps, root, scope)
    resources = Resources(
        {each.name: each for each in buffers}, {}, {each.name: BufferSlice(each.name) for each in buffers}
    )
    structures = document["acceleration_structures"]
    for each in read_structures(structures, resources.buffers, heaps, root, scope):
        resources.add(each.name, BufferSlice(each.name), structures[each.name])
        resources.buffers[each.name] = each
    for name, node in textures.items():
        if isinstance(node.value, dict):
            node.check_keys(keys_of(TextureKeys, ViewKeys))
        resources.textures[name] = read_texture(name, node, arrays.get(name), heaps, root, scope)
        resources.add(name, whole(resources.textures[name]), node)
    for name, node in views.items():
        keys = node.validate(ViewKeys, scope)
        resources.add(name, resources.part(resources.texture(node["view"], scope), keys, node), node)
    for name, node in document["samplers"].entries().items():
        resources.add(name, _sampler(node, scope), node)
    return resources


def _check_replacements(replacements: Node, names: Collection[str], has_textures: bool) -> None:
    for name in replacements.entries():
        if name not in names:
            raise replacements.unknown("buffer or texture" if has_textures else "buffer", name, names)


def _sampler(node: Node, scope: Scope) -> Sampler:
    given = {key: value for key, value in node.validate(_SamplerKeys, scope) if value is not None}
    for general, parts in (("filter", ("min", "mag")), ("address", "str")):
        if general in given:
            given = dict.fromkeys((f"{part}_{general}" for part in parts), given.pop(general)) | given
    sampler = Sampler(**given)
    if sampler.lod_min_clamp > sampler.lod_max_clamp:
        raise node["lod_min_clamp"].error("it is greater than lod_max_clamp")
    return sampler
