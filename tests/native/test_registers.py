"""Native code leaves out a write only if nothing could see it."""

from functools import partial

import numpy as np
import pytest

from sim.compiler.opcodes import Comparison, Number, Opcode, Shuffle
from sim.execute.machine.encoding import encode
from sim.execute.native import Listing
from tests.native.bare import END, operation, program_of, run_blocks


def test_a_shuffle_reads_what_a_lane_that_has_left_never_used(both_ways):
    parity, one, shuffled, out = range(4)
    blocks = [
        [
            operation(Opcode.MOVE, (out,), (out,)),
            operation(Opcode.BRANCH, (), (parity, one), (Comparison.EQUAL, Number.UNSIGNED, 1, 2)),
        ],
        [operation(Opcode.ADD, (shuffled,), (one, one)), END],
        [
            operation(Opcode.MOVE, (shuffled,), (one,)),
            operation(Opcode.SHUFFLE, (out,), (shuffled, one), (Shuffle.XOR, 32)),
            END,
        ],
    ]
    registers = np.zeros((1, 4, 32), np.uint32)
    registers[0, parity, 1::2] = 1
    for after in both_ways(partial(run_blocks, blocks, registers, [(one, 1, 32)])):
        assert after[0, out].tolist() == [2, 0] * 16


@pytest.mark.parametrize("has_helpers", [False, True])
def test_a_helper_that_skips_a_load_keeps_what_was_there(has_helpers):
    blocks = [[operation(Opcode.MOVE, (0,), (1,)), operation(Opcode.LOAD, (0,), (2, 1), (4, 0, 0, 4)), END]]
    encoding = encode(program_of(blocks, 4))
    listing = Listing(encoding.program, blocks, encoding.code, encoding.rows, has_helpers)
    assert listing.needed_registers()[0][1] & 1 == has_helpers
