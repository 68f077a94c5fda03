"""The `bind` of a dispatch or a draw: resources, literals, threadgroup memory and cycles of them."""

import re

from scenarios.expressions import Scope
from scenarios.model import Binding, InlineData, ResourceArray, Target, TextureSlice, ThreadgroupMemory
from scenarios.resources import Named, Resources
from scenarios.state import Sampler
from scenarios.syntax import BufferSliceKeys, keys_of
from scenarios.values import read, read_literal, to_count, to_number_or_flag, to_text
from scenarios.views import TextureSliceKeys
from tilesim_yaml import InputError, Node

_LOOKS_LIKE_A_NAME = re.compile(r"[^\W\d][\w ./-]*")

Cycles = list[tuple[Binding, ...]]


def read_bindings(node: Node, resources: Resources, scope: Scope) -> Cycles:
    """For each parameter, the bindings that it takes in turn: one, unless it has a `cycle`."""
    return [
        tuple(Binding(name, _target(item, resources, scope), child.place) for item in turns(child))
        for name, child in node.entries().items()
    ]


def check_binding_keys(node: Node, resources: Resources) -> None:
    """A mapping that is not one of our forms is a struct, and so cannot name a resource."""
    if has(node, "threadgroup_bytes"):
        node.check_keys(["threadgroup_bytes"])
    elif _is_cycle(node):
        node.check_keys(["cycle"])
        for item in node["cycle"].items():
            check_binding_keys(item, resources)
    elif isinstance(node.value, dict):
        values = (
            item for each in node.value.values() for item in (each if isinstance(each, list) else [each])
        )
        if named := [
            resources.named[value] for value in values if isinstance(value, str) and value in resources.named
        ]:
            form = TextureSliceKeys if isinstance(named[0], TextureSlice) else BufferSliceKeys
            node.check_keys([*keys_of(form), "cycle"])


def turns(node: Node) -> list[Node]:
    """The items of a `cycle`, or else the value itself."""
    if not _is_cycle(node):
        return [node]
    node.check_keys(["cycle"])
    if not node.value["cycle"]:
        raise node["cycle"].error("a cycle needs at least one item")
    return node["cycle"].items()


def at_turn(node: Node, turn: int) -> Node:
    items = turns(node)
    return items[turn % len(items)]


def read_texture_slice(node: Node, resources: Resources, scope: Scope) -> TextureSlice:
    if not isinstance(node.value, dict):
        return resources.texture(node, scope)
    keys = node.validate(TextureSliceKeys, scope)
    return resources.part(resources.texture(node["texture"], scope), keys, node)


def has(node: Node, key: str) -> bool:
    return isinstance(node.value, dict) and key in node.value


def _target(node: Node, resources: Resources, scope: Scope) -> Target:
    if node.value is None:
        raise node.error("expected a resource's name or a literal, not an empty value")
    if has(node, "threadgroup_bytes"):
        return ThreadgroupMemory(read(node["threadgroup_bytes"], to_count, scope))
    # A struct may have a field called `buffer` or `texture`, which then holds a number.
    if has(node, "buffer") and _named(node["buffer"], resources, scope) is not None:
        return resources.buffer(node["buffer"], scope, node.validate(BufferSliceKeys, scope).offset)
    if has(node, "texture") and _named(node["texture"], resources, scope) is not None:
        return read_texture_slice(node, resources, scope)
    if (named := _named(node, resources, scope)) is not None:
        return named
    if isinstance(node.value, list) and node.value:
        first = node[0]["texture"] if has(node[0], "texture") else node[0]
        if isinstance(_named(first, resources, scope), TextureSlice | Sampler):
            return ResourceArray(tuple(_element(item, resources, scope) for item in node.items()))
    return InlineData(read_literal(node, scope))


def _element(node: Node, resources: Resources, scope: Scope) -> TextureSlice | Sampler:
    if not isinstance(element := _target(node, resources, scope), TextureSlice | Sampler):
        raise node.error("expected a texture or a sampler, like the first of the list")
    return element


def _named(node: Node, resources: Resources, scope: Scope) -> Named | None:
    """None if the node is a literal."""
    if not isinstance(node.value, str):
        return None
    if (name := read(node, to_text, scope)) in resources.named:
        return resources.named[name]
    try:
        read(node, to_number_or_flag, scope)
    except InputError:
        if name in scope or not _LOOKS_LIKE_A_NAME.fullmatch(name):
            raise
        kind = "buffer" if len(resources.named) == len(resources.buffers) else "resource"
        raise node.unknown(kind, name, resources.named) from None
    return None


def _is_cycle(node: Node) -> bool:
    return has(node, "cycle") and isinstance(node.value["cycle"], list)
