"""A stored table as Parquet files, and the statement that shows them in the schema `stored`."""

import contextlib
import glob
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from analysis.catalog import bundled_sql

# Each mention of a view reads its files' footers again, which takes longer than copying a small table once.
_MOST_COPIED_BYTES = 200_000


class StoredFiles(Protocol):
    """Results as they were at one moment. `files` raises OutdatedError if they must be looked at again."""

    run_ids: frozenset[str] | None  # only these runs show

    def renew(self) -> None: ...
    def is_outdated(self) -> bool: ...
    def paths_in_place(self) -> Iterable[Path]: ...
    def files(self, table: str) -> Sequence[Path]: ...


def definition(table: str, schema: pa.Schema, paths: Sequence[Path], scratch: Path) -> str:
    """`schema` has today's columns, which the files of an older folder may lack."""
    if not (paths and _has_all_columns(paths[0], schema)):
        # The first file orders the columns, and the others show NULL in those that they lack.
        paths = [scratch / f"{table}.parquet", *paths]
        pq.write_table(pa.Table.from_batches([], schema), paths[0])
    listed = ", ".join("'" + glob.escape(str(path)).replace("'", "''") + "'" for path in paths)
    return bundled_sql("stored_table").format(
        kind="TABLE" if _are_small(paths) else "VIEW", table=table, files=listed
    )


def spellings(paths: Iterable[Path]) -> list[str]:
    """Under which DuckDB must be allowed to open them."""
    return list({text for path in paths for text in (str(path), glob.escape(str(path)))})


def _has_all_columns(path: Path, schema: pa.Schema) -> bool:
    # DuckDB says what is wrong with a file that has changed since it was checked.
    with contextlib.suppress(OSError, pa.ArrowException), path.open("rb") as file:
        return list(pq.read_schema(file))[: len(schema)] == list(schema)
    return False


def _are_small(paths: Sequence[Path]) -> bool:
    with contextlib.suppress(OSError):
        return sum(path.stat().st_size for path in paths) <= _MOST_COPIED_BYTES
    return False
