import numpy as np
import pytest

from scenarios.files.load import example_names, load_scenario
from scenarios.model.scenario import Fill, Pattern, Uniform, Values


def test_defaults(write, tmp_path):
    scenario = load_scenario(write())
    assert (scenario.name, scenario.frames, scenario.warm_caches) == ("s", 1, True)
    assert (scenario.shaders.files, scenario.shaders.fast_math) == ((tmp_path / "k.metal",), True)
    assert [(b.name, b.count, b.contents, b.is_output) for b in scenario.buffers] == [
        ("a", 64, Fill(Pattern.RANDOM), False),
        ("b", 64, Fill(0), True),
    ]


def test_settings(write, tmp_path):
    (tmp_path / "common").mkdir()
    settings = """
name: 1.10
frames: "3"
caches: Cold
compile: {include_dirs: common, fast_math: no, defines: {A: $side * 2, B: 1.0f, C: , D: 1 / 2, E: float$side}}
"""
    scenario = load_scenario(write("\n", settings))
    assert (scenario.name, scenario.frames, scenario.warm_caches) == ("1.10", 3, False)
    assert scenario.shaders.defines == {"A": "16", "B": "1.0f", "C": "1", "D": "1 / 2", "E": "float8"}
    assert (scenario.shaders.include_dirs, scenario.shaders.fast_math) == ((tmp_path / "common",), False)


def test_later_params_follow_overrides(write):
    path = write("n: 64, side: 8", "side: 8, n: $side * $side, scale: 0.5, kernel: k, fast: false")
    params = load_scenario(path, {"side": "1e1", "scale": 2, "kernel": "16", "fast": "yes"}).params
    assert repr(params) == repr({"side": 10, "n": 100, "scale": 2.0, "kernel": "16", "fast": True})
    assert repr(load_scenario(path, {"n": np.float32(32)}).params["n"]) == "32"


def test_an_override_replaces_a_default_that_has_no_value(write):
    assert load_scenario(write("n: 64", "n: 1 / 0"), {"n": 8}).params["n"] == 8


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"sid": 4}, "params: unknown parameter 'sid'; did you mean 'side'?"),
        ({"n": "many"}, "params.n: expected a number, not 'many'"),
        ({"n": "yes"}, "params.n: expected a number, not 'yes'"),
        ({"n": 10**400}, "params.n: a number is too large: integers may have at most 128 bits"),
        ({"n": [1]}, "params.n: expected a number, not a list"),
    ],
)
def test_bad_overrides(write, refusal, params, message):
    path = write()
    assert str(refusal(path, params)) == f"{path}: {message}"


DISPATCH = "command_buffers[0].encoders[0].dispatches[0]"


@pytest.mark.parametrize(
    ("old", "new", "line", "field", "nearest"),
    [
        ("params", "parms", 1, "parms", "params"),
        ("shaders", "shader", 2, "shader", "shaders"),
        ("k.metal", "K.metl", 2, "shaders[0]", "k.metal"),
        ("count: $n, f", "cuont: $n, f", 4, "buffers.a.cuont", "count"),
        ("random", "randm", 4, "buffers.a.fill", "random"),
        ("output: true}", "output: true}\ncaches: cool", 6, "caches", "cold"),
        ("compute", "comptue", 9, "command_buffers[0].encoders[0].comptue", "compute"),
        ("function", "fucntion", 11, f"{DISPATCH}.fucntion", "function"),
        ("[$side]", "[1, $sied]", 13, f"{DISPATCH}.threadgroup[1]", "side"),
        ("y: b}", "y: bb}", 14, f"{DISPATCH}.bind.y", "b"),
        ("y: b}", "y: {bufer: b}}", 14, f"{DISPATCH}.bind.y.bufer", "buffer"),
        ("y: b}", "y: {buffer: b, ofset: 4}}", 14, f"{DISPATCH}.bind.y.ofset", "offset"),
        ("y: b}", "y: {cylce: [a, b]}}", 14, f"{DISPATCH}.bind.y.cylce", "cycle"),
    ],
)
def test_misspellings(write, refusal, old, new, line, field, nearest):
    path = write(old, new)
    error = refusal(path)
    assert (error.file, error.line, error.field, error.nearest) == (str(path), line, field, nearest)
    assert str(error).endswith(f"did you mean '{nearest}'?")


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("n: 64, side: 8", "n: $side, side: 8", 1, "unknown parameter 'side'"),
        ("n: 64", "my-n: 64", 1, "'my-n' is not a name"),
        ("shaders: [k.metal]", "", 1, "shaders: a value is required"),
        ("count: $n, f", "count: $n / 3, f", 4, "expected a whole number"),
        ("count: $n, f", "count: -1, f", 4, "not negative"),
        ("type: float, ", "", 4, "type: a value is required"),
        ("count: $n, ", "", 4, "count: a value is required"),
        ("fill: random", "fill: 1, values: [1]", 4, "only one of fill and values"),
        ("random", "{uniform: [3, 1]}", 4, "low less than high"),
        ("output: true", "output: maybe", 5, "expected true or false"),
        ("buffers:", "frames: 0\nbuffers:", 3, "greater than or equal to 1"),
        ("compute: work", "render: work", 10, "unknown key 'dispatches'"),
        ("[$n]", "[1,024]", 12, "no commas"),
        ("[$n]", "[ceil_div($n, 2), ceil_div($n, 2)]", 12, "put quotes"),
        ("[$n]", "[1, 1, 1, 1]", 12, "one to three dimensions"),
        ("threads: [$n]", "label: x", 11, "either threads or threadgroups"),
        ("threadgroup: [$side]", "label: x", 11, "threadgroup: a value is required"),
        ("y: b}", "y: }", 14, "not an empty value"),
        ("y: b}", "y: side}", 14, "did you mean '$side'"),
        ("y: b}", "y: {cycle: []}}", 14, "at least one"),
        ("{x: a, y: b}", "[a, b]", 14, "expected a mapping"),
    ],
)
def test_mistakes(write, refusal, old, new, line, message):
    error = refusal(write(old, new))
    assert message in str(error)
    assert error.line == line


