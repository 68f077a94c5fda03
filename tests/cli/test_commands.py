import csv
import io
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.sweep.project import SCENARIO, SHADER, TILESIM, rows


def test_run_says_how_long_and_why_within_80_columns(command):
    done = command("run", "scale.yaml", "--chip", "a17-pro", "--chip", "m3-ultra*")

    assert done.status == 0
    for chip, time_us, percent in rows("SELECT chip, gpu_time_us, top_limiter_percent FROM runs"):
        assert re.search(rf"^{chip} .* {time_us:.1f} us .* {percent:.1f}%", done.out, re.MULTILINE)
    assert re.search(r"^double .* 100.0%", done.out, re.MULTILINE)
    assert re.search(r"scale.metal:5 +y\[i\] = 2 \* x\[i \+ skip\];", done.out)
    assert "3 runs: 3 ok" in done.out
    assert max(map(len, done.out.splitlines())) <= 80


def test_a_stored_run_is_not_repeated_but_is_still_dumped(command):
    command("run", "scale.yaml", "--param", "n=100")
    files = set(Path("results").rglob("*.parquet"))

    done = command("run", "scale.yaml", "--param", "n=100", "--dump", "y=y.npy")

    assert "1 already there" in done.out
    assert set(Path("results").rglob("*.parquet")) == files
    np.testing.assert_array_equal(np.load("y.npy"), 2 * np.arange(100, dtype=np.float32))


def test_a_buffer_with_rows_is_dumped_as_a_picture(command):
    np.save("x.npy", np.array([[-1, 0.2], [1, 7]], np.float32))
    Path("scale.yaml").write_text(SCENARIO.replace("type: float, count: $n, fill: index", "file: x.npy"))

    assert command("run", "scale.yaml", "--param", "n=4", "--dump", "x=x.png").status == 0
    with Image.open("x.png") as picture:
        assert np.asarray(picture).tolist() == [[0, 51], [255, 255]]


@pytest.mark.parametrize(("fps", "status", "verdict"), [("60", 0, "fits, with"), ("1e7", 1, "misses by")])
def test_target_fps_sets_the_exit_status(command, fps, status, verdict):
    done = command("run", "scale.yaml", "--target-fps", fps)

    assert done.status == status
    assert verdict in done.out


@pytest.mark.parametrize("extra", [(), ("--dump", "y=y.npy")])
def test_a_fault_in_the_shader_is_stored_and_named(command, extra):
    done = command("run", "scale.yaml", "--param", "skip=1", *extra)

    assert done.status == 1
    assert "scale.metal:5" in done.err
    assert rows("SELECT status, gpu_time_us FROM runs") == [("failed", None)]
    assert not Path("y.npy").exists()


def test_a_broken_limit_is_bad_input_to_run_and_a_row_to_sweep(command):
    ran = command("run", "scale.yaml", "--param", "group=2048")
    swept = command("sweep", "scale.yaml", "--param", "group=64,2048", "--workers", "0")

    assert (ran.status, swept.status) == (2, 0)
    assert "1024" in ran.err.replace(",", "")
    assert "1 invalid: " in swept.out
    assert rows("SELECT param_group, status FROM runs ORDER BY ALL") == [(64, "ok"), (2048, "invalid")]


def test_a_failed_run_fails_the_sweep_each_time_and_the_others_go_on(command):
    for _ in range(2):
        done = command("sweep", "scale.yaml", "--param", "skip=1,0", "--workers", "0")

        assert done.status == 1
        assert rows("SELECT param_skip, status FROM runs ORDER BY ALL") == [(0, "ok"), (1, "failed")]


def test_a_long_sweep_shows_each_chips_fastest(command):
    done = command(
        "sweep", "scale.yaml", "--chip", "m3*", "--set", "clock_mhz=500,2000,900,700", "--workers", "0"
    )

    assert "each chip's fastest of 32 runs" in done.out
    assert done.out.count("clock_mhz=2000") == 8


