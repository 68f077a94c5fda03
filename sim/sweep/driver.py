"""Computes what a folder lacks of a plan, in this process or on Ray, and stores it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress

import pyarrow as pa

from scenarios.frozen import frozen
from sim.store.store import Store
from sim.sweep.missing import Missing, find_missing
from sim.sweep.plan import Plan, Run
from sim.sweep.priming import compile_once
from sim.sweep.processes import Arguments, share_out
from sim.sweep.ray.session import joined_cluster, local_ray
from sim.sweep.recorder import Recorder
from sim.sweep.reporter import Reporter
from sim.sweep.signals import unwinding_on_signals
from sim.sweep.staging import StagingArea
from sim.sweep.tasks import describe_trace, make_trace, replay_runs
from sim.trace import Trace


@frozen
class Place:
    """Where runs are computed. With no address, Ray is started here; with 0 workers, it is not used."""

    workers: int | None = None
    address: str | None = None


IN_PROCESS = Place(workers=0)


@contextmanager
def on_ray(place: Place, reporter: Reporter) -> Iterator[None]:
    reporter.note("Starting Ray." if place.address is None else f"Joining Ray at {place.address}.")
    with local_ray(place.workers) if place.address is None else joined_cluster(place.address):
        yield


@unwinding_on_signals()
def carry_out(
    plan: Plan,
    staging: StagingArea,
    store: Store,
    reporter: Reporter,
    place: Place,
    detail: bool,
    traces: Mapping[str, Trace] | None = None,
) -> int:
    """Gives the number of runs that were not yet stored. `traces`, by id, need not be made again."""
    missing = find_missing(plan, store, detail)
    store.renew((plan.run_id(run), plan.point_id(run), plan.created_at) for run in plan.runs())
    families = {family for work in plan.works if work.trace_id in missing.replays for family in work.kernels}
    recorder = Recorder(plan, staging, store, reporter)
    if missing.replays and place.address is None:
        compile_once(families, reporter)
    if not missing.replays or place == IN_PROCESS:
        with _recording(missing, recorder, reporter):
            _compute_here(plan, staging, missing, recorder, detail, traces or {})
    else:
        # The recording ends first, since Ray takes seconds to shut down, and may not survive it.
        with on_ray(place, reporter), _recording(missing, recorder, reporter):
            from sim.sweep.ray.fan_out import FanOut

            FanOut(plan, staging, recorder, reporter, detail, place.workers).run(missing.replays)
    pa.default_memory_pool().release_unused()  # or the queries that follow would add to it
    return len(missing)


@contextmanager
def _recording(missing: Missing, recorder: Recorder, reporter: Reporter) -> Iterator[None]:
    """However it ends, the finished runs are stored."""
    reporter.start("Simulating", len(missing))
    try:
        try:
            recorder.add_descriptions()
            for fault, runs in missing.faults.items():
                recorder.add_fault(runs, fault)
            yield
        finally:
            recorder.write()
    except SystemExit:
        with suppress(OSError):  # the terminal may be gone
            reporter.note("Stopped. The finished runs are stored, and are not computed again.")
        raise


@frozen
class _Replays:
    """The arguments for each run, made when its turn comes. Its chip, and what is priced on it, are large."""

    plan: Plan
    runs: Sequence[Run]
    detail: bool

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, position: int) -> Arguments:
        run = self.runs[position]
        return {self.plan.run_id(run): run.hardware.chip}, self.plan.custom, self.detail


def _compute_here(
    plan: Plan,
    staging: StagingArea,
    missing: Missing,
    recorder: Recorder,
    detail: bool,
    traces: Mapping[str, Trace],
) -> None:
    for trace_id, runs in missing.replays.items():
        trace = traces.get(trace_id)
        if trace is None:
            trace, traced = make_trace(staging.get(trace_id), detail)
        else:
            traced = describe_trace(trace, staging.get(trace_id))
        if traced.fault:
            recorder.add_fault(runs, traced.fault)
            continue
        assert trace is not None
        # Only a lone trace is worth files of its own.
        (recorder.add_behind if len(missing.replays) == 1 else recorder.add)(traced.tables)
        recorder.warn(traced.warnings)
        is_portable = not (plan.custom.scheduler or plan.custom.memory_levels)
        with closing(
            share_out(replay_runs, (trace,), _Replays(plan, runs, detail), is_portable, suits_threads=True)
        ) as finished:
            for position, replayed in finished:
                recorder.add_runs([runs[position]], replayed)
