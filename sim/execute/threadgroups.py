"""Runs chosen threadgroups of one dispatch."""

import numpy as np
from numpy.typing import NDArray

from sim.compiler.opcodes import ThreadInput
from sim.execute.kernels.state import LANES, Status
from sim.execute.kernels.threadgroups import run_threadgroups
from sim.execute.machine import BoundCommand, Machine
from sim.execute.memory import Memory
from sim.execute.trace import StageKind, Statistic
from sim.workload.model import Dispatch

# Python gets control back this often, so that Ctrl-C works.
_OPERATIONS_BETWEEN_PAUSES = 20_000_000


class ThreadgroupRunner:
    def __init__(self, dispatch: Dispatch, command: BoundCommand, memory: Memory) -> None:
        threads, size = np.array(dispatch.threads), np.array(dispatch.threadgroup)
        self.simdgroups = -(-int(size.prod()) // LANES)
        self.machine = Machine(StageKind.COMPUTE, [command], memory, self.simdgroups)
        self.machine.statistics[0, Statistic.KERNEL_INVOCATIONS] = threads.prod()
        self._size, self._state = size, self.machine.state
        for axis, name in enumerate("xyz"):
            self._state[f"threads_{name}"], self._state[f"size_{name}"] = threads[axis], size[axis]
        inputs = self.machine.inputs
        inputs[ThreadInput.THREADS_PER_GRID] = inputs[ThreadInput.GRID_SIZE] = threads
        inputs[ThreadInput.DISPATCH_THREADS_PER_THREADGROUP] = size
        inputs[ThreadInput.THREADGROUPS_PER_GRID] = -(-threads // size)
        inputs[ThreadInput.DISPATCH_SIMDGROUPS_PER_THREADGROUP] = self.simdgroups
        inputs[ThreadInput.DISPATCH_QUADGROUPS_PER_THREADGROUP] = -(-size.prod() // 4)

    @property
    def operations(self) -> int:
        """Run so far, each by one SIMD group."""
        return int(self._state["operations"])

    def run(self, positions: NDArray[np.int64]) -> None:
        """Runs the threadgroups at these (x, y, z), in order."""
        state = self._state
        self.machine.hold("positions", np.ascontiguousarray(positions))
        state["threadgroup"], state["end_threadgroup"] = 0, len(positions)
        status = Status.RUNNING.value
        while status == Status.RUNNING:
            state["pause_at_operations"] = self.operations + _OPERATIONS_BETWEEN_PAUSES
            status = run_threadgroups(self.machine.states)
        if status != Status.FINISHED:
            position = positions[state["threadgroup"]]
            shape = (state["shape_z"], state["shape_y"], state["shape_x"])
            local = np.unravel_index(state["fault_group"] * LANES + state["fault_lane"], shape)[::-1]
            thread = tuple((position * self._size + local).tolist())
            raise self.machine.fault(status, f"thread {thread}", f"threadgroup {tuple(position.tolist())}")
