"""The compiled functions and the types of one scenario's shaders."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from scenarios.errors import UnknownNameError
from scenarios.files.expressions import as_text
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


@dataclass(frozen=True)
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
    def __init__(self, library: Library) -> None:
        self.library = library
        self.compiled: list[Pipeline] = []
        self._shaders = _ByContent(self.library.digest, self.library)
        self._positions: dict[tuple[str, bool], int] = {}

    def layout_of(self, type_name: str) -> Layout:
        """Raises ValueError for a type that the shaders do not have."""
        if (layout := builtin_layout(type_name)) is not None:
            return layout
        try:
            return _layout(self._shaders, type_name)
        except ShaderNameError as error:
            raise ValueError(str(error)) from None

    def position_of(
        self, name: str, constants: written.Constants, stage: str, place: str, bound: Iterable[str] = ()
    ) -> int:
        """`bound` names what the command binds, which sets the lengths of arrays in argument buffers."""
        label, lengths = _label(name, constants), {}
        if paths := [path for path in bound if "[" in path]:
            lengths = open_lengths(self._compile(label, name, constants, {}, place).signature, paths)
            label += "".join(f" {array}[{length}]" for array, length in lengths.items())
        key = label, stage == "tile"
        if key not in self._positions:
            # A kernel or a fragment function is a tile function only by its use, and may have both uses.
            if (label, stage != "tile") in self._positions:
                label += f" ({stage})"
            pipeline = self._compile(label, name, constants, lengths, place)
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

    @functools.cached_property
    def words(self) -> frozenset[str]:
        """All that the shaders' text has, also where a function constant switches it off."""
        return frozenset(word for text in self.library.sources.values() for word in re.findall(r"\w+", text))

    def _compile(
        self, label: str, name: str, values: written.Constants, lengths: dict[str, int], place: str
    ) -> Pipeline:
        # With the text of each value, because 1, 1.0 and true are equal as keys.
        constants = tuple(sorted((key, (value, repr(value))) for key, value in values.items()))
        try:
            signature, program = _compiled(self._shaders, name, constants, tuple(lengths.items()))
        except ShaderNameError:
            unknown = UnknownNameError("function", name, self.library.function_names)
            raise BindingError(f"{place}: {unknown}") from None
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
