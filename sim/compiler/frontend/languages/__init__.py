"""GLSL, HLSL and SPIR-V, made into Metal as engines do it: by glslang and SPIRV-Cross."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from scenarios.frozen import frozen
from scenarios.model.languages import CONVERTERS, GLSL_STAGES, SHADER_SUFFIXES, Language
from sim.compiler.frontend.languages.glslang import Glslang
from sim.compiler.frontend.languages.hlsl import entry_functions
from sim.compiler.frontend.languages.spirv import Entry, entries_of, to_metal
from sim.compiler.frontend.source_files import read_bytes, read_text
from sim.errors import ShaderError
from tilesim.errors import InputError

# Projects name files by their stage in any of these languages.
_MARKS = {
    Language.GLSL: r"(?m)^\s*#\s*version\b",
    Language.HLSL: r"(?i):\s*SV_\w|\[\s*numthreads\b",
    Language.METAL: r"metal_stdlib|\[\[",
}


@frozen
class Translation:
    text: str  # what the lines of errors and costs refer to
    metal: list[str]  # of each entry function


def language_of(root: Path, file: str) -> Language:
    language = SHADER_SUFFIXES.get(Path(file).suffix.lower(), Language.METAL)
    if language is Language.GLSL:
        text = read_text(root, file)
        return next((each for each, mark in _MARKS.items() if re.search(mark, text)), language)
    return language


def translate(file: str, root: Path, include_dirs: Sequence[Path], macros: Mapping[str, str]) -> Translation:
    language = language_of(root, file)
    if language in CONVERTERS:
        raise ShaderError(
            f"{file}: this is {language.value}, which is not read. Convert it with `{CONVERTERS[language]}`"
        )
    try:
        if language is Language.SPIR_V:
            return _of_spirv(file, read_bytes(root, file))
        text = read_text(root, file)
        glslang = Glslang(file, text, root, include_dirs, macros, language is Language.HLSL)
        if language is Language.HLSL:
            stages = entry_functions(file, glslang.preprocessed())
        else:
            stages = {"main": _glsl_stage(file)}
        modules = [glslang.compile(name, stage) for name, stage in stages.items()]
        metal = [
            to_metal(file, module, entry, _name(file, entry), has_lines=True)
            for module in modules
            for entry in entries_of(file, module)
        ]
    except InputError as error:
        raise ShaderError(str(error)) from None
    return Translation(text, [_on_users_lines(each) for each in metal])


def _of_spirv(file: str, module: bytes) -> Translation:
    """Its source is not at hand, so its lines are those of its Metal."""
    text, metal = "", []
    for entry in entries_of(file, module):
        own = to_metal(file, module, entry, _name(file, entry), has_lines=False)
        metal.append("\n" * text.count("\n") + own)
        text += own
    return Translation(text, metal)


def _glsl_stage(file: str) -> str:
    for suffix in reversed(Path(file.lower()).suffixes):
        if suffix in GLSL_STAGES:
            return GLSL_STAGES[suffix]
    raise ShaderError(
        f"{file}: the name of a GLSL file must give its stage, as in {Path(file).stem}.frag.glsl"
    )


def _name(file: str, entry: Entry) -> str:
    """Many files have a `main`, which Metal does not allow as a name."""
    if entry.name != "main":
        return entry.name
    path = Path(re.sub(r"(?i)\.(spv|glsl|hlsl)$", "", file))
    parts = re.findall(r"[A-Za-z0-9]+", path.stem + path.suffix.lower())
    name = "_".join(parts if entry.stage in parts else [*parts, entry.stage])
    return f"_{name}" if name[0].isdigit() else name


def _on_users_lines(metal: str) -> str:
    """SPIRV-Cross marks only the first of the lines that it writes for one of the user's."""
    lines, directive = [], "#line 1"
    for line in metal.splitlines():
        if line.startswith("#line "):
            directive = line
        else:
            lines += [directive, line]
    return "\n".join(lines) + "\n"
