"""Comparing two results folders."""

import math

import pyarrow as pa

from analysis.diff import compare, gate_failures
from scenarios.files.paths import user_path
from sim.store.folder import public_name
from tilesim.api.arguments import Location
from tilesim.api.results import Results, results_of
from tilesim.errors import InputError, RunError, explaining_os_errors

_MOST_REASONS = 10


@explaining_os_errors()
def diff(
    before: Location | Results,
    after: Location | Results,
    *,
    fail_over: float | None = None,
    check: bool = True,
) -> pa.Table:
    """Compares the latest runs of two folders: a row for each run, each encoder and each changed counter.

    With `fail_over`, it raises RunError if a run became slower by more than so many per cent, failed or went
    missing, or if nothing could be compared. With `check=False` it only marks those rows in `fails_gate`.
    """
    if fail_over is not None and not 0 <= fail_over < math.inf:
        raise InputError(f"the limit is a per cent of 0 or more, not {fail_over:g}")
    old, new = results_of(before), results_of(after)
    if user_path(old.out).resolve() == user_path(new.out).resolve():
        raise InputError(f"both folders are {public_name(old.out)}; run each version with its own --out")
    changes = compare(old._database, new._database, fail_over)
    if check and fail_over is not None:
        check_gate(changes, fail_over)
    return changes


def check_gate(changes: pa.Table, fail_over: float) -> None:
    if reasons := list(gate_failures(changes)):
        more = [f"...and {len(reasons) - _MOST_REASONS:,} more"] * (len(reasons) > _MOST_REASONS)
        lines = "".join(f"\n  {reason}" for reason in (*reasons[:_MOST_REASONS], *more))
        raise RunError(f"the gate of {fail_over:g}% is not passed:{lines}")
