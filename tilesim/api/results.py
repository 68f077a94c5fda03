"""Asking questions of stored results."""

import contextlib
import functools
import math
import os
import re
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from numpy.typing import NDArray

from analysis.catalog import bundled_sql, question_sql
from analysis.catalog import questions as known_questions
from analysis.rows import Row
from sim.store.folder import Folder
from sim.store.schemas.groups import SCHEMAS
from sim.store.snapshot import Snapshot
from tilesim.api.arguments import Location
from tilesim.api.notebook import tables_html
from tilesim.errors import InputError, RunError, explaining_os_errors
from tilesim.scratch import Scratch

if TYPE_CHECKING:
    from analysis.database import Database

_QUESTION_NAME = re.compile(r"\s*[\w-]+\s*")
US_PER_S = 1e6


class Results:
    """The runs that one call asked for, whether it computed them or found them stored.

    `computed` counts the former. `outputs` has the final contents of the resources named in `dump`.
    """

    _SHOWN: tuple[tuple[str, str], ...] = (("Runs", "runs"), ("Longest encoders", "encoders"))

    def __init__(
        self,
        out: Location,
        run_ids: Collection[str] | None = None,
        computed: int = 0,
        outputs: Mapping[str, NDArray[Any]] | None = None,
    ) -> None:
        self.out = os.fspath(out)
        self.computed = computed
        self.outputs = dict(outputs or {})
        self._run_ids = run_ids
        self._summaries: dict[str, list[Row]] = {}
        with explaining_os_errors():
            self._folder = Folder(self.out)

    @functools.cached_property
    def _database(self) -> "Database":
        """The folder as it is at the first query."""
        return database_of([self], self._run_ids)

    @explaining_os_errors()
    def sql(self, query: str) -> pa.Table:
        """`query` is SQL, or the name of a bundled question. The tables hold these runs only."""
        is_name = _QUESTION_NAME.fullmatch(query)
        return self._database.query(question_sql(query.strip()) if is_name else query)

    @functools.cached_property
    def runs(self) -> pa.Table:
        return self.sql(bundled_sql("summaries/all_runs"))

    def _repr_html_(self) -> str:
        return tables_html({title: self.sql(bundled_sql(f"notebook/{name}")) for title, name in self._SHOWN})

    def check(self, target_fps: float | None = None) -> None:
        """Raises RunError if a run failed or missed `target_fps`, and InputError if one is invalid."""
        check_frame_rate(target_fps)
        for fault in summaries_of(self, "faults")["faults"]:
            raise (RunError if fault["status"] == "failed" else InputError)(fault["error"])
        if target_fps is not None:
            frames = summaries_of(self, "frames")["frames"]
            if slow := [frame["chip"] for frame in frames if frame["frame_us"] > US_PER_S / target_fps]:
                raise RunError(f"{target_fps:g} fps is missed on {', '.join(slow)}")


@explaining_os_errors()
def summaries_of(results: Results, *names: str) -> Mapping[str, list[Row]]:
    """To ask for several at once is quicker. None is worked out twice."""
    if new := [name for name in names if name not in results._summaries]:
        results._summaries |= results._database.summaries(new)
    return results._summaries


def database_of(sources: Sequence[Results], run_ids: Collection[str] | None) -> "Database":
    """Of these runs, or of all, in the folders of `sources`."""
    from analysis.database import Database  # so that a run can load DuckDB while it waits for clang

    scratch = Scratch()
    return Database(Snapshot([source._folder for source in sources], scratch.path, run_ids), SCHEMAS, scratch)


@contextlib.contextmanager
def scratch_results(out: Location | None) -> Iterator[tuple[Location, Callable[[Results], None]]]:
    """Gives `out`, or else a temporary folder; and a function that ties that folder's life to an object's."""
    if out is not None:
        yield out, lambda results: None
        return
    scratch = Scratch()

    def keep(results: Results) -> None:
        weakref.finalize(results, lambda: scratch.remove())  # which holds `scratch`, unlike its `remove`

    try:
        yield str(scratch.path), keep
    except BaseException:
        scratch.remove()
        raise


def check_frame_rate(target_fps: float | None) -> None:
    if target_fps is not None and not 0 < target_fps < math.inf:
        raise InputError(f"the target frame rate must be a positive number, not {target_fps:g}")


def results_of(source: Location | Results) -> Results:
    return source if isinstance(source, Results) else Results(source)


def sql(out: Location | Results, query: str) -> pa.Table:
    """Runs SQL, or a bundled question by name, over all that a results folder holds."""
    return results_of(out).sql(query)


def questions() -> pa.Table:
    """The bundled questions that `sql` runs by name."""
    known = known_questions()
    return pa.table({"question": list(known), "answers": list(known.values())})
