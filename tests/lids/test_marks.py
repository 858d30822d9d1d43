"""The colours of glands."""

from itertools import combinations

import numpy as np
import pytest
import shapely

from meibodesk.layers import BY_HAND, Layer
from meibodesk.lids.annotation import Annotation, Shape, Tracing
from meibodesk.lids.marks import GHOST_COLOURS, marks_of


@pytest.mark.parametrize("seed", range(20))
def test_glands_that_touch_never_share_a_colour(seed):
    rng = np.random.default_rng(seed)
    cells = shapely.voronoi_polygons(shapely.MultiPoint(rng.uniform(0, 1000, (40, 2)))).geoms
    numbers = rng.permutation(len(cells)) + 1
    glands = tuple(
        Shape(cell, BY_HAND, int(number), ghost=bool(rng.random() < 0.4))
        for cell, number in zip(cells, numbers, strict=True)
    )
    marks = marks_of(Annotation({Layer.GLANDS: Tracing(BY_HAND, glands)}))
    for first, second in combinations(glands, 2):
        if first.outline.intersects(second.outline):
            assert marks[first.id].colour != marks[second.id].colour
    assert all((marks[gland.id].colour in GHOST_COLOURS) == gland.ghost for gland in glands)
