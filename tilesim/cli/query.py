"""`tilesim sql` and `tilesim chips`."""

from typing import Annotated

from typer import Argument, Option

import tilesim
from tilesim.cli.interpreter import skip_teardown
from tilesim.cli.options import Format, OutputFormat


def sql(
    folder: Annotated[str | None, Argument(metavar="DIR", help="A results folder or its URL.")] = None,
    query: Annotated[str | None, Argument(help="A SELECT, or the name of a bundled question.")] = None,
    output_format: OutputFormat = Format.TABLE,
    list_questions: Annotated[bool, Option("--list", help="List the bundled questions.")] = False,
) -> None:
    """Query a results folder with DuckDB's SQL. SHOW TABLES lists what is there."""
    from tilesim.cli.output import print_rows

    if list_questions:
        print_rows(tilesim.questions(), output_format)
    elif folder is None or query is None:
        raise tilesim.InputError('give a folder and a query, as in: tilesim sql results "SELECT * FROM runs"')
    else:
        results = tilesim.Results(folder)
        print_rows(results.sql(query), output_format)
        skip_teardown(results)


def chips(
    chip: Annotated[str | None, Argument(help="A chip's name or file.")] = None,
    output_format: OutputFormat = Format.TABLE,
) -> None:
    """List the chips, or one chip's parameters and their sources."""
    from tilesim.cli.output import print_parameters, print_rows

    if chip is not None and output_format is Format.TABLE:
        print_parameters(tilesim.chips(chip))
    else:
        print_rows(tilesim.chips(chip), output_format)