def test_globs_are_sorted_and_name_each_file_once(write, tmp_path):
    (tmp_path / "dé ja").mkdir()
    for name in ("dé ja/b.metal", "dé ja/a.metal", "v[1].metal"):
        (tmp_path / name).touch()
    files = load_scenario(write("[k.metal]", "[dé ja/*.metal, ./dé ja/a.metal, 'v[1].metal']")).shaders.files
    assert [file.name for file in files] == ["a.metal", "b.metal", "v[1].metal"]


def test_shaders_with_absolute_paths_are_named_from_their_own_folder(write, tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "far/k.metal").touch()
    assert load_scenario(write("k.metal", f"{tmp_path}/far/k.metal")).shaders.root == tmp_path / "far"
    assert load_scenario(write("k.metal", "far/k.metal")).shaders.root == tmp_path


def test_fills_and_values(write):
    fill = "fill: {position: {uniform: [-3, $side]}, id: Index, colour: [1, random]}"
    assert load_scenario(write("fill: random", fill)).buffers[0].contents == Fill(
        {"position": Uniform(-3, 8), "id": Pattern.INDEX, "colour": (1, Pattern.RANDOM)}
    )
    values = "values: [{a: $n, b: [true, 1e-1]}]"
    assert load_scenario(write("fill: random", values)).buffers[0].contents == Values(
        ({"a": 64, "b": (True, 0.1)},)
    )


def test_data_files(write, tmp_path):
    matrix = np.asfortranarray(np.arange(6, dtype=">f4").reshape(2, 3))
    np.save(tmp_path / "w.npy", matrix)
    (tmp_path / "w.bin").write_bytes(b"abcd")
    loaded = load_scenario(write("fill: random", "file: w.npy")).buffers[0].contents
    assert loaded.array.tobytes() == np.arange(6, dtype="<f4").tobytes()
    raw = load_scenario(write("fill: random", "file: w.bin")).buffers[0].contents
    assert (raw.array.tobytes(), raw.is_raw) == (b"abcd", True)


def test_bad_data_files(write, refusal, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}]))
    np.save(tmp_path / "weights.npy", np.zeros(100))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "weights.npy").read_bytes()[:200])
    (tmp_path / "empty.npy").touch()
    (tmp_path / "table.csv").write_text("1,2")
    headers = {"open.npy": (b",)", b", "), "key.npy": (b"'descr'", b"[1,2,3]"), "type.npy": (b"<f8", b",f8")}
    for name, damage in headers.items():
        (tmp_path / name).write_bytes((tmp_path / "weights.npy").read_bytes().replace(*damage))
    for name in ("objects.npy", "cut.npy", "empty.npy", "table.csv", *headers):
        assert f"s.yaml:4: buffers.a.file: {tmp_path / name} cannot be used" in str(
            refusal(write("fill: random", f"file: {name}"))
        )
    assert refusal(write("fill: random", "file: weight.npy")).nearest == "weights.npy"


def test_arrays_replace_buffers_and_are_copied(write, refusal):
    array = np.arange(3.0)
    replaced = load_scenario(write(), buffers={"b": array}).buffers[1]
    array[0] = 9
    assert (replaced.type_name, replaced.count, replaced.is_output) == ("float", None, True)
    assert replaced.contents.array.tolist() == [0, 1, 2]
    assert refusal(write(), buffers={"bb": array}).nearest == "b"
    assert "array of numbers" in str(refusal(write(), buffers={"b": ["x"]}))


def test_a_mapping(tmp_path, monkeypatch, refusal):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.metal").touch()
    dispatch = {"function": "k", "threads": (np.int64(4), 2), "threadgroup": 4, "bind": {"w": np.ones(2)}}
    mapping = {
        "shaders": [tmp_path / "k.metal", "k.metal"],
        "buffers": {"a": np.ones(4, np.float32)},
        "command_buffers": [{"encoders": [{"compute": "work", "dispatches": [dispatch]}]}],
    }
    scenario = load_scenario(mapping)
    loaded = scenario.command_buffers[0].encoders[0].commands[0]
    assert (loaded.threads, loaded.threadgroup, loaded.bindings[0].target.value) == (
        (4, 2, 1),
        (4, 1, 1),
        (1, 1),
    )
    assert scenario.buffers[0].contents.array.tolist() == [1, 1, 1, 1]
    assert len(scenario.shaders.files) == 1
    assert (
        str(refusal(mapping | {"frame": 2})) == "scenario: frame: unknown key 'frame'; did you mean 'frames'?"
    )


def test_finding_a_scenario(write, refusal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write()
    (tmp_path / "saxpy").mkdir()
    assert load_scenario("saxpy").params["n"] == 64 * 2**20
    assert [load_scenario(name).name for name in example_names()] == example_names()
    assert refusal("matmul_tiled").nearest == "matmul-tiled"
    assert refusal("s.yml").nearest == "s.yaml"
    (tmp_path / "empty.yaml").touch()
    assert str(refusal("empty.yaml")) == "empty.yaml: the file is empty"
    assert "this is a shader" in str(refusal("k.metal"))
    assert "cannot be read" in str(refusal(tmp_path))
