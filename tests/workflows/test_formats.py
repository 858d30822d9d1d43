import base64
import json
import shutil

import numpy as np
import pytest
import shapely
import tifffile
from PIL import Image
from pycocotools.coco import COCO
from roifile import ROI_TYPE

from meibodesk.formats.images import encode, read_picture, read_samples
from meibodesk.formats.outlines import imagej
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Extent, Shape, Tracing
from meibodesk.lids.generated import generate_lid
from meibodesk.lids.raster import rasterise, trace
from meibodesk.study import revisions
from meibodesk.study.folder import Study
from meibodesk.workflows.outlines import survey
from meibodesk.workflows.requests import Import
from tests.lab import (
    CLINICIAN,
    EYELID,
    FIRST,
    MODEL,
    SIZE,
    STRIPS,
    add_case,
    editor_of,
    every_case,
    finish,
    lid_of,
    picture_of,
    rows_of,
    save,
    without_gland,
)
from tests.other_programs import dicom_of, roi_bytes, save_dicom, save_labelme, save_roi_set

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
ATROPHY = shapely.box(20, 170, 380, 220)
LINE = shapely.LineString([(5, 5), (50, 50)])
SLANTED = shapely.Polygon([(30.3, 40.1), (42.7, 38.6), (61.2, 190.9), (50.4, 193.3)])
HOLED = STRIPS[1] - shapely.Point(140, 80).buffer(4) - shapely.box(137, 120, 143, 130)
AWKWARD = [SLANTED, HOLED, STRIPS[2] - shapely.box(0, 90.5, 400, 99), shapely.box(195, 150, 230, 260)]
FORMATS = ["imagej", "labelme", "coco"]


def drawn(study):
    """By stem."""
    with study.reading() as db:
        return {case.stem: revisions.annotation_at(db, case.current_id) for case in every_case(study)}


def outlines(annotation, layer=Layer.GLANDS):
    return [shape.outline.normalize() for shape in annotation.shapes(layer)]


def same(polygons):
    return [polygon.normalize() for polygon in polygons]


def lid(folder, name="lid.png"):
    pixels = picture_of()
    pixels[0, :100] = np.frombuffer(bytes(folder / name).rjust(100)[-100:], np.uint8)  # no two are alike
    return save(folder / name, pixels)


def awkward_lid(extent=Extent.WHOLE):
    """A ghost with holes, a gland in two parts, one that overlaps it and leaves the picture, and no atrophy."""
    glands = (Shape(one, MODEL, number, ghost=one is HOLED) for number, one in zip((2, 3, 7, 12), AWKWARD, strict=True))
    annotation = lid_of().with_layer(Layer.GLANDS, Tracing(MODEL, tuple(glands), extent))
    return annotation.with_layer(Layer.UNREADABLE, Tracing.of(shapely.box(300, 30, 340, 60), MODEL))


def facts(annotation):
    return {
        layer: (
            (tracing.extent, tracing.region and tracing.region.area, tracing.separated),
            [(s.number, s.ghost, rasterise([s.outline], SIZE).tobytes()) for s in tracing.shapes],
        )
        for layer, tracing in annotation.layers.items()
    }


@pytest.mark.parametrize("name", FORMATS)
def test_export_then_import_gives_the_same_lids(cli, study, tmp_path, name):
    pieces = Tracing(MODEL, (Shape(STRIPS[0], MODEL),), Extent.REGION, shapely.box(0, 0, 200, 240), separated=False)
    add_case(study, awkward_lid(Extent.CENTRAL), name="眼睑 é.png")
    add_case(study, Annotation({Layer.GLANDS: pieces}), name="眼睑 é.bmp")
    add_case(study, lid_of([], atrophy=ATROPHY))
    finish(study, Import([lid(tmp_path, "undrawn.png")], FIRST))
    for _ in range(2):
        assert cli("export", study.folder, "--format", name, "--out", out := tmp_path / "out", "--with-images")[0] == 0
    assert cli("import", tmp_path / "again", out)[::2] == (
        0,
        ["Added 4 images to again, and read outlines for 3 images."],
    )
    with Study.open(tmp_path / "again") as again:
        assert {stem: facts(one) for stem, one in drawn(again).items()} == {
            stem: facts(one) for stem, one in drawn(study).items()
        }
    assert [row["glands_origin"] for row in rows_of(out / "images.csv")] == ["model"] * 3 + [""]


