"""Where a pass's attachments lie in a tile, and what is loaded and stored around each render."""

import numpy as np

from scenarios.frozen import frozen
from scenarios.model.metal import LoadAction, ResolveFilter, StorageMode
from sim.compiler.signature import Meaning, Slot
from sim.errors import ExecutionError
from sim.execute.kernels.state import PLANE_BYTES
from sim.execute.machine.memory import Memory
from sim.execute.machine.regions import BoundRegion, region_of
from sim.execute.render.kernels.layout import NONE, Aspect
from sim.execute.render.tables import Row, Tables
from sim.workload.attachments import RESOLVES, STORES
from sim.workload.passes import Attachment, RenderPass
from sim.workload.textures import TextureView

# A sample's planes. The first three are there whatever is attached.
DEPTH_PLANE, STENCIL_PLANE, PENDING_PLANE, FIRST_COLOR_PLANE = (index * PLANE_BYTES for index in range(4))
_COLOR_BYTES = 4 * PLANE_BYTES


@frozen
class Placed:
    attachment: Attachment
    name: str
    aspect: Aspect
    plane: int
    view: TextureView  # of this aspect alone
    resolve: TextureView | None
    descriptor: int


class Attachments:
    def __init__(self, render_pass: RenderPass, memory: Memory) -> None:
        self._pass, self._memory = render_pass, memory
        self.colors: dict[int, Placed] = {}
        self.sample_bytes = FIRST_COLOR_PLANE
        for index, color in enumerate(render_pass.colors):
            if color:
                aspect = (
                    Aspect.REAL_COLOR if color.view.format.shader_type == "float" else Aspect.INTEGER_COLOR
                )
                self.colors[index] = self._place(
                    color, f"colour attachment {index}", aspect, self.sample_bytes
                )
                self.sample_bytes += _COLOR_BYTES
        self.width, self.height, self.imageblock_plane = (
            render_pass.width,
            render_pass.height,
            self.sample_bytes,
        )
        self.imageblock_words = -(-render_pass.tile_memory.imageblock_bytes // 4)
        self.sample_bytes += self.imageblock_words * PLANE_BYTES
        depth, stencil = render_pass.depth, render_pass.stencil
        self.depth = self._place(depth, "the depth attachment", Aspect.DEPTH, DEPTH_PLANE) if depth else None
        self.stencil = (
            self._place(stencil, "the stencil attachment", Aspect.STENCIL, STENCIL_PLANE) if stencil else None
        )
        self._all = [placed for placed in (*self.colors.values(), self.stencil, self.depth) if placed]

    def plane_of(self, slot: Slot) -> int | None:
        """The first of a colour or of an imageblock's words. None if the tile does not hold the slot."""
        if slot.meaning is Meaning.IMAGEBLOCK_DATA:
            return self.imageblock_plane + slot.index * PLANE_BYTES
        return (
            self.colors[slot.index].plane
            if slot.meaning is Meaning.COLOR and slot.index in self.colors
            else None
        )

    def actions(self, tables: Tables, is_first: bool, is_last: bool) -> tuple[list[Row], list[BoundRegion]]:
        """ATTACHMENT rows, and the regions that they name. Between partial renders, everything is kept."""
        regions: list[BoundRegion] = []

        def region(view: TextureView | None, name: str, is_needed: bool) -> int:
            if view is None or not is_needed:
                return NONE
            regions.append(region_of(view, name, self._memory))
            return len(regions) - 1

        rows: list[Row] = []
        for placed in self._all:
            name, load, store = placed.name, placed.attachment.load, placed.attachment.store
            clear = placed.attachment.clear if load is LoadAction.CLEAR else (0, 0, 0, 0)
            is_real = placed.aspect in (Aspect.REAL_COLOR, Aspect.DEPTH)
            words = np.array(clear, np.float32) if is_real else np.array(clear, np.int64).astype(np.uint32)
            rows.append(
                {
                    "aspect": placed.aspect,
                    "plane": placed.plane,
                    "planes": 4 if placed.aspect < Aspect.DEPTH else 1,
                    "descriptor": placed.descriptor,
                    "clear": tables.keep(words),
                    "load_region": region(placed.view, name, load is LoadAction.LOAD or not is_first),
                    "store_region": region(placed.view, name, store in STORES or not is_last),
                    "resolve_region": region(placed.resolve, name, store in RESOLVES and is_last),
                    "filter": self._filter_of(placed),
                }
            )
        return rows, regions

    def check_can_spill(self, parameter_buffer_bytes: int) -> None:
        overflow = (
            f"{self._pass.place}: the geometry of '{self._pass.label}' overflows the parameter "
            f"buffer ({parameter_buffer_bytes / 2**20:g} MiB), and a partial render cannot store"
        )
        for placed in self._all:
            texture = self._memory.inventory.textures[placed.view.texture]
            if texture.storage is StorageMode.MEMORYLESS:
                raise ExecutionError(
                    f"{overflow} {placed.name}, '{texture.name}', which is memoryless. "
                    "Draw less in one pass, or make it private"
                )
        if self._pass.tile_memory.imageblock_bytes or self._pass.tile_memory.shared_bytes:
            raise ExecutionError(f"{overflow} its imageblock or threadgroup memory. Draw less in one pass")

    def _place(self, attachment: Attachment, name: str, aspect: Aspect, plane: int) -> Placed:
        textures, part = self._memory.textures, -1 if aspect is Aspect.STENCIL else 0
        view = textures.plane_views(attachment.view)[part]
        resolve = textures.plane_views(attachment.resolve)[part] if attachment.resolve else None
        return Placed(attachment, name, aspect, plane, view, resolve, textures.describe(view))

    def _filter_of(self, placed: Placed) -> ResolveFilter:
        """By which depth a sample is chosen."""
        own = placed.attachment.resolve_filter
        if own is ResolveFilter.DEPTH_RESOLVED_SAMPLE and self.depth:
            return self.depth.attachment.resolve_filter
        return own if placed.aspect is Aspect.DEPTH else ResolveFilter.SAMPLE0
