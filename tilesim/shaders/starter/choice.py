"""Which functions a first scenario runs."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from string import Template

from sim.compiler.frontend.diagnostics import suggestion
from sim.compiler.signature import Meaning, Signature, Slot
from sim.errors import ShaderError
from tilesim.shaders.starter.work import type_name
from tilesim.shaders.survey.entries import Compiled, ShaderFile

STAND_IN_VERTEX = "cover_screen"

_STAGES = ("kernel", "fragment", "vertex")
_PARTNERS = {"vertex": "fragment", "fragment": "vertex"}


def choose(shaders: Sequence[ShaderFile], names: Sequence[str]) -> dict[str, Compiled]:
    """By stage: a kernel, or a vertex function, a fragment function or a pair that fit each other."""
    homes = {name: file for file in reversed(shaders) for name in file.library.function_names}
    for name in names:
        if name not in homes:
            _check(shaders)
            raise ShaderError(f"there is no entry function '{name}'{suggestion(name, homes)}")
    stages = [homes[name].library.entry(name).stage for name in names]
    if names and sorted(stages) not in (["fragment", "vertex"], *([stage] for stage in _STAGES)):
        given = " and ".join(f"{name} ({stage})" for name, stage in zip(names, stages, strict=True))
        raise ShaderError(
            "a scenario is written for one kernel, or for a vertex function, a fragment function or both; "
            f"not for {given}"
        )
    chosen = {
        each.signature.stage: each
        for each in [homes[name].compile(name) for name in names] or [_first(shaders)]
    }
    for function in chosen.values():
        if need := _unmet_need(function.signature):
            signature = function.signature
            raise ShaderError(
                f"{signature.location}: no scenario is written for '{signature.name}', which needs {need}"
            )
    if len(chosen) == 1 and (wanted := _PARTNERS.get(next(iter(chosen)))):
        for candidate in _compiled(shaders, wanted, next(iter(chosen.values())).signature):
            pair = chosen | {wanted: candidate}
            if not _unmet_need(candidate.signature) and _fits(
                pair["vertex"].signature, pair["fragment"].signature
            ):
                return pair
    return chosen


def stand_in_vertex(fragment: Signature) -> str:
    """The source of a vertex function that writes what this one reads."""
    fields = assignments = ""
    for number, slot in enumerate(_varyings(fragment.inputs)):
        field = re.sub(r"\W", "_", slot.name) + f"_{number}"
        fields += f"    {type_name(slot)} {field} [[user({slot.name})]];\n"
        if slot.scalar in ("float", "half") and slot.components <= 4:
            assignments += f"    out.{field} = {type_name(slot)}(ramp.{'xyzw'[: slot.components]});\n"
    template = Template(files(__package__).joinpath(f"{STAND_IN_VERTEX}.metal").read_text(encoding="utf-8"))
    return template.substitute(fragment=fragment.name, fields=fields, assignments=assignments)


def _unmet_need(signature: Signature) -> str | None:
    if signature.stage == "kernel" and (signature.explicit_imageblock or signature.implicit_imageblock):
        return "an imageblock"
    return "tessellation" if signature.patch else None


def _check(shaders: Sequence[ShaderFile]) -> None:
    """A syntax error can hide a function, and is then the better thing to report."""
    for file in shaders:
        file.library.check()


def _first(shaders: Sequence[ShaderFile]) -> Compiled:
    for file in shaders:
        for stage in _STAGES:
            for name in file.library.function_names:
                if file.library.entry(name).stage == stage:
                    return file.compile(name)
    _check(shaders)
    raise ShaderError(f"{shaders[0].path} has no kernel, vertex or fragment function")


def _compiled(shaders: Sequence[ShaderFile], stage: str, partner: Signature) -> Iterator[Compiled]:
    """Those nearest to the partner come first. A vertex function is usually written before its fragments."""

    def distance(file: ShaderFile, name: str) -> tuple[bool, bool, int]:
        place = file.library.entry(name).location
        gap = (partner.location.line - place.line) * (1 if stage == "vertex" else -1)
        return place.file != partner.location.file, gap < 0, abs(gap)

    found = [
        (f, name)
        for f in shaders
        for name in f.library.function_names
        if f.library.entry(name).stage == stage
    ]
    for file, name in sorted(found, key=lambda each: distance(*each)):
        with contextlib.suppress(ShaderError):
            yield file.compile(name)


def _fits(vertex: Signature, fragment: Signature) -> bool:
    written, read = (
        {(slot.name, type_name(slot)) for slot in _varyings(slots)}
        for slots in (vertex.outputs, fragment.inputs)
    )
    return read <= written and any(slot.meaning is Meaning.POSITION for slot in vertex.outputs)


def _varyings(slots: Sequence[Slot]) -> list[Slot]:
    return [slot for slot in slots if slot.meaning is Meaning.VARYING]
