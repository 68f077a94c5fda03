"""Files as people save them give the same numbers."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import tilesim
from scenarios.files.chips import load_chip
from scenarios.files.load import load_scenario
from scenarios.scalars import comparable
from sim.execute import execute
from sim.sweep.points import points
from sim.sweep.spec import read_spec
from sim.workload import prepare
from tilesim.errors import InputError
from tilesim.studies.cases import read_cases

EVERYTHING = Path(__file__).with_name("everything.yaml")
SAVED = [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\r")]
LIBRARIES = {}
KERNEL = """#include "en-t\xeate.h"
float two();
kernel void k(device float* out) { *out\xa0= THREE * two(); }  // d\xe9j\xe0
"""


@pytest.fixture(params=SAVED, ids=lambda saved: saved[0])
def save(request, tmp_path):
    encoding, newline = request.param
    folder = tmp_path / "Jos\xe9's files [2]"
    folder.mkdir()

    def write(name, text):
        (folder / name).write_text("\ufeff" * encoding.endswith("be") + text, encoding, newline=newline)
        return folder / name

    return write


def test_a_scenario_and_its_shaders(save):
    save("en-t\xeate.h", "#define THREE \\\n 3\n")
    save("two.METAL", "float two() { return 2; }")
    folder = save("my k.metal", KERNEL).parent
    scenario = save(
        "sc\xe8ne.YAML",
        "shaders: [my k.metal, two.METAL]\nbuffers: {no: {type: float, count: '1e0'}}\ncommand_buffers:\n"
        "- encoders:\n  - compute: 1.10\n    dispatches:\n"
        "    - {function: k, label: \xe9t\xe9, threads: 1_0, threadgroup: '16', bind: {out: no}}\n",
    )
    workload = prepare(load_scenario(scenario))
    assert execute(workload, keep=["no"]).outputs["no"].tolist() == [6]
    (encoder,) = workload.command_buffers[0].encoders
    assert (encoder.label, encoder.dispatches[0].label) == ("1.10", "\xe9t\xe9")
    rows = tilesim.shader(folder, function="k").to_pylist()
    assert [(row["status"], row["line"]) for row in rows] == [("ok", 3)]


def test_a_sweep_its_chip_and_measurements(save):
    chip = save(
        "ma puce.yml", "extends: M3 Max\nname: 1.10\ncores: '16'\nclock_mhz: 1_400\nllc_policy: FIFO\n"
    )
    fields = {"name": "1.10", "cores": 16, "clock_mhz": 1400, "llc_policy": "fifo"}
    assert load_chip(chip) == load_chip("m3-max").model_copy(update=fields)

    spec = read_spec(
        save("s.yaml", "scenarios: saxpy\nchips: ma puce.yml\nparams: {n: [1e6, 1_000, '16']}\n")
    )
    assert spec.chips == (str(chip),)
    assert [comparable(*point.values()) for point in points(spec)] == [10**6, 1000, 16]

    sheet = "Dur\xe9es\nScenario;Chip;Time (\xb5s);Submissions\n"
    sheet += "saxpy;ma puce.yml;1.234,5;1.000\nsaxpy;M3;1_000;1e1\n"
    found = [(case.chip, case.measured_us, case.submissions) for case in read_cases(save("t.csv", sheet))]
    assert found == [(str(chip), 1234.5, 1000), ("m3", 1000, 10)]


def rewritten(tmp_path, *pairs):
    text = EVERYTHING.read_text().replace("[everything.metal]", f"[{EVERYTHING.with_suffix('.metal')}]")
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    (tmp_path / "s.yaml").write_text(text)
    scenario = load_scenario(tmp_path / "s.yaml")
    return prepare(replace(scenario, shaders=load_scenario(EVERYTHING).shaders), LIBRARIES)


def test_metals_names_in_any_of_its_languages(tmp_path):
    spellings = """
        private:MTLResourceStorageModePrivate shared:.storageModeShared memoryless:MTLStorageModeMemoryless
        tracked:MTLResourceHazardTrackingModeTracked 2dArray:MTLTextureType2DArray rgba8Unorm:RGBA8Unorm
        rgba8Unorm_srgb:MTLPixelFormatRGBA8Unorm_sRGB rgba16Float:MTL::PixelFormatRGBA16Float
        clampToEdge:clamp_to_edge linear:MTLSamplerMinMagFilterLinear uint16:MTLIndexTypeUInt16
        float3:MTLAttributeFormatFloat3 perVertex:MTLStepFunctionPerVertex dontCare:dont_care
        perPatch:MTLTessellationFactorStepFunctionPerPatch lessEqual:MTLCompareFunction.lessEqual
        fractionalEven:MTLTessellationPartitionModeFractionalEven triangleStrip:TRIANGLE_STRIP
        concurrent:MTLDispatchTypeConcurrent sourceAlpha:MTLBlendFactorSourceAlpha
    """
    pairs = [
        (re.search(rf": {old}\W", EVERYTHING.read_text())[0], old, new)
        for old, new in (each.split(":", 1) for each in spellings.split())
    ]
    changes = [(found, found.replace(old, new)) for found, old, new in pairs]
    changes.append(("[nonOpaque]", "[MTLAccelerationStructureInstanceOptionNonOpaque]"))
    assert rewritten(tmp_path, *changes).digest == rewritten(tmp_path).digest


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("count: 16,", "count: 16,000,", "'16,000' is ambiguous"),
        ("gain: 1.5", "gain: 1,5", "'1,5' is ambiguous"),
        ("count: 16,", "count: max(1, 16),", "put quotes round an expression with a comma"),
        ("scale: 2", "scale: 1e300", "too large for a float"),
        ("step_rate: 1", "step_rate: 1e30", "at most 63 bits"),
        ("instances: 2", "instances: 2**31", "TILESIM_MAX_VERTICES"),
        ("{f32: 10}", "{f32: 10, F32: 1}", "'F32' is given twice"),
        ("tint: 0.5}", "tint: 0.5}\n              material.tint: 1", "'material.tint' is bound twice"),
        (
            "{albedo: {texture: layer, level: 0}, filter: smooth, gains: gains, tint: 0.5}",
            "{tint: 0.5}\n              material.tint: 1",
            "'material.tint' is bound twice",
        ),
    ],
)
def test_what_is_ambiguous_or_repeated_is_refused_with_its_line(tmp_path, old, new, problem):
    with pytest.raises(InputError, match=rf"s\.yaml:\d+: .*{problem}"):
        rewritten(tmp_path, (old, new))


def test_an_attribute_that_no_shader_has_is_warned_of(tmp_path):
    workload = rewritten(tmp_path, ("attributes: {", "attributes: {plcae: corners, "))
    assert any("'plcae'; did you mean 'place'?" in warning for warning in workload.warnings)


def test_names_that_look_alike_are_told_apart(tmp_path):
    (tmp_path / "e\u0301.metal").touch()
    (tmp_path / "s.yaml").write_text("shaders: \xe9.metal\ncommand_buffers: []", "utf-8")
    if not (tmp_path / "\xe9.metal").exists():  # as it does on macOS
        with pytest.raises(InputError, match="an accent or a space is encoded in another way"):
            load_scenario(tmp_path / "s.yaml")


def test_no_column_of_measurements_is_passed_over_in_silence(tmp_path, caplog):
    sheet = tmp_path / "times.csv"
    sheet.write_text("scenario,chip,time_ms,clcok\nsaxpy,m3,1,wall\n")
    with pytest.raises(InputError, match="did you mean 'clock'"):
        read_cases(sheet)
    sheet.write_text("scenario,chip,time_ms,block,Notes\nsaxpy,m3,1,8,warm\n")
    assert len(read_cases(sheet)) == 1
    assert "these columns are not read: block, notes" in caplog.text


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (lambda: tilesim.new("k.metallib"), "k.metallib: this is not text"),
        (lambda: tilesim.new("~old.metal"), "~old.metal: cannot read the shader"),
        (lambda: tilesim.shader("x" * 300), "File name too long"),
        (lambda: tilesim.shader("k.metallib", threadgroup_bytes=2**20), "0 to 32,768 bytes"),
        (lambda: tilesim.diff("~old", "new"), "~old is not a folder"),
        (lambda: tilesim.sweep({"scenarios": ""}), "scenarios: unknown scenario file or example ''"),
        (lambda: tilesim.advise("empty.yaml"), "empty.yaml: the file is empty"),
    ],
)
def test_commands_name_what_they_cannot_use(tmp_path, monkeypatch, call, problem):
    monkeypatch.chdir(tmp_path)
    Path("k.metallib").write_bytes(b"MTLB\x01\x80\x02\x00\x07\x00")
    Path("empty.yaml").write_text("# nothing yet\n")
    with pytest.raises(tilesim.TilesimError, match=problem):
        call()
