"""The device on which BEAM times its candidates.

Each runs on a new GPU, with empty caches and buffers of zeros. So its time does not depend on those before
it, the user's GPU never sees it, and nothing of it stays in memory.
"""

import functools
from collections.abc import Callable
from typing import Any

from tinygrad.device import Allocator, BufferSpec, Compiled, Program, TinyELF
from tinygrad.renderer import Renderer

from scenarios.model.metal import Size
from tilesim.adapters.tinygrad.gpu import Launch, View, compile_kernel, run_launches
from tilesim.adapters.tinygrad.runtime import US_PER_S
from tilesim.device import Device
from tilesim.errors import InputError, RunError


class SearchRuntime(Compiled):
    def __init__(self, name: str, new_gpu: Callable[[], Device], renderer: Renderer) -> None:
        self.new_gpu, self._renderer = new_gpu, renderer
        super().__init__(name, _Sizes(self), [type(renderer)], _Trial, arch=renderer.target.arch)

    @property
    def renderer(self) -> Renderer:
        return self._renderer


class _Sizes(Allocator[SearchRuntime]):
    def _alloc(self, size: int, options: BufferSpec) -> int:
        return size


class _Trial(Program[SearchRuntime]):
    def __init__(self, dev: SearchRuntime, obj: TinyELF) -> None:
        self._new_gpu, self._name, self._source = dev.new_gpu, obj.name, obj.lib.decode()

    def __call__(
        self,
        *bufs: int,
        global_size: Size = (1, 1, 1),
        local_size: Size = (1, 1, 1),
        vals: tuple[int, ...] = (),
        wait: bool = False,
        **_: Any,
    ) -> float:
        return _time_s(self._new_gpu, self._name, self._source, bufs, vals, global_size, local_size)


@functools.lru_cache(maxsize=1)  # BEAM asks three times running, against a noise that is not here
def _time_s(
    new_gpu: Callable[[], Device],
    name: str,
    source: str,
    sizes_bytes: tuple[int, ...],
    variables: tuple[int, ...],
    threadgroups: Size,
    threadgroup: Size,
) -> float:
    gpu = new_gpu()
    buffers = [View(gpu.buffer(size)) for size in sizes_bytes]
    try:
        kernel = compile_kernel(gpu, name, source, name)
        [time_us] = run_launches(gpu, [Launch(name, kernel, buffers, variables, threadgroups, threadgroup)])
    except (InputError, RunError) as error:
        raise RuntimeError(str(error)) from error  # on which BEAM goes on to the next
    return time_us / US_PER_S
