"""Collects the steps of a blit or a stand-in, and records them."""

import numpy as np
from numpy.typing import ArrayLike

from sim.execute.kernels.texturing.steps import STEP, WORKGROUP, record_steps
from sim.execute.machine.encoding import Encoding
from sim.execute.machine.machine import BoundCommand, Machine
from sim.execute.machine.memory import Memory
from sim.execute.machine.regions import NULL_REGION, region_of
from sim.trace import Access, StageKind, Table
from sim.workload.arguments import BufferArgument
from sim.workload.textures import TextureView


class Script:
    def __init__(self, memory: Memory, place: str) -> None:
        self.memory, self._place = memory, place
        self._workgroups, self._steps = [np.zeros(0, WORKGROUP)], [np.zeros(0, STEP)]
        self._regions: dict[BufferArgument | TextureView, int] = {}
        self._first_workgroup = 0

    def add_workgroups(self, count: int, **fields: ArrayLike) -> None:
        self._first_workgroup += len(self._workgroups[-1])
        self._workgroups.append(_table(count, WORKGROUP, fields))

    def add_steps(self, resource: BufferArgument | TextureView, access: Access, **fields: ArrayLike) -> None:
        """One for each of the workgroups that were added last. Those of no size are dropped."""
        count, region = len(self._workgroups[-1]), self._regions.setdefault(resource, len(self._regions) + 1)
        workgroups = self._first_workgroup + np.arange(count)
        steps = _table(count, STEP, {"workgroup": workgroups, "region": region, "access": access, **fields})
        self._steps.append(steps[(steps["width"] > 0) & (steps["height"] > 0)])

    def record(self, kind: StageKind, encoding: Encoding | None = None) -> Machine:
        regions = [NULL_REGION, *(region_of(each, "the command", self.memory) for each in self._regions)]
        machine = Machine(kind, [BoundCommand(encoding, None, regions, self._place)], self.memory)
        steps = np.concatenate(self._steps)
        record_steps(
            machine.states, np.concatenate(self._workgroups), steps[steps["workgroup"].argsort(kind="stable")]
        )
        return machine


def _table(count: int, row: np.dtype[np.void], fields: dict[str, ArrayLike]) -> Table:
    table = np.zeros(count, row)
    for name, values in fields.items():
        table[name] = values
    return table
