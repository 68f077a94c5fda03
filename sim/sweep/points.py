"""The points of a sweep: the product of its axes, or a seeded sample of them."""

import itertools
import math
import random
from collections.abc import Iterator, Mapping
from fractions import Fraction

from sim.sweep.spec import Axis, Exclusion, Name, Sample, Spec

Point = Mapping[Name, object]

# A random sample goes on drawing to replace repeats, but a small grid may have no more to give.
_DRAWS_PER_POINT = 20


def run_count(spec: Spec) -> int:
    """Before exclusions, and found without making any point."""
    points = spec.sample.count if spec.sample else math.prod(map(_length, spec.axes))
    return points * len(spec.scenarios) * len(spec.chips)


def points(spec: Spec) -> Iterator[Point]:
    """Each is run with every scenario on every chip."""
    if spec.sample is None:
        rows = [[_row(axis, Fraction(i, _length(axis))) for i in range(_length(axis))] for axis in spec.axes]
        return (dict(itertools.chain(*choice)) for choice in itertools.product(*rows))
    return (
        _random(spec, spec.sample) if spec.sample.method == "random" else _latin_hypercube(spec, spec.sample)
    )


def exclusions_met(spec: Spec, scenario: int, chip: str, point: Point) -> set[Exclusion]:
    return {exclusion for exclusion in spec.exclusions if _meets(exclusion, scenario, chip, point)}


def _meets(exclusion: Exclusion, scenario: int, chip: str, point: Point) -> bool:
    return (
        (not exclusion.scenarios or scenario in exclusion.scenarios)
        and (not exclusion.chips or chip in exclusion.chips)
        and all(name in point and holds(point[name]) for name, holds in exclusion.values.items())
    )


def _length(axis: Axis) -> int:
    return next(iter(axis.values())).values.count or 0


def _row(axis: Axis, position: Fraction) -> list[tuple[Name, object]]:
    return [(name, factor.values.at(position)) for name, factor in axis.items()]


def _stream(sample: Sample, axis: Axis) -> random.Random:
    """One for each axis, so the order of a file's keys does not count.

    Only `random()` is used: Python promises that its numbers stay the same in every release.
    """
    return random.Random(f"{sample.seed} {min(axis).section} {min(axis).name}")


def _random(spec: Spec, sample: Sample) -> Iterator[Point]:
    """A larger count starts with the same points, so widening a sample repeats no run."""
    streams = [(axis, _stream(sample, axis)) for axis in spec.axes]
    grid = math.prod(_length(axis) or math.inf for axis in spec.axes)
    wanted = min(sample.count, grid)
    seen: set[tuple[object, ...]] = set()
    for _ in range(int(wanted) * _DRAWS_PER_POINT):
        point = dict(pair for axis, stream in streams for pair in _row(axis, Fraction(stream.random())))
        if (values := tuple(point.values())) not in seen:
            seen.add(values)
            yield point
        if len(seen) == wanted:
            return


def _latin_hypercube(spec: Spec, sample: Sample) -> Iterator[Point]:
    """Each axis is cut into `count` equal strata, and each stratum is used once."""
    streams = [(axis, _stream(sample, axis)) for axis in spec.axes]
    orders = [sorted(range(sample.count), key=lambda _: stream.random()) for _, stream in streams]
    for draw in range(sample.count):
        yield dict(
            pair
            for (axis, stream), order in zip(streams, orders, strict=True)
            for pair in _row(axis, (order[draw] + Fraction(stream.random())) / sample.count)
        )
