"""Runs a dispatch's threadgroups in parts, side by side, with the outcome of running them in order.

That holds if no part touches what another writes, which only their addresses can tell. So the parts run
first. If they did not keep apart, or one faulted, their changes are undone and the threadgroups run in order.
"""

import contextlib
import math
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from sim.errors import ExecutionError
from sim.execute.detail.journal import Journal
from sim.execute.machine.machine import BoundCommand, Machine
from sim.execute.machine.memory import Memory
from sim.execute.machine.threadgroups import Grid, simdgroups_of
from sim.execute.parallel.races import are_apart
from sim.execute.parallel.threads import cut_into_parts, in_threads
from sim.trace import Recording, StageKind, Statistic
from sim.workload.model import Dispatch

_OPERATIONS_IN_A_PART = 5_000_000  # about ten times as long as it takes to set one up
_FIRST_STEP_SHARE, _LARGEST_STEP_SHARE = 1 / 64, 1 / 16  # of a dispatch, in its lead-in
_OPENING_SHARE = 1 / 64  # of a part's operations
_MOST_SAVED_BYTES = 1 << 29

Positions = NDArray[np.int64]


def _cut_between_rows(positions: Positions, wanted: float) -> list[Positions]:
    """If there are enough. Parts that share a row interleave their writes, which is slow to check."""
    row_starts = 1 + np.flatnonzero(np.diff(positions[:, 1:], axis=0).any(axis=1))
    parts = cut_into_parts(positions, wanted)
    if len(row_starts) < 2 * len(parts):
        return parts
    return np.split(positions, [rows[0] for rows in np.array_split(row_starts, len(parts))[1:]])


def machine_for(
    dispatch: Dispatch, command: BoundCommand, memory: Memory, journal: Journal | None
) -> Machine:
    machine = Machine(StageKind.COMPUTE, [command], memory, simdgroups_of(dispatch.threadgroup))
    if journal:
        journal.watch(machine)
    return machine


class ThreadgroupRunner(Grid):
    """A dispatch, on a machine of its own."""

    def __init__(
        self,
        dispatch: Dispatch,
        command: BoundCommand,
        memory: Memory,
        journal: Journal | None = None,
        machine: Machine | None = None,
    ) -> None:
        """A `machine` is one that `machine_for` could have given."""
        machine = machine or machine_for(dispatch, command, memory, journal)
        machine.statistics[0, Statistic.KERNEL_INVOCATIONS] = math.prod(dispatch.threads)
        super().__init__(machine, 0, dispatch.threadgroup)
        self.select(dispatch.threads)
        self._dispatch, self._bound, self._memory = dispatch, command, memory
        self._journal = journal
        assert command.encoding
        self._flow = command.encoding.program.data_flow
        self._written = [
            1 + index for index in self._flow.written if command.regions[1 + index].resource is not None
        ]

    def run_last(self, positions: Positions) -> None:
        """As `run`, but nothing may run on this machine afterwards."""
        rest, operations_to_come = self._lead_in(positions)
        if not len(rest):
            return
        parts = _cut_between_rows(rest, operations_to_come / _OPERATIONS_IN_A_PART)
        saved = self._saved_contents() if len(parts) > 1 else None
        if saved is not None and self._run_side_by_side(parts):
            return
        for contents, copy in saved or ():
            contents[:] = copy
        self.run(rest)

    def _lead_in(self, positions: Positions) -> tuple[Positions, float]:
        """Runs a part's worth in order. Gives the rest, and its operations at the last step's rate.

        The first threadgroups alone would mislead: a picture often starts with sky.
        """
        before, share, operations_to_come = self.operations, _FIRST_STEP_SHARE, 0.0
        enough_operations = before + _OPERATIONS_IN_A_PART
        # A small dispatch ends here, in one call. For others, this is a part of the first step.
        first, done = 0, self.run_first(positions, int(_OPERATIONS_IN_A_PART * _OPENING_SHARE))
        while done < len(positions) and before < enough_operations:
            end = min(max(first + math.ceil(len(positions) * share), done), len(positions))
            self.run(positions[done:end])
            operations_to_come = (self.operations - before) * (len(positions) - end) / (end - first)
            self.machine.compile_hot_programs(operations_to_come)
            first, done, before, share = end, end, self.operations, min(2 * share, _LARGEST_STEP_SHARE)
        return positions[done:], operations_to_come

    def _saved_contents(self) -> list[tuple[NDArray[np.uint8], NDArray[np.uint8]]] | None:
        """Of what running in order would not simply write again. None if it must run in order."""
        regions = self._bound.regions
        bindings = Counter(region.resource for region in regions)
        # A part that is steered by data which another has yet to write may write where none would have.
        may_stray = any(index - 1 in self._flow.steering for index in self._written)
        at_risk = [regions[index] for index in self._written if may_stray or index - 1 in self._flow.read]
        if (
            self.slices
            or self._flow.steered_by_atomics
            or self.machine.recorder.has_atomics
            or any(bindings[regions[index].resource] > 1 for index in self._written)
            or any(region.view for region in at_risk)
            or sum(region.size_bytes for region in at_risk) > _MOST_SAVED_BYTES
        ):
            return None
        views = [self.machine.host_of(region)[region.start_bytes :] for region in at_risk]
        return [(view, view.copy()) for view in views if view.flags.writeable]

    def _run_side_by_side(self, parts: list[Positions]) -> bool:
        done: list[tuple[Machine, Recording, Journal | None]] = []

        def run_part(positions: Positions) -> tuple[Machine, Recording, Journal | None]:
            part = ThreadgroupRunner(self._dispatch, self._bound, self._memory.for_another_thread())
            part.machine.statistics[:] = 0
            journal = self._journal and self._journal.for_part(part.machine, len(parts))
            part.run(positions)
            return part.machine, part.machine.raw_recording(), journal

        with contextlib.suppress(ExecutionError), in_threads(run_part, parts) as results:
            for result in results:
                done.append(result)
                # Most kernels that share memory show it in their first two parts.
                if len(done) in (2, len(parts)):
                    recordings = [recording for _, recording, _ in done]
                    if not all(are_apart(recordings, region) for region in self._written):
                        return False
        if len(done) < len(parts):
            return False
        for machine, recording, journal in done:
            self.machine.absorb(machine, recording)
            if self._journal and journal:
                self._journal.absorb(journal, self.machine.recorder.workgroups_before_last_part)
        return True
