"""What is cleared away after an edit, and what is not."""

from dataclasses import replace

import pytest
import shapely

from meibodesk.layers import BY_HAND, Layer, Origin, Source
from meibodesk.lids.annotation import Tracing
from meibodesk.lids.edits.new_glands import usual_width
from meibodesk.lids.edits.scraps import is_scrap, without_new_scraps
from tests.support.lab import SIZE, lid_of

PATCH_AND_SCRAP = shapely.MultiPolygon([shapely.box(20, 200, 380, 220), shapely.box(30, 100, 35, 102)])


@pytest.mark.parametrize(("origin", "area"), [(BY_HAND, 7200), (Origin(Source.RULE, "rule"), 7210)])
def test_a_persons_atrophy_loses_its_scraps_and_the_rules_is_left_alone(origin, area):
    before = lid_of()
    after = before.with_layer(Layer.ATROPHY, Tracing.of(PATCH_AND_SCRAP, origin))
    (atrophy,) = without_new_scraps(before, after, gland_width=16).shapes(Layer.ATROPHY)
    assert (atrophy.outline.area, atrophy.origin) == (area, origin)


def test_a_gland_cut_from_a_mask_of_fused_pieces_is_no_scrap():
    fused = lid_of([shapely.box(left, 30, left + 98, 200) for left in (30, 140, 250)])
    fused = fused.with_layer(Layer.GLANDS, replace(fused.layers[Layer.GLANDS], separated=False))
    assert not is_scrap(shapely.box(30, 30, 38, 200), usual_width(fused, SIZE))
