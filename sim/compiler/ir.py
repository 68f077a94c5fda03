"""One entry function in LLVM's terms, as the front end hands it to lowering.

Everything is inlined, and the function has no parameters: it gets them from `__ts_argument` and
`__ts_thread_input` (see `opcodes.py`). Sizes and offsets are worked out here, so that no later step needs
LLVM's data layout. Hints (`llvm.lifetime`, `llvm.assume`, debug records) are gone.
"""

from dataclasses import dataclass, field

from scenarios.frozen import frozen
from sim.compiler.source import Location


@frozen
class Scalar:
    kind: str  # "int", "half", "bfloat", "float", "double", "pointer" or "void"
    bits: int


@frozen
class Aggregate:
    """A struct, array or vector, as a value."""

    members: tuple["Type", ...]
    offsets_bytes: tuple[int, ...]


Type = Scalar | Aggregate


@frozen
class Local:
    name: str
    type: Type


@frozen
class Constant:
    """`undef`, `poison` and `null` are zero."""

    bits: int  # unsigned; a float is its bit pattern in its own type
    type: Scalar


@frozen
class AggregateConstant:
    members: tuple["Value", ...]
    type: Aggregate


@frozen
class GlobalAddress:
    """Constant casts and element addresses are folded into this; other expressions become instructions."""

    name: str
    offset_bytes: int
    type: Scalar


Value = Local | Constant | AggregateConstant | GlobalAddress


@dataclass(slots=True)
class Instruction:
    """`opcode` is LLVM's, and the operands are in LLVM's order. The rest, by opcode:

    getelementptr  operands[0] + sum(signed operands[1 + i] * numbers[1 + i]) + numbers[0], in bytes
    alloca         numbers = (size, alignment); `name` is the variable's, if it is known
    load, store    numbers = (alignment,)
    icmp, fcmp     `name` is the predicate
    call           `name` is the callee; operands are the arguments; for `llvm.mem*`, numbers are the
                   pointers' alignments
    phi            operands[i] comes from labels[i]
    br             labels = (target,), or (if true, if false)
    switch         labels[0] is the default; numbers[i] (unsigned) leads to labels[1 + i]
    extractvalue, insertvalue   numbers are the indices
    """

    opcode: str
    result: Local | None
    operands: tuple[Value, ...]
    location: Location  # inherited from a user or a neighbour where LLVM dropped it
    name: str = ""
    numbers: tuple[int, ...] = ()
    labels: tuple[str, ...] = ()
    flags: frozenset[str] = frozenset()  # "nsw", "nneg", "fast", "volatile"...
    loop_span: tuple[Location, ...] = ()  # on a loop's back edge: where its source starts and ends


@dataclass(slots=True)
class Block:
    label: str
    instructions: list[Instruction]


@frozen
class Global:
    name: str
    source_name: str
    size_bytes: int
    alignment_bytes: int
    data: bytes | None  # None for a threadgroup variable
    pointers: tuple[tuple[int, GlobalAddress], ...] = ()  # addresses inside `data`, by byte offset


@dataclass(slots=True)
class Function:
    name: str
    blocks: list[Block]  # the entry block is first
    globals: dict[str, Global] = field(default_factory=dict)
    fast_math: bool = True
