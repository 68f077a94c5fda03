"""Choosing among a folder's runs, for the commands that look into just one."""

from collections.abc import Collection, Iterable

from sim.counters.tables.rows import Row, Rows

_ID_DIGITS = 8


def candidates(runs: Iterable[Row], id_start: str | None) -> Rows:
    """The latest runs, unless the start of an id is given: that can also name an older one."""
    return [row for row in runs if (row["run_id"].startswith(id_start) if id_start else row["is_latest"])]


def stored_chip(given: str, stored: Collection[str]) -> str:
    """The name under which a chip's runs are stored. A bundled chip has several spellings."""
    if given in stored:
        return given
    from scenarios.errors import ChipError
    from scenarios.files.chips.names import bundled_name

    try:
        return bundled_name(given)
    except ChipError:
        return given


def short_id(run: Row) -> str:
    return str(run["run_id"][:_ID_DIGITS])
