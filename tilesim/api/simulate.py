"""Running scenarios: one at a time, or as sweeps."""

from collections.abc import Collection, Mapping
from typing import Any, Unpack

import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from scenarios.files.paths import user_path
from sim.errors import ExecutionError, MetalLimitError
from sim.execute import execute, keeping_changes_trace
from sim.idle import when_idle
from sim.store.folder import Folder
from sim.store.schemas.groups import as_text
from sim.store.store import Store
from sim.sweep.custom import ClassSource
from sim.sweep.driver import IN_PROCESS, Place, carry_out
from sim.sweep.missing import find_missing
from sim.sweep.plan import Plan
from sim.sweep.planner import MAX_RUNS
from sim.sweep.priming import compile_once, loading_the_engine
from sim.sweep.reporter import Reporter
from sim.sweep.spec import Source
from sim.sweep.staging import StagingArea
from sim.sweep.tasks import fault_of
from sim.trace import Trace
from tilesim.api import dumps
from tilesim.api.arguments import Location, Paths, listed
from tilesim.api.planning import (
    DEFAULT_OUT,
    SweepOptions,
    check_address,
    check_single,
    check_workers,
    planned,
    usable_folder,
)
from tilesim.api.progress import reporting
from tilesim.api.results import Results, check_frame_rate
from tilesim.errors import explaining_os_errors


@explaining_os_errors()
def run(
    scenario: Source,
    chips: Paths = (),
    *,
    params: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    buffers: Mapping[str, ArrayLike] | None = None,
    textures: Mapping[str, ArrayLike] | None = None,
    out: Location = DEFAULT_OUT,
    exact: bool = False,
    dump: Collection[str] | Mapping[str, Location] = (),
    target_fps: float | None = None,
    scheduler: ClassSource | None = None,
    memory_levels: Mapping[str, ClassSource] | None = None,
    check: bool = True,
    progress: bool = True,
) -> Results:
    """Simulates a scenario on each chip (`m3` if none is given), in this process and with full detail.

    `scenario` is a file, a model, a bundled example's name, or a mapping with a scenario file's keys.
    `overrides` changes chip fields, as `--set` does. Each array of `buffers` and `textures` becomes the
    contents of the resource of that name. The final contents of those in `dump` are in the result's
    `outputs`, and are also written to files if `dump` maps the names to paths. With `check`, a run that is
    not `ok` or that misses `target_fps` raises, after it has been stored.
    """
    check_frame_rate(target_fps)
    check_single("run", scenario, params, overrides)
    location = usable_folder(out)
    targets: dumps.Targets = (
        {str(name): user_path(file) for name, file in dump.items()}
        if isinstance(dump, Mapping)
        else dict.fromkeys(map(str, listed(dump)))
    )
    dumps.check_files(targets)
    with (
        when_idle(loading_the_engine()),
        reporting(progress) as reporter,
        planned(
            scenario,
            chips,
            reporter,
            params=params,
            overrides=overrides,
            buffers=buffers,
            textures=textures,
            exact=exact,
            scheduler=scheduler,
            memory_levels=memory_levels,
        ) as (plan, staging),
    ):
        outputs, traces = _execute_for(plan, staging, targets, reporter)
        computed = carry_out(plan, staging, Store(location), reporter, IN_PROCESS, True, traces)
    for name, contents in outputs.items():
        if (path := targets[name]) is not None:
            dumps.save(path, contents)
    results = Results(location, [plan.run_id(each) for each in plan.runs()], computed, outputs)
    if check:
        results.check(target_fps)
    return results


def _execute_for(
    plan: Plan, staging: StagingArea, targets: dumps.Targets, reporter: Reporter
) -> tuple[dict[str, NDArray[Any]], dict[str, Trace]]:
    """The dumped contents, and the trace if it is the one that the run would have had without a dump."""
    work = plan.works[0]  # those with a trace come first
    if not targets or work.trace_id is None:
        return {}, {}
    recipe = staging.get(work.trace_id)
    dumps.check_resources(targets, recipe.workload)
    compile_once(work.kernels, reporter)
    try:
        execution = execute(recipe.workload, plan.exact, list(targets), recipe.profile, detail=True)
    except (ExecutionError, MetalLimitError) as error:
        # The run without a dump may skip the work that faults, and must not be stored as if all were well.
        work.fault, work.trace_id = fault_of(error), None
        return {}, {}
    is_the_same = plan.exact or not keeping_changes_trace(recipe.workload, targets)
    return execution.outputs, {work.trace_id: execution.trace} if is_the_same else {}


@explaining_os_errors()
def sweep(
    source: Source,
    chips: Paths = (),
    *,
    params: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    buffers: Mapping[str, ArrayLike] | None = None,
    textures: Mapping[str, ArrayLike] | None = None,
    out: Location = DEFAULT_OUT,
    workers: int | None = None,
    address: str | None = None,
    detail: bool = False,
    exact: bool = False,
    scheduler: ClassSource | None = None,
    memory_levels: Mapping[str, ClassSource] | None = None,
    max_runs: int = MAX_RUNS,
    progress: bool = True,
) -> Results:
    """Computes, on Ray, those runs of a sweep that `out` does not have yet.

    `source` is a sweep or a scenario: a file, a bundled name or a mapping. Each entry of `params` and
    `overrides` is a list of values or a range. Ray is started here unless `address` names a cluster;
    `workers=0` uses no Ray. A run that is invalid or fails is a row with its error, and raises nothing.
    """
    check_workers(workers, address)
    location = usable_folder(out)
    check_address(address)
    with (
        reporting(progress) as reporter,
        planned(
            source,
            chips,
            reporter,
            params=params,
            overrides=overrides,
            buffers=buffers,
            textures=textures,
            exact=exact,
            scheduler=scheduler,
            memory_levels=memory_levels,
            max_runs=max_runs,
        ) as (plan, staging),
    ):
        computed = carry_out(plan, staging, Store(location), reporter, Place(workers, address), detail)
    return Results(location, [plan.run_id(each) for each in plan.runs()], computed)


@explaining_os_errors()
def dry_run(
    source: Source,
    chips: Paths = (),
    *,
    out: Location = DEFAULT_OUT,
    detail: bool = False,
    progress: bool = True,
    **options: Unpack[SweepOptions],
) -> pa.Table:
    """Checks every configuration of a sweep, given as to `sweep`, and computes and writes nothing.

    A row for each run. Its `status` is `stored` or `pending`, or `invalid` or `failed` with an `error`.
    """
    location = usable_folder(out)
    with reporting(progress) as reporter, planned(source, chips, reporter, **options) as (plan, _):
        store = Store(location, read_only=True) if Folder(location).exists() else None
        pending = {each for runs in find_missing(plan, store, detail).replays.values() for each in runs}
    runs = list(plan.runs())
    faults = [each.work.fault for each in runs]
    states = ["pending" if each in pending else "stored" for each in runs]
    columns = {
        "run_id": (plan.run_id(each) for each in runs),
        "scenario": (each.work.scenario for each in runs),
        "chip": (each.hardware.base.chip.name for each in runs),
        "params": (as_text(dict(each.work.params)) for each in runs),
        "overrides": (as_text(plan.overrides(each)) for each in runs),
        "trace_id": (each.work.trace_id for each in runs),
        "status": (fault.status if fault else state for fault, state in zip(faults, states, strict=True)),
        "error": (fault.error if fault else None for fault in faults),
    }
    return pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})
