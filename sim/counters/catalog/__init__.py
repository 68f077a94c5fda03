"""The counter catalogue: each counter's name, unit and formula, declared once."""

from dataclasses import replace

from sim.counters.catalog import fragments, geometry, limiters, memory, rays, shaders, stages, textures

_GROUPS = {
    "overall": shaders.OVERALL,
    "limiters": limiters.LIMITERS,
    "compute": shaders.COMPUTE,
    "vertices": geometry.VERTICES,
    "primitives": geometry.PRIMITIVES,
    "fragments": fragments.FRAGMENTS,
    "attachments": fragments.ATTACHMENTS,
    "textures": textures.TEXTURES,
    "caches": memory.CACHES,
    "bandwidth": memory.BANDWIDTH,
    "tile shaders": stages.TILE_SHADERS,
    "mesh shaders": stages.MESH_SHADERS,
    "rays": rays.RAYS,
}

CATALOG = tuple(replace(entry, group=group) for group, entries in _GROUPS.items() for entry in entries)
MODELLED = tuple(entry for entry in CATALOG if entry.is_modelled)
LIMITERS = tuple(entry.counter for entry in MODELLED if entry.counter.endswith("_limiter"))
