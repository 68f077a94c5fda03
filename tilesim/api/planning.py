"""From the arguments that every way of simulating shares to a checked plan."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike

from scenarios.captures import CAPTURE_SUFFIX
from scenarios.limits import changed_limits
from sim.store.folder import Folder
from sim.sweep.custom import ClassSource, load_custom
from sim.sweep.plan import Plan
from sim.sweep.planner import MAX_RUNS, make_plan
from sim.sweep.ray.address import cluster_switches
from sim.sweep.reporter import Reporter
from sim.sweep.spec import Source, is_sweep, read_spec
from sim.sweep.staging import StagingArea
from tilesim.api.arguments import Location, Paths, listed
from tilesim.errors import InputError
from tilesim.scratch import scratch_folder

DEFAULT_OUT = "results"


class SweepOptions(TypedDict, total=False):
    params: Mapping[str, object] | None
    overrides: Mapping[str, object] | None
    buffers: Mapping[str, ArrayLike] | None
    textures: Mapping[str, ArrayLike] | None
    exact: bool
    scheduler: ClassSource | None
    memory_levels: Mapping[str, ClassSource] | None
    max_runs: int


@contextlib.contextmanager
def planned(
    source: Source,
    chips: Paths,
    reporter: Reporter,
    *,
    params: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    buffers: Mapping[str, ArrayLike] | None = None,
    textures: Mapping[str, ArrayLike] | None = None,
    exact: bool = False,
    scheduler: ClassSource | None = None,
    memory_levels: Mapping[str, ClassSource] | None = None,
    max_runs: int = MAX_RUNS,
) -> Iterator[tuple[Plan, StagingArea]]:
    changed_limits()  # so that a mistake in one is not stored as the failure of each run
    names = [os.fspath(chip) for chip in listed(chips)]
    spec = read_spec(source, names, params, overrides, exact)
    custom = load_custom(scheduler, memory_levels)
    arrays = {**(buffers or {}), **(textures or {})}  # resources of both kinds share their names
    with scratch_folder() as scratch:
        staging = StagingArea(scratch)
        spec = replace(spec, scenarios=tuple(_imported(each, scratch, reporter) for each in spec.scenarios))
        yield make_plan(spec, staging, reporter, custom, arrays, max_runs), staging


def _imported(source: Source, scratch: Path, reporter: Reporter) -> Source:
    """A capture stands for the scenario of its last frame."""
    if isinstance(source, Mapping) or Path(source).suffix.lower() != CAPTURE_SUFFIX:
        return source
    from tilesim.api.captures import write_scenario

    return write_scenario(Path(source), Path(tempfile.mkdtemp(dir=scratch)), reporter)[0]


def usable_folder(out: Location) -> str:
    location = os.fspath(out)
    if not location:
        raise InputError("the results folder needs a name")
    Folder(location).check_usable()
    return location


def check_single(
    command: str, source: Source, params: Mapping[str, object] | None, overrides: Mapping[str, object] | None
) -> None:
    if is_sweep(source):
        raise InputError("this is a sweep, not a scenario; use `sweep`")
    for name, value in (*(params or {}).items(), *(overrides or {}).items()):
        if not np.isscalar(value):
            raise InputError(f"{name} takes one value in `{command}`; use `sweep` for several")


def check_workers(workers: int | None, address: str | None) -> None:
    least = 0 if address is None else 1
    if workers is not None and workers < least:
        raise InputError(f"workers must be at least {least}{' on a cluster' * least}, not {workers}")


def check_address(address: str | None) -> None:
    """Before any work, since planning can take long."""
    if address is not None:
        if "://" in address:
            raise InputError("a cluster is joined at HOST:PORT; its dashboard's URL is for a detached sweep")
        cluster_switches(address)
