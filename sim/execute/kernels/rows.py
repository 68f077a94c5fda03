"""Typed views of the executor's tables and instructions."""

from sim.execute.kernels.raw import peek_i32, row_reader
from sim.execute.kernels.state import (
    BLOCK,
    COMMAND,
    GROUP,
    IMMEDIATE,
    NATIVE,
    REGION,
    RESULT,
    SITE_STATE,
    SOURCE,
)
from sim.jit import inlined_kernel
from sim.trace import PATH_ENTRY, PATTERN, SPAN, STREAM, STRETCH

block_at = row_reader(BLOCK)
command_at = row_reader(COMMAND)
group_at = row_reader(GROUP)
native_at = row_reader(NATIVE)
region_at = row_reader(REGION)
site_at = row_reader(SITE_STATE)
path_entry_at = row_reader(PATH_ENTRY)
pattern_at = row_reader(PATTERN)
span_at = row_reader(SPAN)
stream_at = row_reader(STREAM)
stretch_at = row_reader(STRETCH)


@inlined_kernel
def result(code: int, registers: int, position: int) -> int:
    return registers + int(peek_i32(code + RESULT + 4 * position))


@inlined_kernel
def source(code: int, registers: int, position: int) -> int:
    return registers + int(peek_i32(code + SOURCE + 4 * position))


@inlined_kernel
def immediate(code: int, position: int) -> int:
    return int(peek_i32(code + IMMEDIATE + 4 * position))