@pytest.mark.parametrize("name", FORMATS)
def test_an_export_comes_back_into_its_own_study_and_is_never_written_over_once_edited(cli, study, tmp_path, name):
    add_case(study, lid_of(STRIPS[:1]), name="lid.png")
    add_case(study, lid_of(STRIPS[1:]), name="lid.bmp")
    cli("export", study.folder, "--format", name, "--out", out := tmp_path / "out")
    assert cli("import", study.folder, out)[::2] == (0, ["Read outlines for 2 images into study."])
    assert [[gland.origin.source for gland in one.glands] for one in drawn(study).values()] == [
        ["import"],
        ["import"] * 4,
    ]
    edited = max(path for path in out.iterdir() if path.suffix in (".zip", ".json"))
    edited.write_bytes(b"corrected elsewhere")
    cli("export", study.folder, "--format", name, "--out", out)
    assert edited.read_bytes() == b"corrected elsewhere"


def test_the_real_imagej_measures_our_export_as_we_do(cli, study, tmp_path, imagej_measures):
    made = generate_lid(9001)
    add_case(study, awkward_lid())
    add_case(study, made.annotation, made.pixels)
    cli("export", study.folder, "--format", "imagej", "--out", out := tmp_path / "out", "--with-images")
    measured = imagej_measures(*(out / f"lid{n}{end}" for n in (1, 2) for end in (".png", "_RoiSet.zip")))
    glands = [(name, area) for name, area in measured if name.startswith("g")]
    assert glands == [
        (f"{'ghost' if row['ghost'] == '1' else 'gland'}-{int(row['gland']):02}", int(row["area_px"]))
        for row in rows_of(out / "glands.csv")
    ]
    eyelids = [int(row["eyelid_area_px"]) for row in rows_of(out / "images.csv")]
    assert (len(glands) > 15, [area for name, area in measured if name == "eyelid"]) == (True, eyelids)


def test_pycocotools_reads_our_export(cli, study, tmp_path):
    add_case(study, awkward_lid())
    cli("export", study.folder, "--format", "coco", "--out", tmp_path / "out")
    document = COCO(tmp_path / "out" / "annotations.json")
    glands = document.loadAnns(document.getAnnIds(catIds=document.getCatIds(["gland", "ghost"])))
    for gland, outline in zip(glands, AWKWARD, strict=True):
        ours = rasterise([outline], SIZE)
        assert gland["area"] == ours.sum()
        assert np.count_nonzero(document.annToMask(gland) != ours) <= (0 if outline is HOLED else 0.03 * ours.sum())


@pytest.mark.parametrize(
    "place", ["lid 1.zip", "LID 1_RoiSet.ZIP", "lid 1.png.zip", "RoiSet_lid 1.zip", "RoiSet.zip", "lid 1/RoiSet.zip"]
)
@pytest.mark.parametrize("named", ["lid 1.png", ""], ids=["picture", "folder"])
def test_default_names_are_guessed_wherever_fiji_users_keep_them(cli, study, tmp_path, place, named):
    lid(tmp_path / "in", "lid 1.png")
    save_roi_set(tmp_path / "in" / place, [*STRIPS, ATROPHY, EYELID])
    assert len(cli("import", study.folder, tmp_path / "in" / named)[2]) == 1
    (one,) = drawn(study).values()
    assert (outlines(one), one.eyelid.area, one.outline(Layer.ATROPHY).area) == (
        same(STRIPS),
        EYELID.area,
        ATROPHY.area,
    )
    assert [(gland.number, gland.ghost) for gland in one.glands] == [(number, None) for number in range(1, 6)]


