"""`tilesim advise`."""

from typing import TYPE_CHECKING

from sim.counters.tables.rows import Row
from tilesim.cli import options
from tilesim.cli.options import Format

if TYPE_CHECKING:
    from tilesim import Results

_TITLES = {
    "simulated": "Simulated, each on its own:",
    "left": "Not simulated, since the fix cannot be made in the scenario:",
    "negligible": "Not simulated, since none could gain 1% of the time:",
}


def advise(
    scenario: options.Scenario,
    chip: options.Chip = None,
    param: options.Param = None,
    overrides: options.Set = None,
    out: options.Out = "results",
    exact: options.Exact = False,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Simulate each fix that the insights offer, and rank the fixes by the time that they save."""
    from analysis.catalog import bundled_sql
    from tilesim.cli.output import print_rows
    from tilesim.studies.advice import try_fixes

    params, changes = options.assignments("--param", param), options.assignments("--set", overrides)
    results = try_fixes(scenario, chip or (), params, changes, {}, out, exact, progress=True)
    if output_format is Format.TABLE:
        _print_advice(results)
    else:
        print_rows(results.sql(bundled_sql("advice/ranking")), output_format)


def _print_advice(results: "Results") -> None:
    from rich.table import Table

    from analysis.catalog import bundled_sql
    from tilesim.cli.output import grid, left, plain, right, terminal

    console = terminal()
    found = results.sql(bundled_sql("advice/listing")).to_pylist()
    if not found:
        console.print("No rule has anything to say about this scenario.")
    if ranking := results.sql(bundled_sql("advice/ranking")).to_pylist():
        numbers = {_identity(insight): str(number) for number, insight in enumerate(found, 1)}
        columns = [left("chip"), right("time us"), right("#"), left("fix"), right("saves us"), right("share")]
        console.print(grid(columns, (_cells(row, numbers[_identity(row)]) for row in ranking)))
        if any(row["changes_output"] for row in ranking):
            console.print("* changes the picture or the results")
    for outcome, title in _TITLES.items():
        listing = Table.grid(right(""), left(""), padding=(0, 1))
        for number, insight in enumerate(found, 1):
            if insight["outcome"] == outcome:
                listing.add_row(f"{number}.", plain(insight["message"]))
        if listing.row_count:
            console.print(f"\n{title}")
            console.print(listing)
    shapes = results.sql(bundled_sql("advice/shapes_tried"))["shapes"][0].as_py()
    if shapes and not any(insight["rule"] == "threadgroup_shape" for insight in found):
        console.print(f"\nOther threadgroup shapes tried: {shapes}. None gains 1%.")


def _identity(row: Row) -> tuple[str, ...]:
    return row["rule"], row["label"], row["resource"], row["pipeline"]


def _cells(row: Row, number: str) -> list[str]:
    is_first = row["rank"] == 1
    return [
        row["chip"] if is_first else "",
        f"{row['time_us']:,.1f}" if is_first else "",
        number,
        f"{row['rule']}: {row['resource'] or row['pipeline'] or row['label']}{' *' * row['changes_output']}",
        f"{row['time_saved_us']:z,.1f}",
        f"{row['time_saved_percent']:z.1f}%",
    ]
