"""Importing pictures with their masks and outlines: what the outlines are taken for, and what is kept or refused."""

import json
import shutil

import numpy as np
import pytest
import shapely
from PIL import Image
from roifile import ROI_TYPE

from meibodesk.formats.pictures.images import read_stored_pixels
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.geometry.raster import rasterise
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.study.folder import Study
from meibodesk.workflows.importing.outlines import survey
from meibodesk.workflows.importing.request import Import
from tests.support.foreign_files import dicom_of, roi_bytes, save_dicom, save_labelme, save_roi_set
from tests.support.lab import (
    CLINICIAN,
    EYELID,
    FIRST,
    SIZE,
    STRIPS,
    editor_of,
    every_case,
    finish,
    rows_of,
    save,
    without_gland,
)
from tests.support.outlined_lids import LINE, drawn, lid, outlines, same

EXIF_ORIENTATION_TAG = 0x0112


def ghost_marks(study):
    return [gland.ghost for gland in drawn(study)["lid"].glands]


@pytest.mark.parametrize("vertices_in_memory", [0, 10**6], ids=["read again", "kept in memory"])
def test_several_files_merge_and_what_is_not_used_is_listed(cli, study, tmp_path, monkeypatch, vertices_in_memory):
    monkeypatch.setattr(survey, "MAX_VERTICES_IN_MEMORY", vertices_in_memory)
    folder = tmp_path / "in"
    lid(folder)
    outside = shapely.box(900, 0, 910, 90)
    named = {"Gland 4": STRIPS[0], "0115-0140": STRIPS[1], "margin": LINE, "stye": STRIPS[4], "gland 9": outside}
    save_roi_set(folder / "lid.zip", named)
    save_roi_set(folder / "lid_ghosts.zip", STRIPS[1:3])
    (folder / "lid_eyelid.roi").write_bytes(roi_bytes(EYELID))
    save_roi_set(folder / "lid_OS.zip", STRIPS)

    status, _, messages = cli("import", study.folder, folder)
    without_image, unused, _summary = messages
    assert status == 0
    assert "lid_OS.zip: 1 set of outlines not imported" in without_image
    assert unused.endswith("a line 'margin'; the unknown label 'stye'; 'gland 9', which lies outside the image")

    annotation = drawn(study)["lid"]
    assert outlines(annotation) == same(STRIPS[:3])
    assert outlines(annotation, Layer.EYELID) == same([EYELID])
    assert annotation.undrawn == ["atrophy"]
    assert [(gland.number, gland.ghost) for gland in annotation.glands] == [(4, False), (1, True), (2, True)]


def test_labels_are_mapped_and_a_preview_changes_nothing(cli, tmp_path):
    folder = tmp_path / "in"
    study_folder = tmp_path / "new study"
    shapes = [("class 1", EYELID), ("class 2", STRIPS[0]), ("Weak", STRIPS[1]), ("MG", STRIPS[2])]
    save_labelme(folder / "lid.json", shapes, imagePath="old name.png")
    label_options = ["--label", "Class_1=eyelid", "--label", "weak=Ghost"]

    status, _, messages = cli("import", study_folder, lid(folder), *label_options, "--preview")
    assert status == 0
    assert not study_folder.exists()
    assert messages[0].endswith("unknown label 'class 2'")
    assert messages[1:5] == [
        "Label 'class 1': 1 eyelid",
        "Label 'class 2': 1 skip",
        "Label 'weak': 1 ghost",
        "Label 'mg': 1 gland",
    ]

    status, _, _ = cli("import", study_folder, folder, "--label", "weak=faint")
    assert status == 2
    cli("import", study_folder, folder, *label_options)
    with Study.open(study_folder) as study:
        assert ghost_marks(study) == [True, False]


