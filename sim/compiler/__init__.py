"""Metal source to machine operations."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sim.compiler.frontend import Library
    from sim.compiler.program import Program
    from sim.compiler.signature import Signature


def compile_function(
    library: "Library", name: str, constants: Mapping[str, Any] | None = None
) -> tuple["Signature", "Program"]:
    """One entry function, specialised by its function constants. The result is cached by content."""
    # Imported here, so that code that needs only `sim.compiler.program` does not load the compiler.
    from sim.cache import cached, digest, source_digest

    values = dict(constants or {})

    def make() -> tuple["Signature", "Program"]:
        from sim.compiler.lowering import lower

        signature, function = library.function(name, values)
        return signature, lower(signature, function)

    compiler = source_digest("sim/compiler", "hwmodels/operations.py")
    return cached(
        "programs", digest(compiler, library.digest, name, repr(sorted(values.items(), key=str))), make
    )
