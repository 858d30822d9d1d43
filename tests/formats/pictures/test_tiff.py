"""TIFF's colour spaces, pages and thumbnails."""

import numpy as np
import pytest
import skimage
import tifffile
from PIL import Image

from meibodesk.errors import FileError
from meibodesk.formats.pictures.images import read_frame, read_picture
from tests.support.lab import SIZE, picture_of

PICTURE = picture_of()
THUMBNAIL = PICTURE[::8, ::8]
COLOURED = Image.fromarray(np.dstack([PICTURE + 60, PICTURE, 250 - PICTURE]))
GREY = np.asarray(COLOURED.convert("L"), int)


@pytest.mark.parametrize(
    ("mode", "options"),
    [("CMYK", {}), ("YCbCr", {}), ("YCbCr", {"compression": "jpeg", "quality": 98}), ("RGBA", {}), ("RGBX", {})],
)
def test_a_colour_space_gives_the_grey_of_its_rgb(tmp_path, mode, options):
    COLOURED.convert(mode).save(tmp_path / "a.tif", **options)
    assert np.abs(read_picture(tmp_path / "a.tif").pixels - GREY).max() <= 3


@pytest.mark.parametrize(("photometric", "neutral"), [("cielab", 0), ("icclab", 128)])
def test_lab_gives_the_grey_of_its_rgb(tmp_path, photometric, neutral):
    lab = skimage.color.rgb2lab(np.asarray(COLOURED)) * (2.55, 1, 1) + (0, neutral, neutral)
    tifffile.imwrite(tmp_path / "a.tif", lab.round().astype(int).astype(np.uint8), photometric=photometric)
    assert np.abs(read_picture(tmp_path / "a.tif").pixels - GREY).max() <= 2


def test_grey_channels_are_not_mixed_as_colours(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.asarray(COLOURED), photometric="minisblack", planarconfig="contig")
    picture = read_picture(tmp_path / "a.tif")
    assert np.array_equal(picture.pixels, PICTURE + 60)
    assert picture.notes == ("only the first of its 3 channels is used",)


def test_a_cameras_raw_mosaic_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PICTURE, photometric="cfa")
    with pytest.raises(FileError, match="this kind of TIFF cannot be read"):
        read_picture(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("pages", "notes"),
    [
        ([(THUMBNAIL, {"subfiletype": 1}), (PICTURE, {})], ()),
        ([(PICTURE, {}), (THUMBNAIL, {"subfiletype": 1})], ()),
        ([(THUMBNAIL, {"subfiletype": 1, "subifds": 1}), (PICTURE, {})], ()),
        ([(THUMBNAIL, {}), (PICTURE, {})], ("only page 2 of its 2 is used",)),
        ([(PICTURE, {}), (~PICTURE, {}), (~PICTURE, {})], ("only page 1 of its 3 is used",)),
    ],
    ids=["thumbnail first", "thumbnail last", "picture nested", "unmarked thumbnail", "three pictures"],
)
def test_the_picture_is_found_and_other_pages_are_mentioned(tmp_path, pages, notes):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for pixels, options in pages:
            tiff.write(pixels, metadata=None, **options)
    picture = read_picture(tmp_path / "a.tif")
    assert np.array_equal(picture.pixels, PICTURE)
    assert picture.notes == notes
    assert read_frame(tmp_path / "a.tif").size == SIZE
