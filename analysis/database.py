"""DuckDB over the files of a results folder. A query can read those files, and do nothing else."""

import contextlib
import functools
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import duckdb
import pyarrow as pa

from analysis.catalog import bundled_sql
from analysis.definitions import Definitions, names_in
from analysis.derived import DerivedTables, derived_tables_in
from analysis.rows import Row
from analysis.stored import StoredFiles, definition, spellings
from tilesim.errors import InputError, OutdatedError
from tilesim.scratch import Scratch

_Answer = TypeVar("_Answer")

# A CREATE makes a view, a macro or a table in memory.
_READING_STATEMENTS = (duckdb.StatementType.SELECT, duckdb.StatementType.CREATE)
_LISTS_THE_CATALOG = re.compile(r"\b(show|describe|information_schema|(duckdb|pragma|pg|sqlite)_\w+)\b", re.I)

_started: list[Future[duckdb.DuckDBPyConnection]] = []


def start_one_ahead() -> None:
    """For the next `Database`. Another thread does it, while this one goes on."""
    thread = ThreadPoolExecutor(1)
    _started.append(thread.submit(_empty_database))
    thread.shutdown(wait=False)


def _empty_database() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "python_enable_replacements": False,
        }
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL parquet_metadata_cache = true")
    connection.execute("SET enable_progress_bar = false; CREATE SCHEMA stored; CREATE SCHEMA facts")
    return connection


class Database:
    def __init__(self, snapshot: StoredFiles, schemas: Mapping[str, pa.Schema], scratch: Scratch) -> None:
        self._snapshot, self._schemas = snapshot, schemas
        self._scratch = scratch  # which holds some of the files
        self._open()

    def _open(self) -> None:
        while True:
            self._snapshot.renew()
            with contextlib.suppress(OutdatedError), self._noticing_merges():
                return self._connect()

    def _connect(self) -> None:
        snapshot, schemas, scratch = self._snapshot, self._schemas, self._scratch

        def definition_of(table: str) -> str:
            return definition(table, schemas[table], snapshot.files(table), scratch.path)

        self._connection = connection = _started.pop().result() if _started else _empty_database()
        connection.execute("SET temp_directory = ?", [str(scratch.path / "spill")])
        self._definitions = Definitions(
            connection,
            {f"stored.{table}": functools.partial(definition_of, table) for table in schemas},
            "\n".join(
                map(
                    bundled_sql,
                    ("views", "detail/views", "derived/tables", "derived/stage_waits", "derived/facts"),
                )
            ),
        )
        self._derived = DerivedTables(self._definitions)
        run_ids = [None] if snapshot.run_ids is None else list(snapshot.run_ids)
        connection.execute(bundled_sql("selected_runs"), [json.dumps(run_ids)])
        self._definitions.define({"stored.run_keys"})
        connection.execute("SET allowed_paths = ?", [spellings(snapshot.paths_in_place())])
        connection.execute("SET allowed_directories = ?", [spellings([scratch.path])])
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")

    def table_names(self) -> list[str]:
        defined = [name for (name,) in self._connection.execute("SHOW TABLES").fetchall()]
        return sorted([*defined, *self._definitions.undefined_tables()])

    def query(self, sql: str, parameters: Mapping[str, object] | None = None) -> pa.Table:
        return self._answer(lambda: self._query(sql, parameters))

    def summaries(self, names: Collection[str]) -> dict[str, list[Row]]:
        """The rows of bundled queries."""
        queries = {name: bundled_sql(f"summaries/{name}") for name in names}
        return self._answer(lambda: self._side_by_side(queries))

    def _side_by_side(self, queries: Mapping[str, str]) -> dict[str, list[Row]]:
        definitions, text = self._definitions, "\n".join(queries.values())
        definitions.define(names_in(text))
        plain = {name: sql for name, sql in queries.items() if not derived_tables_in(sql)}
        with ThreadPoolExecutor(1) as beside:
            rows = beside.map(definitions.rows, plain.values())
            self._derived.fill_for(text)
            others = {name: definitions.rows(sql) for name, sql in queries.items() if name not in plain}
            return others | dict(zip(plain, rows, strict=True))

    def _answer(self, ask: Callable[[], _Answer]) -> _Answer:
        try:
            while True:
                with contextlib.suppress(OutdatedError), self._noticing_merges():
                    return ask()
                self._open()
        except duckdb.Error as error:
            raise self._mistake(str(error)) from error

    @contextlib.contextmanager
    def _noticing_merges(self) -> Iterator[None]:
        """A writer may take away files that a view reads, once it has merged them."""
        try:
            yield
        except duckdb.Error:
            if self._snapshot.is_outdated():
                raise OutdatedError from None
            raise

    def _query(self, sql: str, parameters: Mapping[str, object] | None) -> pa.Table:
        statements = self._connection.extract_statements(sql)
        if not statements:
            raise self._mistake("the query is empty")
        kinds = [self._kind(statement) for statement in statements]
        for kind in kinds:
            if kind not in _READING_STATEMENTS:
                raise self._mistake(f"a query can only read results, so {kind.name} is refused")
        if kinds[-1] != duckdb.StatementType.SELECT:
            raise self._mistake("a query must end in a SELECT")
        if len(statements) > 1 or _LISTS_THE_CATALOG.search(sql):
            self._definitions.define_all()
        return self._select(sql, parameters)

    def _select(self, sql: str, parameters: Mapping[str, object] | None) -> pa.Table:
        self._definitions.define(names_in(sql))
        self._derived.fill_for(sql)
        try:
            return self._connection.sql(sql, params=parameters).to_arrow_table()
        except (duckdb.CatalogException, duckdb.BinderException):
            # A name was missed, or else the message should suggest the nearest of them all.
            if not self._definitions.define_all():
                raise
        return self._select(sql, parameters)

    def _kind(self, statement: duckdb.Statement) -> duckdb.StatementType:
        """Whatever holds a PIVOT is a MULTI. It only reads if it would parse as a subquery."""
        if statement.type == duckdb.StatementType.MULTI:
            with contextlib.suppress(duckdb.ParserException):
                self._connection.extract_statements(f"FROM ({statement.query.strip().rstrip(';')}\n)")
                return duckdb.StatementType.SELECT
        return statement.type

    def _mistake(self, message: str) -> InputError:
        return InputError(f"{message}\n\nTables: {', '.join(self.table_names())}")
