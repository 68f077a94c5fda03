"""One shader file with its includes: a translation unit."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from sim.cache import cached, digest, tracing_digest
from sim.compiler.frontend import clang
from sim.compiler.frontend.constant_uses import Mentions
from sim.compiler.frontend.diagnostics import Fault, SourceError, read_faults, wide_shifts
from sim.compiler.frontend.module import Module
from sim.compiler.frontend.prelude import prelude
from sim.compiler.frontend.reflection import probed_layouts
from sim.compiler.frontend.rewrite import CONSTANT_PROBE, Entry, Rewritten
from sim.compiler.signature import SIGNIFICAND_BITS, ArrayLayout, Layout, overflows

_LAYOUT_PROBE = "__ts_layout"


class Unit:
    def __init__(self, file: str, text: str, fast_math: bool) -> None:
        self.file = file
        self.text = text
        self._fast_math = fast_math
        self.digest = digest(tracing_digest(), file, text, str(fast_math))
        self._checked_with: list[dict[str, str]] = []  # values of function constants that gave no error
        self.entries: list[Entry]
        self.constant_names: list[str]
        self.entries, self.constant_names = cached(
            "declarations", self.digest, lambda: (self._rewritten.entries, list(self._rewritten.constants))
        )

    @cached_property
    def _rewritten(self) -> Rewritten:
        return Rewritten(self.text)

    @cached_property
    def _prelude(self) -> str:
        """One for all its entry functions, so that they share a precompiled library."""
        return prelude(self.text + self._rewritten.write(None, {}, (), (), is_checked=False))

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self._rewritten.tokens)

    @cached_property
    def constants(self) -> dict[str, tuple[Layout, int]]:
        """The type and index of each function constant."""
        if not self.constant_names:
            return {}
        return cached(
            "constants", self.digest, lambda: probed_layouts(self.compile(None, {}), CONSTANT_PROBE)
        )

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._rewritten.warnings

    def layout(self, type_name: str) -> Layout | None:
        """None if the file has no such type."""

        def probe() -> Layout | None:
            declaration = f"using namespace metal; __ts_constant_probe<{type_name}, 0> {_LAYOUT_PROBE};"
            try:
                module = self.compile(None, {}, f'\n# 1 "{_LAYOUT_PROBE}"\n{declaration}\n')
            except SourceError as error:
                if error.faults[0].file == _LAYOUT_PROBE:
                    return None
                raise
            return probed_layouts(module, _LAYOUT_PROBE)[""][0]

        return cached("layouts", digest(self.digest, type_name), probe)

    def compile(self, entry: str | None, constants: Mapping[str | int, Any], appendix: str = "") -> Module:
        """Unoptimised IR of `entry` and of the functions that other files may call."""
        values = self._initialisers(constants) if constants else {}
        is_checked = values in self._checked_with
        first_faults: list[Fault] = []
        repaired: set[tuple[str, int]] = set()
        shifting: set[tuple[str, int]] = set()
        source = self._rewritten.write(entry, values, repaired, shifting, is_checked) + appendix
        while True:
            try:
                # A repair can make a swizzle that the file does not name.
                header = prelude(self.text + source) if repaired or appendix else self._prelude
                module = Module(clang.compile_source(self.file, header, source, self._fast_math))
                if values not in self._checked_with:
                    self._checked_with.append(values)
                return module
            except clang.ClangError as error:
                faults, shifts = read_faults(str(error), self.file), wide_shifts(str(error))
            failing = {(fault.file, fault.line) for fault in faults}
            if shifts - shifting:
                shifting |= shifts
            else:
                first_faults = first_faults or faults
                repaired |= failing
            previous, source = (
                source,
                self._rewritten.write(entry, values, repaired, shifting, is_checked) + appendix,
            )
            if source == previous:
                # What clang said before any repair is about the code as the user wrote it.
                original = [fault for fault in first_faults if (fault.file, fault.line) in failing]
                raise SourceError(*(original or faults))

    def _initialisers(self, constants: Mapping[str | int, Any]) -> dict[str, str]:
        values = {}
        for name, (layout, index) in self.constants.items():
            given = [constants[key] for key in (name, index) if key in constants]
            location = self._rewritten.constants[name].location
            if len(given) > 1:
                raise SourceError.at(
                    location, f"function constant '{name}' is given both by name and as {index}"
                )
            if given:
                if (text := _literal(given[0], layout)) is None:
                    message = (
                        f"function constant '{name}' has type {layout.name}, which cannot hold {given[0]!r}"
                    )
                    raise SourceError.at(location, message)
                values[name] = text
        return values


def _literal(value: Any, layout: Layout) -> str | None:
    """`value` in C++, or None if it does not fit the type."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(layout, ArrayLayout):
        items = value if isinstance(value, list | tuple) else [value] * layout.count
        texts = [text for item in items if (text := _literal(item, layout.element))]
        return f"{{{', '.join(texts)}}}" if len(items) == len(texts) == layout.count else None
    if not isinstance(value, int | float):
        return None
    if layout.name in SIGNIFICAND_BITS:
        if overflows(value, layout.name):
            return None
        special = {"inf": "__builtin_inff()", "-inf": "-__builtin_inff()", "nan": '__builtin_nanf("")'}
        return float(value).hex() if math.isfinite(value) else special[str(value)]
    if isinstance(value, float) and not value.is_integer():
        return None
    bits = 1 if layout.name == "bool" else 8 * layout.size_bytes
    least = 0 if layout.name.startswith(("u", "bool")) else -(1 << (bits - 1))
    whole = math.trunc(value)
    return f"{whole}{'L' if least else 'UL'}" if least <= whole < least + (1 << bits) else None
