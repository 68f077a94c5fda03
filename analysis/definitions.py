"""Defines views, tables and macros when a query first names them. Defining all would outlast most queries."""

import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import duckdb

from analysis.rows import Row

_STATEMENT = re.compile(r"^CREATE \w+ ([\w.]+).*?;$", re.MULTILINE | re.DOTALL)
# DuckDB plans a statement on one thread, and on few rows that is most of its time.
_THREADS = 4
_NAME = re.compile(r"(?:stored\.|facts\.)?\w+")


def names_in(sql: str) -> set[str]:
    """Every word counts, so there may be too many. A name that is quoted or computed may be missed."""
    return set(_NAME.findall(sql.lower()))


def _wind_up(started: Iterable[Future[Any]]) -> None:
    """So that none goes on after a failure."""
    wait([each for each in started if not each.cancel()])


class Definitions:
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, sources: Mapping[str, Callable[[], str]], script: str
    ) -> None:
        """`sources` make the statements that depend on no other. Those of `script` use earlier ones."""
        self._connection = connection
        self._threads = ThreadPoolExecutor(_THREADS)  # they end with it
        self._sources = dict(sources)
        self._statements = {match[1]: match[0] for match in _STATEMENT.finditer(script)}

    def define(self, names: set[str]) -> None:
        """With all that they use. Names that are unknown or already defined are passed over."""
        wanted = set(names)
        for name, statement in reversed(self._statements.items()):
            if name in wanted:
                wanted |= names_in(statement)
        started: dict[str, Future[None]] = {}
        try:
            for name in [name for name in self._sources if name in wanted]:
                started[name] = self._threads.submit(self._define, name, self._sources[name](), [])
            for name, statement in [each for each in self._statements.copy().items() if each[0] in wanted]:
                used = [started[each] for each in names_in(statement) & started.keys()]
                started[name] = self._threads.submit(self._define, name, statement, used)
            for each in started.values():
                each.result()
        finally:
            _wind_up(started.values())

    def _define(self, name: str, statement: str, used: list[Future[None]]) -> None:
        for each in used:
            each.result()
        self.rows(statement)
        del (self._sources if name in self._sources else self._statements)[name]

    def rows(self, statement: str) -> list[Row]:
        """Of a statement whose names are defined. Any thread may call this."""
        with self._connection.cursor() as cursor:
            found = cursor.execute(statement).fetchall()
            columns = [column[0] for column in cursor.description or ()]
        return [dict(zip(columns, row, strict=True)) for row in found]

    def execute(self, *statements: str) -> list[list[Row]]:
        """In any order. Gives the rows of each."""
        self.define(names_in("\n".join(statements)))
        started = [self._threads.submit(self.rows, statement) for statement in statements]
        try:
            return [each.result() for each in started]
        finally:
            _wind_up(started)

    def undefined_tables(self) -> list[str]:
        """Those that SHOW TABLES will list."""
        return [
            name
            for name, statement in self._statements.items()
            if "." not in name and not statement.startswith("CREATE MACRO")
        ]

    def define_all(self) -> bool:
        """False if nothing was left. Facts are no user's tables, and take time to work out."""
        left = {*self._sources, *(name for name in self._statements if not name.startswith("facts."))}
        self.define(left)
        return bool(left)
