"""A program as one function of LLVM's IR, which takes a SIMD group's turn as the interpreter would.

Its blocks form a chain, and each is skipped if no lanes wait at it. The function stops wherever the
interpreter must go on: at a barrier, the end of the turn or of the program, or arithmetic that makes a NaN.
It touches only the group's registers and the records that it is given, at fixed offsets. All other memory is
reached through `run_access` and `run_other`.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from typing import Any

import numpy as np
from llvmlite import ir

from sim.compiler.opcodes import ACCESSES, CONTROL, Opcode
from sim.compiler.program import Operation
from sim.execute.kernels.meanings import MEANINGS
from sim.execute.kernels.operations import run_access, run_other
from sim.execute.kernels.state import BLOCK, GROUP, INSTRUCTION_BYTES, MACHINE, TURN_OPERATIONS, Status
from sim.execute.kernels.vectors import INT_32, INT_64, call
from sim.execute.native.listing import Listing
from sim.execute.native.places import InMemory, InVariables, Places
from sim.execute.native.segments import Segment, is_set
from sim.jit import symbol_of

ENTRY = "take_native_turn"  # (machine, group, the address of the first instruction)
# LLVM takes more than proportionally long over more.
_MOST_IN_A_SEGMENT = 48
_MOST_IN_A_HELD_LOOP = 128  # a longer one makes too few trips in a turn
_ZERO = INT_64(0)


def translate(listing: Listing) -> Any:
    return _Turn(listing).module


class _Turn:
    def __init__(self, listing: Listing) -> None:
        self.module, self._listing = ir.Module(), listing
        self._function = ir.Function(self.module, ir.FunctionType(ir.VoidType(), [INT_64] * 3), ENTRY)
        self._function.attributes.add("nounwind")
        # For folding constants. llvmlite's own `add` takes only the attributes that it knows.
        set.add(self._function.attributes, '"denormal-fp-math-f32"="preserve-sign,preserve-sign"')
        self._machine, self._group, self._first_code = self._function.args
        builder = self._builder = ir.IRBuilder(self._new_block())
        self._constants = {register: value % 2**bits for register, value, bits in listing.program.constants}
        self._needed = listing.needed_registers()
        self._starts = [0, *accumulate(map(len, listing.blocks))]
        self._memory = InMemory(
            builder, *(builder.load(self._of_group(name)) for name in ("registers", "waiting"))
        )
        self._places: Places = self._memory
        self._blocks, self._first_visit = (
            builder.load(self._of_machine(name)) for name in ("blocks", "visits")
        )
        self._visit, self._operations = self._variable(self._first_visit), self._variable(_ZERO)
        self._mask = self._variable(_ZERO)  # of the active lanes; between blocks, of those bound for the next
        has_lanes = is_set(builder, builder.load(self._of_group("mask")))
        self._resume_at = self._variable(
            builder.select(has_lanes, builder.load(self._of_group("code")), _ZERO)
        )
        self._stop_at, self._next_block = self._variable(_ZERO), self._variable(_ZERO)
        self._links = [self._new_block() for _ in self._starts]
        self._stop, self._end = self._new_block(), self._new_block()
        builder.branch(self._links[0])
        loops, number = {loop.start: loop for loop in listing.plain_loops(_MOST_IN_A_HELD_LOOP)}, 0
        while number < len(listing.blocks):
            if number in loops:
                self._emit_held_loop(loops[number])
            else:
                self._emit_block(number)
            number = loops[number].stop if number in loops else number + 1
        builder.position_at_end(self._links[-1])
        builder.branch(self._stop)
        self._emit_ending()

    def _emit_ending(self) -> None:
        builder = self._builder
        builder.position_at_end(self._stop)
        builder.store(builder.add(self._first_code, builder.load(self._stop_at)), self._of_group("code"))
        builder.store(builder.load(self._mask), self._of_group("mask"))
        builder.store(builder.load(self._next_block), self._of_group("next_block"))
        builder.branch(self._end)
        builder.position_at_end(self._end)
        visits = builder.lshr(builder.sub(builder.load(self._visit), self._first_visit), INT_64(3))
        builder.store(visits, self._of_machine("visit_count"))
        builder.store(builder.load(self._operations), self._of_machine("turn_operations"))
        builder.ret_void()

    def _emit_held_loop(self, loop: range) -> None:
        """Its registers stay out of memory until it ends or the function stops."""
        builder, links = self._builder, self._links
        outside = entry, after, stop = links[loop.start], links[loop.stop], self._stop
        builder.position_at_end(entry)
        waiting = reduce(builder.or_, (builder.load(self._memory.waiting_at(number)) for number in loop))
        entered = self._new_block()
        lanes = builder.or_(builder.load(self._mask), builder.zext(waiting, INT_64))
        builder.cbranch(is_set(builder, lanes), entered, after)
        builder.position_at_end(entered)
        self._places = held = InVariables(builder, self._memory, loop)
        links[loop.start], links[loop.stop], self._stop = (self._new_block() for _ in outside)
        builder.branch(links[loop.start])
        for number in loop:
            self._emit_block(number)
        for way_out, target in ((links[loop.stop], after), (self._stop, stop)):
            builder.position_at_end(way_out)
            held.put_back()
            builder.branch(target)
        links[loop.start], links[loop.stop], self._stop = outside
        self._places = self._memory

    def _emit_block(self, number: int) -> None:
        builder, block = self._builder, self._listing.blocks[number]
        builder.position_at_end(self._links[number])
        waiting = self._places.waiting_at(number)
        mask = builder.or_(builder.load(self._mask), builder.zext(builder.load(waiting), INT_64))
        skipped, entered = self._new_block(), self._new_block()
        builder.cbranch(is_set(builder, mask), entered, skipped)
        builder.position_at_end(entered)
        builder.store(INT_32(0), waiting)
        self._emit_visit(number, builder.ctpop(mask))
        self._add_to(self._operations, INT_64(len(block)))
        position = 0
        while position < len(block):
            position, taken = self._emit_segment(number, position, mask)
            opcode = block[position].opcode
            if opcode in MEANINGS:
                continue
            if opcode in (Opcode.BARRIER, Opcode.UNREACHABLE):
                self._emit_stop(number, position, mask, number + 1)
            if opcode is Opcode.BARRIER:
                mask, skipped = self._emit_resumption(self._offset(number, position + 1), skipped)
            elif opcode not in CONTROL:
                self._emit_call(opcode, self._offset(number, position), mask)
            elif opcode is not Opcode.UNREACHABLE:
                self._emit_leaving(number, mask, taken)
            position += 1
        builder.position_at_end(skipped)
        builder.store(_ZERO, self._mask)
        builder.branch(self._links[number + 1])

    def _emit_visit(self, number: int, lanes: Any) -> None:
        """As the recorder's `note_visit`."""
        builder, visit = self._builder, self._builder.load(self._visit)
        builder.store(builder.or_(lanes, INT_64(number << 32)), self._pointer(visit, 0))
        builder.store(builder.add(visit, INT_64(8)), self._visit)
        block = builder.add(self._blocks, INT_64(number * BLOCK.itemsize))
        self._add_to(self._field(block, BLOCK, "active_lanes"), lanes)
        visits_before = self._add_to(self._field(block, BLOCK, "visits"), INT_64(1))
        with builder.if_then(builder.not_(is_set(builder, visits_before)), likely=False):
            position = self._add_to(self._of_machine("touched_count"), INT_64(1))
            place = builder.add(
                builder.load(self._of_machine("touched_blocks")), builder.shl(position, INT_64(3))
            )
            builder.store(INT_64(number), self._pointer(place, 0))

    def _emit_segment(self, number: int, start: int, mask: Any) -> tuple[int, Any]:
        """Gives the position after it, and the lanes that take the branch there, if there is one."""
        builder, block, end = self._builder, self._listing.blocks[number], start
        segment = Segment(builder, self._places, self._constants)
        while block[end].opcode in MEANINGS and end - start < _MOST_IN_A_SEGMENT:
            segment.add(block[end])
            end += 1
        is_branch = block[end].opcode is Opcode.BRANCH
        taken = builder.and_(segment.compare(block[end]), mask) if is_branch else mask
        if segment.has_floats:
            with segment.if_it_makes_a_nan(mask):
                self._emit_stop(number, start, mask, number + 1)
        segment.commit(mask, self._needed[number][end + is_branch])
        return end, taken

    def _emit_resumption(self, offset: Any, skipped: Any) -> tuple[Any, Any]:
        """A further link, for a group that has passed a barrier. Gives its lanes, and the next link."""
        builder = self._builder
        builder.position_at_end(skipped)
        skipped, resumed = self._new_block(), self._new_block()
        is_here = builder.icmp_unsigned(
            "==", builder.load(self._resume_at), builder.add(self._first_code, offset)
        )
        builder.cbranch(is_here, resumed, skipped)
        builder.position_at_end(resumed)
        builder.store(_ZERO, self._resume_at)
        return builder.load(self._of_group("mask")), skipped

    def _emit_call(self, opcode: Opcode, offset: Any, mask: Any) -> None:
        builder, name = self._builder, symbol_of(run_access if opcode in ACCESSES else run_other)
        status = call(
            builder, name, INT_64, self._machine, self._group, builder.add(self._first_code, offset), mask
        )
        with builder.if_then(builder.icmp_unsigned("!=", status, INT_64(Status.RUNNING.value)), likely=False):
            builder.store(status, self._of_group("status"))
            builder.branch(self._end)

    def _emit_leaving(self, number: int, mask: Any, taken: Any) -> None:
        builder, block = self._builder, self._listing.blocks[number]
        ways = _ways(builder, block[-1], mask, taken)
        if not ways:
            unfinished = self._of_group("unfinished")
            builder.store(builder.xor(builder.load(unfinished), mask), unfinished)
        is_over = builder.icmp_unsigned(">=", builder.load(self._operations), INT_64(TURN_OPERATIONS))
        with builder.if_then(is_over, likely=False):
            self._park(ways)
            self._emit_stop(number, len(block) - 1, _ZERO, min([number + 1, *(target for target, _ in ways)]))
        while ways and ways[0][0] <= number:
            (target, lanes), *ways = ways
            with builder.if_then(is_set(builder, lanes)):
                self._park(ways)
                builder.store(lanes, self._mask)
                builder.branch(self._links[target])
        falls_through = bool(ways) and ways[0][0] == number + 1
        self._park(ways[falls_through:])
        builder.store(ways[0][1] if falls_through else _ZERO, self._mask)
        builder.branch(self._links[number + 1])

    def _emit_stop(self, number: int, position: int, mask: Any, next_block: int) -> None:
        self._builder.store(self._offset(number, position), self._stop_at)
        self._builder.store(mask, self._mask)
        self._builder.store(INT_64(next_block), self._next_block)
        self._builder.branch(self._stop)

    def _park(self, ways: Sequence[tuple[int, Any]]) -> None:
        builder = self._builder
        for target, lanes in ways:
            waiting = self._places.waiting_at(target)
            builder.store(builder.or_(builder.load(waiting), builder.trunc(lanes, INT_32)), waiting)

    def _offset(self, number: int, position: int) -> Any:
        return INT_64(int(self._listing.rows[self._starts[number] + position]) * INSTRUCTION_BYTES)

    def _new_block(self) -> Any:
        return self._function.append_basic_block()

    def _variable(self, value: Any) -> Any:
        variable = self._builder.alloca(value.type)
        self._builder.store(value, variable)
        return variable

    def _pointer(self, address: Any, offset_bytes: int) -> Any:
        return self._builder.inttoptr(self._builder.add(address, INT_64(offset_bytes)), INT_64.as_pointer())

    def _field(self, address: Any, record: np.dtype[Any], name: str) -> Any:
        assert record.fields
        return self._pointer(address, record.fields[name][1])

    def _add_to(self, pointer: Any, amount: Any) -> Any:
        """Gives the old value."""
        old = self._builder.load(pointer)
        self._builder.store(self._builder.add(old, amount), pointer)
        return old

    def _of_machine(self, name: str) -> Any:
        return self._field(self._machine, MACHINE, name)

    def _of_group(self, name: str) -> Any:
        return self._field(self._group, GROUP, name)


def _ways(builder: Any, last: Operation, mask: Any, taken: Any) -> list[tuple[int, Any]]:
    """The blocks to which lanes go from a block's last operation, in order, each with its lanes."""
    return sorted(zip(last.targets, (taken, builder.xor(mask, taken)), strict=False), key=lambda way: way[0])
