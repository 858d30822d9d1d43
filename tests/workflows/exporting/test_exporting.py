"""Exporting lids as outlines: what comes back on import, and what other programs read."""

import zipfile
from importlib.metadata import EntryPoint

import numpy as np
import pytest
import shapely
import tifffile
from PIL import Image
from pycocotools.coco import COCO

from meibodesk.formats.outlines import imagej
from meibodesk.formats.pictures.images import read_picture
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Extent, Shape, Tracing
from meibodesk.lids.geometry.raster import rasterise, trace
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.plugins import GROUP, OutlineFormat, Plugin, Roi, RoiSet
from meibodesk.study.folder import Study
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.plugins import formats
from meibodesk.workflows.plugins.registry import Registry
from tests.support.foreign_files import dicom_of, roi_bytes, save_dicom, save_roi_set
from tests.support.lab import (
    FIRST,
    MODEL,
    SIZE,
    STRIPS,
    add_case,
    editor_of,
    finish,
    lid_of,
    picture_of,
    rows_of,
    save,
    without_gland,
)
from tests.support.outlined_lids import (
    ATROPHY,
    AWKWARD,
    FORMATS,
    HOLED,
    SLANTED,
    awkward_lid,
    drawn,
    lid,
    outlines,
    same,
)

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

EXIF_ORIENTATION_TAG = 0x0112


def export(cli, study, format_name, out, *options):
    status, _, messages = cli("export", study.folder, "--format", format_name, "--out", out, *options)
    assert status == 0, messages


def lasting_facts(study):
    """Returns, by stem and layer, all that an export and an import must keep. Ids and origins may change."""
    facts = {}
    for stem, annotation in drawn(study).items():
        facts[stem] = {layer: facts_of_layer(tracing) for layer, tracing in annotation.layers.items()}
    return facts


def facts_of_layer(tracing):
    return {
        "extent": tracing.extent,
        "region area": tracing.region.area if tracing.region else None,
        "separated": tracing.separated,
        "shapes": [(shape.number, shape.ghost, rasterise([shape.outline], SIZE).tobytes()) for shape in tracing.shapes],
    }


@pytest.mark.parametrize("format_name", FORMATS)
def test_export_then_import_gives_the_same_lids(cli, study, tmp_path, format_name):
    pieces = Tracing(MODEL, (Shape(STRIPS[0], MODEL),), Extent.REGION, shapely.box(0, 0, 200, 240), separated=False)
    add_case(study, awkward_lid(Extent.CENTRAL), name="眼睑 é.png")
    add_case(study, Annotation({Layer.GLANDS: pieces}), name="眼睑 é.bmp")
    add_case(study, lid_of([], atrophy=ATROPHY))
    finish(study, Import([lid(tmp_path, "undrawn.png")], FIRST))
    out = tmp_path / "out"
    for _ in range(2):  # exporting again must add no second copy of anything
        export(cli, study, format_name, out, "--with-images")

    status, _, messages = cli("import", tmp_path / "again", out)
    assert status == 0
    assert messages == [
        "Added 4 images to again, and read outlines for 3 images. Pre-drawing adds what is missing, such as atrophy."
    ]
    with Study.open(tmp_path / "again") as again:
        assert lasting_facts(again) == lasting_facts(study)
    assert [row["glands_origin"] for row in rows_of(out / "images.csv")] == ["model", "model", "model", ""]


@pytest.mark.parametrize("format_name", FORMATS)
def test_an_export_comes_back_into_its_own_study_and_is_never_written_over_once_edited(
    cli, study, tmp_path, format_name
):
    add_case(study, lid_of(STRIPS[:1]), name="lid.png")
    add_case(study, lid_of(STRIPS[1:]), name="lid.bmp")
    out = tmp_path / "out"
    export(cli, study, format_name, out)
    status, _, messages = cli("import", study.folder, out)
    assert status == 0
    assert messages == ["Read outlines for 2 images into study."]
    first, second = drawn(study).values()
    assert [gland.origin.source for gland in first.glands] == ["import"]
    assert [gland.origin.source for gland in second.glands] == ["import"] * 4

    edited = max(path for path in out.iterdir() if path.suffix in (".zip", ".json"))
    edited.write_bytes(b"corrected elsewhere")
    cli("export", study.folder, "--format", format_name, "--out", out)
    assert edited.read_bytes() == b"corrected elsewhere"


