"""Joins the wrapper and the files that it needs into one optimised function.

Each file keeps to itself all but the symbols that another asks for, so two may define different types or
helpers of one name. Everything is inlined before anything is optimised: otherwise a copy of a small vector
becomes one wide integer, with shifts to take it apart.
"""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from sim.cache import cached, digest, tracing_digest
from sim.compiler.define_arithmetic import define_arithmetic
from sim.compiler.frontend import clang
from sim.compiler.frontend.diagnostics import Refusal
from sim.compiler.frontend.module import NAME, Module, debug_reference, symbols_in
from sim.compiler.frontend.rewrite import MISSING_CONSTANT
from sim.compiler.frontend.unsupported import refusal_of
from sim.compiler.frontend.wrapper import WRAPPER
from sim.compiler.opcodes import Opcode
from sim.compiler.pin_loops import pin_loops
from sim.errors import MissingConstantError, UndefinedSymbolError
from tilesim.scratch import scratch_folder

_LINKAGE = r"(?:(?:internal|private|linkonce_odr|weak_odr|weak|available_externally|dso_local|hidden) )*"
_GUARD = "@_ZGV"  # how the flag starts that says whether a static variable has been initialised
_OPERATION = re.compile(r"^(.*@__ts_(\w+?)(?:__\w+)?\(.*\)) (#\d+)", re.MULTILINE)
_CHECKSUM = re.compile(r', checksumkind: CSK_MD5, checksum: "\w+"')  # of a whole source file
_STRUCT = re.compile(rf"^(%{NAME}) = type (<?\{{.*)$", re.MULTILINE)
_UNWANTED = re.compile(
    r"^(?:@llvm\.(?:global\.annotations|compiler\.used|used|global_ctors) .*|\$.* = comdat .*"
    r"| +#dbg_.*| +call void @llvm\.var\.annotation.*)\n",
    re.MULTILINE,
)


def link(
    file: str, main: Module, wrapper: str, others: Iterable[Module]
) -> tuple[Module, dict[str, Refusal]]:
    """The optimised module, and what is wrong with each symbol that it uses but must not.

    `others` is read only as far as is needed to find what `main` leaves undefined.
    """
    wrapper = re.sub(r"declare .*(@\w+\().*\n", lambda match: match[0] * (match[1] not in main.text), wrapper)
    exports = _resolve(Module(main.text + wrapper), others)
    first, *rest = [_prepare(module, exported) for module, exported in exports.items()]
    if rest:
        first, *rest = map(_spell_out_types, (first, *rest))
    # An external variable is not split up or dropped, so the kernel keeps the memory that it declared.
    first = re.sub(r"= internal (?=addrspace\(3\) global)", "= ", first)
    # Function constants that it does not read, and edits further down its file, leave a function as it was.
    key = digest(tracing_digest(), *(_CHECKSUM.sub("", text) for text in (first, *rest)))
    linked = Module(cached("modules", key, lambda: _optimised(file, first, rest)))
    return linked, _refusals(linked, list(exports))


def _optimised(file: str, first: str, rest: Sequence[str]) -> str:
    with scratch_folder() as scratch:
        paths = [Path(scratch, f"{number}.bc") for number in range(len(rest))]
        for path, text in zip(paths, rest, strict=True):
            path.write_bytes(clang.assemble(file, text))
        return clang.optimise(file, clang.assemble(file, first, paths))


def _resolve(main: Module, others: Iterable[Module]) -> dict[Module, set[str]]:
    """The modules that are needed, `main` first, each with the symbols that it must export."""
    exports = {main: {WRAPPER}}
    candidates, unread = [main], iter(others)
    settled: set[str] = set()
    while wanted := {s for module, roots in exports.items() for s in _undefined(module, roots)} - settled:
        for symbol in sorted(wanted):
            while not any(module.exports(symbol) for module in candidates) and (fresh := next(unread, None)):
                candidates.append(fresh)
            if owner := next((module for module in candidates if module.exports(symbol)), None):
                exports.setdefault(owner, set()).add(symbol)
        settled |= wanted
    return exports


def _undefined(module: Module, roots: set[str]) -> set[str]:
    ours = ("@llvm.", "@__ts_")
    return {
        symbol
        for symbol in module.reachable(roots)
        if not module.defines(symbol) and not symbol.startswith(ours)
    }


def _initialisers(module: Module) -> dict[str, set[str]]:
    """The variables that clang would initialise at run time, each with the symbols that it uses."""
    guarded = (symbol.replace(_GUARD, "@_Z") for symbol in module.globals if symbol.startswith(_GUARD))
    found: dict[str, set[str]] = {
        symbol: set() for symbol in guarded if "addrspace(3)" not in module.globals.get(symbol, "")
    }
    # They are called in the order of declaration, so the first to name a variable is its own.
    callers = (each.body for symbol, each in module.functions.items() if "_GLOBAL__sub_I" in symbol)
    for symbol in dict.fromkeys([*symbols_in("".join(callers)), *module.functions]):
        if symbol.startswith("@__cxx_global_var_init"):
            used = module.reachable({symbol})
            for name in symbols_in(module.functions[symbol].body):
                if _is_writable(module.globals.get(name, "")):
                    found.setdefault(name, used)
    return found


