"""The program's objects, as its calls make, change and destroy them. No handle is used twice."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scenarios.captures.file import payloads
from scenarios.captures.file.blocks import BufferContents, ImageContents
from scenarios.captures.file.calls import Call, Struct, chained, plain
from scenarios.captures.vulkan import descriptors
from scenarios.captures.vulkan.descriptors import DescriptorSet, Write
from scenarios.captures.vulkan.formats import format_name, pixel_format
from scenarios.captures.vulkan.pipelines import read_pipeline
from scenarios.captures.vulkan.resources import (
    Buffer,
    BufferRange,
    Image,
    Memory,
    Named,
    Sampler,
    View,
    view_of,
    zeros,
)
from scenarios.captures.vulkan.spirv import Module
from scenarios.model.metal import Size

_MUTABLE_FORMAT = 8
_MOST_LEVELS, _MOST_LAYERS = 15, 2048


@dataclass(eq=False)
class CommandBuffer(Named):
    commands: list[tuple[str, Struct]] = field(default_factory=list)


def size_of(extent: Struct) -> Size:
    return extent["width"], extent["height"], extent.get("depth", 1)


class Objects(dict[int, Any]):
    """An object that only describes others is its own create info."""

    def __init__(self) -> None:
        super().__init__()
        self._members: dict[int, set[int]] = {}  # of pools and swapchains
        self._handlers: dict[str, Callable[[Struct, Call], None]] = {
            "vkAllocateMemory": self._allocate_memory,
            "vkMapMemory": self._map_memory,
            "vkMapMemory2": self._map_memory,
            "vkCreateBuffer": self._create_buffer,
            "vkCreateBufferView": self._create_buffer_view,
            "vkCreateImage": self._create_image,
            "vkCreateImageView": self._create_image_view,
            "vkGetImageSubresourceLayout": self._note_layout,
            "vkGetSwapchainImages": self._get_swapchain_images,
            "vkCreateSampler": self._create_sampler,
            "vkCreateShaderModule": self._create_module,
            "vkCreateGraphicsPipelines": self._create_pipelines,
            "vkCreateComputePipelines": self._create_pipelines,
            "vkCreatePipelineLayout": self._create_pipeline_layout,
            "vkCreateDescriptorSetLayout": self._create_set_layout,
            "vkAllocateDescriptorSets": self._allocate_sets,
            "vkUpdateDescriptorSets": self._update_sets,
            "vkUpdateDescriptorSetWithTemplate": self._update_with_template,
            "vkAllocateCommandBuffers": self._allocate_command_buffers,
            "vkBeginCommandBuffer": self._begin_command_buffer,
            "vkSetDebugUtilsObjectName": self._name,
            "vkDebugMarkerSetObjectName": self._name,
            "vkResetDescriptorPool": self._reset_descriptor_pool,
            "vkResetCommandPool": self._reset_command_pool,
            "vkFreeDescriptorSets": self._free_members,
            "vkFreeCommandBuffers": self._free_members,
            "vkFreeMemory": self._destroy,
        }
        for kind in ("Buffer", "Image"):
            self._handlers |= dict.fromkeys(
                (f"vkBind{kind}Memory", f"vkBind{kind}Memory2"), self._bind_memory
            )
        for kind in (
            "RenderPass",
            "RenderPass2",
            "Framebuffer",
            "DescriptorUpdateTemplate",
            "Swapchain",
            "QueryPool",
        ):
            self._handlers[f"vkCreate{kind}"] = self._keep_info

    def follow(self, call: Call) -> None:
        handler = self._handlers.get(call.name)
        if call.name.startswith("vkCmd"):
            handler = self._record
        elif call.name.startswith("vkDestroy"):
            handler = self._destroy
        if handler is not None and (arguments := call.arguments()) is not None:
            handler(arguments, call)

    def __missing__(self, handle: int) -> Any:
        raise ValueError(f"it uses handle {handle}, which no call has made")

    def load(self, contents: BufferContents | ImageContents) -> None:
        data = np.frombuffer(contents.data, np.uint8)
        if isinstance(contents, BufferContents):
            self[contents.buffer].write(0, data)
        elif pixel_format((image := self[contents.image]).format) and len(data):
            for level, size_bytes in enumerate(contents.level_bytes):
                plane = image.plane(contents.aspect, level)
                plane[...], data = data[: plane.size].reshape(plane.shape), data[size_bytes:]
        else:
            image.has_lost_samples = image.samples > 1

    def _record(self, arguments: Struct, call: Call) -> None:
        """What a command takes from its block, or from an object that need not last, is taken now."""
        command_buffer = self[arguments.pop("commandBuffer")]
        match call.name:
            case "vkCmdPushConstants":
                arguments["data"] = payloads.last_array(call.parameters(), arguments["size"])
            case "vkCmdUpdateBuffer":
                arguments["data"] = payloads.last_array(call.parameters(), arguments["dataSize"])
            case "vkCmdDrawMultiIndexed" if arguments["drawCount"]:
                arguments["pVertexOffset"] = payloads.shared_vertex_offset(
                    call.parameters(), arguments["drawCount"]
                )
            case "vkCmdPushDescriptorSet":
                writes = [descriptors.read_write(each, self) for each in arguments["pDescriptorWrites"]]
                arguments |= {"writes": writes, "layout": self[arguments["layout"]]}
            case "vkCmdPushDescriptorSetWithTemplate":
                writes, layout = self._template_writes(arguments, call, True), self[arguments["layout"]]
                arguments = self[arguments["descriptorUpdateTemplate"]] | {"writes": writes, "layout": layout}
        command_buffer.commands.append((call.name, arguments))

    def _keep_info(self, arguments: Struct, call: Call) -> None:
        *_, handle = arguments.values()
        self[handle] = arguments["pCreateInfo"]

    def _destroy(self, arguments: Struct, call: Call) -> None:
        *_, handle, _ = arguments.values()
        if isinstance(buffer := self.get(handle), Buffer) and buffer.memory:
            buffer.handles -= 1
            if not buffer.handles:
                del buffer.memory.buffers[buffer.offset_bytes, buffer.size_bytes]
        for each in (handle, *self._members.pop(handle, ())):
            self.pop(each, None)

    def _name(self, arguments: Struct, call: Call) -> None:
        info = arguments["pNameInfo"]
        named = self.get(info.get("objectHandle", info.get("object")))
        if isinstance(named, Named) and (name := (info["pObjectName"] or "").strip()):
            named.name = name

    def _allocate_memory(self, arguments: Struct, call: Call) -> None:
        handle = arguments["pMemory"]
        self[handle] = Memory(f"memory_{handle}", zeros(arguments["pAllocateInfo"]["allocationSize"]))

    def _map_memory(self, arguments: Struct, call: Call) -> None:
        info = arguments.get("pMemoryMapInfo", arguments)
        self[info["memory"]].mapped_offset_bytes = info["offset"]

    def _bind_memory(self, arguments: Struct, call: Call) -> None:
        for info in arguments.get("pBindInfos") or [arguments]:
            if "buffer" in info:
                buffer = self[info["buffer"]]
                buffer.memory, buffer.offset_bytes = self[info["memory"]], info["memoryOffset"]
                self[info["buffer"]] = buffer.memory.buffers.setdefault(
                    (buffer.offset_bytes, buffer.size_bytes), buffer
                )
                self[info["buffer"]].handles += 1
            elif info["memory"] and (image := self[info["image"]]).row_pitch_bytes:
                image.offset_bytes += info["memoryOffset"]
                self[info["memory"]].linear_images.add(image)

    def _create_buffer(self, arguments: Struct, call: Call) -> None:
        handle = arguments["pBuffer"]
        self[handle] = Buffer(f"buffer_{handle}", arguments["pCreateInfo"]["size"])

    def _create_buffer_view(self, arguments: Struct, call: Call) -> None:
        info = arguments["pCreateInfo"]
        texels = BufferRange(self[info["buffer"]], info["offset"], info["range"], format_name(info["format"]))
        self[arguments["pView"]] = texels

    def _create_image(self, arguments: Struct, call: Call) -> None:
        info, handle = arguments["pCreateInfo"], arguments["pImage"]
        if info["mipLevels"] > _MOST_LEVELS or info["arrayLayers"] > _MOST_LAYERS:
            raise ValueError(
                f"Metal's textures have at most {_MOST_LEVELS} levels and {_MOST_LAYERS:,} layers"
            )
        listed = chained(info, "IMAGE_FORMAT_LIST_CREATE_INFO").get("pViewFormats") or ()
        linear = {str(each).replace("SRGB", "UNORM") for each in (info["format"], *listed)}
        self[handle] = image = Image(
            f"image_{handle}",
            format_name(info["format"]),
            size_of(info["extent"]),
            is_3d=info["imageType"] == "VK_IMAGE_TYPE_3D",
            levels=info["mipLevels"],
            layers=info["arrayLayers"],
            samples=int(info["samples"].split("_")[3]),
            usage=info["usage"],
            is_reinterpreted=len(linear) > 1 if listed else bool(info["flags"] & _MUTABLE_FORMAT),
        )
        if info["tiling"] == "VK_IMAGE_TILING_LINEAR" and (metal := pixel_format(image.format)):
            image.row_pitch_bytes = -(-image.size[0] // metal.block_width) * metal.block_bytes

    def _note_layout(self, arguments: Struct, call: Call) -> None:
        if (image := self[arguments["image"]]).row_pitch_bytes and not arguments["pSubresource"]["mipLevel"]:
            image.row_pitch_bytes = arguments["pLayout"]["rowPitch"]

    def _get_swapchain_images(self, arguments: Struct, call: Call) -> None:
        info, handles = self[arguments["swapchain"]], arguments["pSwapchainImages"] or ()
        for handle in handles:
            size, usage = size_of(info["imageExtent"]), info["imageUsage"]
            self.setdefault(
                handle,
                Image(
                    f"drawable_{handle}",
                    format_name(info["imageFormat"]),
                    size,
                    usage=usage,
                    is_drawable=True,
                ),
            )
        if handles:
            info["images"], self._members[arguments["swapchain"]] = handles, set(handles)

    def _create_image_view(self, arguments: Struct, call: Call) -> None:
        info = arguments["pCreateInfo"]
        view: View = view_of(self[info["image"]], info["subresourceRange"])
        given = {own: plain(info["components"][own], "VK_COMPONENT_SWIZZLE_") for own in "rgba"}
        swizzle = tuple(own.upper() if each == "IDENTITY" else each for own, each in given.items())
        self[arguments["pView"]] = replace(
            view,
            format=format_name(info["format"]),
            type=plain(info["viewType"], "VK_IMAGE_VIEW_TYPE_"),
            swizzle=() if swizzle == tuple("RGBA") else swizzle,
        )

    def _create_sampler(self, arguments: Struct, call: Call) -> None:
        handle = arguments["pSampler"]
        self[handle] = Sampler(f"sampler_{handle}", arguments["pCreateInfo"])

    def _create_module(self, arguments: Struct, call: Call) -> None:
        code = payloads.Arrays(call.parameters()).take(arguments["pCreateInfo"]["codeSize"], 4)
        self[arguments["pShaderModule"]] = Module(f"shader_{arguments['pShaderModule']}", code)

    def _create_pipelines(self, arguments: Struct, call: Call) -> None:
        arrays = payloads.Arrays(call.parameters())
        for handle, info in zip(arguments["pPipelines"], arguments["pCreateInfos"], strict=True):
            self[handle] = read_pipeline(f"pipeline_{handle}", info, arrays, self)

    def _create_pipeline_layout(self, arguments: Struct, call: Call) -> None:
        self[arguments["pPipelineLayout"]] = [
            self.get(each) for each in arguments["pCreateInfo"]["pSetLayouts"] or ()
        ]

    def _create_set_layout(self, arguments: Struct, call: Call) -> None:
        self[arguments["pSetLayout"]] = descriptors.read_set_layout("", arguments["pCreateInfo"], self)

    def _allocate_sets(self, arguments: Struct, call: Call) -> None:
        info, handles = arguments["pAllocateInfo"], arguments["pDescriptorSets"]
        for handle, layout in zip(handles, info["pSetLayouts"], strict=True):
            self[handle] = DescriptorSet("", self[layout])
        self._members.setdefault(info["descriptorPool"], set()).update(handles)

    def _update_sets(self, arguments: Struct, call: Call) -> None:
        for each in arguments["pDescriptorWrites"] or ():
            self[each["dstSet"]].write([descriptors.read_write(each, self)])
        for each in arguments["pDescriptorCopies"] or ():
            copied = self[each["srcSet"]].read(
                each["srcBinding"], each["srcArrayElement"], each["descriptorCount"]
            )
            self[each["dstSet"]].write([Write(each["dstBinding"], each["dstArrayElement"], copied)])

    def _template_writes(self, arguments: Struct, call: Call, is_pushed: bool) -> list[Write]:
        data = payloads.template_data(call.parameters(), is_pushed)
        return descriptors.template_writes(self[arguments["descriptorUpdateTemplate"]], data, self)

    def _update_with_template(self, arguments: Struct, call: Call) -> None:
        self[arguments["descriptorSet"]].write(self._template_writes(arguments, call, False))

    def _reset_descriptor_pool(self, arguments: Struct, call: Call) -> None:
        for handle in self._members.pop(arguments["descriptorPool"], ()):
            del self[handle]

    def _allocate_command_buffers(self, arguments: Struct, call: Call) -> None:
        handles = arguments["pCommandBuffers"]
        self.update((handle, CommandBuffer("")) for handle in handles)
        self._members.setdefault(arguments["pAllocateInfo"]["commandPool"], set()).update(handles)

    def _begin_command_buffer(self, arguments: Struct, call: Call) -> None:
        self[arguments["commandBuffer"]].commands = []

    def _reset_command_pool(self, arguments: Struct, call: Call) -> None:
        for handle in self._members.get(arguments["commandPool"], ()):
            self[handle].commands = []

    def _free_members(self, arguments: Struct, call: Call) -> None:
        _, pool, _, handles = arguments.values()
        for handle in handles or ():
            self.pop(handle, None)
            self._members.get(pool, set()).discard(handle)
