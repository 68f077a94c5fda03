"""The executor's working memory for one stage. It owns every array whose address the kernels hold."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.frozen import frozen
from scenarios.limits import Limit
from sim.compiler.opcodes import TEXTURE_OPERATIONS, ThreadInput
from sim.compiler.program import Operation, Program, Region, RegionKind
from sim.compiler.signature import Signature, StageMemory
from sim.errors import ExecutionError
from sim.execute.kernels import state
from sim.execute.kernels.state import LANES, REGISTER_BYTES, LaneInput, Space, Status
from sim.execute.machine import faults
from sim.execute.machine.arena import Arena, Snapshot, cache_aligned
from sim.execute.machine.encoding import Encoding, idle_sites
from sim.execute.machine.memory import Memory
from sim.execute.machine.recording import FIRST_TABLE_WORD, Recorder
from sim.execute.machine.regions import BoundRegion, tile_bytes
from sim.jit import address_of
from sim.trace import Recording, Sample, Stage, StageKind, StageTrace, Statistic, Table
from sim.workload.textures import TextureView

_SITE_TOTALS = ("total_accesses", "total_passes", "total_fewest_passes")


@frozen
class BoundCommand:
    encoding: Encoding | None  # None for fixed-function work
    pipeline: int | None
    regions: Sequence[BoundRegion]  # the program's own, then any others
    place: str

    @property
    def signature(self) -> Signature:
        """Of a command that runs one of the user's functions."""
        signature = self.encoding.signature if self.encoding else None
        assert signature
        return signature


