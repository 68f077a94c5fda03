"""A workload's resources while it executes: their contents, and their places in the GPU's address space."""

import copy
from collections.abc import Collection, Hashable

import numpy as np
from numpy.typing import NDArray

from scenarios.limits import Limit
from sim.errors import SimulationError
from sim.execute.textures import TextureStore
from sim.workload.arguments import BufferArgument
from sim.workload.model import Workload
from sim.workload.textures import TextureView

_PAGE_BYTES = 16_384


class Memory:
    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self.textures = TextureStore(workload.textures)
        self.warnings: set[str] = set()  # of what shaders have done; all threads share it
        self._buffers: dict[int, NDArray[np.uint8]] = {}
        self._addresses: dict[Hashable, int] = {}
        # The caches take line 0 to mean an empty way.
        self._next_address = _PAGE_BYTES
        total_bytes = sum(map(self.size_bytes, range(len(workload.buffers) + len(workload.textures))))
        if total_bytes > Limit.MEMORY_MIB.most_bytes:
            raise SimulationError(f"the work needs {total_bytes >> 20:,} MiB: more than {Limit.MEMORY_MIB}")

    def for_another_thread(self) -> "Memory":
        """The same contents, with working memory of its own. It must reach only what has been made."""
        other = copy.copy(self)
        other.textures = self.textures.for_another_thread()
        return other

    def with_only(self, kept: Collection[int], blank: Collection[int]) -> "Memory":
        """The `blank` buffers are zeros of its own, so their contents are neither made nor changed."""
        other = copy.copy(self)
        other._buffers = {index: np.zeros(self.size_bytes(index), np.uint8) for index in blank}
        other._buffers |= {index: self.buffer(index) for index in kept}
        return other

    def buffer(self, index: int) -> NDArray[np.uint8]:
        """Its current contents, made when they are first needed."""
        if index not in self._buffers:
            self._buffers[index] = self.workload.buffers[index].contents.make()
        return self._buffers[index]

    def named(self, names: Collection[str]) -> dict[int, str]:
        """The resources that have these names."""
        every = [buffer.name for buffer in self.workload.buffers] + [t.name for t in self.workload.textures]
        return {resource: name for resource, name in enumerate(every) if name in names}

    def resource_of(self, argument: BufferArgument | TextureView) -> int:
        return (
            argument.buffer
            if isinstance(argument, BufferArgument)
            else len(self.workload.buffers) + argument.texture
        )

    def size_bytes(self, resource: int) -> int:
        texture = resource - len(self.workload.buffers)
        return (
            self.workload.buffers[resource].size_bytes if texture < 0 else self.textures.size_bytes(texture)
        )

    def resource_address(self, resource: int) -> int:
        return self._addresses.get(resource) or self.address_of(resource, self.size_bytes(resource))

    def address_of(self, owner: Hashable, size_bytes: int) -> int:
        if owner not in self._addresses:
            self._addresses[owner] = self._next_address
            self._next_address += size_bytes + -size_bytes % _PAGE_BYTES
        return self._addresses[owner]
