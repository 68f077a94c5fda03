import json
from pathlib import Path

import numpy as np
import pytest

import tilesim
from sim.sweep import tasks
from tests.sweep.project import SCENARIO, SHADER, rows, sweep


def planned(text, **options):
    Path("sweep.yaml").write_text(f"scenarios: [scale.yaml]\n{text}\n")
    runs = tilesim.dry_run("sweep.yaml", progress=False, **options).to_pylist()
    return [
        {"chip": run["chip"], **json.loads(run["params"]), **json.loads(run["overrides"])} for run in runs
    ]


def values(runs, *names):
    return [tuple(run.get(name) for name in names) if len(names) > 1 else run.get(*names) for run in runs]


def test_the_runs_are_the_product_of_the_lists(project):
    runs = planned('chips: [a17-pro, "m3*", M3 Max]\nparams: {group: [32, 64]}\nset: {llc_ways: [2, 4, 2]}')

    assert len(set(values(runs, "chip", "group", "llc_ways"))) == len(runs) == 9 * 2 * 2


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("{from: 8, to: 40, step: 8}", [8, 16, 24, 32, 40]),
        ("{from: 8, to: 23, step: 8}", [8, 16]),
        ("{from: 3, to: 1}", [3, 2, 1]),
        ("{from: 0.1, to: 0.3, step: 0.1}", [0.1, 0.2, 0.3]),
        ("{from: 1e2, to: 1_000, times: 2}", [100, 200, 400, 800]),
        ("7", [7]),
    ],
)
def test_ranges_include_their_end(project, given, expected):
    assert values(planned(f"set: {{dram_gb_s: {given}}}"), "dram_gb_s") == expected


def test_linked_factors_move_together(project):
    runs = planned("linked:\n- {params: {group: [32, 64]}, set: {cores: [2, 4]}}\nset: {llc_ways: [1, 2]}")

    assert sorted(values(runs, "group", "cores", "llc_ways")) == [
        (32, 2, 1),
        (32, 2, 2),
        (64, 4, 1),
        (64, 4, 2),
    ]


def test_an_exclusion_needs_all_its_conditions_and_is_not_checked(project):
    runs = planned(
        "chips: [m3, m3-max]\nset: {cores: [0, 2, 4]}\n"
        "exclude:\n- set: {cores: 0.0}\n- {chips: [m3-max-40], set: {cores: [4, 5]}}"
    )

    assert sorted(values(runs, "chip", "cores")) == [("m3", 2), ("m3", 4), ("m3-max", 2)]


def test_an_exclusion_takes_any_spelling_and_one_that_meets_no_run_is_named(project, caplog):
    runs = planned(
        "set: {scheduler: [round_robin, packed]}\n"
        "exclude:\n- set: {scheduler: Round-Robin}\n- set: {scheduler: least_loaded}"
    )

    assert values(runs, "scheduler") == ["packed"]
    assert caplog.messages == ["sweep.yaml:5: exclude[1]: no run meets this, so it leaves out nothing"]


@pytest.mark.parametrize(
    ("excluded", "left"),
    [
        ("{from: 2, to: 3}", [1.5, 4]),
        ("{from: 3, to: 2}", [1.5, 4]),
        ("{from: 3}", [1.5, 2, 2.5]),
        ("{to: 3}", [4]),
    ],
)
def test_an_exclusion_takes_a_range(project, excluded, left):
    runs = planned(f"set: {{dram_gb_s: [1.5, 2, 2.5, 3, 4]}}\nexclude: {{set: {{dram_gb_s: {excluded}}}}}")

    assert values(runs, "dram_gb_s") == left


def test_a_wrong_value_among_the_arguments_is_named(project):
    with pytest.raises(tilesim.InputError, match=r"set.llc_kib: .*too small.* \(m3 with llc_kib=1\)"):
        sweep(overrides={"llc_kib": [1024, 1]})


def test_a_random_sample_follows_its_seed_and_can_be_widened(project):
    text = "set: {cores: {from: 11, to: 1000}, dram_gb_s: {from: 50.0, to: 60.0}}\nsample: "

    few, more, other = (
        values(planned(f"{text}{{count: {count}, seed: {seed}}}"), "cores", "dram_gb_s")
        for count, seed in ((5, 1), (9, 1), (5, 2))
    )

    assert len(set(more)) == 9
    assert few == more[:5] != other
    assert all(11 <= cores <= 1000 and 50 <= bandwidth < 60 for cores, bandwidth in more)
    assert sorted(values(planned("set: {cores: [1, 2, 3]}\nsample: {count: 50}"), "cores")) == [1, 2, 3]


