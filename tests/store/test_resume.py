from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import tilesim
from tests.sweep.project import SCENARIO, SHADER, rows, sweep


def test_repeating_or_widening_computes_only_what_is_missing(project):
    assert sweep(overrides={"cores": [2, 4]}).computed == 2
    assert sweep(overrides={"cores": ["4", 2.0]}).computed == 0
    assert sweep(overrides={"cores": [2, 4, 10]}, params={"group": [32, 64]}).computed == 4
    assert sweep(chips="M3").computed == 0  # the m3 has ten cores
    assert rows("SELECT count(*), count(DISTINCT run_id), count(DISTINCT trace_id) FROM runs") == [(6, 6, 2)]


def test_an_edit_makes_new_runs_and_taking_it_back_makes_the_old_ones_latest(project):
    latest = "SELECT contains(text, '3 * x') FROM runs JOIN shader_sources USING (run_id) WHERE is_latest"
    edited = SHADER.replace("2 * x", "3 * x")

    for text, computed in ((SHADER, 1), (edited, 1), (SHADER, 0), (SHADER, 0), (edited, 0)):
        Path("scale.metal").write_text(text)
        assert sweep().computed == computed
        assert rows(latest) == [(text == edited,)]
    assert rows("SELECT count(*) FROM runs") == [(2,)]


def test_edited_data_or_chip_files_are_never_served_from_old_runs(project):
    Path("scale.yaml").write_text(SCENARIO.replace("type: float, count: $n, fill: index", "file: x.npy"))

    for value, cores in ((1, 3), (2, 3), (2, 5)):
        np.save("x.npy", np.full(40_000, value, np.float32))
        Path("mine.yaml").write_text(f"extends: m3\ncores: {cores}\n")
        assert sweep(chips="mine.yaml").computed == 1
    assert rows("SELECT cores FROM runs WHERE is_latest") == [(5,)]


def test_an_exact_run_or_another_model_is_another_run(project, monkeypatch):
    sweep()

    assert sweep(exact=True).computed == 1
    monkeypatch.setattr("sim.store.ids.model_version", lambda: "the next one")
    assert sweep().computed == 1


def test_detail_is_added_to_a_stored_run_when_it_is_asked_for(project):
    costs = "SELECT count(*) > 0, round(sum(cost_percent)) FROM shader_calls"
    sweep()
    assert rows(costs) == [(True, None)]

    tilesim.run("scale.yaml")

    assert rows(costs) == [(True, 100)]
    assert rows("SELECT count(*) FROM encoders") == [(1,)]
    assert sweep(detail=True).computed == 0


@pytest.mark.parametrize("attempts", [["3", "3"], ["3", "4"], ["3", "1e6"], ["3", "4", "1e6"]])
def test_a_failed_run_is_tried_again_and_keeps_one_row(project, monkeypatch, attempts):
    Path("scale.metal").write_text(SHADER.replace("y[i] =", "for (uint k = 0; k < i % 64; k++) y[i] += k +"))

    for limit in attempts:
        monkeypatch.setenv("TILESIM_MAX_INSTRUCTIONS", limit)
        assert sweep(exact=True).computed == 1

    [(status, error)] = rows("SELECT status, error FROM stored.runs")
    assert status == "ok" if limit == "1e6" else f" {limit} " in error
    assert pq.read_table("results/runs").num_rows == 1
