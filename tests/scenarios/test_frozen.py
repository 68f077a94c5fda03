from dataclasses import dataclass, field, replace

import pytest

from scenarios.frozen import frozen


def declared(decorator):
    @decorator
    class Lone:
        value: float

    @decorator
    class Pair(Lone):
        name: str = "a"
        place: str = field(default="", repr=False, compare=False)

    @decorator
    class Named:
        value: float

        def __repr__(self):
            return "its own"

    nan = float("nan")
    return [
        Lone(1),
        Lone(1.0),
        Lone(2),
        Lone(nan),
        Lone(nan),
        Pair(1),
        Pair(1, place="b"),
        Pair(1, "b"),
        Named(1),
    ]


@pytest.mark.parametrize(
    "observe",
    [
        lambda each, _: repr(replace(each, value=3)),
        lambda each, others: [each == other for other in (*others, (1,))],
        lambda each, _: each.value != each.value or hash(each),
    ],
)
def test_it_behaves_as_a_frozen_dataclass(observe):
    ours, usual = declared(frozen), declared(dataclass(frozen=True))

    assert [observe(each, ours) for each in ours] == [observe(each, usual) for each in usual]
