"""Traces rays with the kernels of rays.metal, and by testing every ray against every triangle."""

from pathlib import Path

import numpy as np

from scenarios.files.load import load_scenario
from sim.execute import execute
from sim.workload import prepare
from tests.support import dispatch

SHADER = Path(__file__).with_name("rays.metal")
SETTINGS = {"mask": 255} | dict.fromkeys(
    ("any", "winding", "cull", "opacity", "opacity_cull", "geometry_cull"), 0
)
_LIBRARIES = {}


def prepared(structures, encoders, **more):
    scenario = {"shaders": [str(SHADER)], "acceleration_structures": structures}
    return prepare(load_scenario(scenario | {"command_buffers": [{"encoders": encoders}]} | more), _LIBRARIES)


def tracing(structures, rays, function="flat", settings=None, buffers=None, **more):
    """The structure called `world` is the one that is bound."""
    bind = {name: name for name in ("world", "rays", "hits")}
    if function != "flat":
        bind["settings"] = SETTINGS | (settings or {})
    own = {"rays": {"type": "Ray", "values": rays.astype("f4")}, "hits": {"type": "Hit", "count": len(rays)}}
    encoder = {"compute": "trace", "dispatches": [dispatch(bind, len(rays), 64, function)]}
    return prepared(structures, [encoder], buffers=own | (buffers or {}), **more)


def hits_of(*arguments, **more):
    return execute(tracing(*arguments, **more), exact=True, keep=("hits",)).outputs["hits"]


def rays_from(origins, directions, near=0, far=np.inf):
    origins, directions = np.broadcast_arrays(np.atleast_2d(origins), np.atleast_2d(directions))
    limits = (np.broadcast_to(limit, len(origins)) for limit in (near, far))
    return np.column_stack([origins, directions, *limits]).astype("f4")


def random_rays(count, seed=0):
    """From outside the unit cube, and from inside it."""
    random = np.random.default_rng(seed)
    origins = random.uniform(-3, 3, (count, 3))
    return rays_from(origins, random.uniform(-1, 1, (count, 3)) - origins)


def soup(count, size=0.3, seed=1):
    random = np.random.default_rng(seed)
    return (random.uniform(-1, 1, (count, 1, 3)) + random.uniform(-size, size, (count, 3, 3))).astype("f4")


def of_triangles(triangles, **keys):
    return {"geometry": [{"vertices": triangles.reshape(-1, 3), **keys}]}


def meetings(rays, triangles):
    """[ray, triangle] of distance (infinite for a miss), u, v, and whether it is seen anticlockwise."""
    rays, triangles = rays.astype(float)[:, None], triangles.astype(float)
    first, second = (triangles[:, corner] - triangles[:, 0] for corner in (1, 2))
    # origin + t direction = a + u (b - a) + v (c - a)
    system = np.stack(np.broadcast_arrays(-rays[..., 3:6], first, second), axis=-1)
    t, u, v = np.moveaxis(
        np.linalg.solve(system, (rays[..., :3] - triangles[:, 0])[..., None])[..., 0], -1, 0
    )
    is_hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (t >= rays[..., 6]) & (t <= rays[..., 7])
    return np.where(is_hit, t, np.inf), u, v, np.linalg.det(system) > 0
