"""Fits the bundled families to the suite's `fit` cases: python -m tilesim.studies.refit"""

from collections.abc import Sequence
from typing import Annotated

import typer

from scenarios.files.chips import load_chip
from tilesim.api.progress import reporting
from tilesim.cli.validation_report import print_fitted
from tilesim.errors import TilesimError, explaining_os_errors
from tilesim.studies.cases import SUITE, Case, read_cases
from tilesim.studies.chip_files import change_table, family_variables, write_changes
from tilesim.studies.fit import Change, Subject, fit_values
from tilesim.studies.fit_settings import Settings, read_settings
from tilesim.studies.predictions import Pool
from tilesim.studies.validation import select


def fit_families(cases: Sequence[Case], settings: Settings, pool: Pool) -> list[Change]:
    """Cases that are held out are never simulated here."""
    fitted = [case for case in cases if case.split == "fit"]
    variables = {chip: family_variables(chip, settings) for chip in {case.chip for case in fitted}}
    subjects = [Subject(case, load_chip(case.chip), variables[case.chip]) for case in fitted]
    return fit_values(subjects, settings, pool)


def write_families(changes: Sequence[Change]) -> None:
    for file in dict.fromkeys(change.variable.file for change in changes):
        write_changes(file, [each for each in changes if each.variable.file == file], "the validation suite")


def main(
    case: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Only these cases.")] = None,
    workers: Annotated[int | None, typer.Option(min=0, help="Default: one a CPU.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the values, and change no file.")] = False,
) -> None:
    """Fit the parameters in fit.yaml, and write them to the family files."""
    try:
        with explaining_os_errors(), reporting(True) as reporter:
            cases = select(read_cases(SUITE), case or (), "fit")
            changes = fit_families(cases, read_settings(), Pool(workers, reporter))
        print_fitted(change_table(changes))
        if not dry_run:
            write_families(changes)
    except TilesimError as error:
        raise SystemExit(f"error: {error}") from None


if __name__ == "__main__":
    typer.run(main)
