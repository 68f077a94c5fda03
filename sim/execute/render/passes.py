"""Executes a render pass: a vertex stage and a fragment stage, and two more for each partial render.

Object functions all run first, in a vertex stage of their own.
"""

import bisect
import ctypes
from collections.abc import Sequence
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.execute.detail.journal import Journal
from sim.execute.detail.observer import Observer
from sim.execute.kernels.state import LANES, PLANE_BYTES
from sim.execute.machine.encoding import Encoding
from sim.execute.machine.machine import BoundCommand, Machine
from sim.execute.machine.memory import Memory
from sim.execute.machine.regions import NULL_REGION
from sim.execute.machine.threadgroups import simdgroups_of
from sim.execute.parallel.threads import cut_into_parts, in_threads, stop_if_called_off
from sim.execute.profile import Profile
from sim.execute.render.attachments import DEPTH_PLANE, PENDING_PLANE, STENCIL_PLANE, Attachments
from sim.execute.render.draws import Draws
from sim.execute.render.kernels.batches import run_batches
from sim.execute.render.kernels.layout import (
    ATTACHMENT,
    FRAME,
    MOST_VERTICES,
    ROW_BYTES,
    SAMPLE,
    SCRATCH_BYTES,
    SUBPIXELS,
    VERTEX_OUT_OF_RANGE,
)
from sim.execute.render.kernels.tiles import run_tiles
from sim.execute.render.parameters import ParameterBuffer
from sim.execute.render.states import StateBuilder, with_sample_count
from sim.execute.render.tables import Row, Tables, table_of
from sim.execute.render.tile_dispatches import TileFragments, TileKernel
from sim.execute.render.tile_size import held_bytes
from sim.trace import Recording, Stage, StageKind, Statistic
from sim.workload.passes import RenderPass

# Metal's standard positions, in sixteenths of a pixel.
_SAMPLE_POSITIONS = {1: ((8, 8),), 2: ((12, 12), (4, 4)), 4: ((6, 2), (14, 6), (2, 10), (10, 14))}
_BLOCK_COLUMNS, _BLOCK_ROWS = 2, 4  # of tiles that are handed out together (measured on M2 Max)
_TILES_BETWEEN_PAUSES = 32
# Roughly what takes the host as long, for cutting a fragment stage into parts that are worth setting up.
_PIXELS_IN_A_PART, _PIXELS_LIKE_AN_ENTRY, _PIXELS_LIKE_SETTING_UP_A_DRAW = 250_000, 4, 5_000
_FEW_PARTS, _FINER = 8, 3  # so few would leave threads idle, and are cut finer


def run_render_pass(
    render_pass: RenderPass,
    encodings: Sequence[Encoding],
    memory: Memory,
    tile_size: tuple[int, int],
    profile: Profile,
    observer: Observer | None,
) -> list[Stage]:
    """Draw i is command i of every stage. One more command holds the load and store actions."""
    renderer = _Renderer(render_pass, encodings, memory, tile_size, profile, observer)
    with memory.textures.making(renderer.textures_of_fragments_alone()):
        stages = [*renderer.run_object_stage(profile.threadgroups_per_mesh_grid), renderer.run_vertex_stage()]
    stages.append(renderer.run_fragment_stage(is_first=True))
    while renderer.has_draws_left:
        stages += renderer.run_vertex_stage(), renderer.run_fragment_stage(is_first=False)
    return stages


