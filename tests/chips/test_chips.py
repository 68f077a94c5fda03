import numpy as np
import pytest
import yaml

from hwmodels.chip import Chip
from scenarios.errors import ChipError
from scenarios.files.chips import chip_names, describe_chip, load_chip, match_chips
from scenarios.files.chips.names import bundled_file
from scenarios.files.yaml import read_yaml

BINS = {
    "a17-pro-5": (5, 1380, 51.2, 24, 1536),
    "a17-pro": (6, 1380, 51.2, 24, 1536),
    "m3-8": (8, 1338, 102.4, 8, 1536),
    "m3": (10, 1338, 102.4, 8, 1536),
    "m3-pro-14": (14, 1380, 153.6, 12, 3072),
    "m3-pro": (18, 1380, 153.6, 12, 3072),
    "m3-max-30": (30, 1380, 307.2, 48, 6144),
    "m3-max": (40, 1380, 409.6, 48, 6144),
    "m3-ultra-60": (60, 1380, 819.2, 96, 12288),
    "m3-ultra": (80, 1380, 819.2, 96, 12288),
}
FAMILIES = {
    **dict.fromkeys(["a14", "m1"], "Apple7"),
    **dict.fromkeys(["a15", "a16", "m2"], "Apple8"),
    **dict.fromkeys(["a17", "a18", "m3", "m4"], "Apple9"),
    **dict.fromkeys(["a19", "m5"], "Apple10"),
}


def write(tmp_path, text, name="mine.yaml"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def refusal(*arguments):
    with pytest.raises(ChipError) as caught:
        load_chip(*arguments)
    return caught.value


@pytest.mark.parametrize("name", BINS)
def test_figures_of_the_primary_chips(name):
    chip = load_chip(name)
    assert (chip.cores, chip.clock_mhz, chip.dram_gb_s, chip.slc_mib, chip.llc_kib) == BINS[name]


@pytest.mark.parametrize(
    ("name", "f32_gflops", "f16_over_f32"),
    [
        ("a14", 654, 2),
        ("m1", 2617, 1),
        ("a15-4", 1370, 1),
        ("m2-ultra", 27199, 1),
        ("m4-pro", 8079, 1),
        ("m5-max", 16589, 1.85),
    ],
)
def test_peak_rates(name, f32_gflops, f16_over_f32):
    chip = load_chip(name)
    lanes = chip.cores * chip.schedulers_per_core * 32 / chip.f32_issue_cycles
    assert 2 * lanes * chip.clock_mhz / 1000 == pytest.approx(f32_gflops, abs=1)
    assert chip.f32_issue_cycles / chip.f16_issue_cycles == pytest.approx(f16_over_f32, abs=0.01)


@pytest.mark.parametrize("name", chip_names())
def test_bundled_chips(name):
    chip = load_chip(name)
    assert (chip.name, chip.family) == (name, FAMILIES[name.split("-")[0]])
    is_static = chip.family in ("Apple7", "Apple8")
    assert [not chip.dynamic_caching, chip.l1_borrowed_kib == 0, chip.registers_per_thread == 128] == [
        is_static
    ] * 3
    # A bin that forgot one of these would inherit the full part's.
    assert load_chip(f"{name.removesuffix(f'-{chip.cores}')}-{chip.cores}") == chip
    assert not name[-1].isdigit() or "-" not in name or name.endswith(f"-{chip.cores}")
    assert chip.llc_bytes_per_cycle == (38 if chip.family == "Apple7" else 45) * chip.cores
    fields = describe_chip(name)
    assert {field.field for field in fields} == set(Chip.model_fields) - {"name", "family"}
    # A value that gives no source is credited to its file.
    assert [field.field for field in fields if field.source.endswith(".yaml")] == []


@pytest.mark.parametrize("name", ["M3 Max", "m3-max-40", "m3_max", "M3Max", "Apple M3 Max", " m3 max 40 "])
def test_other_spellings(name):
    assert load_chip(name) == load_chip("m3-max")


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*", chip_names()),
        ("a17*", list(BINS)[:2]),
        ("a18*", ["a18-4", "a18", "a18-pro-5", "a18-pro"]),
        ("m1*", ["m1-7", "m1", "m1-pro-14", "m1-pro", "m1-max-24", "m1-max", "m1-ultra-48", "m1-ultra"]),
        ("m3*", list(BINS)[2:]),
        ("M3 Max*", ["m3-max-30", "m3-max"]),
        ("m3-max-?0", ["m3-max-30", "m3-max"]),
        ("m3-10", ["m3"]),
        ("chips/v[1].yaml", ["chips/v[1].yaml"]),
    ],
)
def test_patterns_give_each_bin_once(pattern, names):
    assert match_chips(pattern) == names


