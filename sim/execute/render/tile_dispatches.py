"""Runs a tile function on one tile, as one threadgroup.

The tile's planes hold the truth. A kernel is given arrays of its own imageblock types, which are filled from
the planes before it and emptied into them after. A fragment function's registers are filled likewise.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.model.metal import Size
from sim.compiler.signature import Meaning, Slot, StageMemory
from sim.execute.kernels.state import LANES, PLANE_BYTES
from sim.execute.machine.encoding import Encoding
from sim.execute.machine.imageblocks import PIXEL_COLORS, Planes, SliceWriter
from sim.execute.machine.machine import Machine
from sim.execute.machine.threadgroups import Grid
from sim.execute.render.attachments import FIRST_COLOR_PLANE, Attachments
from sim.execute.render.states import reads_tile
from sim.execute.render.tables import components_at, word_type
from sim.execute.textures.channels import one_bits
from sim.trace import Statistic

Tile = NDArray[np.uint32]  # [sample, plane, row, column], cut to the tile's size


class TileKernel:
    def __init__(
        self,
        machine: Machine,
        command: int,
        threads: Size,
        tiles: tuple[int, int],
        tile: Tile,
        attachments: Attachments,
    ) -> None:
        encoding = machine.commands[command].encoding
        assert encoding
        self._machine, self._command, self._tile, self._attachments = machine, command, tile, attachments
        self._encoding: Encoding = encoding
        self._signature = machine.commands[command].signature
        self._grid, self._size = Grid(machine, command, threads, holds_workgroup=True), threads
        self._threads = threads[0] * tiles[0], threads[1] * tiles[1], 1
        self._position = np.zeros((1, 3), np.int64)
        self._prepare()

    def run(self, column: int, row: int, layer: int) -> bool:
        """True if it may have written colours, which are not yet rounded to their formats."""
        self._position[0, :2] = column, row
        self._grid.select(self._threads)
        self._machine.state["is_fragment"] = False
        self._written[:] = False
        if len(self._pixel_colors):
            self._find_colors()
        # Metal leaves these conversions undefined where the value does not fit.
        with np.errstate(all="ignore"):
            for cells, planes in self._colors:
                np.copyto(cells, planes, "unsafe")
            self._words[:] = self._planes
            self._cells[:] = self._word_bytes
            self._launch()
            self._word_bytes[:] = self._cells
            self._planes[:] = self._words
            self._machine.state["is_fragment"] = True
            return self._store_colors()

    def _prepare(self) -> None:
        samples, _, height, width = self._tile.shape
        shape, implicit = (samples, height, width), self._signature.implicit_imageblock
        colors, written, cells = (
            self._machine.stage_memory(self._command, which)
            for which in (
                StageMemory.IMPLICIT_IMAGEBLOCK,
                StageMemory.WRITTEN_CELLS,
                StageMemory.EXPLICIT_IMAGEBLOCK,
            )
        )
        self._written = written.view(np.bool_).reshape(*shape, len(written) and 1)
        self._colors: list[tuple[NDArray[Any], NDArray[Any]]] = []
        for slot in implicit.colors if implicit and len(colors) else ():
            first = self._attachments.colors[slot.index].plane // PLANE_BYTES
            planes = np.moveaxis(self._tile[:, first : first + slot.components], 1, -1).view(word_type(slot))
            self._colors.append((components_at(colors.reshape(*shape, -1), slot), planes))
        self._cells = cells.reshape(*shape, len(cells) // math.prod(shape))
        first, words = self._attachments.imageblock_plane // PLANE_BYTES, -(-self._cells.shape[-1] // 4)
        self._planes = np.moveaxis(self._tile[:, first : first + words], 1, -1)
        self._words = np.zeros(self._planes.shape, np.uint32)
        self._word_bytes = self._words.view(np.uint8)[..., : self._cells.shape[-1]]
        self._pixel_colors = self._machine.stage_memory(self._command, StageMemory.PIXEL_COLORS).view(
            PIXEL_COLORS
        )
        if self._grid.slices:
            self._grid.slices = SliceWriter(self._machine, self._command, self._color_planes)

    def _find_colors(self) -> None:
        samples, colors = len(self._tile), self._pixel_colors
        first, end = (
            plane // PLANE_BYTES for plane in (FIRST_COLOR_PLANE, self._attachments.imageblock_plane)
        )
        values = self._tile[:, first:end].reshape(samples, end - first, len(colors))
        # [sample, pixel]: the samples that equal it.
        masks = (1 << np.arange(samples)) @ (values[:, None] == values).all(axis=2)
        is_first = masks & (1 << np.arange(samples)[:, None]) - 1 == 0
        firsts = np.argsort(~is_first, axis=0, kind="stable")
        colors["count"], colors["first_samples"][:, :samples] = is_first.sum(axis=0), firsts.T
        colors["masks"][:, :samples] = np.take_along_axis(masks * is_first, firsts, axis=0).T

    def _launch(self) -> None:
        self._grid.run(self._position)
        self._machine.statistics[self._command, Statistic.TILE_INVOCATIONS] += math.prod(self._size)

    def _store_colors(self) -> bool:
        if not self._written.any():
            return False
        for cells, planes in self._colors:
            np.copyto(planes, cells, "unsafe", where=self._written)
        return True

    def _color_planes(self, index: int) -> Planes | None:
        self._store_colors()
        if index not in self._attachments.colors:
            return None
        first = self._attachments.colors[index].plane // PLANE_BYTES
        return self._tile[0, first : first + 4]


class TileFragments(TileKernel):
    """Each SIMD group has 8x4 pixels, in quads. It runs for each sample if it reads the tile."""

    def run(self, column: int, row: int, layer: int) -> bool:
        samples, _, height, width = self._tile.shape
        self._position[0, :2] = column, row
        x, y = self._columns + column * width, self._rows + row * height
        is_outside = (x >= self._attachments.width) | (y >= self._attachments.height)
        values: dict[Meaning, tuple[Any, ...]] = {
            Meaning.POSITION: (x + 0.5, y + 0.5, 0, 1),
            Meaning.PIXEL_POSITION_IN_TILE: (self._columns, self._rows),
            Meaning.PIXELS_PER_TILE: (width, height),
            Meaning.TILE_INDEX: (row * self._threads[0] // width + column,),
            Meaning.RENDER_TARGET_ARRAY_INDEX: (layer,),
            Meaning.IS_HELPER: (is_outside,),
        }
        for sample in range(samples if self._is_per_sample else 1):
            self._grid.select(self._threads)
            self._helpers[:] = is_outside @ (1 << np.arange(LANES))
            for slot in self._signature.inputs:
                self._set_input(slot, sample, (values | {Meaning.SAMPLE_ID: (sample,)}).get(slot.meaning, ()))
            self._launch()
            is_live = self._helpers[:, None] >> np.arange(LANES) & 1 == 0
            self._take_outputs(
                self._tile[sample : sample + 1] if self._is_per_sample else self._tile, is_live
            )
        return True

    def _prepare(self) -> None:
        group, lane = np.divmod(np.arange(math.prod(self._size)).reshape(-1, LANES), LANES)
        band, block = np.divmod(group, self._size[0] // 8)
        self._columns, self._rows = (
            8 * block + (lane >> 1 & 6) + (lane & 1),
            4 * band + (lane >> 3 & 2) + (lane >> 1 & 1),
        )
        self._registers = self._machine.registers_of(self._command)[: len(group)]
        self._helpers = self._machine.groups["helpers"][: len(group)]
        takes_sample = any(slot.meaning is Meaning.SAMPLE_ID for slot in self._signature.inputs)
        self._is_per_sample = takes_sample or reads_tile(self._encoding)

    def _set_input(self, slot: Slot, sample: int, values: tuple[Any, ...]) -> None:
        registers = self._registers[:, self._encoding.first_input + slot.first_word :]
        if (first := self._attachments.plane_of(slot)) is not None:
            planes = self._tile[sample, first // PLANE_BYTES :][: slot.components]
            registers[:, : slot.components] = planes[:, self._rows, self._columns].swapaxes(0, 1)
        for component, value in enumerate(values):
            registers[:, component].view(word_type(slot))[:] = value

    def _take_outputs(self, samples: Tile, is_live: NDArray[np.bool_]) -> None:
        rows, columns = self._rows[is_live], self._columns[is_live]
        for slot in self._signature.outputs:
            if (first := self._attachments.plane_of(slot)) is None:
                continue
            planes, word = samples[:, first // PLANE_BYTES :], self._encoding.first_output + slot.first_word
            if slot.meaning is Meaning.COLOR:
                planes[:, :3, rows, columns] = 0
                planes[:, 3, rows, columns] = one_bits(self._attachments.colors[slot.index].view.format)
            for component in range(slot.components):
                planes[:, component, rows, columns] = self._registers[:, word + component][is_live]