class _Renderer:
    def __init__(
        self,
        render_pass: RenderPass,
        encodings: Sequence[Encoding],
        memory: Memory,
        tile_size: tuple[int, int],
        profile: Profile,
        observer: Observer | None,
    ) -> None:
        self._pass, self._memory, self._profile = render_pass, memory, profile
        self._tile_width, self._tile_height = tile_size
        self._across, self._down = (
            -(-render_pass.width // tile_size[0]),
            -(-render_pass.height // tile_size[1]),
        )
        self._tiles = _tile_order(self._across, self._down, render_pass.layers)
        self._tables = Tables()
        self._attachments = Attachments(render_pass, memory)
        self._idle = BoundCommand(None, None, [NULL_REGION], render_pass.place)
        self._first_draw = 0  # of the current render
        self._observer, self._encodings = observer, encodings
        if observer:
            observer.camera.aim(render_pass, self._attachments, tile_size)
        fragments = {draw.fragment for draw in render_pass.draws if not draw.is_tile_dispatch}
        shaded = (encodings[position] for position in fragments if position is not None)
        states = StateBuilder(self._attachments, render_pass.samples, self._tables, shaded)
        encodings = [with_sample_count(encoding, render_pass.samples) for encoding in encodings]
        self._draws = Draws(render_pass, tile_size, encodings, states, memory, self._tables)
        self._frames = table_of(FRAME, [self._frame_row()])
        self._frame: Any = self._frames[0]
        self._parameters = ParameterBuffer(
            self._frames, len(self._tiles), profile.parameter_buffer_bytes, self._draws.most_output_words
        )

    @property
    def has_draws_left(self) -> bool:
        return bool(self._frame["draw"] < len(self._pass.draws))

    def textures_of_fragments_alone(self) -> list[int]:
        draws = self._draws
        earlier = _textures_of([*draws.object_commands, *draws.vertex_commands])
        return sorted(_textures_of(draws.fragment_commands) - earlier)

    def run_object_stage(self, threadgroups_per_mesh_grid: int) -> list[Stage]:
        """No stage, if the pass has no object function."""
        objects = {
            i: draw.mesh.objects for i, draw in enumerate(self._pass.draws) if draw.mesh and draw.mesh.objects
        }
        if not objects:
            return []
        simdgroups = max(simdgroups_of(each.threadgroup) for each in objects.values())
        machine = self._machine(StageKind.VERTEX, [*self._draws.object_commands, self._idle], simdgroups)
        for index in objects:
            self._draws.meshes[index].run_objects(machine, threadgroups_per_mesh_grid)
        return [machine.stage(simdgroups, len(machine.tile_memory))]

    def run_vertex_stage(self) -> Stage:
        """To the last draw, or until the parameter buffer overflows."""
        frame, draws, meshes, has_overflowed = self._frame, self._pass.draws, self._draws.meshes, False
        simdgroups = max((simdgroups_of(draw.mesh.threadgroup) for draw in draws if draw.mesh), default=1)
        machine = self._machine(StageKind.VERTEX, [*self._draws.vertex_commands, self._idle], simdgroups)
        self._parameters.empty()
        self._first_draw, frame["most_groups"] = int(frame["draw"]), simdgroups
        others = [index for index, draw in enumerate(draws) if draw.mesh or draw.is_tile_dispatch] + [
            len(draws)
        ]
        while self.has_draws_left and not has_overflowed:
            index = int(frame["draw"])
            frame["end_draw"] = others[bisect.bisect_left(others, index)]
            if index < frame["end_draw"]:
                has_overflowed = self._run_batches(machine)
                continue
            if index in meshes:
                has_overflowed = meshes[index].run_meshes(
                    machine, self._frames, self._tables, self._parameters
                )
            frame["draw"] += not has_overflowed
        if frame["stray_primitives"]:
            self._memory.warnings.add(
                f"{self._pass.place}: pass '{self._pass.label}' has {self._pass.layers:,} layers, and some "
                "primitives ask for one beyond them. Metal leaves that undefined; they are not drawn"
            )
        if has_overflowed:
            self._attachments.check_can_spill(self._profile.parameter_buffer_bytes)
            machine.statistics[frame["draw"], Statistic.PARTIAL_RENDERS] = 1
        return machine.stage(int(frame["most_groups"]), len(machine.tile_memory))

    def run_fragment_stage(self, is_first: bool) -> Stage:
        size = self._tile_width, self._tile_height
        dispatches = tuple(
            i for i in range(self._first_draw, self._frame["draw"]) if self._pass.draws[i].is_tile_dispatch
        )
        simdgroups = simdgroups_of((*size, 1))
        machine = self._fragment_machine(is_first, simdgroups if dispatches else 1)
        self._parameters.write_tile_lists()
        if dispatches or self._pass.tile_memory.shared_bytes:
            self._run_tiles_one_by_one(machine, dispatches)
        elif len(parts := self._parts_of_tiles(machine)) > 1:
            self._run_side_by_side(machine, parts, is_first)
        else:
            self._run_whole_tiles(machine, self._tiles)
        self._count_pixels(machine)
        stage = machine.stage(simdgroups, held_bytes(self._pass, size))
        return replace(stage, trace=replace(stage.trace, tile_dispatches=dispatches))

    def _fragment_machine(self, is_first: bool, simdgroups: int = 1) -> Machine:
        frame = self._frame
        rows, regions = self._attachments.actions(self._tables, is_first, is_last=not self.has_draws_left)
        frame["attachments"], frame["attachment_count"] = self._tables.add(ATTACHMENT, rows), len(rows)
        actions = BoundCommand(None, None, [*regions, NULL_REGION], self._pass.place)
        return self._machine(StageKind.FRAGMENT, [*self._draws.fragment_commands, actions], simdgroups)

    def _count_pixels(self, machine: Machine) -> None:
        draws = self._draws.table
        machine.statistics[:-1, Statistic.PIXELS_RASTERIZED] += draws["pixels"]
        machine.statistics[:-1, Statistic.EARLY_DEPTH_FAILS] += draws["early_fails"]
        machine.statistics[:-1, Statistic.SHADED_PIXELS_HIDDEN] += draws["hides"]
        draws["pixels"] = draws["early_fails"] = draws["hides"] = 0

    def _parts_of_tiles(self, machine: Machine) -> list[NDArray[np.int64]]:
        pixels = self._pass.width * self._pass.height * self._pass.layers
        pixels += _PIXELS_LIKE_AN_ENTRY * self._frame["entry_count"]
        wanted = pixels / (_PIXELS_IN_A_PART + _PIXELS_LIKE_SETTING_UP_A_DRAW * len(self._pass.draws))
        wanted = max(wanted, min(_FINER * wanted, _FEW_PARTS))
        return cut_into_parts(
            self._tiles, wanted if wanted >= 2 and _tiles_keep_apart(machine.commands) else 1
        )

    def _run_side_by_side(self, machine: Machine, parts: Sequence[NDArray[np.int64]], is_first: bool) -> None:
        idle = SimpleQueue[_Renderer]()  # each goes on to another part when it has done one

        def run_part(tiles: NDArray[np.int64]) -> tuple[Machine, Recording, Journal | None]:
            try:
                renderer = idle.get_nowait()
            except Empty:
                renderer = self._for_another_thread()
            own = renderer._fragment_machine(is_first)
            journal = self._observer.journal.for_part(own, len(parts)) if self._observer else None
            renderer._run_whole_tiles(own, tiles)
            renderer._count_pixels(own)
            idle.put(renderer)
            return own, own.raw_recording(), journal

        journals = []
        with in_threads(run_part, parts) as results:
            for own, recording, journal in results:
                machine.absorb(own, recording)
                journals.append((journal, machine.recorder.workgroups_before_last_part))
        # Not sooner, since each part starts from the state of the whole.
        for journal, first_workgroup in journals:
            if self._observer and journal:
                self._observer.journal.absorb(journal, first_workgroup)

    def _for_another_thread(self) -> "_Renderer":
        size, memory = (self._tile_width, self._tile_height), self._memory.for_another_thread()
        other = _Renderer(self._pass, self._encodings, memory, size, self._profile, None)
        other._parameters.share(self._parameters)
        return other

    def _run_whole_tiles(self, machine: Machine, tiles: NDArray[np.int64]) -> None:
        for first in range(0, len(tiles), _TILES_BETWEEN_PAUSES):
            stop_if_called_off()
            self._run_tiles(machine, tiles[first : first + _TILES_BETWEEN_PAUSES], 0, len(self._pass.draws))

    def _run_batches(self, machine: Machine) -> bool:
        frame = self._frame
        self._parameters.make_room()
        has_overflowed = run_batches(machine.states, self._frames)
        machine.compile_hot_programs()
        if frame["status"] == VERTEX_OUT_OF_RANGE:
            raise self._draws.out_of_range(frame["draw"], frame["fault_input"], frame["fault_element"])
        if frame["status"]:
            vertex, instance = (
                ctypes.c_uint32.from_address(int(frame[ids] + 4 * frame["fault_element"])).value
                for ids in ("vertex_ids", "instance_ids")
            )
            raise machine.fault(frame["status"], f"vertex {vertex} of instance {instance}")
        return has_overflowed

    def _run_tiles(self, machine: Machine, tiles: NDArray[np.int64], first_draw: int, end_draw: int) -> None:
        frame = self._frame
        run_tiles(machine.states, self._frames, tiles, first_draw, end_draw)
        machine.compile_hot_programs()
        if frame["status"]:
            row, offset = divmod(frame["fault_element"], ROW_BYTES)
            pixel = f"({frame['x'] + offset // 4}, {frame['y'] + row})"
            layer = f" of layer {frame['layer']}" * (self._pass.layers > 1)
            raise machine.fault(frame["status"], f"the fragment at {pixel}{layer}")

    def _run_tiles_one_by_one(self, machine: Machine, dispatches: Sequence[int]) -> None:
        functions = {index: self._tile_function(machine, index) for index in dispatches}
        # Threadgroup memory is cleared for each tile here, and not for each threadgroup by the kernel.
        machine.state["tile_bytes"] = 0
        for tiles in self._tiles[:, None]:
            machine.tile_memory[:], first_draw = 0, 0
            rows, column = divmod(int(tiles[0]), self._across)
            layer, row = divmod(rows, self._down)
            for index, function in functions.items():
                self._run_tiles(machine, tiles, first_draw, index)
                self._frame["has_raw_colors"], first_draw = function.run(column, row, layer), index + 1
            self._run_tiles(machine, tiles, first_draw, len(self._pass.draws))

    def _tile_function(self, machine: Machine, index: int) -> TileKernel:
        draw, width, height = self._pass.draws[index], self._tile_width, self._tile_height
        assert draw.fragment is not None
        pipeline, threads = (
            self._memory.inventory.pipelines[draw.fragment],
            draw.threads_per_tile or (width, height, 1),
        )
        shape = self._pass.samples, self._attachments.sample_bytes // PLANE_BYTES, LANES, LANES
        tile = self._tables.array_at(self._frame["tile"], shape, np.uint32)[..., :height, :width]
        kind = TileFragments if pipeline.signature.has_slots else TileKernel
        return kind(machine, index, threads, (self._across, self._down), tile, self._attachments)

    def _machine(self, kind: StageKind, commands: Sequence[BoundCommand], simdgroups: int = 1) -> Machine:
        machine = Machine(kind, commands, self._memory, simdgroups)
        if self._observer:
            self._observer.journal.watch(machine)
        return machine

    def _frame_row(self) -> Row:
        tables, attachments, depth = self._tables, self._attachments, self._attachments.depth
        positions = [
            {"x": x * SUBPIXELS // 16, "y": y * SUBPIXELS // 16, "real_x": x / 16, "real_y": y / 16}
            for x, y in _SAMPLE_POSITIONS[self._pass.samples]
        ]
        return {
            **{name: tables.zeros(size_bytes) for name, size_bytes in SCRATCH_BYTES.items()},
            "width": self._pass.width,
            "height": self._pass.height,
            "samples": self._pass.samples,
            "sample_positions": tables.add(SAMPLE, positions),
            "sample_margin": min(position["x"] for position in positions),
            "tile_width": self._tile_width,
            "tile_height": self._tile_height,
            "tiles_across": self._across,
            "layers": self._pass.layers,
            "layer_tiles": self._across * self._down,
            "draws": tables.keep(self._draws.table),
            "draw_count": len(self._pass.draws),
            "imageblock_plane": attachments.imageblock_plane,
            "coarse_depth": depth.descriptor if depth and depth.view.format.bits[0] == 16 else 0,
            "batch_outputs": tables.zeros(4 * MOST_VERTICES * self._draws.most_output_words),
            "tile": tables.zeros(self._pass.samples * attachments.sample_bytes),
            "sample_bytes": attachments.sample_bytes,
            "depth_plane": DEPTH_PLANE,
            "stencil_plane": STENCIL_PLANE,
            "pending_plane": PENDING_PLANE,
            "pending_limit": self._profile.pending_primitives,
            "feedback_quads": self._profile.depth_feedback_quads,
        }


def _textures_of(commands: Sequence[BoundCommand]) -> set[int]:
    return {region.view.texture for command in commands for region in command.regions if region.view}


def _tiles_keep_apart(commands: Sequence[BoundCommand]) -> bool:
    """Whether no tile can see what another does: shaders write no resource, and read no attachment's."""
    *draws, actions = commands
    attached = {region.resource for region in actions.regions} - {None}
    return not any(
        region.resource in attached
        or (region.resource is not None and index - 1 in draw.encoding.program.data_flow.written)
        for draw in draws
        if draw.encoding
        for index, region in enumerate(draw.regions)
    )


def _tile_order(across: int, down: int, layers: int) -> NDArray[np.int64]:
    """Each layer has tiles of its own, which follow those of the one before."""
    rows, columns = np.divmod(np.arange(across * down), across)
    order = np.lexsort((columns // _BLOCK_COLUMNS, rows // _BLOCK_ROWS))
    return np.add.outer(across * down * np.arange(layers), order).reshape(-1)
