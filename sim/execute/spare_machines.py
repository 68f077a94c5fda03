"""Keeps the machines of recent dispatches, since to set one up takes longer than a small dispatch does."""

from collections.abc import Iterator
from contextlib import contextmanager

from sim.execute.detail.journal import Journal
from sim.execute.machine.machine import BoundCommand
from sim.execute.machine.memory import Memory
from sim.execute.machine.threadgroups import simdgroups_of
from sim.execute.parallel.dispatch_parts import ThreadgroupRunner, machine_for
from sim.memo import recent
from sim.workload.model import Dispatch

_REMEMBERED_BYTES = 32 * 2**20


class SpareMachines:
    def __init__(self) -> None:
        # Each with its snapshot, which is as large as what it restores.
        self._spares = recent(
            _REMEMBERED_BYTES, lambda own: own[0].recorder.size_bytes + 2 * own[1].size_bytes
        )

    @contextmanager
    def runner(
        self, dispatch: Dispatch, command: BoundCommand, memory: Memory, journal: Journal | None = None
    ) -> Iterator[ThreadgroupRunner]:
        """As a new one would be. A machine that faults is not kept."""
        likeness = dispatch.pipeline, simdgroups_of(dispatch.threadgroup), journal
        machine, snapshot = self._spares.pop(likeness, (None, None))
        if machine:
            machine.bind([command], memory)
        else:
            machine = machine_for(dispatch, command, memory, journal)
            snapshot = machine.snapshot()
        yield ThreadgroupRunner(dispatch, command, memory, journal, machine)
        machine.rewind(snapshot)
        self._spares[likeness] = machine, snapshot
