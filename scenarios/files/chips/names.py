"""The names of the bundled chips. A file with a `name` is a chip; one without holds what chips share."""

import fnmatch
import functools
import os
import re
from pathlib import Path

import hwmodels
from scenarios.errors import ChipError
from scenarios.files.yaml import from_python, read_yaml

DEFAULT_CHIP = "m3"

_FOLDER = Path(hwmodels.__file__).with_name("chips")


def chip_names() -> list[str]:
    """Every bin once, smaller parts first. A full part goes by its name without the count of cores."""
    return list(dict.fromkeys(_chips_by_alias().values()))


def match_chips(pattern: str | os.PathLike[str]) -> list[str]:
    """The chips that a name, a file or a pattern such as `m3*` stands for, each once."""
    text = os.fspath(pattern)
    if is_chip_file(text):
        return [text]
    if not any(wildcard in text for wildcard in "*?["):
        return [bundled_name(text)]
    aliases = _chips_by_alias()
    matches = [aliases[alias] for alias in fnmatch.filter(aliases, _folded(text))]
    if not matches:
        raise ChipError(f"no chip matches '{text}'; the chips are {', '.join(chip_names())}")
    return list(dict.fromkeys(matches))


def is_chip_file(text: str) -> bool:
    return text.lower().endswith((".yaml", ".yml")) or os.sep in text


def bundled_name(text: str) -> str:
    # Finding the other spellings means reading every chip's file.
    if (path := _file_called(text)) and read_yaml(path, ChipError).value.get("name") == text:
        return text
    aliases = _chips_by_alias()
    if (name := _look_up(text, aliases)) is None:
        raise from_python(None, "", ChipError).unknown("chip", text, aliases)
    return name


def bundled_file(text: str) -> Path | None:
    """The file of a bundled chip or family."""
    if path := _file_called(text):
        return path
    name = _look_up(text, _chips_by_alias() | {path.stem: path.stem for path in _files()})
    return None if name is None else _FOLDER / f"{name}.yaml"


def _file_called(stem: str) -> Path | None:
    return next((path for path in _files() if path.stem == stem), None)


def _look_up(text: str, names: dict[str, str]) -> str | None:
    wanted = _folded(text).replace("-", "")
    return next((name for alias, name in names.items() if alias.replace("-", "") == wanted), None)


def _folded(text: str) -> str:
    return re.sub(r"[\s_]+", "-", text.strip().lower()).removeprefix("apple-")


@functools.cache
def _files() -> tuple[Path, ...]:
    return tuple(sorted(_FOLDER.glob("*.yaml")))


@functools.cache
def _chips_by_alias() -> dict[str, str]:
    documents = [read_yaml(path, ChipError).value for path in _files()]
    chips = [(chip["name"], int(chip["cores"]["value"])) for chip in documents if "name" in chip]
    aliases: dict[str, str] = {}
    for name, cores in sorted(chips, key=lambda chip: (chip[0].split("-")[0], chip[1], chip[0])):
        aliases[name] = name
        aliases[f"{name.removesuffix(f'-{cores}')}-{cores}"] = name
    return aliases
