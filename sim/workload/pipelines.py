"""The compiled functions and the types of one scenario's shaders."""

import functools
import re
from collections.abc import Iterable, Set
from dataclasses import field, replace
from typing import Any

from scenarios.errors import UnknownNameError
from scenarios.files.expressions import as_text
from scenarios.frozen import frozen
from scenarios.model import scenario as written
from sim.compiler import compile_function
from sim.compiler.frontend import Library
from sim.compiler.frontend.argument_buffers import open_lengths
from sim.compiler.program import Program
from sim.compiler.signature import Layout, Signature
from sim.errors import BindingError, ShaderError, ShaderNameError
from sim.workload.layouts import builtin_layout
from sim.workload.limits import check_argument_slots
from sim.workload.model import Pipeline


@frozen
class _ByContent:
    """A library as a cache key. A sweep's points mostly share one, and need not each read it from disk."""

    digest: str
    library: Library = field(compare=False)


@functools.lru_cache(maxsize=256)
def _compiled(
    shaders: _ByContent,
    name: str,
    constants: tuple[tuple[str, Any], ...],
    lengths: tuple[tuple[str, int], ...],
) -> tuple[Signature, Program]:
    return compile_function(
        shaders.library, name, {key: value for key, (value, _) in constants}, dict(lengths)
    )


@functools.lru_cache(maxsize=256)
def _layout(shaders: _ByContent, type_name: str) -> Layout:
    return shaders.library.layout(type_name)


class Pipelines:
    """A function or a type of a named library is `library/name`. The library of `shaders` has no name."""

    def __init__(self) -> None:
        self.libraries: dict[str, Library] = {}
        self.compiled: list[Pipeline] = []
        self._positions: dict[tuple[str, str, bool], int] = {}
        self._homes: dict[str, str] = {}  # of each label: the first library to use it
        self._words: set[str] = set()
        self._libraries_read = 0

    @property
    def words(self) -> Set[str]:
        """All that the shaders' text has, also where a function constant switches it off."""
        if self._libraries_read < len(self.libraries):
            for library in list(self.libraries.values())[self._libraries_read :]:
                self._words.update(*(re.findall(r"\w+", text) for text in library.sources.values()))
            self._libraries_read = len(self.libraries)
        return self._words

    def layout_of(self, type_name: str) -> Layout:
        """From the first library that has it. Raises ValueError if none does."""
        if (layout := builtin_layout(type_name)) is not None:
            return layout
        home, type_name = self._split(type_name)
        problems = []
        for library in [self.libraries[home]] if home else self.libraries.values():
            try:
                return _layout(_ByContent(library.digest, library), type_name)
            except ShaderNameError as error:
                problems.append(str(error))
        raise ValueError(problems[0] if problems else f"there are no shaders to have the type '{type_name}'")

    def position_of(
        self, function: str, constants: written.Constants, stage: str, place: str, bound: Iterable[str] = ()
    ) -> int:
        """`bound` names what the command binds, which sets the lengths of arrays in argument buffers."""
        home, name = self._split(function)
        label, lengths = _label(name, constants), {}
        if paths := [path for path in bound if "[" in path]:
            lengths = open_lengths(self._compile(label, function, constants, {}, place).signature, paths)
            label += "".join(f" {array}[{length}]" for array, length in lengths.items())
        key = home, label, stage == "tile"
        if key not in self._positions:
            # A kernel or a fragment function is a tile function only by its use, and may have both uses.
            if (home, label, stage != "tile") in self._positions:
                label += f" ({stage})"
            if self._homes.setdefault(label, home) != home:
                label = f"{home}/{label}"
            pipeline = self._compile(label, function, constants, lengths, place)
            if stage == "tile" and pipeline.signature.stage in ("kernel", "fragment"):
                pipeline = replace(pipeline, signature=replace(pipeline.signature, stage=stage))
            self._positions[key] = len(self.compiled)
            self.compiled.append(pipeline)
        signature = self.compiled[self._positions[key]].signature
        if signature.stage != stage:
            raise BindingError(
                f"{place}: {name} ({signature.location}) is a {signature.stage} function, "
                f"not a {stage} function"
            )
        return self._positions[key]

    def home_of(self, function: str) -> tuple[Library | None, str]:
        """Its library, if there is one, and its name there."""
        home, name = self._split(function)
        return self.libraries.get(home), name

    def _split(self, name: str) -> tuple[str, str]:
        home, _, own = name.partition("/")
        return (home, own) if own and home in self.libraries else ("", name)

    def _compile(
        self, label: str, function: str, values: written.Constants, lengths: dict[str, int], place: str
    ) -> Pipeline:
        # With the text of each value, because 1, 1.0 and true are equal as keys.
        constants = tuple(sorted((key, (value, repr(value))) for key, value in values.items()))
        home, name = self._split(function)
        try:
            if (library := self.libraries.get(home)) is None:
                raise ShaderNameError(name)
            shaders = _ByContent(library.digest, library)
            signature, program = _compiled(shaders, name, constants, tuple(lengths.items()))
        except ShaderNameError:
            known = [
                f"{each}/{own}" if each else own
                for each in ([home] if home else self.libraries)
                for own in self.libraries[each].function_names
            ]
            raise BindingError(f"{place}: {UnknownNameError('function', function, known)}") from None
        except ShaderError as error:
            raise ShaderError(f"{error}\n{place}: {label} is used here") from None
        pipeline = Pipeline(label, signature, program)
        check_argument_slots(pipeline, place)
        return pipeline


def _label(function: str, constants: written.Constants) -> str:
    settings = [
        f"{name}={list(value) if isinstance(value, tuple) else as_text(value)}"
        for name, value in sorted(constants.items())
    ]
    return f"{function}({', '.join(settings)})" if settings else function
