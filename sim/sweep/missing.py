"""What a results folder lacks of a plan."""

from dataclasses import dataclass, field

from sim.store.schemas.groups import DETAILS, RUNS, TRACE_DETAILS, TRACES
from sim.store.store import Store
from sim.sweep.plan import Fault, Plan, Run


@dataclass
class Missing:
    # By trace id. A trace has no runs here when only its own tables were lost.
    replays: dict[str, list[Run]] = field(default_factory=dict)
    faults: dict[Fault, list[Run]] = field(default_factory=dict)  # known without running anything

    def __len__(self) -> int:
        return sum(map(len, (*self.replays.values(), *self.faults.values())))


def find_missing(plan: Plan, store: Store | None, detail: bool) -> Missing:
    """No store means a folder that does not exist yet."""
    missing = Missing()
    for run in plan.runs():
        run_id, work = plan.run_id(run), run.work
        is_new = store is None or not store.has(RUNS, run_id)
        if work.fault and is_new:
            missing.faults.setdefault(work.fault, []).append(run)
        elif work.trace_id and is_new:
            missing.replays.setdefault(work.trace_id, []).append(run)
        elif work.trace_id and store and store.is_ok(run_id):
            if detail and not store.has(DETAILS, run_id):
                missing.replays.setdefault(work.trace_id, []).append(run)
            elif not all(store.has(group, work.trace_id) for group in (TRACES, *[TRACE_DETAILS] * detail)):
                missing.replays.setdefault(work.trace_id, [])
    return missing
