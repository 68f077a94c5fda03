"""The stored tables, against the counters and against what the shaders say of themselves."""

import io

import numpy as np
import pytest
from PIL import Image

import tilesim
from tests.detail.checks import check_against_shader_lines, rows
from tests.detail.work import BOXES, RAGGED, RAGGED_GRID, RAGGED_THREADGROUP, scenario
from tests.manual.pages import blocks


def test_lanes_add_up_to_the_invocation_counters(results):
    counted = """
        SELECT encoder, command, COLUMNS('^(kernel|vs|fs|fs_helper)_invocations$')::BIGINT FROM (
            SELECT encoder, command, coalesce(kernel_invocations, 0) AS kernel_invocations,
                coalesce(vs_invocations, 0) AS vs_invocations, coalesce(fs_invocations, 0) AS fs_invocations,
                coalesce(fs_helper_invocations, 0) AS fs_helper_invocations
            FROM command_counters SEMI JOIN command_launches USING (encoder, command))
        ORDER BY ALL"""
    summed = """
        SELECT encoder, command, sum(weight * lanes * (stage = 'kernel')::INT),
            sum(lanes * (stage = 'vertex')::INT),
            32 * ceil(sum(lanes * (stage = 'fragment')::INT) / 32), sum(helper_lanes)
        FROM simd_groups GROUP BY ALL ORDER BY ALL"""

    assert rows(results, summed) == rows(results, counted)
    assert len(rows(results, summed)) == 12


def test_paths_and_their_costs_add_up_to_each_source_line_on_each_chip(both):
    check_against_shader_lines(both)


def test_each_thread_sits_where_the_shader_found_itself(results):
    seats = results.outputs["seats"].reshape(*RAGGED_GRID[::-1], 2)
    width, height, depth = RAGGED_THREADGROUP
    query = f"""
        SELECT z, y, x, lane, dense_rank() OVER (
            PARTITION BY x // {width}, y // {height}, z // {depth} ORDER BY first_thread) - 1
        FROM (SELECT *, min((z * 99 + y) * 99 + x) OVER (PARTITION BY simd_group) AS first_thread
            FROM simd_group_lanes WHERE encoder = 0)
        ORDER BY ALL"""

    assert rows(results, query) == [(*at, *seats[at][::-1].tolist()) for at in np.ndindex(seats.shape[:3])]


def test_vertex_lanes_have_their_ids(results):
    query = "SELECT instance_id, vertex_id FROM simd_group_lanes WHERE stage = 'vertex' AND command = 1"

    assert sorted(rows(results, query)) == [(i, vertex) for i in (0, 1) for vertex in range(6, 12)]


def test_paths_and_repeats_are_stored_once_for_all_chips(both):
    stored = "SELECT count(*), count(DISTINCT simd_group), count(DISTINCT trace_id) FROM stored.launch_groups"
    histories = """
        SELECT count(*), count(DISTINCT (pipeline, steps)) FROM stored.shader_paths JOIN (
            SELECT path,
                list((kind, block, visits, active_lanes, fewest_lanes, most_lanes) ORDER BY step) AS steps
            FROM stored.path_steps GROUP BY path) USING (path)"""
    [(groups, distinct_groups, traces)], [(paths, distinct_paths)] = rows(both, stored), rows(both, histories)

    assert (groups, traces, paths) == (distinct_groups, 1, distinct_paths)
    assert paths < rows(both, "SELECT sum(weight) FROM stored.launch_groups")[0][0] / 1000
    assert rows(both, "SELECT count(*), count(DISTINCT simd_group) FROM simd_groups WHERE encoder = 1") == [
        (2 * 3, 1)
    ]


def test_samples_cover_the_grid_once(results):
    query = """
        SELECT encoder, sum((end_x - first_x) * (end_y - first_y) * (end_z - first_z)),
            bool_and(x >= first_x AND x < end_x AND y >= first_y AND y < end_y)
        FROM threadgroup_samples GROUP BY ALL"""

    assert rows(results, query) == [(3, 2048 * 32, True)]


