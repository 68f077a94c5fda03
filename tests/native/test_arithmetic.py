"""Native code has the interpreter's bits, for awkward values too. Estimates have the host library's."""

import math
import os
import random
from functools import partial

import numpy as np
import pytest
from llvmlite import ir

from sim.compiler.opcodes import Comparison, Number, Opcode
from sim.execute.kernels.meanings import FORM_WORDS, MEANINGS, Form, Operands
from sim.execute.kernels.vectors import I32, Vector
from sim.execute.machine import interleaving
from sim.execute.machine.encoding import encode
from sim.execute.native.heat import NATIVE_VARIABLE
from tests.native.bare import END, operation, program_of, run_blocks
from tests.semantics.float_cases import flushed

FLOATS = np.float32([0, 1, 0.5, 1.5, 2.5, 1e-40, 65520, 2**31, 2**32, 2**63, 2**64, 3e38]).view(np.uint32)
NUMBERS = np.uint32([*FLOATS, *FLOATS | 1 << 31, 1, 2, 31, 32, 0x3C00, 0x8000, 0x7BFF])
NON_NUMBERS = np.uint32(
    [0x7F800000, 0xFF800000, 0x7FC00001, 0xFFC00002, 0x7F800003, 0x7E01, 0xFD02, 0xFFFFFFFF]
)
# Registers. Results go to the first two kinds, and only the first outlast the program.
KEPT, PASSING = {32: range(8), 64: range(8, 16, 2)}, {32: range(16, 20), 64: range(20, 24, 2)}
INPUTS, CONSTANTS = {32: range(24, 32), 64: range(32, 40, 2)}, range(40, 46)


def widths_of(form):
    """Of the registers that it reads, and then of the one that it writes."""
    builder = ir.IRBuilder(
        ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), []), "f").append_basic_block()
    )
    widths = {}

    def read(position, element):
        widths[position] = max(element.bits, 32)
        return Vector.splat(builder, 0, element)

    value = MEANINGS[form.opcode](Operands(form, read, lambda _: read(-1, I32)))
    return [widths[position] for position in range(form.opcode.shape.sources)], max(value.element.bits, 32)


def random_program(rng, forms):
    """Some lanes skip its second block."""
    written = {bits: [*KEPT[bits], *INPUTS[bits], *(CONSTANTS if bits == 32 else ())] for bits in KEPT}
    body = []
    for form in forms:
        source_bits, bits = widths_of(form)
        sources = tuple(rng.choice(rng.choice([written[each], written[each][-2:]])) for each in source_bits)
        named = {"number": form.number, "index_is_signed": form.number, "predicate": form.predicate}
        immediates = tuple(named.get(name, rng.randint(1, 31)) for name in form.opcode.shape.immediates)
        written[bits].append(rng.choice([*KEPT[bits], *PASSING[bits]]))
        body.append(operation(form.opcode, (written[bits][-1],), sources, immediates))
    # What is read before it is written counts as an input of the next SIMD group.
    start = [
        operation(Opcode.MOVE if bits == 32 else Opcode.MOVE_64, (each,), (each,))
        for bits in KEPT
        for each in KEPT[bits]
    ]
    branch = operation(Opcode.BRANCH, (), tuple(INPUTS[32][:2]), (Comparison.EQUAL, Number.UNSIGNED, 2, 1))
    return [[*start, branch], [*body, operation(Opcode.JUMP, immediates=(2,))], [END]]


def random_registers(seed):
    """SIMD groups range from tame to wild, since a NaN in any lane hands its group to the interpreter."""
    rng, shape = np.random.default_rng(seed), (128, CONSTANTS.stop, 32)
    tame = rng.uniform(0.5, 4, shape).astype(np.float32).view(np.uint32) & ~np.uint32(0xC000)
    wildness = np.geomspace(0.001, 1, shape[0])[:, None, None]
    wild = rng.choice(np.concatenate([NUMBERS, NON_NUMBERS, rng.integers(0, 2**32, 8, np.uint32)]), shape)
    return np.where(rng.random(shape) < wildness, wild, tame)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TILESIM_TEST_SEEDS", "1"))))
def test_every_form_in_random_company(seed, both_ways):
    rng = random.Random(seed)
    forms = [form for form in FORM_WORDS if form.opcode is not Opcode.BRANCH]
    forms += rng.choices([form for form in forms if form.opcode.name.startswith(("F32", "F16"))], k=60)
    rng.shuffle(forms)
    registers = random_registers(seed)
    for first in range(0, len(forms), 12):
        blocks = random_program(rng, forms[first : first + 12])
        constants = [(register, int(rng.choice([*NUMBERS, *NON_NUMBERS])), 32) for register in CONSTANTS]
        interpreted, compiled = both_ways(partial(run_blocks, blocks, registers, constants))
        kept = slice(KEPT[64].stop)
        np.testing.assert_array_equal(
            compiled[:, kept], interpreted[:, kept], err_msg=str(forms[first:][:12])
        )


def _random_forms(rng, count):
    return rng.choices([form for form in FORM_WORDS if form.opcode is not Opcode.BRANCH], k=count)