def read_wkt(path):
    """Reads a plugin's format, in which each line is a label and an outline as well-known text."""
    rois = []
    for line in path.read_text().splitlines():
        label, text = line.split(" ", 1)
        rois.append(Roi(shapely.from_wkt(text), label))
    return [RoiSet(rois=tuple(rois))]


def write_wkt(sets):
    return "\n".join(f"{roi.label} {roi.outline.wkt}" for roi in sets[0].rois).encode()


WKT = OutlineFormat("wkt", "Well-known text", suffixes=(".wkt",), read=read_wkt, write=write_wkt, file_name="{}.wkt")
PLUGIN = Plugin(interface=1, offers=[WKT])


def test_a_plugins_format_exports_and_imports(cli, study, tmp_path, monkeypatch):
    registry = Registry([EntryPoint("wkt", f"{__name__}:PLUGIN", GROUP)])
    monkeypatch.setattr(formats, "registry", lambda: registry)
    add_case(study)
    out = tmp_path / "out"
    status, _, _ = cli("export", study.folder, "--format", "cvat", "--out", out)  # which can only be read
    assert status == 2

    export(cli, study, "wkt", out, "--with-images")
    status, _, _ = cli("import", tmp_path / "again", out)
    assert status == 0
    with Study.open(tmp_path / "again") as again:
        assert outlines(drawn(again)["lid1"]) == same(STRIPS)


def test_the_real_imagej_measures_our_export_as_we_do(cli, study, tmp_path, imagej_measures):
    generated = generate_lid(9001)
    add_case(study, awkward_lid())
    add_case(study, generated.annotation, generated.pixels)
    out = tmp_path / "out"
    export(cli, study, "imagej", out, "--with-images")
    measured = imagej_measures(out / "lid1.png", out / "lid1_RoiSet.zip", out / "lid2.png", out / "lid2_RoiSet.zip")

    our_glands = []
    for row in rows_of(out / "glands.csv"):
        role = "ghost" if row["ghost"] == "1" else "gland"
        our_glands.append((f"{role}-{int(row['gland']):02}", int(row["area_px"])))
    assert len(our_glands) > 15
    assert [(name, area) for name, area in measured if name.startswith(("gland", "ghost"))] == our_glands
    our_eyelid_areas = [int(row["eyelid_area_px"]) for row in rows_of(out / "images.csv")]
    assert [area for name, area in measured if name == "eyelid"] == our_eyelid_areas


def test_pycocotools_reads_our_export(cli, study, tmp_path):
    add_case(study, awkward_lid())
    export(cli, study, "coco", tmp_path / "out")
    document = COCO(tmp_path / "out" / "annotations.json")
    category_ids = document.getCatIds(["gland", "ghost"])
    glands = document.loadAnns(document.getAnnIds(catIds=category_ids))
    for gland, outline in zip(glands, AWKWARD, strict=True):
        our_mask = rasterise([outline], SIZE)
        assert gland["area"] == our_mask.sum()
        # An outline with holes is written as a mask. A polygon is filled by pycocotools' own rule for edges.
        tolerance = 0 if outline is HOLED else 0.03
        assert np.count_nonzero(document.annToMask(gland) != our_mask) <= tolerance * our_mask.sum()


def test_an_export_outranks_the_old_overlay_in_its_picture(cli, study, tmp_path):
    overlay = [roi_bytes(strip) for strip in STRIPS]
    tifffile.imwrite(tmp_path / "lid.tif", picture_of(), imagej=True, metadata={"Overlays": overlay})
    cli("import", study.folder, tmp_path / "lid.tif")
    editor = editor_of(study, FIRST)
    editor.apply("Delete", without_gland(editor.annotation))
    export(cli, study, "imagej", tmp_path / "out", "--with-images")

    _, _, messages = cli("import", tmp_path / "again", tmp_path / "out")
    assert "not used: its overlay" in messages[0]
    with Study.open(tmp_path / "again") as again:
        assert outlines(drawn(again)["lid"]) == same(STRIPS[1:])


