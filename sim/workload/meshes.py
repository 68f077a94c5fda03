"""A draw of mesh threadgroups, checked against its object and mesh functions."""

from collections.abc import Sequence

from scenarios.model import scenario as written
from sim.errors import MetalLimitError
from sim.workload.arguments import Argument
from sim.workload.limits import MAX_PAYLOAD_BYTES, check_threadgroup
from sim.workload.model import Pipeline
from sim.workload.passes import MeshGrid, ObjectStage


def bind_mesh_grid(
    source: written.Draw,
    positions: Sequence[int],
    stages: Sequence[Pipeline],
    arguments: Sequence[tuple[Argument, ...]],
) -> MeshGrid:
    """The sequences are of the object stage, if any, and then the mesh stage. Raises ValueError."""
    grid, where, mesh = source.mesh, f"{source.place}: draw '{source.label}'", stages[-1].signature
    assert grid is not None
    if grid.object_threadgroup is None:
        if mesh.payload_bytes:
            raise ValueError(
                f"{mesh.name} ({mesh.location}) takes a payload, but there is no object function"
            )
        check_threadgroup(where, grid.threads, grid.mesh_threadgroup, stages[0], arguments[0])
        return MeshGrid(grid.threads, grid.mesh_threadgroup, None)

    check_threadgroup(where, grid.threads, grid.object_threadgroup, stages[0], arguments[0])
    check_threadgroup(where, grid.mesh_threadgroup, grid.mesh_threadgroup, stages[1], arguments[1])
    payload_bytes = source.pipeline.payload_bytes or stages[0].signature.payload_bytes
    if payload_bytes > MAX_PAYLOAD_BYTES:
        raise MetalLimitError(
            f"{where}: the payload of {stages[0].signature.name} ({stages[0].signature.location}) has "
            f"{payload_bytes:,} bytes; Metal's limit is {MAX_PAYLOAD_BYTES:,}"
        )
    for signature in (stage.signature for stage in stages):
        if signature.payload_bytes > payload_bytes:
            raise ValueError(
                f"{signature.name} ({signature.location}) takes a payload of {signature.payload_bytes:,} "
                f"bytes, but the pipeline's has {payload_bytes:,}"
            )
    objects = ObjectStage(positions[0], arguments[0], grid.object_threadgroup, payload_bytes)
    return MeshGrid(grid.threads, grid.mesh_threadgroup, objects)
