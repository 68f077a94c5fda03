"""The draws of one render pass."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.captures.metal import state as states
from scenarios.captures.metal.bindings import Binder, short
from scenarios.captures.metal.declarations import Declarations
from scenarios.captures.metal.functions import Function, widened_inputs
from scenarios.captures.metal.names import Keys, labelled, without_defaults
from scenarios.captures.omissions import UnsupportedError
from scenarios.captures.vulkan.formats import format_name, vertex_format
from scenarios.captures.vulkan.pipelines import Pipeline, State
from scenarios.captures.vulkan.render_passes import rectangle_of
from scenarios.captures.vulkan.resources import BufferRange, Image
from scenarios.captures.vulkan.work import Counts, Draw, Indirect, Pass, Rectangle
from scenarios.frozen import frozen

_PRIMITIVES = {
    "POINT_LIST": "point",
    "LINE_LIST": "line",
    "LINE_STRIP": "lineStrip",
    "TRIANGLE_LIST": "triangle",
    "TRIANGLE_STRIP": "triangleStrip",
    "TRIANGLE_FAN": "triangle",
}
_INDIRECT_BYTES = 20


@frozen
class _Setup:
    """What the draws of one pipeline and one dynamic state share."""

    state: State  # held, so that its identity is not used again
    functions: dict[str, Function]
    keys: Keys
    region: Keys
    vertex_bindings: list[int]
    ignored: list[str]


class Draws:
    def __init__(
        self, declared: Declarations, binder: Binder, target: Pass, copies: Mapping[Image, Image]
    ) -> None:
        self._declared, self._binder, self._target, self._copies = declared, binder, target, copies
        self._setups: dict[int, _Setup] = {}

    def of(self, draw: Draw) -> list[Keys]:
        if id(draw.state) not in self._setups:
            self._setups[id(draw.state)] = self._setup(draw.bindings.pipeline, draw.state)
        setup = self._setups[id(draw.state)]
        self._declared.omissions.approximated.update(setup.ignored)
        if isinstance(draw.counts, Counts) and not draw.counts.elements * draw.counts.instances:
            return []
        counts = list(
            self._indirect(draw, draw.counts)
            if isinstance(draw.counts, Indirect)
            else self._direct(draw, draw.counts)
        )
        shared, own = self._vertex_buffers(draw, setup), Keys()
        for stage, function in setup.functions.items():
            for name, value in self._binder.bind(function, stage, draw.bindings, self._copies).items():
                if shared.setdefault(name, value) != value:
                    own[name] = value
        bound = without_defaults({"bind": shared or None, "fragment_bind": own or None})
        return [setup.keys | labelled(draw.label) | each | setup.region | bound for each in counts]

    def _setup(self, pipeline: Pipeline, state: State) -> _Setup:
        declared, target = self._declared, self._target
        if others := sorted(pipeline.stages.keys() - {"VERTEX", "FRAGMENT"}):
            raise UnsupportedError(f"{others[0].partition('_')[0].lower()} shaders")
        if (topology := states.topology(state)) not in _PRIMITIVES:
            raise UnsupportedError(state["PRIMITIVE_TOPOLOGY"])
        functions = self._functions(pipeline, state)
        attributes, layouts = _vertex_descriptor(state, functions["VERTEX"])
        keys = {stage.lower(): declared.function(each) for stage, each in functions.items()}
        descriptor = {
            "attributes": attributes,
            "layouts": {_slot(number): each for number, each in layouts.items()},
        }
        name = declared.state(
            "pipelines",
            pipeline.name,
            keys | (descriptor if attributes else {}) | states.pipeline_keys(state, target),
        )
        ignored = list(states.ignored_state(state, target))
        is_last = "LAST" in state.get("PROVOKING_VERTEX_MODE", "") and topology != "POINT_LIST"
        if is_last and "FRAGMENT" in functions and functions["FRAGMENT"].has_flat_inputs:
            ignored.append("flat values from a primitive's last vertex")
        own = without_defaults({"pipeline": name, "primitive": _PRIMITIVES[topology]}, primitive="triangle")
        return _Setup(state, functions, own, _region(state, target), list(layouts), ignored)

    def _functions(self, pipeline: Pipeline, state: State) -> dict[str, Function]:
        def translated(stage: str, *options: str) -> Function:
            return self._declared.functions.translated(stage, pipeline.stages[stage], pipeline.name, options)

        target = self._target
        vertex = translated(
            "VERTEX",
            "--flip-vert-y",
            *["--fixup-clipspace"] * bool(state.get("DEPTH_CLIP_NEGATIVE_ONE_TO_ONE")),
        )
        if vertex.returns_nothing:
            raise UnsupportedError("vertex shaders that write memory, or give no position")
        if len(state.get("VIEWPORT") or ()) > 1 and "viewport_array_index" in vertex.source:
            raise UnsupportedError("several viewports")
        if "FRAGMENT" not in pipeline.stages or states.draws_nothing(state):
            return {"VERTEX": vertex}
        samples = target.attachments[0].view.image.samples
        mask = np.ravel(state.get("SAMPLE_MASK") or -1)[0] & 2**samples - 1
        outputs = sum(1 << index for index, each in enumerate(target.colors) if each)
        options = [
            *("--msl-enable-frag-output-mask", hex(outputs)),
            *["--msl-disable-frag-depth-builtin"] * (target.depth is None),
            *["--msl-disable-frag-stencil-ref-builtin"] * (target.stencil is None),
            *["--msl-arrayed-subpass-input"] * (target.layers > 1),
            *["--msl-force-sample-rate-shading"] * bool(samples > 1 and state.get("SAMPLE_SHADING")),
            *["--msl-additional-fixed-sample-mask", hex(mask)] * int(mask != 2**samples - 1),
        ]
        wider = widened_inputs(translated("FRAGMENT", *options), vertex)
        return {"VERTEX": vertex, "FRAGMENT": translated("FRAGMENT", *options, *wider)}

    def _known(self, part: BufferRange, feature: str) -> NDArray[np.uint8]:
        if self._declared.buffers.is_written(part.buffer):
            raise UnsupportedError(f"{feature} that the GPU writes")
        return part.data

    def _direct(self, draw: Draw, counts: Counts) -> Iterator[Keys]:
        buffers, keys = self._declared.buffers, Keys()
        is_fan = states.topology(draw.state) == "TRIANGLE_FAN"
        if draw.indices is None and not is_fan:
            keys |= {"vertices": counts.elements, "first_vertex": counts.first}
        elif draw.indices is not None and not is_fan and draw.indices[1] > 1:
            place = buffers.use(_indices(*draw.indices, counts))
            keys["indices"] = place | {"count": counts.elements, "type": f"uint{8 * draw.indices[1]}"}
        elif len(made := self._made_indices(draw, counts, is_fan)):
            place = buffers.pooled("converted_indices", made.astype("<u4").tobytes(), 4)
            keys["indices"] = place | {"count": len(made), "type": "uint32"}
        else:
            return
        keys |= {
            "base_vertex": counts.base_vertex,
            "instances": counts.instances,
            "base_instance": counts.first_instance,
        }
        yield without_defaults(keys, first_vertex=0, base_vertex=0, instances=1, base_instance=0)

    def _made_indices(self, draw: Draw, counts: Counts, is_fan: bool) -> NDArray[Any]:
        """Metal has neither fans nor indices of 8 bits."""
        if draw.indices is None:
            numbers = np.arange(counts.first, counts.first + counts.elements)
        else:
            given = self._known(_indices(*draw.indices, counts), "8-bit indices, or those of fans,")
            numbers = given.view(f"<u{draw.indices[1]}").astype(np.int64)
            if draw.state.get("PRIMITIVE_RESTART_ENABLE"):
                numbers[numbers == 256 ** draw.indices[1] - 1] = -1
        if not is_fan:
            return numbers
        fans = (each[each >= 0] for each in np.split(numbers, np.flatnonzero(numbers < 0)))
        triangles = [
            np.stack(np.broadcast_arrays(fan[1:-1], fan[2:], fan[0]), 1) for fan in fans if len(fan) > 2
        ]
        return np.concatenate(triangles).ravel() if triangles else numbers[:0]

    def _indirect(self, draw: Draw, counts: Indirect) -> Iterator[Keys]:
        buffers, draws, indices = self._declared.buffers, counts.draws, Keys()
        if states.topology(draw.state) == "TRIANGLE_FAN" or (draw.indices and draw.indices[1] == 1):
            raise UnsupportedError("indirect draws of fans, or with 8-bit indices")
        if counts.count:
            draws = min(draws, int(self._known(counts.count, "numbers of indirect draws")[:4].view("<u4")[0]))
        if (draws - 1) * max(counts.stride_bytes, 4) > counts.arguments.size_bytes:
            raise ValueError(f"{counts.arguments.buffer.name} does not hold {draws:,} draws")
        if draw.indices:
            indices["indices"] = buffers.use(draw.indices[0]) | {"type": f"uint{8 * draw.indices[1]}"}
        for number in range(draws):
            offset_bytes = counts.arguments.offset_bytes + number * counts.stride_bytes
            arguments = BufferRange(counts.arguments.buffer, offset_bytes, _INDIRECT_BYTES)
            yield indices | {"indirect": short(buffers.use(arguments))}

    def _vertex_buffers(self, draw: Draw, setup: _Setup) -> Keys:
        bound, vertices = Keys(), self._vertex_end(draw)
        for number in setup.vertex_bindings:
            if (part := draw.vertex_buffers.get(number)) is None:
                bound[_slot(number)] = self._binder.null_buffer()
                continue
            layout, counts = _layout(draw.state, number), draw.counts
            if isinstance(counts, Counts) and vertices is not None and layout["stride"]:
                end = counts.first_instance + counts.instances if "step" in layout else vertices
                part = replace(part, range_bytes=end * layout["stride"])
            bound[_slot(number)] = short(self._declared.buffers.use(part))
        return bound

    def _vertex_end(self, draw: Draw) -> int | None:
        """How far it reads, if that is known, so that the host may fill the rest of a buffer with no wait."""
        if isinstance(draw.counts, Indirect):
            return None
        if draw.indices is None:
            return draw.counts.first + draw.counts.elements
        if self._declared.buffers.is_written(draw.indices[0].buffer):
            return None
        numbers = _indices(*draw.indices, draw.counts).data.view(f"<u{draw.indices[1]}")
        return int(numbers.max(initial=0)) + draw.counts.base_vertex + 1


def _slot(number: int) -> str:
    return f"vertices_{number}"


def _indices(part: BufferRange, index_bytes: int, counts: Counts) -> BufferRange:
    return BufferRange(
        part.buffer, part.offset_bytes + counts.first * index_bytes, counts.elements * index_bytes
    )


def _layout(state: State, number: int) -> Keys:
    given = state["VERTEX_INPUT"][0][number]
    stride_bytes = state.get("VERTEX_INPUT_BINDING_STRIDE", {}).get(number, given["stride"])
    is_instanced, divisor = given["inputRate"].endswith("INSTANCE"), given.get("divisor", 1)
    if not stride_bytes or (is_instanced and not divisor):
        return {"stride": stride_bytes, "step": "constant"}
    stepping = without_defaults({"step": "perInstance", "step_rate": divisor}, step_rate=1)
    return {"stride": stride_bytes} | (stepping if is_instanced else {})


def _vertex_descriptor(state: State, vertex: Function) -> tuple[dict[int, Keys], dict[int, Keys]]:
    """The attributes that the function takes, and the layouts of their buffers."""
    taken = [each for each in state.get("VERTEX_INPUT", ((), ()))[1] if each["location"] in vertex.inputs]
    if len(taken) < len(vertex.inputs):
        raise UnsupportedError("vertex inputs that have no attribute")
    attributes = {
        each["location"]: without_defaults(
            {
                "buffer": _slot(each["binding"]),
                "format": vertex_format(format_name(each["format"])),
                "offset": each["offset"],
            },
            offset=0,
        )
        for each in taken
    }
    return attributes, {each["binding"]: _layout(state, each["binding"]) for each in taken}


def overlap(first: Rectangle, second: Rectangle) -> list[int]:
    x, y = (max(first[axis], second[axis]) for axis in range(2))
    right, bottom = (min(first[axis] + first[axis + 2], second[axis] + second[axis + 2]) for axis in range(2))
    return [x, y, right - x, bottom - y] if right > x and bottom > y else [0, 0, 0, 0]


def _region(state: State, target: Pass) -> Keys:
    """The vertex function flips y, so the viewport stays as it is."""
    if states.draws_nothing(state):
        return {"scissor": [0, 0, 0, 0]}
    whole = [0, 0, *target.attachments[0].view.size[:2]]
    given, scissor = state["VIEWPORT"][0], state["SCISSOR"][0]
    sides = [given[each] for each in ("x", "y", "width", "height", "minDepth", "maxDepth")]
    viewport = [
        int(each) if float(each).is_integer() else each for each in sides[: 4 if sides[4:] == [0, 1] else 6]
    ]
    keys = {"viewport": viewport, "scissor": overlap(rectangle_of(scissor), target.area)}
    return without_defaults(keys, viewport=whole, scissor=whole)
