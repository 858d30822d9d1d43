"""What is listed before a lid is submitted, on a lid with five upright glands that are 16 pixels wide."""

from dataclasses import replace

import pytest
import shapely

from meibodesk.layers import BY_HAND, Layer
from meibodesk.lids.annotation import Annotation, Shape, Tracing
from meibodesk.lids.checks import check_lid
from meibodesk.lids.terms import Lid
from tests.support.lab import EYELID, STRIPS

WIDTH = 16


def lid_with(*extra_glands, separated=True):
    glands = tuple(Shape(outline, BY_HAND, number) for number, outline in enumerate([*STRIPS, *extra_glands], 1))
    tracing = Tracing(BY_HAND, glands, separated=separated)
    return Annotation({Layer.EYELID: Tracing.of(EYELID, BY_HAND), Layer.GLANDS: tracing})


def texts(annotation, lid=Lid.UPPER):
    return [concern.text for concern in check_lid(annotation, lid, WIDTH)]


def test_a_clean_lid_has_no_concerns():
    assert texts(lid_with()) == []


@pytest.mark.parametrize(
    ("gland", "fault", "place"),
    [
        (shapely.box(100, 180, 116, 280), "reaches outside the eyelid", shapely.box(100, 220, 116, 280)),
        (shapely.box(100, 100, 105, 102), "is tiny", shapely.box(100, 100, 105, 102)),
        (
            shapely.box(330, 40, 346, 200).union(shapely.box(330, 40, 374, 100)),
            "is broad",
            shapely.box(330, 40, 374, 100),
        ),
    ],
)
def test_a_faulty_gland_is_named_with_the_spot_of_its_fault(gland, fault, place):
    annotation = lid_with(gland)
    (concern,) = check_lid(annotation, Lid.UPPER, WIDTH)
    assert concern.text.startswith(f"Gland 6 {fault}")
    assert concern.gland_id == annotation.glands[-1].id
    assert place.contains(shapely.Point(concern.spot))


def test_pieces_that_are_known_not_to_be_separated_are_not_called_fused():
    assert texts(lid_with(shapely.box(330, 40, 374, 200), separated=False)) == []


def test_a_missing_eyelid_is_one_concern_and_not_one_for_each_gland():
    (text,) = texts(lid_with().with_layer(Layer.EYELID, Tracing(BY_HAND)))
    assert "no eyelid" in text


def test_an_unknown_lid_and_undrawn_glands_are_listed():
    first, second = texts(Annotation({Layer.EYELID: Tracing.of(EYELID, BY_HAND)}), lid=None)
    assert "Upper or lower" in first
    assert "drawn the glands" in second


def test_an_ungradable_picture_needs_no_outlines():
    assert texts(replace(Annotation(), ungradable="Glare"), lid=None) == []
