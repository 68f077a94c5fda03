"""The one table of machine operations: their operands, meaning and usual cost.

A register holds 32 bits a lane. Narrower values (bool, 8 and 16 bits, the bits of a `half` or `bfloat`) are
kept zero-extended. A 64-bit value or a pointer takes two neighbouring registers and is named by the first.
Nothing traps: shift counts wrap at the width, dividing by zero gives zero, conversions to integers saturate.

Our Metal headers reach an opcode by calling the undefined C function `__ts_<opcode in lower case>` with its
sources and then its immediates. Two results come back as a struct. A suffix after two underscores
(`__ts_atomic__threadgroup`) only tells C declarations apart. `__ts_argument(i)` is a parameter's address.

Costs of the operations that Apple's GPU has follow philipturner/metal-benchmarks. Those of library functions
are estimates of the sequences that they expand to.
"""

from enum import IntEnum

from hwmodels.operations import OperationClass
from scenarios.frozen import frozen

Cost = tuple[OperationClass, ...]  # machine instructions, in order; empty means folded into a neighbour
WAITS_FOR_MEMORY = frozenset(
    {OperationClass.DEVICE_LOAD, OperationClass.DEVICE_ATOMIC, OperationClass.TEXTURE_READ}
)


class Comparison(IntEnum):
    """A predicate is the union of the outcomes that make it true."""

    EQUAL = 1
    GREATER = 2
    LESS = 4
    UNORDERED = 8


class Number(IntEnum):
    """How an operation reads the bits of its sources."""

    UNSIGNED = 0
    SIGNED = 1
    F32 = 2
    F16 = 3
    UNSIGNED_64 = 4
    SIGNED_64 = 5


class Combine(IntEnum):
    """How an atomic or a reduction joins two values."""

    ADD = 0
    SUBTRACT = 1
    MULTIPLY = 2
    MIN = 3
    MAX = 4
    AND = 5
    OR = 6
    XOR = 7
    EXCHANGE = 8
    COMPARE_EXCHANGE = 9


class Scan(IntEnum):
    TOTAL = 0
    INCLUSIVE = 1
    EXCLUSIVE = 2


class Shuffle(IntEnum):
    """Which lane is read. A lane whose source lies outside its group of `width` keeps its own value."""

    INDEX = 0
    UP = 1
    DOWN = 2
    XOR = 3
    ROTATE_UP = 4
    ROTATE_DOWN = 5
    FIRST_ACTIVE = 6


class ThreadInput(IntEnum):
    """A kernel's built-in inputs, named as Metal's attributes are."""

    THREAD_POSITION_IN_GRID = 0
    THREAD_POSITION_IN_THREADGROUP = 1
    THREADGROUP_POSITION_IN_GRID = 2
    THREADS_PER_GRID = 3
    THREADS_PER_THREADGROUP = 4
    DISPATCH_THREADS_PER_THREADGROUP = 5
    THREADGROUPS_PER_GRID = 6
    GRID_ORIGIN = 7
    GRID_SIZE = 8
    THREAD_INDEX_IN_THREADGROUP = 9
    THREAD_INDEX_IN_SIMDGROUP = 10
    THREAD_INDEX_IN_QUADGROUP = 11
    SIMDGROUP_INDEX_IN_THREADGROUP = 12
    QUADGROUP_INDEX_IN_THREADGROUP = 13
    SIMDGROUPS_PER_THREADGROUP = 14
    QUADGROUPS_PER_THREADGROUP = 15
    DISPATCH_SIMDGROUPS_PER_THREADGROUP = 16
    DISPATCH_QUADGROUPS_PER_THREADGROUP = 17
    THREADS_PER_SIMDGROUP = 18


class Lookup(IntEnum):
    SAMPLE = 0
    SAMPLE_COMPARE = 1
    GATHER = 2
    GATHER_COMPARE = 3
    LOD = 4  # gives the clamped level of detail, then the unclamped one