def test_a_latin_hypercube_uses_each_stratum_once(project):
    runs = planned(
        "set: {cores: {from: 100, to: 199}, dram_gb_s: {from: 10.0, to: 20.0}}\n"
        "sample: {method: Latin-Hypercube, count: 10}"
    )

    by_cores, by_bandwidth = [run["cores"] // 10 for run in runs], [int(run["dram_gb_s"]) for run in runs]
    assert sorted(by_cores) == sorted(by_bandwidth) == list(range(10, 20))
    assert by_cores != by_bandwidth


def test_arguments_replace_the_files_entries(project):
    runs = planned(
        "chips: [m3]\nset: {cores: [1, 2], llc_ways: 4}",
        chips="a17-pro",
        overrides={"cores": np.arange(3, 5)},
    )

    assert values(runs, "chip", "cores", "llc_ways") == [("a17-pro", 3, 4), ("a17-pro", 4, 4)]


def test_paths_are_relative_to_the_file_and_scenarios_take_only_their_own_parameters(project):
    Path("sweeps").mkdir()
    Path("sweeps/mine.yaml").write_text("extends: m3\ncores: 3\n")
    Path("other.yaml").write_text(SCENARIO.replace("skip: 0", "skip: 0, k: 1"))
    Path("sweeps/both.yaml").write_text(
        "scenarios: [../scale.yaml, ../other.yaml]\nchips: mine.yaml\nparams: {k: [1, 2]}"
    )

    sweep("sweeps/both.yaml")

    found = rows("SELECT scenario, param_k, cores FROM runs ORDER BY ALL")
    assert found == [("other", 1, 3), ("other", 2, 3), ("scale", None, 3)]


def test_each_trace_is_made_once_from_the_files_as_they_were_at_the_start(project, monkeypatch):
    made = []

    def make_trace(recipe, detail):
        made.append(recipe.trace_id)
        Path("scale.metal").write_text("half an edit")
        return tasks.make_trace(recipe, detail)

    monkeypatch.setattr("sim.sweep.driver.make_trace", make_trace)
    sweep(chips="m3-max*", params={"group": [32, 64]}, overrides={"llc_kib": [512, 1024]})

    assert len(made) == len(set(made)) == 2
    assert rows("SELECT text, count(*) FROM shader_sources GROUP BY text") == [(SHADER, 8)]


def test_a_mistake_at_only_some_points_fails_only_those(project):
    Path("scale.yaml").write_text(SCENARIO.replace("[$group]", "[4096 // $group]"))

    sweep(params={"group": [0, 64]})

    found = rows("SELECT scenario, param_group, status FROM runs ORDER BY ALL")
    assert found == [("scale", 0, "failed"), ("scale", 64, "ok")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chip: [m3]", "sweep.yaml:2: chip: .*did you mean 'chips'"),
        ("chips: [m3, m3-mx]", r"sweep.yaml:2: chips\[1\]: .*m3-max"),
        ("chips: []", "sweep.yaml:2: .*at least one chip"),
        ("set:\n  llc_kb: [1]", "sweep.yaml:3: set.llc_kb: .*did you mean 'llc_kib'"),
        ("set:\n  llc_ways: 4\n  cores: [4, 0]", "sweep.yaml:4: set.cores: "),
        ("set:\n  llc_policy: [lru, mru]", "sweep.yaml:3: set.llc_policy: .*mru"),
        ("params:\n  n: 64\n  grup: [1]", "sweep.yaml:4: params.grup: .*did you mean 'group'"),
        ("params:\n  group: [32, big]", "sweep.yaml:3: params.group: .*'big'"),
        ("params: {group: []}", "at least one value"),
        ("params: {group: [[1, 2]]}", "a number or a word"),
        ("set: {cores: {from: 1, to: 4, step: 0}}", "never get from 1 to 4"),
        ("set: {cores: {from: 4, to: 1, step: 1}}", "never get from 4 to 1"),
        ("set: {cores: {from: 1, til: 4}}", "unknown key 'til'"),
        ("set: {cores: {from: 1, to: .inf}}", "finite"),
        ("set: {slc_mib: {from: 1.5, to: 4}}", "needs a `step`"),
        ("set: {llc_kib: {from: 1, to: 1e30}}", "the limit is 1,000,000"),
        ("linked: [{set: {cores: [1, 2], llc_ways: [1]}}]", "equally many"),
        ("set: {cores: 1}\nlinked: [{set: {cores: [1, 2]}}]", "values of its own"),
        ("exclude: [{set: {cores: 1}}]", "unknown swept name 'cores'"),
        ("set: {llc_policy: lru}\nexclude: {set: {llc_policy: fiffo}}", "sweep.yaml:3: .*mean 'fifo'"),
        ("exclude: [{chips: m3}]", "leave no run"),
        ("sample: {method: sobol, count: 2}", "latin_hypercube"),
        ("sample: {seed: 2}", "sample.count: a value is required"),
    ],
)
def test_a_mistake_is_named_with_its_place(project, text, message):
    with pytest.raises(tilesim.InputError, match=message):
        planned(text)


def test_two_scenarios_of_one_name_are_refused(project):
    Path("other.yaml").write_text(f"name: scale\n{SCENARIO}")

    with pytest.raises(tilesim.InputError, match="two scenarios are called scale"):
        sweep({"scenarios": ["scale.yaml", "other.yaml"]})
