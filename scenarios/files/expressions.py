"""Arithmetic on `$parameters`. Python's parser gives the tree; nothing in it is ever run."""

import ast
import functools
import math
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from scenarios.errors import UnknownNameError
from scenarios.files.yaml.node import describe
from scenarios.limits import Limit
from scenarios.model.scenario import Number, Value
from scenarios.scalars import parse_number

MAX_INTEGER_BITS = 128

Scope = Mapping[str, Value]

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
REFERENCE = re.compile(rf"\$(?:({NAME.pattern})|\{{({NAME.pattern})\}})")

_MARK = "_parameter_"
_ARITHMETIC_CHARACTERS = re.compile(r"[A-Za-z0-9_ .,+\-*/%()]*")
_GRAMMAR = "numbers take + - * / // % **, ceil_div, min, max and $parameters"


class NotArithmeticError(ValueError):
    """The text is no expression at all, as opposed to one that has no value."""


def evaluate(text: str, scope: Scope) -> Number:
    """The value of a number or an expression. Raises ValueError."""
    parsed = _parse(text)
    if not isinstance(parsed, ast.expr):
        return parsed if isinstance(parsed, float) else bounded(parsed)
    try:
        return _value(parsed, scope)
    except ZeroDivisionError:
        raise ValueError(f"{describe(text)} divides by zero") from None
    except OverflowError:
        raise ValueError(f"{describe(text)} is too large") from None


def interpolate(text: str, scope: Scope) -> str:
    """The text with each `$name` or `${name}` replaced. `$$` is a dollar sign."""
    return "$".join(
        REFERENCE.sub(lambda match: as_text(_look_up(match[1] or match[2], scope)), part)
        for part in text.split("$$")
    )


def infer(text: str, scope: Scope) -> Value:
    """A flag if the text is `true` or `false`, a number if it is arithmetic, and otherwise text."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return evaluate(text, scope)
    except NotArithmeticError:
        return interpolate(text, scope)


def as_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _look_up(name: str, scope: Scope) -> Value:
    if name not in scope:
        raise UnknownNameError("parameter", name, scope)
    return scope[name]


@functools.lru_cache(maxsize=4096)
def _parse(text: str) -> ast.expr | Number:
    check_length(text)
    try:
        return parse_number(text)
    except ValueError:
        if re.fullmatch(r"[+-]?\d[\d_]*(\.\d*)?([eE]\+?\d+)?|[+-]?[\d.]+,[\d,.]+", text):
            raise
    problem = f"expected a number, not {describe(text)}"
    if text.count("(") != text.count(")"):
        raise NotArithmeticError(f"{problem}; inside [] or {{}}, put quotes round an expression with a comma")
    source = " ".join(REFERENCE.sub(lambda match: f" {_MARK}{match[1] or match[2]} ", text).split())
    if not _ARITHMETIC_CHARACTERS.fullmatch(source) or (tree := syntax_tree(source)) is None:
        raise NotArithmeticError(f"{problem}; {_GRAMMAR}")
    return tree


def check_length(text: str) -> None:
    if len(text) > Limit.EXPRESSION_CHARACTERS.most:
        raise ValueError(f"more than {Limit.EXPRESSION_CHARACTERS}")


def syntax_tree(source: str) -> ast.expr | None:
    """None if it is no expression. Raises ValueError for too large a one."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about Python's syntax, which its reader refuses
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):  # the last two are how the parser refuses depth
        return None
    if sum(isinstance(node, ast.expr) for node in ast.walk(tree)) > Limit.EXPRESSION_TERMS.most:
        raise ValueError(f"more than {Limit.EXPRESSION_TERMS}")
    return tree


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(base, int) and isinstance(exponent, int) and exponent >= 0:
        if abs(base) > 1 and exponent > MAX_INTEGER_BITS:
            raise OverflowError
        return int(base**exponent)
    try:
        return math.pow(base, exponent)
    except ValueError:
        raise ValueError(f"({base}) ** {exponent} has no real value") from None


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


def _call(function: str, arguments: list[Number]) -> Number:
    if function == "ceil_div":
        if len(arguments) != 2:
            raise ValueError("ceil_div takes two numbers")
        return -(-arguments[0] // arguments[1])
    if function not in ("min", "max"):
        raise NotArithmeticError(str(UnknownNameError("function", function, ("ceil_div", "min", "max"))))
    if not arguments:
        raise ValueError(f"{function} takes at least one number")
    return min(arguments) if function == "min" else max(arguments)


def _value(node: ast.expr, scope: Scope) -> Number:
    match node:
        case ast.Constant(value=int() | float() as number):
            return bounded(number)
        case ast.Name(id=name) if name.startswith(_MARK):
            name = name.removeprefix(_MARK)
            value = _look_up(name, scope)
            if isinstance(value, str):
                raise NotArithmeticError(f"expected a number, but ${name} is the text {describe(value)}")
            return value
        case ast.Name(id=name):
            advice = f"; did you mean '${name}'?" if name in scope else ""
            raise NotArithmeticError(f"expected a number, not '{name}'{advice}")
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return bounded(_OPERATORS[type(op)](_value(operand, scope)))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return bounded(_OPERATORS[type(op)](_value(left, scope), _value(right, scope)))
        case ast.Call(func=ast.Name(id=function), args=arguments, keywords=[]):
            return _call(function.replace(_MARK, "$"), [_value(argument, scope) for argument in arguments])
    raise NotArithmeticError(
        f"expected a number, not {describe(ast.unparse(node).replace(_MARK, '$'))}; {_GRAMMAR}"
    )


def bounded(number: Number) -> Number:
    if isinstance(number, int) and number.bit_length() > MAX_INTEGER_BITS:
        raise ValueError(f"a number is too large: integers may have at most {MAX_INTEGER_BITS} bits")
    if math.isinf(number):
        raise OverflowError
    return number
