import math

import pyarrow as pa
import pytest

from sim.counters import error_range
from tilesim.studies import scores


def table(*rows):
    usual = {
        "suite": "s",
        "chip": "m3",
        "family": "Apple9",
        "kind": "compute",
        "split": "fit",
        "status": "ok",
    }
    filled = [
        {**usual, "id": f"c{n}", "workload": f"w{n}", "host_us": 0, **row} for n, row in enumerate(rows)
    ]
    return pa.Table.from_pylist(filled, scores.CASES)


def case(measured_us, predicted_us, **others):
    error = 100 * (predicted_us / measured_us - 1)
    return {"measured_us": measured_us, "predicted_us": predicted_us, "error_percent": error, **others}


def figures(cases, group, split):
    (row,) = (r for r in scores.summary(cases).to_pylist() if (r["group"], r["split"]) == (group, split))
    return row["cases"], row["median_percent"], row["p90_percent"], row["worst_percent"]


def test_errors_are_summed_up_by_length_kind_and_split():
    cases = table(
        *(case(10_000, 10_000 + 100 * percent * (-1) ** percent) for percent in range(1, 11)),
        case(100, 300),
        case(5000, 2500, split="held_out", kind="render", suite="t", family="Apple7"),
        {"status": "skipped"},
    )
    assert figures(cases, "over 2 ms", "fit") == pytest.approx((10, 5.5, 9, 10))
    assert figures(cases, "all", "both") == pytest.approx((12, 6.5, 50, 200))
    assert figures(cases, "up to 2 ms", "fit") == (1, 200, 200, 200)
    for group in ("render", "t", "Apple7"):
        assert figures(cases, group, "held_out") == (1, 50, 50, 50)


def test_a_failed_case_counts_against_the_model():
    cases = table(
        case(10, 11, size="1"), case(20, 20, size="1"), {"status": "failed", "measured_us": 99, "size": "1"}
    )
    assert figures(cases, "all", "fit") == pytest.approx((3, 10, math.inf, math.inf))
    assert scores.ranking(cases).select(["pairs", "right"]).to_pylist() == [{"pairs": 3, "right": 1}]


def test_only_clearly_different_variants_of_one_job_are_ranked():
    cases = table(
        case(100, 200, size="1"),
        case(119, 150, size="1"),
        case(200, 180, size="1"),
        case(900, 1, size="2"),
        case(900, 1, size="1", chip="m1"),
        case(900, 1, size="1", suite="t"),
        case(900, 1),
        case(1, 900),
    )
    assert scores.ranking(cases).to_pylist() == [
        {"group": "all", "pairs": 2, "right": 1, "right_percent": 50}
    ]
    assert [(faster["id"], slower["id"]) for faster, slower in scores.misranked(cases)] == [("c0", "c2")]


@pytest.fixture
def record(tmp_path, monkeypatch):
    monkeypatch.setattr(error_range, "RECORDED", tmp_path / "accuracy.csv")
    return lambda *rows: scores.write_cases(table(*rows), error_range.RECORDED)


def test_a_range_comes_from_the_recorded_cases_of_its_kind(record):
    record(
        *(case(8000 + 200 * step, 10_000) for step in range(21)),
        *(case(100 + 10 * step, 100) for step in range(1, 22)),
        *(case(5000, 200, host_us=180) for _ in range(5)),
        *(case(1, 5000, kind="render") for _ in range(9)),
    )
    assert error_range.error_range_us("compute", 5000) == pytest.approx((4100, 5900))
    assert error_range.error_range_us("compute", 10) == pytest.approx((10, 30))
    assert error_range.error_range_us("render", 5000) == (None, None)


def test_lengths_are_pooled_when_one_has_too_few_cases(record):
    record(*(case(50, 100) for _ in range(6)), *(case(9000, 3000) for _ in range(6)))
    assert error_range.error_range_us("compute", 10) == pytest.approx((5, 30))


def test_run_shows_and_stores_the_range(record, command):
    record(*(case(50, 100) for _ in range(6)), *(case(300, 100) for _ in range(6)))
    done = command("run", "scale.yaml")
    query = "SELECT gpu_time_us, time_low_us, time_high_us FROM runs"
    time_us, low_us, high_us = map(
        float, command("sql", "results", query, "--format", "csv").out.split()[1].split(",")
    )
    assert (low_us, high_us) == pytest.approx((time_us / 2, time_us * 3))
    assert f" {low_us:.1f} to {high_us:.1f} us " in done.out
