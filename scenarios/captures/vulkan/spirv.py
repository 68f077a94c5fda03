"""The little of a SPIR-V module that binding it needs. SPIRV-Cross reads the rest."""

import functools
import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from scenarios.captures.vulkan.resources import Named
from scenarios.frozen import frozen

_MAGIC, _HEADER_WORDS = 0x07230203, 5
_NAME, _ENTRY_POINT, _EXECUTION_MODE, _CAPABILITY, _EXECUTION_MODE_ID = 5, 15, 16, 17, 331
_TYPE_IMAGE, _TYPE_ARRAY, _TYPE_RUNTIME_ARRAY, _TYPE_STRUCT, _TYPE_POINTER = 25, 28, 29, 30, 32
_CONSTANT, _COMPOSITE, _SPEC_TRUE, _SPEC_FALSE, _SPEC_CONSTANT, _SPEC_COMPOSITE = 43, 44, 48, 49, 50, 51
_FUNCTION, _VARIABLE, _DECORATE, _MEMBER_DECORATE = 54, 59, 71, 72
_SPEC_ID, _BUFFER_BLOCK, _BUILT_IN, _NON_WRITABLE, _BINDING, _DESCRIPTOR_SET = 1, 3, 11, 24, 33, 34
_WORKGROUP_SIZE, _LOCAL_SIZE, _LOCAL_SIZE_ID = 25, 17, 38
_PUSH_CONSTANT, _STORAGE_BUFFER = 9, 12
_STORAGE_IMAGE, _SUBPASS_DATA = 2, 6
# Capabilities, then sources and strings, come before names.
_BEFORE_NAMES = frozenset(
    (_CAPABILITY, 10, 11, 14, _ENTRY_POINT, _EXECUTION_MODE, _EXECUTION_MODE_ID, 2, 3, 4, 7)
)
_UNSUPPORTED_CAPABILITIES = {
    10: "64-bit floats in shaders",
    4472: "ray queries",
    5347: "buffer device addresses",
}
PUSH_CONSTANTS = "push_constants"

Slot = tuple[int, int]  # a set and a binding


@frozen
class _Instruction:
    start: int
    opcode: int
    operands: tuple[int, ...]


