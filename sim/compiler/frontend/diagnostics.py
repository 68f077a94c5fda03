"""Turns faults into errors that speak of the user's own files, lines and type names."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from scenarios.frozen import frozen
from sim.compiler.frontend.layouts import metal_type_names
from sim.compiler.frontend.unsupported import explained
from sim.compiler.source import Location
from sim.errors import ShaderError

_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?(error|note): (.*)$", re.MULTILINE)
_MOST_SHOWN = 5
_MOST_QUOTED_CHARACTERS = 400


_Maker = Callable[[str], ShaderError]


@frozen
class Fault:
    file: str
    line: int
    message: str


class Refusal(NamedTuple):
    """Why a symbol must not be used."""

    message: str
    as_error: _Maker = ShaderError


class SourceError(Exception):
    """Faults whose source lines are still to be quoted. The library turns this into a `ShaderError`."""

    def __init__(self, *faults: Fault, as_error: _Maker = ShaderError) -> None:
        super().__init__(*faults)
        self.faults, self._as_error = faults, as_error

    @classmethod
    def at(cls, location: Location, message: str, as_error: _Maker = ShaderError) -> "SourceError":
        return cls(Fault(location.file, location.line, message), as_error=as_error)

    def quoting(self, sources: Mapping[str, str]) -> ShaderError:
        shown = []
        for fault in self.faults[:_MOST_SHOWN]:
            shown.append(f"{fault.file}:{fault.line}: {fault.message}")
            source = sources.get(fault.file, "")
            # After `#line`, a line's number no longer says where in the file it is.
            lines = [] if re.search(r"(?m)^\s*#\s*line\b", source) else source.split("\n")
            if 0 < fault.line <= len(lines) and (text := lines[fault.line - 1].strip()):
                shown.append(f"    {text[:_MOST_QUOTED_CHARACTERS]}")
        if len(self.faults) > _MOST_SHOWN:
            shown.append(f"...and {len(self.faults) - _MOST_SHOWN} more")
        return self._as_error("\n".join(shown))


def read_faults(output: str, main_file: str) -> list[Fault]:
    """Clang's errors. One inside our headers moves to the user's line that led to it."""
    faults = []
    unplaced = None
    for file, line, kind, message in _DIAGNOSTIC.findall(output):
        if kind == "error":
            unplaced = explained(metal_type_names(message))
        if unplaced and not _is_ours(file) and (kind == "error" or "requested here" in message):
            faults.append(Fault(file, int(line), unplaced))
            unplaced = None
    last_resort = Fault(main_file, 1, unplaced or output.strip().partition("\n")[0] or "the compiler crashed")
    return list(dict.fromkeys(faults)) or [last_resort]


def wide_shifts(output: str) -> set[tuple[str, int]]:
    """The lines on which clang has met a shift by a count that C++ does not allow."""
    found = _DIAGNOSTIC.findall(output)
    return {(file, int(line)) for file, line, _, message in found if "shift count" in message}


def suggestion(name: str, known: Iterable[str], least_likeness: float = 0) -> str:
    """The end of a message about an unknown name."""
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=least_likeness)
    return f"; the nearest is '{nearest[0]}'" if nearest else ""


def _is_ours(file: str) -> bool:
    return file.startswith("<") or "frontend/headers/" in file
