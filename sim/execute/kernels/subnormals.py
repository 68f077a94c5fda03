"""Apple's GPU takes a subnormal F32 as zero, and gives zero for one. It keeps those of F16.

So does the host in one of its modes, at no cost to each operation. A turn runs in that mode.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sim.execute.kernels.vectors import INT_32, INT_64, call

_X86_FLUSHING = 1 << 15 | 1 << 6  # MXCSR's flush-to-zero and denormals-are-zero
_ARM_FLUSHING = 1 << 24  # FPCR's FZ


def _is_x86(builder: Any) -> bool:
    return bool(builder.module.triple.startswith("x86_64"))


def _read_mode(builder: Any) -> Any:
    if not _is_x86(builder):
        return call(builder, "llvm.aarch64.get.fpcr", INT_64)
    slot = cgutils.alloca_once(builder, INT_32)
    call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), builder.bitcast(slot, cgutils.voidptr_t))
    return builder.zext(builder.load(slot), INT_64)


def _write_mode(builder: Any, mode: Any) -> None:
    if _is_x86(builder):
        slot = cgutils.alloca_once_value(builder, builder.trunc(mode, INT_32))
        call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), builder.bitcast(slot, cgutils.voidptr_t))
    else:
        call(builder, "llvm.aarch64.set.fpcr", ir.VoidType(), mode)


@intrinsic  # type: ignore[untyped-decorator]
def start_flushing(_: Any) -> Any:
    """Gives the thread's mode as it was, for `restore_mode`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mode = _read_mode(builder)
        _write_mode(builder, builder.or_(mode, INT_64(_X86_FLUSHING if _is_x86(builder) else _ARM_FLUSHING)))
        return mode

    return types.int64(), generate


@intrinsic  # type: ignore[untyped-decorator]
def restore_mode(_: Any, mode: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _write_mode(builder, arguments[0])
        return context.get_dummy_value()

    return types.none(types.int64), generate
