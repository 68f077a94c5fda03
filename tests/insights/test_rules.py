"""Each rule fires on its fault, is silent once that is fixed, and offers the fix that was made by hand."""

import json
import re

import numpy as np
import pytest

import tilesim
from analysis.catalog import bundled_sql
from analysis.derived import rules
from scenarios.files.chips import load_chip
from scenarios.files.edits import edited
from scenarios.files.load import load_scenario
from sim.counters.catalog import LIMITERS
from sim.execute import execute, profile_of
from sim.workload import prepare
from tests.insights.cases import CASES, MANY, TRANSIENT, kernel, sampling
from tests.insights.work import (
    SHADERS,
    TESTED,
    at,
    compute,
    depth,
    floats,
    frame,
    image,
    layer,
    render,
    scenario,
    show,
    simulate,
)
from tests.support import line_of

GLASS = {"blend": "alpha", "depth_compare": "less"}
UNTRACKED = {"hazard_tracking": "untracked"}

# Each looks like a fault, but the usual advice would break it or gain nothing.
SOUND = {
    "a sky after leaves": frame(
        render("main", "color", layer("cut_out", **TESTED), layer(z=1, depth_compare="lessEqual"), depth="z"),
        textures=TRANSIENT,
    ),
    "glass and a wall in other tiles": frame(
        render("main", "color", layer(scissor=[0, 0, 32, 32], **GLASS), layer(shift=1, **TESTED), depth="z"),
        textures=TRANSIENT,
    ),
    "glass in front of a later wall": frame(
        render("main", "color", layer(**GLASS), layer(z=0.75, shift=1, **TESTED), depth="z"),
        textures=TRANSIENT,
    ),
    "a tile dispatch between glass and a wall": frame(
        render(
            "main", "color", layer(**GLASS), {"tile": "darken"}, layer(z=0.25, shift=1, **TESTED), depth="z"
        ),
        textures=TRANSIENT,
    ),
    "a mask after the opaque draws": frame(render("main", "color", layer(), layer(write_mask="rgb"))),
    "a load under half a layer": frame(
        render("main", at("color", "load"), layer(shift=1)), textures={"color": image(fill=1, output=True)}
    ),
    "a copy between two passes on one target": frame(
        render("main", "color", layer()),
        render("copy", "behind", show("color")),
        render("refract", at("color", "load"), show("behind", shift=1)),
        textures={"behind": image()},
    ),
    "a pre-pass that another pass reads": frame(
        render("prepass", None, layer(None, **TESTED), depth="z"),
        {"stand_in": "occlusion", "threads": [128, 128], "reads": {"z": 1}, "writes": {"shade": 4}},
        render("main", "color", layer(depth_compare="equal"), depth=at("z", "load", "dontCare")),
        textures={"z": depth()},
        buffers={"shade": floats(128 * 128, output=True)},
    ),
    "a depth mask of other geometry": frame(
        render("main", "color", layer(None, 0.25, 1, **TESTED), layer(depth_compare="lessEqual"), depth="z"),
        textures=TRANSIENT,
    ),
    **{
        f"history over {frames} frames": frame(
            render("main", "color", show("history")),
            render("keep", "history", show("color")),
            textures={"history": image()},
            frames=frames,
        )
        for frames in (1, 3)
    },
    "no output is marked": scenario(render("main", "color", layer()), textures={"color": image()}),
    "a fence that guards data": scenario(
        compute("first", "copy", fences={"update_fence": "read"}, to="b", **{"from": "a"}),
        compute("second", "count_up", fences={"wait_for_fence": "read"}, to="a"),
        buffers={"a": floats(output=True, **UNTRACKED), "b": floats(output=True)},
    ),
}

# Each has a rule's fault, but something else sets its time.
NO_GAIN = {
    "uncoalesced_access": kernel("sum_rows", count=4, **{"from": "from"}) | {"caches": "cold"},
    "bank_conflicts": kernel("banks", 256, stride=2, trips=8),
    "divergent_line": kernel("branch", 256, run=1, trips=20),
    "low_occupancy": kernel("hoard", 64, 32, scratch={"threadgroup_bytes": 32768}, trips=10),
    "lossless_compression_off": sampling(image(fill="random", storage="shared")),
    "opaque_after_non_opaque": frame(
        render("main", "color", layer(**GLASS), layer(z=0.25, shift=1, **TESTED), depth="z"),
        textures=TRANSIENT,
    ),
    "small_threadgroups": kernel("count_up", MANY, 256),
    "false_dependency": frame(
        compute("first", "count_up", fences={"update_fence": "done"}, to="a"),
        compute("second", "count_up", fences={"wait_for_fence": "done"}, to="b"),
        render("longer than both", "color", *[layer(blend="alpha")] * 100),
        buffers={name: floats(output=True) for name in "ab"},
    ),
}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    both = {f"{name} {fixed}": case.build(fixed) for name, case in CASES.items() for fixed in (False, True)}
    return simulate(both | SOUND | NO_GAIN, tmp_path_factory.mktemp("rules"))


@pytest.fixture(scope="module")
def workload_of():
    libraries = {}
    return lambda written: prepare(written, libraries)


