"""A value that knows its file, line and field, so that any check of it can say where it failed."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from scenarios.errors import UnknownNameError
from scenarios.limits import Limit
from tilesim.errors import InputError

_Model = TypeVar("_Model", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Lines:
    """The line on which a value starts, or its key does, and the same for the values inside it."""

    line: int | None = None
    children: "dict[str | int, Lines]" = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Node:
    """In a file's `value` every scalar is text or None: only its field knows if `1.10` or `no` is a label."""

    value: Any
    file: str
    error_type: type[InputError]
    lines: Lines
    path: tuple[str | int, ...] = ()

    @property
    def place(self) -> str:
        if self.lines.line is not None:
            return f"{self.file}:{self.lines.line}"
        return f"{self.file}: {self.field}" if self.path else self.file

    @property
    def field(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return "".join(steps).removeprefix(".")

    def __getitem__(self, key: str | int) -> "Node":
        """A key that is absent has the value None, and its mapping's line."""
        value = self.value[key] if isinstance(key, int) else self._mapping().get(key)
        lines = self.lines.children.get(key) or Lines(self.lines.line)
        return Node(value, self.file, self.error_type, lines, (*self.path, key))

    def entries(self) -> "dict[str, Node]":
        return {key: self[key] for key in self._mapping()}

    def items(self) -> "list[Node]":
        """A lone value counts as a list of one."""
        if isinstance(self.value, list):
            return [self[index] for index in range(len(self.value))]
        return [] if self.value is None else [self]

    def error(self, problem: str | ValueError) -> InputError:
        nearest = problem.nearest if isinstance(problem, UnknownNameError) else None
        return self.error_type(str(problem), self.file, self.lines.line, self.field, nearest)

    def unknown(self, kind: str, name: str, valid: Iterable[str]) -> InputError:
        return self.error(UnknownNameError(kind, name, valid))

    def check_keys(self, valid: Collection[str]) -> None:
        for key in self._mapping():
            if key not in valid:
                raise self[key].unknown("key", key, valid)

    def validate(self, model: type[_Model], context: object = None) -> _Model:
        """This mapping as a pydantic model. A key with no value counts as left out."""
        self.check_keys([info.alias or name for name, info in model.model_fields.items()])
        given = {key: value for key, value in self._mapping().items() if value is not None}
        try:
            return model.model_validate(given, context=context)
        except ValidationError as error:
            first = error.errors()[0]
        node = self._descend(first["loc"])
        if first["type"] == "missing":
            raise node.error("a value is required")
        if first["type"] == "value_error":
            raise node.error(first["ctx"]["error"])
        problem = re.sub("a valid (tuple|list)", "a list", first["msg"].removeprefix("Input "))
        raise node.error(f"{problem}, not {describe(first['input'])}")

    def _descend(self, path: Iterable[str | int]) -> "Node":
        node = self
        for step in path:
            in_list = isinstance(step, int) and isinstance(node.value, list) and step < len(node.value)
            if not in_list and not (isinstance(step, str) and isinstance(node.value, dict | None)):
                break
            node = node[step]
        return node

    def _mapping(self) -> dict[str, Any]:
        if self.value is None:
            return {}
        if not isinstance(self.value, dict):
            raise self.error(f"expected a mapping (`key: value`), not {describe(self.value)}")
        return self.value


def describe(value: object) -> str:
    """A value as a message names it."""
    if isinstance(value, str):
        return f"'{value}'" if len(value) <= 60 else f"'{value[:60]}...'"
    if isinstance(value, int | float):
        return str(value)
    kinds: dict[type, str] = {dict: "a mapping", list: "a list", type(None): "an empty value"}
    return kinds.get(type(value), f"a value of type {type(value).__name__}")


def from_python(data: object, name: str, error_type: type[InputError] = InputError) -> Node:
    """Data that no file holds. `name` stands for the file in messages, and scalars keep their types."""

    def plain(value: object, depth: int) -> object:
        if depth > Limit.NESTING.most:
            raise error_type(f"more than {Limit.NESTING}", name)
        if isinstance(value, Mapping):
            return {str(key): plain(child, depth + 1) for key, child in value.items()}
        if isinstance(value, list | tuple | range):
            return [plain(child, depth + 1) for child in value]
        return value

    return Node(plain(data, 0), name, error_type, Lines())
