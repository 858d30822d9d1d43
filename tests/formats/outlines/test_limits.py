"""Files of outlines that are too large, too deep or too tangled are refused."""

import json
import zipfile

import numpy as np
import pytest

from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.formats import containers
from meibodesk.formats.outlines import coco, cvat, imagej, labelme
from meibodesk.formats.outlines.areas import enclosed_area


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{"shapes": ' + b"[" * 33 + b"]" * 33 + b"}", "32 levels"),
        ("a.json", ("[" * 99).encode("utf-16"), "32 levels"),
        ("a.json", b"[" + b"[]," * 5_000_001, "5,000,000 lists"),
        ("a.xml", b"<annotations>" + b"<a>" * 40, "32 levels"),
        ("a.xml", b'<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "entities"),
    ],
    ids=range(5),
)
def test_json_and_xml_past_a_limit_are_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    reader = labelme if name.endswith("json") else cvat
    with pytest.raises(FileError, match=f"{name}: .*{cause}"):
        reader.read(tmp_path / name)


@pytest.mark.parametrize(
    ("reader", "name", "megabytes"), [(coco, "a.json", 200), (cvat, "a.xml", 100), (imagej, "a.zip", 50)]
)
def test_a_file_past_its_size_is_refused_unread(tmp_path, reader, name, megabytes):
    with (tmp_path / name).open("wb") as file:
        file.truncate(megabytes * 10**6 + 1)
    with pytest.raises(FileError, match=f"limit of {megabytes} MB"):
        reader.read(tmp_path / name)


@pytest.mark.parametrize(("files", "size", "cause"), [(5001, 1, "5,000 files"), (1, 50_000_001, "unpacks to over")])
def test_an_archive_past_a_limit_is_refused(tmp_path, files, size, cause):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(files):
            archive.writestr(f"{number}.roi", bytes(size))
    with pytest.raises(FileError, match=cause):
        imagej.read(tmp_path / "a.zip")


def test_too_many_outlines_for_one_image_are_refused_before_any_is_made(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"shapes": [{}] * 5001, "annotations": [{"image_id": 1}] * 5001}))
    (tmp_path / "a.xml").write_text(f"<annotations><image>{'<box/>' * 5001}</image></annotations>")
    for reader, name in ((labelme, "a.json"), (coco, "a.json"), (cvat, "a.xml")):
        with pytest.raises(MeiboDeskError, match="5,000 outlines"):
            reader.read(tmp_path / name)


def test_brackets_in_text_are_not_nesting(tmp_path):
    # The text is long enough to span many of the chunks in which a file is scanned.
    value = {"counts": '\\"[' * 500_000 + "\\", "more": [["{" * 99]]}
    (tmp_path / "a.json").write_text(json.dumps(value))
    assert containers.load_json(tmp_path / "a.json") == value


@pytest.mark.parametrize(("vertices", "cause"), [(50_000, "crosses itself"), (100_001, "100,000 vertices")])
def test_an_endless_scribble_is_refused(vertices, cause):
    with pytest.raises(MeiboDeskError, match=cause):
        enclosed_area([np.random.default_rng(0).uniform(0, 500, (vertices, 2))])
