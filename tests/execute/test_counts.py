"""What execution observes: instructions, active lanes, coalesced lines and bank conflicts."""

from pathlib import Path

import pytest

from tests.support import dispatch, floats, line_of, time_on, traced

SOURCE = Path(__file__).with_name("counts.metal").read_text()
PAIR = {"a": "a", "b": "b"}


def run(function, bind, threads=32, exact=True, **more):
    buffers = {name: floats(max(threads, 4096)) for name in "ab"}
    trace = traced(SOURCE, buffers, [dispatch(bind, threads, 32, function, **more)], exact, caches="cold")
    return time_on(trace)


def rows_of(result, comment, table="shader_line_counts"):
    return [row for row in result.tables[table] if row["line"] == line_of(SOURCE, f"// {comment}")]


def lanes(result, comment):
    (row,) = rows_of(result, comment)
    return row["instructions_total"], row["instructions_active"], row["divergence"]


@pytest.mark.parametrize(
    ("stride", "extra_passes"),
    [(0, 0), (1, 0), (2, 1), (3, 0), (4, 3), (16, 15), (32, 31), (33, 0), (64, 31)],
)
def test_lanes_on_one_of_32_banks_take_turns_unless_they_read_one_word(stride, extra_passes):
    assert run("banks", {"out": "a", "stride": stride}).threadgroup_bank_conflicts == extra_passes


@pytest.mark.parametrize(
    ("stride", "first", "lines"),
    [(0, 0, 1), (1, 0, 1), (1, 1, 2), (2, 0, 2), (8, 0, 8), (32, 0, 32), (99, 0, 32)],
)
def test_lanes_are_coalesced_into_lines(stride, first, lines):
    result = run("read", {"in": "a", "out": "b", "stride": stride, "first": first})
    assert result.bytes_read_from_device_memory == 128 * lines
    assert result.buffer_bytes_read == (128 if stride else 4)


def test_the_order_of_the_lanes_does_not_matter():
    assert run("permuted", {"in": "a", "out": "b"}).bytes_read_from_device_memory == 128


def test_a_bindings_offset_moves_the_lines():
    bind = {"in": {"buffer": "a", "offset": 4}, "out": "b", "stride": 1, "first": 0}
    assert run("read", bind).bytes_read_from_device_memory == 256


def test_lanes_part_at_a_branch_and_join_after_it():
    result = run("split", PAIR, 64)
    assert lanes(result, "a quarter") == (64, 16, 0.75)
    assert lanes(result, "all") == (64, 64, 0)


def test_the_missing_lanes_of_a_partial_threadgroup_are_inactive():
    result = run("split", PAIR, 48)
    assert lanes(result, "all") == (64, 48, 0.25)
    assert result.kernel_invocations == 48


def test_a_loop_runs_as_long_as_its_slowest_lane():
    assert lanes(run("ragged", {"a": "a"}), "each trip")[:2] == (32 * 32, 32 * 33 // 2)


def test_counts_add_up_over_repeats():
    assert lanes(run("split", PAIR, repeat=5), "all") == (160, 160, 0)


def test_a_sample_is_scaled_to_the_whole_grid():
    result = run("split", PAIR, 2**21, exact=False)
    assert result.sampled_fraction < 0.3
    assert lanes(result, "a quarter") == (2**21, 2**19, 0.75)
    assert result.kernel_invocations == 2**21


def test_a_callee_is_counted_by_line_and_for_each_caller():
    result = run("calls", PAIR)
    assert lanes(result, "the callee")[:2] == (64, 40)
    stacks = {
        row["instructions_active"]: row["call_stack"].split(";")
        for row in rows_of(result, "the callee", "shader_call_counts")
    }
    for active, comment in ((32, "by all"), (8, "by eight")):
        caller, callee = stacks[active]
        assert caller.startswith("calls (")
        assert f"test.metal:{line_of(SOURCE, comment)}" in caller
        assert callee.startswith("square (")


def test_lines_add_up_to_the_counters():
    result = run("ragged", {"a": "a"}, 100)
    rows = result.tables["shader_line_counts"]
    total, active = (sum(row[f"instructions_{kind}"] for row in rows) for kind in ("total", "active"))
    assert total == 32 * result.kernel_simd_instructions
    assert result.kernel_divergence == pytest.approx(100 * (1 - active / total))