@pytest.mark.parametrize("orientation", range(2, 9))
def test_imagej_rois_turn_with_an_exif_rotated_picture(cli, study, tmp_path, orientation):
    stored_mask = rasterise([SLANTED], SIZE)
    exif = Image.Exif()
    exif[EXIF_ORIENTATION_TAG] = orientation
    Image.fromarray(stored_mask).convert("L").save(tmp_path / "lid.jpg", exif=exif, quality=95)
    save_roi_set(tmp_path / "lid.zip", [trace(stored_mask)])

    cli("import", study.folder, tmp_path / "lid.jpg")
    upright_mask = read_picture(tmp_path / "lid.jpg").pixels > 127
    assert drawn(study)["lid"].glands[0].outline.equals(trace(upright_mask))

    export(cli, study, "imagej", tmp_path / "out")
    (roi,) = imagej.read(tmp_path / "out" / "lid_RoiSet.zip")[0].rois
    assert roi.outline.equals(trace(stored_mask))


def corrupted(content, rng):
    """Returns a file's content with two of its bytes overwritten by others from it."""
    values = np.frombuffer(content, np.uint8).copy()
    values[rng.integers(len(values), size=2)] = rng.choice(values, 2)
    return values.tobytes()


def test_no_corruption_of_an_export_stops_an_import(cli, study, tmp_path):
    add_case(study, awkward_lid(), name="a.png")
    for format_name in FORMATS:
        export(cli, study, format_name, tmp_path / format_name)
    with zipfile.ZipFile(tmp_path / "imagej" / "a_RoiSet.zip") as roi_set:
        (holed_ghost,) = [name for name in roi_set.namelist() if name.startswith("ghost")]
        sound_files = [
            (".roi", roi_set.read(holed_ghost)),
            (".json", (tmp_path / "labelme" / "a.json").read_bytes()),
            (".json", (tmp_path / "coco" / "annotations.json").read_bytes()),
        ]
    rng = np.random.default_rng(0)
    folder = tmp_path / "in"
    for number, (suffix, content) in enumerate(sound_files * 15):
        picture = lid(folder / str(number), "a.png")
        picture.with_suffix(suffix).write_bytes(corrupted(content, rng))

    status, _, messages = cli("import", tmp_path / "again", folder)
    assert status == 1
    assert messages
    assert all(message.startswith(str(folder)) for message in messages)
    with Study.open(tmp_path / "again") as again:
        annotations = drawn(again).values()
    assert len(annotations) == 45
    shapes = [shape for annotation in annotations for _, shape in annotation.every_shape()]
    assert shapes
    assert all(shape.outline.is_valid for shape in shapes)


def test_dicom_gives_eye_date_and_scale_and_no_export_has_the_patients_name(cli, study, tmp_path):
    folder = tmp_path / "in"
    header = dicom_of(picture_of(), ImageLaterality="R", StudyDate="20250325", PixelSpacing=[0.02, 0.02])
    dicom_file = save_dicom(folder / "IM0001", header)
    save_roi_set(folder / "IM0001.zip", STRIPS)
    save(folder / "copy.png", picture_of())
    _, _, messages = cli("import", study.folder, folder)
    assert "the same picture as" in messages[0]

    out = tmp_path / "out"
    for format_name in ("masks", "tables", *FORMATS):
        export(cli, study, format_name, out / format_name, "--with-images")
    row = rows_of(out / "coco" / "images.csv")[1]
    assert row["eye"] == "OD"
    assert row["visit_date"] == "2025-03-25"
    assert row["mm_per_pixel"] == "0.02"
    assert row["gland_count"] == "5"
    assert np.array_equal(read_picture(out / "labelme" / "IM0001.png").pixels, picture_of())

    patient_name = b"Secret"
    assert patient_name in dicom_file.read_bytes()
    exported_files = [path for path in out.rglob("*") if path.is_file()]
    for path in [study.folder / "study.sqlite", *exported_files]:
        assert patient_name not in path.read_bytes(), path
