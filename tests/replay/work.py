"""Traces of the kernels in `kernels.metal`."""

from pathlib import Path

from tests.support import dispatch, floats, traced

SOURCE = Path(__file__).with_name("kernels.metal").read_text()


def one_dispatch(function, buffers, literals, threads, threadgroup=256, exact=True, **settings):
    """Buffers have their parameters' names."""
    bind = {name: name for name in buffers} | literals
    return traced(SOURCE, buffers, [dispatch(bind, threads, threadgroup, function)], exact, **settings)


def rereading(kib, read_kib=16_384, **settings):
    buffers = {"in": floats(kib * 256), "out": floats(32)}
    return one_dispatch("reread", buffers, {"n": kib * 256}, read_kib * 8, **settings)
