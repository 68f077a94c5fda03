"""What each entry function of some files costs, with no scenario and no run."""

import fnmatch
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hwmodels.chips import load_chip, match_chips
from hwmodels.chips.names import DEFAULT_CHIP
from sim.compiler.frontend.diagnostics import suggestion
from sim.errors import SimulationError
from sim.host import thread_count
from sim.results.rows import Row
from sim.survey.entries import Assumptions, Compiled, Options, ShaderFile
from tilesim.api.arguments import Location, Paths, listed
from tilesim.api.errors import InputError, public_errors
from tilesim.api.shader_files import as_named, as_paths, compile_options

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_TRIPS = 2**32


@public_errors()
def shader(
    files: Paths,
    chips: Paths = (),
    *,
    function: str | Sequence[str] = (),
    include_dirs: Paths = (),
    defines: Mapping[str, object] | None = None,
    fast_math: bool = True,
    constants: Mapping[Any, Any] | None = None,
    trips: int = 1,
    threadgroup: int | None = None,
    threadgroup_bytes: int = 0,
) -> "pa.Table":
    """A row for each entry function and chip: bindings, registers, spills, occupancy and cycles by pipe.

    `files` are `.metal` files, or folders to search for them. `function` takes names or patterns. A loop of
    unknown length counts as `trips` trips. Occupancy is for `threadgroup` threads (256 by default), with
    `threadgroup_bytes` bound to threadgroup parameters. A file or a function that does not compile raises
    nothing: it has one row, with a `status` of `failed` and an `error`.
    """
    if not 1 <= trips <= _MOST_TRIPS:
        raise InputError(f"trips must be from 1 to {_MOST_TRIPS:,}, not {trips}")
    if threadgroup is not None or threadgroup_bytes:
        _check_threadgroup(threadgroup, threadgroup_bytes)
    survey = _Survey(
        _metal_files(as_paths(files)),
        listed(function),
        compile_options(include_dirs, defines, fast_math, constants),
        listed(chips),
        Assumptions(trips, threadgroup, threadgroup_bytes),
    )
    rows = survey.rows()
    from sim.survey.rows import as_table

    return as_table(rows)


def _check_threadgroup(threads: int | None, size_bytes: int) -> None:
    from sim.workload.limits import MAX_THREADGROUP_MEMORY_BYTES, MAX_THREADS_PER_THREADGROUP

    if threads is not None and not 1 <= threads <= MAX_THREADS_PER_THREADGROUP:
        raise InputError(f"a threadgroup has 1 to {MAX_THREADS_PER_THREADGROUP} threads, not {threads}")
    if not 0 <= size_bytes <= MAX_THREADGROUP_MEMORY_BYTES:
        raise InputError(f"a threadgroup has 0 to {MAX_THREADGROUP_MEMORY_BYTES:,} bytes, not {size_bytes}")


def _metal_files(paths: Sequence[Path]) -> list[Path]:
    if not paths:
        raise InputError("name at least one shader file")
    found = []
    for path in paths:
        inside = (
            sorted(each for each in path.rglob("*.[mM][eE][tT][aA][lL]") if each.is_file())
            if path.is_dir()
            else [path]
        )
        if not inside:
            raise InputError(f"there is no .metal file in {path}")
        found += inside
    return list(dict.fromkeys(found))


class _Survey:
    def __init__(
        self,
        paths: Sequence[Path],
        patterns: Sequence[str],
        options: Options,
        chips: Sequence[Location],
        assumed: Assumptions,
    ) -> None:
        self._paths, self._patterns, self._options, self._assumed = paths, patterns, options, assumed
        names = dict.fromkeys(name for pattern in chips or [DEFAULT_CHIP] for name in match_chips(pattern))
        self._chips = [load_chip(name) for name in names]
        self._functions: set[str] = set()
        self._constants: set[str] = set()
        self._has_read_all = True

    def rows(self) -> list[Row]:
        # Most of the time goes to clang, in processes of its own.
        pool = ThreadPoolExecutor(thread_count())
        try:
            rows = [row for path in self._paths for row in self._file_rows(path, pool)]
        finally:
            pool.shutdown(cancel_futures=True)
        for pattern in self._patterns if self._has_read_all else ():
            if not any(_matches(name, pattern) for name in self._functions):
                raise InputError(
                    f"there is no entry function '{pattern}'{suggestion(pattern, self._functions)}"
                )
        for key in self._options.constants if all(row["status"] == "ok" for row in rows) else ():
            if key not in self._constants:
                raise InputError(f"there is no function constant '{key}'{suggestion(key, self._constants)}")
        return rows

    def _file_rows(self, path: Path, pool: ThreadPoolExecutor) -> Iterator[Row]:
        try:
            file = ShaderFile(path, self._paths, self._options)
            names = file.library.function_names
            self._functions.update(names)
            chosen = [name for name in names if any(_matches(name, each) for each in self._patterns or "*")]
            if chosen:
                for constant in file.library.constants_of(chosen[0]):
                    self._constants.update((constant.name, str(constant.index)))
            elif not self._patterns or any(
                each in text for text in file.library.sources.values() for each in self._patterns
            ):
                # A syntax error can hide a function.
                file.library.check()
        except Exception as error:
            self._has_read_all = False
            yield _failure(path, error)
            return
        if not names and not self._patterns:
            yield {"file": str(path), "status": "ok"}
        compiling = deque((name, pool.submit(file.compile, name)) for name in chosen)
        while compiling:
            yield from self._function_rows(file, *compiling.popleft())

    def _function_rows(self, file: ShaderFile, name: str, compiled: Future[Compiled]) -> list[Row]:
        # Imported while clang works, since loading the prices and Arrow takes as long.
        from sim.survey.rows import function_rows

        entry = file.library.entry(name)
        is_included = Path(entry.location.file).resolve() != file.path.resolve()
        key = {"function": name, "stage": entry.stage, "line": None if is_included else entry.location.line}
        try:
            rows = function_rows(compiled.result(), self._chips, self._assumed)
        except Exception as error:
            return [key | _failure(file.path, error, str(entry.location))]
        for loop in (loop for row in rows for loop in row["loops"]):
            loop["file"] = as_named(loop["file"], file.path)
        return [{"file": str(file.path), "status": "ok"} | key | row for row in rows]


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatch.fnmatchcase(name, pattern)


def _failure(path: Path, error: Exception, place: str = "") -> Row:
    """Not even a fault of the compiler's own may cost the other functions their rows."""
    is_foreseen = isinstance(error, SimulationError)
    message = str(error) if is_foreseen else f"{place or path}: tilesim's compiler failed with {error!r}"
    return {"file": str(path), "status": "failed", "error": as_named(message, path)}
