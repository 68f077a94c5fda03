"""Metal source to a `Signature` and an `ir.Function`.

A file is preprocessed, rewritten token by token into C++, and compiled behind our own `metal_stdlib`. Its
entry is reflected from the unoptimised IR, wrapped, linked, optimised, and read back from LLVM's text.
"""

from sim.compiler.frontend.library import Library

__all__ = ["Library"]
