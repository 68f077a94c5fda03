"""Captured programs give the pictures and the outputs that they gave on Mesa's lavapipe."""

import gc
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tilesim
from scenarios.captures.vulkan.work import Draw
from scenarios.files.chips import load_chip
from scenarios.files.load import load_scenario
from scenarios.model.metal import StorageMode
from sim.execute import execute, profile_of
from sim.workload import prepare
from tests.captures.capturing import build, capture, run_on_lavapipe
from tests.cli.conftest import command  # noqa: F401

pytestmark = pytest.mark.usefixtures("project")


def share_alike(first, second):
    return (np.abs(first[..., :3].astype(int) - second[..., :3]).max(axis=-1) <= 4).mean()


def check_frame(scenario, captures, frame, state="state"):
    workload = prepare(load_scenario(scenario))
    outputs = execute(
        workload, keep=["present", state], profile=profile_of(workload, load_chip("m3"))
    ).outputs
    shown = np.fromfile(captures / f"picture-{frame}.bin", np.uint8).reshape(96, 192, 4)[..., 2::-1]

    # Each of its tiles is 4% of the picture.
    assert share_alike(outputs["present"], shown) > 0.998
    assert outputs[state].tobytes() == (captures / f"state-{frame}.bin").read_bytes()


def test_vkcube_runs_from_its_capture(captures):
    file = capture(Path("vkcube.gfxr").absolute(), "vkcube", "--c", 4, "--width", 200, "--height", 150)
    run_on_lavapipe(file.parent, "gfxrecon-replay", "--screenshots", 4, file)

    results = tilesim.run(file, ["a17-pro", "m3-max"], dump=["present"])

    [screenshot] = Path().glob("*_frame_4.bmp")
    assert share_alike(results.outputs["present"], np.asarray(Image.open(screenshot).convert("RGB"))) > 0.995
    assert len(np.unique(results.outputs["present"])) > 100
    assert (
        results.sql("SELECT scenario, status FROM runs").to_pylist()
        == [{"scenario": "vkcube", "status": "ok"}] * 2
    )


def test_the_last_frame_starts_from_what_earlier_ones_left(captures, command):  # noqa: F811
    finished = command("import", str(captures / "whole.gfxr"), "--out", "a/b")

    assert (finished.status, finished.out) == (
        0,
        "Wrote a/b/scenario.yaml. Next: tilesim run a/b/scenario.yaml\n",
    )
    assert "warning" not in finished.err
    check_frame("a/b/scenario.yaml", captures, 3)

    scenario = load_scenario("a/b/scenario.yaml")
    first, second = scenario.command_buffers
    assert [each.label for each in first.encoders] == [*["simulate"] * 3, "blit", 'tiles: $5 "each" #1']
    # Of the host's two writes, only the one to bytes that were in use is a step.
    assert [(each.source.name, each.offset_bytes < 16) for each in second.after_host.writes] == [
        ("look", True)
    ]
    memoryless = [
        each.name for each in scenario.textures if each.allocation.storage is StorageMode.MEMORYLESS
    ]
    assert memoryless == ["samples", "depth"]

    # The program calls its buffers ../../look and /tmp/$arguments, and eleven images Image.
    assert {"look", "tmp_arguments"} <= {each.name for each in scenario.buffers}
    files = [str(each) for each in Path("a").rglob("*") if each.is_file()]
    assert all(re.fullmatch(r"a/b/(data/|shaders/)?\w+(\.\w+)+", each) for each in files)
    assert len({each.lower() for each in files}) == len(files)


def test_layers_second_sources_offsets_packed_vertices_and_atomics(captures):
    file = capture(Path("features.gfxr").absolute(), build("features", Path.cwd()))

    given = tilesim.run(file, ["m3"], dump=["results"]).outputs["results"]

    given, wanted = (each.reshape(13, 16, 16, 4) for each in (given, np.fromfile("results-1.bin", np.uint8)))
    assert (
        len({layer.tobytes() for layer in wanted}) == 10
    )  # three are drawn alike in the array and the volume
    # SPIRV-Cross moves an offset by a sixteenth of a pixel, which is one level here; rounding is another.
    assert np.abs(given[:8].astype(int) - wanted[:8]).max() <= 2
    assert np.array_equal(given[8:], wanted[8:])


