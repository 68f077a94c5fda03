"""Adding to a results folder: what it already holds, and writes that double nothing.

On a local disk writers take turns under a lock, so the files themselves never hold a run twice. In an object
store two writers may store the same run in the same moment; `snapshot` then shows one of the copies.
"""

import logging
import time
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import pyarrow as pa

from sim.store.batches import (
    Batch,
    DamagedBatchError,
    Tables,
    batch_names,
    decode,
    encode,
    index_of,
    read_batch,
    without_keys,
    write_batch,
)
from sim.store.folder import DRAFT_SUFFIX, Folder
from sim.store.ids import content_id
from sim.store.schemas.groups import GROUPS, REQUESTS, RUNS, Group

SET_ASIDE = "_set_aside"
# With no lock, only its age tells a dead writer's unfinished batch from a live one's.
_ABANDONED_AFTER_S = 3600

_log = logging.getLogger("tilesim")


class Store:
    def __init__(self, location: str, read_only: bool = False) -> None:
        self.folder = Folder(location)
        self._read_only = read_only
        self._seen_batches: set[str] = set()
        self._keys: dict[str, set[str]] = {group.index: set() for group in GROUPS}
        self._invalid: set[str] = set()
        self._failures: dict[str, dict[str, str]] = {}  # by batch, the error of each run that failed
        self._latest: dict[str, tuple[datetime, str]] = {}  # by point
        if read_only:
            self.folder.check_format()
            self._catch_up()
        else:
            self.folder.create()
            self.add({})

    def has(self, group: Group, key: str) -> bool:
        """A failed run does not count: its cause may have been a lost machine, or a limit since raised."""
        return key in self._keys[group.index]

    def is_ok(self, run_id: str) -> bool:
        return self.has(RUNS, run_id) and run_id not in self._invalid

    def add(self, tables: Tables) -> None:
        """Stores the rows of each key that the folder does not have yet."""
        with self.folder.locked():
            self._catch_up()
            self._clear_unfinished()
            for group in GROUPS:
                if group.index in tables:
                    self._add_group(group, tables)
            self._catch_up()
            self._drop_retried()

    def renew(self, runs: Iterable[tuple[str, str, datetime]]) -> None:
        """Makes stored runs the latest of their points. Each is a run id, its point id and a time."""
        requests = [
            {"request_id": content_id(run, str(when)), "run_id": run, "point_id": point, "requested_at": when}
            for run, point, when in runs
            if point in self._latest and self._latest[point][1] != run
        ]
        if requests:
            self.add({REQUESTS.index: pa.Table.from_pylist(requests, REQUESTS.schemas[REQUESTS.index])})

    def merge(self, other: Folder) -> None:
        """Adds all that another folder holds."""
        other.check_format()
        for group in GROUPS:
            for name in batch_names(other, group):
                try:
                    batch = read_batch(other, group, name)
                except DamagedBatchError as damage:
                    _log.warning("%s; its batch is left out", damage)
                    continue
                if batch:
                    self.add({table: decode(data) for table, data in batch.files.items()})
                if batch and group is RUNS:
                    self.renew(_rows(batch.index, "run_id", "point_id", "created_at"))

    def _add_group(self, group: Group, tables: Tables) -> None:
        index = tables[group.index]
        known = self._keys[group.index].intersection(index[group.key].to_pylist())
        if group is RUNS:
            earlier = {failure for failures in self._failures.values() for failure in failures.items()}
            known |= {run for run, _ in earlier.intersection(failures_of(index).items())}
        new = {name: without_keys(tables[name], group.key, known) for name in group.schemas if name in tables}
        if new[group.index].num_rows:
            write_batch(self.folder, group, new)

    def _catch_up(self) -> None:
        for group in GROUPS:
            for name in batch_names(self.folder, group):
                if name in self._seen_batches:
                    continue
                self._seen_batches.add(name)
                try:
                    if batch := read_batch(self.folder, group, name):
                        self._note(group, batch)
                except DamagedBatchError as damage:
                    self._give_up(group, name, damage)

    def _note(self, group: Group, batch: Batch) -> None:
        keys = set(batch.index[group.key].to_pylist())
        if group is RUNS:
            self._failures[batch.name] = failures_of(batch.index)
            keys -= self._failures[batch.name].keys()
            statuses = _rows(batch.index, "run_id", "status")
            self._invalid.update(run for run, status in statuses if status == "invalid")
        if time_column := {RUNS.index: "created_at", REQUESTS.index: "requested_at"}.get(group.index):
            for run, point, when in _rows(batch.index, "run_id", "point_id", time_column):
                self._latest[point] = max((when, run), self._latest.get(point, (when, run)))
        self._keys[group.index] |= keys

    def _give_up(self, group: Group, name: str, damage: DamagedBatchError) -> None:
        if self._read_only:
            _log.warning("%s; what its batch held will be computed again", damage)
            return
        _log.warning("%s; its batch is moved to %s, and is computed again when asked for", damage, SET_ASIDE)
        for table in group.schemas:
            self._set_aside(table, name)

    def _clear_unfinished(self) -> None:
        """Takes away what a killed writer left, since readers other than ours would count its rows."""
        whole = {name for group in GROUPS for name in batch_names(self.folder, group)}
        for group in GROUPS:
            for table in group.schemas:
                for name, changed_at in self.folder.listing(table).items():
                    is_abandoned = self.folder.is_local or time.time() - changed_at > _ABANDONED_AFTER_S
                    if name.endswith(DRAFT_SUFFIX):
                        self.folder.delete(f"{table}/{name}")
                    elif is_abandoned and index_of(name) == group.index and name not in whole:
                        self._set_aside(table, name)

    def _set_aside(self, table: str, name: str) -> None:
        # The suffix keeps the file out of a reader's **/*.parquet.
        self.folder.move(f"{table}/{name}", f"{SET_ASIDE}/{table}/{name}.unused")

    def _drop_retried(self) -> None:
        """A failed run has a row in `runs` and nowhere else, so one file changes when it is tried again."""
        newer: set[str] = set()
        for name, failures in sorted(self._failures.items(), reverse=True):
            outdated = {run for run in failures if run in newer or self.has(RUNS, run)}
            newer.update(failures)
            if outdated and (data := self.folder.read(f"{RUNS.index}/{name}")):
                rest = without_keys(decode(data), RUNS.key, outdated)
                self.folder.write(f"{RUNS.index}/{name}", encode(rest))
            for run in outdated:
                del failures[run]


def failures_of(runs: pa.Table) -> dict[str, str]:
    return {
        run: error for run, status, error in _rows(runs, "run_id", "status", "error") if status == "failed"
    }


def _rows(table: pa.Table, *columns: str) -> Iterable[Any]:
    return zip(*(table[column].to_pylist() for column in columns), strict=True)
