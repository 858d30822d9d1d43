"""The views and the drawings from which reconstruction is learned."""

import numpy as np

from meibodesk.jaws.examples.training_views import drawings_of_shape, paired_view, training_views
from meibodesk.jaws.reconstruction.depth_views import TEETH, occlusal_cells, places_of
from meibodesk.jaws.reconstruction.photos import Camera
from meibodesk.jaws.reconstruction.rendering import render
from meibodesk.jaws.reconstruction.visibility import FittedCamera
from meibodesk.jaws.scan import Scan
from tests.support.synthetic_jaws import lifelike_jaw, made_jaw


def test_the_camera_of_a_paired_photo_is_found_from_its_outline():
    scan, labels = lifelike_jaw()
    camera = Camera(elevation=38, turn=6, roll=-4)
    photo = render(scan, camera=camera)
    (view,) = paired_view(scan, places_of(labels), photo / np.float32(255), outline=photo > 40)

    front = view["front"].astype(np.float32)
    found = FittedCamera.of(front, seen=np.isfinite(front[..., 0]))
    cosine_between_cameras = found.nearness(camera.axes[2])
    assert cosine_between_cameras > np.cos(np.radians(4))


def test_a_mesh_with_faces_back_to_back_is_still_drawn():
    scan, _ = made_jaw(step=1.0)
    two_sided = Scan(scan.vertices, np.vstack([scan.faces, scan.faces[:, ::-1]]))
    drawings = drawings_of_shape(two_sided, 3, np.random.default_rng(0))
    assert [drawing["lines"].any() for drawing in drawings] == [True] * 3


def test_a_training_view_puts_each_tooth_under_its_pixels():
    scan, labels = lifelike_jaw()
    (view,) = training_views(scan, places_of(labels), 1, np.random.default_rng(0))
    on_first_tooth = view["front"][view["places"] == 1].astype(float)
    on_last_tooth = view["front"][view["places"] == TEETH].astype(float)
    assert on_first_tooth[:, 2].max() < -15
    assert on_last_tooth[:, 2].min() > 15

    rows, columns = occlusal_cells(on_last_tooth).T
    assert np.isfinite(view["heights"][rows, columns]).mean() > 0.9