def test_a_calibrated_overlay_gives_imagejs_areas_and_scale(cli, data, study, tmp_path):
    source = data / "formats" / "imagej" / "written-by-imagej"
    folder = tmp_path / "in"
    folder.mkdir()
    shutil.copy(source / "overlay-16bit-calibrated.tif", folder / "lid.tif")
    shutil.copy(source / "RoiSet.zip", folder / "lid.zip")
    status, _, _ = cli("import", study.folder, folder)
    assert status == 0

    (case,) = every_case(study)
    areas = [rasterise([gland.outline], case.size).sum() for gland in drawn(study)["lid"].glands]
    measured_by_imagej = json.loads((source / "expected.json").read_text())["rois"].values()
    assert areas == [roi["measured_pixels"] for roi in measured_by_imagej if "measured_pixels" in roi]
    assert case.details.mm_per_pixel == 0.025


def test_ghost_marks_by_number_or_name_now_or_later(cli, study, tmp_path):
    save_roi_set(tmp_path / "lid.zip", [EYELID, *STRIPS[:3]])
    table = tmp_path / "ghosts.csv"
    table.write_text("File;ROI;Ghost\nlid.png;0115-0140;yes\nlid;1;normal\nlid;8;1\n")
    _, _, messages = cli("import", study.folder, lid(tmp_path), "--gland-table", table)
    assert "line 4 (lid, 8)" in messages[0]
    assert ghost_marks(study) == [False, True, None]

    table.write_text("image,gland,ghost\nlid,3,1")
    status, _, _ = cli("import", study.folder, "--gland-table", table)
    assert status == 0
    assert ghost_marks(study) == [False, True, True]

    table.write_text("image,gland,ghost\nlid,2,0")  # contradicts the first table
    status, _, _ = cli("import", study.folder, "--gland-table", table)
    assert status == 1
    assert ghost_marks(study) == [False, True, True]


def test_a_later_file_adds_glands_but_replaces_none(cli, study, tmp_path):
    folder = tmp_path / "in"
    save_roi_set(folder / "lid.zip", STRIPS[:2])
    cli("import", study.folder, lid(folder))

    further_glands = save_roi_set(tmp_path / "lid_RoiSet.zip", STRIPS[2:4])
    status, _, _ = cli("import", study.folder, further_glands)
    assert status == 0
    first_file_changed = save_roi_set(tmp_path / "lid.zip", STRIPS[4:])
    status, _, _ = cli("import", study.folder, first_file_changed)
    assert status == 1
    assert [gland.number for gland in drawn(study)["lid"].glands] == [1, 2, 3, 4]

    editor = editor_of(study, FIRST)
    editor.apply("Delete", without_gland(editor.annotation))
    _, _, messages = cli("import", study.folder, folder)
    assert "a person's work" in messages[0]
    assert outlines(drawn(study)["lid"]) == same(STRIPS[1:4])


def test_a_clinician_imports_the_picture_without_its_outlines(study, tmp_path):
    save_roi_set(tmp_path / "lid.zip", STRIPS)
    finish(study, Import([lid(tmp_path)], CLINICIAN))
    assert drawn(study) == {"lid": Annotation()}


def test_strays_are_passed_over_and_damaged_outlines_are_named(cli, study, tmp_path):
    strays = {
        "Thumbs.db": b"x",
        "notes.json": b"{oops",
        "backup.zip": b"PK",
        "a.xml.bak": b"<",
        "README": b"",
        "._a.zip": b"x",
    }
    damaged = {
        "a.zip": save_roi_set(tmp_path / "whole.zip", STRIPS).read_bytes()[:300],
        "b.roi": roi_bytes(EYELID, kind=ROI_TYPE.POLYGON)[:70],
        "c.json": b'{"shapes": [{"label": "gland"}]}',
        "d.json": b"",
        "export.xml": b"<annotations><image>",
    }
    folder = tmp_path / "in"
    for stem in "abcd":
        lid(folder, f"{stem}.png")
    for name, content in (strays | damaged).items():
        (folder / name).write_bytes(content)

    status, _, messages = cli("import", study.folder, folder)
    assert status == 1
    assert [message.split(": ")[0] for message in messages] == [str(folder / name) for name in damaged]
    assert "shapes.0.points" in messages[2]
    assert len(every_case(study)) == 4


