"""tilesim's own limits: each refuses by name, and can be changed."""

import re
import sys
from pathlib import Path

import pytest

import tilesim
from scenarios.files.yaml import read_yaml
from scenarios.limits import Limit
from sim.errors import SimulationError
from sim.execute import execute
from tests.support import dispatch, floats, workload_of
from tilesim.errors import InputError


def prepared(declarations="", body="out[0] = 1;", count=64, threads=32, repeat=1):
    source = f"{declarations}\nkernel void main0(device float *out) {{ {body} }}"
    encoder = {"compute": "work", "dispatches": [dispatch({"out": "out"}, threads, repeat=repeat)]}
    return workload_of(source, {"out": floats(count)}, [encoder, encoder | {"compute": "more"}])


def doubling_macros(levels):
    return "#define A0 1+\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(levels))


@pytest.mark.parametrize(
    ("limit", "lowered", "work"),
    [
        (Limit.EXPRESSION_CHARACTERS, 10, {"count": "1 + 2 + 3 + 58"}),
        (Limit.EXPRESSION_TERMS, 3, {"count": "1 + 2 + 61"}),
        (Limit.ITEMS, 9, {"repeat": 10}),
        (Limit.SHADER_MIB, 1, {"declarations": "static_assert(" + " " * 2**20 + f'true, "{"x" * 2**20}");'}),
        (
            Limit.SHADER_CONSTANTS,
            99,
            {"declarations": "constant int T[100] = {1, 2};", "body": "*out = T[int(*out)];"},
        ),
        (Limit.SHADER_INSTRUCTIONS, 9, {"body": "out[0] = out[1] * out[2] + out[3] / out[4];"}),
        (Limit.RESOURCE_MIB, 1, {"count": 2**19}),
        (Limit.MEMORY_MIB, 1, {"count": 2**19}),
        (Limit.THREADGROUPS, 3, {"threads": 128}),
        (Limit.ENCODERS, 1, {}),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_work_is_refused_by_a_lower_limit_and_runs_under_the_default(
    monkeypatch, tmp_path, limit, lowered, work
):
    # What the compiler has already accepted is not compiled again, so each run has text of its own.
    work = work | {"declarations": f'{work.get("declarations", "")}\nstatic_assert(true, "{tmp_path}");'}
    with monkeypatch.context() as patch:
        patch.setenv(limit.variable, str(lowered))
        with pytest.raises(InputError, match=f"more than {lowered} .*{limit.variable} raises"):
            execute(prepared(**work))
    assert execute(prepared(**work)).trace.stages


def test_nesting_can_be_raised_as_far_as_its_ceiling(monkeypatch, tmp_path):
    (tmp_path / "deep.yaml").write_text("[" * 200 + "]" * 200)
    monkeypatch.setenv(Limit.NESTING.variable, "200")
    assert isinstance(read_yaml(tmp_path / "deep.yaml").value, list)


def test_a_table_of_a_billion_values_is_refused_before_it_is_made():
    with pytest.raises(SimulationError, match=r"test\.metal:2: .*more than 1,000,000 values in one constant"):
        prepared("constant int T[1 << 30] = {1};", "*out = T[int(*out)];")


def test_a_compile_that_would_never_end(monkeypatch):
    monkeypatch.setenv(Limit.COMPILE_SECONDS.variable, "1")
    with pytest.raises(SimulationError, match="more than 1 seconds for one step of compiling"):
        prepared(doubling_macros(60) + "#if A60 1\n#endif")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux bounds clang's memory")
def test_a_compile_that_would_fill_the_memory(monkeypatch):
    monkeypatch.setenv(Limit.COMPILE_MIB.variable, "300")
    with pytest.raises(SimulationError, match="more than 300 MiB of memory for compiling"):
        prepared("#define TWICE(x) x x\n" + "TWICE(" * 40 + "1" + ")" * 40)


@pytest.mark.parametrize("text", ["", "many", "0", "-5", "inf", "nan", "201"])
def test_a_limit_that_is_no_valid_number(monkeypatch, tmp_path, text):
    monkeypatch.setenv("TILESIM_MAX_NESTING", text)
    with pytest.raises(tilesim.InputError, match=f"MAX_NESTING must be a number from 1 to 200, not '{text}'"):
        tilesim.run("saxpy", out=tmp_path)


def test_a_misspelt_limit(monkeypatch, tmp_path):
    monkeypatch.setenv("TILESIM_MAX_INSTRUCTION", "1e9")
    with pytest.raises(tilesim.InputError, match="did you mean 'TILESIM_MAX_INSTRUCTIONS'"):
        tilesim.run("saxpy", out=tmp_path)


def test_the_manual_lists_each_limit_with_its_default():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    expected = {limit.variable: f"{limit.default:,}" for limit in Limit}
    expected[Limit.MEMORY_MIB.variable] = "The machine's memory"
    assert dict(re.findall(r"^\| `(TILESIM_MAX_\w+)` \| (.+?) \|", page, re.MULTILINE)) == expected
