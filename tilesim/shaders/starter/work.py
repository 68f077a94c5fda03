"""The one encoder of a first scenario: a dispatch of a kernel, or a draw of two triangles."""

import math
from collections.abc import Sequence

from sim.compiler.opcodes import Opcode, ThreadInput
from sim.compiler.signature import Meaning, Slot
from sim.workload.layouts import builtin_layout
from tilesim.shaders.starter import guesses
from tilesim.shaders.starter.guesses import SIDE, TOTAL, Guesses
from tilesim.shaders.starter.resources import PIXEL_FORMATS, Resources
from tilesim.shaders.starter.text import Block, Noted, literal_text
from tilesim.shaders.survey.entries import Compiled

# A vertex function may hold its own table of corners, of any of these lengths.
TOPOLOGIES = ((6, "triangle"), (4, "triangleStrip"), (3, "triangle"))
# A kernel may rely on a threadgroup of one SIMD group.
THREADGROUP_SIZES = (256, 32)

_ITEMS_IN_A_DRAW = 4  # lights, samples and the like, which a fragment function loops over


def type_name(slot: Slot) -> str:
    return slot.scalar + (str(slot.components) if slot.components > 1 else "")


def compute_encoder(kernel: Compiled, resources: Resources, threads: int) -> Block:
    signature = kernel.signature
    axes = _axes(kernel)
    in_grid = axes.get(ThreadInput.THREAD_POSITION_IN_GRID, 0)
    in_threadgroup = axes.get(ThreadInput.THREAD_POSITION_IN_THREADGROUP, 0)
    of_threadgroups = axes.get(ThreadInput.THREADGROUP_POSITION_IN_GRID, 0)
    threads = min(signature.max_total_threads_per_threadgroup or threads, threads)
    is_square = max(in_grid, in_threadgroup) > 1
    grid: dict[str, object]
    if is_square:
        side = 1 << int(math.log2(threads)) // 2
        grid, threads = {"threads": [SIDE, SIDE], "threadgroup": [side, side]}, side * side
    else:
        grid = {"threads": [TOTAL], "threadgroup": [threads]}
    if required := signature.required_threads_per_threadgroup:
        grid["threadgroup"], threads = list(required), math.prod(required)
    is_shaped = any(
        guesses.gives_shape(each.name, each.layout) for each in signature.parameters if not each.texture
    )
    # A threadgroup that finds its own data takes a row of it.
    is_flat = in_grid == 1 or not (in_grid or of_threadgroups)
    guess = Guesses(TOTAL if is_flat and not (is_shaped or is_square) else SIDE)
    dispatch = Block(function=literal_text(signature.name), **grid)
    dispatch["threads"] = Noted(dispatch["threads"], "or give `threadgroups`")
    dispatch |= _constants([kernel]) | _unless_empty("bind", resources.bindings(kernel, guess, threads))
    return Block(compute=literal_text(signature.name), dispatches=[dispatch])


def render_encoder(
    vertex: Compiled, fragment: Compiled | None, resources: Resources, topology: tuple[int, str]
) -> Block:
    functions, guess = [vertex, *([fragment] if fragment else [])], Guesses(_ITEMS_IN_A_DRAW)
    draw = Block({each.signature.stage: literal_text(each.signature.name) for each in functions})
    draw |= _constants(functions) | _unless_empty("attributes", _attributes(vertex, resources, guess))
    draw |= {"vertices": topology[0], "primitive": topology[1]}
    for function in functions:
        draw |= _unless_empty(f"{function.signature.stage}_bind", resources.bindings(function, guess))

    slots = [*fragment.signature.inputs, *fragment.signature.outputs] if fragment else []
    colors = {slot.index: slot for slot in slots if slot.meaning is Meaning.COLOR}
    meanings = {slot.meaning for slot in slots}

    def target(name: str, pixel_format: str) -> object:
        entry = {"format": pixel_format, "size": [SIDE, SIDE], "output": True}
        return {"texture": resources.add(resources.textures, name, entry), "load": "clear", "store": "store"}

    encoder = Block(render=literal_text(functions[-1].signature.name))
    if colors:
        encoder["color"] = [
            target(f"color{index}", _color_format(colors[index])) if index in colors else None
            for index in range(max(colors) + 1)
        ]
    if Meaning.DEPTH in meanings or not colors:
        encoder["depth"] = target("depth", "depth32Float")
        draw |= {"depth_compare": "lessEqual", "depth_write": True}
    if Meaning.STENCIL in meanings:
        encoder["stencil"] = target("stencil", "stencil8")
    encoder["draws"] = [draw]
    return encoder


def _axes(kernel: Compiled) -> dict[int, int]:
    """How many dimensions of each built-in input it reads."""
    axes: dict[int, int] = {}
    for operation in kernel.program.operations:
        if operation.opcode is Opcode.THREAD_INPUT:
            which, component = operation.immediates
            axes[which] = max(axes.get(which, 0), component + 1)
    return axes


def _attributes(vertex: Compiled, resources: Resources, guess: Guesses) -> Block:
    slots = [slot for slot in vertex.signature.inputs if slot.meaning is Meaning.ATTRIBUTE]
    position = next((slot for slot in slots if guesses.is_position(slot.name)), slots[0] if slots else None)
    attributes = Block()
    for slot in slots:
        layout = builtin_layout(type_name(slot))
        assert layout is not None
        buffer = resources.corners(slot.name, "position" if slot is position else slot.name, layout, guess)
        attributes[str(slot.index)] = Noted(buffer, f"{type_name(slot)} {slot.name}")
    return attributes


def _color_format(slot: Slot) -> str:
    kind = "float" if slot.scalar in ("float", "half") else "uint" if slot.scalar.startswith("u") else "int"
    return PIXEL_FORMATS[kind]


def _constants(functions: Sequence[Compiled]) -> dict[str, object]:
    values = Block()
    for setting in (setting for function in functions for setting in function.settings):
        note = setting.constant.layout.name + "; a guess" * setting.is_assumed
        values[setting.constant.name] = Noted(setting.value, note)
    return _unless_empty("constants", values)


def _unless_empty(key: str, block: Block) -> dict[str, object]:
    return {key: block} if block else {}
