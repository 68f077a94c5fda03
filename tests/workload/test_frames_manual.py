"""The scenarios that docs/frames.md shows are ones that work."""

import re
from pathlib import Path

from scenarios import load_scenario
from sim.workload import prepare

PAGE = (Path(__file__).parents[2] / "docs/frames.md").read_text(encoding="utf-8")


def test_the_listings(tmp_path):
    (tmp_path / "sprite.metal").write_text(re.search(r"```metal\n(.*?)```", PAGE, re.DOTALL)[1])
    workloads = []
    for listing in re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / "listing.yaml").write_text(listing)
        workloads.append(prepare(load_scenario(tmp_path / "listing.yaml")))
    sprites, queues = workloads
    assert [draw.count for draw in sprites.command_buffers[0].encoders[0].draws] == [6, 6, 6]
    assert [each.queue for each in queues.schedule.submissions] == [0, 0, 1] * 4
    assert sprites.warnings == queues.warnings == ()
