"""Reading scans of every format, sound and damaged, and the labels that come with them."""

import json
import struct

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meibodesk.errors import FileError
from meibodesk.formats.scans import obj, pcd, ply, stl, xyz
from meibodesk.formats.scans.files import Units, likely_units, read_labels, read_scan
from meibodesk.jaws.scan import Scan
from meibodesk.jaws.views import PALETTE
from tests.support.synthetic_jaws import made_jaw, save_scan

POINTS = [[0, 0, 1.5], [2, 0, -1], [2, 3, 0], [0, 3, 0], [-4, 1, 0.25]]
FACES = [[0, 1, 2], [0, 2, 3], [0, 3, 4]]
SCAN = Scan(np.array(POINTS, np.float32), np.array(FACES, np.int32))
LABELS = np.array([0, 11, 11, 21, 0], np.uint8)
ROWS = "".join(f"{x} {y} {z}\n" for x, y, z in POINTS)
DECODERS = {"ply": ply.decode, "stl": stl.decode, "obj": obj.decode, "pcd": pcd.decode, "xyz": xyz.decode}


def ply_header(encoding):
    """Returns the header for two labelled faces: a quadrilateral, which is the first two of `FACES`, and a triangle."""
    lines = [
        "ply",
        f"format {encoding} 1.0",
        "element vertex 5",
        "property float x",
        "property float y",
        "property float z",
        "element face 2",
        "property list uchar int vertex_indices",
        "property uchar label",
        "end_header",
    ]
    return "\n".join(lines).encode() + b"\n"


def big_endian_ply():
    quadrilateral = struct.pack(">B4iB", 4, 0, 1, 2, 3, 11)
    triangle = struct.pack(">B3iB", 3, 0, 3, 4, 0)
    return ply_header("binary_big_endian") + SCAN.vertices.astype(">f4").tobytes() + quadrilateral + triangle


def text_stl():
    lines = ["SOLID a"]
    for face in FACES:
        lines += ["facet normal 0 0 0", "outer loop"]
        lines += ["vertex {} {} {}".format(*POINTS[corner]) for corner in face]
        lines += ["endloop", "endfacet"]
    lines.append("endsolid a")
    return "\n".join(lines).encode() + b"\n"


def obj_with_textures_and_negative_indices():
    vertices = "".join(f"v {x} {y} {z}\r\n" for x, y, z in POINTS)
    return f"{vertices}f 1/1 2/2 3/3 4/4 # a\nf -5 -2 -1".encode()


def pcd_header(encoding):
    fields = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
    return f"VERSION .7\n{fields}WIDTH 5\nHEIGHT 1\nPOINTS 5\nDATA {encoding}\n".encode()


def compressed_pcd():
    field_by_field = SCAN.vertices.T.tobytes()
    packed = imagecodecs.lzf_encode(field_by_field, out=200)
    return pcd_header("binary_compressed") + struct.pack("<II", len(packed), len(field_by_field)) + packed


MESHES = {
    "text.ply": ply_header("ascii") + f"{ROWS}4 0 1 2 3 11\n3 0 3 4 0\n".encode(),
    "big.PLY": big_endian_ply(),
    "own.ply": ply.encode(SCAN, PALETTE[LABELS], LABELS),
    "binary.stl": b"solid" + stl.encode(SCAN)[5:],  # with a title that starts as a text file does
    "text.stl": text_stl(),
    "back.obj": obj_with_textures_and_negative_indices(),
}
CLOUDS = {
    "text.pcd": pcd_header("ascii") + ROWS.encode(),
    "binary.pcd": pcd_header("binary") + SCAN.vertices.tobytes(),
    "packed.pcd": compressed_pcd(),
    "plain.xyz": ROWS.encode(),
    "commas.xyz": ("Scan of 2025\nX,Y,Z\n" + ROWS.replace(" ", ",").replace("\n", ",255\n\n")).encode(),
    "german.xyz": ROWS.replace(" ", ";").replace(".", ",").replace("\n", "\r\n").encode("utf-16"),
    "turned.xyz": ("//Z X Y\n" + "".join(f"{z} {x} {y}\n" for x, y, z in POINTS)).encode(),
    "spaced.xyz": ROWS.replace(" ", ", ").encode("utf-8-sig"),
    "tabs.xyz": ROWS.replace(" ", "\t").replace(".", ",").encode(),
}
FILES = MESHES | CLOUDS


