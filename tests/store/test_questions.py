"""The bundled questions, over runs with times set here, so that the answers can be worked out by hand."""

import pyarrow as pa
import pytest

import tilesim
from sim.store.store import Store
from tests.sweep.project import rows, sweep


@pytest.fixture
def timed(project):
    def store(timing, **options):
        sweep(out="real", **options)
        real = tilesim.Results("real")
        runs = real.sql("FROM stored.runs")
        written = [
            run | dict(zip(("gpu_time_us", "top_limiter"), timing(run), strict=True))
            for run in runs.to_pylist()
        ]
        chips = real.sql("FROM stored.chip_definitions")
        Store("results").add({"runs": pa.Table.from_pylist(written, runs.schema), "chip_definitions": chips})

    return store


def test_best_params(timed):
    timed(
        lambda run: (abs(run["param_group"] - 4 * run["cores"]), ""),
        chips=["m3", "m3-max"],
        params={"group": [32, 128]},
    )

    assert rows("best-params") == [
        ("scale", "m3", "", "group=32 n=4096 skip=0", 8, 11),
        ("scale", "m3-max", "", "group=128 n=4096 skip=0", 32, 4),
    ]


def test_core_scaling_of_a_swept_chip(timed):
    timed(lambda run: (100 / min(run["cores"], 10), ""), overrides={"cores": [5, 10, 20]})

    assert [row[3:] for row in rows("core-scaling")] == [(5, 20, 1, 100), (10, 10, 2, 100), (20, 10, 2, 50)]


def test_core_scaling_across_chips(timed):
    timed(lambda run: (400 / run["cores"], ""), chips=["m3-max", "m3"])

    assert [row[2:] for row in rows("core-scaling")] == [("m3", 10, 40, 1, 100), ("m3-max", 40, 10, 4, 100)]


def test_llc_knee_counts_the_chips_own_size(timed):
    times = {512: 52, 1024: 20, 1536: 10.4, 4096: 10}
    timed(lambda run: (times[run["llc_kib"]], ""), overrides={"llc_kib": list(times)})

    assert [row[2:] for row in rows("llc-knee")] == [("m3", 1536, 10.4, 5)]


def test_limiter_changes_go_by_number_not_by_text(timed):
    timed(
        lambda run: (1, "memory" if run["cores"] >= 10 and run["param_group"] == 64 else "alu"),
        overrides={"cores": [2, 10, 100]},
        params={"group": [64, 128]},
    )

    assert [row[2:] for row in rows("limiter-changes")] == [
        ("cores", "2", "10", "alu", "memory"),
        ("group", "64", "128", "memory", "alu"),
        ("group", "64", "128", "memory", "alu"),
    ]


def test_pareto_drops_hardware_that_buys_nothing(timed):
    times = {(4, 512): 40, (4, 1024): 40, (8, 512): 30, (8, 1024): 20}
    timed(
        lambda run: (times[run["cores"], run["llc_kib"]], ""),
        overrides={"cores": [4, 8], "llc_kib": [512, 1024]},
    )

    assert [row[3:5] for row in rows("pareto")] == [(4, 512), (8, 512), (8, 1024)]
