"""The files that the manual shows are ones that work."""

import re
import shutil
from pathlib import Path

from hwmodels.chips import chip_names, load_chip
from scenarios import example_names, load_scenario
from sim.workload import prepare

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def first_listing(name, folder):
    path = folder / "listing.yaml"
    path.write_text(re.search(r"```yaml\n(.*?)```", page(name), re.DOTALL)[1], encoding="utf-8")
    return path


def test_the_scenario_is_the_tiled_example(tmp_path):
    shutil.copy(ROOT / "scenarios/examples/matmul_tiled.metal", tmp_path)
    listed = load_scenario(first_listing("scenarios.md", tmp_path))
    assert prepare(listed).digest == prepare(load_scenario("matmul-tiled")).digest


def test_every_example_is_listed_with_its_parameters():
    for name in example_names():
        row = re.search(rf"^\| `{name}` .*", page("scenarios.md") + page("scenes.md"), re.MULTILINE)[0]
        unlisted = {param for param in load_scenario(name).params if f"`{param}`" not in row}
        assert unlisted <= {"width", "height"}  # which every frame has


def test_the_chip_file(tmp_path):
    chip = load_chip(first_listing("chips.md", tmp_path))
    assert (chip.name, chip.cores, chip.clock_mhz) == ("wide-m3", 48, 1400)


def test_the_table_of_chips():
    for chip in map(load_chip, chip_names()):
        figures = (chip.cores, chip.clock_mhz, chip.dram_gb_s, chip.slc_mib, chip.llc_kib)
        assert f"| `{chip.name}` | {' | '.join(f'{figure:g}' for figure in figures)} |" in page("chips.md")