class Detail(IntEnum):
    """Where a level of detail comes from. Outside a fragment function, the first two mean level 0."""

    IMPLICIT = 0
    BIAS = 1
    LEVEL = 2
    GRADIENT = 3


class TextureProperty(IntEnum):
    WIDTH = 0
    HEIGHT = 1
    DEPTH = 2
    ARRAY_SIZE = 3
    LEVELS = 4
    SAMPLES = 5


@frozen
class Shape:
    results: int  # the most that it can have
    sources: int
    immediates: tuple[str, ...]
    cost: Cost  # the usual one; lowering prices each operation from its operands
    convergent: bool  # it reads other lanes, or waits for them
    has_effect: bool


class Opcode(IntEnum):
    """An opcode's number means nothing. The named sets below say which are alike."""

    shape: Shape

    def __new__(
        cls, results: int, sources: int, cost: str, immediates: str = "", traits: str = ""
    ) -> "Opcode":
        number = len(cls.__members__)
        member = int.__new__(cls, number)
        member._value_ = number
        classes: list[OperationClass] = []
        for term in cost.split():
            count, _, name = term.rpartition("*")
            classes += [OperationClass[name]] * int(count or 1)
        convergent, has_effect = "convergent" in traits, "effect" in traits
        member.shape = Shape(
            results, sources, tuple(immediates.split()), tuple(classes), convergent, has_effect
        )
        return member

    # Control. Targets are block numbers, and each block ends in exactly one of the first four.
    JUMP = 0, 0, "BRANCH", "target", "effect"
    # if compare(a, b): go to if_true. `number` is not one of the 64-bit kinds.
    BRANCH = 0, 2, "BRANCH", "predicate number if_true if_false", "effect"
    RETURN = 0, 0, "BRANCH", "", "effect"
    UNREACHABLE = 0, 0, "BRANCH", "", "effect"
    BARRIER = 0, 0, "BARRIER", "", "convergent effect"

    # Memory. The address is base (64 bits) + index (32 bits) * scale + offset.
    # Up to four neighbouring elements of 1, 2, 4 or 8 bytes move at once; a store's values follow the index.
    LOAD = 4, 2, "DEVICE_LOAD", "scale offset index_is_signed element_bytes"
    STORE = 0, 6, "DEVICE_STORE", "scale offset index_is_signed element_bytes", "effect"
    ADDRESS = 1, 2, "INTEGER_WIDE", "scale offset index_is_signed"
    # (pointer, value, expected) -> the old value. Atomic loads and stores are volatile LOAD and STORE.
    ATOMIC = 1, 3, "DEVICE_ATOMIC", "combine number", "effect"

    # The common arithmetic.
    MOVE = 1, 1, "INTEGER"
    MOVE_64 = 1, 1, "2*INTEGER"
    ADD = 1, 2, "INTEGER"
    SUBTRACT = 1, 2, "INTEGER"
    MULTIPLY_ADD = 1, 3, "INTEGER_MULTIPLY"
    AND = 1, 2, "INTEGER"
    OR = 1, 2, "INTEGER"
    XOR = 1, 2, "INTEGER"
    SHIFT_LEFT = 1, 2, "BIT_FIELD"
    SHIFT_RIGHT = 1, 2, "BIT_FIELD"
    SHIFT_RIGHT_SIGNED = 1, 2, "BIT_FIELD"
    # (a, b, if_true, if_false): compare(a, b) ? if_true : if_false. `number` is not one of the 64-bit kinds.
    SELECT = 1, 4, "SELECT", "predicate number"
    F32_ADD = 1, 2, "F32"
    F32_SUBTRACT = 1, 2, "F32"
    F32_MULTIPLY = 1, 2, "F32"
    F32_FMA = 1, 3, "F32"
    F16_ADD = 1, 2, "F16"
    F16_SUBTRACT = 1, 2, "F16"
    F16_MULTIPLY = 1, 2, "F16"
    F16_FMA = 1, 3, "F16"

    # Other 32-bit integer operations.
    SIGN_EXTEND = 1, 1, "INTEGER", "from_bits"
    MULTIPLY_HIGH = 1, 2, "INTEGER_WIDE", "number"
    DIVIDE = 1, 2, "2*CONVERT RECIPROCAL F32 2*INTEGER_WIDE 2*INTEGER_MULTIPLY 3*INTEGER 3*SELECT", "number"
    REMAINDER = (
        1,
        2,
        "2*CONVERT RECIPROCAL F32 2*INTEGER_WIDE 2*INTEGER_MULTIPLY 3*INTEGER 2*SELECT",
        "number",
    )
    POPCOUNT = 1, 1, "BIT_FIELD"
    LEADING_ZEROS = 1, 1, "BIT_FIELD INTEGER"  # 32 for zero
    TRAILING_ZEROS = 1, 1, "2*BIT_FIELD INTEGER"
    REVERSE_BITS = 1, 1, "BIT_FIELD"

    # 64-bit integers. Shift counts are 32-bit values.
    PACK_64 = 1, 2, ""  # (low, high)
    LOW_32 = 1, 1, ""
    HIGH_32 = 1, 1, ""
    SIGN_EXTEND_64 = 1, 1, "BIT_FIELD"
    ADD_64 = 1, 2, "INTEGER_WIDE"
    SUBTRACT_64 = 1, 2, "INTEGER_WIDE"
    MULTIPLY_64 = 1, 2, "INTEGER_WIDE 2*INTEGER_MULTIPLY"
    AND_64 = 1, 2, "2*INTEGER"
    OR_64 = 1, 2, "2*INTEGER"
    XOR_64 = 1, 2, "2*INTEGER"
    SHIFT_LEFT_64 = 1, 2, "3*BIT_FIELD SELECT"
    SHIFT_RIGHT_64 = 1, 2, "3*BIT_FIELD SELECT"
    SHIFT_RIGHT_SIGNED_64 = 1, 2, "3*BIT_FIELD SELECT"
    COMPARE_64 = 1, 2, "3*SELECT", "predicate number"  # a 32-bit 0 or 1
    SELECT_64 = 1, 3, "2*SELECT"  # (32-bit condition, if not zero, if zero)
    DIVIDE_64 = 1, 2, "4*CONVERT RECIPROCAL 4*F32 20*INTEGER_WIDE 10*INTEGER_MULTIPLY 12*SELECT", "number"
    REMAINDER_64 = 1, 2, "4*CONVERT RECIPROCAL 4*F32 20*INTEGER_WIDE 10*INTEGER_MULTIPLY 12*SELECT", "number"

    # Conversions, rounding to nearest even. All other `half` and `bfloat` work goes through these and F32.
    F16_TO_F32 = 1, 1, ""
    F32_TO_F16 = 1, 1, ""
    F32_TO_BFLOAT = 1, 1, "BFLOAT"
    INTEGER_TO_F32 = 1, 1, "CONVERT", "number"
    F32_TO_INTEGER = 1, 1, "CONVERT", "number"  # toward zero; NaN gives zero

    # Other F32 operations that the hardware has, or nearly.
    MIN = 1, 2, "SELECT"  # NaN loses
    MAX = 1, 2, "SELECT"
    SATURATE = 1, 1, "F32"
    FLOOR = 1, 1, "CONVERT"
    CEIL = 1, 1, "CONVERT"
    TRUNC = 1, 1, "CONVERT"
    RINT = 1, 1, "CONVERT"
    ROUND = 1, 1, "INTEGER F32 CONVERT"
    FAST_DIVIDE = 1, 2, "RECIPROCAL F32"
    PRECISE_DIVIDE = 1, 2, "RECIPROCAL 14*F32 6*SELECT 10*INTEGER"
    FAST_RSQRT = 1, 1, "RECIPROCAL_ROOT"
    PRECISE_RSQRT = 1, 1, "RECIPROCAL_ROOT 6*F32 2*SELECT"
    FAST_SQRT = 1, 1, "RECIPROCAL_ROOT F32"
    PRECISE_SQRT = 1, 1, "RECIPROCAL_ROOT 10*F32 4*SELECT"

    # The maths library, on F32. All are correctly rounded or nearly so: fast and precise differ in cost.
    EXP2 = 1, 1, "EXPONENTIAL"
    LOG2 = 1, 1, "EXPONENTIAL"
    FAST_SIN = 1, 1, "2*F32 CONVERT 2*EXPONENTIAL F32"
    FAST_COS = 1, 1, "2*F32 CONVERT 2*EXPONENTIAL F32"
    PRECISE_SIN = 1, 1, "2*CONVERT 15*F32 4*INTEGER 3*SELECT"
    PRECISE_COS = 1, 1, "2*CONVERT 15*F32 4*INTEGER 3*SELECT"
    PRECISE_TAN = 1, 1, "2*CONVERT 17*F32 RECIPROCAL 3*INTEGER 3*SELECT"
    PRECISE_EXP = 1, 1, "5*F32 CONVERT EXPONENTIAL 2*INTEGER 2*SELECT"
    PRECISE_EXP10 = 1, 1, "5*F32 CONVERT EXPONENTIAL 2*INTEGER 2*SELECT"
    PRECISE_LOG = 1, 1, "EXPONENTIAL 4*F32 2*SELECT"
    PRECISE_LOG10 = 1, 1, "EXPONENTIAL 4*F32 2*SELECT"
    PRECISE_POW = 1, 2, "24*F32 RECIPROCAL 2*CONVERT EXPONENTIAL 6*INTEGER 8*SELECT"
    PRECISE_FMOD = 1, 2, "RECIPROCAL 2*CONVERT 8*F32 6*INTEGER 6*SELECT"
    ASIN = 1, 1, "9*F32 RECIPROCAL_ROOT INTEGER 2*SELECT"
    ACOS = 1, 1, "9*F32 RECIPROCAL_ROOT INTEGER 2*SELECT"
    ATAN = 1, 1, "RECIPROCAL 9*F32 INTEGER 2*SELECT"
    ATAN2 = 1, 2, "RECIPROCAL 11*F32 INTEGER 5*SELECT"
    SINH = 1, 1, "2*EXPONENTIAL 6*F32 SELECT"
    COSH = 1, 1, "2*EXPONENTIAL 3*F32"
    TANH = 1, 1, "EXPONENTIAL RECIPROCAL 5*F32 SELECT"
    ASINH = 1, 1, "RECIPROCAL_ROOT EXPONENTIAL 5*F32 INTEGER"
    ACOSH = 1, 1, "RECIPROCAL_ROOT EXPONENTIAL 4*F32"
    ATANH = 1, 1, "RECIPROCAL EXPONENTIAL 4*F32"

    # Across lanes. `width` is 32 for a SIMD group and 4 for a quad. Values are 32 bits of any type.
    THREAD_INPUT = 1, 0, "INTEGER", "input component"
    SHUFFLE = 1, 2, "SHUFFLE", "shuffle width", "convergent"  # (value, lane or distance)
    REDUCE = 1, 1, "REDUCE", "combine number scan width", "convergent"  # over the active lanes
    BALLOT = 1, 1, "SHUFFLE", "", "convergent"  # a bit for each active lane whose source is not zero
    # (a0, a1, b0, b1, c0, c1) -> a * b + c, on 8x8 matrices of F32 values. `number` is the sum's type in the
    # shader, which sets the cost. Lane n holds two neighbours in row (n / 4 & 4) + (n / 2 & 3), starting at
    # column (n / 4 & 2) * 2 + (n & 1) * 2, as on Apple's GPU.
    MATRIX_MULTIPLY_ADD = 2, 6, "MATRIX_F32", "number", "convergent"

    # Vertex and fragment functions. `word` counts through the signature's inputs, or its outputs.
    STAGE_INPUT = 1, 0, "INTEGER", "word"
    STAGE_OUTPUT = 0, 1, "VERTEX_STORE", "word", "effect"
    DISCARD = 0, 0, "BRANCH", "", "effect"  # the active lanes run on as helpers, which write nothing
    DERIVATIVE = 1, 1, "SHUFFLE F32", "axis", "convergent"  # of an F32 value, within the lane's quad

    # Textures. A texture is the pointer that `__ts_argument` gives, or null. A texel is four 32-bit values:
    # F32 for float, half and depth textures, else integers. Sources that a lookup does not use are zero. An
    # operation always has all its results. `layer` is the array index; a cube is read and written by slice,
    # which is 6 * layer + face.
    # (texture, sampler's low word, its high word, x, y, z, layer, reference, offsets, least level, d0 ... d5)
    # `offsets` is three signed bytes. d0 is the bias or level, or d0-d2 and d3-d5 the gradients in x and y.
    TEXTURE_SAMPLE = 4, 16, "TEXTURE_READ", "lookup detail gather_component", "convergent"
    TEXTURE_READ = 4, 6, "TEXTURE_READ"  # (texture, x, y, z, layer, level or sample)
    TEXTURE_WRITE = 0, 10, "TEXTURE_WRITE", "", "effect"  # the same, then the texel
    # The same six, then a value and the one expected, or a 64-bit value's halves -> the old value. Mesa's
    # driver makes it a device atomic, after working out the texel's address in the shader.
    TEXTURE_ATOMIC = (
        1,
        8,
        "DEVICE_ATOMIC 4*INTEGER 4*BIT_FIELD 2*INTEGER_MULTIPLY INTEGER_WIDE",
        "combine number",
        "effect",
    )
    TEXTURE_QUERY = 1, 2, "INTEGER", "property"  # (texture, level)


