"""How far sampling, and replay's short cuts, move each example's time from that of `--exact`."""

from argparse import Namespace
from collections.abc import Iterator

from figures import Figure
from timing import on_one_thread

CHIPS = ("a17-pro", "m3", "m3-max")
MOST_PERCENT = 3


def examples() -> list[str]:
    from scenarios.files.load import example_names

    return list(example_names())


def changes_percent(example: str) -> list[float]:
    from scenarios.files.chips import load_chip
    from scenarios.files.load import load_scenario
    from sim.counters.measured import measure
    from sim.execute import execute, profile_of
    from sim.replay import replay
    from sim.workload import prepare

    workload, chips = prepare(load_scenario(example)), [load_chip(name) for name in CHIPS]
    times_us = {}
    for profile in {profile_of(workload, chip) for chip in chips}:
        for exact in (True, False):
            trace = execute(workload, exact, (), profile).trace
            for chip in (chip for chip in chips if profile_of(workload, chip) == profile):
                times_us[chip.name, exact] = measure(trace, chip, replay(trace, chip)).run["gpu_time_us"]
    return [100 * (times_us[chip.name, False] / times_us[chip.name, True] - 1) for chip in chips]


def figures(options: Namespace) -> Iterator[Figure]:
    for example in on_one_thread(examples):
        worst = max(on_one_thread(changes_percent, example), key=abs)
        yield Figure(
            f"{example}, sampled", f"{worst:+.1f}%", f"within {MOST_PERCENT}%", abs(worst) < MOST_PERCENT
        )
