"""The runs of a sweep, and their ids."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from scenarios.frozen import frozen
from sim.execute import Profile
from sim.store import ids
from sim.sweep.custom import Custom
from sim.sweep.hardware import Hardware
from sim.workload.model import Workload


class Fault(NamedTuple):
    status: str  # invalid or failed
    error: str


@dataclass(eq=False)
class Work:
    """The runs of one scenario and set of parameters that share a trace, or a fault."""

    scenario: str
    params: Mapping[str, object]
    trace_id: str | None = None
    sources_id: str | None = None
    kernels: frozenset[str] = frozenset()
    fault: Fault | None = None
    # Each with its run's id, once that has been asked for.
    hardware: dict[Hardware, str | None] = field(default_factory=dict)


class Recipe(NamedTuple):
    """All that is needed to make one trace."""

    trace_id: str
    workload: Workload
    profile: Profile
    exact: bool


class Run(NamedTuple):
    work: Work
    hardware: Hardware


@frozen
class Plan:
    """The recipe of each trace id, and the text of each sources id, is in the staging area."""

    works: list[Work]
    custom: Custom
    exact: bool
    created_at: datetime

    def __len__(self) -> int:
        return sum(len(work.hardware) for work in self.works)

    def runs(self) -> Iterator[Run]:
        return (Run(work, hardware) for work in self.works for hardware in work.hardware)

    def overrides(self, run: Run) -> dict[str, object]:
        return {**run.hardware.changes, **self.custom.labels}

    def point_id(self, run: Run) -> str:
        return ids.point_id(
            run.work.scenario, run.work.params, run.hardware.base.chip.name, self.overrides(run)
        )

    def run_id(self, run: Run) -> str:
        work, hardware = run
        if (run_id := work.hardware[hardware]) is None:
            run_id = work.hardware[hardware] = ids.run_id(
                self.point_id(run),
                (work.trace_id, work.sources_id, work.fault),
                (hardware.base.chip_id, self.custom.digest),
            )
        return run_id
