"""Short ways to run a kernel that a test gives as text."""

import tempfile
from pathlib import Path

import numpy as np

from scenarios import load_scenario
from sim.execute import execute
from sim.workload import prepare


def workload_of(source, buffers, encoders, **settings):
    with tempfile.TemporaryDirectory() as folder:
        shader = Path(folder) / "test.metal"
        # On one line, so that the lines of `source` keep their numbers.
        (Path(folder) / "prelude.h").write_text("#include <metal_stdlib>\nusing namespace metal;\n")
        shader.write_text(source if "#include" in source else _with_prelude(source))
        scenario = {"shaders": [str(shader)], "buffers": buffers, "command_buffers": [{"encoders": encoders}]}
        return prepare(load_scenario(scenario | settings))


def _with_prelude(source):
    return f'#include "prelude.h"\n#line 1\n{source}'


def dispatch(bind, threads, threadgroup=32, function="main0", **more):
    sizes = {"threads": np.atleast_1d(threads).tolist(), "threadgroup": np.atleast_1d(threadgroup).tolist()}
    return {"function": function, **sizes, "bind": bind, **more}


def run_kernel(
    source, arguments, threads, threadgroup=32, function=None, constants=None, fast_math=True, defines=None
):
    """Runs the source's only kernel, or `function`, exactly. Gives the final contents of each array."""
    arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
    bind = arguments | {name: name for name in arrays}
    function = function or source.split("kernel void")[1].split("(")[0].strip()
    command = dispatch(bind, threads, threadgroup, function, constants=constants or {})
    options = {"fast_math": fast_math, "defines": defines or {}}
    workload = workload_of(source, arrays, [{"compute": "test", "dispatches": [command]}], compile=options)
    return execute(workload, exact=True, keep=arrays).outputs
