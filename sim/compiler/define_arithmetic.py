"""Rewrites, before optimisation, the arithmetic that LLVM may assume never happens and Metal allows."""

import re

# Stands in for a divisor of zero. To LLVM it is an unknown number; lowering may make it any.
ANY_DIVISOR = "__ts_any_divisor"

_SHIFT = re.compile(r"^  %([\w.]+) = (shl|lshr|ashr) i(32|64) ([-%\w.]+), ([-%\w.]+)", re.MULTILINE)
_TO_INTEGER = re.compile(
    r"^  %([\w.]+) = call (i\d+) @llvm\.(fpto[su]i)\.sat[\w.]+\((\w+ %[\w.]+)\)(.*)", re.MULTILINE
)
_DIVISION = re.compile(
    r"^  %([\w.]+) = ([su](?:div|rem)) (i32|i64) ([-%\w.]+), (%[\w.]+|0\b)(.*)", re.MULTILINE
)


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


def _hide_zero(division: re.Match[str]) -> str:
    """In Metal, `x / 0` is just some number. LLVM would conclude that `n` in `x / n` is not zero.

    The stand-in is small, so that a division of narrow numbers is still known to be one.
    """
    result, opcode, integer, dividend, divisor, location = division.groups()
    is_zero, stand_in, safe = (f'%"{role} {result}"' for role in ("is zero", "stand-in", "divisor"))
    return (
        f"  {is_zero} = icmp eq {integer} {divisor}, 0{location}\n"
        f"  {stand_in} = call {integer} @{ANY_DIVISOR}.{integer}(){location}\n"
        f"  {safe} = select i1 {is_zero}, {integer} {stand_in}, {integer} {divisor}{location}\n"
        f"  %{result} = {opcode} {integer} {dividend}, {safe}{location}"
    )


def define_arithmetic(module: str) -> str:
    module = _SHIFT.sub(_wrap_count, module)
    module = _TO_INTEGER.sub(_convert_plainly, module)
    attributes = "nounwind willreturn speculatable memory(none)"
    return _DIVISION.sub(_hide_zero, module) + "".join(
        f"declare range({integer} 0, 128) {integer} @{ANY_DIVISOR}.{integer}() {attributes}\n"
        for integer in ("i32", "i64")
    )
