"""`tilesim run` and `tilesim sweep`."""

import shlex
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import tilesim
from sim.idle import when_idle
from tilesim.cli import options
from tilesim.cli.interpreter import skip_teardown
from tilesim.cli.share import print_report

if TYPE_CHECKING:
    from tilesim.api.planning import SweepOptions

_INTERRUPTED = 130


def run(
    scenario: options.Scenario,
    chip: options.Chip = None,
    param: options.Param = None,
    overrides: options.Set = None,
    out: options.Out = "results",
    exact: options.Exact = False,
    dump: Annotated[
        list[str] | None,
        Option(metavar="RESOURCE=FILE", help="Write a resource's final contents: .npy or .png."),
    ] = None,
    target_fps: Annotated[
        float | None, Option(metavar="N", help="Exit with status 1 if a chip misses this frame rate.")
    ] = None,
    scheduler: options.Scheduler = None,
    memory_level: options.MemoryLevel = None,
) -> None:
    """Simulate a scenario on one or more chips, and say what limits it."""
    params, fields = options.assignments("--param", param), options.assignments("--set", overrides)
    with options.pointing_lists_to_sweep(params, fields), when_idle(_readying_the_summary()):
        results = tilesim.run(
            scenario,
            chip or (),
            params=params,
            overrides=fields,
            out=out,
            exact=exact,
            dump=options.assignments("--dump", dump),
            target_fps=target_fps,
            scheduler=scheduler,
            memory_levels=options.assignments("--memory-level", memory_level),
            check=False,
        )
    from tilesim.cli import summaries

    summaries.print_run(results, target_fps)
    results.check(target_fps)
    if not (scheduler or memory_level):
        skip_teardown(results)


def _readying_the_summary() -> Iterator[None]:
    from analysis.database import start_one_ahead

    start_one_ahead()
    yield


def sweep(
    source: Annotated[
        str, Argument(metavar="SWEEP", help="A sweep file, a scenario, or the bundled sweep `tour`.")
    ],
    chip: options.Chip = None,
    param: Annotated[
        list[str] | None, Option(metavar="NAME=A,B,...", help="The values of a scenario parameter.")
    ] = None,
    overrides: Annotated[
        list[str] | None, Option("--set", metavar="FIELD=A,B,...", help="The values of a chip field.")
    ] = None,
    out: options.Out = "results",
    workers: Annotated[
        int | None,
        Option(metavar="N", help="Runs at a time. Default: one a CPU. 0: in this process, with no Ray."),
    ] = None,
    address: Annotated[
        str | None,
        Option(metavar="RAY_ADDRESS", help="Use a running cluster: HOST:PORT, or auto on its nodes."),
    ] = None,
    detail: Annotated[bool, Option("--detail", help="Store the heavy tables too, as `run` does.")] = False,
    report: Annotated[
        str | None, Option(metavar="FILE.html", help="End by writing the report of these runs.")
    ] = None,
    exact: options.Exact = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count and check the runs, and compute nothing.")
    ] = False,
    detach: Annotated[
        bool, Option("--detach", help="Submit to Ray Jobs and return. --address is then the dashboard's URL.")
    ] = False,
    max_runs: Annotated[
        int | None, Option(metavar="N", min=1, help="Raise the limit of a million runs.")
    ] = None,
    scheduler: options.Scheduler = None,
    memory_level: options.MemoryLevel = None,
) -> None:
    """Simulate every combination of scenarios, chips and values, on Ray. Repeat it to resume."""
    from sim.sweep.planner import MAX_RUNS
    from sim.sweep.ray.jobs import DEFAULT_ADDRESS
    from tilesim.cli import summaries

    chips = chip or ()
    shared: SweepOptions = {
        "params": options.value_lists("--param", param),
        "overrides": options.value_lists("--set", overrides),
        "exact": exact,
        "scheduler": scheduler,
        "memory_levels": options.assignments("--memory-level", memory_level),
        "max_runs": max_runs or MAX_RUNS,
    }
    if report is not None and detach:
        raise tilesim.InputError(
            "--detach does not wait for the runs; use `tilesim report` once they are done"
        )
    if dry_run:
        raise Exit(
            1 if summaries.print_plan(tilesim.dry_run(source, chips, out=out, detail=detail, **shared)) else 0
        )
    if detach:
        address = address or DEFAULT_ADDRESS
        job = tilesim.submit(
            source, chips, address=address, out=out, workers=workers, detail=detail, **shared
        )
        print(job.id)
        print(
            f"Follow it with: tilesim job status {job.id} --address {shlex.quote(address)}", file=sys.stderr
        )
        return
    try:
        results = tilesim.sweep(
            source, chips, out=out, workers=workers, address=address, detail=detail, **shared
        )
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes from the runs that are stored.", file=sys.stderr)
        raise Exit(_INTERRUPTED) from None
    has_failures = summaries.print_sweep(results)
    if report is not None:
        print_report(tilesim.report(results, report))
    raise Exit(1 if has_failures else 0)
