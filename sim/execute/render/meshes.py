"""Runs a draw's object and mesh threadgroups. Each mesh takes the place of a batch of vertices."""

import math
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.model.metal import Size
from sim.compiler.signature import ArrayLayout, Meaning, Signature, StageMemory
from sim.errors import ExecutionError, MetalLimitError
from sim.execute.kernels.state import LANES
from sim.execute.machine.machine import Machine
from sim.execute.machine.regions import BoundRegion, stage_region
from sim.execute.machine.threadgroups import Grid, threadgroups_of
from sim.execute.render.kernels.batches import bin_mesh
from sim.execute.render.kernels.layout import ASSEMBLED, MOST_PRIMITIVES, MOST_VERTICES
from sim.execute.render.parameters import ParameterBuffer
from sim.execute.render.tables import Tables, components_at, word_type
from sim.trace import Statistic, Table
from sim.workload.passes import Draw

_GRID_BYTES = 12


def mesh_regions(draw: Draw, signature: Signature) -> dict[StageMemory, BoundRegion]:
    objects = draw.mesh.objects if draw.mesh else None
    return {
        StageMemory.PAYLOAD: stage_region("the payload", objects.payload_bytes if objects else 0),
        StageMemory.MESH_GRID: stage_region("the mesh grid's size", _GRID_BYTES),
        StageMemory.MESH: stage_region("the mesh", signature.mesh.layout.size_bytes if signature.mesh else 0),
    }


class MeshDraw:
    """It goes on where it stopped, after a partial render."""

    def __init__(self, draw: Draw, command: int, signature: Signature) -> None:
        assert draw.mesh
        self._draw, self._grid, self._command, self._signature = draw, draw.mesh, command, signature
        # The threads of each mesh grid that is still to run, with its payload.
        self._waiting: deque[tuple[Size, NDArray[np.uint8]]] = deque()
        self._next_threadgroup = 0
        if draw.mesh.objects is None:
            self._waiting.append((draw.mesh.threads, np.zeros(0, np.uint8)))

    def run_objects(self, machine: Machine, most_threadgroups: int) -> None:
        objects, threads = self._grid.objects, self._grid.threads
        assert objects
        signature = machine.commands[self._command].signature
        grid = Grid(machine, self._command, objects.threadgroup)
        payload, size = (
            machine.stage_memory(self._command, which)
            for which in (StageMemory.PAYLOAD, StageMemory.MESH_GRID)
        )
        grid.select(threads)
        counts, (width, height, depth) = threadgroups_of(threads, objects.threadgroup), self._grid.threadgroup
        for position in np.ndindex(counts[::-1]):
            grid.run(np.array([position[::-1]], np.int64))
            x, y, z = size.view(np.uint32).tolist() or (0, 0, 0)
            if x * y * z:
                self._check_grid(x * y * z, position[::-1], signature, most_threadgroups)
                self._waiting.append(((x * width, y * height, z * depth), payload.copy()))
        machine.statistics[self._command, Statistic.OBJECT_INVOCATIONS] = math.prod(threads)
        machine.statistics[self._command, Statistic.OBJECT_THREADGROUPS] = math.prod(counts)

    def run_meshes(
        self, machine: Machine, frames: Table, tables: Tables, parameters: ParameterBuffer
    ) -> bool:
        """True if the parameter buffer has overflowed."""
        size, statistics = self._grid.threadgroup, machine.statistics[self._command]
        grid, payload = (
            Grid(machine, self._command, size, True),
            machine.stage_memory(self._command, StageMemory.PAYLOAD),
        )
        memory = machine.stage_memory(self._command, StageMemory.MESH)
        reader = _MeshReader(self._draw, self._signature, memory, frames[0], tables)
        # The payload would be lost if the kernel cleared threadgroup memory, as it does for a dispatch.
        machine.state["tile_bytes"] = 0
        while self._waiting:
            threads, given = self._waiting[0]
            grid.select(threads)
            across, down, deep = threadgroups_of(threads, size)
            while self._next_threadgroup < across * down * deep:
                if parameters.is_full:
                    return True
                parameters.make_room()
                rows, x = divmod(self._next_threadgroup, across)
                position = x, rows % down, rows // down
                machine.tile_memory[:] = 0
                payload[:] = given[: len(payload)]
                grid.run(np.array([position], np.int64))
                statistics[Statistic.CULLED_BY_MESH] += reader.assemble(position)
                bin_mesh(machine.states, frames)
                statistics[Statistic.MESH_THREADGROUPS] += 1
                statistics[Statistic.MESH_INVOCATIONS] += math.prod(
                    min(side, total - side * place)
                    for side, total, place in zip(size, threads, position, strict=True)
                )
                self._next_threadgroup += 1
            self._waiting.popleft()
            self._next_threadgroup = 0
        return False

    def _check_grid(self, count: int, position: tuple[int, ...], signature: Signature, most: int) -> None:
        declared = signature.max_total_threadgroups_per_mesh_grid or most
        if count > min(declared, most):
            limit = f"it declares max_total_threadgroups_per_mesh_grid({declared})"
            raise MetalLimitError(
                f"{self._draw.place}: threadgroup {position} of {signature.name} ({signature.location}) "
                f"asks for {count:,} mesh threadgroups; "
                + (limit if declared < most else f"Metal allows this chip {most:,}")
            )


