"""The little that execution sees of a chip. Chips with equal profiles share one trace."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from hwmodels.chip import KIB, Chip
from scenarios.frozen import frozen

if TYPE_CHECKING:
    from sim.workload.model import CommandBuffer, Pipeline, Workload
    from sim.workload.passes import RenderPass


@frozen
class Profile:
    """Compute work sees nothing of the chip: even spills are worked out in replay."""

    tile_sizes: tuple[tuple[int, int], ...] = ()  # for each render pass of a frame, in the order written
    parameter_buffer_bytes: int = 0
    threadgroups_per_mesh_grid: int = 0  # if there is an object function
    pending_primitives: int = 0
    depth_feedback_quads: int = 0


def render_passes(command_buffers: Iterable["CommandBuffer"]) -> list["RenderPass"]:
    from sim.workload.passes import RenderPass

    return [each for buffer in command_buffers for each in buffer.encoders if isinstance(each, RenderPass)]


def profile_of(workload: "Workload", chip: Chip) -> Profile:
    return profile_for(workload.command_buffers, workload.pipelines, chip)


def profile_for(
    command_buffers: Sequence["CommandBuffer"], pipelines: Sequence["Pipeline"], chip: Chip
) -> Profile:
    """Raises MetalLimitError if the chip lacks a feature, or a pass's smallest tile does not fit it."""
    from sim.workload.features import check_features

    encoders = (encoder for buffer in command_buffers for encoder in buffer.encoders)
    check_features(encoders, pipelines, chip.name, chip.family)
    passes = render_passes(command_buffers)
    if not passes:
        return Profile()
    from sim.execute.render.tile_size import tile_size

    sizes = tuple(tile_size(render_pass, chip.tile_memory_kib * KIB) for render_pass in passes)
    has_objects = any(pipeline.signature.stage == "object" for pipeline in pipelines)
    return Profile(
        sizes,
        round(chip.parameter_buffer_mib * KIB * KIB),
        chip.threadgroups_per_mesh_grid * has_objects,
        chip.pending_primitives,
        chip.depth_feedback_quads,
    )
