"""A submitted command buffer's commands, as work."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from scenarios.captures.file.calls import Struct
from scenarios.captures.vulkan import render_passes
from scenarios.captures.vulkan.descriptors import DescriptorSet
from scenarios.captures.vulkan.objects import CommandBuffer, Objects
from scenarios.captures.vulkan.pipelines import Pipeline, State, dynamic_state
from scenarios.captures.vulkan.resources import BufferRange, view_of
from scenarios.captures.vulkan.transfers import TRANSFERS, transfer
from scenarios.captures.vulkan.work import (
    Bindings,
    ClearRectangle,
    Counts,
    Discard,
    Dispatch,
    Draw,
    Indirect,
    Pass,
    Unsupported,
    Work,
)

_GRAPHICS, _COMPUTE = "VK_PIPELINE_BIND_POINT_GRAPHICS", "VK_PIPELINE_BIND_POINT_COMPUTE"
_STAGE_BITS = {"VERTEX": 0x1, "FRAGMENT": 0x10, "COMPUTE": 0x20}
_INDEX_BYTES = {"UINT8": 1, "UINT16": 2, "UINT32": 4}
_BY_REGION, _INPUT_ATTACHMENT_READ = 0x1, 0x10
_MOST_PUSH_CONSTANT_BYTES = 4096
_LOST_DRAW = Unsupported("draws of a vkCmdDrawMulti with a wide stride, which GFXReconstruct does not record")
_DRAWS = frozenset(
    f"vkCmdDraw{form.format(indexed)}"
    for form in ("{}", "{}Indirect", "{}IndirectCount", "Multi{}")
    for indexed in ("", "Indexed")
)
# Metal orders work by the resources that it uses, and these take no time of their own.
_WITHOUT_EFFECT = frozenset(
    f"vkCmd{name}"
    for name in (
        *("SetEvent", "SetEvent2", "ResetEvent", "ResetEvent2", "WaitEvents", "WaitEvents2"),
        *("WriteTimestamp", "WriteTimestamp2", "ResetQueryPool", "EndQuery", "EndQueryIndexed"),
        *("InsertDebugUtilsLabel", "DebugMarkerInsert", "EndConditionalRendering", "EndTransformFeedback"),
    )
)


def work_of(command_buffer: CommandBuffer, objects: Objects, labels: list[str]) -> list[Work]:
    """`labels` are those that are open, since one may span command buffers."""
    player = _Player(objects, labels)
    player.play(command_buffer)
    return player.work


def _multiple(given: Struct) -> Iterator[Struct | None]:
    """GFXReconstruct records the array as if it were packed, so a wider stride loses the last draws."""
    listed, fields = (
        (given["pVertexInfo"], ("firstVertex", "vertexCount"))
        if "pVertexInfo" in given
        else (given["pIndexInfo"], ("firstIndex", "indexCount", "vertexOffset"))
    )
    words = [each[field] % 2**32 for each in listed or () for field in fields]
    for number in range(len(listed or ())):
        start = number * given["stride"] // 4
        own = dict(zip(fields, words[start : start + len(fields)], strict=False))
        if own.get("vertexOffset", 0) >= 2**31:
            own["vertexOffset"] -= 2**32
        yield own if len(own) == len(fields) else None


class _Player:
    def __init__(self, objects: Objects, labels: list[str]) -> None:
        self._objects, self._labels = objects, labels
        self.work: list[Work] = []
        self._pass: Pass | None = None
        self._begin, self._subpass = Struct(), 0
        self._pipelines: dict[str, Pipeline] = {}
        self._sets: dict[tuple[str, int], DescriptorSet] = {}
        self._push_constants = dict.fromkeys(_STAGE_BITS, b"")
        self._dynamic = State()
        self._state: State | None = None  # of the last draw, unless it has changed
        self._vertex_buffers: dict[int, BufferRange | None] = {}
        self._indices: tuple[BufferRange, int] | None = None
        self._is_secondary = False
        # Bound methods would make a cycle, and keep every frame's work until Python next looks for those.
        handlers: dict[Callable[[_Player, Struct], None], str] = {
            _Player._begin_label: "BeginDebugUtilsLabel DebugMarkerBegin",
            _Player._end_label: "EndDebugUtilsLabel DebugMarkerEnd",
            _Player._bind_pipeline: "BindPipeline",
            _Player._bind_sets: "BindDescriptorSets",
            _Player._push_set: "PushDescriptorSet PushDescriptorSetWithTemplate",
            _Player._push: "PushConstants",
            _Player._bind_vertex_buffers: "BindVertexBuffers BindVertexBuffers2",
            _Player._bind_indices: "BindIndexBuffer BindIndexBuffer2",
            _Player._begin_render_pass: "BeginRenderPass BeginRenderPass2",
            _Player._next_subpass: "NextSubpass NextSubpass2",
            _Player._begin_rendering: "BeginRendering",
            _Player._end_pass: "EndRenderPass EndRenderPass2 EndRendering",
            _Player._clear_attachments: "ClearAttachments",
            _Player._dispatch: "Dispatch DispatchIndirect DispatchBase",
            _Player._barrier: "PipelineBarrier PipelineBarrier2",
            _Player._execute: "ExecuteCommands",
            _Player._begin_query: "BeginQuery BeginQueryIndexed",
        }
        self._handlers = {f"vkCmd{name}": each for each, names in handlers.items() for name in names.split()}

    def play(self, command_buffer: CommandBuffer) -> None:
        for function, arguments in command_buffer.commands:
            if (handler := self._handlers.get(function)) is not None:
                handler(self, arguments)
            elif function in TRANSFERS:
                self.work += transfer(self._label, function, arguments, self._objects)
            elif function in _DRAWS:
                self._draw(function, arguments)
            elif function in _WITHOUT_EFFECT:
                continue
            elif (
                function.startswith("vkCmdSet")
                and (changed := dynamic_state(function, arguments, self._dynamic)) is not None
            ):
                self._dynamic |= changed
                self._state = None
            else:
                self._leave_out(Unsupported(function))

    @property
    def _label(self) -> str | None:
        return self._labels[-1] if self._labels else None

    @property
    def _open_pass(self) -> Pass:
        if self._pass is None:
            raise ValueError("a command that needs a render pass is outside one")
        return self._pass

    def _leave_out(self, command: Unsupported) -> None:
        (self.work if self._pass is None else self._pass.commands).append(command)

    def _begin_label(self, arguments: Struct) -> None:
        (info,) = arguments.values()
        self._labels.append(info.get("pLabelName") or info.get("pMarkerName") or "")

    def _end_label(self, arguments: Struct) -> None:
        del self._labels[-1:]

    def _begin_query(self, arguments: Struct) -> None:
        self._leave_out(Unsupported(f"queries of {self._objects[arguments['queryPool']]['queryType']}", True))

    def _execute(self, arguments: Struct) -> None:
        if self._is_secondary:
            self._leave_out(Unsupported("nested secondary command buffers"))
            return
        self._is_secondary = True
        for handle in arguments["pCommandBuffers"]:
            self.play(self._objects[handle])
        self._is_secondary = False

    def _bind_pipeline(self, arguments: Struct) -> None:
        if arguments["pipelineBindPoint"] in (_GRAPHICS, _COMPUTE):
            self._pipelines[arguments["pipelineBindPoint"]], self._state = (
                self._objects[arguments["pipeline"]],
                None,
            )

    def _bind_sets(self, arguments: Struct) -> None:
        offsets = arguments["pDynamicOffsets"] or ()
        unused = iter(offsets)
        for number, handle in enumerate(arguments["pDescriptorSets"], arguments["firstSet"]):
            if (found := self._objects.get(handle)) is not None:
                self._sets[arguments["pipelineBindPoint"], number] = (
                    found.with_offsets(unused) if offsets else found
                )

    def _push_set(self, arguments: Struct) -> None:
        key, layout = (
            (arguments["pipelineBindPoint"], arguments["set"]),
            arguments["layout"][arguments["set"]],
        )
        before = self._sets.get(key)
        self._sets[key] = replace(before.copy(), layout=layout) if before else DescriptorSet("", layout)
        self._sets[key].write(arguments["writes"])

    def _push(self, arguments: Struct) -> None:
        start, data = arguments["offset"], arguments["data"]
        if start > _MOST_PUSH_CONSTANT_BYTES:
            raise ValueError(f"push constants start at byte {start:,}")
        self._push_constants = {
            stage: old[:start].ljust(start, b"\0") + data + old[start + len(data) :]
            if arguments["stageFlags"] & _STAGE_BITS[stage]
            else old
            for stage, old in self._push_constants.items()
        }

    def _bind_vertex_buffers(self, arguments: Struct) -> None:
        first = arguments["firstBinding"]
        self._vertex_buffers = self._vertex_buffers | {
            number: BufferRange(self._objects[handle], offset) if handle else None
            for number, (handle, offset) in enumerate(
                zip(arguments["pBuffers"], arguments["pOffsets"], strict=True), first
            )
        }
        if strides := arguments.get("pStrides"):
            name = "VERTEX_INPUT_BINDING_STRIDE"
            self._dynamic[name], self._state = (
                self._dynamic.get(name, {}) | dict(enumerate(strides, first)),
                None,
            )

    def _bind_indices(self, arguments: Struct) -> None:
        part = BufferRange(self._objects[arguments["buffer"]], arguments["offset"])
        self._indices = part, _INDEX_BYTES[arguments["indexType"].split("_")[3]]

    def _bindings(self, point: str) -> Bindings:
        pipeline = self._pipelines[point]
        bound = ((slot, self._sets.get((point, slot[0]))) for slot in pipeline.slots)
        descriptors = {slot: each.bindings.get(slot[1], {}) for slot, each in bound if each}
        return Bindings(pipeline, descriptors, self._push_constants)

    def _begin_render_pass(self, arguments: Struct) -> None:
        self._begin, self._subpass = arguments["pRenderPassBegin"], -1
        self._next_subpass(arguments)

    def _next_subpass(self, arguments: Struct) -> None:
        self._end_pass(arguments)
        self._subpass += 1
        self._pass = render_passes.subpass(self._label, self._begin, self._subpass, self._objects)

    def _begin_rendering(self, arguments: Struct) -> None:
        self._pass = render_passes.dynamic_pass(self._label, arguments["pRenderingInfo"], self._objects)

    def _end_pass(self, arguments: Struct) -> None:
        self.work += [self._pass] if self._pass else []
        self._pass = None

    def _barrier(self, arguments: Struct) -> None:
        info = arguments.get("pDependencyInfo", arguments)
        images = info["pImageMemoryBarriers"] or ()
        if self._pass is None:
            undefined = (each for each in images if each["oldLayout"] == "VK_IMAGE_LAYOUT_UNDEFINED")
            self.work += (
                Discard(view_of(self._objects[it["image"]], it["subresourceRange"])) for it in undefined
            )
        elif any(each["newLayout"] == "VK_IMAGE_LAYOUT_GENERAL" for each in images) or (
            info["dependencyFlags"] & _BY_REGION
            and any(
                each["dstAccessMask"] & _INPUT_ATTACHMENT_READ
                for each in (*images, *(info["pMemoryBarriers"] or ()))
            )
        ):
            so_far, self._pass = render_passes.split(self._pass)
            self.work.append(so_far)

    def _clear_attachments(self, arguments: Struct) -> None:
        self._open_pass.commands += (
            ClearRectangle(
                each["aspectMask"],
                each["colorAttachment"],
                each["clearValue"],
                render_passes.rectangle_of(area["rect"]),
                range(area["baseArrayLayer"], area["baseArrayLayer"] + area["layerCount"]),
            )
            for each in arguments["pAttachments"]
            for area in arguments["pRects"]
        )

    def _dispatch(self, arguments: Struct) -> None:
        if any(arguments.get(f"baseGroup{axis}") for axis in "XYZ"):
            self._leave_out(Unsupported("vkCmdDispatchBase"))
        elif "buffer" in arguments:
            counts = BufferRange(self._objects[arguments["buffer"]], arguments["offset"])
            self.work.append(Dispatch(self._label, self._bindings(_COMPUTE), counts))
        elif all(grid := (arguments["groupCountX"], arguments["groupCountY"], arguments["groupCountZ"])):
            self.work.append(Dispatch(self._label, self._bindings(_COMPUTE), grid))

    def _draw(self, function: str, arguments: Struct) -> None:
        if _GRAPHICS not in self._pipelines:
            self._leave_out(Unsupported("draws with no pipeline"))
            return
        bindings, current = self._bindings(_GRAPHICS), self._open_pass
        if self._state is None:
            self._state = bindings.pipeline.state(self._dynamic)
        label, indices = (
            None if self._label == current.label else self._label,
            self._indices if "Indexed" in function else None,
        )
        current.commands += (
            Draw(label, bindings, self._state, self._vertex_buffers, indices, each) if each else _LOST_DRAW
            for each in self._counts(arguments)
        )

    def _counts(self, given: Struct) -> Iterator[Counts | Indirect | None]:
        if "buffer" in given:
            count = (
                BufferRange(self._objects[given["countBuffer"]], given["countBufferOffset"])
                if "countBuffer" in given
                else None
            )
            arguments = BufferRange(self._objects[given["buffer"]], given["offset"])
            yield Indirect(arguments, given["maxDrawCount" if count else "drawCount"], given["stride"], count)
            return
        instances = given["instanceCount"], given["firstInstance"]
        for each in _multiple(given) if "drawCount" in given else [given]:
            if each is None:
                yield None
            elif "vertexCount" in each:
                yield Counts(each["vertexCount"], each["firstVertex"], *instances)
            else:
                base = each["vertexOffset"] if given.get("pVertexOffset") is None else given["pVertexOffset"]
                yield Counts(each["indexCount"], each["firstIndex"], *instances, base)
