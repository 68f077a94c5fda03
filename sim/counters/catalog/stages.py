"""Tile, object and mesh functions. Their instructions count among those of the stage that they run in."""

from sim.counters.catalog.terms import ratio, statistics, tallies, total
from sim.trace import Statistic, Tally

_S = Statistic
_MESHES, _CULLED = statistics(_S.MESH_THREADGROUPS), statistics(_S.CULLED_BY_MESH)

TILE_SHADERS = [
    total("*Tile Invocations", "Threads that tile dispatches ran", statistics(_S.TILE_INVOCATIONS)),
    total(
        "*Raster Order Waits",
        "SIMD groups of fragments that came after another on a sample, in a raster order group",
        statistics(_S.ORDERED_WAITS),
    ),
    total(
        "*Raster Order Turns",
        "The longest line of such SIMD groups in a tile, summed over the tiles",
        tallies(Tally.ORDERED_TURNS),
    ),
]
MESH_SHADERS = [
    total("*Object Invocations", "Threads that object functions ran", statistics(_S.OBJECT_INVOCATIONS)),
    total("*Object Threadgroups", "Their threadgroups", statistics(_S.OBJECT_THREADGROUPS)),
    total("*Mesh Invocations", "Threads that mesh functions ran", statistics(_S.MESH_INVOCATIONS)),
    total("*Mesh Threadgroups", "Their threadgroups, each of which gives one mesh", _MESHES),
    ratio(
        "*Meshes per Object Threadgroup",
        "The mean size of a mesh grid, empty ones included",
        _MESHES,
        statistics(_S.OBJECT_THREADGROUPS),
    ),
    total("*Mesh Primitives Culled", "By `[[primitive_culled]]`, before they are assembled", _CULLED),
]
