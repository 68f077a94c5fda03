"""Every opcode has a meaning, and one that has none is an error."""

import numba
import numpy as np
import pytest

from sim.compiler import opcodes
from sim.compiler.opcodes import Opcode
from sim.errors import ExecutionError
from sim.execute.kernels.maths import run_maths
from sim.execute.kernels.meanings import MEANINGS
from sim.execute.native.heat import NATIVE_VARIABLE
from sim.trace import ACCESS_OF
from tests.native.bare import END, operation, run_blocks

ONES = np.ones((1, 2, 32), np.float32).view(np.uint32)


@pytest.mark.parametrize("native", ["never", "always"])
def test_an_opcode_with_no_meaning_is_an_error(monkeypatch, native):
    monkeypatch.setenv(NATIVE_VARIABLE, native)
    monkeypatch.delitem(MEANINGS, Opcode.ROUND)
    with pytest.raises(ExecutionError, match=r"test:1: .* has no meaning for the opcode ROUND"):
        run_blocks([[operation(Opcode.ROUND, (0,), (0,)), END]], ONES)


def test_the_maths_library_computes_its_own_opcodes_and_no_other():
    run = numba.njit(lambda opcode, place: run_maths(opcode, place, place, place, 1))
    row = np.ones(32, np.float32)
    assert {opcode for opcode in Opcode if run(opcode.value, row.ctypes.data)} == opcodes.MATHS_LIBRARY


def test_each_opcode_goes_to_exactly_one_kernel():
    by_name = {Opcode.DISCARD, Opcode.DIVIDE_64, Opcode.REMAINDER_64}
    moves = {Opcode.STAGE_INPUT, Opcode.STAGE_OUTPUT}
    kinds = (opcodes.CONTROL, opcodes.ACCESSES, opcodes.TEXTURE_OPERATIONS, opcodes.ACROSS_LANES)
    routed = [each for kind in (*kinds, opcodes.MATHS_LIBRARY, MEANINGS, by_name, moves) for each in kind]
    assert sorted(routed) == list(Opcode)
    assert ACCESS_OF.keys() == opcodes.ACCESSES | opcodes.TEXTURE_ACCESSES
