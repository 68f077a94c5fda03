"""Rewrites a preprocessed Metal file into C++, keeping every token on its line.

Metal's attributes become annotations, so that clang evaluates their arguments and reflection finds them in
the IR: `[[buffer(B + 1)]]` becomes `__attribute__((annotate("buffer B + 1", __TS_FOLD(B + 1))))`. A field's
annotation reaches the IR only if the field is used, so its attributes become declarations of methods instead.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from operator import add

from scenarios.frozen import frozen
from sim.compiler.frontend.address_spaces import rewrite_address_spaces
from sim.compiler.frontend.classes import Classes
from sim.compiler.frontend.declarations import Declaration, find_declarations, is_constructor
from sim.compiler.frontend.dialect import dialect_warnings
from sim.compiler.frontend.global_inputs import rewrite_global_inputs
from sim.compiler.frontend.initialisers import prepare_initialisers
from sim.compiler.frontend.methods import rewrite_methods
from sim.compiler.frontend.repairs import repair
from sim.compiler.frontend.shifts import wrap_shifts
from sim.compiler.frontend.stitching import with_effect_entries
from sim.compiler.frontend.tokens import Tokens
from sim.compiler.source import Location

ENTRY_MARK = "entry"
MISSING_CONSTANT = "__ts_missing."
CONSTANT_PROBE = "__ts_constant_"
FIELD_ATTRIBUTE = "__ts_attribute_"  # followed by "field attribute argument", in hexadecimal
MASTER_PROBE = "__ts_master_"  # followed by the argument of `[[imageblock_data(...)]]`, in hexadecimal
REQUIRED_THREADS = "required_threads_per_threadgroup"  # its value has 16 bits for each side, from the lowest

_STAGES = ("kernel", "vertex", "fragment")
_STAGE_ATTRIBUTES = (*_STAGES, "mesh", "object", "intersection")
_NUMBERED = (
    *("buffer", "threadgroup", "texture", "sampler", "attribute", "color", "index"),
    *("raster_order_group", "max_total_threadgroups_per_mesh_grid"),
    *("function_constant", "max_total_threads_per_threadgroup"),
)
_STANDARD = ("fallthrough", "maybe_unused", "nodiscard", "noreturn", "likely", "unlikely", "deprecated")
_FLOAT = re.compile(
    r"((?:\d[\d']*\.|\.\d|\d+(?=[eE]))[\d']*(?:[eE][+-]?\d+)?|0[xX].*[pP][+-]?\d+)(h|bf)?", re.I
)
_SUFFIXES = {"": "f", "h": "f16"}
# Names in Metal, but keywords in the C++ that our headers need.
_NEWER_KEYWORDS = ("concept", "requires", "consteval", "constinit", "char8_t", "co_await", "co_yield")
_PRAGMAS = (
    (r"METAL fp math_mode\s*\(\s*safe\s*\)", "clang fp reassociate(off) reciprocal(off)"),
    (r"METAL fp math_mode\s*\(\s*(fast|relaxed)\s*\)", "clang fp reassociate(on) reciprocal(on)"),
    (r"METAL fp contract", "clang fp contract"),
)
_Lines = Collection[tuple[str, int]]


@frozen
class Entry:
    name: str
    stage: str
    location: Location
    mark: int  # the token that the annotation of the chosen entry goes before
    span: range
    is_instantiation: bool  # an explicit one, of a template
    can_be_left_out: bool  # nothing else names it, and it has no pragma that would be left behind


@frozen
class FunctionConstant:
    name: str
    location: Location
    span: range
    declarator: str  # its type and name
    index: str  # an expression


class Rewritten:
    """One file, ready to be written out for any entry and any values of its function constants."""

    def __init__(self, text: str) -> None:
        for pattern, replacement in _PRAGMAS:
            text = re.sub(rf"(?m)^#pragma {pattern}", f"#pragma {replacement}", text)
        self.tokens = Tokens(with_effect_entries(text))
        self.entries: list[Entry] = []
        self.constants: dict[str, FunctionConstant] = {}
        self._queries: list[range] = []
        self._mentions = Counter(self.tokens.words)
        self._rewrite_words()
        declarations = list(find_declarations(self.tokens))
        self.warnings = dialect_warnings(self.tokens, declarations)
        rewrite_address_spaces(self.tokens, declarations)
        classes = Classes(self.tokens, declarations)
        rewrite_methods(self.tokens, declarations, classes)
        _keep_aggregates(self.tokens, declarations)
        for declaration in declarations:
            self._rewrite_declaration(declaration)
        rewrite_global_inputs(self.tokens, declarations, classes)
        self._read_while_compiling = prepare_initialisers(self.tokens, declarations)

    def write(
        self,
        entry: str | None,
        values: Mapping[str, str],
        repaired: _Lines,
        shifting: _Lines,
        is_checked: bool,
    ) -> str:
        """C++ in which only `entry` is compiled. `values` are initialisers, by function constant.

        Once the file `is_checked` for errors, other entry functions need not even be parsed.
        """
        output = list(self.tokens.output)
        for query in self._queries:
            defined = self.tokens.words[query.stop - 2] in values
            output[query.start : query.stop] = [str(defined).lower(), *[""] * (len(query) - 1)]
        for constant in self.constants.values():
            output[constant.span.start] = _define(constant, values.get(constant.name))
        for keyword, name in self._read_while_compiling:
            if self.tokens.places[name] not in repaired:
                output[keyword] += " constexpr"
        repair(self.tokens, output, repaired)
        wrap_shifts(self.tokens, output, shifting)
        for each in self.entries:
            if each.name == entry:
                output[each.mark] = f'__attribute__((annotate("{ENTRY_MARK}"), used)) {output[each.mark]}'
            elif each.is_instantiation or (is_checked and each.can_be_left_out):
                output[each.span.start : each.span.stop] = [""] * len(each.span)
            else:
                output[each.mark] = f"inline {output[each.mark]}"
        return "".join(map(add, self.tokens.gaps, output))

    def _rewrite_words(self) -> None:
        tokens = self.tokens
        for index, word in enumerate(tokens.words[:-1]):
            if word[0] in ".0123456789" and (number := _FLOAT.fullmatch(word)):
                suffix = _SUFFIXES.get((number[2] or "").lower())
                tokens.output[index] = number[1] + suffix if suffix else f"bfloat({number[1]}f)"
            elif word[0].isdigit() and "ll" in word.lower():
                tokens.output[index] = re.sub("ll|LL", "L", word)  # Metal's `long` is its only 64-bit integer
            elif word in _NEWER_KEYWORDS:
                tokens.output[index] = f"{word}_"
            elif word == "is_function_constant_defined" and tokens.words[index + 1] == "(":
                self._queries.append(range(index, tokens.after(index + 1)))

    def _rewrite_declaration(self, declaration: Declaration) -> None:
        tokens, words = self.tokens, self.tokens.words
        attributes: dict[str, str] = {}
        for index in declaration.head:
            if tokens.is_attribute(index):
                found = self._rewrite_attributes(index, annotate=declaration.owner is None)
                attributes |= found
                if declaration.owner is not None and declaration.parameters is None:
                    self._record_field(declaration, index, found)
        if declaration.parameters is not None:
            closing = tokens.after(declaration.parameters) - 1
            _deduce_lengths_as_ints(tokens, declaration, range(declaration.parameters, closing))
            for index in tokens.outermost(declaration.parameters + 1, closing):
                if tokens.is_attribute(index):
                    master = self._rewrite_attributes(index, annotate=True).get("imageblock_data")
                    if master and declaration.body is not None:
                        probe = f"{master}* {MASTER_PROBE}{master.encode().hex()}_{index}"
                        tokens.output[declaration.body] += f" {probe} = ({master}*)sizeof({master});"
            for index in tokens.outermost(closing + 1, declaration.body or declaration.span.stop):
                if tokens.is_attribute(index):
                    attributes |= self._rewrite_attributes(index, annotate=False)
        if declaration.owner is not None or not declaration.head:
            return
        stage = next((name for name in attributes if name in _STAGE_ATTRIBUTES), None)
        for index in declaration.head[:-1]:
            is_keyword = declaration.parameters is not None or words[declaration.span.start] == "template"
            if is_keyword and words[index] in _STAGES and words[index + 1] != "::":
                stage, tokens.output[index] = words[index], ""
                break
        if stage or "host_name" in attributes:
            self._add_entry(declaration, stage or "kernel", attributes.get("host_name"))
        elif declaration.parameters is None and "function_constant" in attributes:
            self._add_constant(declaration, attributes["function_constant"])

    def _rewrite_attributes(self, opening: int, annotate: bool) -> dict[str, str]:
        """Replaces one `[[...]]`, and gives the arguments of what it held, by name."""
        tokens, words = self.tokens, self.tokens.words
        end = tokens.after(opening)
        found = {
            words[item.start]: tokens.text(range(item.start + 2, item.stop - 1))
            for item in _attributes_in(tokens, range(opening + 2, end - 2))
            if words[item.start] not in _STANDARD and words[item.start + 1] != "::"
        }
        tokens.erase(range(opening, end))
        # A GNU attribute cannot stand between an array's name and its size.
        while end < len(words) - 1 and words[end] == "[" and not tokens.is_attribute(end):
            end = tokens.after(end)
        for name, argument in found.items():
            if annotate and name not in (*_STAGE_ATTRIBUTES, "host_name"):
                value = f", __TS_FOLD({argument})" if name in _NUMBERED and argument else ""
                if name == "patch" and "," in argument:
                    value = f", __TS_FOLD({argument.partition(',')[2]})"
                if name == REQUIRED_THREADS:
                    value = f", __ts_packed_size({argument})"
                tokens.output[end - 1] += (
                    f" __attribute__((annotate({json.dumps(f'{name} {argument}')}{value}))) "
                )
        return found

    def _record_field(self, declaration: Declaration, attribute: int, found: dict[str, str]) -> None:
        """An attribute follows its field's name, or comes before the whole declaration."""
        words = self.tokens.words
        names = [index for index in declaration.head if words[index].isidentifier()]
        ends = [index for index in declaration.head if index > attribute and words[index] == ","]
        field = words[max((index for index in names if not ends or index < ends[0]), default=attribute)]
        for name, argument in found.items():
            value = f"__TS_FOLD({argument})" if name in _NUMBERED and argument else ""
            method = FIELD_ATTRIBUTE + f"{field} {name} {argument}".encode().hex()
            parameters = f"__ts_numbers<{value}>*"
            if name == "imageblock_data" and argument:
                parameters = f"{argument}*, __ts_numbers<sizeof({argument})>*"
            self.tokens.output[declaration.span.stop - 1] += f" void {method}({parameters});"

    def _add_entry(self, declaration: Declaration, stage: str, host_name: str | None) -> None:
        words, start = self.tokens.words, declaration.span.start
        is_template = words[start] == "template"
        is_instantiation = is_template and words[start + 1] != "<"
        is_specialisation = is_template and words[start + 1 : start + 3] == ["<", ">"]
        if is_template and not (host_name and (is_instantiation or is_specialisation)):
            return
        if declaration.body is None and not is_instantiation:
            return
        last = next(index for index in reversed(declaration.head) if words[index].isidentifier())
        name = "::".join((*declaration.namespaces, words[last]))
        if host_name:
            name = "".join(re.findall(r'"([^"]*)"', host_name))
        location = Location(*self.tokens.places[last], 0, name)
        mark = declaration.head[is_template]
        span = declaration.span
        has_pragma = "#pragma" in "".join(self.tokens.gaps[span.start : span.stop])
        can_be_left_out = self._mentions[words[last]] == 1 and not has_pragma
        self.entries.append(Entry(name, stage, location, mark, span, is_instantiation, can_be_left_out))

    def _add_constant(self, declaration: Declaration, index_expression: str) -> None:
        tokens, words = self.tokens, self.tokens.words
        kept = [
            index
            for index in tokens.outermost(declaration.span.start, declaration.span.stop - 1)
            if words[index] not in ("static", "extern", "constexpr", "[")
        ]
        name, declarator = words[kept[-1]], " ".join(tokens.output[index] for index in kept)
        location = Location(*tokens.places[kept[-1]], 0, "")
        tokens.erase(declaration.span)
        self.constants.setdefault(
            name, FunctionConstant(name, location, declaration.span, declarator, index_expression)
        )