@pytest.mark.parametrize("held", [0, 10**6])
def test_several_files_merge_and_what_is_not_used_is_listed(cli, study, tmp_path, monkeypatch, held):
    monkeypatch.setattr(survey, "MOST_VERTICES_HELD", held)
    lid(tmp_path / "in")
    far = shapely.box(900, 0, 910, 90)
    named = {"Gland 4": STRIPS[0], "0115-0140": STRIPS[1], "margin": LINE, "stye": STRIPS[4], "gland 9": far}
    save_roi_set(tmp_path / "in" / "lid.zip", named)
    save_roi_set(tmp_path / "in" / "lid_ghosts.zip", STRIPS[1:3])
    (tmp_path / "in" / "lid_eyelid.roi").write_bytes(roi_bytes(EYELID))
    save_roi_set(tmp_path / "in" / "lid_OS.zip", STRIPS)
    status, _, (orphan, unused, _) = cli("import", study.folder, tmp_path / "in")
    assert (status, "lid_OS.zip: 1 set of outlines not imported" in orphan) == (0, True)
    assert unused.endswith("a line 'margin'; the unknown label 'stye'; 'gland 9', which lies outside the image")
    one = drawn(study)["lid"]
    assert (outlines(one), outlines(one, Layer.EYELID), one.undrawn) == (same(STRIPS[:3]), same([EYELID]), ["atrophy"])
    assert [(gland.number, gland.ghost) for gland in one.glands] == [(4, False), (1, True), (2, True)]


def test_labels_are_mapped_and_a_preview_changes_nothing(cli, tmp_path):
    shapes = [("class 1", EYELID), ("class 2", STRIPS[0]), ("Weak", STRIPS[1]), ("MG", STRIPS[2])]
    save_labelme(tmp_path / "in" / "lid.json", shapes, imagePath="old name.png")
    labels = ["--label", "Class_1=eyelid", "--label", "weak=Ghost"]
    status, _, said = cli("import", tmp_path / "s", lid(tmp_path / "in"), *labels, "--preview")
    assert (status, (tmp_path / "s").exists(), said[0].endswith("unknown label 'class 2'")) == (0, False, True)
    assert said[1:5] == [
        "Label 'class 1': 1 eyelid",
        "Label 'class 2': 1 skip",
        "Label 'weak': 1 ghost",
        "Label 'mg': 1 gland",
    ]
    assert cli("import", tmp_path / "s", tmp_path / "in", "--label", "weak=faint")[0] == 2
    cli("import", tmp_path / "s", tmp_path / "in", *labels)
    with Study.open(tmp_path / "s") as study:
        assert [gland.ghost for gland in drawn(study)["lid"].glands] == [True, False]


def test_a_calibrated_overlay_gives_imagejs_areas_and_scale(cli, data, study, tmp_path):
    folder = data / "formats" / "imagej" / "written-by-imagej"
    (tmp_path / "in").mkdir()
    shutil.copy(folder / "overlay-16bit-calibrated.tif", tmp_path / "in" / "lid.tif")
    shutil.copy(folder / "RoiSet.zip", tmp_path / "in" / "lid.zip")
    assert cli("import", study.folder, tmp_path / "in")[0] == 0
    expected = json.loads((folder / "expected.json").read_text())["rois"].values()
    (case,), (one,) = every_case(study), drawn(study).values()
    areas = [rasterise([gland.outline], case.size).sum() for gland in one.glands]
    assert areas == [roi["measured_pixels"] for roi in expected if "measured_pixels" in roi]
    assert case.details.mm_per_pixel == 0.025


