"""Formulas over cameras, nodes, meshes and materials, such as `eye.view_projection * node.model`.

They read as Metal does. Python's parser gives the tree; nothing in it is ever run. Every value is a stack,
of one item or of one for each vertex or instance, of scalars, vectors or matrices.
"""

import ast
import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.errors import UnknownNameError
from scenarios.files.expressions import check_length, syntax_tree
from scenarios.files.yaml.node import describe
from scenarios.scenes import transforms

Stack = NDArray[Any]
LookUp = Callable[[str, str], Stack]  # a subject's name, and one of its properties

_SCALAR, _VECTOR, _MATRIX = 1, 2, 3  # a stack's dimensions
_SUBJECT = re.compile(r"(?<![\w.$])([A-Za-z_]\w*)\.(?=[A-Za-z_])")
_ELEMENTWISE = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide}


def subjects_in(text: str) -> set[str]:
    return set(_SUBJECT.findall(text))


def starts_with_function(text: str) -> bool:
    name, bracket, _ = text.partition("(")
    return bool(bracket) and name.strip() in (*_OF_NUMBERS, *_OF_ONE)


def evaluate_formula(text: str, look_up: LookUp) -> Stack:
    """Raises ValueError."""
    with np.errstate(all="ignore"):
        return _value(_parse(text), look_up)


def as_columns(stack: Stack) -> Stack:
    """Metal stores a matrix column by column."""
    return stack.swapaxes(1, 2) if stack.ndim == _MATRIX else stack


@functools.lru_cache(maxsize=1024)
def _parse(text: str) -> ast.expr:
    check_length(text)
    if text.count("(") != text.count(")"):
        raise ValueError(
            f"{describe(text)} is cut short; inside [] or {{}}, quote a formula that has a comma"
        )
    if (tree := syntax_tree(text.strip())) is None:
        raise ValueError(f"{describe(text)} is not a formula")
    return tree


def _value(node: ast.expr, look_up: LookUp) -> Stack:
    match node:
        case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
            return np.array([number], float)
        case ast.Attribute(value=ast.Name(id=subject), attr=name):
            return look_up(subject, name)
        case ast.Attribute(value=inner, attr=letters):
            return _swizzle(_value(inner, look_up), letters)
        case ast.Subscript(value=inner, slice=ast.Constant(value=int() as index)):
            stack = _value(inner, look_up)
            if stack.ndim == _SCALAR or index >= stack.shape[-1]:
                raise ValueError(f"a {_type_name(stack)} has no [{index}]")
            return stack[..., index]
        case ast.UnaryOp(op=ast.USub(), operand=inner):
            return -_value(inner, look_up).astype(float)
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _ELEMENTWISE:
            return _combine(operator, _value(left, look_up).astype(float), _value(right, look_up))
        case ast.Call(func=ast.Name(id=function), args=arguments, keywords=[]):
            return _call(function, [_value(argument, look_up).astype(float) for argument in arguments])
    raise ValueError(f"{describe(ast.unparse(node))} cannot be used in a formula")


def _type_name(stack: Stack) -> str:
    return "float" + "x".join(map(str, stack.shape[1:]))


def _swizzle(stack: Stack, letters: str) -> Stack:
    for names in ("xyzw", "rgba"):
        if stack.ndim == _VECTOR and set(letters) <= set(names[: stack.shape[1]]) and len(letters) <= 4:
            chosen = stack[:, [names.index(letter) for letter in letters]]
            return chosen[:, 0] if len(letters) == 1 else chosen
    raise ValueError(f"a {_type_name(stack)} has no .{letters}")


def _combine(operator: ast.operator, left: Stack, right: Stack) -> Stack:
    dimensions = (left.ndim, right.ndim)
    if _SCALAR not in dimensions and left.shape[-1] != right.shape[-1]:
        raise ValueError(f"a {_type_name(left)} and a {_type_name(right)} cannot be combined")
    if isinstance(operator, ast.Mult) and _MATRIX in dimensions and _SCALAR not in dimensions:
        if left.ndim == _VECTOR:
            return np.asarray(np.vecmat(left, right))
        return np.asarray(left @ right if right.ndim == _MATRIX else np.matvec(left, right))
    if set(dimensions) == {_VECTOR, _MATRIX}:
        raise ValueError("a matrix and a vector can only be multiplied")
    left, right = (np.expand_dims(side, tuple(range(side.ndim, max(dimensions)))) for side in (left, right))
    return np.asarray(_ELEMENTWISE[type(operator)](left, right))


def _vector(size: int, function: str, arguments: list[Stack]) -> Stack:
    columns = [column for stack in arguments for column in stack.reshape(len(stack), -1).T]
    if len(columns) not in (1, size):
        raise ValueError(f"{function} takes {size} numbers, not {len(columns)}")
    return np.column_stack(np.broadcast_arrays(*columns * (size // len(columns))))


def _inverse(matrices: Stack) -> Stack:
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        raise ValueError("the matrix has no inverse") from None


def _widened(matrices: Stack) -> Stack:
    wide = np.tile(np.eye(4), (len(matrices), 1, 1))
    wide[:, : matrices.shape[1], : matrices.shape[2]] = matrices
    return wide


# Those that gather their arguments into one vector, with its size.
_OF_NUMBERS: dict[str, tuple[int, Callable[[Stack], Stack]]] = {
    **{f"float{size}": (size, np.asarray) for size in (2, 3, 4)},
    "translation": (3, transforms.translation),
    "rotation": (3, transforms.turning),
    "scaling": (3, transforms.scaling),
}
# Those of one argument, with its dimensions.
_OF_ONE: dict[str, tuple[int, Callable[[Stack], Stack]]] = {
    "inverse": (_MATRIX, _inverse),
    "transpose": (_MATRIX, as_columns),
    "normal_matrix": (_MATRIX, transforms.normal_matrix),
    "float3x3": (_MATRIX, lambda matrices: matrices[:, :3, :3]),
    "float4x4": (_MATRIX, _widened),
    "normalize": (_VECTOR, transforms.unit),
}


def _call(function: str, arguments: list[Stack]) -> Stack:
    if function in _OF_NUMBERS:
        size, apply = _OF_NUMBERS[function]
        return apply(_vector(size, function, arguments))
    if function not in _OF_ONE:
        raise UnknownNameError("function", function, [*_OF_ONE, *_OF_NUMBERS])
    dimensions, apply = _OF_ONE[function]
    if [stack.ndim for stack in arguments] != [dimensions]:
        raise ValueError(f"{function} takes one {'matrix' if dimensions == _MATRIX else 'vector'}")
    return apply(arguments[0])
