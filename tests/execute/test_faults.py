"""Each fault of a running shader is named, with its place."""

from pathlib import Path

import numpy as np
import pytest

from sim.errors import ExecutionError, MetalLimitError
from sim.execute import execute
from tests.support import dispatch, floats, line_of, traced, uints, workload_of

SOURCE = Path(__file__).with_name("faults.metal").read_text()
COPY = {"source": "a", "target": "b", "shift": 0}


def fault(buffers, *dispatches, exact=True):
    with pytest.raises(ExecutionError) as caught:
        traced(SOURCE, buffers, list(dispatches), exact)
    return str(caught.value)


def place(comment):
    return f"test.metal:{line_of(SOURCE, f'// {comment}')}"


def test_a_read_past_the_end_names_the_line_the_thread_and_the_buffer():
    message = fault({"a": floats(70), "b": floats(96)}, dispatch(COPY, 96, 32, "copy"))
    assert place("the read") in message
    assert (
        "out-of-bounds read: thread (70, 0, 0) reached byte 280 "
        "of buffer 'a' (bound to 'source'), which has 280 bytes"
    ) in message
    assert "in 'copy'" in message


def test_a_write_past_the_end():
    message = fault({"a": floats(96), "b": floats(95)}, dispatch(COPY, 96, 32, "copy"))
    assert place("the write") in message
    assert "out-of-bounds write: thread (95, 0, 0) reached byte 380 of buffer 'b'" in message


def test_a_read_before_the_start():
    message = fault({"a": floats(32), "b": floats(32)}, dispatch(COPY | {"shift": -1}, 32, 32, "copy"))
    assert "thread (0, 0, 0) reached byte -4 of buffer 'a'" in message


def test_an_offset_shortens_the_buffer():
    bind = COPY | {"source": {"buffer": "a", "offset": 16}}
    message = fault({"a": floats(32), "b": floats(32)}, dispatch(bind, 32, 32, "copy"))
    assert "thread (28, 0, 0)" in message
    assert "(bound to 'source' at offset 16), which has 112 bytes" in message


def test_a_vector_that_straddles_the_end():
    command = dispatch({"source": "a", "target": "b"}, 8, 8, "vectors")
    assert "read: thread (7, 0, 0)" in fault({"a": floats(31), "b": floats(32)}, command)


def test_the_thread_is_found_in_a_partial_threadgroup():
    command = dispatch({"target": "b", "width": 13}, [13, 11], [8, 8], "grid")
    assert "thread (12, 10, 0)" in fault({"b": floats(13 * 11 - 1)}, command)


def test_an_atomic_past_the_end():
    message = fault({"bins": uints(10)}, dispatch({"bins": "bins"}, 32, 32, "count"))
    assert place("the atomic") in message
    assert "out-of-bounds atomic: thread (10, 0, 0)" in message


def test_declared_threadgroup_memory():
    message = fault({"b": floats(64)}, dispatch({"target": "b"}, 64, 64, "declared"))
    assert place("the declared array") in message
    assert "thread (40, 0, 0) reached byte 160 of threadgroup memory 'shared', which has 160" in message


def test_bound_threadgroup_memory_does_not_run_into_its_neighbour():
    bind = {"target": "b", "first": {"threadgroup_bytes": 64}, "second": {"threadgroup_bytes": 128}}
    message = fault({"b": floats(32)}, dispatch(bind, 32, 32, "bound"))
    assert place("the bound array") in message
    assert "thread (16, 0, 0) reached byte 64 of threadgroup memory 'first'" in message


def test_private_memory_does_not_run_into_the_next_threads():
    indices = np.where(np.arange(32) == 5, 100, 99).astype(np.uint32)
    command = dispatch({"target": "b", "indices": "indices"}, 32, 32, "private_array")
    message = fault({"b": floats(100), "indices": indices}, command)
    assert place("the private array") in message
    assert "thread (5, 0, 0) reached byte 400 of the thread's variable 'own'" in message


