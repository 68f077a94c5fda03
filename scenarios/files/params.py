"""A scenario's parameters: its defaults, in order, with the user's overrides in their place."""

import contextlib

from scenarios.files.expressions import Scope
from scenarios.files.values import check_name, read, to_flag, to_number, to_text, to_value
from scenarios.files.yaml import Node
from scenarios.model.scenario import Value
from tilesim.errors import InputError


def read_params(defaults: Node, overrides: Node) -> dict[str, Value]:
    declared, given = defaults.entries(), overrides.entries()
    for name in given:
        if name not in declared:
            raise overrides.unknown("parameter", name, declared)
    scope: dict[str, Value] = {}
    for name, default in declared.items():
        check_name(default, name)
        scope[name] = (
            _override(given[name], default, scope) if name in given else read(default, to_value, scope)
        )
    return scope


def _override(given: Node, default: Node, scope: Scope) -> Value:
    """An override has its default's type where it can, so that a parameter's column has one type."""
    replaced = None
    # A default that has no value with these parameters may be the very reason for the override.
    with contextlib.suppress(InputError):
        replaced = read(default, to_value, scope)
    if replaced is None:
        return read(given, to_value, scope)
    if isinstance(replaced, str):
        return read(given, to_text, scope)
    if isinstance(replaced, bool):
        return read(given, to_flag, scope)
    number = read(given, to_number, scope)
    if isinstance(replaced, int) and (isinstance(number, int) or number.is_integer()):
        return int(number)
    return float(number)