def _attributes_in(tokens: Tokens, inside: range) -> Iterator[range]:
    """Apple's compiler needs no comma between two, as in `[[color(0) index(1)]]`."""
    words = tokens.words
    for part in tokens.split_at_commas(inside.start, inside.stop):
        outermost = tokens.outermost(part.start, part.stop)
        starts = [index for index in outermost if words[index].isidentifier() and words[index - 1] != "::"]
        yield from map(range, starts, [*starts[1:], part.stop])


def _deduce_lengths_as_ints(tokens: Tokens, function: Declaration, parameters: range) -> None:
    """Metal deduces an `N` of any integer type from `vec<T, N>`. Ours is a class whose `N` is an `int`."""
    words = tokens.words
    if words[function.span.start] != "template" or len(function.head) < 2:
        return
    lengths = {words[at + 4] for at in parameters[:-5] if words[at] == "vec" and words[at + 5] == ">"}
    for index in range(function.span.start + 3, function.head[1]):
        if words[index] in lengths and words[index - 1].isidentifier() and words[index - 2] in ("<", ","):
            tokens.output[index - 1] = "int"


def _keep_aggregates(tokens: Tokens, declarations: list[Declaration]) -> None:
    """In Metal, a struct whose constructors are all `= default` still takes a braced list of its members."""
    constructors = [each for each in declarations if each.owner and is_constructor(tokens, each)]
    provided = {each.owner for each in constructors if tokens.words[each.span.stop - 2] != "default"}
    for constructor in constructors:
        if constructor.owner not in provided:
            tokens.erase(constructor.span)


def _define(constant: FunctionConstant, value: str | None) -> str:
    """One without a value stays external, so that a use which survives optimisation can be reported."""
    name = constant.name
    if value is not None:
        return f"static {constant.declarator} = {value};"
    return (
        f'extern {constant.declarator} __asm__("{MISSING_CONSTANT}{name}"); '
        f"__ts_constant_probe<__ts_plain<decltype({name})>, ({constant.index})> {CONSTANT_PROBE}{name};"
    )
