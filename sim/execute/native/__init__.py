"""Compiles hot programs to the host's own code, which gives the interpreter's results bit for bit."""

from sim.execute.native.heat import NativeCode
from sim.execute.native.listing import Listing

__all__ = ["Listing", "NativeCode"]
