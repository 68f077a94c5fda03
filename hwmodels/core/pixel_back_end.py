"""Writes texels, for shaders and for store actions, a quad at a time.

Its rate is fitted to published fill rates. Compressing costs no time, and only lessens the bytes.
"""

from hwmodels.activity import Unit
from hwmodels.block import Block, Limiter, Reals, Stretches
from hwmodels.chip import Chip
from hwmodels.operations import OperationClass


def _add_cycles(chip: Chip, stretches: Stretches, cycles: Reals) -> None:
    cycles[:, Unit.PIXEL_BACK_END] += stretches.tallies["texture_write_quads"] * chip.pixel_write_quad_cycles


BLOCK = Block(
    {
        Unit.PIXEL_BACK_END: Limiter(
            "Texture Write",
            "the pixel back ends, which also store attachments, are",
            (OperationClass.TEXTURE_WRITE,),
        )
    },
    add_cycles=_add_cycles,
)
