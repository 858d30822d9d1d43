"""An outline that is written and read again stays the same."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from meibodesk.formats.outlines import coco, geojson, imagej, labelme
from meibodesk.formats.outlines.interface import Roi, RoiSet
from meibodesk.lids.geometry.raster import Size, trace


@pytest.mark.parametrize(
    "file_format",
    [imagej.FORMAT, labelme.FORMAT, coco.FORMAT, geojson.FORMAT],
    ids=lambda file_format: file_format.name,
)
@given(mask=arrays(bool, (9, 12), fill=st.nothing()).filter(np.any))
def test_any_mask_comes_back_exactly(tmp_path_factory, file_format, mask):
    outline = trace(mask)
    written = RoiSet("any.png", (Roi(outline, label="gland", name="gland-01", number=1),), Size(*mask.shape))
    path = tmp_path_factory.getbasetemp() / file_format.file_name.format("any")
    path.write_bytes(file_format.write([written]))
    (read_back,) = file_format.read(path)
    (roi,) = read_back.rois
    assert roi.outline.equals(outline)