def test_an_export_outranks_the_old_overlay_in_its_picture(cli, study, tmp_path):
    overlay = [roi_bytes(strip) for strip in STRIPS]
    tifffile.imwrite(tmp_path / "lid.tif", picture_of(), imagej=True, metadata={"Overlays": overlay})
    cli("import", study.folder, tmp_path / "lid.tif")
    editor = editor_of(study, FIRST)
    editor.apply("Delete", without_gland(editor.annotation))
    cli("export", study.folder, "--format", "imagej", "--out", tmp_path / "out", "--with-images")
    assert "not used: its overlay" in cli("import", tmp_path / "again", tmp_path / "out")[2][0]
    with Study.open(tmp_path / "again") as again:
        assert outlines(drawn(again)["lid"]) == same(STRIPS[1:])


@pytest.mark.parametrize("orientation", range(2, 9))
def test_imagej_rois_turn_with_an_exif_rotated_picture(cli, study, tmp_path, orientation):
    exif, stored = Image.Exif(), rasterise([SLANTED], SIZE)
    exif[0x0112] = orientation
    Image.fromarray(stored).convert("L").save(tmp_path / "lid.jpg", exif=exif, quality=95)
    save_roi_set(tmp_path / "lid.zip", [trace(stored)])
    cli("import", study.folder, tmp_path / "lid.jpg")
    shown = read_picture(tmp_path / "lid.jpg").pixels > 127
    assert drawn(study)["lid"].glands[0].outline.equals(trace(shown))
    cli("export", study.folder, "--format", "imagej", "--out", tmp_path / "out")
    (roi,) = imagej.read(tmp_path / "out" / "lid_RoiSet.zip")[0].rois
    assert roi.outline.equals(trace(stored))


def test_namesakes_get_their_own_outlines_or_a_failure(cli, study, tmp_path):
    for visit, strip in zip("ab", STRIPS, strict=False):
        lid(tmp_path / "in" / visit / "images")
        save_roi_set(tmp_path / "in" / visit / "rois" / "lid.zip", [strip])
    save_roi_set(tmp_path / "elsewhere" / "lid.zip", STRIPS)
    status, _, (said,) = cli("import", study.folder, tmp_path / "in", tmp_path / "elsewhere")
    assert (status, "several images are named lid" in said) == (1, True)
    assert [outlines(one) for one in drawn(study).values()] == [same(STRIPS[:1]), same(STRIPS[1:2])]


def test_an_unpacked_roi_set_goes_by_its_folder_and_not_by_its_default_names(cli, study, tmp_path):
    for name in ("0001.png", "0007.png"):
        lid(tmp_path / "in", name)
    (tmp_path / "in" / "0007").mkdir()
    (tmp_path / "in" / "0007" / "0001-0115-0080.roi").write_bytes(roi_bytes(STRIPS[0]))
    cli("import", study.folder, tmp_path / "in")
    assert [outlines(one) for one in drawn(study).values()] == [[], same(STRIPS[:1])]


def test_cvat_names_its_pictures_by_folder_and_a_wrong_size_is_refused(cli, study, tmp_path):
    image = '<image name="{}" width="{}" height="240"><box label="gland" xtl="{}" ytl="9" xbr="99" ybr="20"/></image>'
    images = [("b/lid.png", 400, 1), ("a\\lid.png", 400, 2), ("half.png", 200, 3), ("gone.png", 400, 4)]
    for name in ("a/lid.png", "b/lid.png", "c/half.png"):
        lid((tmp_path / "in" / name).parent, name[2:])
    (xml := tmp_path / "task.xml").write_text(
        f"<annotations>{''.join(image.format(*one) for one in images)}</annotations>"
    )
    status, _, (gone, half) = cli("import", study.folder, tmp_path / "in", xml)
    assert (status, "gone.png" in gone, "200 x 240, but half.png is 400 x 240" in half) == (1, True, True)
    assert [[gland.outline.bounds[0] for gland in one.glands] for one in drawn(study).values()] == [[2], [1], []]


def test_a_labelme_file_brings_the_picture_that_it_holds(cli, study, tmp_path):
    held = base64.b64encode(encode(picture_of())).decode()
    save_labelme(tmp_path / "in" / "a.json", [("gland", STRIPS[0])], imagePath="..\\..\\lid.png", imageData=held)
    for _ in range(2):
        assert cli("import", study.folder, tmp_path / "in")[0] == 0
    assert {stem: outlines(one) for stem, one in drawn(study).items()} == {"lid": same(STRIPS[:1])}
    assert cli("check", study.folder)[0] == 0


