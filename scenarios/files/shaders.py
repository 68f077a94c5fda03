"""The `shaders` of a scenario, and how they are compiled."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from scenarios.files.expressions import Scope, as_text
from scenarios.files.syntax import CompileKeys
from scenarios.files.values import check_name, read, to_text, to_value
from scenarios.files.yaml import Node
from scenarios.model.scenario import Shaders


def read_shaders(files: Node, options: Node, root: Path, scope: Scope) -> Shaders:
    keys = options.validate(CompileKeys, scope)
    # A file that two patterns match is compiled once.
    found = {path.resolve(): path for item in files.items() for path in _matches(item, root, scope)}
    if not found:
        raise files.error("name at least one .metal file")
    return Shaders(
        root=_shader_root(files, root, found.values(), scope),
        files=tuple(found.values()),
        include_dirs=tuple(_folder(item, root, scope) for item in options["include_dirs"].items()),
        defines={
            check_name(node, name): _define(node, scope)
            for name, node in options["defines"].entries().items()
        },
        fast_math=keys.fast_math,
    )


def _shader_root(files: Node, root: Path, paths: Iterable[Path], scope: Scope) -> Path:
    """Shaders that are all named by absolute paths get the same names from any folder."""
    if all(Path(read(item, to_text, scope)).is_absolute() for item in files.items()):
        return Path(os.path.commonpath([path.parent for path in paths]))
    return root


def _matches(node: Node, root: Path, scope: Scope) -> list[Path]:
    pattern = read(node, to_text, scope)
    # `Path.glob` takes neither an absolute pattern nor an escaped one. A file's own name may hold brackets.
    for candidate in (glob.escape(pattern), pattern):
        names = sorted(glob.glob(candidate, root_dir=root, recursive=True))  # noqa: PTH207
        if paths := [root / name for name in names if (root / name).is_file()]:
            return paths
    folder = Path(pattern).parent
    neighbours = sorted(glob.glob(f"{glob.escape(str(folder))}/*.metal", root_dir=root))  # noqa: PTH207
    if not neighbours:
        raise node.error(f"no file matches '{pattern}' in {root}")
    raise node.unknown("shader file", pattern, [str(Path(name)) for name in neighbours])


def _folder(node: Node, root: Path, scope: Scope) -> Path:
    folder = root / read(node, to_text, scope)
    try:
        if not folder.is_dir():
            raise node.error(f"{folder} is not a folder")
    except OSError as error:
        raise node.error(f"{folder} cannot be read: {error.strerror}") from None
    return folder


def _define(node: Node, scope: Scope) -> str:
    """A macro's text is the compiler's to read, unless it is arithmetic on parameters."""
    if node.value is None:
        return "1"
    if isinstance(node.value, str) and "$" not in node.value:
        return read(node, to_text, scope)
    return as_text(read(node, to_value, scope))
