"""Which of a picture file's numbers is taken for white."""

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from meibodesk.formats.pictures.images import as_8_bit, encode_picture, read_picture
from tests.support.lab import picture_of

DARK = picture_of().astype(np.uint16)  # as 12 bits, it is a sixteenth as bright as the plain lid
MAX_SAMPLE_VALUE_TAG = 281


def save_png(path, pixels, significant_bits):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"sBIT", bytes([significant_bits]))
    Image.fromarray(pixels).save(path, "PNG", pnginfo=chunks)


@pytest.mark.parametrize(
    "save",
    [
        lambda path: tifffile.imwrite(path, DARK, extratags=[(MAX_SAMPLE_VALUE_TAG, "H", 1, 4095)]),
        lambda path: tifffile.imwrite(path, DARK, ome=True, metadata={"SignificantBits": 12}),
        lambda path: save_png(path, DARK, 12),
    ],
    ids=["MaxSampleValue", "OME", "sBIT"],
)
def test_a_depth_that_the_file_states_is_used(tmp_path, save):
    save(tmp_path / "a")
    picture = read_picture(tmp_path / "a")
    assert picture.assumed_depth is None
    assert np.array_equal(picture.pixels, np.round(DARK * (65535 / 4095)))


def test_significant_bits_that_were_scaled_up_stay_as_they_are(tmp_path):
    save_png(tmp_path / "a.png", DARK * 64, 12)
    assert np.array_equal(read_picture(tmp_path / "a.png").pixels, DARK * 64)


def test_a_dark_picture_that_is_written_reads_the_same(tmp_path):
    (tmp_path / "a.png").write_bytes(encode_picture(DARK))
    assert np.array_equal(read_picture(tmp_path / "a.png").pixels, DARK)


@pytest.mark.parametrize(
    ("number_type", "white", "outliers"),
    [
        (np.uint16, 1023, [1030, 65535]),
        (np.int16, 4095, [-3000, 32767]),
        (np.uint32, 65535, [2**32 - 1]),
        (np.float32, 1, [1.2, -1, 3e38, np.nan, np.inf]),
        (np.float64, 255, [256, -np.inf]),
    ],
)
def test_a_few_pixels_do_not_change_the_depth(tmp_path, number_type, white, outliers):
    stored = (picture_of() * (white / 255)).astype(number_type)
    stored[0, : len(outliers)] = outliers
    tifffile.imwrite(tmp_path / "a.tif", stored)
    picture = read_picture(tmp_path / "a.tif")
    assert picture.assumed_depth.least_white == white
    assert np.array_equal(as_8_bit(picture.pixels)[1:], picture_of()[1:])
