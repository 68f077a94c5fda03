"""Samples, gathers and reads texels, and loads attachments, a quad at a time.

A bilinear pass takes longer on wider texels, and on lanes that lie far apart, even if they all hit. On an M1
a miss costs only its traffic (azhirnov/as-en). An M5 Max overlaps one miss for each quad with its work, and
stops for the others (yabanana/phosphor, one measurement). Its cache is looked up together with the L1.
"""

import numpy as np

from hwmodels.activity import Activity, Count, Unit
from hwmodels.block import Block, Flow, Limiter, Price, Reals, Stretches, Tallies
from hwmodels.chip import Chip
from hwmodels.jit import kernel
from hwmodels.memory.requests import (
    Amounts,
    Traffic,
)
from hwmodels.operations import OperationClass

_FILTERED = ("texture_passes", "texture_passes_64", "texture_passes_128")


def quads_of(tallies: Tallies) -> Reals:
    return np.asarray(sum(tallies[name] for name in (*_FILTERED, "texture_read_quads")), np.float64)


def miss_ps(chip: Chip) -> float:
    return chip.texture_miss_cycles * chip.cycle_ps


@kernel
def stall_ps(each_miss_ps: float, traffic: Amounts, quads: float) -> float:
    return float(max(traffic[Traffic.TEXTURE_MISSES.value] - quads, 0.0) * each_miss_ps) if quads else 0.0


def _price_instructions(chip: Chip, prices: Reals) -> None:
    prices[OperationClass.TEXTURE_READ, Price.LATENCY_CYCLES] = chip.texture_latency_cycles


def _add_cycles(chip: Chip, stretches: Stretches, cycles: Reals) -> None:
    tallies = stretches.tallies
    cycles[:, Unit.TEXTURE] += (
        (tallies["texture_passes"] + tallies["texture_read_quads"]) * chip.texture_quad_cycles
        + tallies["texture_passes_64"] * chip.texture_quad_64_cycles
        + tallies["texture_passes_128"] * chip.texture_quad_128_cycles
        + tallies["texture_scattered_cells"] * chip.texture_cell_cycles
    )


def _count(chip: Chip, flow: Flow) -> dict[Count, Reals]:
    return {
        Count.TEXTURE_READ_LINES: flow.lines[:, Traffic.TEXTURE_READS],
        Count.TEXTURE_MISS_LINES: flow.lines[:, Traffic.TEXTURE_MISSES],
    }


BLOCK = Block(
    {
        Unit.TEXTURE: Limiter(
            "Texture Read",
            "the texture units, which also load attachments, are",
            (OperationClass.TEXTURE_READ,),
        )
    },
    activities={Activity.FILTERING: (Unit.TEXTURE, *_FILTERED)},
    price_instructions=_price_instructions,
    add_cycles=_add_cycles,
    counts=_count,
)
