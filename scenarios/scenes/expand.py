"""A scenario's document, rewritten without its scenes, cameras and formulas."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from scenarios.files.expressions import NAME, REFERENCE, Scope
from scenarios.files.outline import repeat_count
from scenarios.files.values import to_count
from scenarios.files.yaml import Node
from scenarios.scenes.cameras import read_camera
from scenarios.scenes.draws import FORMULA_KEYS, SCENE_KEYS, SceneDraws
from scenarios.scenes.parts import read_scene
from scenarios.scenes.resources import Resources
from scenarios.scenes.rewriting import descendants, listing, made, mapping, with_children, without
from scenarios.scenes.structures import SceneStructures
from scenarios.scenes.subjects import DRAW_SUBJECTS
from scenarios.scenes.values import Values

MAX_PASSES = 1000  # of a repeat whose counter picks scenes or cameras

_LISTS = ("encoders", "draws", "dispatches")


class Expansion:
    def __init__(self, document: Node, root: Path, scope: Scope) -> None:
        textures = document["textures"].entries()
        scenes = {
            name: read_scene(node, textures, root, scope)
            for name, node in document["scenes"].entries().items()
        }
        for name, node in document["cameras"].entries().items():
            if name in DRAW_SUBJECTS or not NAME.fullmatch(name):
                reserved = ", ".join(DRAW_SUBJECTS)
                raise node.error(f"a camera's name has letters, digits and _, and is none of {reserved}")
        self._cameras = {
            name: read_camera(node, scenes, scope) for name, node in document["cameras"].entries().items()
        }
        self._document, self._scope = document, scope
        self._resources = Resources(document)
        self._values = Values(self._cameras, scope, self._resources)
        self._draws = SceneDraws(scenes, self._cameras, document["pipelines"], self._resources)
        self._structures = SceneStructures(scenes, self._cameras, self._resources, scope)
        self._model_warnings = [warning for scene in scenes.values() for warning in scene.warnings]

    def warnings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._model_warnings + self._draws.warnings))

    def document(self) -> Node:
        entries = without(self._document, "scenes", "cameras")
        entries["command_buffers"] = self._items(self._document["command_buffers"])
        entries.update(self._resources.sections())
        if "buffers" in entries:
            entries["buffers"] = with_children(entries["buffers"], self._buffer)
        if "acceleration_structures" in entries:
            entries["acceleration_structures"] = self._structures.expand(entries["acceleration_structures"])
        if "pipelines" in entries:
            entries["pipelines"] = with_children(
                entries["pipelines"], lambda pipeline: mapping(pipeline, without(pipeline, "mesh_attributes"))
            )
        return mapping(self._document, entries)

    def _buffer(self, node: Node) -> Node:
        return self._resolved(node, "fill", "values") if isinstance(node.value, dict) else node

    def _resolved(self, node: Node, *keys: str) -> Node:
        entries = node.entries()
        return mapping(
            node, entries | {key: self._values.resolve(node[key]) for key in keys if key in entries}
        )

    def _items(self, node: Node, is_left_out: bool = False) -> Node:
        if node.value is None:
            return node
        copies = [copy for item in node.items() for copy in self._written_out(item)]
        return listing(node, [self._item(copy, is_left_out or self._never_runs(copy)) for copy in copies])

    def _item(self, node: Node, is_left_out: bool) -> Node:
        if node["scene"].value is not None:
            if is_left_out:  # it needs no resources, but its other keys are still checked
                return mapping(node, without(node, *SCENE_KEYS, *FORMULA_KEYS))
            return self._draws.expand(node, self._scope)
        for key in SCENE_KEYS:
            if node[key].value is not None:
                raise node[key].error("this is for a draw that has a `scene`")
        entries = self._resolved(node, *FORMULA_KEYS).entries()
        lists = {key: self._items(node[key], is_left_out) for key in _LISTS if key in entries}
        return mapping(node, entries | lists)

    def _never_runs(self, node: Node) -> bool:
        with contextlib.suppress(ValueError):  # it may have no count, or one that uses a counter
            return to_count(node["repeat"].value, self._scope) == 0
        return False

    def _written_out(self, node: Node) -> Iterator[Node]:
        """The item itself, unless scenes or cameras depend on its counter: then a copy for each pass."""
        counter = node["as"].value
        if not isinstance(counter, str) or not any(
            self._picks(child, counter) for child in descendants(node)
        ):
            yield node
            return
        if counter in self._scope:
            raise node["as"].error(f"'{counter}' is already a parameter")
        for child in descendants(node):
            if child.path[-1] == "cycle":
                raise child.error(
                    f"a cycle cannot be inside a repeat whose ${counter} picks scenes or cameras"
                )
        count = repeat_count(node, self._scope)
        if count > MAX_PASSES:
            raise node["repeat"].error(f"at most {MAX_PASSES:,} passes may pick scenes or cameras")
        for index in range(count):
            yield _substituted(mapping(node, without(node, "repeat", "as")), counter, index)

    def _picks(self, node: Node, counter: str) -> bool:
        if not isinstance(node.value, str) or (first := _substituted(node, counter, 0)).value == node.value:
            return False
        return not set(node.path).isdisjoint(SCENE_KEYS) or self._values.is_formula(first)


def _substituted(node: Node, counter: str, index: int) -> Node:
    if not isinstance(node.value, str):
        return with_children(node, lambda child: _substituted(child, counter, index))
    parts = (
        REFERENCE.sub(lambda match: str(index) if counter in match.groups() else match[0], part)
        for part in node.value.split("$$")
    )
    return made(node, "$$".join(parts))
