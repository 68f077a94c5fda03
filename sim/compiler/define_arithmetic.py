"""Rewrites, before optimisation, the arithmetic that LLVM may assume never happens and Metal allows."""

import re

# Stands in for a divisor of zero. To LLVM it is an unknown number; lowering may make it any.
ANY_DIVISOR = "__ts_any_divisor"

_SHIFT = re.compile(r"^  %([\w.]+) = (shl|lshr|ashr) i(32|64) ([-%\w.]+), ([-%\w.]+)", re.MULTILINE)
_TO_INTEGER = re.compile(
    r"^  %([\w.]+) = call (i\d+) @llvm\.(fpto[su]i)\.sat[\w.]+\((\w+ %[\w.]+)\)(.*)", re.MULTILINE
)
_DIVISION = re.compile(
    r"^  %([\w.]+) = ([su](?:div|rem)) (i32|i64) ([-%\w.]+), (%[\w.]+|0\b|-1\b)(.*)", re.MULTILINE
)
# What clang folds such a division of constants to. Elsewhere it is only the start of a vector or a struct.
_POISON = re.compile(r"^  (?!.* = (?:insertvalue|insertelement|shufflevector) ).* poison\b.*", re.MULTILINE)


def _wrap_count(shift: re.Match[str]) -> str:
    """Metal uses the low bits of a shift's count, where LLVM would call a large one undefined."""
    result, opcode, bits, value, count = shift.groups()
    wrapped = f'%"count of {result}"'
    mask = f"  {wrapped} = and i{bits} {count}, {int(bits) - 1}"
    return f"{mask}\n  %{result} = {opcode} i{bits} {value}, {wrapped}"


def _convert_plainly(conversion: re.Match[str]) -> str:
    """Only constants keep the saturating form, which LLVM thinks too costly to unroll.

    Without the `freeze`, a value that later proved to be out of range would take its users away with it.
    """
    result, integer, opcode, operand, location = conversion.groups()
    plain = f'%"plain {result}"'
    converted = f"  {plain} = {opcode} {operand} to {integer}{location}"
    return f"{converted}\n  %{result} = freeze {integer} {plain}{location}"


def _hide_undefined(division: re.Match[str]) -> str:
    """In Metal, `x / 0` and `INT_MIN / -1` are just some number. LLVM would conclude that they never run.

    The stand-in is small, so that a division of narrow numbers is still known to be one.
    """
    result, opcode, integer, dividend, divisor, location = division.groups()
    roles = ("is zero", "is least", "is -1", "overflows", "is undefined", "stand-in", "divisor")
    is_zero, is_least, negates, overflows, undefined, stand_in, safe = (
        f'%"{role} {result}"' for role in roles
    )
    lines = [f"{is_zero} = icmp eq {integer} {divisor}, 0"]
    if opcode.startswith("s"):
        lines += [
            f"{is_least} = icmp eq {integer} {dividend}, {-(2 ** (int(integer[1:]) - 1))}",
            f"{negates} = icmp eq {integer} {divisor}, -1",
            f"{overflows} = and i1 {is_least}, {negates}",
            f"{undefined} = or i1 {is_zero}, {overflows}",
        ]
    else:
        undefined = is_zero
    lines += [
        f"{stand_in} = call {integer} @{ANY_DIVISOR}.{integer}()",
        f"{safe} = select i1 {undefined}, {integer} {stand_in}, {integer} {divisor}",
        f"%{result} = {opcode} {integer} {dividend}, {safe}",
    ]
    return "\n".join(f"  {line}{location}" for line in lines)


def define_arithmetic(module: str) -> str:
    module = _POISON.sub(lambda line: re.sub(r" poison\b", " zeroinitializer", line[0]), module)
    module = _SHIFT.sub(_wrap_count, module)
    module = _TO_INTEGER.sub(_convert_plainly, module)
    attributes = "nounwind willreturn speculatable memory(none)"
    return _DIVISION.sub(_hide_undefined, module) + "".join(
        f"declare range({integer} 0, 128) {integer} @{ANY_DIVISOR}.{integer}() {attributes}\n"
        for integer in ("i32", "i64")
    )
