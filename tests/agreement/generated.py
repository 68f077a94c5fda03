"""Seeded work on seeded chips, and how far its default run lies from `--exact`."""

import math
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenarios.files.chips import load_chip
from scenarios.files.load import load_scenario
from sim.counters.measured import measure
from sim.execute import execute, profile_of
from sim.replay import replay
from sim.workload import prepare
from tests.support import Result, dispatch, floats

SHADER = str(Path(__file__).with_name("work.metal"))
IRREGULAR = (
    *("gather", "local_gather", "skewed_gather", "warp", "triangle", "heavy_tail", "few_long", "ragged"),
    *("camera", "tiles"),
)
REGULAR = (
    *("stream", "update", "mirror", "echo", "two_speeds", "one_long", "reread", "flat_transpose", "total"),
    *("stencil", "transpose", "multiply", "gram", "tiled"),
)
SERIES = ("ping_pong", "layers", "shuffled", "slices", "hot_table", "chain", "overlap", "late_overlap")
KINDS = (*IRREGULAR, *REGULAR, *SERIES)
CHIPS = ("a14", "a17-pro", "m1", "m3", "m4-pro", "m3-max", "m2-ultra")
LONG_SHARE = 0.01  # of the run, from which an encoder counts as long
_LIBRARIES = {}


