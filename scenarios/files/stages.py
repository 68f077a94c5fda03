"""The keys of tile dispatches, and those that make a draw one of mesh threadgroups."""

from scenarios.files.expressions import Scope
from scenarios.files.fields import Dimensions, Keys, Nested, Text
from scenarios.files.syntax import Repeatable, keys_of
from scenarios.files.values import read_constants
from scenarios.files.yaml import Node
from scenarios.model.scenario import MeshGrid, RenderPipeline, TileDispatch

_ONLY_WITH_VERTICES = (
    *("primitive", "vertices", "first_vertex", "indices", "base_vertex", "instances", "base_instance"),
    *("patches", "first_patch", "tessellation", "vertex_bind"),
)


class TileDispatchKeys(Repeatable):
    tile: Text
    label: Text | None = None
    threads_per_tile: Dimensions | None = None
    constants: Nested = None
    bind: Nested = None


class MeshGridKeys(Keys):
    threads: Dimensions | None = None
    threadgroups: Dimensions | None = None
    object_threadgroup: Dimensions | None = None
    mesh_threadgroup: Dimensions | None = None
    object_bind: Nested = None
    mesh_bind: Nested = None

    @property
    def has_mesh_keys(self) -> bool:
        return not self.model_fields_set.isdisjoint(keys_of(MeshGridKeys))


def read_unbound_tile_dispatch(node: Node, scope: Scope) -> TileDispatch:
    keys = node.validate(TileDispatchKeys, scope)
    constants = read_constants(node["constants"], scope)
    return TileDispatch(keys.label or keys.tile, keys.tile, constants, keys.threads_per_tile, (), node.place)


def read_mesh_grid(
    node: Node, keys: MeshGridKeys, pipeline: RenderPipeline, is_indirect: bool
) -> MeshGrid | None:
    """None unless the pipeline has a mesh function. An indirect grid has one threadgroup, until it runs."""
    kind = "mesh" if pipeline.is_mesh else "vertex"
    for key in _ONLY_WITH_VERTICES if pipeline.is_mesh else keys_of(MeshGridKeys):
        if key in keys.model_fields_set:
            raise node[key].error(f"'{pipeline.label}' has a {kind} function, so its draws take no `{key}`")
    if not pipeline.is_mesh:
        return None
    if (keys.threads is not None) + (keys.threadgroups is not None) + is_indirect != 1:
        raise node.error("give the grid's size as one of threads, threadgroups and indirect")
    if keys.mesh_threadgroup is None:
        raise node["mesh_threadgroup"].error("a value is required")
    if pipeline.object and keys.object_threadgroup is None:
        raise node["object_threadgroup"].error(
            "a value is required, since the pipeline has an object function"
        )
    # Metal takes an object threadgroup's size even with no object function, and ignores it.
    object_threadgroup = keys.object_threadgroup if pipeline.object else None
    (width, height, depth), (x, y, z) = (
        object_threadgroup or keys.mesh_threadgroup,
        keys.threadgroups or (1, 1, 1),
    )
    return MeshGrid(
        keys.threads or (x * width, y * height, z * depth), object_threadgroup, keys.mesh_threadgroup
    )
