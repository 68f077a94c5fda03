"""Rewrites methods that name the address space of their object, which C++ cannot.

    device float& at(int i) device { return items[i]; }
    device float& at(this device Row& __ts_self, int i) { return __ts_self.items[i]; }

Overloads then resolve as in Metal, and members keep their space. A method for `thread` stays as it is. So do
those that can have no such parameter, as constructors cannot: one of them serves all spaces.
"""

from collections import defaultdict
from collections.abc import Sequence

from scenarios.frozen import frozen
from sim.compiler.frontend.address_spaces import SPACES
from sim.compiler.frontend.classes import Class, Classes
from sim.compiler.frontend.declarations import Declaration, add_specifier, is_constructor
from sim.compiler.frontend.tokens import Tokens
from sim.compiler.frontend.uses import free_uses

_SELF = "__ts_self"
_DIFFERING_OVERLOADS = (
    '__attribute__((unavailable("overloads that differ only in the address space of their object, and have '
    'different bodies, are not supported for a constructor or in a class with no name")))'
)


@frozen
class _Method:
    declaration: Declaration
    owner: Class | None
    name: tuple[str, ...]
    qualifiers: range
    space: str  # ours; empty for `thread`
    is_const: bool
    ending: str  # the word before its last: `default` for one that is defaulted

    @property
    def parameters(self) -> int:
        assert self.declaration.parameters is not None
        return self.declaration.parameters


def rewrite_methods(tokens: Tokens, declarations: Sequence[Declaration], classes: Classes) -> None:
    words = tokens.words
    by_name: dict[object, list[_Method]] = defaultdict(list)
    for declaration in declarations:
        if method := _read(tokens, declaration, classes):
            by_name[method.owner, method.name].append(method)
    for overloads in by_name.values():
        can_name_objects = not any(_holds_back_the_others(each, overloads) for each in overloads)
        alike: dict[object, list[_Method]] = defaultdict(list)
        for method in overloads:
            names_object = can_name_objects and _can_name_its_object(tokens, method)
            if names_object:
                _name_object(tokens, method, _loses_to_thread(method, overloads))
                _reach_members(tokens, method, classes)
            else:
                _serve_all_spaces(tokens, method)
            before = words[method.declaration.span.start : method.parameters]
            key = (
                method.declaration.owner,
                method.declaration.namespaces,
                *(before if "operator" in before and "&" not in before else _without_spaces(before)),
                # Two of Metal's spaces may be one of ours.
                *(SPACES.get(word, word) for word in words[method.parameters : method.qualifiers.start]),
                method.is_const,
                method.space * names_object,
            )
            alike[key].append(method)
        for same in alike.values():
            _keep_first(tokens, same)


def _read(tokens: Tokens, declaration: Declaration, classes: Classes) -> _Method | None:
    words = tokens.words
    if declaration.parameters is None or not declaration.head:
        return None
    start = end = tokens.after(declaration.parameters)
    while end < declaration.span.stop and (words[end] in SPACES or words[end] in ("const", "volatile")):
        end += 1
    spaces = SPACES.keys() & words[start:end]
    if not spaces and declaration.owner is None:
        return None
    last = declaration.head[-1]
    return _Method(
        declaration,
        classes.of(declaration),
        tuple(_without_spaces(words[last : declaration.parameters])),
        range(start, end),
        "".join(SPACES[each] for each in spaces),
        "const" in words[start:end] or ("constant" in spaces and not is_constructor(tokens, declaration)),
        words[declaration.span.stop - 2],
    )


def _holds_back_the_others(method: _Method, overloads: Sequence[_Method]) -> bool:
    """A defaulted one would match as well as they do. A deduced conversion to `bool` gives no `half`."""
    is_conversion = len(method.name) > 1 and method.name[1].isidentifier()
    return method.ending == "default" or (is_conversion and _loses_to_thread(method, overloads))


def _can_name_its_object(tokens: Tokens, method: _Method) -> bool:
    is_plain = tokens.words[method.qualifiers.stop] not in ("=", "&", "&&")
    return bool(method.space and is_plain and method.owner and method.owner.name not in ("", method.name[0]))


def _loses_to_thread(method: _Method, overloads: Sequence[_Method]) -> bool:
    """For a `device` object that is not const, clang finds `f() thread` as good as `f() const device`."""
    writable_spaces = {each.space for each in overloads if not each.is_const}
    return "" in writable_spaces and method.space not in (*writable_spaces, SPACES["constant"])


def _name_object(tokens: Tokens, method: _Method, is_deduced: bool) -> None:
    """A deduced parameter matches exactly whether its object is const or not."""
    assert method.owner
    declaration, output = method.declaration, tokens.output
    head, inside = declaration.head, range(method.parameters + 1, method.qualifiers.start - 1)
    name = method.owner.name if declaration.owner is not None else tokens.text(range(head[-3], head[-2]))
    kind = f"{tokens.text(method.qualifiers)} {name}"
    has_others = tokens.words[inside.start : inside.stop] not in ([], ["void"])
    if not has_others:
        tokens.erase(inside)
    tokens.erase(method.qualifiers)
    parameter = f"__ts_object_of<{kind}> auto& {_SELF}_given" if is_deduced else f"{kind}& {_SELF}"
    output[method.parameters] += f"this {parameter}{', ' * has_others}"
    if is_deduced and declaration.body is not None:
        output[declaration.body] += f" {kind}& {_SELF} = {_SELF}_given;"


def _reach_members(tokens: Tokens, method: _Method, classes: Classes) -> None:
    assert method.owner
    words, output = tokens.words, tokens.output
    members, ancestors = (
        classes.members(method.owner),
        {each.name for each in classes.with_bases(method.owner)},
    )
    for index in free_uses(tokens, method.declaration, members):
        output[index] = f"{_SELF}.{output[index]}"
    for index in range(method.qualifiers.stop, method.declaration.span.stop - 2):
        if words[index] == "this":
            output[index] = f"__builtin_addressof({_SELF})"
        elif words[index] in ancestors and words[index + 1] == "::" and words[index + 2] in members:
            output[index] = f"{_SELF}." * (words[index - 1] not in (".", "->", "::")) + output[index]


def _serve_all_spaces(tokens: Tokens, method: _Method) -> None:
    words, qualifiers, head = tokens.words, method.qualifiers, method.declaration.head
    written = [words[index] for index in qualifiers]
    tokens.output[qualifiers.start : qualifiers.stop] = ["" if word in SPACES else word for word in written]
    if method.is_const and "const" not in written:
        tokens.output[qualifiers.start] += " const"
    if any(words[index] == "&" for index in head):
        for index in head:
            if words[index] in SPACES and words[index] in written:
                tokens.output[index] = "const" * (words[index] == "constant")


def _keep_first(tokens: Tokens, alike: list[_Method]) -> None:
    words, spans = tokens.words, [each.declaration.span for each in alike]
    if len(alike) == 1 or not any(SPACES.keys() & words[span.start : span.stop] for span in spans):
        return
    for span in spans[1:]:
        tokens.erase(span)
    bodies = {(*_without_spaces(words[each.qualifiers.stop : each.declaration.span.stop]),) for each in alike}
    if len(bodies) > 1:
        add_specifier(tokens, alike[0].declaration, _DIFFERING_OVERLOADS)


def _without_spaces(words: list[str]) -> list[str]:
    return [word for word in words if word not in SPACES]
