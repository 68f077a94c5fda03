import shutil
from pathlib import Path

import numpy as np
import pytest

import tilesim
from scenarios.files.chips import load_chip
from scenarios.files.load import load_scenario
from sim.execute import execute, profile_of
from sim.workload import prepare

FILE = Path(__file__).with_name("starters.metal")


def contents(path, *names):
    workload = prepare(load_scenario(path, {"side": 32}))
    assert not workload.warnings
    return execute(workload, True, names, profile_of(workload, load_chip("m3"))).outputs


def test_the_first_kernel_is_ready_to_run(command):
    Path("my $haders").mkdir()
    shutil.copy(FILE, "my $haders/all.metal")

    made = command("new", "my $haders/all.metal", "--constant", "doubled=true")
    ran = command("run", "row_sums.yaml", "--dump", "x=x.npy", "--dump", "sums=sums.npy")

    assert (made.status, made.err, ran.status) == (0, "", 0)
    assert "tilesim run row_sums.yaml" in made.out
    assert "# constant Matrix&" in Path("row_sums.yaml").read_text()
    np.testing.assert_allclose(
        np.load("sums.npy")[:256], 2 * np.load("x.npy").reshape(256, 256).sum(axis=1), 1e-5
    )


def test_a_buffer_that_is_overrun_grows(project):
    Path("elsewhere").mkdir()
    found = contents(
        tilesim.new(FILE, function="gather", out="elsewhere/g.yaml"), "bodies", "picks", "spread"
    )

    expected = found["bodies"]["mass"][found["picks"]] + found["bodies"]["position"][:, 1]
    assert len(np.unique(found["picks"])) > 1
    np.testing.assert_allclose(found["spread"][::9][: 32 * 32], expected, 1e-6)


def test_textures_and_samplers(project):
    result = contents(tilesim.new(FILE, function="shrink"), "result")["result"]

    assert (result[..., 3] == 255).all()
    assert len(np.unique(result[..., 0])) > 20


def test_an_argument_buffer_with_an_acceleration_structure(project):
    found = contents(tilesim.new(FILE, function="cast_rays"), "seen", "scene_weights")

    np.testing.assert_allclose(found["seen"][:, 0], 3, 1e-6)
    np.testing.assert_allclose(found["seen"][:, 1], found["scene_weights"], 1e-6)


@pytest.mark.parametrize(
    ("function", "vertex"),
    [("place", "place"), ("tinted", "from_table"), ("alone", "cover_screen")],
)
def test_a_draw_covers_the_screen(project, function, vertex):
    path = tilesim.new(FILE, function=function)

    assert f"vertex: {vertex}\n" in path.read_text()
    assert (contents(path, "color0")["color0"][..., 3] == 255).all()


@pytest.mark.parametrize(
    ("function", "problem"), [("wild", "out-of-bounds write"), ("idle", "writes nothing")]
)
def test_what_the_guesses_cannot_mend_is_said(command, function, problem):
    done = command("new", str(FILE), "--function", function)

    assert problem in done.err
    assert problem in Path(f"{function}.yaml").read_text()
    assert load_scenario(f"{function}.yaml").buffers[0].count == 256 * 256


@pytest.mark.parametrize("taken", ["alone.yaml", "alone_vertex.metal"])
def test_no_file_is_overwritten_or_left_behind(command, taken):
    Path(taken).write_text("mine")
    before = set(Path().iterdir())

    done = command("new", str(FILE), "--function", "alone")

    assert done.status == 2
    assert f"{taken} already exists" in done.err
    assert Path(taken).read_text() == "mine"
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("functions", "message"),
    [(["gater"], "the nearest is 'gather'"), (["gather", "shade"], r"not for gather \(kernel\) and shade")],
)
def test_mistakes(project, functions, message):
    with pytest.raises(tilesim.InputError, match=message):
        tilesim.new(FILE, function=functions)


def test_a_translators_structs_with_open_ends(project):
    Path("made.metal").write_text(
        """
        struct Scales { float4 each[2]; };
        struct Source { metal::float3x2 turns[2]; float4 values[1]; };
        kernel void main0(
            constant Scales& _7, device Source& _1, device Source& _2, constant uint& count,
            uint i [[thread_position_in_grid]]
        ) { _2.values[i] = _1.values[i] * _7.each[1] + count / 1024 * _1.turns[1][0].x; }
        """
    )
    found = contents(tilesim.new("made.metal", trial=False), "_1", "_2")
    given, made = (found[name].view(np.float32)[12 : 12 + 4 * 1024] for name in ("_1", "_2"))

    assert given.std() > 0.1
    np.testing.assert_allclose(made, given / 2 + 1, 1e-6)
