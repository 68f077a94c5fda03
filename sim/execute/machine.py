"""The executor's working memory for one dispatch. It owns every array whose address the kernels hold."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.compiler.opcodes import ThreadInput
from sim.errors import ExecutionError
from sim.execute import faults
from sim.execute.encoding import Encoding
from sim.execute.kernels import state
from sim.execute.kernels.state import LANES, LaneInput, Space, Status
from sim.execute.kernels.threadgroups import run_threadgroups
from sim.execute.limits import instruction_limit, trace_limit_bytes
from sim.execute.regions import BoundRegion, BufferStore, tile_bytes
from sim.execute.trace import PATH_ENTRY, PATTERN, SPAN, STREAM, STRETCH, Recording, Table
from sim.workload.model import Dispatch

_TABLE_TYPES = (STRETCH, STREAM, PATTERN, np.dtype(np.int64), SPAN, PATH_ENTRY)
# Python gets control back this often, so that Ctrl-C works.
_OPERATIONS_BETWEEN_PAUSES = 20_000_000


class Machine:
    def __init__(
        self, encoding: Encoding, dispatch: Dispatch, regions: Sequence[BoundRegion], store: BufferStore
    ) -> None:
        self._encoding, self._dispatch, self._bound = encoding, dispatch, regions
        self._states = np.zeros(1, state.MACHINE)
        self._state: Any = self._states[0]
        self._arrays: dict[str, NDArray[Any]] = {}
        self._spans: list[Table] = []
        simdgroups = -(-int(np.prod(dispatch.threadgroup)) // LANES)
        self._load_program()
        self._load_groups(simdgroups)
        self._load_regions(store, simdgroups)
        self._load_inputs(simdgroups)
        self._prepare_recording()
        self._state["operation_limit"] = instruction_limit()

    @property
    def operations(self) -> int:
        """Run so far, each by one SIMD group."""
        return int(self._state["operations"])

    @property
    def reach_bytes(self) -> NDArray[np.int64]:
        """How far into each region the shader has reached."""
        return self._arrays["regions"]["reach_bytes"].copy()

    @property
    def site_passes(self) -> NDArray[np.float64]:
        sites = self._arrays["sites"]
        return np.asarray(sites["total_passes"] / np.maximum(sites["total_accesses"], 1))

    @property
    def hottest_atomic_share(self) -> float:
        counters = self._arrays["atomic_counters"]
        if not self._arrays["stretches"]["atomic_lanes"][: self._state["stretches_count"]].any():
            return 0.0
        # Addresses share counters, so the mean is noise.
        return float((counters.max() - counters.mean()) / counters.sum())

    def record_no_addresses(self) -> None:
        self._arrays["sites"]["is_traced"] = False

    def run(self, positions: NDArray[np.int64]) -> None:
        """Runs the threadgroups at these (x, y, z), in order."""
        self._hold("positions", np.ascontiguousarray(positions))
        self._spans.append(self._hold("threadgroups", np.zeros(len(positions), SPAN)))
        self._state["threadgroup"], self._state["end_threadgroup"] = 0, len(positions)
        while True:
            self._state["pause_at_operations"] = self.operations + _OPERATIONS_BETWEEN_PAUSES
            status = Status(run_threadgroups(self._states))
            if status is Status.FINISHED:
                return
            if status is Status.NEEDS_ROOM:
                self._grow()
            elif status is not Status.RUNNING:
                raise self._fault(status)

    def recording(self) -> Recording:
        tables = {
            name: self._arrays[name][: self._state[f"{name}_count"]].copy() for name in state.GROWING_TABLES
        }
        return Recording(threadgroups=np.concatenate(self._spans), **tables)

    def _hold(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        self._state[name] = self._keep(name, array)
        return array

    def _keep(self, name: str, array: NDArray[Any]) -> int:
        self._arrays[name] = array
        return int(array.ctypes.data)

    def _keep_rows(self, name: str, array: NDArray[Any]) -> NDArray[np.int64]:
        return self._keep(name, array) + array.strides[0] * np.arange(len(array))

    def _load_program(self) -> None:
        lengths = np.array([len(block) for block in self._encoding.program.blocks])
        blocks = self._hold("blocks", np.zeros(len(lengths), state.BLOCK))
        blocks["code"] = self._keep_rows("code", self._encoding.code)[np.cumsum(lengths) - lengths]
        blocks["length"] = lengths
        sites = self._hold("sites", self._encoding.sites.copy())
        sites["offsets"] = self._keep_rows("site_offsets", np.zeros((len(sites), 2 * LANES), np.int64))
        self._hold("scratch", np.zeros(6 * LANES, np.uint32))
        self._hold("sorted_offsets", np.zeros(2 * LANES, np.int64))

    def _load_groups(self, simdgroups: int) -> None:
        files = _cache_aligned((simdgroups, *self._encoding.registers.shape))
        files[:] = self._encoding.registers
        first = self._encoding.program.register_count
        index = np.arange(simdgroups * LANES).reshape(simdgroups, LANES)
        for row, values in {
            LaneInput.INDEX: index,
            LaneInput.LANE: index % LANES,
            LaneInput.QUAD_LANE: index % 4,
            LaneInput.SIMDGROUP: index // LANES,
            LaneInput.QUADGROUP: index // 4,
        }.items():
            files[:, first + row] = values
        self._state["lane_inputs"] = first * state.REGISTER_BYTES
        groups = self._hold("groups", np.zeros(simdgroups, state.GROUP))
        groups["index"] = np.arange(simdgroups)
        groups["registers"] = self._keep_rows("register_files", files)
        groups["waiting"] = self._keep_rows("waiting", np.zeros((simdgroups, LANES), np.int64))

    def _load_regions(self, store: BufferStore, simdgroups: int) -> None:
        self._state["tile_bytes"], self._state["region_count"] = tile_bytes(self._bound), len(self._bound)
        tile = self._hold("tile_memory", np.zeros(tile_bytes(self._bound), np.uint8))
        rows = []
        for index, region in enumerate(self._bound):
            if region.buffer is not None:
                memory = store[region.buffer]
            elif region.space is Space.TILE:
                memory = tile
            elif region.space is Space.STACK:
                memory = np.zeros(region.size_bytes * simdgroups * LANES, np.uint8)
            else:
                memory = np.frombuffer(region.data, np.uint8)
            host = self._keep(f"region {index}", memory) + region.start_bytes
            rows.append(
                (host, region.size_bytes, region.start_bytes, region.space, memory.flags.writeable, 0)
            )
        self._hold("regions", np.array(rows, state.REGION))

    def _load_inputs(self, simdgroups: int) -> None:
        threads, size = np.array(self._dispatch.threads), np.array(self._dispatch.threadgroup)
        for axis, name in enumerate("xyz"):
            self._state[f"threads_{name}"], self._state[f"size_{name}"] = threads[axis], size[axis]
        inputs = self._hold("inputs", np.zeros((len(ThreadInput), 3), np.int64))
        inputs[ThreadInput.THREADS_PER_GRID] = inputs[ThreadInput.GRID_SIZE] = threads
        inputs[ThreadInput.DISPATCH_THREADS_PER_THREADGROUP] = size
        inputs[ThreadInput.THREADGROUPS_PER_GRID] = -(-threads // size)
        inputs[ThreadInput.DISPATCH_SIMDGROUPS_PER_THREADGROUP] = simdgroups
        inputs[ThreadInput.DISPATCH_QUADGROUPS_PER_THREADGROUP] = -(-size.prod() // 4)
        inputs[ThreadInput.THREADS_PER_SIMDGROUP] = LANES

    def _prepare_recording(self) -> None:
        blocks = self._arrays["blocks"]
        longest_turn = state.TURN_OPERATIONS + int(blocks["length"].max())
        # At worst each lane of each operation adds a row, and the end of a stretch one for each block.
        self._state["turn_room"] = LANES * longest_turn + len(blocks)
        for name in ("visits", "longest_visits"):
            self._hold(name, np.zeros(longest_turn, np.int64))
        self._hold("touched_blocks", np.zeros(len(blocks), np.int64))
        for name in ("known_patterns", "known_paths"):
            self._hold(name, np.full(state.DEDUPLICATION_SLOTS, -1, np.int64))
        self._hold("atomic_counters", np.zeros(state.ATOMIC_COUNTERS, np.int64))
        for name, dtype in zip(state.GROWING_TABLES, _TABLE_TYPES, strict=True):
            self._hold(name, np.zeros(0, dtype))
        self._grow()

    def _grow(self) -> None:
        used_bytes = sum(
            self._state[f"{name}_count"] * self._arrays[name].itemsize for name in state.GROWING_TABLES
        )
        if used_bytes > trace_limit_bytes():
            raise ExecutionError(faults.oversized_trace(self._dispatch, self._encoding.program))
        for name in state.GROWING_TABLES:
            old, needed = self._arrays[name], self._state[f"{name}_count"] + self._state["turn_room"]
            if len(old) < needed:
                self._hold(name, np.zeros(2 * needed, old.dtype))[: len(old)] = old
                self._state[f"{name}_capacity"] = 2 * needed

    def _fault(self, status: Status) -> ExecutionError:
        now = self._state
        position = self._arrays["positions"][now["threadgroup"]]
        shape = (now["shape_z"], now["shape_y"], now["shape_x"])
        local = np.unravel_index(now["fault_group"] * LANES + now["fault_lane"], shape)[::-1]
        operation = (now["fault_code"] - self._encoding.code.ctypes.data) // state.INSTRUCTION_BYTES
        fault = faults.Fault(
            status,
            self._encoding.program.operations[operation],
            thread=tuple((position * self._dispatch.threadgroup + local).tolist()),
            threadgroup=tuple(position.tolist()),
            pointer=int(now["fault_pointer"]),
        )
        return ExecutionError(faults.describe(fault, self._dispatch, self._encoding.program, self._bound))


def _cache_aligned(shape: tuple[int, ...]) -> NDArray[np.uint32]:
    """A register that straddles the host's cache lines is slower to read and write."""
    words = int(np.prod(shape))
    spare = np.zeros(words + 16, np.uint32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip : skip + words].reshape(shape)