def test_unknown_chips():
    assert refusal("m3-mx").nearest == "m3-max"
    assert "unknown chip 'apple9'" in str(refusal("apple9"))
    assert "absent.yaml: cannot be read" in str(refusal("absent.yaml"))
    with pytest.raises(ChipError, match=r"no chip matches 'z\*'; the chips are a14, a15-4"):
        match_chips("z*")


def test_overrides():
    overrides = {"cores": "1e2", "llc_kib": np.int64(64), "scheduler": "Round-Robin", "dynamic_caching": "no"}
    chip = load_chip("m3", overrides)
    assert (chip.cores, chip.llc_kib, chip.scheduler, chip.dynamic_caching) == (100, 64, "round_robin", False)
    assert load_chip("m3").cores == 10
    cores = describe_chip("m3", overrides)[0]
    assert (cores.field, cores.value, cores.grade, cores.source) == ("cores", 100, "estimated", "an override")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"core": 4}, "m3: set.core: unknown key 'core'; did you mean 'cores'?"),
        ({"cores": 0}, "set.cores: should be greater than 0, not 0"),
        ({"cores": "2.5"}, "set.cores: should be a valid integer"),
        ({"cores": True}, "set.cores: expected a number"),
        ({"cores": [1]}, "set.cores: expected one value"),
        ({"dram_gb_s": "nan"}, "set.dram_gb_s: should be"),
        ({"dram_gb_s": "102,4"}, "write a decimal point"),
        ({"llc_policy": "lur"}, "did you mean 'lru'?"),
        ({"llc_line_bytes": 100}, "set.llc_line_bytes: llc_line_bytes must be a power of two"),
        ({"llc_kib": 1}, "set.llc_kib: llc_kib is too small"),
    ],
)
def test_bad_overrides(overrides, message):
    assert message in str(refusal("m3", overrides))


def test_a_users_file(tmp_path):
    write(
        tmp_path, "extends: M3 Max\ncores: 48\nclock_mhz: {value: 1_500, grade: Measured, source: my bench}\n"
    )
    path = write(tmp_path, "extends: mine.yaml\nllc_policy: FIFO\n", "next.yaml")
    changes = {"name": "next", "cores": 48, "clock_mhz": 1500, "llc_policy": "fifo"}
    assert load_chip(path) == load_chip("m3-max").model_copy(update=changes)
    listed = {field.field: (field.unit, field.grade, field.source) for field in describe_chip(path)}
    assert listed["clock_mhz"] == ("MHz", "measured", "my bench")
    assert listed["cores"] == ("", "estimated", "mine.yaml")


def test_an_edited_file_is_read_again(tmp_path):
    assert [load_chip(write(tmp_path, f"extends: m3\ncores: {n}\n")).cores for n in (1, 2)] == [1, 2]


@pytest.mark.parametrize(
    ("text", "line", "field", "message"),
    [
        ("extends: m3\nlcc_kib: 1\n", 2, "lcc_kib", "did you mean 'llc_kib'?"),
        ("extend: m3\n", 1, "extend", "did you mean 'extends'?"),
        ("\nextends: m3-ulta\n", 2, "extends", "did you mean 'm3-ultra'?"),
        ("cores: 4\n", 1, "extends", "name the chip that this one starts from"),
        ("extends: mine.yaml\n", 1, "extends", "in a circle"),
        ("extends: other.yaml\n", 1, "extends", "there is no file"),
        ("extends: m3\ncores: 1\ncores: 2\n", 3, "cores", "repeated key"),
        ("extends: m3\ncores:\n", 2, "cores", "a value is required"),
        ("extends: m3\ncores:\n  value: -1\n", 3, "cores.value", "greater than 0"),
        ("extends: m3\ncores: {value: 1, grade: mesured}\n", 2, "cores.grade", "did you mean 'measured'?"),
        ("extends: m3\ncores: {value: 1, sorce: x}\n", 2, "cores.sorce", "did you mean 'source'?"),
        ("extends: m3\nname: m3\n", 2, "name", "the name of a bundled chip"),
        ("extends: m3\nllc_line_bytes: 4096\n", 2, "llc_line_bytes", "l1_kib is too small"),
        ("extends: apple9\ncores: 4\n", None, "", "values are required for clock_mhz"),
    ],
)
def test_mistakes_in_a_file(tmp_path, text, line, field, message):
    error = refusal(write(tmp_path, text))
    assert (error.file, error.line, error.field) == (str(tmp_path / "mine.yaml"), line, field)
    assert message in error.problem


def test_the_bundled_files_mean_the_same_to_the_reader_of_users_files():
    for path in bundled_file("m3").parent.glob("*.yaml"):
        assert read_yaml(path).value == yaml.load(path.read_bytes(), yaml.CBaseLoader), path.name
