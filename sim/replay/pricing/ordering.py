"""What raster order groups cost: SIMD groups that overlap run their ordered sections one after another."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hwmodels.chip import Chip
from sim.compiler.program import Program
from sim.replay.pricing.block_counts import BlockCounts, Reals
from sim.replay.pricing.programs import Prices, price_program
from sim.trace import Table


def ordered_chains(block_counts: BlockCounts, stretches: Table, chip: Chip) -> Reals:
    """[stretch, 2]: the cycles and the rounds of loads that each adds to its tile's longest line."""
    prices = {
        id(program): price_program(_ordered_section(program), chip) for program in block_counts.programs
    }

    def total(values_of: Callable[[Prices], Reals]) -> Reals:
        return block_counts.by_stretch(block_counts.of_blocks(lambda program: values_of(prices[id(program)])))

    sections = np.stack([total(lambda each: each.chain_cycles), total(lambda each: each.load_rounds)], axis=1)
    return np.asarray(
        sections * (stretches["ordered_turns"] / np.maximum(stretches["simdgroups"], 1))[:, None]
    )


def _ordered_section(program: Program) -> Program:
    blocks = (
        tuple(op if op.order_groups else replace(op, cost=()) for op in block) for block in program.blocks
    )
    return replace(program, blocks=tuple(blocks))
