"""Turns finished runs into rows, and stores them in few, large batches."""

import logging
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import pyarrow as pa

from sim.counters.catalog import CATALOG
from sim.store import ids
from sim.store.schemas.groups import (
    CHIPS,
    COUNTERS,
    RUNS,
    SOURCES,
    Group,
    as_text,
    parameter_cells,
    runs_schema,
)
from sim.store.store import Store
from sim.sweep.plan import Fault, Plan, Run
from sim.sweep.reporter import Reporter
from sim.sweep.signals import signals_held
from sim.sweep.staging import StagingArea
from sim.sweep.tasks import Replayed, concatenated
from sim.sweep.warnings import Warner
from tilesim.errors import StoreError

# Waiting for half the time that has passed keeps the number of files low, and also what a kill can lose.
SHORTEST_WAIT_S = 10.0
_LONGEST_WAIT_S = 300.0
_MOST_BYTES = 16 * 2**20
_MOST_PIECES = 16  # tiny Arrow tables cost far more than their rows, so they are joined
_FAULTS_IN_A_PIECE = 1000
_MOST_FAILED_WRITES = 6  # in a row

_log = logging.getLogger("tilesim")


class Recorder:
    def __init__(self, plan: Plan, staging: StagingArea, store: Store, reporter: Reporter) -> None:
        self._plan, self._staging, self._store, self._reporter = plan, staging, store, reporter
        self._schema = runs_schema(work.params for work in plan.works)
        # A piece holds whole runs, so an interrupt at any moment leaves only whole runs to be written.
        self._pieces: list[Mapping[str, pa.Table]] = []
        self._behind: tuple[list[Mapping[str, pa.Table]], Future[None]] | None = None
        self.warn = Warner().warn  # of what shaders did as they ran, however many traces it is in
        self._joined_count = self._bytes = self._failed_writes = 0
        self._started = self._written = time.monotonic()

    def add_descriptions(self) -> None:
        """What lets the results be read on their own: counters, chips and shader text."""
        columns = COUNTERS.schemas[COUNTERS.index].names
        self._add_rows(COUNTERS, [{name: getattr(entry, name) for name in columns} for entry in CATALOG])
        bases = dict.fromkeys(run.hardware.base for run in self._plan.runs())
        self._add_rows(CHIPS, [row for base in bases for row in base.definition])
        for key in dict.fromkeys(work.sources_id for work in self._plan.works):
            if key and not self._store.has(SOURCES, key):
                texts = self._staging.get(key).items()
                self._add_rows(SOURCES, [{"sources_id": key, "file": f, "text": text} for f, text in texts])

    def add_runs(self, runs: Sequence[Run], replayed: Replayed) -> None:
        rows = [self._row(run, outcome) for run, outcome in zip(runs, replayed.outcomes, strict=True)]
        self.add({**replayed.tables, RUNS.index: pa.Table.from_pylist(rows, self._schema)})
        self._reporter.advance(len(runs))

    def add_fault(self, runs: Sequence[Run], fault: Fault) -> None:
        for start in range(0, len(runs), _FAULTS_IN_A_PIECE):
            part = runs[start : start + _FAULTS_IN_A_PIECE]
            self.add_runs(part, Replayed([fault] * len(part)))

    def add(self, tables: Mapping[str, pa.Table]) -> None:
        self._pieces.append(tables)
        self._bytes += sum(table.get_total_buffer_size() for table in tables.values())
        if self._bytes <= _MOST_BYTES and len(small := self._pieces[self._joined_count :]) > _MOST_PIECES:
            joined = {name: table.combine_chunks() for name, table in concatenated(small).items()}
            self._pieces[self._joined_count :] = [joined]
            self._joined_count += 1
        self.write_if_due()

    def add_behind(self, tables: Mapping[str, pa.Table]) -> None:
        """They and all before them are stored at once by another thread, while this one goes on."""
        with signals_held():
            self._wait_for_those_behind()
            pieces, thread = [*self._pieces, tables], ThreadPoolExecutor(1)
            self._behind = pieces, thread.submit(self._store.add, concatenated(pieces))
            thread.shutdown(wait=False)
            self._pieces, self._joined_count, self._bytes = [], 0, 0

    def _wait_for_those_behind(self) -> None:
        if self._behind:
            (pieces, stored), self._behind = self._behind, None
            try:
                stored.result()
            except StoreError as error:
                self._pieces += pieces
                self._put_off(error)

    def write_if_due(self) -> None:
        wait_s = min(max((self._written - self._started) / 2, SHORTEST_WAIT_S), _LONGEST_WAIT_S)
        if self._bytes > _MOST_BYTES:
            self.write()
        elif time.monotonic() - self._written >= wait_s:
            try:
                self.write()
            except StoreError as error:
                self._put_off(error)

    def _put_off(self, error: StoreError) -> None:
        """A full disk or an object store's outage may pass, and nobody may be there to resume."""
        self._written, self._failed_writes = time.monotonic(), self._failed_writes + 1
        if self._failed_writes == _MOST_FAILED_WRITES:
            raise error
        _log.warning("%s; the finished runs are kept, and are written later", error)

    def write(self) -> None:
        with signals_held():
            self._wait_for_those_behind()
            if self._pieces:
                self._store.add(concatenated(self._pieces))
                self._pieces, self._written = [], time.monotonic()
        self._joined_count = self._bytes = self._failed_writes = 0

    def _add_rows(self, group: Group, rows: Sequence[Mapping[str, Any]]) -> None:
        if new := [row for row in rows if not self._store.has(group, row[group.key])]:
            self.add({group.index: pa.Table.from_pylist(new, group.schemas[group.index])})

    def _row(self, run: Run, outcome: Mapping[str, Any] | Fault) -> dict[str, Any]:
        plan, work, base = self._plan, run.work, run.hardware.base
        overrides = plan.overrides(run)
        return {
            **base.values,
            **overrides,
            **parameter_cells(work.params, self._schema),
            **(outcome._asdict() if isinstance(outcome, Fault) else {**outcome, "status": "ok"}),
            "run_id": plan.run_id(run),
            "scenario": work.scenario,
            "chip": base.chip.name,
            "exact": plan.exact,
            "created_at": plan.created_at,
            "params": as_text(dict(work.params)),
            "overrides": as_text(overrides),
            "model_version": ids.model_version(),
            "point_id": plan.point_id(run),
            "trace_id": work.trace_id,
            "chip_id": base.chip_id,
            "sources_id": work.sources_id,
        }