@dataclass(eq=False)
class Module(Named):
    code: bytes

    @functools.cached_property
    def _words(self) -> tuple[int, ...]:
        words = struct.unpack_from(f"<{len(self.code) // 4}I", self.code)
        if words[:1] != (_MAGIC,):
            raise ValueError(f"{self.name} is not SPIR-V")
        return words

    @functools.cached_property
    def _declarations(self) -> list[_Instruction]:
        """All before the first function."""
        words, found, position = self._words, [], _HEADER_WORDS
        while position < len(words) and (opcode := words[position] & 0xFFFF) != _FUNCTION:
            if not (length := words[position] >> 16):
                raise ValueError(f"{self.name} is damaged SPIR-V")
            found.append(_Instruction(position, opcode, words[position + 1 : position + length]))
            position += length
        return found

    def _all(self, *opcodes: int) -> Iterator[tuple[int, ...]]:
        return (each.operands for each in self._declarations if each.opcode in opcodes)

    def _decorated(self, decoration: int) -> dict[int, int]:
        return {each[0]: each[-1] for each in self._all(_DECORATE) if each[1] == decoration}

    @functools.cached_property
    def _slots(self) -> dict[int, Slot]:
        sets = self._decorated(_DESCRIPTOR_SET)
        return {
            target: (sets.get(target, 0), binding) for target, binding in self._decorated(_BINDING).items()
        }

    @functools.cached_property
    def unsupported(self) -> str | None:
        return next(
            filter(None, (_UNSUPPORTED_CAPABILITIES.get(each[0]) for each in self._all(_CAPABILITY))), None
        )

    @functools.cached_property
    def slots(self) -> dict[Slot, bool]:
        """Each that it declares, and whether it may write the resource."""
        types = {
            each.operands[0]: each
            for each in self._declarations
            if _TYPE_IMAGE <= each.opcode <= _TYPE_POINTER
        }
        read_only, blocks = self._decorated(_NON_WRITABLE), self._decorated(_BUFFER_BLOCK)
        read_only_members = defaultdict(set)
        for target, member, decoration, *_ in self._all(_MEMBER_DECORATE):
            if decoration == _NON_WRITABLE:
                read_only_members[target].add(member)
        found = dict.fromkeys(self._slots.values(), False)
        for pointer, variable, storage, *_ in self._all(_VARIABLE):
            if variable not in self._slots or variable in read_only:
                continue
            held = types.get(types[pointer].operands[2])
            if held is not None and held.opcode in (_TYPE_ARRAY, _TYPE_RUNTIME_ARRAY):
                held = types.get(held.operands[1])
            if held is not None and held.opcode == _TYPE_IMAGE:
                found[self._slots[variable]] |= (
                    held.operands[6] == _STORAGE_IMAGE and held.operands[2] != _SUBPASS_DATA
                )
            elif held is not None and held.opcode == _TYPE_STRUCT:
                block, *members = held.operands
                is_storage = storage == _STORAGE_BUFFER or block in blocks
                found[self._slots[variable]] |= is_storage and len(read_only_members[block]) < len(members)
        return found

    def threadgroup(self, entry: str, constants: Mapping[int, bytes]) -> tuple[int, ...]:
        values = {each[1]: each[2] for each in self._all(_CONSTANT, _SPEC_CONSTANT)}
        for target, number in self._decorated(_SPEC_ID).items():
            if number in constants:
                values[target] = int.from_bytes(constants[number], "little")
        built_in = self._decorated(_BUILT_IN)
        for _, target, *members in self._all(_COMPOSITE, _SPEC_COMPOSITE):
            if built_in.get(target) == _WORKGROUP_SIZE:
                return tuple(values[member] for member in members)
        functions = {each[1] for each in self._all(_ENTRY_POINT) if _text(each[2:]) == entry}
        for function, mode, *sides in self._all(_EXECUTION_MODE, _EXECUTION_MODE_ID):
            if function in functions and mode in (_LOCAL_SIZE, _LOCAL_SIZE_ID):
                return tuple(side if mode == _LOCAL_SIZE else values[side] for side in sides)
        raise ValueError(f"{self.name} gives no workgroup size for '{entry}'")

    def prepared(self, constants: Mapping[int, bytes]) -> bytes:
        """With `constants` as its defaults, and its set and binding in each name: `albedo_s0b1`."""
        given = {each[0]: _text(each[1:]) for each in self._all(_NAME)}
        names = {each[1]: PUSH_CONSTANTS for each in self._all(_VARIABLE) if each[2] == _PUSH_CONSTANT}
        for variable, (number, binding) in self._slots.items():
            stem = identifier(given.get(variable, "")) or "resource"
            while (name := f"{stem}_s{number}b{binding}") in names.values():
                stem += "x"
            names[variable] = name
        numbers = self._decorated(_SPEC_ID)
        words, end = list(self._words[:_HEADER_WORDS]), _HEADER_WORDS
        unwritten = dict(names)
        for each in self._declarations:
            opcode, operands, end = each.opcode, each.operands, each.start + 1 + len(each.operands)
            while unwritten and opcode not in _BEFORE_NAMES:
                variable, name = unwritten.popitem()
                words += _encoded(_NAME, (variable, *_words_of(name.encode() + b"\0")))
            if opcode == _NAME and operands[0] in names:
                continue
            if _SPEC_TRUE <= opcode <= _SPEC_CONSTANT and (
                value := constants.get(numbers.get(operands[1], -1))
            ):
                if opcode == _SPEC_CONSTANT:
                    operands = (*operands[:2], *_words_of(value))
                else:
                    opcode = _SPEC_TRUE if any(value) else _SPEC_FALSE
            words += _encoded(opcode, operands)
        return struct.pack(f"<{len(words)}I", *words) + self.code[4 * end :]


def identifier(name: str) -> str:
    """Its letters and digits, as a name that suits C++ and any file system. It may be empty."""
    return re.sub("^(gl_|spv|[0-9_])+", "", "_".join(re.findall("[A-Za-z0-9]+", name)))[:48].rstrip("_")


def _text(words: tuple[int, ...]) -> str:
    return struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0].decode(errors="replace")


def _words_of(data: bytes) -> tuple[int, ...]:
    count = -(-len(data) // 4)
    return struct.unpack(f"<{count}I", data.ljust(4 * count, b"\0"))


def _encoded(opcode: int, operands: tuple[int, ...]) -> tuple[int, ...]:
    return ((len(operands) + 1) << 16 | opcode, *operands)
