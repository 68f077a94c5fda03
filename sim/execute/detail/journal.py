"""Owns the memory that the observer's kernels write to, and turns it into arrays."""

import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from scenarios.limits import Limit
from sim.compiler.opcodes import ThreadInput
from sim.compiler.program import Program
from sim.execute.detail.kernels import layout
from sim.execute.detail.kernels.layout import NONE
from sim.execute.machine.machine import Machine
from sim.execute.machine.recording import heap_copy, heap_view, libc
from sim.jit import address_of
from sim.trace import Table

# A history keeps its order for so many steps; and for fewer, once all of them together have used the budget.
MOST_STEPS, STEP_BUDGET, FEWEST_STEPS = 1024, 4_000_000, 64

_SIDE_BY_SIDE = 32  # the SIMD groups of the largest threadgroup
_INHERITED = (
    *("most_steps", "groups_left", "is_full", "planes", "plane_count"),
    *("picture_width", "picture_height", "picture_layers", "picture_step", "tile_width", "tile_height"),
)
_HEAPS = {"steps": layout.STEP, "paths": layout.PATH, "groups": layout.SIMD_GROUP, "vertices": layout.VERTEX}
_PLACES = {name: place for place, name in enumerate(_HEAPS)}


class Journal:
    def __init__(self, loops: Sequence[Table]) -> None:
        """`loops` has a `loop_table` for each pipeline."""
        self._states = np.zeros(1, layout.JOURNAL)
        self.state: Any = self._states[0]
        self._loops = loops
        self._functions: list[Table] = []
        self._heaps = np.zeros(len(_HEAPS), layout.HEAP)
        for index, (name, row) in enumerate(_HEAPS.items()):
            self._heaps["row_bytes"][index], self.state[name] = row.itemsize, self._heaps[index:].ctypes.data
        weakref.finalize(self, _free, self._heaps)

        blocks = max(map(len, self._loops), default=0)
        self._scratch = {
            "steps": np.zeros((_SIDE_BY_SIDE, MOST_STEPS + 2 * blocks), layout.STEP),
            "loops": np.zeros((_SIDE_BY_SIDE, blocks), layout.OPEN_LOOP),
            "unordered": np.zeros((_SIDE_BY_SIDE, blocks), np.int32),
        }
        self._histories = np.zeros(_SIDE_BY_SIDE, layout.HISTORY)
        self._histories["cut"] = NONE
        for name, rows in self._scratch.items():
            self._histories[name] = rows.ctypes.data + rows.strides[0] * np.arange(_SIDE_BY_SIDE)
        self._buckets = np.full(layout.PATH_BUCKETS, NONE, np.int32)
        for name, value in {
            "histories": self._histories.ctypes.data,
            "buckets": self._buckets.ctypes.data,
            "most_steps": MOST_STEPS,
            "step_budget": STEP_BUDGET,
            "fewest_steps": FEWEST_STEPS,
            "groups_left": Limit.SIMD_GROUPS.most,
        }.items():
            self.state[name] = value

    def watch(self, machine: Machine) -> None:
        """Notes each SIMD group that it runs from now on."""
        # Imported here, which spares a run without detail the time that it takes to compile or load.
        from sim.execute.detail.kernels.observe import observe

        functions = [
            (NONE, 0) if pipeline is None else (pipeline, self._loops[pipeline].ctypes.data)
            for pipeline in machine.pipelines
        ]
        self._functions.append(np.array(functions, layout.FUNCTION))
        watch = (
            self._states.ctypes.data,
            self._functions[-1].ctypes.data,
            machine.states["command"].ctypes.data,
            machine.inputs[ThreadInput.THREAD_POSITION_IN_GRID].ctypes.data,
            machine.inputs[ThreadInput.THREADS_PER_THREADGROUP].ctypes.data,
        )
        machine.hold("observation", np.array([watch], layout.WATCH))
        machine.state["observer"] = address_of(observe)

    def for_part(self, machine: Machine, parts: int) -> "Journal":
        """One that watches a machine on another thread, with its share of the steps that are left."""
        part = Journal(self._loops)
        for name in _INHERITED:
            part.state[name] = self.state[name]
        part.state["step_budget"] = (self.state["step_budget"] - len(self.view("steps"))) // parts
        part.watch(machine)
        return part

    def absorb(self, part: "Journal", first_workgroup: int) -> None:
        from sim.execute.detail.kernels.observe import absorb

        self.state["is_full"] |= part.state["is_full"]
        paths = np.zeros(len(part.view("paths")), np.int32)
        absorb(self._states, part._states, first_workgroup, paths)

    def take(self) -> tuple[Table, Table] | None:
        """The groups since the last call, and their vertices. None once there have been too many."""
        taken = None if self.state["is_full"] else (self._copy("groups"), self._copy("vertices"))
        for name in ("groups", "vertices"):
            self._heaps["count"][_PLACES[name]] = 0
        return taken

    def view(self, name: str) -> Table:
        """Of a table in the heap. It holds until a kernel runs."""
        address, count, *_ = self._heaps[_PLACES[name]].tolist()
        return heap_view(address, count, _HEAPS[name])

    def _copy(self, name: str) -> Table:
        address, count, *_ = self._heaps[_PLACES[name]].tolist()
        return heap_copy(address, count, _HEAPS[name])


def loop_table(program: Program) -> Table:
    table = np.zeros(len(program.blocks), layout.LOOP)
    table["last_block"] = NONE
    for first, last in program.loops.items():
        table[first] = last, all(block[-1].ray_work for block in program.blocks[first : last + 1])
    return table


def _free(heaps: Table) -> None:
    for address in heaps["rows"].tolist():
        libc.free(address)