@pytest.mark.parametrize("place", ["in/1/{}.png", "in/1_glands/1_{}.png", "masks/1/{}.png", "masks/1_{}.png"])
def test_a_png_for_each_gland(cli, study, tmp_path, place):
    lid(tmp_path / "in", "1.jpg")
    for name, outline in zip(("1", "gland_10", "ghost2", "eyelid"), [*AWKWARD[1:], EYELID], strict=True):
        save(tmp_path / place.format(name), rasterise([outline], SIZE) * np.uint8(255))
    masks = ["--gland-masks", tmp_path / "masks"] if place.startswith("masks") else []
    assert cli("import", study.folder, tmp_path / "in", *masks)[::2] == (
        0,
        ["Added 1 image to study, and read outlines for 1 image."],
    )
    one = drawn(study)["1"]
    assert {gland.number: (gland.ghost, gland.outline.area) for gland in one.glands} == {
        number: (number == 2, rasterise([outline], SIZE).sum())
        for number, outline in zip((1, 10, 2), AWKWARD[1:], strict=True)
    }
    assert (one.eyelid.area, one.layers[Layer.GLANDS].separated) == (EYELID.area, True)


def test_ghost_marks_by_number_or_name_now_or_later(cli, study, tmp_path):
    save_roi_set(tmp_path / "lid.zip", [EYELID, *STRIPS[:3]])
    (table := tmp_path / "ghosts.csv").write_text("File;ROI;Ghost\nlid.png;0115-0140;yes\nlid;1;normal\nlid;8;1\n")
    assert "line 4 (lid, 8)" in cli("import", study.folder, lid(tmp_path), "--gland-table", table)[2][0]
    assert [gland.ghost for gland in drawn(study)["lid"].glands] == [False, True, None]
    for row, status in (("lid,3,1", 0), ("lid,2,0", 1)):
        table.write_text(f"image,gland,ghost\n{row}")
        assert cli("import", study.folder, "--gland-table", table)[0] == status
        assert [gland.ghost for gland in drawn(study)["lid"].glands] == [False, True, True]


def test_a_later_file_adds_glands_but_replaces_none(cli, study, tmp_path):
    save_roi_set(tmp_path / "in" / "lid.zip", STRIPS[:2])
    cli("import", study.folder, lid(tmp_path / "in"))
    assert cli("import", study.folder, save_roi_set(tmp_path / "lid_RoiSet.zip", STRIPS[2:4]))[0] == 0
    assert cli("import", study.folder, save_roi_set(tmp_path / "lid.zip", STRIPS[4:]))[0] == 1
    assert [gland.number for gland in drawn(study)["lid"].glands] == [1, 2, 3, 4]
    editor = editor_of(study, FIRST)
    editor.apply("Delete", without_gland(editor.annotation))
    assert "a person's work" in cli("import", study.folder, tmp_path / "in")[2][0]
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
    for name in "abcd":
        lid(tmp_path / "in", f"{name}.png")
    for name, content in (strays | damaged).items():
        (tmp_path / "in" / name).write_bytes(content)
    status, _, said = cli("import", study.folder, tmp_path / "in")
    assert [line.split(": ")[0] for line in said] == [str(tmp_path / "in" / name) for name in damaged]
    assert (status, len(every_case(study)), "shapes.0.points" in said[2]) == (1, 4, True)