def found(rows, name, fixed=False):
    return [row for row in rows("insights", f"{name} {fixed}") if row["rule"] == CASES[name].rule]


@pytest.mark.parametrize("name", CASES)
def test_it_fires_on_the_fault_and_not_after_the_fix(rows, name):
    [insight], expected = found(rows, name), dict(CASES[name].expected)

    assert expected.pop("says", insight["fix"]) in insight["message"]
    if text := expected.pop("on", None):
        expected |= {"file": "faults.metal", "line": line_of(SHADERS.read_text(), text)}
        insight["file"] = insight["file"].rpartition("/")[2]
    assert {column: insight[column] for column in expected} == expected
    assert insight["changes_output"] == bool(
        re.search("changes? the (picture|results|values)", insight["fix"])
    )
    assert found(rows, name, fixed=True) == []


def test_the_edits_make_the_fix_and_keep_the_picture_unless_they_say_otherwise(rows, workload_of):
    with_edits = {name: row for name in CASES for row in found(rows, name) if row["edits"]}
    assert len(with_edits) >= 20

    for name, insight in with_edits.items():
        faulty = load_scenario(CASES[name].build(False))
        before, after = workload_of(faulty), workload_of(edited(faulty, json.loads(insight["edits"])))
        assert after.digest == workload_of(load_scenario(CASES[name].build(True))).digest, name
        if before.textures and not insight["changes_output"]:
            old, new = (execute(w, True, ["color"], profile_of(w, load_chip("m3"))) for w in (before, after))
            assert np.array_equal(old.outputs["color"], new.outputs["color"]), name


def test_a_target_that_is_reused_twice_gets_two_more():
    def reusing(*names):
        encoders = (
            each
            for name in names
            for each in (render("draw", name, layer()), render("show", at("color", "load"), show(name)))
        )
        return load_scenario(frame(*encoders, textures=dict.fromkeys(names, image())))

    edits = [{"edit": "use_second_resource", "encoder": n, "resource": "x"} for n in (2, 4)]
    fixed = edited(reusing("x", "x", "x"), edits)

    draws = fixed.command_buffers[0].encoders[::2]
    assert [draw.colors[0].target.texture for draw in draws] == ["x", "x'", "x''"]


@pytest.mark.parametrize("name", SOUND)
def test_sound_work_is_left_alone(rows, name):
    assert [row["message"] for row in rows("insights", name)] == []


@pytest.mark.parametrize("rule", NO_GAIN)
def test_a_rule_is_silent_where_its_fix_could_not_shorten_the_work(rows, rule):
    assert rule not in [row["rule"] for row in rows("insights", rule)]
    assert "larger threadgroups" not in "".join(row["fix"] for row in rows("insights", rule))


def test_a_fix_that_saves_only_traffic_says_so_and_comes_last(rows):
    *_, last = sorted(rows("insights", "stored_depth False"), key=lambda row: row["rank"])

    assert (last["rule"], last["time_at_stake_us"]) == ("needless_store", 0)
    assert "saves traffic, but little or no time" in last["message"]


@pytest.mark.parametrize(
    ("compare", "clear", "glass", "wall", "hidden"),
    [
        ("less", 1, 0.5, 0.25, 24 * 10),
        ("less", 1, 0.5, 0.75, 0),
        ("greater", 0, 0.5, 0.75, 24 * 10),
        ("greater", 0, 0.5, 0.25, 0),
        ("always", 1, 0.5, 0.75, 24 * 10),
    ],
)
def test_an_opaque_draw_counts_the_shaded_pixels_that_it_hides(tmp_path, compare, clear, glass, wall, hidden):
    pane = layer(z=glass, scissor=[0, 0, 40, 40], blend="alpha", depth_compare=compare)
    panel = layer(z=wall, scissor=[16, 30, 64, 64], depth_compare=compare, depth_write=True)
    main = render("main", "color", pane, panel, panel, depth=at("z", "clear", "dontCare", clear=clear))

    draws = simulate({"one": frame(main, textures=TRANSIENT)}, tmp_path)("draws", "one")

    assert [row["shaded_pixels_hidden"] for row in draws] == [0, hidden, 0]


def test_each_rule_has_a_case_and_a_row_in_the_manual():
    page = (SHADERS.parents[2] / "docs/insights.md").read_text()

    assert {case.rule for case in CASES.values()} == set(rules()) - {"threadgroup_shape"}  # of test_advise.py
    assert [rule for rule in rules() if f"| `{rule}` |" not in page] == []


def test_each_limiter_has_a_remedy():
    patterns = re.findall(r"\(\d+, '(.*?)',", bundled_sql("derived/rules/performance/top_limiter"))

    assert [name for name in LIMITERS if not any(re.search(pattern, name) for pattern in patterns)] == []


def test_a_tile_functions_occupancy_is_laid_to_its_passs_tile_memory(tmp_path):
    results = tilesim.run("transparency", params={"width": 160, "height": 90}, out=tmp_path, progress=False)
    query = "SELECT evidence FROM insights WHERE rule = 'low_occupancy' AND pipeline = 'blend_layers'"
    assert "its pass's tile memory" in results.sql(query)["evidence"][0].as_py()
