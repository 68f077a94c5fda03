"""One call from a kernel's text and NumPy arrays to its outputs and counters."""

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from analysis.catalog import bundled_sql
from scenarios.files.chips import load_chips
from scenarios.files.load import load_scenario
from sim.workload import prepare
from tilesim.adapters.mlx import MlxForm, check_stream, check_threadgroup, is_fast_math
from tilesim.api.arguments import Location, Paths, listed
from tilesim.api.profile.job import Array
from tilesim.api.profile.launch import Inputs, Launch, Size, launch_options, wanted_outputs
from tilesim.api.results import Results, scratch_results
from tilesim.api.simulate import run
from tilesim.errors import explaining_os_errors
from tilesim.scratch import scratch_folder


class KernelProfile(Results):
    """`outputs` has what the kernel wrote, by name. It also stands for the list of them that MLX gives."""

    _SHOWN = (("Time", "runs"), ("Main counters", "main_counters"), ("Lines", "lines"))

    @functools.cached_property
    def counters(self) -> pa.Table:
        """A row for each chip: its time, its top limiter, the kernel's registers and every counter."""
        return self.sql(bundled_sql("notebook/counters"))

    @functools.cached_property
    def lines(self) -> pa.Table:
        """The lines of the source on each chip, the costliest first."""
        return self.sql(bundled_sql("notebook/lines"))

    def __getitem__(self, key: int | str) -> Array:
        return self.outputs[key] if isinstance(key, str) else list(self)[key]

    def __iter__(self) -> Iterator[Array]:
        return iter(self.outputs.values())

    def __len__(self) -> int:
        return len(self.outputs)

    def __bool__(self) -> bool:
        """One with no outputs is a result too."""
        return True


@explaining_os_errors()
def profile(
    source: str,
    inputs: Inputs = (),
    *,
    grid: Size,
    threadgroup: Size | None = None,
    chips: Paths = (),
    name: str | None = None,
    outputs: Collection[str] | None = None,
    constants: Mapping[Any, Any] | None = None,
    defines: Mapping[str, object] | None = None,
    include_dirs: Paths = (),
    fast_math: bool | None = None,
    caches: str = "warm",
    overrides: Mapping[str, object] | None = None,
    out: Location | None = None,
    exact: bool = False,
    progress: bool = True,
    input_names: Sequence[str] = (),
    output_names: Sequence[str] = (),
    output_shapes: Sequence[Any] = (),
    output_dtypes: Sequence[Any] = (),
    template: Sequence[tuple[str, Any]] | Mapping[str, Any] | None = None,
    header: str = "",
    init_value: float | None = None,
    atomic_outputs: bool = False,
    ensure_row_contiguous: bool = True,
    compile_options: Mapping[str, str] | None = None,
    verbose: bool = False,
    stream: object = None,
) -> KernelProfile:
    """Runs one kernel on a `grid` of threads, and times it on each chip. The arrays given are not changed.

    `source` is Metal text, and `inputs` maps its parameters' names to arrays, literals, or bytes of
    threadgroup memory. With `output_names`, it is instead a kernel's body, and the arguments from
    `input_names` on are those of MLX's `mx.fast.metal_kernel` and of its call. `outputs` names what to
    return: all that the kernel writes, by default. With none, a large regular grid is only sampled.
    `caches` are `warm`, as if the kernel had just run, or `cold`. The results are kept in `out`
    if that is given.
    """
    check_stream(stream)
    mlx = MlxForm(
        input_names,
        output_names,
        output_shapes,
        output_dtypes,
        template,
        header,
        init_value,
        atomic_outputs,
        ensure_row_contiguous,
    ).if_used()
    fast_math = is_fast_math(compile_options, mlx) if fast_math is None else fast_math
    options = launch_options(include_dirs, defines, fast_math, constants)
    launch = Launch(source, name, grid, threadgroup, options, caches, mlx)

    with scratch_folder() as scratch:
        job = launch.job(scratch, inputs)
        if verbose:
            print(job.shader.read_text(encoding="utf-8"))
        wanted, scenario = wanted_outputs(job.written, outputs), launch.scenario(job)
        if uncut := launch.uncut_threadgroup:
            [pipeline] = prepare(load_scenario(scenario)).pipelines
            for chip in load_chips(listed(chips), overrides):
                check_threadgroup(uncut, pipeline.program, chip)
        with scratch_results(out) as (folder, keep):
            done = run(
                scenario, chips, overrides=overrides, out=folder, exact=exact, dump=wanted, progress=progress
            )
            arrays = {key: job.arrays[key].restore(done.outputs[key]) for key in wanted}
            result = KernelProfile(folder, done.runs["run_id"].to_pylist(), done.computed, arrays)
            keep(result)
    return result


def metal_kernel(
    name: str,
    input_names: Sequence[str],
    output_names: Sequence[str],
    source: str,
    header: str = "",
    ensure_row_contiguous: bool = True,
    atomic_outputs: bool = False,
    compile_options: Mapping[str, str] | None = None,
    **options: Any,
) -> Callable[..., KernelProfile]:
    """Takes the place of MLX's `mx.fast.metal_kernel`. It and its call take any keyword of `profile`."""
    return functools.partial(
        profile,
        source,
        name=name,
        input_names=input_names,
        output_names=output_names,
        header=header,
        ensure_row_contiguous=ensure_row_contiguous,
        atomic_outputs=atomic_outputs,
        compile_options=compile_options,
        **options,
    )
