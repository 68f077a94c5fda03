"""Which run and which encoder `inspect` looks into."""

import logging
from collections.abc import Sequence

from analysis.catalog import bundled_sql
from analysis.detail import NO_DETAIL
from analysis.rows import run_title
from scenarios.errors import UnknownNameError
from sim.counters.tables.rows import Row
from sim.store.folder import public_name
from tilesim.api.results import Results
from tilesim.api.run_choice import candidates, short_id, stored_chip
from tilesim.errors import InputError

_MOST_LISTED = 5

_log = logging.getLogger("tilesim")


def choose_encoder(
    results: Results, encoder: str | int | None, chip: str | None, run: str | None
) -> tuple[Row, int]:
    """The newest run that fits, and the encoder's number in it."""
    folder = public_name(results.out)
    runs = candidates(results.sql(bundled_sql("detail/queries/encoders")).to_pylist(), run)
    if not runs:
        lacking = (
            f"no run whose id starts with '{run}'" if run else "no run that is ok. `tilesim run` stores one"
        )
        raise InputError(f"{folder} has {lacking}")
    if chip is not None:
        chips = dict.fromkeys(each["chip"] for each in runs)
        name = stored_chip(chip, chips)
        if name not in chips:
            raise InputError(f"{folder} has no run on {chip}. It has runs on {', '.join(chips)}")
        runs = [each for each in runs if each["chip"] == name]
    fitting = [(each, numbers) for each in runs if (numbers := _numbers_of(encoder, each["labels"]))]
    if not fitting:
        labels = dict.fromkeys(label for each in runs for label in each["labels"])
        if encoder is None:
            raise InputError(f"name an encoder: {', '.join(labels)}")
        raise InputError(f"encoder: {UnknownNameError('encoder', str(encoder), labels)}")
    detailed = [pair for pair in fitting if pair[0]["has_detail"]]
    if not detailed:
        raise InputError(f"{run_title(fitting[0][0])} {NO_DETAIL}")
    chosen, numbers = detailed[0]
    if len(detailed) > 1:
        others = [f"{short_id(each)} for {run_title(each)}" for each, _ in detailed[1 : 1 + _MOST_LISTED]]
        more = ", ..." * (len(detailed) - 1 > _MOST_LISTED)
        _log.warning(
            "this is %s. --chip or --run chooses another: %s", run_title(chosen), ", ".join(others) + more
        )
    if len(numbers) > 1:
        _log.warning(
            "%d encoders have that label. This is number %d; give a number for another",
            len(numbers),
            numbers[0],
        )
    return chosen, numbers[0]


def _numbers_of(encoder: str | int | None, labels: Sequence[str]) -> list[int]:
    """A label wins over a number that is spelt the same."""
    if encoder is None:
        return [0] * (len(labels) == 1)
    labelled = [number for number, label in enumerate(labels) if label == encoder]
    return labelled or [number for number in range(len(labels)) if str(number) == str(encoder)]
