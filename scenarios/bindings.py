"""The `bind` of a dispatch: buffers, literals, threadgroup memory and cycles of them."""

from collections.abc import Collection

from scenarios.expressions import Scope
from scenarios.model import Binding, BufferSlice, InlineData, Target, ThreadgroupMemory
from scenarios.syntax import BufferSliceKeys, keys_of
from scenarios.values import read, read_literal, to_count, to_number, to_text, to_value
from tilesim_yaml import InputError, Node


def read_bindings(node: Node, buffers: Collection[str], scope: Scope) -> list[tuple[Binding, ...]]:
    """For each parameter, the bindings that it takes in turn: one, unless it has a `cycle`."""
    return [
        tuple(Binding(name, target, child.place) for target in _turns(child, buffers, scope))
        for name, child in node.entries().items()
    ]


def _turns(node: Node, buffers: Collection[str], scope: Scope) -> list[Target]:
    if _has(node, "cycle") and isinstance(node.value["cycle"], list):
        node.check_keys(["cycle"])
        if not node.value["cycle"]:
            raise node["cycle"].error("a cycle needs at least one item")
        return [_target(item, buffers, scope) for item in node["cycle"].items()]
    return [_target(node, buffers, scope)]


def _target(node: Node, buffers: Collection[str], scope: Scope) -> Target:
    if _has(node, "threadgroup_bytes"):
        node.check_keys(["threadgroup_bytes"])
        return ThreadgroupMemory(read(node["threadgroup_bytes"], to_count, scope))
    # A struct may have a field called `buffer`, which then holds a number.
    if _has(node, "buffer") and (name := _buffer_name(node["buffer"], buffers, scope)) is not None:
        return BufferSlice(name, node.validate(BufferSliceKeys, scope).offset)
    if (name := _buffer_name(node, buffers, scope)) is not None:
        return BufferSlice(name)
    try:
        return InlineData(read_literal(node, scope))
    except InputError:
        if isinstance(node.value, dict) and any(
            _names_buffer(child, buffers) for child in node.entries().values()
        ):
            node.check_keys([*keys_of(BufferSliceKeys), "cycle"])
        raise


def _buffer_name(node: Node, buffers: Collection[str], scope: Scope) -> str | None:
    """None if the node is a literal."""
    if not isinstance(node.value, str):
        return None
    if (name := read(node, to_text, scope)) in buffers:
        return name
    if not isinstance(read(node, to_value, scope), str):
        return None
    if name not in scope and not any(sign in name for sign in "+*/%()^"):
        raise node.unknown("buffer", name, buffers)
    read(node, to_number, scope)
    return None


def _names_buffer(node: Node, buffers: Collection[str]) -> bool:
    return any(isinstance(item.value, str) and item.value in buffers for item in node.items())


def _has(node: Node, key: str) -> bool:
    return isinstance(node.value, dict) and key in node.value
