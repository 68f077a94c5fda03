import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import tilesim
from hwmodels.errors import ModelError
from scenarios.errors import ScenarioError
from sim.errors import MetalLimitError, OverrunError, UndefinedSymbolError
from sim.store.batches import DamagedBatchError
from tests.sweep.project import ROOT, TILESIM


def test_arrays_go_in_and_arrow_comes_out(project):
    x = np.random.default_rng(0).random(4096, dtype=np.float32)
    tilesim.run("scale.yaml", "a17-pro")

    results = tilesim.run(project / "scale.yaml", ["m3", "m3-max"], buffers={"x": x}, dump=["y"], exact=True)

    np.testing.assert_array_equal(results.outputs["y"], 2 * x)
    assert isinstance(results.runs, pa.Table)
    assert results.runs["chip"].to_pylist() == ["m3", "m3-max"]
    assert results.sql("FROM encoders").num_rows == results.computed == 2
    assert tilesim.sql("results", "FROM encoders").num_rows == 3


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"chips": "m9"}, tilesim.InputError),
        ({"params": {"group": [32, 64]}}, tilesim.InputError),
        ({"params": {"group": 2048}}, tilesim.InputError),
        ({"params": {"skip": 1}}, tilesim.RunError),
        ({"target_fps": 1e7}, tilesim.RunError),
        ({"out": "scale.metal"}, tilesim.StoreError),
    ],
)
def test_errors_have_public_types(project, options, error):
    with pytest.raises(error):
        tilesim.run("scale.yaml", **options)


@pytest.mark.parametrize(
    ("inner", "public"),
    [
        (ScenarioError("wrong", "s.yaml", 3, "a.b"), tilesim.InputError),
        (UndefinedSymbolError("no such symbol", "f"), tilesim.InputError),
        (MetalLimitError("too wide"), tilesim.InputError),
        (OverrunError("too far", "out", 8, 4), tilesim.RunError),
        (ModelError("no such core"), tilesim.RunError),
        (DamagedBatchError("cut short"), tilesim.StoreError),
    ],
)
def test_an_inner_error_is_of_one_public_kind_and_crosses_processes_whole(inner, public):
    copy = pickle.loads(pickle.dumps(inner))

    kinds = (tilesim.InputError, tilesim.RunError, tilesim.StoreError, tilesim.ClusterError)
    assert [kind for kind in kinds if isinstance(copy, kind)] == [public]
    assert (type(copy), copy.args, vars(copy)) == (type(inner), (str(inner),), vars(inner))


def test_every_public_name_exists():
    assert all(getattr(tilesim, name).__name__ == name for name in tilesim.__all__)


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", TILESIM, "--help"], capture_output=True, text=True, check=True
    )

    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "typer" in imported
    assert not imported & {"duckdb", "numba", "numpy", "pyarrow", "pydantic", "ray", "rich", "simpy"}


@pytest.mark.parametrize("name", ["sim", "analysis"])
def test_a_users_module_of_our_name_is_named_on_import_and_ignored_by_the_command(project, name):
    Path(f"{name}.py").write_text("raise SystemExit('the wrong module')")
    on_path = os.environ | {"PYTHONPATH": os.pathsep.join([str(project), str(ROOT)])}

    imported = subprocess.run([sys.executable, "-c", "import tilesim"], capture_output=True, text=True)

    assert f"{name}.py hides tilesim's own package" in imported.stderr
    for command in ([TILESIM], [sys.executable, "-m", "tilesim"]):
        done = subprocess.run([*command, "sql", "--list"], capture_output=True, text=True, env=on_path)
        assert "pareto" in done.stdout, done.stderr


def test_the_first_run_says_that_it_is_compiling(project, monkeypatch):
    monkeypatch.setenv("TILESIM_CACHE_DIR", str(project / "empty-cache"))

    with subprocess.Popen([TILESIM, "run", "scale.yaml"], stderr=subprocess.PIPE, text=True) as first:
        said = next((line for line in first.stderr if not line.startswith("Checking")), "")
        first.kill()

    assert said.startswith("Compiling")


def test_a_frame_rate_of_zero_is_refused_when_checking_too(tmp_path):
    with pytest.raises(tilesim.InputError, match="must be a positive number, not 0"):
        tilesim.Results(tmp_path).check(target_fps=0)


def test_a_long_stage_says_how_far_it_has_come(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sim.sweep.reporter.LineReporter._EVERY_S", 0)
    tilesim.run("saxpy", params={"n": 2**20, "group": 32}, out=tmp_path)
    assert "Timing a compute stage: 50%" in capsys.readouterr().err


def test_a_quick_end_leaves_no_temporary_folder_and_no_callers_status_changed(project, monkeypatch):
    Path("temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("temporary").absolute()))
    query = ["sql", "results", "SELECT count(*) AS n FROM runs", "--format", "csv"]
    subprocess.run([TILESIM, "run", "scale.yaml"], check=True)

    assert subprocess.check_output([TILESIM, *query], text=True) == "n\n1\n"
    assert not list(Path("temporary").iterdir())
    caller = "from tilesim.cli import main\ntry: main()\nfinally: raise SystemExit(7)"
    assert subprocess.run([sys.executable, "-c", caller, *query], check=False).returncode == 7
