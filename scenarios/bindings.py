"""The `bind` of a dispatch: buffers, literals, threadgroup memory and cycles of them."""

import re
from collections.abc import Collection

from scenarios.expressions import Scope
from scenarios.model import Binding, BufferSlice, InlineData, Target, ThreadgroupMemory
from scenarios.syntax import BufferSliceKeys, keys_of
from scenarios.values import read, read_literal, to_count, to_number_or_flag, to_text
from tilesim_yaml import InputError, Node

_LOOKS_LIKE_A_NAME = re.compile(r"[^\W\d][\w .-]*")


def read_bindings(node: Node, buffers: Collection[str], scope: Scope) -> list[tuple[Binding, ...]]:
    """For each parameter, the bindings that it takes in turn: one, unless it has a `cycle`."""
    return [
        tuple(Binding(name, target, child.place) for target in _turns(child, buffers, scope))
        for name, child in node.entries().items()
    ]


def check_binding_keys(node: Node, buffers: Collection[str]) -> None:
    """A mapping that is not one of our three forms is a struct, and so cannot name a buffer."""
    if _has(node, "threadgroup_bytes"):
        node.check_keys(["threadgroup_bytes"])
    elif _is_cycle(node):
        node.check_keys(["cycle"])
        for item in node["cycle"].items():
            check_binding_keys(item, buffers)
    elif isinstance(node.value, dict):
        values = (item.value for child in node.entries().values() for item in child.items())
        if any(isinstance(value, str) and value in buffers for value in values):
            node.check_keys([*keys_of(BufferSliceKeys), "cycle"])


def _turns(node: Node, buffers: Collection[str], scope: Scope) -> list[Target]:
    if not _is_cycle(node):
        return [_target(node, buffers, scope)]
    if not node.value["cycle"]:
        raise node["cycle"].error("a cycle needs at least one item")
    return [_target(item, buffers, scope) for item in node["cycle"].items()]


def _target(node: Node, buffers: Collection[str], scope: Scope) -> Target:
    if node.value is None:
        raise node.error("expected a buffer's name or a literal, not an empty value")
    if _has(node, "threadgroup_bytes"):
        return ThreadgroupMemory(read(node["threadgroup_bytes"], to_count, scope))
    # A struct may have a field called `buffer`, which then holds a number.
    if _has(node, "buffer") and (name := _buffer_name(node["buffer"], buffers, scope)) is not None:
        return BufferSlice(name, node.validate(BufferSliceKeys, scope).offset)
    if (name := _buffer_name(node, buffers, scope)) is not None:
        return BufferSlice(name)
    return InlineData(read_literal(node, scope))


def _buffer_name(node: Node, buffers: Collection[str], scope: Scope) -> str | None:
    """None if the node is a literal."""
    if not isinstance(node.value, str):
        return None
    if (name := read(node, to_text, scope)) in buffers:
        return name
    try:
        read(node, to_number_or_flag, scope)
    except InputError:
        if name in scope or not _LOOKS_LIKE_A_NAME.fullmatch(name):
            raise
        raise node.unknown("buffer", name, buffers) from None
    return None


def _is_cycle(node: Node) -> bool:
    return _has(node, "cycle") and isinstance(node.value["cycle"], list)


def _has(node: Node, key: str) -> bool:
    return isinstance(node.value, dict) and key in node.value
