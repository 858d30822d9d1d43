"""An exported picture fits its masks and outlines, in the program that is to read them."""

import json

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from meibodesk.formats.outlines import imagej
from meibodesk.formats.pictures.images import read_picture
from meibodesk.lids.geometry.raster import rasterise, trace
from meibodesk.study.folder import Study
from meibodesk.workflows.exporting.requests import Export
from meibodesk.workflows.importing.request import Import
from tests.support.foreign_files import dicom_of, save_dicom
from tests.support.lab import LEAD, SIZE, every_case, finish, lid_of, store_predrawing
from tests.support.outlined_lids import SLANTED, drawn

STORED_GLAND = rasterise([SLANTED], SIZE)  # no turn or mirroring leaves it as it is
STORED = np.where(STORED_GLAND, 255, 0).astype(np.uint8)


def save_tagged(path, orientation, pixels=STORED):
    if path.suffix == ".tif":
        tifffile.imwrite(path, pixels, extratags=[(ExifTags.Base.Orientation, "H", 1, orientation, True)])
    else:
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        Image.fromarray(pixels).save(path, exif=exif, quality=98)
    return path


def add_traced(study, paths):
    """Imports pictures, and gives each its bright part, as MeiboDesk shows it, for a gland."""
    finish(study, Import(paths, LEAD))
    for path, case in zip(paths, every_case(study), strict=True):
        gland = trace(read_picture(path).pixels > 127)
        with study.writing() as db:
            store_predrawing(db, case.id, lid_of([gland]), "Pre-draw")


def stored_pixels(path):
    """Reads a file as training code does, and a TIFF with all its pages. No tag is obeyed."""
    return tifffile.imread(path) if path.suffix == ".tif" else np.asarray(Image.open(path))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_a_pictures_stored_pixels_fit_its_mask_whatever_its_orientation(study, tmp_path, suffix):
    paths = [save_tagged(tmp_path / f"lid{orientation}{suffix}", orientation) for orientation in range(1, 9)]
    add_traced(study, paths)
    out = tmp_path / "out"
    finish(study, Export(out, with_images=True))

    pictures = sorted((out / "images").iterdir())
    assert [picture.suffix for picture in pictures] == [suffix] + [".png"] * 7
    assert pictures[0].read_bytes() == paths[0].read_bytes()
    for picture in pictures:
        mask = stored_pixels(out / "glands" / f"{picture.stem}.png") > 0
        assert np.array_equal(stored_pixels(picture) > 127, mask)
        assert Image.open(picture).getexif().get(ExifTags.Base.Orientation, 1) == 1


def test_a_stack_gives_its_first_picture_and_a_turned_one_keeps_its_colours(study, tmp_path):
    tifffile.imwrite(tmp_path / "stack.tif", np.stack([STORED, 255 - STORED]), photometric="minisblack")
    colours = np.dstack([STORED, STORED, STORED // 2])
    paths = [
        tmp_path / "stack.tif",
        save_dicom(tmp_path / "dicom.dcm", dicom_of(STORED)),
        save_tagged(tmp_path / "colour.png", 6, colours),
    ]
    add_traced(study, paths)
    finish(study, Export(tmp_path / "out", with_images=True))
    exported = {path.name: stored_pixels(path) for path in (tmp_path / "out/images").iterdir()}
    assert np.array_equal(exported.pop("colour.png"), np.rot90(colours, -1))
    assert {name: pixels.tolist() for name, pixels in exported.items()} == dict.fromkeys(
        ["stack.png", "dicom.png"], STORED.tolist()
    )


@pytest.mark.parametrize("format_name", ["labelme", "coco"])
def test_outlines_name_an_upright_picture_and_come_back_into_their_study(cli, study, tmp_path, format_name):
    add_traced(study, [save_tagged(tmp_path / "lid.jpg", 6)])
    gland = drawn(study)["lid"].glands[0].outline
    out = tmp_path / "out"
    _, _, messages = cli("export", study.folder, "--format", format_name, "--out", out)
    assert "stored turned or mirrored" in messages[0]

    finish(study, Export(out, with_images=True, format=format_name))
    (document,) = out.glob("*.json")
    assert "lid.png" in json.dumps(json.loads(document.read_text()))
    assert np.array_equal(stored_pixels(out / "lid.png") > 127, np.rot90(STORED_GLAND, -1))
    assert trace(np.rot90(STORED_GLAND, -1)).equals(gland)

    (out / "lid.png").unlink()
    assert cli("import", study.folder, document)[0] == 0
    (imported,) = drawn(study)["lid"].glands
    assert imported.origin.source == "import"
    assert imported.outline.equals(gland)


def test_imagejs_rois_fit_the_stored_pixels_of_a_copy_and_of_a_stacks_first_picture(study, tmp_path):
    stack = np.stack([STORED, 255 - STORED])
    paths = [save_tagged(tmp_path / "copy.jpg", 6)]
    paths += [save_tagged(tmp_path / f"stack{orientation}.tif", orientation, stack) for orientation in (5, 6, 8)]
    add_traced(study, paths)
    out = tmp_path / "out"
    finish(study, Export(out, with_images=True, format="imagej"))
    for name in ("copy.jpg", "stack5.png", "stack6.png", "stack8.png"):
        picture = out / name
        (roi_set,) = imagej.read(out / f"{picture.stem}_RoiSet.zip")
        assert np.array_equal(stored_pixels(picture) > 127, STORED_GLAND)
        assert np.array_equal(rasterise([roi_set.rois[-1].outline], SIZE), STORED_GLAND)

    with Study.open_or_create(tmp_path / "again") as again:
        finish(again, Import([out], LEAD))
        assert drawn(again)["stack6"].glands[0].outline.equals(drawn(study)["stack6"].glands[0].outline)
