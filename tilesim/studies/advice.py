"""Prices the insights' fixes: each is applied to the scenario, alone, and simulated.

A trial is not a run. Only what it saves is stored, in `fix_trials`, under the id of the run that it improves.
"""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from analysis.catalog import bundled_sql
from hwmodels.chip import Chip
from scenarios.files.edits import edited
from scenarios.files.load import load_scenario
from scenarios.model.scenario import Scenario
from sim.compiler.frontend import Library
from sim.counters.tables.rows import Row
from sim.errors import ExecutionError
from sim.execute import Profile, profile_of, trace_of
from sim.store.ids import content_id
from sim.store.schemas.groups import TRIALS
from sim.store.store import Store
from sim.sweep.driver import IN_PROCESS, carry_out
from sim.sweep.plan import Fault, Plan
from sim.sweep.reporter import Reporter
from sim.sweep.spec import Source
from sim.sweep.tasks import replay_runs
from sim.workload import prepare
from tilesim.api.arguments import Location, Paths
from tilesim.api.planning import DEFAULT_OUT, check_single, planned, usable_folder
from tilesim.api.progress import reporting
from tilesim.api.results import Results
from tilesim.errors import InputError, explaining_os_errors
from tilesim.studies.shapes import shape_edits

_DEVICE_BYTES = ("bytes_read_from_device_memory", "bytes_written_to_device_memory")
_log = logging.getLogger("tilesim")


def advise(
    scenario: Source,
    chips: Paths = (),
    *,
    params: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    buffers: Mapping[str, ArrayLike] | None = None,
    textures: Mapping[str, ArrayLike] | None = None,
    out: Location = DEFAULT_OUT,
    exact: bool = False,
    progress: bool = True,
) -> pa.Table:
    """Runs a scenario as `run` does, and then simulates each fix that can be made in the scenario.

    A row for each chip and fix, with the fix that saves the most time on that chip first. The savings are
    also stored, so that the `insights` of `out` show them.
    """
    arrays = {**(buffers or {}), **(textures or {})}
    results = try_fixes(scenario, chips, params, overrides, arrays, out, exact, progress)
    return results.sql(bundled_sql("advice/ranking"))


@explaining_os_errors()
def try_fixes(
    source: Source,
    chips: Paths,
    params: Mapping[str, object] | None,
    overrides: Mapping[str, object] | None,
    arrays: Mapping[str, ArrayLike],
    out: Location,
    exact: bool,
    progress: bool,
) -> Results:
    check_single("advise", source, params, overrides)
    location = usable_folder(out)
    with reporting(progress) as reporter:
        with planned(
            source, chips, reporter, params=params, overrides=overrides, buffers=arrays, exact=exact
        ) as (plan, staging):
            store = Store(location)
            carry_out(plan, staging, store, reporter, IN_PROCESS, detail=True)
        run_ids = [plan.run_id(run) for run in plan.runs()]
        before = Results(location, run_ids)
        before.check()
        _try_all(load_scenario(source, params, arrays), before, plan, store, reporter)
    results = Results(location, run_ids)
    for failure in results.sql(bundled_sql("advice/failures")).to_pylist():
        _log.warning("the fix for %(rule)s could not be simulated on %(chips)s: %(error)s", failure)
    return results


def _untried(scenario: Scenario, before: Results, libraries: dict[str, Library]) -> dict[str, dict[str, Row]]:
    """For each fix: the runs to try it on, with what a frame of each costs."""

    def ask(name: str) -> list[Row]:
        return list(before.sql(bundled_sql(f"advice/{name}")).to_pylist())

    fixes = [(fix["edits"], fix["run_id"]) for fix in ask("fixes")]
    if candidates := ask("shapes"):
        workload = prepare(scenario, libraries)
        fixes += [(edits, each["run_id"]) for each in candidates for edits in shape_edits(workload, each)]
    baselines = {run["run_id"]: run for run in ask("baselines")}
    untried: dict[str, dict[str, Row]] = defaultdict(dict)
    for edits, run_id in fixes:
        if edits not in baselines[run_id]["tried"]:
            untried[edits][run_id] = baselines[run_id]
    return untried


def _try_all(scenario: Scenario, before: Results, plan: Plan, store: Store, reporter: Reporter) -> None:
    chips = {plan.run_id(run): run.hardware.chip for run in plan.runs()}
    libraries: dict[str, Library] = {}
    if untried := _untried(scenario, before, libraries):
        reporter.start("Trying fixes", len(untried))
    for edits, runs in untried.items():
        rows = []
        for run_id, outcome in _simulate(scenario, edits, {run: chips[run] for run in runs}, plan, libraries):
            row: Row = {"trial_id": content_id(run_id, edits), "run_id": run_id, "edits": edits}
            if isinstance(outcome, str):
                row["error"] = outcome
            else:
                row["time_saved_us"] = runs[run_id]["frame_us"] - outcome[0]
                row["device_bytes_saved"] = round(
                    (runs[run_id]["device_bytes"] - outcome[1]) / scenario.frames
                )
            rows.append(row)
        store.add({TRIALS.index: pa.Table.from_pylist(rows, TRIALS.schemas[TRIALS.index])})
        reporter.advance(1)


def _simulate(
    scenario: Scenario, edits: str, chips: Mapping[str, Chip], plan: Plan, libraries: dict[str, Library]
) -> Iterator[tuple[str, tuple[float, float] | str]]:
    """For each run: the time of a frame and the bytes of device memory that all frames move, or an error."""
    alike: dict[Profile, list[str]] = defaultdict(list)
    try:
        workload = prepare(edited(scenario, json.loads(edits)), libraries)
        for run_id, chip in chips.items():
            alike[profile_of(workload, chip)].append(run_id)
        traces = {profile: trace_of(workload, plan.exact, profile) for profile in alike}
    except (InputError, ExecutionError) as error:
        yield from dict.fromkeys(chips, str(error)).items()
        return
    for profile, run_ids in alike.items():
        for run_id in run_ids:
            replayed = replay_runs(traces[profile], {run_id: chips[run_id]}, plan.custom, detail=False)
            if isinstance(run := replayed.outcomes[0], Fault):
                yield run_id, run.error
            else:
                moved = sum(
                    pc.sum(replayed.tables["encoder_counters"][name]).as_py() for name in _DEVICE_BYTES
                )
                yield run_id, (run["frame_interval_us"] or run["gpu_time_us"], moved)
