"""Stages overlap unless something forbids it, and contend when they do."""

import pytest

from scenarios.files.chips import load_chip
from tests.frames.work import layer, render, run, target

TEXTURES = {"first": target(), "second": target(side=64)}
SHADING = render("shading", "first", [layer("costly", bind={"trips": 100})])


def geometry(vertex="busy", **bind):
    draw = {"vertex": vertex, "fragment": "gradient", "vertices": 3 * 2**14, "bind": {"trips": 100, **bind}}
    return render("geometry", "second", [draw])


def test_vertex_work_hides_under_the_previous_fragment_work_until_it_reads_its_output():
    free = run(TEXTURES, [SHADING, geometry()])
    bound = run(TEXTURES, [SHADING, geometry("busy_after", earlier="first")])
    assert free.encoders[1]["vertex_end_us"] < free.encoders[0]["fragment_end_us"]
    assert bound.encoders[1]["vertex_start_us"] >= bound.encoders[0]["fragment_end_us"]
    assert free.gpu_time_us < bound.gpu_time_us


def test_vertex_work_on_other_units_costs_next_to_nothing():
    culled = {"vertex": "busy", "fragment": "gradient", "vertices": 3 * 2**16, "bind": {"trips": 0}}
    passes = [SHADING, render("geometry", "second", [culled])]
    shading_us, geometry_us = (run(TEXTURES, [each]).gpu_time_us for each in passes)
    assert run(TEXTURES, passes).gpu_time_us < shading_us + 0.5 * geometry_us


def test_a_fragment_stage_waits_for_what_it_samples_but_its_vertex_stage_does_not():
    reader = render("reader", "second", [layer("lookup", bind={"source": "first"})])
    writer, reader = run(TEXTURES, [SHADING, reader]).encoders
    assert reader["vertex_end_us"] < writer["fragment_end_us"] <= reader["fragment_start_us"]


def test_two_bandwidth_hungry_encoders_slow_each_other():
    wide = target("rgba32Float", 1024, allow_gpu_optimized_contents=False)
    buffers = {name: {"type": "float4", "count": 2**20} for name in ("from", "to")}
    command = {
        "function": "stream",
        "threads": [2**20],
        "threadgroup": [256],
        "bind": {name: name for name in buffers},
    }
    encoders = [render("tiles", "wide", [layer()], "load"), {"compute": "stream", "dispatches": [command]}]

    def spans_us(chosen):
        result = run({"wide": wide}, chosen, {"slc_mib": 1}, buffers=buffers)
        assert {row["top_limiter"] for row in result.encoders} == {"device_memory_limiter"}
        return [row["end_us"] - row["start_us"] for row in result.encoders]

    alone_us, together_us = [spans_us([each])[0] for each in encoders], spans_us(encoders)
    assert all(together > 1.3 * alone for together, alone in zip(together_us, alone_us, strict=True))
    assert max(together_us) == pytest.approx(sum(alone_us), rel=0.1)


def test_draws_add_up_to_their_encoder_and_encoders_to_the_frame():
    draws = [layer("costly", bind={"trips": trips}, blend="additive") for trips in (20, 60)]
    result = run(TEXTURES, [render("both", "first", draws), geometry()])
    for encoder in result.encoders:
        own = [row["gpu_time_us"] for row in result.commands if row["encoder"] == encoder["encoder"]]
        assert sum(own) == pytest.approx(encoder["gpu_time_us"])
    assert sum(row["gpu_time_us"] for row in result.encoders) == pytest.approx(result.gpu_time_us)
    assert result.commands[1]["gpu_time_us"] == pytest.approx(3 * result.commands[0]["gpu_time_us"], rel=0.2)


def test_frames_in_flight_shorten_the_interval():
    frame = [geometry(), SHADING]
    one, three = (run(TEXTURES, frame, frames=6, frames_in_flight=count) for count in (1, 3))
    assert one.frame_interval_us == pytest.approx(run(TEXTURES, frame).gpu_time_us, rel=0.05)
    assert three.frame_interval_us < 0.98 * one.frame_interval_us


def test_an_event_holds_back_another_queue():
    def second_start_us(*waits):
        buffers = [
            {"queue": "a", "encoders": [*waits, geometry()]},
            {"queue": "b", "encoders": [SHADING, {"signal_event": "done", "value": 1}]},
        ]
        waiter, signaller = run(TEXTURES, [], command_buffers=buffers).encoders
        return waiter["start_us"], signaller["fragment_end_us"]

    assert second_start_us()[0] == 0
    start_us, signal_us = second_start_us({"wait_for_event": "done", "value": 1})
    assert start_us == pytest.approx(signal_us, rel=0.02)


def test_a_stand_in_contends_like_any_other_pass_and_is_marked():
    stand_in = {
        "stand_in": "upscale",
        "threads": [512, 512],
        "threadgroup": [16, 16],
        "operations": {"f32": 400},
    }
    alone, together = run(TEXTURES, [stand_in]), run(TEXTURES, [SHADING, stand_in])
    peak_us = 512 * 512 * 400 / (10 * 128 * 1338)
    assert peak_us < alone.gpu_time_us < 1.2 * peak_us
    assert [row["is_estimated"] for row in together.encoders] == [False, True]
    assert together.encoders[1]["end_us"] > 1.2 * alone.gpu_time_us


def test_a_blit_takes_the_time_of_its_bytes():
    buffers = {name: {"type": "float", "count": 2**23} for name in ("from", "to")}
    result = run({}, [{"blit": "copy", "commands": [{"copy": "from", "to": "to"}]}], buffers=buffers)
    assert result.top_limiter == "device_memory_limiter"
    chip = load_chip("m3")
    read_us = 2**25 / (chip.dram_gb_s * 1e3 * chip.dram_efficiency)
    assert result.gpu_time_us == pytest.approx(read_us + read_us / chip.dram_write_ratio, rel=0.03)
