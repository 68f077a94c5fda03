"""A chip from its file, the files that it extends, and overrides. The nearest value wins."""

import functools
import numbers
import os
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml
from pydantic import ValidationError

from hwmodels.chip import Chip
from scenarios.errors import ChipError
from scenarios.files.chips.names import (
    DEFAULT_CHIP,
    bundled_file,
    bundled_name,
    chip_names,
    is_chip_file,
    match_chips,
)
from scenarios.files.yaml import Node, from_python, read_yaml
from scenarios.files.yaml.node import describe
from scenarios.frozen import frozen
from scenarios.scalars import parse_choice, parse_flag, parse_number
from tilesim.errors import InputError

GRADES = ("vendor", "measured", "fitted", "estimated")

_IDENTITY = ("name", "family")


@frozen
class ChipField:
    field: str
    value: bool | int | float | str
    unit: str
    grade: str  # one of GRADES
    source: str
    description: str


@frozen
class _Setting:
    value: object
    grade: str
    source: str
    node: Node
    replaces: "_Setting | None" = None


def load_chip(name_or_path: str | os.PathLike[str], overrides: Mapping[str, object] | None = None) -> Chip:
    """A bundled chip or a chip file, with any fields overridden. Raises ChipError."""
    return _validated(_settings(os.fspath(name_or_path), overrides))


def load_chips(
    patterns: Sequence[str | os.PathLike[str]], overrides: Mapping[str, object] | None = None
) -> list[Chip]:
    """Each that a pattern matches, once. With no pattern, the default chip."""
    chips: dict[str, Chip] = {}
    for pattern in patterns or [DEFAULT_CHIP]:
        for chip in (load_chip(each, overrides) for each in match_chips(pattern)):
            if chips.setdefault(chip.name, chip) != chip:
                raise InputError(f"two different chips are called {chip.name}")
    return list(chips.values())


def describe_chip(
    name_or_path: str | os.PathLike[str], overrides: Mapping[str, object] | None = None
) -> list[ChipField]:
    """Every parameter of a chip, with where its value comes from."""
    settings = _settings(os.fspath(name_or_path), overrides)
    chip = _validated(settings)
    return [
        ChipField(
            field=name,
            value=getattr(chip, name),
            unit=typing.cast("dict[str, str]", info.json_schema_extra)["unit"],
            grade=settings[name].grade,
            source=settings[name].source,
            description=info.description or "",
        )
        for name, info in Chip.model_fields.items()
        if name not in _IDENTITY
    ]


def _settings(chip: str, overrides: Mapping[str, object] | None) -> dict[str, _Setting]:
    inherited = _users_file(Path(chip), ()) if is_chip_file(chip) else _bundled(bundled_name(chip))
    return _extended(inherited, from_python({"set": overrides}, chip, ChipError)["set"], "an override")


@functools.cache
def _bundled(name: str) -> dict[str, _Setting]:
    path = bundled_file(name)
    assert path is not None
    # These need none of our reader's guards, and libyaml is twenty times as fast.
    document = from_python(yaml.load(path.read_bytes(), yaml.CBaseLoader), str(path), ChipError)
    base = document["extends"].value
    return _extended({} if base is None else _bundled(base), document, path.name, "extends")


def _users_file(path: Path, extended_by: tuple[str, ...]) -> dict[str, _Setting]:
    document = read_yaml(path, ChipError)
    document.check_keys([*Chip.model_fields, "extends"])
    base = document["extends"]
    if not isinstance(base.value, str) or "\0" in base.value:
        raise base.error("name the chip that this one starts from, as in `extends: m3-max`")
    if is_chip_file(base.value):
        chain, base_path = (*extended_by, os.path.realpath(path)), path.parent / base.value
        if os.path.realpath(base_path) in chain:
            raise base.error("these chip files extend each other in a circle")
        if not os.path.isfile(base_path):  # noqa: PTH113 (it takes a name that is too long as absent)
            raise base.error(f"there is no file {base_path}")
        inherited = _users_file(base_path, chain)
    elif (file := bundled_file(base.value)) is not None:
        inherited = _bundled(file.stem)
    else:
        raise base.unknown("chip", base.value, chip_names())

    named = inherited | {"name": _Setting(path.stem, "", "", document)}
    settings = _extended(named, document, path.name, "extends")
    name = settings["name"]
    # Results tell chips apart by name.
    if not extended_by and bundled_file(str(name.value)) is not None:
        raise name.node.error(f"'{name.value}' is the name of a bundled chip; give this one another `name`")
    return settings


def _extended(
    inherited: dict[str, _Setting], node: Node, source: str, *other_keys: str
) -> dict[str, _Setting]:
    """The settings in the order in which they were last given."""
    node.check_keys([*Chip.model_fields, *other_keys])
    own = {
        name: _setting(name, child, source, inherited.get(name))
        for name, child in node.entries().items()
        if name not in other_keys
    }
    return {name: setting for name, setting in inherited.items() if name not in own} | own


def _setting(field: str, node: Node, source: str, replaces: _Setting | None) -> _Setting:
    grade = "estimated"
    if isinstance(node.value, dict):
        node.check_keys(["value", "grade", "source"])
        try:
            grade = parse_choice(str(node["grade"].value or grade), GRADES)
        except ValueError as error:
            raise node["grade"].error(error) from None
        node, source = node["value"], str(node["source"].value or source)
    try:
        return _Setting(field_value(field, node.value), grade, source, node, replaces)
    except ValueError as error:
        raise node.error(error) from None


def field_value(field: str, written: object) -> object:
    """What a text or a number means for a field, before its range is checked. Raises ValueError."""
    annotation = Chip.model_fields[field].annotation
    if written is None:
        raise ValueError("a value is required")
    if not isinstance(written, str | numbers.Real):
        raise ValueError(f"expected one value, not {describe(written)}")
    text = str(written)
    if annotation is bool:
        return parse_flag(text)
    if annotation in (int, float):
        return parse_number(text)
    return parse_choice(text, choices) if (choices := typing.get_args(annotation)) else text


def _validated(settings: dict[str, _Setting]) -> Chip:
    values = {name: setting.value for name, setting in settings.items()}
    try:
        return Chip.model_validate(values)
    except ValidationError as error:
        problems = error.errors()
    if missing := [str(problem["loc"][0]) for problem in problems if problem["type"] == "missing"]:
        raise ChipError(f"values are required for {', '.join(missing)}", settings["name"].node.file)
    first = problems[0]
    if first["loc"]:
        problem = f"{first['msg'].replace('Input should', 'should')}, not {first['input']}"
        raise settings[str(first["loc"][0])].node.error(problem)
    # A rule on several fields is broken. Report the latest change without which the outcome differs.
    changes = (
        setting
        for name, setting in reversed(settings.items())
        if setting.replaces is not None
        and _first_problem(values | {name: setting.replaces.value}) != first["msg"]
    )
    raise next(changes, settings["name"]).node.error(first["ctx"]["error"])


def _first_problem(values: dict[str, object]) -> str | None:
    try:
        Chip.model_validate(values)
    except ValidationError as error:
        return error.errors()[0]["msg"]
    return None
