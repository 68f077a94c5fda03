"""Sampling never changes what later work does, nor what the user keeps."""

import numpy as np
import pytest

from sim.execute import execute
from tests.support import dispatch, time_on, uints, workload_of

SOURCE = """
#define THREAD uint i [[thread_position_in_grid]]
kernel void produce(device uint *out, constant uint &value, THREAD) { out[i] = value; }
kernel void copy(device const uint *in, device uint *out, THREAD) { out[i] = in[i]; }
kernel void increment(device uint *out, THREAD) { out[i] += 1; }
kernel void branch(device const uint *in, device uint *out, THREAD) {
    uint x = i;
    for (uint trip = in[i * 1021]; trip > 0; trip--) x = x * x + 1;
    out[i] = x;
}
kernel void address(device const uint *in, device uint *out, THREAD) { out[i * in[i * 1021]] = i; }
kernel void relay(device const uint *in, device uint *out, device const uint *trips, device uint *sink,
                  THREAD) {
    out[i] = in[i];
    threadgroup_barrier(mem_flags::mem_device);
    uint x = i;
    for (uint trip = trips[i ^ 1]; trip > 0; trip--) x = x * x + 1;
    sink[i] = x;
}
kernel void append(device atomic_uint *count, device uint *out, THREAD) {
    uint slot = atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
    if (slot < 100) out[slot] = i;
}
"""
THREADS = 2**20
# So many threadgroups that only a sample of them would run.
SIZE = 16
BUFFERS = {name: uints(THREADS) for name in "abc"}


def produce(value):
    return dispatch({"out": "a", "value": value}, THREADS, SIZE, "produce")


def consume(function, source="a"):
    return dispatch({"in": source, "out": "c"}, 1024, 32, function)


def run(*dispatches, exact=False, keep=(), **settings):
    encoders = [{"compute": "test", "dispatches": list(dispatches)}]
    return execute(workload_of(SOURCE, BUFFERS, encoders, **settings), exact, keep)


def work_done(*dispatches, exact=False, **settings):
    rows = time_on(run(*dispatches, exact=exact, **settings).trace).tables["command_counters"]
    return [(row["kernel_alu_instructions"], row["buffer_bytes_written"]) for row in rows]


def test_a_producer_of_plain_data_is_sampled():
    assert time_on(run(produce(9), consume("copy")).trace).sampled_fraction < 0.3


@pytest.mark.parametrize("function", ["branch", "address"])
def test_a_producer_that_steers_later_work_runs_in_full(function):
    assert time_on(run(produce(9), consume(function)).trace).sampled_fraction == 1


def test_steering_is_followed_through_a_copy():
    copy = dispatch({"in": "a", "out": "b"}, THREADS, SIZE, "copy")
    chained = work_done(produce(9), copy, consume("branch", "b"))
    assert chained[-1] == work_done(produce(9), consume("branch"))[-1]
    assert chained[-1] != work_done(consume("branch"))[-1]


def test_the_same_dispatch_is_traced_again_when_its_steering_data_changes():
    _, few, _, many = work_done(produce(16), consume("branch"), produce(160), consume("branch"))
    assert many[0] > 5 * few[0]


def test_steering_is_followed_into_the_next_frame():
    first, _, second, _ = work_done(consume("branch"), produce(9), frames=2)
    assert second == work_done(produce(9), consume("branch"))[-1] != first


def test_a_kept_buffer_is_complete_through_repeats_and_frames():
    increment = dispatch({"out": "a"}, THREADS, SIZE, "increment", repeat=3)
    copy = dispatch({"in": "a", "out": "b"}, THREADS, SIZE, "copy")
    outputs = run(increment, copy, keep=["b"], frames=2).outputs
    assert list(outputs) == ["b"]
    np.testing.assert_array_equal(outputs["b"], 6)


def test_a_dispatch_that_its_own_atomics_steer_runs_in_full():
    result = time_on(run(dispatch({"count": "a", "out": "b"}, THREADS, SIZE, "append")).trace)
    assert (result.sampled_fraction, result.buffer_bytes_written) == (1, 400)


def aliased(out):
    return dispatch({"in": "a", "out": out, "trips": "b", "sink": "c"}, 2**16, 32, "relay")


def test_a_buffer_that_is_written_through_one_parameter_steers_through_another():
    assert work_done(produce(9), aliased("b")) == work_done(produce(9), aliased("b"), exact=True)


def test_such_a_dispatch_does_not_take_the_trace_of_one_without_the_alias():
    assert work_done(produce(9), aliased("a"), aliased("b"))[-1] == work_done(produce(9), aliased("b"))[-1]
