"""The warnings about a picture's faults."""

import cv2
import pytest
import shapely

from meibodesk.formats.pictures.images import read_picture
from meibodesk.formats.pictures.masks import read_mask
from meibodesk.layers import Layer
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.measuring.quality import Fault, burnt_out_share, picture_quality
from meibodesk.lids.terms import Lid
from tests.support.lab import EYELID, picture_of


def point_on_eyelid(lid):
    point = lid.annotation.eyelid.representative_point()
    return int(point.x), int(point.y)


def picture_faults(pixels, eyelid, lid):
    return picture_quality(pixels, eyelid).faults_as(lid)


def test_a_good_picture_has_no_fault(drawn_lid):
    assert picture_faults(drawn_lid.pixels, drawn_lid.annotation.eyelid, None) == []


def test_blur_is_warned_of(drawn_lid):
    blurred = cv2.GaussianBlur(drawn_lid.pixels, (0, 0), 4)
    assert picture_faults(blurred, drawn_lid.annotation.eyelid, None) == [Fault.BLURRED]


@pytest.mark.parametrize("grey", [255, 225])  # some devices never let glare burn out
def test_glare_is_warned_of(drawn_lid, grey):
    glaring = cv2.circle(drawn_lid.pixels.copy(), point_on_eyelid(drawn_lid), 70, color=grey, thickness=cv2.FILLED)
    assert picture_faults(glaring, drawn_lid.annotation.eyelid, None) == [Fault.GLARE]


def test_a_lid_that_is_cut_off_is_warned_of(drawn_lid):
    x, _ = point_on_eyelid(drawn_lid)
    width = x + 150
    cut_eyelid = drawn_lid.annotation.eyelid & shapely.box(0, 0, width, 9999)
    assert Fault.CUT_OFF in picture_faults(drawn_lid.pixels[:, :width], cut_eyelid, None)


def test_an_upper_lid_that_shows_little_of_its_depth_is_poorly_everted():
    pixels = picture_of()
    shallow = shapely.box(20, 20, 380, 110)
    assert Fault.POOR_EVERSION in picture_faults(pixels, shallow, Lid.UPPER)
    assert Fault.POOR_EVERSION not in picture_faults(pixels, shallow, Lid.LOWER)
    assert Fault.POOR_EVERSION not in picture_faults(pixels, EYELID, Lid.UPPER)


def test_glare_in_a_real_picture_that_is_not_burnt_out_is_warned_of(data):
    folder = data / "mgd1k" / "train"
    pixels = read_picture(folder / "images" / "DMI_OD_UPPER_REFLECTED_IR_1011.JPG").pixels
    eyelid = read_mask(
        folder / "eyelid" / "DMI_OD_UPPER_REFLECTED_IR_1011.png", Layer.EYELID, Size(*pixels.shape)
    ).outline
    assert burnt_out_share(pixels, eyelid) < 0.01
    assert Fault.GLARE in picture_faults(pixels, eyelid, Lid.UPPER)