class Machine:
    """Kernels are given `states`, and take its one record."""

    def __init__(
        self, kind: StageKind, commands: Sequence[BoundCommand], memory: Memory, simdgroups: int = 1
    ) -> None:
        """`simdgroups` is how many run side by side on the host: those of the largest threadgroup."""
        self._kind, self._simdgroups, self._arena = kind, simdgroups, Arena()
        self.states = np.zeros(1, state.MACHINE)
        self.state: Any = self.states[0]
        self._arena.keep(self.states.view(np.int64)[:FIRST_TABLE_WORD])  # for snapshots
        self._sites: dict[int, Table] = {}
        self._code_addresses: dict[int, int] = {}
        self._files: dict[int, tuple[NDArray[np.uint32], NDArray[np.int64]]] = {}  # with their addresses
        self._natives: list[tuple[Encoding, Any]] = []  # each program, with its NATIVE record
        self.state["is_fragment"] = kind is StageKind.FRAGMENT
        self.inputs = self.hold("inputs", np.zeros((len(ThreadInput), 3), np.int64))
        self.inputs[ThreadInput.THREADS_PER_SIMDGROUP] = LANES
        self.hold("scratch", np.zeros(6 * LANES, np.uint32))
        self.hold("sorted_offsets", np.zeros(2 * LANES, np.int64))
        self.groups = self.hold("groups", np.zeros(simdgroups, state.GROUP))
        self.groups["index"] = np.arange(simdgroups)
        self._load_commands(commands)
        programs = [encoding.program for encoding, _ in self._natives]
        self.state["most_blocks"] = blocks = max((len(program.blocks) for program in programs), default=1)
        self.groups["waiting"] = self._arena.keep_rows(np.zeros((simdgroups, blocks), np.uint32))
        self.recorder = Recorder(self.states, programs)
        self.bind(commands, memory)

    def bind(self, commands: Sequence[BoundCommand], memory: Memory) -> None:
        """For a new machine, or one that has been rewound. The commands' programs must stay the same."""
        self.commands, self._memory, self._bound = commands, memory, Arena()
        self.statistics = np.zeros((len(commands), len(Statistic)), np.int64)
        self.tile_memory = np.zeros(max(tile_bytes(command.regions) for command in commands), np.uint8)
        self.state["tile_memory"] = self._bound.keep(self.tile_memory)
        self.state["tile_bytes"], self.state["operation_limit"] = (
            len(self.tile_memory),
            Limit.INSTRUCTIONS.most,
        )
        rows = [self._region_row(region) for command in commands for region in command.regions]
        self._regions = np.array(rows, state.REGION)
        address, table = self._bound.keep(self._regions), self._commands
        sizes_bytes = (len(command.regions) * state.REGION.itemsize for command in commands[:-1])
        table["regions"] = list(accumulate(sizes_bytes, initial=address))
        table["region_count"] = [len(command.regions) for command in commands]
        table["statistics"] = self._bound.keep_rows(self.statistics)
        self.recorder.start()
        self.compile_hot_programs()

    def snapshot(self) -> Snapshot:
        """Of one that has not run yet."""
        return self._arena.snapshot()

    def rewind(self, snapshot: Snapshot) -> None:
        """Forgets all that has run, and lets go of what was bound."""
        self.recorder.clear()
        snapshot.restore()
        del self.commands, self._memory, self._bound

    def hold(self, field: str, array: NDArray[Any]) -> NDArray[Any]:
        """Keeps an array alive, and puts its address in a field of the state."""
        self.state[field] = self._arena.keep(array)
        return array

    @property
    def pipelines(self) -> tuple[int | None, ...]:
        return tuple(command.pipeline for command in self.commands)

    @property
    def reach_bytes(self) -> list[int]:
        """How far the shaders have reached into each region."""
        reach_bytes: list[int] = self._regions["reach_bytes"].tolist()
        return reach_bytes

    def compile_hot_programs(self, operations_to_come: float = 0) -> None:
        """To be called between kernels."""
        for encoding, native in self._natives:
            native["entry"] = encoding.native.entry_after(int(native["operations"]), operations_to_come)
            native["operations"] = 0

    def select(self, command: int) -> None:
        """Hands the SIMD groups to a command that runs in threadgroups."""
        encoding = self.commands[command].encoding
        assert encoding
        self.state["command"], self.state["shape_x"] = command, 0
        self.state["lane_inputs"] = encoding.program.register_count * REGISTER_BYTES
        self.groups["registers"], self.groups["helpers"] = self._files[id(encoding)][1], 0

    def registers_of(self, command: int) -> NDArray[np.uint32]:
        """[SIMD group, register, lane]"""
        return self._files[id(self.commands[command].encoding)][0]

    def stage_memory(self, command: int, which: StageMemory) -> NDArray[np.uint8]:
        """Empty if the command's function does not use it."""
        bound, wanted = self.commands[command], Region(RegionKind.STAGE, which.name)
        if bound.encoding is None or wanted not in bound.encoding.program.regions:
            return np.zeros(0, np.uint8)
        region = bound.regions[bound.encoding.program.regions.index(wanted)]
        return self.host_of(region)[region.start_bytes :][: region.size_bytes]

    @contextmanager
    def narrowed(self, command: int, region: int, view: TextureView) -> Iterator[None]:
        """Meanwhile, a texture's region stands for this part of it."""
        hosts, row = (
            self._regions["host"],
            sum(len(each.regions) for each in self.commands[:command]) + region,
        )
        whole, hosts[row] = hosts[row], self._memory.textures.describe(view)
        yield
        hosts[row] = whole

    @contextmanager
    def counting(self, times: int) -> Iterator[None]:
        """What runs meanwhile counts so many times in the totals that belong to no stretch."""
        totals = [sites[total] for sites in self._sites.values() for total in _SITE_TOTALS]
        totals.append(self.recorder.atomic_counters)
        before = [total.copy() for total in totals]
        yield
        for total, earlier in zip(totals, before, strict=True):
            total += (total - earlier) * (times - 1)

    def record_no_addresses(self) -> None:
        for sites in self._sites.values():
            sites["is_traced"] = False

    def fault(self, status: int, thread: str, group: str = "a SIMD group") -> ExecutionError:
        """The error for a status past FINISHED. `thread` names the one in lane `state["fault_lane"]`."""
        command = self.commands[self.state["command"]]
        if status == Status.TRACE_TOO_LARGE or command.encoding is None:
            return ExecutionError(faults.oversized_trace(command.place))
        program, operation = self._operation_at(self.state["fault_code"])
        fault = faults.Fault(Status(status), operation, int(self.state["fault_pointer"]), thread, group)
        return faults.error_for(fault, program.name, command.place, command.regions)

    def note_warnings(self) -> None:
        """Of the current command, after its threadgroups have run."""
        if code := self.state["deserted_barrier"]:
            program, barrier = self._operation_at(code)
            self._memory.warnings.add(faults.deserted_barrier(barrier, program.name))
            self.state["deserted_barrier"] = 0

    def _operation_at(self, code: int) -> tuple[Program, Operation]:
        encoding = self.commands[self.state["command"]].encoding
        assert encoding
        row = (code - self._code_addresses[id(encoding)]) // state.INSTRUCTION_BYTES
        return encoding.program, encoding.program.operations[np.searchsorted(encoding.rows, row)]

    def stage(self, simdgroups: int, tile_bytes: int = 0) -> Stage:
        """All that was recorded, for workgroups that each hold so much of a core."""
        recording, ports = self.recording()
        workgroups = len(recording.workgroups)
        trace = self.trace(
            recording,
            ports,
            Sample.whole(workgroups),
            np.ones(workgroups, np.int64),
            simdgroups,
            tile_bytes,
        )
        return place_stage(trace, [command.regions for command in self.commands], self._memory)

    def recording(self) -> tuple[Recording, Table]:
        return self.recorder.finish(self.raw_recording())

    def raw_recording(self) -> Recording:
        """Of what this machine itself has run. Streams still name their sites."""
        if self.state["is_full"]:
            raise self.fault(Status.TRACE_TOO_LARGE, "")
        return self.recorder.tables()

    def absorb(self, part: "Machine", recording: Recording) -> None:
        """Counts the work of a machine with the same commands as if this one had gone on to do it."""
        if not self.recorder.absorb(part.recorder, recording):
            raise self.fault(Status.TRACE_TOO_LARGE, "")
        self.statistics += part.statistics
        self._regions["reach_bytes"] = np.maximum(self._regions["reach_bytes"], part._regions["reach_bytes"])
        for sites, others in zip(self._sites.values(), part._sites.values(), strict=True):
            for total in _SITE_TOTALS:
                sites[total] += others[total]

    def trace(
        self,
        recording: Recording,
        ports: Table,
        sample: Sample,
        weights: NDArray[np.int64],
        simdgroups: int,
        tile_bytes: int,
    ) -> StageTrace:
        return StageTrace(
            kind=self._kind,
            programs=tuple(
                command.encoding.program if command.encoding else None for command in self.commands
            ),
            pipelines=self.pipelines,
            simdgroups=simdgroups,
            tile_bytes=tile_bytes,
            recording=recording,
            ports=ports,
            sample=sample,
            weights=weights,
            statistics=self.statistics,
            site_passes=self._site_means("total_passes"),
            site_fewest_passes=self._site_means("total_fewest_passes"),
            hottest_atomic_share=self.recorder.hottest_atomic_share(recording),
            stack_bytes=self._stack_bytes(),
        )

    def _stack_bytes(self) -> int:
        reached = iter(self.reach_bytes)
        return max(
            sum(next(reached) * (region.space is Space.STACK) for region in command.regions)
            for command in self.commands
        )

    def _site_means(self, total: str) -> tuple[NDArray[np.float64], ...]:
        means = {
            key: sites[total][1:] / np.maximum(sites["total_accesses"][1:], 1)
            for key, sites in self._sites.items()
        }
        return tuple(means[id(command.encoding)] for command in self.commands)

    def _load_commands(self, commands: Sequence[BoundCommand]) -> None:
        self._commands = self.hold("commands", np.zeros(len(commands), state.COMMAND))
        encodings = {id(command.encoding): command.encoding for command in commands}
        loaded = {key: self._load_program(encoding) for key, encoding in encodings.items()}
        columns = np.array([loaded[id(command.encoding)] for command in commands]).T
        for field, column in zip(
            ("blocks", "sites", "registers", "inputs", "outputs", "native"), columns, strict=True
        ):
            self._commands[field] = column

    def _load_program(self, encoding: Encoding | None) -> tuple[int, ...]:
        sites = self._sites[id(encoding)] = encoding.sites.copy() if encoding else idle_sites(0)
        sites["offsets"] = self._arena.keep_rows(cache_aligned((len(sites), state.SITE_ROW_BYTES), np.uint8))
        first_site = self._arena.keep(sites) + sites.itemsize
        if encoding is None:
            return 0, first_site, 0, 0, 0, 0
        if any(operation.opcode in TEXTURE_OPERATIONS for operation in encoding.program.operations):
            # Imported here, which spares other work the time that it takes to compile or load.
            from sim.execute.kernels.texturing.operations import run_texture

            self.state["run_texture"] = address_of(run_texture)
        lengths = np.array([len(block) for block in encoding.program.blocks])
        blocks = np.zeros(len(lengths), state.BLOCK)
        blocks["code"] = self._arena.keep_rows(encoding.code)[encoding.rows[np.cumsum(lengths) - lengths]]
        blocks["length"] = lengths
        self._code_addresses[id(encoding)] = int(blocks["code"][0])

        files = cache_aligned((self._simdgroups, *encoding.registers.shape), np.uint32)
        files[:] = encoding.registers
        first, index = encoding.program.register_count, np.arange(self._simdgroups * LANES).reshape(-1, LANES)
        for row, values in {
            LaneInput.INDEX: index,
            LaneInput.LANE: index % LANES,
            LaneInput.QUAD_LANE: index % 4,
            LaneInput.SIMDGROUP: index // LANES,
            LaneInput.QUADGROUP: index // 4,
        }.items():
            files[:, first + row] = values
        self._files[id(encoding)] = files, self._arena.keep_rows(files)
        registers = files.ctypes.data
        inputs, outputs = (
            registers + row * REGISTER_BYTES for row in (encoding.first_input, encoding.first_output)
        )
        # Every turn writes it, so one for all threads would cost nearly all that they gain.
        native = cache_aligned((1,), state.NATIVE)
        self._natives.append((encoding, native[0]))
        return self._arena.keep(blocks), first_site, registers, inputs, outputs, self._arena.keep(native)

    def _region_row(self, region: BoundRegion) -> tuple[int, ...]:
        if region.view is not None:
            return self._memory.textures.describe(region.view), 0, 0, Space.TEXTURE, False, 0
        host = self.host_of(region)
        address = host.ctypes.data + region.start_bytes if region.size_bytes else 0
        return address, region.size_bytes, region.start_bytes, region.space, host.flags.writeable, 0

    def host_of(self, region: BoundRegion) -> NDArray[np.uint8]:
        if region.resource is not None:
            return self._memory.buffer(region.resource)
        if region.space is Space.TILE:
            return self.tile_memory if region.host is None else region.host
        if region.space is Space.STACK:
            stack = np.zeros(region.size_bytes * self._simdgroups * LANES, np.uint8)
            self._bound.keep(stack)
            return stack
        return np.frombuffer(region.data, np.uint8)


def place_stage(trace: StageTrace, regions: Sequence[Sequence[BoundRegion]], memory: Memory) -> Stage:
    """Ties a trace's ports to the regions of each command."""
    reached = [regions[command][region] for command, _, region in trace.ports.tolist()]
    addresses = np.array([region.gpu_address(memory) for region in reached], np.int64)
    return Stage(
        trace, addresses, np.array([-1 if r.resource is None else r.resource for r in reached], np.int64)
    )
