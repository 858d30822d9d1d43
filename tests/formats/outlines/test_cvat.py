"""Reading CVAT's XML."""

import zipfile

import numpy as np
import pytest

from meibodesk.formats.outlines import cvat
from meibodesk.lids.geometry.raster import rasterise

CVAT = """<?xml version="1.0" encoding="utf-8"?><annotations><version>1.1</version>
<image id="0" name="visit/lid.png" width="400" height="240">
<polygon label="gland" points="10,10;20,10;20,50;10,50" group_id="4"><attribute name="Ghost">true</attribute></polygon>
<polygon label="gland" points="10,60;20,60;20,70;10,70" group_id="4"><attribute name="Ghost">true</attribute></polygon>
<box label="gland" xtl="100" ytl="95" xbr="140" ybr="105" rotation="90"><attribute name="Ghost">false</attribute></box>
<ellipse label="atrophy" cx="200" cy="100" rx="30" ry="10"/>
<mask label="gland" rle="1, 2, 1, 1, 1" left="7" top="5" width="3" height="2"/>
<tag label="blurred"/></image></annotations>"""


@pytest.mark.parametrize("name", ["annotations.xml", "task.zip"])
def test_cvat_shapes_groups_and_ghost_boxes(tmp_path, name):
    (tmp_path / "annotations.xml").write_text(CVAT)
    with zipfile.ZipFile(tmp_path / "task.zip", "w") as archive:
        archive.writestr("annotations.xml", CVAT)
    (roi_set,) = cvat.read(tmp_path / name)
    ghost, box, ellipse, mask = roi_set.rois
    assert roi_set.image == "visit/lid.png"
    assert roi_set.size == (240, 400)
    assert roi_set.unusable == ("a tag 'blurred'",)
    assert ghost.label == "gland (ghost)"
    assert ghost.outline.area == 500
    assert box.label == "gland"
    assert box.outline.bounds == pytest.approx((115, 80, 125, 120))
    assert ellipse.outline.area == pytest.approx(np.pi * 300)
    assert np.argwhere(rasterise([mask.outline], roi_set.size)).tolist() == [[5, 8], [5, 9], [6, 8]]


def test_cvat_samples_list_what_is_no_area(data):
    first, second = cvat.read(data / "formats" / "cvat" / "images-project.xml")[:2]
    assert first.rois[0].outline.area == 8
    assert first.unusable == ("a line 'label2'",)
    assert second.unusable == ("points 'label2'",)
    assert len(cvat.read(data / "formats" / "cvat" / "video-tracks.xml")[0].unusable) == 3


def test_a_box_round_a_traced_shape_is_no_outline(tmp_path):
    (tmp_path / "annotations.xml").write_text(
        '<annotations><image name="lid.png"><box label="eyelid" xtl="0" ytl="0" xbr="40" ybr="40"/>'
        '<polygon label="eyelid" points="10,10;30,10;30,30"/></image></annotations>'
    )
    (found,) = cvat.read(tmp_path / "annotations.xml")
    assert [roi.outline.area for roi in found.rois] == [200]
    assert found.unusable == ("a box round an outline 'eyelid'",)
