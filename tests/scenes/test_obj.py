import pytest

from scenarios.errors import ScenarioError
from scenarios.scenes.obj import load_obj
from tests.scenes.builders import png

CORNERS = "v 0 0 0\nv 1 0 0\nv 1 1 0\n"


def load(folder, text):
    (folder / "model.obj").write_text(text)
    return load_obj(folder / "model.obj")


def test_polygons_share_equal_corners(tmp_path):
    text = f"{CORNERS}v 0 1 0\r\nvt 0.5 0.25\nvt 1 1\nvn 0 0 1\n"
    text += "f 1/1/1 2/1/1 \\\n 3/1/1 4/1/1 # a square\nf 1/2/1 2/1/1 -1/1/1"
    (placement,) = load(tmp_path, text).placements
    geometry = placement.geometry
    assert geometry.indices.tolist() == [0, 1, 2, 0, 2, 3, 4, 1, 3]
    assert geometry.attributes["texcoord"].tolist() == [[0.5, 0.75]] * 4 + [[1, 0]]
    assert geometry.attributes["normal"].tolist() == [[0, 0, 1]] * 5


def test_negative_indices_count_from_their_own_line(tmp_path):
    (placement,) = load(tmp_path, f"{CORNERS}f -3 -2 -1\nv 5 5 5\nf -3 -2 -1").placements
    assert placement.geometry.indices.tolist() == [0, 1, 2, 1, 2, 3]


def test_materials(tmp_path):
    (tmp_path / "old wood.png").write_bytes(png([[[9, 8, 7]]]))
    (tmp_path / "my set.mtl").write_text(
        "newmtl glass\nd 0.5\nKd 0 1 0\nnewmtl wood\nmap_Kd -bm 2 old wood.png\n"
    )
    faces = "usemtl wood\nf 1 2 3\nusemtl glass\nf 3 2 1\nusemtl wood\nf 2 3 1\n"
    wood, glass = load(tmp_path, f"mtllib my set.mtl\n{CORNERS}{faces}").placements
    assert wood.geometry.indices.tolist() == [0, 1, 2, 1, 2, 0]
    assert wood.material.textures["base_color"].image.pixels.tolist() == [[[9, 8, 7, 255]]]
    assert (glass.material.base_color, glass.material.alpha_mode) == ((0, 1, 0, 0.5), "blend")


def test_what_is_left_out_gets_a_warning(tmp_path):
    warnings = load(tmp_path, f"mtllib lost.mtl\n{CORNERS}f 1 2 3\nl 1 2").warnings
    assert [warning.partition("model.obj: ")[2] for warning in warnings] == [
        "lost.mtl is missing, so its materials are plain",
        "its lines are not drawn",
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("v 1 x 0", ":4: expected 3 or more numbers, not '1 x 0'"),
        ("v 1 nan 0", ":4: expected 3 or more numbers"),
        ("f 1 2 4", ":4: a face uses vertex 4, but 3 come before it"),
        ("f 1//1 2//1 3//1", ":4: a face uses normal 1, but 0 come"),
        ("f 1 2", ":4: a face needs three corners"),
        ("f 1 2 a", ":4: 'a' is not a face's corner"),
        ("", ": it has no faces"),
    ],
)
def test_damage_is_named(tmp_path, line, message):
    with pytest.raises(ScenarioError, match=f"model.obj{message}"):
        load(tmp_path, CORNERS + line)


def test_a_comment_that_ends_in_a_backslash_hides_nothing(tmp_path):
    (placement,) = load(tmp_path, f"# from C:\\models\\\n{CORNERS}f 1 2 3").placements
    assert placement.geometry.indices.tolist() == [0, 1, 2]


def test_names_may_hold_a_hash_sign(tmp_path):
    (tmp_path / "a.mtl").write_text("newmtl Material #25\nKd 1 0 0 #1\nnewmtl Material #26 # green\nKd 0 1 0")
    faces = "usemtl Material #25 # red\nf 1 2 3 #7\nusemtl Material #26\nf 3 2 1\nusemtl lost\nf 1 2 3"
    scene = load(tmp_path, f"mtllib a.mtl\n{CORNERS}{faces}")
    assert [each.material.base_color[:3] for each in scene.placements] == [(1, 0, 0), (0, 1, 0), (1, 1, 1)]
    assert scene.warnings[0].endswith("no MTL file has the material 'lost'; a plain one is used")


def test_numbers_as_exporters_write_them(tmp_path):
    text = "V\t+1. -.5 1E1 1\n  v 0 0 0 0.5 0.25 0\nv 1 1 1\nvt 0.5\nvt 1 0.25 0\nf +1/1 2/2/ 3"
    attributes = load(tmp_path, text).placements[0].geometry.attributes
    assert attributes["position"][0].tolist() == [1, -0.5, 10]
    assert attributes["color"][:2].tolist() == [[1, 1, 1, 1], [0.5, 0.25, 0, 1]]
    assert attributes["texcoord"].tolist() == [[0.5, 1], [1, 0.75], [0, 1]]


def test_a_model_is_a_data_file_with_its_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("TILESIM_MAX_DATA_FILE_MIB", "1")
    with pytest.raises(ScenarioError, match=r"model\.obj cannot be used: more than 1 MiB"):
        load(tmp_path, "#" * 2**20 + f"\n{CORNERS}f 1 2 3")
