"""What tinygrad asks of a device. It makes the command buffers that tinygrad's own Metal device does."""

from collections.abc import Sequence
from typing import Any, cast

from tinygrad.device import Buffer, BufferSpec, Compiled, Device, LRUAllocator, Program, TinyELF
from tinygrad.engine.jit import GraphRunner
from tinygrad.renderer import Renderer
from tinygrad.uop.ops import UOp

from scenarios.model.metal import Size
from tilesim.adapters.tinygrad.gpu import Launch, TinygradDevice, View
from tilesim.errors import InputError

US_PER_S = 1e6


class ChipRuntime(Compiled):
    def __init__(self, name: str, gpu: TinygradDevice, renderer: Renderer) -> None:
        self.gpu, self._renderer = gpu, renderer
        super().__init__(name, _Allocator(self), [type(renderer)], _Program, _Graph, renderer.target.arch)

    @property
    def renderer(self) -> Renderer:
        return self._renderer

    def invalidate_caches(self) -> None:
        """What tinygrad's `clear_l2` calls."""
        self.gpu.device.flush_caches()


class _Allocator(LRUAllocator[ChipRuntime]):
    """Freed buffers are used again, as on Metal, which decides what the caches hold."""

    def _alloc(self, size: int, options: BufferSpec) -> View:
        if options.external_ptr is not None:
            raise InputError(f"{self.dev.device} is simulated, so it cannot use memory given by a pointer")
        return View(self.dev.gpu.device.buffer(size))

    def _free(self, opaque: View, options: BufferSpec) -> None:
        opaque.buffer.free()

    def _offset(self, buf: View, size: int, offset: int) -> View:
        return View(buf.buffer, buf.offset_bytes + offset)

    def _copyin(self, dest: View, src: memoryview) -> None:
        dest.buffer.write(src.cast("B"), offset=dest.offset_bytes)

    def _copyout(self, dest: memoryview, src: View) -> None:
        dest.cast("B")[:] = src.buffer.read("u1", offset=src.offset_bytes, count=dest.nbytes).data

    def _transfer(self, dest: View, src: View, sz: int, src_dev: Compiled, dest_dev: Compiled) -> None:
        self.dev.gpu.copy(src, dest, sz)


class _Program(Program[ChipRuntime]):
    def __init__(self, dev: ChipRuntime, obj: TinyELF) -> None:
        self._gpu = dev.gpu
        self._label, self._kernel = dev.gpu.compile(obj.name, obj.lib.decode())

    def launch(
        self, buffers: Sequence[View], variables: Sequence[int], groups: Sequence[int], group: Sequence[int]
    ) -> Launch:
        return Launch(self._label, self._kernel, buffers, variables, groups, group)

    def __call__(
        self,
        *bufs: View,
        global_size: Size = (1, 1, 1),
        local_size: Size = (1, 1, 1),
        vals: tuple[int, ...] = (),
        wait: bool = False,
        **_: Any,
    ) -> float:
        """The time is known whether or not tinygrad waits, so its counters always get it."""
        return self._gpu.run([self.launch(bufs, vals, global_size, local_size)]) / US_PER_S


class _Graph(GraphRunner):
    """A batch of TinyJit's kernels: one command buffer, with a barrier after each."""

    def __call__(self, input_uops: tuple[UOp, ...], var_vals: dict[str, int], wait: bool = False) -> float:
        launches = []
        for (_, ast, captured, _), program, inputs in zip(
            self.calls, self.runtimes, self.uop_replace, strict=True
        ):
            buffers = list(captured)
            for position, number in inputs:
                buffers[position] = cast("Buffer", input_uops[number].buffer)
            views = [buffers[position].ensure_allocated()._buf for position in ast.arg.globals]
            sizes = ast.arg.launch_dims(var_vals)
            launches.append(cast("_Program", program).launch(views, ast.arg.vals(var_vals), *sizes))
        return cast("ChipRuntime", Device[self.device]).gpu.run(launches) / US_PER_S
