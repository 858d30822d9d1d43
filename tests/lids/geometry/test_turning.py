"""Turning by quarters, and that a lid on its side is measured as it would be upright."""

from dataclasses import replace

import numpy as np
import pytest

from meibodesk.formats.annotation_json import pack, unpack
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.geometry.raster import Size, rasterise
from meibodesk.lids.geometry.regions import thirds
from meibodesk.lids.geometry.scaling import Crop
from meibodesk.lids.geometry.turning import turn_crop, turn_outline, turn_picture, turn_size
from meibodesk.lids.measuring.grade_signs import grade_signs
from meibodesk.lids.measuring.measurements import measure
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.lids.terms import Lid
from tests.support.lab import SIZE, STRIPS, picture_of


@pytest.fixture(scope="module")
def upright():
    return generate_lid(9003, Lid.LOWER, loss=0.5)


def laid_down(generated, quarter_turns):
    """Returns the pixels and the annotation of a lid that so many turns would set upright again."""
    size = Size(*generated.pixels.shape)
    layers = {}
    for layer, tracing in generated.annotation.layers.items():
        shapes = [replace(shape, outline=turn_outline(shape.outline, size, -quarter_turns)) for shape in tracing.shapes]
        layers[layer] = replace(tracing, shapes=tuple(shapes))
    return turn_picture(generated.pixels, -quarter_turns), Annotation(layers).lying_at(quarter_turns)


@pytest.mark.parametrize("quarter_turns", [-1, 0, 1, 2, 3])
def test_outlines_and_crops_turn_with_their_picture(quarter_turns):
    turned = turn_outline(STRIPS[0], SIZE, quarter_turns)
    expected = turn_picture(rasterise([STRIPS[0]], SIZE), quarter_turns)
    assert np.array_equal(rasterise([turned], turn_size(SIZE, quarter_turns)), expected)

    crop = Crop(50, 10, 150, 70, Size(60, 100))
    view = turn_crop(crop, SIZE, quarter_turns).view(turn_picture(picture_of(), quarter_turns))
    assert np.array_equal(view, turn_picture(crop.view(picture_of()), quarter_turns))


@pytest.mark.parametrize("quarter_turns", [1, 3])
def test_a_lid_on_its_side_has_the_same_atrophy_signs_and_regions(upright, quarter_turns):
    pixels, lying = laid_down(upright, quarter_turns)
    expected = measure(derive_atrophy(upright.annotation, Lid.LOWER), upright.pixels)
    measured = measure(derive_atrophy(lying, Lid.LOWER), pixels)
    assert expected.atrophy_pct > 15
    assert measured.atrophy_pct == pytest.approx(expected.atrophy_pct, abs=0.2)
    assert [gland.central for gland in measured.glands] == [gland.central for gland in expected.glands]

    expected_signs = grade_signs(upright.annotation, upright.pixels)
    assert grade_signs(lying, pixels) == pytest.approx(expected_signs, abs=0.01)

    for strip, lying_strip in zip(thirds(upright.annotation.eyelid), thirds(lying.eyelid, quarter_turns), strict=True):
        expected_area = strip.intersection(upright.annotation.outline(Layer.GLANDS)).area
        assert lying_strip.intersection(lying.outline(Layer.GLANDS)).area == pytest.approx(expected_area)


def test_the_turns_are_stored(upright):
    _, lying = laid_down(upright, 3)
    assert unpack(*pack(lying)).quarter_turns == 3