TRIANGLE_PLY = (
    b"ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
    b"element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
)


def read(folder, name, content):
    (folder / name).write_bytes(content)
    return read_scan(folder / name)


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_vertices_in_the_files_order(tmp_path, name):
    scan = read(tmp_path, name, FILES[name]).scan
    assert scan.vertices.tolist() == POINTS
    assert scan.faces.tolist() == (FACES if name in MESHES else [])


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith(("xyz", "obj"))])
def test_a_file_that_counts_its_contents_is_refused_wherever_it_is_cut(tmp_path, name):
    content = FILES[name]
    for length in range(0, len(content) - 6, 3):
        with pytest.raises(FileError, match=name):
            read(tmp_path, name, content[:length])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 4", "not among its 3"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2", "fewer than three corners"),
        ("a.obj", b"v 0 0 0\nv 1 0", "line 2"),
        ("a.obj", b"v 0 0 0\nv 1 nan 0", "vertex 2 has a coordinate that is not a number"),
        ("a.obj", b"\x89PNG", "the scan is empty"),
        ("a.xyz", b"1 2 3\n4 5", "does not begin with three numbers"),
        ("a.xyz", b"nan 2 3\n4 5 6", "first point does not have three numbers"),
        ("a.ply", MESHES["text.ply"] + b"3 0 1 2 0\n", "more than its header counts"),
        ("a.ply", MESHES["text.ply"].replace(b"vertex 5", b"vertex 999999999"), "the limit is 6,000,000"),
        ("a.ply", MESHES["text.ply"].replace(b"end_header", b"element face 0\nend_header"), "declares face twice"),
        ("a.ply", TRIANGLE_PLY.replace(b"float z", b"float z\nproperty float X"), "declares x twice"),
        ("a.ply", TRIANGLE_PLY.replace(b"3 0 1 2", b"3.7 0 1 2"), "impossible length"),
        ("a.stl", MESHES["binary.stl"] + bytes(50), "more than the 3 faces"),
        ("a.stl", b"", "the file is empty"),
    ],
)
def test_a_fault_is_named(tmp_path, name, content, cause):
    with pytest.raises(FileError, match=cause):
        read(tmp_path, name, content)