def test_a_dry_run_counts_and_writes_nothing(command):
    arguments = ("sweep", "scale.yaml", "--param", "group=32,64,2048", "--set", "cores=2,4", "--dry-run")

    assert "6 runs: 4 pending, 2 invalid. They share 2 traces." in command(*arguments).out
    assert not Path("results").exists()
    command("run", "scale.yaml", "--set", "cores=2")
    assert "6 runs: 3 pending, 2 invalid, 1 stored." in command(*arguments).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run scael.yaml", "did you mean 'scale.yaml'"),
        ("run tour", "use `sweep`"),
        ("run scale.yaml --chip m3-mx", "m3-max"),
        ("run scale.yaml --param grup=1", "did you mean 'group'"),
        ("run scale.yaml --param group=32,64", "needs `tilesim sweep`"),
        ("run scale.yaml --set cores=4,8", "needs `tilesim sweep`"),
        ("run scale.yaml --param group", "NAME=VALUE"),
        ("run scale.yaml --param n=1 --param n=2", "twice"),
        ("run scale.yaml --set llc_kb=1", "did you mean 'llc_kib'"),
        ("run scale.yaml --set cores=0", "cores"),
        ("run scale.yaml --dump z=z.npy", "unknown resource 'z'"),
        ("run scale.yaml --dump y=y.txt", ".npy"),
        ("run scale.yaml --dump y=y.png", "this is 4096 of float32"),
        ("run scale.yaml --dump y=nowhere/y.npy", "does not exist"),
        ("run scale.yaml --dump y=a.npy --dump x=./a.npy", "same file"),
        ("run scale.yaml --target-fps 0", "positive"),
        ("run scale.yaml --target-fps nan", "positive"),
        ("run scale.yaml --out scale.metal/results", "is not a folder"),
        ("run scale.yaml --out nonsense://bucket/x", "cannot open"),
        ("run scale.yaml --scheduler mine", "FILE.py:Class"),
        ("run scale.yaml --scheduler none.py:Mine", "none.py"),
        ("run scale.yaml --memory-level l2=none.py:Mine", "unknown memory level"),
        ("sweep scale.yaml --param group=32,abc", "'abc'"),
        ("sweep scale.yaml --param group=32,,64", "empty value"),
        ("sweep scale.yaml --workers -1", "at least 0"),
        ("sweep scale.yaml --set cores=1,2,3 --max-runs 2", "3 runs, and the limit is 2"),
        ("sweep scale.yaml --address head", "HOST:PORT"),
        ("sweep scale.yaml --address auto --detach", "dashboard"),
        ("sql results best-params", "not a folder"),
        ("sql . best-params", "holds no results"),
        ("sql results", "give a folder and a query"),
        ("chips m3-mx", "m3-max"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(command, arguments, message):
    done = command(*arguments.split())

    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert not Path("results").exists()


def test_a_shader_error_gives_its_line(command):
    Path("scale.metal").write_text(SHADER.replace("2 * x", "two * x"))

    done = command("sweep", "scale.yaml", "--param", "group=32,64")

    assert done.status == 2
    assert "scale.metal:5" in done.err


def test_sql_prints_json_and_csv_and_nothing_else(command):
    command("run", "scale.yaml")
    query = "SELECT chip, sum(cores) AS n, 0 / 0 AS odd, NULL AS none, 'a,\"b\"' AS chip, [1.5] AS l "
    query += "FROM runs GROUP BY 1"

    as_json, as_csv = (command("sql", "results", query, "--format", kind).out for kind in ("json", "csv"))

    assert json.loads(as_json) == [
        {"chip": "m3", "n": 10, "odd": None, "none": None, "chip_1": 'a,"b"', "l": [1.5]}
    ]
    assert list(csv.reader(io.StringIO(as_csv)))[1] == ["m3", "10", "nan", "", 'a,"b"', "[1.5]"]
    assert json.loads(command("sql", "results", "FROM runs LIMIT 0", "--format", "json").out) == []
    assert json.loads(command("sql", "results", "FROM runs", "--format", "json").out)[0]["is_latest"] is True


def test_a_table_too_wide_for_the_terminal_cuts_no_value(command, monkeypatch):
    command("run", "scale.yaml")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    [(run_id,)] = rows("SELECT run_id FROM runs")

    assert re.search(f"run_id +{run_id}", command("sql", "results", "FROM runs").out)


def test_labels_stay_text(command):
    Path("scale.yaml").write_text(SCENARIO.replace("compute: double", r'compute: "[/bold] :smile: \e[2J"'))

    assert r"[/bold] :smile: \x1b[2J" in command("run", "scale.yaml").out


def test_a_label_is_printed_whole_in_a_locale_that_lacks_its_letters(command):
    Path("scale.yaml").write_text(SCENARIO.replace("compute: double", "compute: Größe"), "utf-8")
    command("run", "scale.yaml")
    query = ("sql", "results", "SELECT label FROM encoders", "--format", "csv")

    printed = subprocess.check_output(
        [TILESIM, *query],
        env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    )

    assert printed.decode().split() == ["label", "Größe"]


def test_a_sql_mistake_gets_duckdbs_message_and_the_tables(command):
    command("run", "scale.yaml")

    done = command("sql", "results", "SELECT gpu_time FROM runs")

    assert done.status == 2
    assert 'column "gpu_time" not found' in done.err
    assert re.search("Tables: .*encoders.*runs.*shader_lines", done.err)
    assert "Did you mean pareto?" in command("sql", "results", "paretto").err


def test_a_pivot_reads_but_cannot_be_copied_to_a_file(command):
    command("run", "scale.yaml")
    pivot = "PIVOT (SELECT chip, cores FROM runs) ON chip USING max(cores)"

    assert command("sql", "results", f"{pivot};", "--format", "csv").out == "m3\n10\n"
    assert "can only read" in command("sql", "results", f"COPY ({pivot}) TO 'cores.csv'").err


def test_chips_and_questions_are_listed(command):
    assert re.search(r"^m3-max-30 +Apple9 +30 ", command("chips").out, re.MULTILINE)
    assert re.search(r"^cores +40 +vendor", command("chips", "M3 Max").out, re.MULTILINE)
    assert "llc-knee" in command("sql", "--list").out


def test_an_error_cannot_steer_the_terminal(project, command):
    done = command("sql", "absent\x1b[2J", "FROM runs")

    assert (done.status, "\x1b" in done.err) == (2, False)
    assert r"absent\x1b[2J is not a folder" in done.err