def test_dicom_gives_eye_date_and_scale_and_no_export_has_the_patients_name(cli, study, tmp_path):
    header = dicom_of(picture_of(), ImageLaterality="R", StudyDate="20250325", PixelSpacing=[0.02, 0.02])
    save_dicom(tmp_path / "in" / "IM0001", header)
    save_roi_set(tmp_path / "in" / "IM0001.zip", STRIPS)
    save(tmp_path / "in" / "copy.png", picture_of())
    assert "the same picture as" in cli("import", study.folder, tmp_path / "in")[2][0]
    for name in ("masks", "tables", *FORMATS):
        assert cli("export", study.folder, "--format", name, "--out", tmp_path / "out" / name, "--with-images")[0] == 0
    row = rows_of(tmp_path / "out" / "coco" / "images.csv")[1]
    assert (row["eye"], row["visit_date"], row["mm_per_pixel"], row["gland_count"]) == ("OD", "2025-03-25", "0.02", "5")
    assert np.array_equal(read_picture(tmp_path / "out" / "labelme" / "IM0001.png").pixels, picture_of())
    files = [study.folder / "study.sqlite", *(path for path in (tmp_path / "out").rglob("*") if path.is_file())]
    assert not [path for path in files if b"Secret" in path.read_bytes()]


def test_one_picture_saved_in_every_way_gives_the_same_outlines(cli, tmp_path):
    pixels, folder = generate_lid(9001).pixels, tmp_path / "él 眼睑"
    wide, exif = pixels.astype(np.uint16), Image.Exif()
    exif[0x0112] = 6
    for name, values in {"8.png": pixels, "16.png": wide * 257, "12.tif": wide * 16}.items():
        save(folder / name, values)
    Image.fromarray(pixels).convert("RGB").quantize(256).save(folder / "palette.png")
    Image.fromarray(pixels).convert("RGBA").save(folder / "alpha.png")
    Image.fromarray(np.rot90(pixels)).save(folder / "turned.jpg", exif=exif, quality=98)
    save_dicom(folder / "inverted.dcm", dicom_of(4095 - wide * 16, "MONOCHROME1", 12, Laterality="L"))
    assert cli("analyze", folder, "--out", tmp_path / "out")[0] == 0
    assert [row["eye"] for row in rows_of(tmp_path / "out" / "images.csv")] == ["", "", "", "", "OS", "", ""]
    for layer in ("eyelid", "glands"):
        first = read_samples(tmp_path / "out" / layer / "8.png").values > 0
        for path in (tmp_path / "out" / layer).iterdir():
            assert np.count_nonzero((read_samples(path).values > 0) != first) < 0.03 * first.sum(), path


@pytest.mark.parametrize("named", ["", "Expore MGD1k Dataset"])
def test_mgd1k_imports_as_it_is_published(cli, study, tmp_path, named):
    root, stems = (
        tmp_path / "MGD1k" / "Expore MGD1k Dataset",
        ["DMI_OD_UPPER_REFLECTED_IR_77", "DMI_OS_LOWER_REFLECTED_IR_123"],
    )
    for stem in stems:
        lid(root / "Original Images", f"{stem}.JPG")
        for folder, shapes in (("Eyelid Lebels", [EYELID]), ("Meibomian Gland Labels", STRIPS)):
            soft = np.maximum(rasterise(shapes, SIZE) * 255, rasterise([one.buffer(1) for one in shapes], SIZE) * 90)
            save(root / folder / f"{stem}.png", soft.astype(np.uint8))
    lid(root.parent, "figure.png")
    (root / "Graded Meiboscore").mkdir()
    (root / "Graded Meiboscore" / "Images with Meiboscore.csv").write_text(f"{stems[0]}.png,2\n{stems[1]}.png,0\n")
    assert cli("import", study.folder, root.parent / named, "--approve")[::2] == (0, ["Added 2 images to study."])
    details = [
        (one.subject, one.eye, one.lid, one.clinician_grade) for one in (case.details for case in every_case(study))
    ]
    assert details == [("77", "OD", "upper", 2), ("123", "OS", "lower", 0)]
    for one in drawn(study).values():
        assert (one.eyelid.area, outlines(one), one.layers[Layer.GLANDS].separated) == (
            EYELID.area,
            same(STRIPS),
            False,
        )
    assert {case.status for case in every_case(study)} == {"approved"}