class _MeshReader:
    """Turns what a threadgroup left in its mesh's memory into the words that the tiler reads."""

    def __init__(
        self, draw: Draw, signature: Signature, memory: NDArray[np.uint8], frame: Any, tables: Tables
    ) -> None:
        assert signature.mesh
        self._draw, self._signature, self._frame = draw, signature, frame
        # A function that never touches its mesh has no such memory.
        memory = memory if len(memory) else np.zeros(signature.mesh.layout.size_bytes, np.uint8)
        parts = {}
        for field in signature.mesh.layout.fields:
            layout, part = field.layout, memory[field.offset_bytes :][: field.layout.size_bytes]
            shape = (layout.count, layout.element.size_bytes) if isinstance(layout, ArrayLayout) else (-1,)
            parts[field.name] = part.reshape(shape)
        self._count, self._indices = parts["count"].view(np.uint32), parts["indices"]
        self._most_vertices, self._corners = (
            len(parts["vertices"]),
            np.minimum(range(3), signature.mesh.corners - 1),
        )

        words = sum(slot.components for slot in signature.outputs)
        self._vertex_words = np.zeros((MOST_VERTICES, words), np.uint32)
        self._rows = tables.array_at(
            frame["batch_outputs"], (MOST_VERTICES // LANES, words, LANES), np.uint32
        )
        varyings = [slot for slot in signature.mesh.primitive_outputs if slot.meaning is Meaning.VARYING]
        self._primitive_words = np.zeros(
            (MOST_PRIMITIVES, sum(slot.components for slot in varyings)), np.uint32
        )
        self._copies = []
        for slots, cells, target in (
            (signature.outputs, parts["vertices"], self._vertex_words),
            (varyings, parts["primitives"], self._primitive_words),
        ):
            for slot, end in zip(slots, np.cumsum([slot.components for slot in slots]), strict=True):
                columns = target[: len(cells), end - slot.components : end].view(word_type(slot))
                self._copies.append((columns, components_at(cells, slot)))
        given = {
            slot.meaning: components_at(parts["primitives"], slot)[:, 0]
            for slot in signature.mesh.primitive_outputs
        }
        self._ids = given.get(Meaning.PRIMITIVE_ID, np.arange(MOST_PRIMITIVES))
        self._layers = given.get(Meaning.RENDER_TARGET_ARRAY_INDEX, np.zeros(MOST_PRIMITIVES, np.int64))
        self._culled = given.get(Meaning.PRIMITIVE_CULLED, np.zeros(MOST_PRIMITIVES, np.bool_))
        self._assembled = tables.array_at(
            frame["assembled"], (MOST_PRIMITIVES, ASSEMBLED.itemsize // 8), np.int64
        )
        self._addresses = self._primitive_words.ctypes.data + self._primitive_words.strides[0] * np.arange(
            MOST_PRIMITIVES
        )

    def assemble(self, position: Size) -> int:
        """Gives the number of primitives that the function culled."""
        count = int(self._count[0])
        if count > len(self._indices):
            raise self._fault(position, f"sets a primitive count of {count:,}", len(self._indices))
        kept = np.flatnonzero(self._culled[:count] == 0)
        indices = self._indices[kept]
        vertices = int(indices.max()) + 1 if len(kept) else 0
        if vertices > self._most_vertices:
            raise self._fault(position, f"sets an index to vertex {vertices - 1}", self._most_vertices)
        for target, source in self._copies:
            np.copyto(target, source, "unsafe")
        self._rows[:] = self._vertex_words.reshape(len(self._rows), LANES, -1).swapaxes(1, 2)
        assembled = self._assembled[: len(kept)]
        assembled[:, :3], assembled[:, 3] = indices[:, self._corners], self._ids[kept]
        assembled[:, 4], assembled[:, 5] = self._addresses[kept], self._layers[kept]
        self._frame["batch_vertices"], self._frame["batch_primitives"] = vertices, len(kept)
        return count - len(kept)

    def _fault(self, position: Size, what: str, most: int) -> ExecutionError:
        return ExecutionError(
            f"{self._signature.location}: threadgroup {position} of '{self._signature.name}' {what}, "
            f"but its mesh has {most}\n  run by the command at {self._draw.place}"
        )
