"""Encoders that overlap share the LLC's lines."""

from scenarios.files.load import load_scenario
from sim.workload import prepare
from tests.agreement.generated import SHADER
from tests.support import dispatch, floats, frame_result

TABLE, STREAM = 96 * 1024, 1 << 23  # floats: the table takes three quarters of the LLC


def victims_miss_rate(streams_queue):
    victim = dispatch({"a": "table", "b": "sink", "n": TABLE, "k": 0}, 1 << 20, 256, "gather")
    stream = dispatch({"a": "source", "b": "target", "n": STREAM, "k": 0}, STREAM, 256, "stream")
    sizes = {"table": TABLE, "sink": 1 << 20, "source": STREAM, "target": STREAM}
    scenario = {
        "shaders": [SHADER],
        "caches": "cold",
        "buffers": {name: floats(count) for name, count in sizes.items()},
        "command_buffers": [
            {"queue": "first", "encoders": [{"compute": "victim", "dispatches": [victim]}]},
            {"queue": streams_queue, "encoders": [{"compute": "stream", "dispatches": [stream]}]},
        ],
    }
    result = frame_result(prepare(load_scenario(scenario)), llc_kib=512)
    return result.tables["encoder_counters"][0]["last_level_cache_miss_rate"]


def test_a_stream_evicts_the_lines_of_an_encoder_beside_it():
    before_it, beside_it = victims_miss_rate("first"), victims_miss_rate("second")
    assert beside_it > 3 * before_it > 0