def test_a_fault_in_a_callee_gives_the_call_stack():
    command = dispatch({"source": "a", "target": "b"}, 32, 32, "nested")
    first, second, *_ = fault({"a": floats(8), "b": floats(32)}, command).splitlines()
    assert place("the callee") in first
    assert place("the caller") in second


@pytest.mark.parametrize(
    ("shift", "count", "thread"), [(-1, 2**22, "(0, 0, 0)"), (0, 2**22 - 1, "(4194303, 0, 0)")]
)
def test_a_sampled_run_finds_an_overrun_at_either_end(shift, count, thread):
    command = dispatch(COPY | {"shift": shift}, 2**22, 32, "copy")
    assert f"read: thread {thread}" in fault({"a": floats(count), "b": floats(2**22)}, command, exact=False)


def test_a_repeated_dispatch_is_checked_against_its_own_buffers():
    commands = (dispatch(COPY | {"target": name}, 64, 32, "copy") for name in ("b", "short"))
    buffers = {"a": floats(64), "b": floats(64), "short": floats(63)}
    assert "buffer 'short'" in fault(buffers, *commands, exact=False)


@pytest.mark.parametrize("leavers", [104, 96], ids=["part of a SIMD group", "a whole SIMD group"])
def test_threads_that_skip_a_barrier_and_come_to_another(leavers):
    message = fault({"b": floats(128)}, dispatch({"target": "b", "leavers": leavers}, 128, 64, "skip"))
    assert place("the skipped barrier") in message
    assert f"threadgroup (1, 0, 0) reach this barrier: thread ({leavers}, 0, 0) does not" in message


@pytest.mark.parametrize("native", ["never", "always"])
@pytest.mark.parametrize("stayers", [4, 32, 72, 128])
def test_threads_that_have_left_hold_up_no_barrier(monkeypatch, native, stayers):
    monkeypatch.setenv("TILESIM_NATIVE", native)
    command = dispatch({"target": "b", "stayers": stayers}, 128, 128, "leave")
    workload = workload_of(SOURCE, {"b": floats(128)}, [{"compute": "test", "dispatches": [command]}])
    done = execute(workload, keep=["b"])
    assert done.outputs["b"].tolist() == [*reversed(range(stayers)), *[-1] * (128 - stayers)]
    expected = f"{place('the barrier')}: some threads of 'leave' leave without reaching this barrier"
    assert [each.partition(". ")[0] for each in done.trace.warnings] == [expected] * (stayers < 128)


@pytest.mark.parametrize(
    ("function", "bind", "comment"),
    [
        ("spin", {"flag": "b"}, "the spin"),
        ("spin_in_step", {"flag": "b"}, "in step"),
        ("overshoot", {"target": "b", "end": 7}, "the overshoot"),
    ],
)
def test_an_endless_loop(monkeypatch, function, bind, comment):
    monkeypatch.setenv("TILESIM_MAX_INSTRUCTIONS", "1e5")
    message = fault({"b": uints(64)}, dispatch(bind, 64, 64, function))
    assert place(comment) in message
    assert "endless loop: threadgroup (0, 0, 0) is here after 100,000 instructions" in message
    assert "raise TILESIM_MAX_INSTRUCTIONS" in message


def test_a_trace_that_outgrows_its_limit(monkeypatch):
    monkeypatch.setenv("TILESIM_MAX_TRACE_MIB", "1")
    message = fault({"b": uints(2**16)}, dispatch({"target": "b", "trips": 2000}, 1024, 32, "scatter"))
    assert "dispatches[0]: this command's trace is over 1 MiB" in message


def test_private_memory_that_no_gpu_could_hold():
    source = """
    kernel void main0(device float *b, constant uint &n, uint i [[thread_position_in_grid]]) {
        float own[50000000];
        own[n] = i;
        b[i] = own[n * i];
    }"""
    with pytest.raises(MetalLimitError, match="own"):
        traced(source, {"b": floats(1024)}, [dispatch({"b": "b", "n": 1}, 1024, 1024)])
