"""The shipped model on close-ups, dark pictures and lids on their side; its doubts; and a person's hints."""

import cv2
import numpy as np
import pytest
import shapely

from meibodesk.formats.pictures.images import read_picture
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.doubts import Doubt
from meibodesk.lids.geometry.raster import Size, rasterise
from meibodesk.lids.geometry.turning import turn_picture
from meibodesk.lids.predrawing.hints import Hints
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.lids.terms import Lid
from meibodesk.models.lids.training.scenery import made_up_scene
from meibodesk.workflows.lids.drawing import Drawer


@pytest.fixture(scope="module")
def drawer():
    return Drawer.load("cpu", None)


@pytest.fixture(scope="module")
def generated():
    return generate_lid(9003, Lid.LOWER, loss=0.4)


@pytest.fixture(scope="module")
def plain(drawer, generated):
    return drawer.draw(generated.pixels)


def mask_of(drawing, layer, pixels):
    return rasterise([drawing.annotation.outline(layer)], Size(*pixels.shape))


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.mark.parametrize("quarter_turns", [1, 3])
def test_a_lid_on_its_side_is_drawn_in_its_own_frame(drawer, generated, plain, quarter_turns):
    lying = turn_picture(generated.pixels, -quarter_turns)
    drawing = drawer.draw(lying)
    assert (plain.quarter_turns, drawing.quarter_turns, drawing.lid) == (0, quarter_turns, Lid.LOWER)
    for layer in (Layer.EYELID, Layer.GLANDS, Layer.ATROPHY):
        upright = turn_picture(mask_of(drawing, layer, lying), quarter_turns)
        assert iou(upright, mask_of(plain, layer, generated.pixels)) > 0.97
    evidence = drawing.evidence
    assert evidence.glands[evidence.crop.view(mask_of(drawing, Layer.GLANDS, lying)) > 0.5].mean() > 0.8

    # Imported outlines do not say which way up they lie.
    outlines = {layer: drawing.annotation.layers[layer] for layer in (Layer.EYELID, Layer.GLANDS)}
    given = Annotation(outlines).lying_at(0)
    completed = drawer.draw(lying, given=given)
    assert completed.annotation.layers[Layer.EYELID] is given.layers[Layer.EYELID]
    assert iou(mask_of(completed, Layer.ATROPHY, lying), mask_of(drawing, Layer.ATROPHY, lying)) > 0.5


def test_a_close_up_has_the_glands_of_that_part_of_the_lid(drawer, generated, plain):
    part = np.s_[200:575, 400:900]
    drawing = drawer.draw(generated.pixels[part])
    expected = mask_of(plain, Layer.GLANDS, generated.pixels)[part]
    assert iou(mask_of(drawing, Layer.GLANDS, expected), expected) > 0.85
    assert drawing.evidence.crop.scale[0] == pytest.approx(plain.evidence.crop.scale[0], rel=0.3)


def test_a_nearly_black_picture_with_glints_is_drawn(drawer, generated, plain):
    dark = np.where(generated.pixels == 255, 255, 8 + generated.pixels // 10).astype(np.uint8)
    assert iou(mask_of(drawer.draw(dark), Layer.GLANDS, dark), mask_of(plain, Layer.GLANDS, dark)) > 0.85


def test_a_lasso_chooses_between_two_lids(drawer, generated, plain):
    width = generated.pixels.shape[1]
    pair = np.hstack([generated.pixels, generated.pixels])
    for shift in (0, width):
        expected = shapely.affinity.translate(plain.annotation.eyelid, shift)
        eyelid = drawer.draw(pair, hints=Hints(region=expected.convex_hull.buffer(40))).annotation.eyelid
        assert eyelid.intersection(expected).area > 0.9 * eyelid.union(expected).area


def test_a_lasso_round_nothing_is_taken_for_the_eyelid_and_doubted(drawer):
    blank = np.full((300, 600), 90, np.uint8)
    lasso = shapely.box(100, 100, 500, 200)
    drawing = drawer.draw(blank, hints=Hints(region=lasso))
    assert drawing.annotation.eyelid.area == pytest.approx(lasso.area, rel=0.02)
    assert drawing.doubts == (Doubt.EYELID_UNSURE, Doubt.FEW_GLANDS)
    assert drawer.draw(blank, hints=Hints(region=shapely.box(700, 0, 800, 50))).annotation.no_eyelid


def test_the_glands_size_sets_the_scale(drawer, generated, plain):
    drawing = drawer.draw(generated.pixels, hints=Hints(gland_size=2))
    assert drawing.evidence.crop.scale[0] == pytest.approx(plain.evidence.crop.scale[0] / 2, rel=0.05)
    with pytest.raises(ValueError, match="size is from"):
        Hints(gland_size=0)


def test_a_clear_lid_is_trusted_and_one_under_glare_is_not(drawer, generated, plain):
    assert plain.doubts == ()
    middle = np.array(plain.annotation.eyelid.centroid.coords[0], int).tolist()
    dazzled = cv2.circle(generated.pixels.copy(), middle, 75, 255, cv2.FILLED)
    assert Doubt.GLARE in drawer.draw(dazzled).doubts


def test_a_washed_out_lid_keeps_its_glands_though_they_are_burnt_out_and_is_doubted(drawer, generated, plain):
    washed_out = np.uint8(255 * (1 - (1 - generated.pixels / 255) ** 4))
    true_glands = mask_of(plain, Layer.GLANDS, washed_out)
    assert np.mean(washed_out[true_glands] >= 250) > 0.5
    drawing = drawer.draw(washed_out)
    assert iou(mask_of(drawing, Layer.GLANDS, washed_out), true_glands) > 0.6
    assert Doubt.GLARE in drawing.doubts


def test_outer_eyes_and_clutter_get_no_trusted_eyelid(drawer):
    rng = np.random.default_rng(9003)
    for _ in range(6):
        drawing = drawer.draw(made_up_scene(rng).packed[0])
        assert drawing.annotation.no_eyelid or drawing.doubts


def test_the_eyeball_above_a_close_up_gets_no_eyelid(drawer, data):
    pixels = read_picture(data / "close-ups" / "train" / "patient0012_OD.jpeg").pixels
    assert drawer.draw(pixels[:140]).annotation.no_eyelid


def test_a_lid_with_hardly_a_gland_left_is_drawn_and_doubted(drawer, data):
    pixels = read_picture(data / "close-ups" / "train" / "patient0031_OS.jpeg").pixels
    drawing = drawer.draw(pixels)
    assert drawing.annotation.eyelid.area > 0.3 * pixels.size
    assert Doubt.FEW_GLANDS in drawing.doubts


def test_every_doubt_has_words():
    assert all(doubt.words.endswith(".") for doubt in Doubt)


@pytest.mark.parametrize("name", ["patient0003_OD", "patient0004_OS", "patient0012_OD"])
def test_a_real_close_up_gets_an_eyelid_across_its_frame(drawer, data, name):
    pixels = read_picture(data / "close-ups" / "train" / f"{name}.jpeg").pixels
    drawing = drawer.draw(pixels)
    left, _, right, _ = drawing.annotation.eyelid.bounds
    assert (drawing.lid, drawing.quarter_turns) == (Lid.LOWER, 0)
    assert right - left > 0.85 * pixels.shape[1]
    assert len(drawing.annotation.glands) <= 22
