"""Compares the latest runs of two results folders."""

from collections.abc import Iterator

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from analysis.catalog import bundled_sql
from analysis.database import Database
from analysis.rows import Row, run_title
from tilesim.scratch import scratch_folder

LEAST_PERCENT = 1.0  # a smaller change neither helps nor hurts a chip


def compare(before: Database, after: Database, fail_over: float | None) -> pa.Table:
    """A row for each run and each encoder, and for each counter that changed."""
    with (
        scratch_folder() as spill,
        duckdb.connect(
            config={"python_enable_replacements": False, "temp_directory": str(spill)}
        ) as connection,
    ):
        for side, database in (("before", before), ("after", after)):
            for table in ("runs", "encoders", "counters"):
                connection.register(f"{side}_{table}", database.query(bundled_sql(f"diff/{table}")))
        options = {"fail_over": pa.array([fail_over], pa.float64()), "least_percent": [LEAST_PERCENT]}
        connection.register("options", pa.table(options))
        return connection.sql(bundled_sql("diff/compare")).to_arrow_table()


def rows_of(changes: pa.Table, level: str) -> list[Row]:
    return list(changes.filter(pc.field("level") == level).to_pylist())


def is_compared(row: Row) -> bool:
    return row["status"] in ("same", "changed")


def gate_failures(changes: pa.Table) -> Iterator[str]:
    """Why a comparison made with `fail_over` does not pass. One that measures nothing does not."""
    runs = rows_of(changes, "run")
    if not any(map(is_compared, runs)):
        yield "no run is ok in both folders, so nothing was compared"
    for row in runs:
        if row["fails_gate"]:
            name = run_title(row)
            if is_compared(row):
                yield f"{name}: {row['counter']} rose from {row['before']:.6g} to {row['after']:.6g}"
            else:
                yield f"{name} is {row['status'].replace('removed', 'missing')} afterwards"
