"""Files that are not imported: the parts of scans, and those of kinds that cannot be read."""

import zipfile

import pytest

from tests.support.lab import every_case
from tests.support.outlined_lids import lid

TETRAHEDRON = "v 0 0 0\nv 60 0 0\nv 30 45 0\nv 30 20 15\nf 1 2 3\nf 1 2 4\nf 2 3 4\nf 1 3 4\n"
TEXTURED_PLY = (
    "ply\nformat ascii 1.0\ncomment TextureFile lower.png\nelement vertex 2\n"
    "property float x\nproperty float y\nproperty float z\nend_header\n0 0 0\n60 40 9\n"
)
HPS = '<HPS version="1.1"><Packed_geometry/></HPS>'


@pytest.mark.parametrize("by_file", [False, True], ids=["folder", "each file"])
def test_textures_are_not_lids(cli, study, tmp_path, by_file):
    folder = tmp_path / "in"
    for name in ("lid.png", "lower.png", "maps/gum colour.jpg", "normals.png"):
        lid(folder, name)
    (folder / "upper.obj").write_text(f"mtllib m.mtl\n{TETRAHEDRON}")
    (folder / "m.mtl").write_bytes(b"newmtl a\r\tmap_Kd -s 1 1 1 maps\\Gum Colour.JPG\rbump C:\\Scans\\normals.png\r")
    (folder / "lower.ply").write_text(TEXTURED_PLY)
    paths = sorted(folder.rglob("*.*")) if by_file else [folder]
    status, _, messages = cli("import", study.folder, *paths)
    assert status == 0
    assert [case.name for case in every_case(study)] == ["lid.png", "lower.ply", "upper.obj"]
    assert sum("a scan's texture" in message for message in messages) == 3


def test_what_looks_like_a_scan_or_outlines_is_named(cli, study, tmp_path):
    advice_and_content = {
        "upper.dcm": ("as STL", HPS),
        "case.dxd": ("as STL", "x"),
        "via.json": ("GeoJSON", '{"a.png": {"regions": []}}'),
        "voc.xml": ("GeoJSON", "<annotation><bndbox/></annotation>"),
        "lid.txt": ("GeoJSON", "0 0.1 0.2 0.3 0.4 0.5 0.6\n"),
        "lid.qpdata": ("GeoJSON", "x"),
        "other.heic": ("as PNG", "x"),
    }
    folder = lid(tmp_path / "in").parent
    for name, (_, content) in advice_and_content.items():
        (folder / name).write_text(content)
    (folder / "notes.txt").write_text("3 lids")
    with zipfile.ZipFile(folder / "order.zip", "w") as archive:
        archive.writestr("upper.STL", "")

    status, _, (*messages, _summary) = cli("import", study.folder, folder)
    said = dict(message.removeprefix(str(folder))[1:].split(": ", 1) for message in messages)
    assert status == 0
    assert "unpack it" in said.pop("order.zip")
    assert said.keys() == advice_and_content.keys()
    assert all(advice in said[name] for name, (advice, _) in advice_and_content.items())
    status, _, (message,) = cli("import", study.folder, folder / "upper.dcm")
    assert status == 1
    assert "as STL" in message
