"""Defines views, tables and macros when a query first names them. Defining all would outlast most queries."""

import re
from collections.abc import Callable, Mapping

import duckdb

_STATEMENT = re.compile(r"^CREATE \w+ ([\w.]+).*?;$", re.MULTILINE | re.DOTALL)
_NAME = re.compile(r"(?:stored\.|facts\.)?\w+")


def names_in(sql: str) -> set[str]:
    """Every word counts, so there may be too many. A name that is quoted or computed may be missed."""
    return set(_NAME.findall(sql.lower()))


class Definitions:
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, sources: Mapping[str, Callable[[], str]], script: str
    ) -> None:
        """`sources` make the statements that depend on no other. Those of `script` use earlier ones."""
        self._connection = connection
        self._sources = dict(sources)
        self._statements = {match[1]: match[0] for match in _STATEMENT.finditer(script)}

    def define(self, names: set[str]) -> None:
        """With all that they use. Names that are unknown or already defined are passed over."""
        wanted = set(names)
        for name, statement in reversed(self._statements.items()):
            if name in wanted:
                wanted |= names_in(statement)
        for name in [name for name in self._sources if name in wanted]:
            self._connection.execute(self._sources[name]())
            del self._sources[name]
        for name in [name for name in self._statements if name in wanted]:
            self._connection.execute(self._statements[name])
            del self._statements[name]

    def execute(self, script: str) -> duckdb.DuckDBPyConnection:
        self.define(names_in(script))
        return self._connection.execute(script)

    def undefined_tables(self) -> list[str]:
        """Those that SHOW TABLES will list."""
        return [
            name
            for name, statement in self._statements.items()
            if "." not in name and not statement.startswith("CREATE MACRO")
        ]

    def define_all(self) -> bool:
        """False if nothing was left."""
        self.define(left := {*self._sources, *self._statements})
        return bool(left)
