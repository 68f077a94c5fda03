"""Runs machine operations on given registers, with no shader around them."""

import numpy as np

from sim.compiler.opcodes import Opcode
from sim.compiler.program import DataFlow, Operation, Program
from sim.compiler.source import Location
from sim.execute.machine.encoding import encode
from sim.execute.machine.machine import BoundCommand, Machine
from sim.execute.machine.regions import NULL_REGION
from sim.execute.machine.threadgroups import Grid
from sim.trace import StageKind
from tests.textures.bench import memory_of


def operation(opcode, results=(), sources=(), immediates=()):
    return Operation(opcode, results, sources, immediates, Location("test", 1, 1, "test"), (), (), 0, 0)


END = operation(Opcode.RETURN)


def program_of(blocks, register_count, constants=()):
    flow = DataFlow(frozenset(), frozenset(), frozenset(), steered_by_atomics=False)
    return Program("test", tuple(map(tuple, blocks)), register_count, tuple(constants), (), flow)


def run_blocks(blocks, registers, constants=()):
    """`registers` is [SIMD group, register, lane]. Gives them as they are afterwards."""
    groups, count, _ = registers.shape
    command = BoundCommand(encode(program_of(blocks, count, constants)), None, [NULL_REGION], "test")
    machine, size = Machine(StageKind.COMPUTE, [command], memory_of(), groups), (32 * groups, 1, 1)
    files = machine.registers_of(0)[:, :count]
    given = np.setdiff1d(np.arange(count), [register for register, _, _ in constants])
    files[:, given] = registers[:, given]
    grid = Grid(machine, 0, size)
    grid.select(size)
    grid.run(np.zeros((1, 3), np.int64))
    return files.copy()