class Work:
    """`scale` is 1 for work that takes `--exact` a few seconds."""

    def __init__(self, seed, scale):
        self.random, self._scale = np.random.default_rng(seed), scale
        self.scenario = {"shaders": [SHADER], "buffers": {}, "textures": {}, "acceleration_structures": {}}
        self.scenario["caches"] = self.pick("warm", "cold")

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def about(self, count, grain=1):
        return max(round(count * self._scale * 2 ** self.random.uniform(-1, 1) / grain), 1) * grain

    def resource(self, kind, description):
        name = f"{kind[0]}{len(self.scenario[kind])}"
        self.scenario[kind][name] = description
        return name

    def kernel(self, function, threads, threadgroup, n, k, reads=None, **more):
        count = int(np.prod(threads))
        buffers = {
            name: self.resource("buffers", floats(max(size, 32)))
            for name, size in (("a", reads or count), ("b", count))
        }
        return dispatch(buffers | {"n": n, "k": k} | more, threads, threadgroup, function)

    def side(self, area, grain):
        return max(round(math.sqrt(self.about(area)) / grain), 2) * grain

    def command(self, kind):
        size, square = self.pick(32, 64, 128, 256), self.pick([8, 8], [16, 16], [32, 4])
        line = self.about(300_000, 8) * size
        match kind:
            case "gather" | "local_gather" | "skewed_gather":
                n = 2 ** int(self.random.integers(14, 25))
                return self.kernel(kind, self.about(3e6), size, n, self.pick(8, 300, 4000), n)
            case "warp":
                n = self.side(8e6, 1)
                return self.kernel(kind, [n, n], square, n, int(self.random.integers(1, 150)))
            case "triangle":
                n = self.about(40_000)
                return self.kernel(kind, n, size, n, max(n // 4000, 1))
            case "heavy_tail":
                return self.kernel(kind, self.about(2e6), size, 0, self.pick(10, 40))
            case "few_long":
                return self.kernel(kind, self.about(4e6), size, 0, self.pick(100_003, 2**18))
            case "ragged":
                lengths = np.ceil(self.random.lognormal(3.5, 2, self.about(50_000)))
                starts = np.append(0, lengths.cumsum()).astype("u4")
                more = {"starts": self.resource("buffers", starts)}
                return self.kernel(kind, len(lengths) * 64, 64, 0, 64, int(starts[-1]), **more)
            case "camera":
                n, count = self.side(100_000, 8), self.pick(2000, 50_000)
                corners = self.random.uniform(-1, 1, (count, 1, 3)) + self.random.normal(
                    0, 0.02, (count, 3, 3)
                )
                geometry = {"geometry": [{"vertices": corners.reshape(-1, 3).astype("f4")}]}
                world = self.resource("acceleration_structures", geometry)
                bind = {"world": world, "b": self.resource("buffers", floats(n * n)), "n": n}
                return dispatch(bind, [n, n], [8, 8], kind)
            case "stream":
                return self.kernel(kind, line, size, line - self.pick(0, 5, line // 3), self.pick(0, 1, 8))
            case "update":
                return self.kernel(kind, line, size, 0, size * self.pick(1, 4, 8))
            case "mirror" | "echo" | "two_speeds" | "one_long":
                return self.kernel(kind, line, size, line, int(line * self.random.uniform(0, 0.9) ** 2))
            case "reread":
                n = 2 ** int(self.random.integers(14, 23))
                return self.kernel(kind, n * max(line // 4 // n, 1), size, n, n // self.pick(4, 16), n)
            case "flat_transpose":
                n = self.side(16e6, size)
                return self.kernel(kind, n * n, size, n, 0)
            case "total":
                return self.kernel(kind, line, size, 0, self.pick(32, size))
            case "stencil" | "transpose":
                n = self.side(200_000 * math.prod(square), self.pick(1, 32))
                return self.kernel(kind, [n, n], square, n, 0)
            case "multiply" | "gram" | "tiled":
                k, shape = self.pick(64, 256, 1024), [16, 16] if kind == "tiled" else square
                n = self.side((6e9 if kind == "tiled" else 8e8) / k, 16)
                return self.kernel(kind, [n, n], shape, n, k, 2 * n * k)

    def encoder(self, kind):
        if kind != "tiles":
            return {"compute": kind, "dispatches": [self.command(kind)]}
        side, triangles = self.side(3e6, 1), self.pick(300, 30_000)
        picture = self.resource("textures", {"format": "rgba8Unorm", "size": [1024, 1024], "fill": "random"})
        bind = {"size": 3 / math.sqrt(triangles), "k": self.pick(20, 200), "picture": picture}
        target = self.resource("textures", {"format": "rgba8Unorm", "size": [side, side]})
        return {
            "render": kind,
            "color": [{"texture": target, "load": "clear", "store": "store"}],
            "draws": [{"vertex": "crowd", "fragment": "hot_spot", "vertices": 3 * triangles, "bind": bind}],
        }

    def queues(self, kind):
        """The encoders of each."""
        if kind in ("ping_pong", "layers", "shuffled"):
            return [self._loop(kind)]
        if kind == "slices":  # of what one dispatch has just written, from the last to the first
            count = self.pick(24, 100)
            threads = self.about(30_000 // count) * 256
            whole = self.kernel("stream", count * threads, 256, count * threads, 0)
            parts = [self.kernel("stream", threads, 256, threads, 0) for _ in range(count)]
            for number, part in enumerate(reversed(parts)):
                part["bind"] |= {"a": {"buffer": whole["bind"]["b"], "offset": 4 * threads * number}}
                part["bind"]["b"] = parts[0]["bind"]["b"]
            self.scenario["frames"] = self.pick(2, 3, 6)
            return [[{"compute": "whole", "dispatches": [whole]}, {"compute": kind, "dispatches": parts}]]
        if kind == "hot_table":  # between streams that grow now and then, until they evict it
            table = self.about(500) * 256
            reader, encoders = self.kernel("reread", table, 256, table, table // 16), []
            for growth in (1, 3, 9):
                threads = self.about(300 * growth) * 256
                streams = [self.kernel("stream", threads, 256, threads, 0) for _ in range(20)]
                encoders.append(
                    {"compute": kind, "dispatches": [each for own in streams for each in (own, reader)]}
                )
            return [encoders]
        if kind == "chain":  # each reads what the last one left in the caches
            threads = self.about(150_000) * 128
            commands = [
                self.kernel(self.pick("stream", "mirror", "echo"), threads, 128, threads, 4) for _ in range(3)
            ]
            for earlier, later in pairwise(commands):
                later["bind"]["a"] = earlier["bind"][self.pick("a", "b")]
            return [[{"compute": "link", "dispatches": [command]} for command in commands]]
        if kind == "late_overlap":  # one queue starts something long while the other is in its steady state
            waiting = {
                "compute": "wait",
                "dispatches": [self.kernel("one_long", 32, 32, 16 * self.about(30_000), 0)],
            }
            second = self.encoder(self.pick("stream", "gather"))
            second["dispatches"][0]["bind"]["a"] = self.resource("buffers", floats(2**28))
            waiting["dispatches"] += second["dispatches"]
            return [self.pick(self._loop("ping_pong"), [self.encoder("stream")]), [waiting]]
        if kind == "overlap":
            self._scale /= 2
            return [[self.encoder(self.pick(*IRREGULAR, *REGULAR))] for _ in range(self.pick(2, 3))]
        return [[self.encoder(kind)]]

    def _loop(self, kind):
        """Of like dispatches: between two buffers, on new ones each time, or on a few in no order."""
        steps, size = self.pick(40, 150), 256
        threads = self.about(200_000 // steps) * size
        buffers = [
            self.resource("buffers", floats(threads))
            for _ in range({"ping_pong": 2, "shuffled": 12}.get(kind, steps + 1))
        ]
        encoders = []
        for step in range(steps):
            pair = (
                self.random.permutation(len(buffers))[:2] if kind == "shuffled" else np.arange(step, step + 2)
            )
            a, b = (buffers[each % len(buffers)] for each in pair)
            if step % (steps // 5) == 0:
                encoders.append({"compute": kind, "dispatches": []})
            encoders[-1]["dispatches"].append(
                dispatch({"a": a, "b": b, "n": threads, "k": 1}, threads, size, "stream")
            )
        return encoders


class Difference(NamedTuple):
    """The largest of each kind."""

    time_percent: float  # of the run, and of each long encoder's time and span
    miss_points: float  # of a long encoder's LLC miss rate
    share_replayed: float
    description: str


def compare(kind, seed, scale=1.0, **overrides):
    work = Work([seed, KINDS.index(kind)], scale)
    buffers = [{"queue": f"q{number}", "encoders": own} for number, own in enumerate(work.queues(kind))]
    workload = prepare(load_scenario(work.scenario | {"command_buffers": buffers}), _LIBRARIES)
    caches = work.pick(
        {}, {}, {"llc_kib": 128, "slc_mib": 1}, {"llc_kib": 256, "slc_mib": 4, "llc_policy": "random"}
    )
    chip = load_chip(work.pick(*CHIPS), caches | overrides)
    return difference_on(workload, chip, f"{kind} {seed} on {chip.name}{', starved' * bool(caches)}")


def difference_on(workload, chip, description):
    results, stretches = [], []
    for exact in (False, True):
        trace = execute(workload, exact, (), profile_of(workload, chip)).trace
        timing = replay(trace, chip)
        results.append(Result(trace, measure(trace, chip, timing, detail=False)))
        stretches.append(timing.stretches)
    default, exact = results
    ratios, points = [default.gpu_time_us / exact.gpu_time_us], [0]
    for number, (ours, theirs) in enumerate(zip(default.encoders, exact.encoders, strict=True)):
        if _span_us(theirs) >= LONG_SHARE * exact.gpu_time_us:
            ratios += [ours["gpu_time_us"] / theirs["gpu_time_us"], _span_us(ours) / _span_us(theirs)]
            rates = [
                each.tables["encoder_counters"][number]["last_level_cache_miss_rate"] or 0 for each in results
            ]
            points.append(rates[0] - rates[1])
    return Difference(
        max((100 * (ratio - 1) for ratio in ratios), key=abs),
        max(points, key=abs),
        stretches[0] / stretches[1],
        description,
    )


def _span_us(encoder):
    return encoder["end_us"] - encoder["start_us"]