def test_multiple_draws_with_a_wide_stride(captures):
    """Zink makes these. The capture holds the first eight words of the twelve, which is three draws."""
    file = capture(Path("padded.gfxr").absolute(), build("features", Path.cwd()), "padded")

    with pytest.raises(tilesim.InputError, match=r"vkCmdDrawMulti with a wide stride.* \(1\)"):
        tilesim.import_capture(file, "out")
    text = tilesim.import_capture(file, "out", skip_unsupported=True).read_text()

    draws = re.findall(r"pipeline: layers\s+vertices: (\d+)\s+(?:first_vertex: (\d+))?", text)
    assert draws == [("3", ""), ("4", "1"), ("5", "2"), ("3", "")]


def test_a_trimmed_capture_holds_its_own_state(captures):
    [file] = captures.glob("trimmed*.gfxr")
    scenario = tilesim.import_capture(file, "out")

    # Release 0.9.18 keeps no names from before the first frame, so the buffer is known by its size.
    size_bytes = (captures / "state-3.bin").stat().st_size
    [state] = (each.stem for each in Path("out/data").glob("*.bin") if each.stat().st_size == size_bytes)
    check_frame(scenario, captures, 3, state)


def test_a_file_that_is_cut_short_gives_its_whole_frames(captures, caplog):
    whole = (captures / "whole.gfxr").read_bytes()
    Path("cut.gfxr").write_bytes(whole[:-700])

    with pytest.raises(tilesim.InputError, match="no frame 3: the last is 2, since it is cut short"):
        tilesim.import_capture("cut.gfxr", "out", frames=3)
    scenario = tilesim.import_capture("cut.gfxr", "out", frames="1-2")

    assert caplog.messages == ["cut.gfxr: the file is cut short, after 2 whole frames"]
    check_frame(scenario, captures, 2)


def test_what_is_not_supported_is_counted(captures):
    with pytest.raises(
        tilesim.InputError, match=r"not supported: VK_POLYGON_MODE_LINE \(6\)\. .*--skip-unsupported"
    ):
        tilesim.import_capture(captures / "wires.gfxr", "out", frames="2-3")
    assert not Path("out").exists()

    scenario = tilesim.import_capture(captures / "wires.gfxr", "out", frames=1, skip_unsupported=True)

    warning = "wires.gfxr: left out as not supported: VK_POLYGON_MODE_LINE (3)"
    assert load_scenario(scenario).warnings == (warning,)


def test_a_missing_program_is_named_with_its_package(captures, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(tilesim.InputError, match=r"gfxrecon-convert.*Vulkan SDK.*apt install gfxreconstruct"):
        tilesim.import_capture(captures / "whole.gfxr", "out")


@pytest.mark.parametrize(
    ("capture_file", "out", "frames", "message"),
    [
        ("none.gfxr", "out", None, "none.gfxr: cannot be read: No such file"),
        (".", "out", None, "it is not a file"),
        ("mine/notes", "out", None, "not a capture of GFXReconstruct"),
        ("mine/notes", "mine", None, "mine already holds other things"),
        *(("mine/notes", "out", each, "frames count from 1") for each in (0, "3-2", "last", "1-")),
    ],
)
def test_bad_arguments(capture_file, out, frames, message):
    Path("mine").mkdir()
    Path("mine/notes").write_text("kept")

    with pytest.raises(tilesim.InputError, match=message):
        tilesim.import_capture(capture_file, out, frames=frames)
    assert Path("mine/notes").read_text() == "kept"
    assert not Path("out").exists()


@pytest.mark.usefixtures("captures")  # for what capturing needs
def test_a_skipped_frames_draws_are_freed_at_once(tmp_path):
    file = capture(tmp_path / "many.gfxr", build("many_draws", tmp_path), 4, 30, 64, 64)
    gc.collect()
    gc.disable()
    try:
        tilesim.import_capture(file, tmp_path / "scenario", progress=False)
        assert sum(type(each) is Draw for each in gc.get_objects()) <= 30
    finally:
        gc.enable()
