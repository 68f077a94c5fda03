"""The exports' queries."""

from analysis.catalog import bundled_sql
from analysis.database import Database
from analysis.rows import Row
from tilesim.errors import InputError


def rows(database: Database, query: str) -> list[Row]:
    return list(database.query(bundled_sql(f"export/{query}")).to_pylist())


def check_detail(database: Database) -> None:
    if not rows(database, "timeline"):
        raise InputError("this run was stored without detail; repeat it with `run`, or with `sweep --detail`")
