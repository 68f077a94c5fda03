"""A shader as machine operations: what the executor runs and what replay prices."""

from enum import IntEnum
from functools import cached_property

from scenarios.frozen import frozen
from sim.compiler.opcodes import ATOMICS, Cost, Number, Opcode
from sim.compiler.source import Location

REGION_SHIFT = 48


def region_pointer(region: int, offset_bytes: int = 0) -> int:
    """A pointer names its region in its top bits, and starts mid-way so that stray offsets stay in it."""
    return (region << REGION_SHIFT) + (1 << (REGION_SHIFT - 1)) + offset_bytes


class RegionKind(IntEnum):
    NULL = 0
    ARGUMENT = 1  # what a dispatch binds to a parameter, in any address space
    CONSTANT_DATA = 2  # a table in the shader
    THREADGROUP = 3  # a variable declared in the kernel
    STACK = 4  # a thread's own array that does not fit registers
    STAGE = 5  # the `StageMemory` that has its name
    DISPLACEMENTS = 6  # for each region, what turns its pointers into ones that can be compared


@frozen
class Region:
    """A stretch of memory that a pointer can point into, and whose bounds are checked."""

    kind: RegionKind
    name: str
    size_bytes: int = 0  # for one thread on the stack; unknown for an argument
    alignment_bytes: int = 16
    data: bytes = b""


class RayWork(IntEnum):
    """An operation's part in tracing a ray. All but TRAVERSAL are markers, which cost nothing themselves."""

    TRAVERSAL = 1
    RESUME = 2  # traversal starts here
    PAUSE = 3  # and hands back to the shader here
    # Each active lane starts a ray, tests a node's two boxes, tests a primitive or meets an instance.
    RAY = 4
    NODE = 5
    PRIMITIVE = 6
    INSTANCE = 7


@frozen
class Operation:
    opcode: Opcode
    results: tuple[int, ...]  # registers; one may also be a source, so sources are read first
    sources: tuple[int, ...]  # registers, those of constants included
    immediates: tuple[int, ...]  # each fits a signed 32-bit integer
    location: Location
    # Empty for a modifier, a copy that allocation would remove, and uniform work (loads included) that is
    # hoisted out of the thread. Such an operation still runs in place.
    cost: Cost
    producers: tuple[int, ...]  # operations earlier in this block, by position, whose results it reads
    register_sources: int  # how many of its sources come from the thread's own registers
    live_half_registers: int  # 16-bit thread registers that the GPU needs here, at the least
    ray_work: RayWork | None = None
    order_groups: int = 0  # a bit for each raster order group whose earlier fragments it waits for
    steers: bool = False  # in a kernel: what it gives or stores can change a branch or an address
    # For each of its sources that can: 32 or 64 if it depends on the threadgroup's position, and else 0.
    moving_bits: tuple[int, ...] = ()
    early_half_registers: int = 0  # those that it has besides, if loads are issued early
    saved_half_registers: int = 0  # those that it has besides in the order of the source
    idle_half_registers: int = 0  # of the live ones, those that its loop does not use
    overlaps: bool = False  # it is in flight together with a load of an earlier block
    element_locations: tuple[Location, ...] = ()  # of an access that was merged from several
    fetched_half_registers: int = 0  # of its sources, those that the last few instructions did not use

    @property
    def targets(self) -> tuple[int, ...]:
        """The blocks that a jump or a branch leads to."""
        if self.opcode is Opcode.JUMP:
            return self.immediates
        return self.immediates[2:] if self.opcode is Opcode.BRANCH else ()

    @property
    def access_shape(self) -> tuple[int, int]:
        """Of a load, a store or an atomic: the elements that a lane moves, and the bytes of each."""
        if self.opcode in ATOMICS:
            return 1, 8 if self.immediates[1] >= Number.UNSIGNED_64 else 4
        return len(self.results) if self.opcode is Opcode.LOAD else len(self.sources) - 2, self.immediates[3]


@frozen
class DataFlow:
    """How data moves through a shader, by parameter number. Sampling relies on it, so it errs toward more."""

    read: frozenset[int]
    written: frozenset[int]
    steering: frozenset[int]  # whose contents can change a branch or an address
    steered_by_atomics: bool  # a branch or an address can depend on what another threadgroup did atomically
    measured: frozenset[int] = frozenset()  # textures that are asked for their size, which reads no memory
    atomic: frozenset[int] = frozenset()  # those that are accessed atomically
    only_updated: frozenset[int] = frozenset()  # those that only read-modify-write atomics can reach

    @property
    def used(self) -> frozenset[int]:
        """Those that must be bound."""
        return self.read | self.written | self.measured


@frozen
class Program:
    """Blocks are in the order in which a SIMD group runs them.

    Of the blocks that have lanes waiting, the one with the lowest number runs next, with all of those lanes.
    Every edge leads forward, except one for each loop from its last block to its first, and a loop's blocks
    lie together. So lanes meet again at the first block that they have in common. An operation writes only
    its active lanes.
    """

    name: str
    blocks: tuple[tuple[Operation, ...], ...]
    register_count: int  # of the executor, constants included; not the GPU's
    constants: tuple[tuple[int, int, int], ...]  # (register, value, bits: 32 or 64); never written
    regions: tuple[Region, ...]  # the null region, then parameter i at 1 + i, then the shader's own
    data_flow: DataFlow
    max_total_threads_per_threadgroup: int | None = None  # the compiler leaves registers for so many

    @cached_property
    def operations(self) -> tuple[Operation, ...]:
        return tuple(operation for block in self.blocks for operation in block)

    @property
    def loops(self) -> dict[int, int]:
        """Each loop's first block, and its last."""
        return {
            target: number
            for number, block in enumerate(self.blocks)
            for target in block[-1].targets
            if target <= number
        }

    @property
    def peak_half_registers(self) -> int:
        return max(operation.live_half_registers for operation in self.operations)

    @property
    def static_threadgroup_bytes(self) -> int:
        total = 0
        for region in self.regions:
            if region.kind is RegionKind.THREADGROUP:
                total += -total % region.alignment_bytes + region.size_bytes
        return total + -total % 16
