"""Pictures of what each encoder leaves.

Attachments are copied from tile memory, so memoryless ones and those that are not stored have a picture too.
"""

import hashlib
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from scenarios.model.formats import PixelFormat
from sim.execute.detail.journal import Journal
from sim.execute.detail.kernels.layout import PLANE
from sim.execute.detail.shades import as_png, range_of, shade
from sim.execute.kernels.state import PLANE_BYTES
from sim.execute.machine.memory import Memory
from sim.execute.parallel.threads import Background
from sim.execute.textures.channels import value_type
from sim.trace_detail import Picture, View
from sim.workload.arguments import Argument
from sim.workload.attachments import STORES
from sim.workload.model import ComputePass, Encoder, Workload
from sim.workload.passes import BlitPass, Copy, RenderPass, StandIn, TextureRegion
from sim.workload.schedule import Submission
from sim.workload.textures import TextureView

if TYPE_CHECKING:
    from sim.execute.render.attachments import Attachments, Placed

# A picture takes every so many texels, to stay within its share of the frame's pixels and within these.
_FRAME_PIXELS, _MOST_PIXELS, _LEAST_PIXELS = 48_000_000, 2048 * 1280, 256 * 256
_LARGE_FRAMES = 2  # later frames that differ share one frame's pixels
_MOST_SLICES = 6
_VALUES_WORTH_A_THREAD = 400_000

ComingView = Callable[[], View]  # it waits for its picture


class Camera:
    def __init__(self, workload: Workload, memory: Memory, journal: Journal) -> None:
        self._workload, self._memory, self._state = workload, memory, journal.state
        self._first_texture = workload.first_texture
        submissions = workload.schedule.submissions
        self._writes = sum(len(self._textures_written(each)) for each in submissions if each.frame == 0)
        self.frame = 0
        self._attached: list[tuple[str, Placed, NDArray[Any]]] = []
        self._planes = np.zeros(0, PLANE)
        self._pictures: dict[Hashable, Picture] = {}
        self.background = Background()

    def aim(self, render_pass: RenderPass, attachments: "Attachments", tile_size: tuple[int, int]) -> None:
        """Each tile of this pass is copied when it ends."""
        layers = min(render_pass.layers, _MOST_SLICES)
        step = self._step_for(render_pass.width, render_pass.height * layers)
        width, height = -(-render_pass.width // step), -(-render_pass.height // step)
        roles = {f"color[{index}]": placed for index, placed in attachments.colors.items()}
        for role, placed in (roles | {"depth": attachments.depth, "stencil": attachments.stencil}).items():
            if placed:
                pixel_format = placed.view.format
                values = np.zeros((_channels(pixel_format), layers, height, width), value_type(pixel_format))
                self._attached.append((role, placed, values))
        planes = [
            (placed.plane + channel * PLANE_BYTES, picture.ctypes.data)
            for _, placed, values in self._attached
            for channel, picture in enumerate(values)
        ]
        self._planes, state = np.array(planes, PLANE), self._state
        state["planes"], state["plane_count"] = self._planes.ctypes.data, len(planes)
        state["picture_width"], state["picture_height"], state["picture_step"] = width, height, step
        state["picture_layers"] = layers
        state["tile_width"], state["tile_height"] = tile_size

    def views(self, encoder: Encoder, submission: Submission) -> tuple[ComingView, ...]:
        """Of the encoder that has just ended. A stand-in changes no contents, and has none."""
        views, shown = list[ComingView](), set()
        for role, placed, values in self._attached:
            step, is_kept = int(self._state["picture_step"]), placed.attachment.store in STORES
            pictures = [self._picture(layer, placed.view.format, step) for layer in values.swapaxes(0, 1)]
            for view, is_stored in ((placed.view, is_kept), (placed.resolve, True)):
                if view:
                    name = role if view is placed.view else f"{role}.resolve"
                    views += (
                        self._view(view, name, layer, is_stored, each) for layer, each in enumerate(pictures)
                    )
                    shown.add(view.texture)
        self._attached, self._state["plane_count"] = [], 0
        written = dict.fromkeys(self._views_written(encoder))
        shown.update(view.texture for view in written)
        if not isinstance(encoder, StandIn):
            others = sorted(self._textures_written(submission) - shown)
            written.update(dict.fromkeys(map(self._memory.textures.whole, others)))
        return (*views, *(each for view in written for each in self._slices_of(view)))

    def _textures_written(self, submission: Submission) -> set[int]:
        count = len(self._workload.textures)
        return {index for each in submission.writes if 0 <= (index := each - self._first_texture) < count}

    def _views_written(self, encoder: Encoder) -> Iterator[TextureView]:
        calls: list[tuple[int | None, Sequence[Argument]]] = []
        if isinstance(encoder, ComputePass):
            calls = [(dispatch.pipeline, dispatch.arguments) for dispatch in encoder.dispatches]
        elif isinstance(encoder, RenderPass):
            calls = [(draw.fragment, draw.fragment_arguments) for draw in encoder.draws]
        elif isinstance(encoder, BlitPass):
            targets = (blit.destination for blit in encoder.commands if isinstance(blit, Copy))
            yield from (target.view for target in targets if isinstance(target, TextureRegion))
        for pipeline, arguments in calls:
            if pipeline is not None:
                written = sorted(self._workload.pipelines[pipeline].program.data_flow.written)
                yield from (view for index in written if isinstance(view := arguments[index], TextureView))

    def _slices_of(self, view: TextureView) -> Iterator[ComingView]:
        slices, _, height, width, _ = self._memory.textures.texels(view).shape
        step = self._step_for(width, height * min(slices, _MOST_SLICES))
        for index in np.linspace(0, slices - 1, min(slices, _MOST_SLICES)).astype(int).tolist():
            values = self._memory.textures.values(view, index, step).transpose(2, 0, 1)
            picture = self._picture(values[: _channels(view.format)], view.format, step)
            yield self._view(view, "written", index, True, picture)

    def _step_for(self, width: int, height: int) -> int:
        frames = 1 if self.frame < _LARGE_FRAMES else self._workload.frames
        pixels = min(max(_FRAME_PIXELS // max(self._writes * frames, 1), _LEAST_PIXELS), _MOST_PIXELS)
        return math.ceil(math.sqrt(width * height / pixels))

    def _picture(self, values: NDArray[Any], pixel_format: PixelFormat, step: int) -> Callable[[], Picture]:
        job = partial(self._develop, values, pixel_format, step)
        return self.background.start(job, values.size >= _VALUES_WORTH_A_THREAD)

    def _develop(self, values: NDArray[Any], pixel_format: PixelFormat, step: int) -> Picture:
        scale = range_of(values, pixel_format)
        shades = shade(values, *scale)
        key = hashlib.sha256(shades.data).digest(), shades.shape, step, scale
        if key not in self._pictures:
            # Another thread may have made it meanwhile.
            self._pictures.setdefault(
                key, Picture(as_png(shades), shades.shape[2], shades.shape[1], step, *scale)
            )
        return self._pictures[key]

    def _view(
        self, view: TextureView, role: str, index: int, is_stored: bool, picture: Callable[[], Picture]
    ) -> ComingView:
        name = self._workload.textures[view.texture].name
        return lambda: View(name, role, view.first_level, view.first_slice + index, is_stored, picture())


def _channels(pixel_format: PixelFormat) -> int:
    """Alpha is left out: it seldom means opacity, and a viewer would hide the pixel."""
    return min(pixel_format.channels, 3)
