"""The report's queries."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from analysis.catalog import bundled_sql
from analysis.database import Database

_QUERIES = ("findings", "pipeline_times")


class Run(NamedTuple):
    run_id: str
    trace_id: str
    sources_id: str
    has_detail: bool
    commands: int


def ask(database: Database, query: str, **parameters: object) -> pa.Table:
    return database.query(bundled_sql(f"report/queries/{query}"), parameters)


def rows_by_run(database: Database, table: str, order: str, runs: Sequence[Run]) -> dict[str, pa.Table]:
    """One query for them all, since each query opens every file of its table. It may be one of `queries/`."""
    ids = [run.run_id for run in runs]
    if table in _QUERIES:
        table = f"({bundled_sql(f'report/queries/{table}')})"
    found = database.query(bundled_sql("report/queries/rows").format(table=table, order=order), {"runs": ids})
    owners, rows = found["run_id"].to_numpy(), found.drop_columns("run_id")
    firsts, ends = (np.searchsorted(owners, np.array(ids, object), side) for side in ("left", "right"))
    return {run_id: rows[first:end] for run_id, first, end in zip(ids, firsts, ends, strict=True)}


def by_trace(runs: Iterable[Run]) -> dict[str, list[Run]]:
    traces: dict[str, list[Run]] = {}
    for run in runs:
        traces.setdefault(run.trace_id, []).append(run)
    return traces
