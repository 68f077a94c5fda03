import textwrap

import pytest

from scenarios.errors import ScenarioError
from scenarios.files.load import load_scenario

BASE = """\
params: {n: 64, side: 8}
shaders: [k.metal]
buffers:
  a: {type: float, count: $n, fill: random}
  b: {type: float, count: $n, output: true}
command_buffers:
  - label: frame
    encoders:
      - compute: work
        dispatches:
          - function: k
            threads: [$n]
            threadgroup: [$side]
            bind: {x: a, y: b}
"""


@pytest.fixture
def write(tmp_path):
    """Save the base scenario with `old` replaced by `new`, or with other encoders or dispatches."""
    (tmp_path / "k.metal").touch()

    def write(old="", new="", *, encoders=None, dispatches=None):
        assert old in BASE
        text = BASE.replace(old, new, 1)
        if encoders is not None:
            text = text[: text.index("      - compute")] + textwrap.indent(textwrap.dedent(encoders), " " * 6)
        if dispatches is not None:
            text = text[: text.index("          - func")] + textwrap.indent(
                textwrap.dedent(dispatches), " " * 10
            )
        path = tmp_path / "s.yaml"
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def refusal():
    def refusal(*arguments, **options):
        with pytest.raises(ScenarioError) as caught:
            load_scenario(*arguments, **options)
        return caught.value

    return refusal
