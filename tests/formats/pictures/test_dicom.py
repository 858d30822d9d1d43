"""Reading DICOM pictures: real samples, and files made with pydicom."""

from datetime import date
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import Dataset, encaps, uid

from meibodesk.errors import FileError
from meibodesk.formats.pictures.images import as_8_bit, is_picture, read_picture
from meibodesk.lids.terms import Eye
from tests.support.foreign_files import dicom_of, save_dicom
from tests.support.lab import picture_of


def test_every_encoding_of_a_sample_gives_the_same_pixels(data):
    first, *others = map(read_picture, sorted((data / "formats" / "dicom").glob("MR_small*")))
    assert len(others) == 5
    assert first.mm_per_pixel == 0.3125
    assert first.day == date(2004, 8, 26)
    assert all(np.array_equal(other.pixels, first.pixels) for other in others)


def test_every_sample_but_the_report_is_a_picture(data):
    files = [path for path in (data / "formats" / "dicom").iterdir() if path.is_file()]
    assert [path.name for path in files if not is_picture(path)] == ["reportsi.dcm"]
    assert all(np.ptp(read_picture(path).pixels) for path in files if is_picture(path))
    with pytest.raises(FileError, match="holds no picture"):
        read_picture(data / "formats" / "dicom" / "reportsi.dcm")


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.JPEGLosslessSV1, lambda pixels: imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=12)),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
    ],
)
def test_compressed_monochrome1_is_bright_where_the_glands_are(tmp_path, syntax, encode):
    stored = 4095 - picture_of().astype(np.uint16) * 16
    header = dicom_of(stored, "MONOCHROME1", 12)
    header.PixelData = encaps.encapsulate([encode(stored)])
    header.file_meta.TransferSyntaxUID = syntax
    picture = read_picture(save_dicom(tmp_path / "a.dcm", header))
    assert np.array_equal(as_8_bit(picture.pixels), picture_of())


def test_of_several_frames_the_first_is_used_with_its_own_scale_and_eye(tmp_path):
    measures = Dataset()
    measures.PixelSpacing = [0.02, 0.02]
    anatomy = Dataset()
    anatomy.FrameLaterality = "L"
    group = Dataset()
    group.PixelMeasuresSequence = [measures]
    group.FrameAnatomySequence = [anatomy]
    header = dicom_of(np.stack([picture_of(), ~picture_of()]), SharedFunctionalGroupsSequence=[group])
    picture = read_picture(save_dicom(tmp_path / "IM0001", header))
    assert np.array_equal(picture.pixels, picture_of())
    assert (picture.mm_per_pixel, picture.eye, picture.day) == (0.02, Eye.LEFT, None)
    assert picture.notes == ("only the first of its 2 frames is used",)


def test_oblong_pixels_give_no_scale(tmp_path):
    picture = read_picture(save_dicom(tmp_path / "a.dcm", dicom_of(picture_of(), PixelSpacing=[0.02, 0.03])))
    assert picture.mm_per_pixel is None
    assert "not square" in picture.notes[0]


@pytest.mark.parametrize("bytes_kept", [100, 200, 420, 50_000])
def test_a_file_cut_short_is_not_passed_over_but_refused(tmp_path, bytes_kept):
    path = save_dicom(tmp_path / "cut.dcm", dicom_of(picture_of()))
    path.write_bytes(path.read_bytes()[:bytes_kept])
    assert is_picture(path)
    with pytest.raises(FileError, match=r"cut\.dcm: .*(damaged|cut short)"):
        read_picture(path)


@pytest.mark.parametrize(("bits", "number_type"), [(10, np.uint16), (12, np.uint16), (16, np.uint16), (12, np.int16)])
def test_the_stated_depth_holds_however_dark_the_picture(tmp_path, bits, number_type):
    stored = picture_of().astype(number_type)
    stored[0, 0] = -5 if number_type is np.int16 else 0
    picture = read_picture(save_dicom(tmp_path / "a.dcm", dicom_of(stored, bits=bits)), white=255)
    assert picture.assumed_depth is None
    assert picture.pixels[100, [10, 80]].tolist() == [round(grey * 65535 / (2**bits - 1)) for grey in (100, 160)]


@pytest.mark.parametrize("name", ["SC_rgb_rle_32bit.dcm", "SC_rgb_rle_32bit_2frame.dcm"])
def test_colour_in_32_bits_reads_like_colour_in_8(name):
    samples = Path(pydicom.__file__).parent / "data" / "test_files"
    pixels = as_8_bit(read_picture(samples / name).pixels)
    assert np.abs(pixels.astype(int) - read_picture(samples / "SC_rgb_rle.dcm").pixels).max() <= 1
