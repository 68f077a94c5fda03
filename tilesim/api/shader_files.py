"""The arguments that name shaders and say how to compile them, where there is no scenario."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scenarios.files.paths import user_path
from tilesim.api.arguments import Paths, listed
from tilesim.errors import InputError
from tilesim.shaders.survey.entries import Options


def as_paths(given: Paths) -> list[Path]:
    return [user_path(each) for each in listed(given)]


def compile_options(
    include_dirs: Paths,
    defines: Mapping[str, object] | None,
    fast_math: bool,
    constants: Mapping[Any, Any] | None,
) -> Options:
    folders = as_paths(include_dirs)
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"the include folder {folder} does not exist")
    for name in defines or ():
        if not re.fullmatch(r"[^\W\d]\w*(\([\w, .]*\))?", name):
            raise InputError(f"'{name}' cannot be the name of a macro")
    values = {str(key): value for key, value in (constants or {}).items()}
    return Options(folders, dict(defines or {}), fast_math, values)


def as_named(text: str, path: Path) -> str:
    """The compiler names files from the working directory. One given in full is not to start with `../`."""
    if not path.is_absolute():
        return text
    return re.sub(r"(?m)^\.\./[^:\n]*", lambda name: os.path.normpath(Path.cwd() / name[0]), text)
