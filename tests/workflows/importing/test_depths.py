"""The pictures of one device get one bit depth, where their files state none."""

import numpy as np
import pytest
import tifffile

from meibodesk.lids.geometry.raster import Size, rasterise
from meibodesk.study import cases
from meibodesk.workflows.lids.bit_depths import LooseDepths
from meibodesk.workflows.lids.measuring import figures_of
from meibodesk.workflows.lids.stored import case_pixels
from tests.support.lab import SIZE, STRIPS, every_case, picture_of, save

GLAND_STEP = 240  # by which the glands are brighter than the lid, in the camera's numbers
CONTRAST_AT_12_BITS = GLAND_STEP * 255 / 4095


def deep_lid(folder, name, background):
    """Saves a 16-bit picture, and its glands' mask in the folder `masks` beside `folder`."""
    glands = rasterise(STRIPS, SIZE)
    save(folder.parent / "masks" / f"{name}.png", glands * np.uint8(255))
    return save(folder / f"{name}.png", (background + GLAND_STEP * glands).astype(np.uint16))


def contrasts(study):
    versions = [(case.id, {"glands": case.current_id}) for case in every_case(study)]
    return [figures["mean_local_contrast"] for figures in figures_of(study, versions)]


@pytest.fixture
def import_lid(cli, study, tmp_path):
    def run(name, background, *options):
        path = deep_lid(tmp_path / "in", name, background)
        status, _, messages = cli("import", study.folder, path, "--gland-masks", tmp_path / "masks", *options)
        return status, "\n".join(messages)

    return run


def test_a_dark_picture_gets_the_depth_of_its_device(study, import_lid):
    import_lid("bright", 3000, "--camera", "A")
    _, said = import_lid("dark", 500, "--camera", "A")
    import_lid("other", 600, "--camera", "B")
    assert "dark.png: no bit depth is stated, so it is taken to be 12 bits" in said
    assert contrasts(study) == pytest.approx([CONTRAST_AT_12_BITS, CONTRAST_AT_12_BITS, 4 * CONTRAST_AT_12_BITS], 0.002)


def test_a_brighter_picture_corrects_the_earlier_ones_and_says_so(study, import_lid):
    import_lid("dark", 500)
    assert contrasts(study) == pytest.approx([4 * CONTRAST_AT_12_BITS], 0.002)
    _, said = import_lid("bright", 3000)
    assert "The contrast has changed in 1 earlier image, such as dark.png" in said
    assert contrasts(study) == pytest.approx([CONTRAST_AT_12_BITS] * 2, 0.002)


def test_a_depth_that_is_given_lasts_unless_it_is_too_small(study, import_lid):
    import_lid("first", 500, "--bit-depth", "12")
    import_lid("second", 400)
    assert contrasts(study) == pytest.approx([CONTRAST_AT_12_BITS] * 2, 0.002)
    status, said = import_lid("third", 3000, "--bit-depth", "10")
    assert status == 1
    assert "do not fit in 10 bits" in said


def test_a_deeper_picture_does_not_change_a_depth_that_was_given(study, import_lid):
    import_lid("first", 500, "--bit-depth", "12")
    import_lid("deeper", 40_000)
    assert import_lid("first", 500, "--bit-depth", "12")[0] == 0
    assert contrasts(study) == pytest.approx([CONTRAST_AT_12_BITS, CONTRAST_AT_12_BITS / 16], 0.002)


def test_a_depth_that_was_given_wrongly_can_be_given_again(study, import_lid):
    import_lid("lid", 500, "--bit-depth", "14")
    import_lid("lid", 500, "--bit-depth", "12")
    assert contrasts(study) == pytest.approx([CONTRAST_AT_12_BITS], 0.002)


def test_glints_just_over_1_do_not_halve_a_float_picture(tmp_path):
    pixels = np.full(SIZE, 0.5, np.float32)
    pixels[:20, :20] = 1.02
    tifffile.imwrite(tmp_path / "lid.tif", pixels)
    assert LooseDepths([tmp_path / "lid.tif"], bits=None).white_of(tmp_path / "lid.tif") == 1


def test_loose_pictures_of_one_format_and_size_share_a_depth(tmp_path):
    dark = deep_lid(tmp_path / "in", "dark", 500)
    bright = deep_lid(tmp_path / "in", "bright", 3000)
    smaller = save(tmp_path / "smaller.png", np.full((50, 50), 500, np.uint16))
    paths = [dark, bright, smaller, save(tmp_path / "plain.png", picture_of())]
    assert list(map(LooseDepths(paths, bits=None).white_of, paths)) == [4095, 4095, 1023, None]
    assert list(map(LooseDepths(paths, bits=14).white_of, paths)) == [16383, 16383, 16383, None]


def test_a_case_that_was_made_of_a_thumbnail_keeps_its_size(cli, study, tmp_path):
    with tifffile.TiffWriter(tmp_path / "lid.tif") as tiff:
        tiff.write(picture_of()[::8, ::8], subfiletype=1)
        tiff.write(picture_of())
    with study.writing() as db:
        cases.add_case(db, "lid.tif", study.keep_original(tmp_path / "lid.tif"), "any", Size(30, 50))
    assert case_pixels(study, every_case(study)[0]).shape == (30, 50)
    status, _, (message,) = cli("import", study.folder, tmp_path / "lid.tif")
    assert status == 1
    assert "thumbnail's size" in message
