"""Rasterising and tracing, against each other, against Shapely and against ImageJ."""

import json

import numpy as np
import pytest
import scipy
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from meibodesk.arrays import largest_piece
from meibodesk.formats.pictures.images import read_stored_pixels
from meibodesk.lids.geometry.raster import (
    Size,
    as_outline,
    largest_polygon,
    outer_ring,
    rasterise,
    rasterise_numbered,
    rasterise_patches,
    trace,
)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=14)))
def test_mask_to_outline_to_mask_is_exact(mask):
    outline = trace(mask)
    assert outline.is_valid
    assert outline.area == mask.sum()
    assert np.array_equal(rasterise([outline], Size(*mask.shape)), mask)


def test_a_centre_on_a_left_edge_is_out_and_on_a_right_edge_in():
    assert rasterise([shapely.box(0.5, 0, 2.5, 1)], Size(1, 4)).tolist() == [[False, True, True, False]]


def test_the_lower_number_takes_a_shared_pixel():
    numbers = rasterise_numbered([(7, shapely.box(1, 0, 3, 1)), (2, shapely.box(0, 0, 2, 1))], Size(1, 4))
    assert numbers.tolist() == [[2, 2, 7, 0]]


@pytest.mark.parametrize("name", ["polygon-integer", "polygon-subpixel", "polygon-off-image", "freehand", "traced"])
def test_pixels_are_the_ones_that_imagej_fills(data, name):
    folder = data / "formats" / "imagej" / "written-by-imagej"
    roi = json.loads((folder / "expected.json").read_bytes())["rois"][name]
    filled = read_stored_pixels(folder / f"{name}.mask.png").values > 0
    outline = as_outline(shapely.Polygon(roi["outline"]))
    assert np.array_equal(rasterise([outline], Size(*filled.shape)), filled)


@given(arrays(bool, (7, 8)))
def test_a_plain_piece_is_traced_as_it_is_among_others(mask):
    piece = scipy.ndimage.binary_fill_holes(largest_piece(mask))
    with_a_speck = np.pad(piece, ((0, 0), (0, 2)))
    with_a_speck[0, -1] = True
    alone = trace(piece, top=3, left=5)
    speck = shapely.box(14, 3, 15, 4)
    among_others = trace(with_a_speck, top=3, left=5).difference(speck)
    assert alone.is_valid
    assert alone.equals(among_others) or (alone.is_empty and among_others.is_empty)


# The small offset keeps vertices off the pixels' centres.
COORDINATES = st.integers(-500, 2500).map(lambda hundredths: hundredths / 100 + 0.00123)
RINGS = st.lists(st.tuples(COORDINATES, COORDINATES), min_size=3, max_size=7)


@given(rings=st.lists(RINGS, max_size=5), margin=st.integers(0, 3))
def test_outlines_rasterised_together_each_hold_the_centres_that_are_inside_it(rings, margin):
    size = Size(15, 20)
    outlines = [as_outline(shapely.Polygon(ring)) for ring in rings]
    y, x = np.indices(size) + 0.5
    for outline, patch in zip(outlines, rasterise_patches(outlines, size, margin), strict=True):
        mask = np.zeros(size, bool)
        mask[patch.box] = patch.mask
        on_the_edge = shapely.dwithin(outline.boundary, shapely.points(x, y), 1e-6)
        assert ((mask == shapely.contains_xy(outline, x, y)) | on_the_edge).all()


@given(arrays(bool, (7, 8)).filter(np.any))
def test_the_outer_ring_is_that_of_the_largest_piece(mask):
    ring = outer_ring(mask)
    assert ring[0].tolist() == ring[-1].tolist()
    assert shapely.Polygon(ring).equals(shapely.Polygon(largest_polygon(trace(mask)).exterior))


def test_an_outline_that_runs_back_along_its_own_edge_is_repaired():
    rng = np.random.default_rng(0)
    for _ in range(300):
        corners = rng.uniform(200, 260, (7, 2)).round(2)
        retraced = corners[2] + (corners[3] - corners[2]) * rng.uniform(-0.5, 1.5, (2, 1))
        assert as_outline(shapely.Polygon([*corners[:6], *retraced, corners[6]])).is_valid
