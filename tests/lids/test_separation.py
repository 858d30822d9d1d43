import numpy as np
import shapely

from meibodesk.formats.masks import read_mask
from meibodesk.layers import Layer
from meibodesk.lids.agreement import agreement
from meibodesk.lids.new_glands import separate_pieces
from meibodesk.lids.raster import Size, rasterise
from meibodesk.lids.separation import separate_mask
from tests.lab import lid_of, save


def test_neighbours_that_touch_come_apart_without_losing_a_pixel(tmp_path):
    size, y = Size(240, 560), np.linspace(30, 200, 40)
    lean = 4 * np.exp(-(((y - 110) / 25) ** 2))
    lines = [np.stack([x + side * (8 - lean), y], axis=1) for x in (100, 200, 300) for side in (-1, 1)]
    true = lid_of([shapely.LineString(line).buffer(4.5) for line in lines], shapely.box(20, 20, 532, 220))
    mask = rasterise([true.outline(Layer.GLANDS)], size)
    fused = true.with_layer(Layer.GLANDS, read_mask(save(tmp_path / "m.png", mask * np.uint8(255)), Layer.GLANDS, size))
    assert len(fused.glands) == 3

    separated = separate_pieces(fused, size)
    assert len(separated.glands) == agreement(separated, true, size).matched == 6
    assert np.array_equal(rasterise([gland.outline for gland in separated.glands], size), mask)


def test_a_mask_that_fills_the_picture_is_all_numbered():
    assert separate_mask(np.ones((150, 300), bool)).all()
