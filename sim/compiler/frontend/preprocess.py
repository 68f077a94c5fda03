"""Preprocesses a shader file, and reads the text of every file that went into it.

This runs every time, and takes a few milliseconds: what follows is cached on its output, so an edited or
newly shadowed include is never served stale.
"""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from scenarios.frozen import frozen
from scenarios.model.languages import Language
from sim.compiler.frontend import clang
from sim.compiler.frontend.diagnostics import SourceError, read_faults
from sim.compiler.frontend.languages import language_of, translate
from sim.compiler.frontend.languages.glslang import STDIN
from sim.compiler.frontend.source_files import read_text
from sim.errors import ShaderError
from tilesim.scratch import scratch_folder

LINE_MARKER = re.compile(r'^# (\d+) "(.*)".*$', re.MULTILINE)
# Text without it needs no file of the user's.
MAY_INCLUDE_USERS = re.compile(r"#\s*(include|import)(?!\s*<metal_\w+>)|__has_include")
_DEFINITION = re.compile(r"^#(define|undef) (\w+)(.*)", re.MULTILINE)
_WIDE_FILE = re.compile(r"byte order mark detected in '(.*)', but")
_SYSTEM = "<metal>"


@frozen
class Preprocessed:
    file: str
    text: str  # its line markers name files as `sources` does
    sources: dict[str, str]
    warnings: tuple[str, ...]


def preprocess(
    path: Path, root: Path, include_dirs: Sequence[Path], defines: Mapping[str, object]
) -> Preprocessed:
    """Of a Metal file."""
    file = _relative(path, root)
    sources = {file: read_text(root, file)}
    options = [f"-I{root / directory}" for directory in include_dirs]
    options += [f"-D{name}={macro_text(value)}" for name, value in defines.items()]
    text = _with_our_names(_expand(file, root, options), root, sources)
    names = {name.partition("(")[0] for name in defines}
    return Preprocessed(file, _DEFINITION.sub("", text), sources, tuple(_redefinitions(text, names)))


def preprocess_any(
    path: Path, root: Path, include_dirs: Sequence[Path], defines: Mapping[str, object], fast_math: bool
) -> list[Preprocessed]:
    """A file of another language gives one for each entry function."""
    file = _relative(path, root)
    if language_of(root, file) is Language.METAL:
        return [preprocess(path, root, include_dirs, with_math_mode(defines, fast_math))]
    translation = translate(file, root, include_dirs, {name: macro_text(v) for name, v in defines.items()})
    options = [f"-D{name}" for name in with_math_mode({}, fast_math)]
    sources, texts = {file: translation.text}, []
    with scratch_folder() as scratch:
        for metal in translation.metal:
            Path(scratch, STDIN).write_text(metal, encoding="utf-8")
            texts.append(_with_our_names(_expand(STDIN, scratch, options), root, sources, file))
    return [Preprocessed(file, _DEFINITION.sub("", text), sources, ()) for text in texts]


def _with_our_names(text: str, root: Path, sources: dict[str, str], original: str | None = None) -> str:
    """Adds the files that its line markers name to `sources`."""

    def rename(marker: re.Match[str]) -> str:
        name = unescape(marker[2])
        if name.startswith(("<", str(clang.HEADERS))):
            return f'# {marker[1]} "{_SYSTEM}"'
        name = original if original and name.removeprefix("./") == STDIN else _relative(name, root)
        # `#line` can name a file that does not exist.
        if name not in sources and (root / name).is_file():
            sources[name] = read_text(root, name)
        return f"# {marker[1]} {json.dumps(name, ensure_ascii=False)}"

    return LINE_MARKER.sub(rename, text)


def with_math_mode(defines: Mapping[str, object], fast_math: bool) -> dict[str, object]:
    return {"__FAST_MATH__": 1, **defines} if fast_math else dict(defines)


def _redefinitions(text: str, names: Collection[str]) -> Iterator[str]:
    """The source's own definition wins, so a sweep over the given one would silently change nothing."""
    given: dict[str, str] = {}
    for match in _DEFINITION.finditer(text):
        directive, name, body = match.groups()
        if directive == "define" and name in names and given.setdefault(name, body.strip()) != body.strip():
            marker = LINE_MARKER.match(text, text.rfind("\n# ", 0, match.start()) + 1)
            assert marker
            line = int(marker[1]) + text.count("\n", marker.end(), match.start()) - 1
            yield (
                f"{unescape(marker[2])}:{line}: the source redefines {name}, so its given value is "
                f"not used from here on. Put this line inside `#ifndef {name}`"
            )


def unescape(text: str) -> str:
    """The name in a line marker, which is written as a C string."""
    return text.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def _expand(file: str, root: Path, options: list[str]) -> str:
    """Clang reads only UTF-8, so it is handed a copy of each file that it says is not."""
    with scratch_folder() as scratch:
        copies: dict[str, Path] = {}
        while True:
            remaps = [
                part
                for name, copy in copies.items()
                for part in ("-Xclang", "-remap-file", "-Xclang", f"{name};{copy}")
            ]
            try:
                return clang.preprocess(file, root, [*options, *remaps])
            except clang.ClangError as error:
                wide = _WIDE_FILE.search(str(error))
                if wide is None or wide[1] in copies:
                    raise _explain(error, file, root) from None
                if ";" in wide[1]:  # which ends the name in clang's option
                    name = _relative(wide[1], root)
                    raise ShaderError(f"{name}: with a ; in its path, save the file as UTF-8") from None
                copies[wide[1]] = Path(scratch, str(len(copies)))
                copies[wide[1]].write_bytes(read_text(root, wide[1]).encode())


def _explain(error: clang.ClangError, file: str, root: Path) -> ShaderError:
    faults = [replace(fault, file=_relative(fault.file, root)) for fault in read_faults(str(error), file)]
    sources = {fault.file: read_text(root, fault.file) for fault in faults if (root / fault.file).is_file()}
    return SourceError(*faults).quoting(sources)


def macro_text(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else 1 if value is None else value)


def _relative(path: Path | str, root: Path) -> str:
    return os.path.relpath(root / path, root)
