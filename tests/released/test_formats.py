"""What users stored with each released format opens whole. Never change the folders here: add to them."""

import json
import shutil
from pathlib import Path

import pytest

import tilesim
from sim.store.schemas.groups import FORMAT_VERSION
from tests.released.contents import DERIVED, fingerprint


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def kept(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name(f"format-{request.param}"), tmp_path / "kept")


def test_every_table_keeps_its_columns_and_values(kept, caplog):
    results = tilesim.Results(kept / "results")
    for table, expected in json.loads((kept / "contents.json").read_text()).items():
        found = fingerprint(results, table, expected.pop("columns").split())
        assert found["rows"] if table in DERIVED else found == expected, table
    assert not caplog.records


def test_it_can_be_reported_exported_inspected_and_compared(kept):
    folder = tilesim.Results(kept / "results")
    tilesim.report(folder, out=kept / "report.html")
    assert "paint" in (kept / "report.html").read_text()
    tilesim.export(folder, "dot", kept / "graph.dot", chip="m3")
    assert "values" in (kept / "graph.dot").read_text()
    assert tilesim.inspect(folder, encoder="paint", pixel=(9, 6), chip="m3").num_rows == 1
    assert tilesim.diff(folder, shutil.copytree(folder.out, kept / "after"), fail_over=0).num_rows


def test_its_scenario_sweep_and_chip_files_run_and_add_to_it(kept):
    old = set(tilesim.sql(kept / "results", "SELECT run_id FROM runs")["run_id"].to_pylist())
    swept = tilesim.sweep(kept / "inputs/sweep.yaml", out=kept / "results", workers=0)
    assert sorted(swept.runs["status"].to_pylist()) == ["invalid", "ok"]
    assert old <= set(tilesim.sql(kept / "results", "SELECT run_id FROM runs")["run_id"].to_pylist())
