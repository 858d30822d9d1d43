"""The views and the drawings from which reconstruction is learned."""

import numpy as np
import pytest

from meibodesk.arrays import lengths
from meibodesk.jaws.examples.deformations import with_gap_closed
from meibodesk.jaws.examples.training_views import drawings_of_shape, paired_view, training_views
from meibodesk.jaws.reconstruction.depth_views import TEETH, occlusal_cells, place_of_tooth, places_of
from meibodesk.jaws.reconstruction.photos import Camera
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.rendering import render
from meibodesk.jaws.reconstruction.visibility import FittedCamera
from meibodesk.jaws.scan import Scan
from tests.support.synthetic_jaws import lifelike_jaw, made_jaw


def placed(scan, labels):
    return ScanWithPlaces(scan, places_of(labels))


@pytest.mark.parametrize(
    ("camera", "quarter_turns"), [(Camera(elevation=38, turn=6, roll=-4), 0), (Camera(elevation=85, roll=184), 2)]
)
def test_the_camera_of_a_paired_photo_is_found_from_its_outline(camera, quarter_turns):
    scan, labels = lifelike_jaw()
    photo = np.rot90(render(scan, camera=camera), quarter_turns)
    (view,) = paired_view(placed(scan, labels), True, photo / np.float32(255), outline=photo > 40)

    points = view["points"].astype(np.float32)
    is_seen = np.isfinite(points[..., 0])
    cosine_between_cameras = FittedCamera.of(points, is_seen).nearness(camera.axes[2])
    assert cosine_between_cameras > np.cos(np.radians(6))
    assert view["is_occlusal"] == (camera.elevation > 60)
    assert np.mean((view["photo"] > 40) == is_seen) > 0.95


def test_a_mesh_with_faces_back_to_back_is_still_drawn():
    scan, _ = made_jaw(step=1.0)
    two_sided = Scan(scan.vertices, np.vstack([scan.faces, scan.faces[:, ::-1]]))
    drawings = drawings_of_shape(ScanWithPlaces(two_sided, places=None), False, 3, np.random.default_rng(0))
    assert [drawing["lines"].any() for drawing in drawings] == [True] * 3


def test_a_training_view_puts_each_tooth_under_its_pixels():
    front, occlusal = training_views(placed(*lifelike_jaw()), True, 2, np.random.default_rng(0))
    assert (front["is_occlusal"], occlusal["is_occlusal"]) == (False, True)
    for view in (front, occlusal):
        on_first_teeth = view["points"][np.isin(view["places"], [1, 2, 3])].astype(float)
        on_last_teeth = view["points"][view["places"] > TEETH - 3].astype(float)
        assert on_first_teeth[:, 2].max() < -10
        assert on_last_teeth[:, 2].min() > 10

    rows, columns = occlusal_cells(front["points"][front["places"] > 0].astype(float)).T
    assert np.isfinite(front["heights"][rows, columns]).mean() > 0.9


def test_a_closed_gap_brings_the_teeth_behind_it_forward_and_leaves_the_others():
    scan, labels = lifelike_jaw()
    jaw = ScanWithPlaces(scan, places_of(labels))
    closed = with_gap_closed(jaw, kind=4, side=1)
    gone = place_of_tooth(24) - 1
    assert np.flatnonzero(~closed.has_tooth).tolist() == [gone]
    moved = lengths(closed.tooth_middles - jaw.tooth_middles)
    assert moved[:gone].max() < 0.3
    assert lengths(closed.tooth_middles[gone + 1] - jaw.tooth_middles[gone]) < 2
    assert np.ptp(moved[gone + 1 :]) < 0.5
