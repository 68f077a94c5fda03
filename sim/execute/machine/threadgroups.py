"""Runs chosen threadgroups of one command."""

import math

import numpy as np
from numpy.typing import NDArray

from scenarios.model.metal import Size
from sim.compiler.opcodes import ThreadInput
from sim.compiler.signature import StageMemory
from sim.execute.kernels.state import LANES, Status
from sim.execute.kernels.threadgroups import run_threadgroups
from sim.execute.machine.imageblocks import SliceWriter
from sim.execute.machine.machine import Machine
from sim.execute.parallel.threads import stop_if_called_off
from sim.progress import report_progress

# Python gets control back this often, so that Ctrl-C works.
_OPERATIONS_BETWEEN_PAUSES = 20_000_000


def simdgroups_of(threadgroup: Size) -> int:
    return -(-math.prod(threadgroup) // LANES)


class Grid:
    """One command's threadgroups, on a machine that may run other work between them."""

    def __init__(self, machine: Machine, command: int, size: Size, holds_workgroup: bool = False) -> None:
        """With `holds_workgroup`, a threadgroup is only a part of its workgroup, which the caller ends."""
        self.machine, self.simdgroups = machine, simdgroups_of(size)
        self._command, self._size, self._state, self._holds_workgroup = (
            command,
            size,
            machine.state,
            holds_workgroup,
        )
        writes_slices = len(machine.stage_memory(command, StageMemory.SLICE_WRITES)) > 0
        self.slices = SliceWriter(machine, command) if writes_slices else None

    @property
    def operations(self) -> int:
        """Run so far, each by one SIMD group."""
        return int(self._state["operations"])

    def select(self, threads: Size) -> None:
        """Makes it the machine's current grid, of so many threads."""
        state, inputs, size = self._state, self.machine.inputs, self._size
        self.machine.select(self._command)
        state["threads_x"], state["threads_y"], state["threads_z"] = threads
        state["size_x"], state["size_y"], state["size_z"] = size
        inputs[ThreadInput.THREADS_PER_GRID] = inputs[ThreadInput.GRID_SIZE] = threads
        inputs[ThreadInput.DISPATCH_THREADS_PER_THREADGROUP] = size
        inputs[ThreadInput.THREADGROUPS_PER_GRID] = threadgroups_of(threads, size)
        inputs[ThreadInput.DISPATCH_SIMDGROUPS_PER_THREADGROUP] = self.simdgroups
        inputs[ThreadInput.DISPATCH_QUADGROUPS_PER_THREADGROUP] = -(-math.prod(size) // 4)

    def run(self, positions: NDArray[np.int64]) -> None:
        """Runs the threadgroups at these (x, y, z), in order."""
        if self.slices is None:
            self._run(np.ascontiguousarray(positions), self._holds_workgroup)
            return
        from sim.execute.render.kernels.blocks import close_stretch

        for position in positions:
            self._run(np.array([position]), holds_workgroup=True)
            close_stretch(self.machine.states, int(not self._holds_workgroup))

    def run_first(self, positions: NDArray[np.int64], operations: int) -> int:
        """As `run`, but it starts no threadgroup after so many operations. Gives how many it ran."""
        if self.slices is not None:
            return 0
        self._run(np.ascontiguousarray(positions), self._holds_workgroup, self.operations + operations)
        return int(self._state["threadgroup"])

    def _run(
        self, positions: NDArray[np.int64], holds_workgroup: bool, last_operation: float = math.inf
    ) -> None:
        state, status = self._state, Status.RUNNING.value
        state["positions"], state["holds_workgroup"] = positions.ctypes.data, holds_workgroup
        state["threadgroup"], state["end_threadgroup"] = 0, len(positions)
        while status == Status.RUNNING:
            stop_if_called_off()
            if (done := self.operations) >= last_operation:
                state["end_threadgroup"], last_operation = (
                    state["threadgroup"] + state["is_started"],
                    math.inf,
                )
            pause = min(done + _OPERATIONS_BETWEEN_PAUSES, last_operation)
            state["pause_at_operations"] = 0 if self.slices else pause
            status = run_threadgroups(self.machine.states)
            self.machine.compile_hot_programs()
            if self.slices and status == Status.RUNNING:
                self.slices.write_queued()
            elif status == Status.RUNNING:
                report_progress("Executing", state["threadgroup"] / len(positions))
        if status != Status.FINISHED:
            position = positions[state["threadgroup"]]
            shape = (state["shape_z"], state["shape_y"], state["shape_x"])
            local = np.unravel_index(state["fault_group"] * LANES + state["fault_lane"], shape)[::-1]
            thread = tuple((position * self._size + local).tolist())
            raise self.machine.fault(status, f"thread {thread}", f"threadgroup {tuple(position.tolist())}")
        self.machine.note_warnings()


def threadgroups_of(threads: Size, size: Size) -> Size:
    return -(-threads[0] // size[0]), -(-threads[1] // size[1]), -(-threads[2] // size[2])


def positions_of(numbers: NDArray[np.int64], grid: Size) -> NDArray[np.int64]:
    """The x, y and z of threadgroups, from their numbers in the order of launch."""
    return np.array(np.unravel_index(numbers, grid[::-1])[::-1]).T.copy()