def _named(names: str) -> frozenset[Opcode]:
    return frozenset(Opcode[name] for name in names.split())


CONTROL = _named("JUMP BRANCH RETURN UNREACHABLE BARRIER")
LOADS_AND_STORES = _named("LOAD STORE")
ACCESSES = LOADS_AND_STORES | {Opcode.ATOMIC}
TEXTURE_ACCESSES = _named("TEXTURE_SAMPLE TEXTURE_READ TEXTURE_WRITE TEXTURE_ATOMIC")
ATOMICS = _named("ATOMIC TEXTURE_ATOMIC")
TEXTURE_OPERATIONS = TEXTURE_ACCESSES | {Opcode.TEXTURE_QUERY}
ACROSS_LANES = _named("THREAD_INPUT SHUFFLE REDUCE BALLOT MATRIX_MULTIPLY_ADD DERIVATIVE")
FLOAT_ARITHMETIC = _named(
    "F32_ADD F32_SUBTRACT F32_MULTIPLY F32_FMA F16_ADD F16_SUBTRACT F16_MULTIPLY F16_FMA"
)
MATHS_LIBRARY = _named(
    "EXP2 LOG2 FAST_SIN FAST_COS PRECISE_SIN PRECISE_COS PRECISE_TAN PRECISE_EXP PRECISE_EXP10 PRECISE_LOG "
    "PRECISE_LOG10 PRECISE_POW PRECISE_FMOD ASIN ACOS ATAN ATAN2 SINH COSH TANH ASINH ACOSH ATANH"
)
FLOAT_FUNCTIONS = MATHS_LIBRARY | _named(
    "MIN MAX SATURATE FLOOR CEIL TRUNC RINT ROUND FAST_DIVIDE PRECISE_DIVIDE FAST_RSQRT PRECISE_RSQRT "
    "FAST_SQRT PRECISE_SQRT"
)
