"""Counter samples, and the timeline."""

import numpy as np
import pytest

import tilesim
from scenarios.files.chips import load_chip
from scenarios.files.load import load_scenario
from sim.counters.measured import measure
from sim.execute import execute
from sim.replay import replay
from sim.workload import prepare
from tests.counters.cases import kernels, run, scenario
from tests.frames.work import render, target


def tracks(result):
    return {row["counter"]: np.array(row["samples"]) for row in result.tables["counter_tracks"]}


@pytest.mark.parametrize(
    ("described", "overrides"),
    [
        (kernels("floats", "reread", "shared_loads", trips=16, caches="cold"), {}),
        # Most of these repeats are not simulated.
        (kernels("floats", threads=4096, repeat=60), {}),
        # Replay jumps over most of these threadgroups.
        (kernels("nothing", threads=2**24, threadgroup=32), {"cores": 3}),
    ],
)
def test_the_mean_of_a_counters_samples_is_the_counter(described, overrides):
    result = run(described, detail=True, **overrides)
    (encoder,), sampled = result.tables["encoder_counters"], tracks(result)
    assert {
        "alu_limiter",
        "buffer_load_utilization",
        "kernel_occupancy",
        "gpu_read_bandwidth",
    } <= sampled.keys()
    means = {name: samples.mean() for name, samples in sampled.items()}
    assert means == pytest.approx({name: encoder[name] for name in means}, rel=0.002)


def test_the_samples_of_overlapping_work_add_up_to_its_bytes(everything):
    moved = everything("""
        SELECT sum(value * duration_us) * 2 ** 30 / 1e6 AS sampled, max(time_us + duration_us) AS end_us
        FROM counter_samples WHERE counter = 'gpu_bandwidth'""")
    rows = everything("FROM encoder_counters")
    total = rows["bytes_read_from_device_memory"].sum() + rows["bytes_written_to_device_memory"].sum()
    assert moved["sampled"] == pytest.approx([total], rel=0.002)
    assert moved["end_us"] == pytest.approx(everything("FROM runs")["gpu_time_us"])


def test_samples_show_each_dispatchs_limiter_while_it_runs_and_nothing_before():
    result = run(kernels("floats", "exponentials", trips=32), detail=True)
    sampled, step_us = tracks(result), result.tables["counter_tracks"][0]["step_us"]
    first, second = (int((row["start_us"] + row["end_us"]) / 2 / step_us) for row in result.commands)
    assert sampled["f32_limiter"][[0, first, second]] == pytest.approx([0, 100, 0], abs=1)
    assert sampled["integer_and_complex_limiter"][[0, first, second]] == pytest.approx([0, 0, 100], abs=1)


def test_samples_show_a_dispatch_drain():
    """Of 121 threadgroups, 120 fit at once. The last then has the chip to itself."""
    result = run(kernels("barriers", trips=16, threads=121 * 256), detail=True)
    occupancy = tracks(result)["kernel_occupancy"]
    assert (occupancy.max(), occupancy[-2]) == pytest.approx((100, 100 / 120), rel=0.001)


def test_detail_adds_tables_and_changes_no_result():
    trace, chip = execute(prepare(load_scenario(kernels("reread", "floats")))).trace, load_chip("m3")
    plain, full = (
        measure(trace, chip, replay(trace, chip, detail=detail), detail) for detail in (False, True)
    )
    filled = {name: rows for name, rows in plain.tables.items() if rows}
    assert (plain.run, filled) == (full.run, {name: full.tables[name] for name in filled})
    for name, own in plain.counters.items():
        np.testing.assert_array_equal(own.values, full.counters[name].values)
    assert {"timeline", "counter_tracks"} <= full.tables.keys() - filled.keys()


def test_each_level_of_the_timeline_accounts_for_the_busy_time(everything):
    levels = everything("""
        SELECT sum(gpu_time_us) AS total_us, min(start_us) AS start_us, max(end_us) AS end_us
        FROM timeline WHERE kind IN ('command_buffer', 'encoder', 'stage') GROUP BY kind""")
    assert levels["total_us"] == pytest.approx([everything("FROM encoders")["gpu_time_us"].sum()] * 3)
    assert levels["end_us"] - levels["start_us"] == pytest.approx(
        [everything("FROM runs")["gpu_time_us"][0]] * 3
    )


def test_stages_and_shaders_lie_on_their_tracks(everything):
    def listed(where):
        rows = everything(f"FROM timeline WHERE frame = 0 AND {where} ORDER BY start_us, kind DESC, label")
        return list(zip(rows["track"], rows["kind"], rows["label"], strict=True))

    assert listed("encoder = 1 AND kind <> 'encoder'") == [
        ("vertex", "stage", "twice"),
        ("vertex", "shader", "corners"),
        ("fragment", "stage", "twice"),
        ("fragment", "shader", "plain"),
        ("fragment", "actions", "load and store actions"),
    ]
    assert [kind for _, kind, _ in listed("encoder = 6 AND track = 'compute'")] == ["stage"]
    dispatches = everything("""
        SELECT t.start_us = c.start_us AND t.end_us = c.end_us AND t.top_limiter = c.top_limiter AS agrees
        FROM commands c
        LEFT JOIN timeline t ON (t.encoder, t.command, t.kind) = (c.encoder, c.command, 'shader')
        WHERE c.kind = 'dispatch'""")
    assert dispatches["agrees"].tolist() == [True] * 2 * (1 + 8 + 12 + 1)


def test_a_pass_that_only_clears_has_actions_and_no_command(tmp_path):
    clearing = scenario([render("wipe", "color", [])], {"color": target(side=64)})
    results = tilesim.run(clearing, out=tmp_path, progress=False)
    assert results.sql("FROM command_counters").num_rows == 0
    assert results.sql("FROM encoder_counters")["pixels_stored"].to_pylist() == [64 * 64]
    assert results.sql("FROM timeline WHERE kind IN ('shader', 'actions')")["kind"].to_pylist() == ["actions"]
    assert results.sql("FROM counter_samples WHERE counter = 'texture_write_limiter' AND value > 0").num_rows
