"""Rewrites built-in inputs at program scope, such as `uint id [[thread_position_in_grid]];`, as functions."""

from collections.abc import Sequence

from sim.compiler.frontend.classes import Classes
from sim.compiler.frontend.declarations import Declaration
from sim.compiler.frontend.tokens import Tokens
from sim.compiler.frontend.uses import free_uses
from sim.compiler.opcodes import ThreadInput

THREAD_INPUTS = {member.name.lower(): member for member in ThreadInput} | {
    "thread_execution_width": ThreadInput.THREADS_PER_SIMDGROUP
}
LANE_INPUTS = {"thread_index_in_simdgroup", "thread_index_in_quadgroup", "threads_per_simdgroup"}


def rewrite_global_inputs(tokens: Tokens, declarations: Sequence[Declaration], classes: Classes) -> None:
    words, names = tokens.words, set[str]()
    for declaration in declarations:
        if declaration.parameters is None:
            if declaration.owner is None and (name := _define(tokens, declaration, names)):
                names.add(name)
        elif names and declaration.body is not None:
            owner = classes.of(declaration)
            qualified = (
                index
                for index in range(declaration.body, declaration.span.stop)
                if words[index] in names and words[index - 1] == "::"
            )
            unhidden = names - classes.members(owner) if owner else names
            for index in (*free_uses(tokens, declaration, unhidden), *qualified):
                tokens.output[index] += "()" * bool(tokens.output[index])


def _define(tokens: Tokens, variable: Declaration, defined: set[str]) -> str | None:
    """Gives its name, if it is such an input."""
    words = tokens.words
    attributes = [words[index + 2] for index in variable.head if tokens.is_attribute(index)]
    if (attribute := next((each for each in attributes if each in THREAD_INPUTS), None)) is None:
        return None
    written = tokens.outermost(variable.span.start, variable.span.stop - 1)
    *parts, name = (
        words[index] for index in written if words[index] not in ("[", "extern", "static", "thread")
    )
    kind, arguments = " ".join(parts), f"{THREAD_INPUTS[attribute].value}, {int(attribute in LANE_INPUTS)}"
    tokens.erase(variable.span)
    if name not in defined:
        tokens.output[variable.span.start] = (
            f"__attribute__((nodebug)) static {kind} {name}() {{ return __ts_input<{kind}, {arguments}>(); }}"
        )
    return name
