"""Metal source to machine operations."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sim.compiler.frontend import Library
    from sim.compiler.program import Program
    from sim.compiler.signature import Signature


def compile_function(
    library: "Library",
    name: str,
    constants: Mapping[str, Any] | None = None,
    lengths: Mapping[str, int] | None = None,
) -> tuple["Signature", "Program"]:
    """One entry function, specialised by its function constants. The result is cached by content.

    `lengths` are those of the open arrays in its argument buffers, which otherwise have one element.
    """
    # Imported here, so that code that needs only `sim.compiler.program` does not load the compiler.
    from sim.cache import cached, digest, tracing_digest

    values = dict(constants or {})

    def make() -> tuple["Signature", "Program"]:
        from sim.compiler.frontend.argument_buffers import with_handles
        from sim.compiler.lowering import lower

        signature, function = library.function(name, values)
        signature = with_handles(signature, lengths or {})
        return signature, lower(signature, function)

    settings = repr((sorted(values.items(), key=str), sorted((lengths or {}).items())))
    return cached("programs", digest(tracing_digest(), library.digest, name, settings), make)
