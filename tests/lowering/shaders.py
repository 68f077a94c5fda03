"""Lowers a few lines of real Metal, and looks at the result."""

import tempfile
from collections import Counter
from pathlib import Path

from sim.compiler.frontend import Library
from sim.compiler.lowering import lower

HEADER = "#include <metal_stdlib>\nusing namespace metal;\n"
BODY_LINE = 4


def library_of(folder, source, fast_math=True):
    (folder / "k.metal").write_text(HEADER + source)
    return Library([folder / "k.metal"], folder, fast_math=fast_math)


def lowered(parameters, body, before="", fast_math=True):
    """The kernel also gets `i`, its position in the grid."""
    source = f"{before} kernel void k({parameters}, uint i [[thread_position_in_grid]]) {{\n{body}\n}}\n"
    return lowered_source(source, fast_math)


def lowered_source(source, fast_math=True):
    """The function named `k`."""
    with tempfile.TemporaryDirectory() as folder:
        return lower(*library_of(Path(folder), source, fast_math).function("k"))


def issued(program):
    """The GPU's instructions by class, apart from reading the thread's position."""
    operations = (each for each in program.operations if each.opcode.name != "THREAD_INPUT")
    return dict(Counter(member.name for operation in operations for member in operation.cost))


def arithmetic(program):
    return {name: count for name, count in issued(program).items() if not name.endswith(("LOAD", "STORE"))}


def find(program, opcode):
    return [operation for operation in program.operations if operation.opcode.name == opcode]


def opcodes(block):
    return [operation.opcode.name for operation in block]
