"""Finding the camera of a picture."""

import numpy as np
import pytest

from meibodesk.jaws.reconstruction.photos import Aspect, Camera
from meibodesk.jaws.reconstruction.placed_camera import PlacedCamera

POINTS = np.random.default_rng(0).uniform([-30, -15, -30], [25, 0, 30], (200, 3))


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("roll", [0, 100, 180, -70])
def test_a_camera_is_found_however_the_picture_is_turned_and_in_a_mirror(roll, is_mirrored):
    true = Camera(elevation=78, swing=5, roll=roll)
    positions = true.project(POINTS) * [-9 if is_mirrored else 9, 9] + [700, 400]
    found = PlacedCamera.along(Aspect.OCCLUSAL.camera.axes, is_mirrored=is_mirrored).fitted_to(POINTS, positions)
    assert found.axes == pytest.approx(true.axes, abs=1e-3)
    assert found.pixels_per_unit == pytest.approx(9, abs=0.01)
    assert found.unproject(positions, found.nearness(POINTS)) == pytest.approx(POINTS, abs=0.01)
