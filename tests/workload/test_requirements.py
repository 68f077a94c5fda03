"""What a shader asks of its dispatch, its chip and its defines."""

import pytest

from scenarios.files.chips import load_chip
from sim.errors import MetalLimitError
from sim.execute import profile_of
from tests.support import dispatch, uints, workload_of


def prepared(source, threadgroup=32, **settings):
    encoders = [{"compute": "test", "dispatches": [dispatch({"o": "o"}, 64, threadgroup)]}]
    return workload_of(source, {"o": uints(64)}, encoders, **settings)


@pytest.mark.parametrize(("declared", "right", "wrong"), [("2 * 8, 2, 1", [16, 2], [2, 16]), ("64", 64, 32)])
def test_a_required_threadgroup_size_is_checked(declared, right, wrong):
    source = f"[[required_threads_per_threadgroup({declared})]] kernel void main0(device uint* o) {{}}"
    prepared(source, right)
    with pytest.raises(
        MetalLimitError, match=r"is \d+ x \d+ x 1; test.metal:1 declares required_threads_per"
    ):
        prepared(source, wrong)


@pytest.mark.parametrize(("kind", "is_refused"), [("ulong", True), ("uint", False)])
def test_wide_atomics_are_refused_on_apple7(kind, is_refused):
    name = "atomic_max_explicit" if kind == "ulong" else "atomic_fetch_max_explicit"
    workload = prepared(
        f"kernel void main0(device atomic_{kind}* o) {{\n{name}(o, 5, memory_order_relaxed); }}"
    )
    profile_of(workload, load_chip("m2"))
    if is_refused:
        with pytest.raises(
            MetalLimitError, match="metal:2: 64-bit atomics need Apple8 or later, and m1 is Apple7"
        ):
            profile_of(workload, load_chip("m1"))
    else:
        profile_of(workload, load_chip("m1"))


@pytest.mark.parametrize(
    ("lines", "given", "line"),
    [
        ("\n#define TILE 4", 64, 2),
        ("#undef TILE\n" + "\n" * 20 + "#define TILE 4", 64, 22),
        ("#define TILE 4", 4, None),
        ("#ifndef TILE\n#define TILE 4\n#endif", 64, None),
        ("#define TILES 4", 64, None),
    ],
)
def test_a_define_that_the_source_replaces_is_reported(lines, given, line):
    source = f"{lines}\nkernel void main0(device uint* o) {{ o[0] = TILE; }}"
    warnings = prepared(source, compile={"defines": {"TILE": given}}).warnings
    expected = [f"test.metal:{line}: the source redefines TILE"] if line else []
    assert [warning.partition(",")[0] for warning in warnings] == expected