@pytest.mark.parametrize("name", FILES)
@given(changes=st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_file_is_refused_or_is_a_sound_scan(name, changes):
    content = bytearray(FILES[name])
    for place, value in changes:
        content[place % len(content)] = value
    decode = DECODERS[name[-3:].lower()]
    try:
        scan = decode(bytes(content)).scan
    except ValueError:
        return  # refused, as it may be; any other error fails the test
    assert np.isfinite(scan.vertices).all()
    assert scan.faces.max(initial=0) < len(scan.vertices)


def test_files_of_other_programs_are_read(data):
    scans = {
        path.name: read_scan(path).scan
        for path in data.glob("formats/*/*")
        if path.suffix.lower() in (".ply", ".stl", ".obj") and "_empty_" not in path.name
    }
    sizes = {name: (len(scan.vertices), len(scan.faces)) for name, scan in scans.items()}
    for cube in ("trimesh-unit_cube.STL", "trimesh-negative_indices.obj", "assimp-cube.ply"):
        assert sizes[cube] == (8, 12)
    assert sizes["trimesh-points_ascii_with_lists.ply"] == (5, 0)
    little = scans["happly-platonic_shelf.ply"]
    big = scans["happly-platonic_shelf_big_endian.ply"]
    assert np.array_equal(little.vertices[little.faces], big.vertices[big.faces])


@pytest.mark.parametrize(("name", "labels"), [("own.ply", LABELS.tolist()), ("text.ply", [0, 11, 11, 0, 0])])
def test_labels_come_from_a_plys_vertices_or_faces(tmp_path, name, labels):
    contents = read(tmp_path, name, MESHES[name])
    assert read_labels(tmp_path / name, contents).labels(5).tolist() == labels


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"labels": [0, 11]}, "2 labels for 5 vertices"),
        ({"labels": [0, 0, 0, 0, 19]}, "19 is neither"),
        ({"labels": [0, 0, 0, 11, 41]}, "both the upper and the lower"),
        ({"labels": [0, 0, 0, 0, 11], "jaw": "Lower"}, "both the upper and the lower"),
        ({"labels": [0, 0, 0, 0, None]}, "not all numbers"),
    ],
)
def test_labels_that_do_not_fit_their_scan_are_refused(tmp_path, document, cause):
    path = save_scan(tmp_path / "a.ply", SCAN)
    path.with_suffix(".json").write_text(json.dumps(document))
    with pytest.raises(FileError, match=f"a.json.*{cause}"):
        read_labels(path, read_scan(path))


@pytest.mark.parametrize("units", Units)
def test_a_jaws_size_tells_its_units(units):
    scan, _ = made_jaw()
    assert likely_units(scan.scaled(1 / units.millimetres)) is units


def test_a_comment_does_not_end_the_header_of_a_ply(tmp_path):
    content = TRIANGLE_PLY.replace(b"element vertex", b"comment the rows follow end_header\nelement vertex")
    assert read(tmp_path, "a.ply", content).scan.faces.tolist() == [[0, 1, 2]]


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n", b"\r\r\n"])
@pytest.mark.parametrize("name", ["text.ply", "text.stl", "back.obj", "text.pcd", "commas.xyz"])
def test_any_line_ends_give_the_same_scan(tmp_path, name, line_end):
    text = FILES[name].replace(b"\r\n", b"\n")
    if name == "back.obj":
        text = b"# a comment\n" + text.replace(b"3/3 ", b"3/3 \\\n")
    scan = read(tmp_path, name, text.replace(b"\n", line_end) + b"\n").scan  # an editor has added the last
    assert scan.vertices.tolist() == POINTS
    assert scan.faces.tolist() == (FACES if name in MESHES else [])


@pytest.mark.parametrize("line_end", [b"\n", b"\r", b"\r\n"])
def test_binary_data_may_begin_with_a_line_feed(tmp_path, line_end):
    vertices = SCAN.vertices.copy()
    vertices[0, 0] = struct.unpack("<f", b"\n\0\x80?")[0]
    content = pcd_header("binary").replace(b"\n", line_end) + vertices.tobytes()
    assert np.array_equal(read(tmp_path, "a.pcd", content).scan.vertices, vertices)


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_an_organised_cloud_loses_its_empty_points_and_their_labels(tmp_path, encoding):
    points = np.insert(SCAN.vertices, [0, 2, 2], np.nan, axis=0)
    header = pcd_header(encoding).replace(b"5\nHEIGHT 1\nPOINTS 5", b"4\nHEIGHT 2\nPOINTS 8")
    text = "".join(f"{x} {y} {z}\n" for x, y, z in points)
    contents = read(tmp_path, "a.pcd", header + (text.encode() if encoding == "ascii" else points.tobytes()))
    assert contents.scan.vertices.tolist() == POINTS
    assert contents.notes == ["3 of its 8 points are empty (NaN), and left out"]
    (tmp_path / "a.json").write_text(json.dumps({"labels": np.insert(LABELS, [0, 2, 2], 12).tolist()}))
    assert np.array_equal(read_labels(tmp_path / "a.pcd", contents).labels(5), LABELS)