def test_one_picture_saved_in_every_way_gives_the_same_outlines(cli, tmp_path):
    folder = tmp_path / "él 眼睑"
    pixels = generate_lid(9001).pixels
    deep_pixels = pixels.astype(np.uint16)
    save(folder / "8.png", pixels)
    save(folder / "16.png", deep_pixels * 257)
    save(folder / "12.tif", deep_pixels * 16)
    Image.fromarray(pixels).convert("RGB").quantize(256).save(folder / "palette.png")
    Image.fromarray(pixels).convert("RGBA").save(folder / "alpha.png")
    exif = Image.Exif()
    exif[EXIF_ORIENTATION_TAG] = 6  # a quarter turn clockwise
    Image.fromarray(np.rot90(pixels)).save(folder / "turned.jpg", exif=exif, quality=98)
    save_dicom(folder / "inverted.dcm", dicom_of(4095 - deep_pixels * 16, "MONOCHROME1", 12, Laterality="L"))

    out = tmp_path / "out"
    status, _, _ = cli("analyze", folder, "--out", out)
    assert status == 0
    rows = rows_of(out / "images.csv")
    assert [row["eye"] for row in rows] == ["", "", "", "", "OS", "", ""]
    for layer in ("eyelid", "glands"):
        expected = read_stored_pixels(out / layer / "8.png").values > 0
        for stem in (row["stem"] for row in rows):
            mask = read_stored_pixels(out / layer / f"{stem}.png").values > 0
            tolerance = 0.06 if stem == "turned" else 0.001  # a JPEG's noise can move the crop by a pixel
            assert np.count_nonzero(mask != expected) < tolerance * expected.sum(), (layer, stem)


def soft_mask(shapes):
    """Returns a mask as MGD-1K has them, with a grey rim around each shape."""
    inside = rasterise(shapes, SIZE) * 255
    rim = rasterise([shape.buffer(1) for shape in shapes], SIZE) * 90
    return np.maximum(inside, rim).astype(np.uint8)


@pytest.mark.parametrize("named_subfolder", ["", "Expore MGD1k Dataset"])
def test_mgd1k_imports_as_it_is_published(cli, study, tmp_path, named_subfolder):
    download = tmp_path / "MGD1k"
    root = download / "Expore MGD1k Dataset"  # the misspellings are the data set's own
    stems = ["DMI_OD_UPPER_REFLECTED_IR_77", "DMI_OS_LOWER_REFLECTED_IR_123"]
    for stem in stems:
        lid(root / "Original Images", f"{stem}.JPG")
        save(root / "Eyelid Lebels" / f"{stem}.png", soft_mask([EYELID]))
        save(root / "Meibomian Gland Labels" / f"{stem}.png", soft_mask(STRIPS))
    lid(download, "figure.png")
    (root / "Graded Meiboscore").mkdir()
    (root / "Graded Meiboscore" / "Images with Meiboscore.csv").write_text(f"{stems[0]}.png,2\n{stems[1]}.png,0\n")

    status, _, messages = cli("import", study.folder, download / named_subfolder, "--approve")
    assert status == 0
    assert messages == [
        "Added 2 images to study, and read outlines for 2 images. Pre-drawing adds what is missing, such as atrophy."
    ]
    all_details = [case.details for case in every_case(study)]
    assert [(details.subject, details.eye, details.lid, details.clinician_grade) for details in all_details] == [
        ("77", "OD", "upper", 2),
        ("123", "OS", "lower", 0),
    ]
    for annotation in drawn(study).values():
        assert annotation.eyelid.area == EYELID.area
        assert outlines(annotation) == same(STRIPS)
        assert not annotation.layers[Layer.GLANDS].separated
    assert {case.status for case in every_case(study)} == {"approved"}
