"""Prices the inputs and outputs of vertex and fragment functions, which execute a word at a time."""

from hwmodels.operations import OperationClass
from sim.compiler.lowering.builder import FREE
from sim.compiler.lowering.machine import FETCHED_WHOLE, Node, Shader
from sim.compiler.opcodes import Cost, Opcode
from sim.compiler.signature import Meaning, Slot

_INTERPOLATED = (Meaning.VARYING, Meaning.POINT_COORD, Meaning.BARYCENTRIC_COORD, Meaning.CLIP_DISTANCE)


def _input_cost(node: Node, slot: Slot, is_first: bool) -> Cost | None:
    if slot.meaning in FETCHED_WHOLE:
        return (FETCHED_WHOLE[slot.meaning],) if is_first else FREE
    if slot.meaning is Meaning.POSITION and node.immediates[0] - slot.first_word < 2:
        return (OperationClass.INTEGER, OperationClass.CONVERT)  # x and y come from the pixel's number
    return (OperationClass.INTERPOLATE,) if slot.meaning in (*_INTERPOLATED, Meaning.POSITION) else None


def _fragment_output_cost(slot: Slot, is_last: bool) -> Cost:
    if slot.meaning is not Meaning.COLOR:
        return (OperationClass.INTEGER,)
    return (OperationClass.IMAGEBLOCK_STORE,) if is_last else FREE


def price_stage_operations(shader: Shader) -> None:
    fetched: set[Slot] = set()
    for block in shader.blocks:
        for node in block.nodes:
            if node.opcode is Opcode.STAGE_INPUT:
                slot = shader.slot_of(node)
                node.cost = _input_cost(node, slot, is_first=slot not in fetched)
                fetched.add(slot)
        stored: set[Slot] = set()
        for node in reversed(block.nodes):
            if node.opcode is Opcode.STAGE_OUTPUT and shader.signature.stage == "fragment":
                slot = shader.slot_of(node)
                node.cost = _fragment_output_cost(slot, is_last=slot not in stored)
                stored.add(slot)
