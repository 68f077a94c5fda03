"""The steps of Getting started and of Extending tilesim work, and give what their text says."""

from pathlib import Path

import tilesim
from hwmodels.activity import Unit
from scenarios.files.chips import load_chip
from sim.counters.catalog import stages
from sim.replay import replay
from tests.manual.pages import blocks, command_lines, page, prose
from tests.support import dispatch, floats, traced
from tests.sweep.project import ROOT

SMALLER = {"blur.yaml": ["--param", "n=128"], "deferred": ["--param", "width=96", "--param", "height=54"]}


def test_getting_started(command):
    Path("blur.metal").write_text(blocks("getting-started.md", "metal")[0])
    Path("blur.yaml").write_text(blocks("getting-started.md", "yaml")[0])
    said = {}

    for name, first, *rest in command_lines(prose(page("getting-started.md"))):
        without_ray = ["--workers", "0"] if name == "sweep" else []
        finished = command(name, first, *rest, *SMALLER.get(first, []), *without_ray)
        assert finished.status == (name == "diff"), finished.err
        said.setdefault(name, []).append(finished.out)
    exec(blocks("getting-started.md", "python")[0], {})

    kernel, frame, *_ = said["run"]
    assert all(part in kernel for part in ("likely range", "top limiter", "Encoders", "Costliest lines"))
    assert "60 fps" in frame
    assert Path("frame.png").exists()
    assert Path("frames/report.html").exists()
    assert tilesim.sql("results", "SELECT DISTINCT param_side FROM runs").num_rows == 3


def test_the_added_chip(tmp_path):
    listing = blocks("extending.md", "yaml")[0]
    (tmp_path / "added.yaml").write_text("\n".join(line.strip() for line in listing.splitlines()))

    chip = load_chip(tmp_path / "added.yaml")

    assert (chip.family, chip.llc_bytes_per_cycle) == ("Apple10", 45 * chip.cores)


def test_the_added_counter_and_the_opcode():
    declaration, opcode = (block.strip() for block in blocks("extending.md", "python"))

    counter = eval(declaration, dict(vars(stages)))

    assert (counter.counter, counter.xcode_name) == ("threads_per_mesh", None)
    assert opcode in (ROOT / "sim/compiler/opcodes.py").read_text()


def test_the_threadgroup_that_the_model_follows():
    source = (ROOT / "scenarios/examples/saxpy.metal").read_text()
    command = dispatch({"x": "x", "y": "y", "a": 2.0}, 512, 256, "saxpy")
    trace = traced(source, {"x": floats(512), "y": floats(512)}, [command], caches="cold")
    [[timed]] = replay(trace, load_chip("m3")).encoders

    demands_ns = timed.outcome.busy_ps / 2 / 1000
    for unit in (Unit.F32, Unit.ISSUE, Unit.L1, Unit.L1_FILL, Unit.LLC, Unit.SLC, Unit.DRAM):
        assert f" | {demands_ns[unit]:.1f} | {demands_ns[unit]:.1f} | " in page("model.md")
    assert f"take {timed.launch_ps / 1000:,.0f} ns to start" in page("model.md")
    assert f"The run takes {timed.end_ps / 1e6:.3f} us" in page("model.md")
