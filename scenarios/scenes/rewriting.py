"""New parts of a document that keep the lines of what they came from, so that later errors point there."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from scenarios.files.yaml import Node
from scenarios.files.yaml.node import Lines


def made(origin: Node, value: object) -> Node:
    return replace(origin, value=value, lines=Lines(origin.lines.line))


def mapping(origin: Node, entries: Mapping[str, Node]) -> Node:
    lines = Lines(origin.lines.line, {key: child.lines for key, child in entries.items()})
    return replace(origin, value={key: child.value for key, child in entries.items()}, lines=lines)


def listing(origin: Node, items: Sequence[Node]) -> Node:
    lines = Lines(origin.lines.line, {position: item.lines for position, item in enumerate(items)})
    return replace(origin, value=[item.value for item in items], lines=lines)


def without(node: Node, *keys: str) -> dict[str, Node]:
    return {key: child for key, child in node.entries().items() if key not in keys}


def with_children(node: Node, rewrite: Callable[[Node], Node]) -> Node:
    if isinstance(node.value, dict):
        return mapping(node, {key: rewrite(child) for key, child in node.entries().items()})
    if isinstance(node.value, list):
        return listing(node, [rewrite(item) for item in node.items()])
    return node


def descendants(node: Node) -> Iterator[Node]:
    yield node
    if isinstance(node.value, dict | list):
        for child in node.entries().values() if isinstance(node.value, dict) else node.items():
            yield from descendants(child)
