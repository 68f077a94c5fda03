"""Finding dependencies gives what the plain way gives, in steps that grow as the work does."""

import random
import sys

import pytest

from scenarios.files.chips import load_chip
from scenarios.files.load import load_scenario
from sim.counters.graph.spans import WHOLE, Span
from sim.counters.graph.tables import graph_tables
from sim.counters.graph.uses import Use
from sim.counters.graph.writes import Writes
from sim.execute import execute, profile_of
from sim.workload import prepare
from tests.insights.work import compute, floats, frame, image, render, scenario, show

GROWTH = 8


def random_use(choose, is_texture):
    def span():
        low = choose.randrange(12)
        return WHOLE if is_texture or choose.random() < 0.1 else Span(low, low + choose.randint(1, 6))

    first = choose.randrange(4) * is_texture
    slices = range(first, first + choose.randint(1, 3) if is_texture else 1)
    parts = sum(choose.randint(1, 3) << 2 * each for each in slices) if is_texture else 1
    producing = choose.choice([None, "write", "write", "store" if is_texture else None])
    return Use(
        0, 0, None, choose.choice([None, "read"]), producing, range(1), slices, None, parts, span(), span()
    )


def plainly_read(uses):
    """For each use, the positions of the writes that it reads. Every write is compared with every use."""
    parts, was_read = {}, set()
    for position, use in enumerate(uses):
        seen = [p for p in parts if parts[p] & use.parts and uses[p].written_span.meets(use.read_span)]
        was_read.update(seen * use.reads)
        yield seen * use.reads
        for earlier in parts if use.writes else ():
            old, new = uses[earlier].written_span, use.written_span
            covers = new != WHOLE and new.low <= old.low and old.high <= new.high
            if use.replaces or uses[earlier] is use or covers or (earlier in was_read and new.meets(old)):
                parts[earlier] &= ~use.parts
        parts[position] = use.parts * use.writes


@pytest.mark.parametrize("is_texture", [False, True])
def test_each_read_finds_the_writes_that_the_plain_search_finds(is_texture):
    choose = random.Random(0)
    for _ in range(100):
        uses = [random_use(choose, is_texture) for _ in range(choose.randint(1, 30))] * 2
        writes = Writes(uses, is_texture)
        for position, (use, expected) in enumerate(zip(uses, plainly_read(uses), strict=True)):
            if use.reads:
                assert [write.submission for write in writes.read_by(use)] == expected
            if use.writes:
                writes.add(position, use)


def fill(to):
    return compute("fill", "count_up", 32, 32, to=to)


def filling_all(names):
    return {"compute": "all", "dispatches": [fill(name)["dispatches"][0] for name in names]}


def parts_of_one_buffer(names):
    fills = (fill({"buffer": "whole", "offset": 128 * number}) for number in range(len(names)))
    return scenario(*fills, buffers={"whole": floats(32 * len(names))})


def two_wide_encoders(names):
    return scenario(filling_all(names), filling_all(names), buffers=dict.fromkeys(names, floats(32)))


def two_wide_encoders_in_a_heap(names):
    half, buffers = len(names) // 2, dict.fromkeys(names, floats(32, heap="pool"))
    heaps = {"pool": {"hazard_tracking": "tracked"}}
    return scenario(filling_all(names[:half]), filling_all(names[half:]), buffers=buffers, heaps=heaps)


def one_encoder_before_many(names):
    return scenario(filling_all(names), *map(fill, names), buffers=dict.fromkeys(names, floats(32)))


def a_texture_for_each_draw(names):
    textures = dict.fromkeys(["color", *names], image(side=4, fill=0))
    return frame(render("all", "color", *map(show, names)), textures=textures)


def steps_of(function, *arguments):
    """The lines of Python that it runs."""
    steps = 0

    def count(*_):
        nonlocal steps
        steps += 1
        return count

    before = sys.gettrace()
    sys.settrace(count)
    try:
        function(*arguments)
    finally:
        sys.settrace(before)
    return steps


@pytest.mark.parametrize(
    "work",
    [
        parts_of_one_buffer,
        two_wide_encoders,
        two_wide_encoders_in_a_heap,
        one_encoder_before_many,
        a_texture_for_each_draw,
    ],
)
def test_the_graph_takes_steps_in_proportion_to_the_work(work):
    def steps(count):
        workload = prepare(load_scenario(work([f"r{number}" for number in range(count)])))
        trace = execute(workload, profile=profile_of(workload, load_chip("m3"))).trace
        graph_tables(trace, workload)  # which imports what it needs
        return steps_of(graph_tables, trace, workload)

    # Searches in a tree add a logarithm.
    assert steps(32 * GROWTH) < 1.25 * GROWTH * steps(32)
