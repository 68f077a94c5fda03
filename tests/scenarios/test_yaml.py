import contextlib
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.errors import ScenarioError
from scenarios.files.yaml import from_python, read_yaml
from scenarios.scalars import parse_choice, parse_number
from tilesim.errors import InputError


def read(tmp_path, content):
    path = tmp_path / "f.yaml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_yaml(path)


def test_scalars_stay_as_written(tmp_path):
    document = read(tmp_path, "a: no\nb: 1.10\nc: [010, '~', ~, 2026-01-02]\nd:\n")
    assert document.value == {"a": "no", "b": "1.10", "c": ["010", "~", None, "2026-01-02"], "d": None}


def test_nodes_know_their_lines_and_fields(tmp_path):
    node = read(tmp_path, "# note\na:\n  - x\n  - b:\n      c: 1\n")["a"][1]["b"]["c"]
    assert str(node.error("wrong")) == f"{tmp_path}/f.yaml:5: a[1].b.c: wrong"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, newline):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    document = read(tmp_path, f"{mark}a: 1{newline}label: été{newline}".encode(encoding))
    assert document.value == {"a": "1", "label": "été"}
    assert document["label"].lines.line == 2


def test_aliases_and_merge_keys(tmp_path):
    document = read(tmp_path, "a: &base\n  x: 1\n  y: 2\nb: {<<: *base, y: 3}\nc: *base\n")
    assert document["b"].value == {"x": "1", "y": "3"}
    assert document["c"].value == {"x": "1", "y": "2"}
    assert (document["b"]["x"].lines.line, document["b"]["y"].lines.line) == (2, 4)


def test_what_only_yaml_1_2_allows(tmp_path):
    assert read(tmp_path, "a: &été.1 [x]\nb: *été.1\n").value == {"a": ["x"], "b": ["x"]}


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("a:\tx\t# note\n", "x"),
        ("a\t:\t\n  - [x]\t\n  - 'y'\t# note\n", [["x"], "y"]),
        ("a: x\ty\t\n  \tz\n  \t\n  end\n", "x\ty z\nend"),
        ('{\n\t"a": [\n\t\t1,\t2\n\t]\n}', ["1", "2"]),
        ("a: |\t# note\n \n  x\ty\n  \tz\n", "\nx\ty\n\tz\n"),
        ("%YAML\t1.1\n---\na: [x?y, ns::k, C:\\x]\n", ["x?y", "ns::k", "C:\\x"]),
    ],
)
def test_tabs_separate_and_stay_in_text(tmp_path, content, value):
    assert read(tmp_path, content).value == {"a": value}


DOUBLING = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))
DEEPENING = "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(100))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: 2\na: 3\n", r"f.yaml:3: a: repeated key; it is also on line 1"),
        ("a: {x: 1, x: 1}\n", r"f.yaml:1: x: repeated key"),
        ("a:\n\tb: 1\n", r"f.yaml:2: not valid YAML: found a tab"),
        ("a:\n  b: [1]\n  \tc: 2\n", r"f.yaml:3: not valid YAML: found a tab"),
        ("a: 1\n\tb: 2\n", r"f.yaml:2: not valid YAML: found a tab"),
        ("a:\n  b: 1\n  \tc: 2\n", r"f.yaml:3: not valid YAML: found a tab"),
        ("a: [1, 2\nb: 3\n", r"f.yaml:2: not valid YAML: .*starts on line 1"),
        ("a:\xa01\nb: 2\n", r"no-break space"),
        ("a: 1\n---\nb: 2\n", r"f.yaml:3: a second document"),
        ("a: !!python/object/apply:len [[]]\n", r"f.yaml:1: YAML tags"),
        ("a: &a [*a]\n", r"no anchor &a"),
        ("[a]: 1\n", r"a key must be a plain name"),
        ("a: {<<: 3}\n", r"f.yaml:1: <<: expected a mapping"),
        ("a: é\n".encode("cp1252"), r"not text in UTF-8"),
        pytest.param("[" * 300, r"more than 64 levels", id="nesting"),
        pytest.param(DEEPENING, r"more than 64 levels", id="nesting by aliases"),
        pytest.param(DOUBLING, r"more than 1,000,000 values", id="aliases"),
        pytest.param("#" * (4 * 2**20 + 1), r"more than 4 MiB", id="size"),
    ],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_mapping_that_holds_itself_is_refused():
    data = {}
    data["self"] = data
    with pytest.raises(InputError, match="levels of nesting"):
        from_python(data, "data")


def test_errors_survive_pickling():
    error = pickle.loads(pickle.dumps(ScenarioError("wrong", "s.yaml", 3, "a.b", "c")))
    assert (type(error), str(error), error.nearest) == (ScenarioError, "s.yaml:3: a.b: wrong", "c")


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("16", 16),
        ("1_000", 1000),
        ("1e6", 10**6),
        ("0x10", 16),
        ("2.0", 2.0),
        ("1e-3", 0.001),
        ("-.inf", -1e999),
    ],
)
def test_numbers(text, number):
    assert repr(parse_number(text)) == repr(number)


@pytest.mark.parametrize(
    ("text", "message"),
    [("010", "ambiguous"), ("1,5", "decimal point"), ("1e999", "too large"), ("", "expected")],
)
def test_doubtful_numbers(text, message):
    with pytest.raises(ValueError, match=message):
        parse_number(text)


@pytest.mark.parametrize("text", ["dontCare", "dont_care", "DONTCARE", "MTLLoadActionDontCare", ".dontCare"])
def test_choices_as_metal_spells_them(text):
    assert parse_choice(text, ["load", "dontCare"], "MTLLoadAction") == "dontCare"


PIECES = [*"ab1:-[]{},&*!|>?#'\"%\\\n\t ", ": ", "- ", "\n  ", "<<", "---", "&a ", "*a", "%YAML 1.", "\\U"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    with contextlib.suppress(InputError):
        assert isinstance(read(tmp_path_factory.getbasetemp(), text).value, dict | list | str | None)
