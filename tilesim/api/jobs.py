"""Sweeps that run on a cluster while their user is away."""

import os
from dataclasses import dataclass
from typing import Unpack

from sim.store.store import Store
from sim.sweep.ray import jobs
from sim.sweep.spec import Source
from tilesim.api.arguments import Location, Paths
from tilesim.api.planning import DEFAULT_OUT, SweepOptions, check_workers, planned, usable_folder
from tilesim.api.progress import reporting
from tilesim.api.results import Results
from tilesim.errors import explaining_os_errors


@dataclass(frozen=True)
class Job:
    """A detached sweep. Its id and the address of Ray's dashboard are all that is needed to find it again."""

    id: str
    address: str = jobs.DEFAULT_ADDRESS

    @explaining_os_errors()
    def status(self) -> str:
        """`pending`, `running`, `succeeded`, `failed` or `stopped`."""
        return jobs.status(self.id, self.address)

    @explaining_os_errors()
    def logs(self) -> str:
        return jobs.logs(self.id, self.address)

    @explaining_os_errors()
    def stop(self) -> None:
        """Finished runs are kept, and submitting the sweep again resumes it."""
        jobs.stop(self.id, self.address)

    @explaining_os_errors()
    def fetch(self, out: Location = DEFAULT_OUT) -> Results:
        """Adds the runs that the job's folder has so far to `out`, and gives all that `out` then holds."""
        location = usable_folder(out)
        self.status()  # so that a wrong id or address leaves no empty folder behind
        jobs.fetch(self.id, self.address, Store(location))
        return Results(location)


@explaining_os_errors()
def submit(
    source: Source,
    chips: Paths = (),
    *,
    address: str = jobs.DEFAULT_ADDRESS,
    out: Location = DEFAULT_OUT,
    workers: int | None = None,
    detail: bool = False,
    progress: bool = True,
    **options: Unpack[SweepOptions],
) -> Job:
    """Checks a sweep, given as to `sweep`, hands it to Ray Jobs, and returns without waiting.

    `out` is an object-store URL, or a path on the cluster's head that starts from its home folder.
    """
    check_workers(workers, address)
    jobs.check_address(address)
    with reporting(progress) as reporter, planned(source, chips, reporter, **options) as (plan, staging):
        return Job(jobs.submit(plan, staging, address, os.fspath(out), detail, workers), address)