@pytest.mark.parametrize("seed", range(4 * int(os.environ.get("TILESIM_TEST_SEEDS", "1"))))
def test_a_loop_whose_lanes_part_keeps_its_registers_over_many_turns(seed, both_ways):
    rng, trips, one = random.Random(seed), INPUTS[32][-1], CONSTANTS[0]
    head, body, _ = random_program(rng, _random_forms(rng, 12))
    again = operation(Opcode.BRANCH, (), (one, trips), (Comparison.LESS, Number.UNSIGNED, 0, 3))
    blocks = [head, body, [operation(Opcode.SUBTRACT, (trips,), (trips, one)), again], [END]]
    assert encode(program_of(blocks, CONSTANTS.stop)).native._listing.plain_loops(128) == [range(3)]
    registers = random_registers(seed)
    registers[:, trips] = np.random.default_rng(seed).integers(1, 40, (len(registers), 32))
    registers[:, INPUTS[32][0], ::3] = registers[:, INPUTS[32][1], ::3]
    interpreted, compiled = both_ways(partial(run_blocks, blocks, registers[::4], [(one, 1, 32)]))
    np.testing.assert_array_equal(compiled[:, : KEPT[64].stop], interpreted[:, : KEPT[64].stop])


@pytest.mark.parametrize("seed", range(2 * int(os.environ.get("TILESIM_TEST_SEEDS", "1"))))
def test_interleaving_changes_no_register(seed, both_ways, monkeypatch):
    rng, registers = random.Random(seed), random_registers(seed)
    forms = [form for form in _random_forms(rng, 150) if form.opcode in interleaving.ARITHMETIC]
    blocks = random_program(rng, [*forms[:60], Form(Opcode.ADD_64), *forms[60:]])
    registers[:, INPUTS[32][0], ::3] = registers[:, INPUTS[32][1], ::3]
    monkeypatch.setattr(interleaving, "_SHORTEST_RUN", 2)
    assert encode(program_of(blocks, CONSTANTS.stop)).native._listing.scratch
    interpreted, compiled = both_ways(partial(run_blocks, blocks, registers))
    monkeypatch.setattr(interleaving, "_SHORTEST_RUN", math.inf)
    monkeypatch.setenv(NATIVE_VARIABLE, "never")
    expected = run_blocks(blocks, registers)
    np.testing.assert_array_equal(interpreted, expected)
    np.testing.assert_array_equal(compiled[:, : KEPT[64].stop], expected[:, : KEPT[64].stop])


def test_a_nan_keeps_its_bits_where_llvm_would_fold_it(both_ways):
    registers = np.full((1, 3, 32), 0x7F800001, np.uint32)  # signalling
    blocks = [[operation(Opcode.F32_MULTIPLY, (0,), (0, 1)), END]]
    for after in both_ways(partial(run_blocks, blocks, registers, [(1, 0x3F800000, 32)])):
        assert (after[0, 0] == 0x7FC00001).all()


def test_a_subnormal_is_flushed_where_llvm_would_fold_it(both_ways):
    blocks = [[operation(Opcode.F32_MULTIPLY, (0,), (0, 1)), END]]
    for after in both_ways(
        partial(run_blocks, blocks, np.ones((1, 3, 32), np.uint32), [(1, 0x3F800000, 32)])
    ):
        assert not after[0, 0].any()


def test_a_subnormal_is_flushed_by_a_one_that_was_copied(both_ways):
    blocks = [[operation(Opcode.MOVE, (2,), (1,)), operation(Opcode.F32_MULTIPLY, (0,), (0, 2)), END]]
    for after in both_ways(
        partial(run_blocks, blocks, np.ones((1, 3, 32), np.uint32), [(1, 0x3F800000, 32)])
    ):
        assert not after[0, 0].any()


def test_lanes_share_a_result_only_if_all_their_sources_agree():
    x, y = np.float32([2, 2, 3, 2] * 8), np.float32([5, 4, 5, 5] * 8)
    registers = np.stack([x, y])[None].view(np.uint32)
    after = run_blocks([[operation(Opcode.PRECISE_POW, (0,), (0, 1)), END]], registers)
    assert after[0, 0].view(np.float32).tolist() == [32, 16, 243, 32] * 8


@pytest.mark.parametrize(
    ("opcode", "function"),
    [
        (Opcode.EXP2, np.exp2),
        (Opcode.PRECISE_EXP, np.exp),
        (Opcode.PRECISE_EXP10, lambda x: 10**x),
        (Opcode.LOG2, np.log2),
        (Opcode.PRECISE_LOG, np.log),
        (Opcode.PRECISE_LOG10, np.log10),
        (Opcode.FAST_SIN, np.sin),
        (Opcode.PRECISE_COS, np.cos),
    ],
)
def test_estimates_round_as_doubles_do(opcode, function):
    rng, count = np.random.default_rng(0), 1 << 14
    anything = np.concatenate([NUMBERS, NON_NUMBERS, rng.integers(0, 2**32, count, np.uint32)])[:count]
    usual = [rng.uniform(-160, 160, count), 1 + rng.normal(0, 1e-5, count), np.arange(count) * math.pi / 2]
    inputs = np.concatenate([anything.view(np.float32), *np.float32(usual)]).reshape(-1, 1, 32)
    found = run_blocks([[operation(opcode, (0,), (0,)), END]], inputs.view(np.uint32)).view(np.float32)
    with np.errstate(all="ignore"):
        expected = flushed(function(flushed(inputs).astype(np.float64)).astype(np.float32))
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(np.signbit(found[found == 0]), np.signbit(expected[found == 0]))
