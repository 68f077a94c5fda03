import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.files.expressions import evaluate, infer, interpolate

SCOPE = {"n": 100, "scale": 0.5, "kernel": "blur", "fast": True, "in": 3}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$n * $n + 1", 10001),
        ("-2 ** 2", -4),
        ("2 ** -1", 0.5),
        ("$n // 8 % 5", 2),
        ("$n / 8", 12.5),
        ("ceil_div($n, 16)", 7),
        ("max(1, min($n, 64), 2) * ${scale}", 32.0),
        ("$in + $fast", 4),
        ("(1 +\n 2)", 3),
    ],
)
def test_arithmetic(text, value):
    assert repr(evaluate(text, SCOPE)) == repr(value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("$scael", "unknown parameter 'scael'; did you mean 'scale'"),
        ("n * 2", r"did you mean '\$n'"),
        ("$kernel + 1", r"\$kernel is the text 'blur'"),
        ("ceildiv(1, 2)", "did you mean 'ceil_div'"),
        ("ceil_div(1)", "takes two numbers"),
        ("1 / ($n - 100)", "divides by zero"),
        ("9 ** 9 ** 9", "too large"),
        ("2 ** 100 * 2 ** 100", "too large"),
        ("1e308 * 10", "too large"),
        ("(-1) ** 0.5", "no real value"),
        ("2 ^ 3", r"numbers take .*\*\*"),
        ("len('a')", "expected a number"),
        ("$n.real", "expected a number"),
        ("1if 1else 2", "expected a number"),
        pytest.param("1+" * 600 + "1", "more than 1,000 characters", id="length"),
        pytest.param("-" * 500 + "1", "more than 200 terms", id="depth"),
    ],
)
def test_refusals(text, message, recwarn):
    with pytest.raises(ValueError, match=message):
        evaluate(text, SCOPE)
    assert not recwarn.list


def test_text():
    assert interpolate("${kernel}_$n-$fast costs $$5 or $6", SCOPE) == "blur_100-true costs $5 or $6"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("True", True),
        ("$fast", True),
        ("4 * 4", 16),
        ("a-b", "a-b"),
        ("$kernel", "blur"),
        ("x_$n.npy", "x_100.npy"),
    ],
)
def test_inferred_types(text, value):
    assert repr(infer(text, SCOPE)) == repr(value)


PIECES = [*"+-*/%(),. 019e$j", "**", "//", "$n", "$scale", "$kernel", "min(", "ceil_div(", "1e308", "not "]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_a_number_or_refused(text):
    with contextlib.suppress(ValueError):
        assert isinstance(evaluate(text, SCOPE), int | float)