def _is_writable(definition: str) -> bool:
    return bool(re.match(rf"{_LINKAGE}(addrspace\(\d+\) )?global ", definition))


def _prepare(module: Module, exported: set[str]) -> str:
    unknown = _initialisers(module)
    needed = module.reachable(exported)

    def function(match: re.Match[str]) -> str:
        if match[2] == WRAPPER:
            return match[0]
        linkage = "" if match[2] in exported else "internal "
        inline = " alwaysinline" * (match[2] in needed)
        return f"define {linkage}{match[1]}{match[2]}{match[3]}{inline}{match[4]}"

    def variable(match: re.Match[str]) -> str:
        name, definition = match[1], match[2]
        if name.startswith(_GUARD):
            # Metal runs no constructor of a threadgroup variable, and other guarded ones are refused.
            return f"{name} = internal constant i8 1"
        if name in unknown:
            # Nothing runs its initialiser. Left as it is, it would silently read as zero.
            return f"{name} = weak {definition}"
        return (
            match[0]
            if name in exported or definition.startswith("external")
            else f"{name} = internal {definition}"
        )

    text = re.sub(r",? comdat(\([^)]*\))?(?=[, \n])", "", _UNWANTED.sub("", module.text))
    text = define_arithmetic(_OPERATION.sub(_mark_operation, text))
    text = re.sub(r"(?m)^attributes .*$", lambda match: re.sub(r" (noinline|optnone)", "", match[0]), text)
    text = re.sub(rf"(?m)^define {_LINKAGE}([^@\n]*)(@{NAME})(.*?)( #\d+.*)$", function, text)
    return pin_loops(re.sub(rf"(?m)^(@{NAME}) = {_LINKAGE}(.*)$", variable, text), module.reachable)


def _spell_out_types(text: str) -> str:
    """If linking left two names for one struct, a call that returns it could not be inlined."""
    bodies = dict(_STRUCT.findall(text))

    def spell(part: str) -> str:
        return re.sub(r'%(?:"(?:struct|class|union)\.[^"]*"|(?:struct|class|union)\.[\w.]+)', body, part)

    def body(name: re.Match[str]) -> str:
        return spell(bodies[name[0]]) if name[0] in bodies else name[0]

    return spell(_STRUCT.sub("", text))


def _mark_operation(match: re.Match[str]) -> str:
    """Tells LLVM what it may do with a call to a machine operation, which C has no way to say."""
    head, opcode = match[1], Opcode.__members__.get(match[2].upper())
    if opcode is None:
        return match[0]
    shape = opcode.shape
    # Merging two branches' calls would choose their immediates at run time.
    unmerged = " nomerge" * bool(shape.immediates)
    if shape.convergent or shape.has_effect or opcode is Opcode.TEXTURE_READ:
        return f"{head}{unmerged} {match[3]}"
    return head + f"{unmerged} nounwind willreturn speculatable memory(none)" * head.startswith("declare")


def _refusals(linked: Module, modules: list[Module]) -> dict[str, Refusal]:
    unknown = {symbol: used for module in modules for symbol, used in _initialisers(module).items()}
    refusals = {}
    for symbol in linked.reachable({WRAPPER}) - {WRAPPER}:
        variable = linked.metadata.variable(debug_reference(linked.globals.get(symbol, "")))
        name = variable.get("name") or _names_in(symbol)[-1]
        if symbol in linked.functions:
            refusals[symbol] = Refusal(
                f"'{name}' is recursive or is called through a pointer, which is not supported"
            )
        elif missing := _missing_constants(symbol, unknown):
            refusals[symbol] = Refusal(
                f"function constant '{min(missing)}' is needed here, but was given no value",
                MissingConstantError,
            )
        elif symbol in unknown:
            refusals[symbol] = Refusal(
                f"'{name}' has an initialiser that is not constant, which is not supported"
            )
        elif not linked.defines(symbol) and re.match(r"@_ZNK?5metal", symbol):
            names = _names_in(symbol)
            refusals[symbol] = Refusal(refusal_of(*names) or f"'{name}' is not supported")
        elif not linked.defines(symbol) and not symbol.startswith(("@llvm.", "@__ts_")):
            refusals[symbol] = Refusal(
                f"'{name}' is declared, but no file defines it", partial(UndefinedSymbolError, symbol=name)
            )
    return refusals


def _missing_constants(symbol: str, unknown: dict[str, set[str]]) -> set[str]:
    if MISSING_CONSTANT in symbol:
        return {symbol.strip('"').partition(MISSING_CONSTANT)[2]}
    rest = {name: used for name, used in unknown.items() if name != symbol}
    return {name for other in unknown.get(symbol, ()) for name in _missing_constants(other, rest)}


def _names_in(symbol: str) -> list[str]:
    """The nested names of a mangled symbol, up to its first template arguments or its parameters."""
    names, rest = [], re.sub(r"^_Z[NKL]*", "", symbol.strip('@"'))
    while match := re.match(r"L?(\d+)", rest):
        end = match.end() + int(match[1])
        names.append(rest[match.end() : end])
        rest = rest[end:] if symbol.startswith("@_ZN") else ""
    return names or [rest]
