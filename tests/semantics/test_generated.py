"""Seeded random shaders against an independent evaluation. TILESIM_TEST_SEEDS=100 tries more of them."""

import os

import numpy as np
import pytest

from tests.semantics import control_cases, float_cases, integer_cases
from tests.support import run_kernel

seeds = pytest.mark.parametrize("seed", range(int(os.environ.get("TILESIM_TEST_SEEDS", "3"))))


def run(source, inputs, expected, fast_math=True):
    arguments = {"in": inputs.reshape(-1), "out": np.zeros(expected.size, expected.dtype)}
    threads = expected.shape[1]
    return run_kernel(source, arguments, threads, threads, fast_math=fast_math)["out"].reshape(expected.shape)


def check(texts, actual, expected):
    for text, found, wanted in zip(texts, actual, expected, strict=True):
        np.testing.assert_array_equal(found, wanted, err_msg=text)


@seeds
def test_integer_expressions(seed):
    source, inputs, texts, expected = integer_cases.generate(seed, 80)
    check(texts, run(source, inputs, expected), expected)


@seeds
def test_float_expressions(seed):
    source, inputs, texts, expected = float_cases.generate(seed, 80, fast_math=False)
    actual = run(source, inputs, expected, fast_math=False)
    check(texts, actual, expected)
    check(texts, np.signbit(actual) & (expected == 0), np.signbit(expected) & (expected == 0))


@seeds
def test_float_expressions_under_fast_math(seed):
    source, inputs, texts, expected = float_cases.generate(seed, 80, fast_math=True)
    check(texts, run(source, inputs, expected), expected)


@seeds
@pytest.mark.parametrize("meets", [False, True], ids=["alone", "with_simd_sums"])
def test_control_flow(seed, meets):
    source, inputs, texts, expected = control_cases.generate(seed, 6, meets)
    check(texts, run(source, inputs, expected), expected)
