"""SPIR-V as Metal source, from SPIRV-Cross with MoltenVK's options, and what that source takes and gives."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scenarios.captures.metal.names import Names
from scenarios.captures.metal.rewrites import with_arrays_by_value, with_texture_atomics
from scenarios.captures.omissions import UnsupportedError
from scenarios.captures.vulkan.pipelines import Stage
from scenarios.captures.vulkan.spirv import Slot
from scenarios.frozen import frozen
from scenarios.programs import Program, ProgramError

_EMULATION = Path(__file__).with_name("emulation.metal")
_OPTIONS = (
    *("--msl", "--msl-version", "30000", "--msl-texture-1d-as-2d", "--msl-texture-buffer-native"),
    "--msl-pad-fragment-output",
)
_STAGES = {"VERTEX": ("vert", "vertex"), "FRAGMENT": ("frag", "fragment"), "COMPUTE": ("comp", "kernel")}
_PARAMETER = re.compile(
    r"[(,] ?((?:[^(),<]|<.*?>+(?=[ ,]))+?) (\w+) \[\[(buffer|texture|sampler)\((\d+)\).*?\]\]"
)
_SLOT = re.compile(r"(?:_s(\d+)b(\d+)(?:Smplr)?(?:_(\d+))?|AliasSet(\d+)Binding(\d+))$")
_FIELD = re.compile(
    r"^ +(?:interpolant<)?(\w+)(?:, [\w:]+>)? \w+ \[\[(user\(locn|attribute\()(\d+)(\w*)\)(.*)\]\]",
    re.MULTILINE,
)


@frozen
class Parameter:
    name: str
    kind: str  # buffer, texture or sampler
    index: int
    type: str
    slot: Slot | None  # None if it is no descriptor
    element: int  # each of an array of buffers is a parameter
    count: int | None  # of an array of textures or samplers


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    source: str

    @functools.cached_property
    def _signature(self) -> str:
        found = re.search(rf"^.*\b(vertex|fragment|kernel) \w+ {self.name}\(.*", self.source, re.MULTILINE)
        if found is None:
            raise UnsupportedError("shaders for which SPIRV-Cross gives no entry function")
        return found[0]

    @functools.cached_property
    def parameters(self) -> list[Parameter]:
        found = []
        for kind_of, name, kind, index in _PARAMETER.findall(self._signature):
            place, array = _SLOT.search(name), re.search(r"array<.*, (\d+)>", kind_of)
            numbers = [int(each) for each in place.groups() if each] if place else []
            slot = (numbers[0], numbers[1]) if numbers else None
            element, count = sum(numbers[2:]), int(array[1]) if array else None
            found.append(Parameter(name, kind, int(index), kind_of, slot, element, count))
        return found

    def _fields(self, struct: str) -> list[tuple[str, ...]]:
        body = re.search(
            rf"^struct {self.name}_{struct}\n\{{\n(.*?)^\}}", self.source, re.MULTILINE | re.DOTALL
        )
        return _FIELD.findall(body[1]) if body else []

    @functools.cached_property
    def inputs(self) -> dict[int, str]:
        """The type of each attribute or varying, by location."""
        return {int(location): kind for kind, _, location, part, _ in self._fields("in") if not part}

    @functools.cached_property
    def outputs(self) -> dict[int, str]:
        return {int(location): kind for kind, _, location, part, _ in self._fields("out") if not part}

    @functools.cached_property
    def has_flat_inputs(self) -> bool:
        return any("flat" in each[4] or "int" in each[0] for each in self._fields("in"))

    @property
    def returns_nothing(self) -> bool:
        return f" void {self.name}(" in self._signature


class Functions:
    """Each is translated once, however many scenarios use it."""

    def __init__(self, capture: str) -> None:
        self._capture, self._names = capture, Names()
        self._known: dict[tuple[object, ...], Function | str] = {}
        self.emulation = Function(self._names.new(_EMULATION.stem), _EMULATION.read_text(encoding="utf-8"))

    def translated(self, kind: str, stage: Stage, owner: str, options: Sequence[str] = ()) -> Function:
        """`owner` names it, unless the module has a name of the program's."""
        key = (stage.module.code, stage.entry, kind, *stage.constants.items(), *options)
        if key not in self._known:
            self._known[key] = self._translate(kind, stage, owner, options)
        if isinstance(found := self._known[key], str):
            raise UnsupportedError(found)
        return found

    def _translate(self, kind: str, stage: Stage, owner: str, options: Sequence[str]) -> Function | str:
        if stage.module.unsupported:
            return stage.module.unsupported
        extension, word = _STAGES[kind]
        stem = owner if re.fullmatch(r"shader_\d+", stage.module.name) else stage.module.name
        name = self._names.new(f"{stem[:32]}_{word}")
        entry = ("--rename-entry-point", stage.entry, name, extension, "--entry", name, "--stage", extension)
        code = stage.module.prepared(stage.constants)
        try:
            source = Program.SPIRV_CROSS.run(self._capture, *_OPTIONS, *entry, *options, "-", given=code)
        except ProgramError as error:
            return f"shaders that SPIRV-Cross refuses, with '{error.problem.splitlines()[-1]}'"
        return Function(
            str(name), with_texture_atomics(with_arrays_by_value(source.decode(errors="replace")))
        )


def widened_inputs(fragment: Function, vertex: Function) -> list[str]:
    """Options. Vulkan lets a fragment shader take fewer components than it is given, and Metal does not."""
    options: list[str] = []
    for location, taken in fragment.inputs.items():
        if location not in vertex.outputs:
            raise UnsupportedError("fragment inputs that the vertex shader does not write")
        if (given := vertex.outputs[location]) != taken and given[-1].isdigit():
            options += ["--msl-shader-input", str(location), "other", given[-1]]
    return options
