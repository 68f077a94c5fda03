"""Writing one stored run in another tool's format."""

import json
from collections.abc import Mapping
from pathlib import Path

from analysis.catalog import bundled_sql
from analysis.export import FORMATS, exported
from analysis.rows import run_title
from scenarios.files.paths import user_path
from scenarios.scalars import comparable
from sim.counters.tables.rows import Row, Rows
from sim.store.folder import public_name
from tilesim.api.arguments import Location
from tilesim.api.files import writing
from tilesim.api.results import Results, results_of
from tilesim.api.run_choice import candidates, short_id, stored_chip
from tilesim.errors import InputError, explaining_os_errors

_MOST_LISTED = 12


@explaining_os_errors()
def export(
    folder: Location | Results,
    export_format: str,
    out: Location,
    *,
    scenario: str | None = None,
    chip: str | None = None,
    params: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    run: str | None = None,
) -> Path:
    """Writes one run to `out`, as `perfetto`, `speedscope`, `xcode-csv` or `dot`.

    The keywords must leave just one of the folder's latest runs that are `ok`; if not, the error lists them.
    `run` is the start of a `run_id`, and can also name a run that is no longer the latest.
    """
    if export_format not in FORMATS:
        raise InputError(f"there is no format '{export_format}'; the formats are {', '.join(FORMATS)}")
    path, source = user_path(out), results_of(folder)
    stored = source.sql(bundled_sql("export/choices")).to_pylist()
    if chip is not None:
        chip = stored_chip(chip, {row["chip"] for row in stored})
    matches = [
        row for row in candidates(stored, run) if _matches(row, scenario, chip, params or {}, overrides or {})
    ]
    chosen = _only(public_name(source.out), matches, candidates(stored, None))
    database = Results(source.out, [chosen["run_id"]])._database
    contents = exported(database, export_format, run_title(chosen))
    with writing(path) as file:
        file.write(contents)
    return path


def _matches(
    row: Row,
    scenario: str | None,
    chip: str | None,
    params: Mapping[str, object],
    fields: Mapping[str, object],
) -> bool:
    wanted = ((json.loads(row["params"]), params), (row, fields))
    return (
        scenario in (None, row["scenario"])
        and chip in (None, row["chip"])
        and all(
            comparable(own.get(key)) == comparable(value)
            for own, given in wanted
            for key, value in given.items()
        )
    )


def _only(folder: str, matches: Rows, latest: Rows) -> Row:
    sound = [row for row in matches if row["status"] == "ok"]
    if len(sound) == 1:
        return sound[0]
    if matches and not sound:
        raise InputError(f"{run_title(matches[0])} is {matches[0]['status']}: {matches[0]['error']}")
    listed = sound or latest
    lines = [f"  {short_id(row)}  {run_title(row)}" for row in listed[:_MOST_LISTED]]
    lines += [f"  ...and {len(listed) - _MOST_LISTED:,} more"] * (len(listed) > _MOST_LISTED)
    problem = f"an export holds one run, and {len(sound):,} match" if sound else "no run matches"
    advice = "Choose with --scenario, --chip, --param, --set or --run:"
    raise InputError("\n".join([f"{problem} in {folder}. {advice}", *lines]))
