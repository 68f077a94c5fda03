"""What starts threadgroups, batches of vertices and tiles on a core.

A threadgroup starts whole. A tile or a batch starts its SIMD groups as it goes. One launcher hands out the
tiles of the whole chip, so they queue for it first. The rates are from Jianwen-Ding/AGX-Performance-Simulator
(M2 Max), and some are fitted.
"""

from hwmodels.activity import Unit
from hwmodels.block import Block, Limiter
from hwmodels.chip import PS_PER_NS, Chip


def launch_ps(chip: Chip, launcher: Unit, simdgroups: int) -> int:
    """Before a workgroup's first stretch."""
    together = simdgroups if launcher is Unit.COMPUTE_LAUNCH else 1
    return round(PS_PER_NS * max(chip.threadgroup_launch_ns, together * chip.simdgroup_launch_ns))


def tile_launch_ps(chip: Chip, launcher: Unit) -> int:
    return round(PS_PER_NS * chip.tile_launch_ns) if launcher is Unit.FRAGMENT_LAUNCH else 0


def simdgroup_ps(chip: Chip, launcher: Unit) -> float:
    """For each SIMD group of a tile or a batch."""
    return PS_PER_NS * (
        chip.fragment_launch_ns if launcher is Unit.FRAGMENT_LAUNCH else chip.simdgroup_launch_ns
    )


BLOCK = Block(
    {
        Unit.COMPUTE_LAUNCH: Limiter("Compute Shader Launch", "the cores' threadgroup launchers are"),
        Unit.VERTEX_LAUNCH: Limiter("Vertex Shader Launch", "the cores' vertex launchers are"),
        Unit.FRAGMENT_LAUNCH: Limiter("Fragment Shader Launch", "the cores' tile and fragment launchers are"),
        Unit.TILE_LAUNCH: Limiter("*Tile Launch", "the chip's one launcher of tiles is"),
    }
)
