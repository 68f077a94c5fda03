import subprocess
import sys

import pytest

from sim.compiler import compile_function
from sim.errors import ShaderError
from tests.lowering.shaders import BODY_LINE, issued, library_of, lowered

SOURCE = """constant bool square [[function_constant(0)]];
kernel void k(device float* a) { a[0] = square ? a[0] * a[0] : 1; }
"""


def test_programs_are_cached_by_source_and_constants(tmp_path, monkeypatch):
    monkeypatch.setenv("TILESIM_CACHE_DIR", str(tmp_path / "cache"))

    def compiled(source, square):
        _, program = compile_function(library_of(tmp_path, source), "k", {"square": square})
        return issued(program).get("F32", 0), len(list((tmp_path / "cache" / "programs").iterdir()))

    assert compiled(SOURCE, True) == (1, 1)
    assert compiled(SOURCE, True) == (1, 1)
    assert compiled(SOURCE, False) == (0, 2)
    assert compiled(SOURCE.replace("a[0] * a[0]", "a[0]"), True) == (0, 3)


def test_importing_a_program_does_not_load_the_compiler():
    script = "import sys, sim.compiler.program; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "sim.compiler.program" in loaded.split()
    assert not {"sim.compiler.frontend", "sim.compiler.lowering"} & set(loaded.split())


@pytest.mark.parametrize(
    ("before", "body", "cause"),
    [
        ("", "a[i] = double(a[i]) * a[0] + a[1];", "double"),
        ("", "a[i] = ulong((unsigned __int128)(ulong(a[i])) * ulong(a[0]) >> 70);", "128"),
        ("float missing(float);", "a[i] = missing(a[i]);", "missing"),
        ("", "a[i] = __builtin_readcyclecounter();", "readcyclecounter"),
        (
            "",
            "if (a[i] > 0) goto second; first: a[i + 1] *= a[0];"
            " second: a[i + 2] += a[1]; if (a[3] > 0) goto first;",
            "irreducible",
        ),
    ],
)
def test_refusals_name_the_line_and_the_cause(before, body, cause):
    with pytest.raises(ShaderError, match=rf"k\.metal:{BODY_LINE}\b.*{cause}"):
        lowered("device float* a", body, before)
