"""Random nested control flow, as Metal and as Python that runs one thread at a time.

A function can also tally, with `simd_sum`, the lanes that it meets on its way. In Python, those are the
threads of its SIMD group that came to the same statement in the same iteration of every loop around it.
"""

import random
from collections import Counter

import numpy as np

THREADS = 64
LANES = 32
VARIABLES = "abcd"
WRAP = 0xFFFF_FFFF


class Writer:
    """Writes one function in both languages. Expressions keep to the syntax that they share."""

    def __init__(self, rng, meets):
        self.rng = rng
        self.meets = meets
        self.metal = []
        self.python = []
        self.counters = []

    def write(self, level, metal, python):
        self.metal.append("  " * level + metal)
        self.python += ["  " * level + line for line in python.splitlines()]

    def operand(self):
        element = f"array[({self.rng.choice(VARIABLES)} >> 2) & 7]"
        return self.rng.choice([*VARIABLES, *self.counters, element, str(self.rng.randrange(1, 40))])

    def value(self):
        name, operand = self.rng.choice(VARIABLES), self.operand()
        return self.rng.choice(
            [
                operand,
                f"{name} * 5 + {operand}",
                f"{name} ^ {operand}",
                f"({name} >> 3) - {operand}",
                f"{name} + 1",
            ]
        )

    def condition(self):
        def test():
            return (
                f"(({self.value()}) & 7) {self.rng.choice(['<', '==', '>', '!='])} {self.rng.randrange(1, 6)}"
            )

        first, second = test(), test()
        joins = [(f"{first} {metal} {second}", f"{first} {python} {second}") for metal, python in JOINS]
        return self.rng.choice([(first, first), (second, second), *joins])

    def block(self, level, depth, exits):
        for _ in range(self.rng.randint(1, 3)):
            kinds = [self.assign, self.assign, self.store, self.rotate, self.leave]
            self.rng.choice(
                kinds + [self.branch, self.branch, self.loop, self.loop, self.switch] * (depth > 0)
            )(level, depth, exits)

    def assign(self, level, depth, exits):
        if self.meets and self.rng.random() < 0.5:
            place = ", ".join([str(len(self.metal)), *self.counters])
            self.write(level, "met = met * 33 + simd_sum(1u);", f"met.append(({place},))")
        name, value = self.rng.choice(VARIABLES), self.value()
        self.write(level, f"{name} = {value};", f"{name} = ({value}) & {WRAP}")

    def store(self, level, depth, exits):
        target, value = f"array[({self.value()}) & 7]", self.value()
        self.write(level, f"{target} = {value};", f"{target} = ({value}) & {WRAP}")

    def rotate(self, level, depth, exits):
        """In a loop this makes phis that read each other."""
        x, y, z = self.rng.sample(VARIABLES, 3)
        self.write(
            level, f"{{ uint t = {x}; {x} = {y}; {y} = {z}; {z} = t; }}", f"{x}, {y}, {z} = {y}, {z}, {x}"
        )

    def leave(self, level, depth, exits):
        metal, python = self.condition()
        self.write(level, f"if ({metal}) {{", f"if {python}:")
        self.assign(level + 1, depth, exits)
        statement = self.rng.choice([*exits, *exits, f"return ({self.value()}) & 65535"])
        self.write(level + 1, f"{statement}; }}", statement)

    def branch(self, level, depth, exits):
        metal, python = self.condition()
        self.write(level, f"if ({metal}) {{", f"if {python}:")
        self.block(level + 1, depth - 1, exits)
        if self.rng.random() < 0.6:
            self.write(level, "} else {", "else:")
            self.block(level + 1, depth - 1, exits)
        self.write(level, "}", "")

    def loop(self, level, depth, exits):
        counter, limit = f"i{len(self.metal)}", f"n{len(self.metal)}"
        trips = self.rng.choice([f"({self.value()}) & 3", f"({self.value()}) & 7", "3"])
        self.write(level, f"uint {limit} = {trips};", f"{limit} = {trips}")
        if self.rng.random() < 0.6:
            opening, closing = f"for (uint {counter} = 0; {counter} < {limit}; {counter}++) {{", "}"
            self.write(level, opening, f"for {counter} in range({limit}):")
        else:
            opening, closing = f"uint {counter} = 0; do {{", f"}} while (++{counter} < {limit});"
            self.write(level, opening, f"for {counter} in range(max(1, {limit})):")
        self.counters.append(counter)
        self.block(level + 1, depth - 1, ("break", "continue"))
        self.counters.pop()
        self.write(level, closing, "")

    def switch(self, level, depth, exits):
        value = f"({self.value()}) & 7"
        self.write(level, f"switch ({value}) {{", f"match {value}:")
        inner_exits = tuple(each for each in exits if each != "break")  # it would leave only the switch
        numbers = self.rng.sample(range(8), 5)
        for labels in (numbers[:1], numbers[1:3], numbers[3 : self.rng.randint(4, 5)], ()):
            metal = " ".join(f"case {label}:" for label in labels) or "default:"
            self.write(level + 1, f"{metal} {{", f"case {' | '.join(map(str, labels)) or '_'}:")
            self.block(level + 2, depth - 2, inner_exits)
            self.write(level + 1, "} break;", "")
        self.write(level, "}", "")


JOINS = (("&&", "and"), ("||", "or"))


def function(rng, name, meets):
    """Metal text, and the same function in Python."""
    writer = Writer(rng, meets)
    parameters = "uint a, uint b, uint c, uint d, thread uint& met"
    writer.write(0, f"uint {name}({parameters}) {{", "def run(a, b, c, d, met):")
    start = rng.choice(["a, b, c, d, 1, 2, 3, 4", "0, 0, 0, 0, 0, 0, 0, 0", "9, 4, 7, 1, 8, 2, 6, 3"])
    writer.write(1, f"uint array[8] = {{{start}}};", f"array = [{start}]")
    writer.loop(1, 3, ())
    writer.block(1, 3, ())
    result = "a + 3 * b + 5 * c + 7 * d + array[a & 7]"
    writer.write(1, f"return {result}; }}", f"return ({result}) & {WRAP}")
    scope = {}
    exec("\n".join(writer.python), scope)
    return "\n".join(writer.metal), scope["run"]


def evaluate(run, inputs):
    """For each thread, the function's result plus its tally."""
    places = [[] for _ in inputs]
    results = [run(*values, met) for values, met in zip(inputs, places, strict=True)]
    present = Counter((thread // LANES, place) for thread, met in enumerate(places) for place in met)
    for thread, met in enumerate(places):
        tally = 0
        for place in met:
            tally = tally * 33 + present[thread // LANES, place]
        yield (results[thread] + tally) & WRAP


def generate(seed, count, meets):
    """The kernel, its input, each case's text, and the results that it must give."""
    rng = random.Random(seed)
    inputs = [[rng.getrandbits(32) for _ in VARIABLES] for _ in range(THREADS)]
    texts, functions = zip(*(function(rng, f"case{number}", meets) for number in range(count)), strict=True)
    lines = [
        *texts,
        "kernel void k(device const uint4* in, device uint* out, uint i [[thread_position_in_grid]]) {",
        "uint4 v = in[i]; uint met, result;",
        *(
            f"met = 0; result = case{number}(v.x, v.y, v.z, v.w, met);"
            f"out[{number * THREADS} + i] = result + met;"
            for number in range(count)
        ),
        "}",
    ]
    expected = [list(evaluate(run, inputs)) for run in functions]
    return "\n".join(lines), np.array(inputs, np.uint32), texts, np.array(expected, np.uint32)