def test_pictures_are_what_the_encoder_left(results):
    listed = results.sql("FROM pictures ORDER BY encoder, role").to_pylist()
    pixels = {row["resource"]: np.array(Image.open(io.BytesIO(row["png"]))).astype(int) for row in listed}
    depth = next(row for row in listed if row["role"] == "depth")

    assert [(row["encoder"], row["resource"], row["role"], row["is_stored"]) for row in listed] == [
        (5, "image", "written", True),
        (6, "color", "color[0]", True),
        (6, "depth", "depth", False),
        (7, "samples", "color[0]", False),
        (7, "resolved", "color[0].resolve", True),
    ]
    assert (pixels["image"] == results.outputs["image"][..., :3]).all()
    assert np.abs(pixels["color"] - results.outputs["color"][..., :3]).max() <= 1
    assert (depth["low"], depth["high"]) == (0.5, 1)
    assert pixels["depth"][[10, 30, 45], 10].tolist() == [0, 128, 255]


def test_a_large_picture_takes_every_few_texels(results, project, monkeypatch):
    monkeypatch.setattr("sim.execute.detail.pictures._MOST_PIXELS", 64 * 48 // 9)
    small = tilesim.run(scenario(BOXES), exact=True)
    query = "SELECT step, png FROM pictures WHERE role = 'color[0]' AND resource = 'color'"
    (_, whole), (step, part) = *rows(results, query), *rows(small, query)

    assert step == 4
    assert (np.array(Image.open(io.BytesIO(whole)))[::4, ::4] == Image.open(io.BytesIO(part))).all()


def test_a_folder_gains_detail_and_no_result_changes(project):
    work = scenario(RAGGED, BOXES, frames=3)
    tilesim.sweep(work, workers=0)
    with pytest.raises(tilesim.InputError, match=r"without detail\. Repeat it with `tilesim run`"):
        tilesim.inspect("results", "boxes", (1, 1))
    assert not (project / "results/launch_groups").exists()

    added, fresh = tilesim.run(work), tilesim.run(work, out="fresh")

    for table in ("encoders", "command_counters", "command_resources", "shader_lines", "simd_groups"):
        query = f"SELECT * EXCLUDE (run_id) FROM {table} ORDER BY ALL"
        assert added.sql(query).to_pylist() == fresh.sql(query).to_pylist()
    assert rows(added, "SELECT count(DISTINCT encoder) FROM simd_groups") == [(6,)]


def test_a_sweep_stores_each_traces_detail_once(project):
    for chips in (["m3"], ["m1", "m3"]):
        swept = tilesim.sweep("mandelbrot", chips, params={"n": [16, 32]}, workers=0, detail=True)

    counted = (
        "SELECT chip, param_n, count(*) FROM simd_groups JOIN runs USING (run_id) GROUP BY ALL ORDER BY ALL"
    )
    assert rows(swept, counted) == [("m1", 16, 8), ("m1", 32, 32), ("m3", 16, 8), ("m3", 32, 32)]
    assert rows(swept, "SELECT count(*) FROM stored.launch_groups") == [(40,)]


def test_past_the_limit_groups_are_left_out_and_said_to_be(project, monkeypatch):
    monkeypatch.setenv("TILESIM_MAX_SIMD_GROUPS", "40")
    limited = tilesim.run(scenario(RAGGED, BOXES))

    assert tilesim.inspect(limited, "ragged", (0, 0)).num_rows == 1
    with pytest.raises(tilesim.InputError, match=r"too many\. Raise TILESIM_MAX_SIMD_GROUPS"):
        tilesim.inspect(limited, "boxes", (1, 1))


def test_the_manuals_examples(project):
    exec(blocks("heat-maps.md", "python")[0], {})

    assert tilesim.sql("results", blocks("heat-maps.md", "sql")[0])["worst"][0].as_py() > 0.5
    assert Image.open("divergence.png").size == (128, 128)
