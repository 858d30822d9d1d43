"""Fusing true views into a jaw, trimming it, and telling what a camera sees of it."""

import numpy as np
import pytest
import torch

from meibodesk.arrays import lengths
from meibodesk.jaws.comparing.distances import surface_errors
from meibodesk.jaws.examples.training_views import paired_view
from meibodesk.jaws.reconstruction import fusing
from meibodesk.jaws.reconstruction.depth_views import COLUMNS, OUTLINE_WIDTH, ROWS, places_of
from meibodesk.jaws.reconstruction.photos import Camera
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.rendering import RayCaster
from meibodesk.jaws.reconstruction.visibility import FittedCamera
from meibodesk.models.cast.reprojection import Reprojected, reprojected
from tests.support.synthetic_jaws import crown_of, jaw_picture, lifelike_jaw, made_jaw


def test_the_true_front_view_reprojects_onto_the_true_occlusal_one_and_they_fuse_into_the_jaw():
    scan, labels = lifelike_jaw()
    photo = jaw_picture()
    (view,) = paired_view(ScanWithPlaces(scan, places_of(labels)), True, photo / np.float32(255), outline=photo > 40)
    seen = np.isfinite(view["points"][..., 0])
    front = np.nan_to_num(view["points"].astype(np.float32))
    heights = view["heights"].astype(np.float32)

    ones = torch.ones(1, ROWS, COLUMNS)
    (from_above,) = reprojected(torch.from_numpy(front[None]), ones, ones, torch.from_numpy(seen[None])).numpy()
    assert np.nanmedian(np.abs(from_above[Reprojected.HEIGHTS] - heights)) < 0.3

    cloud = fusing.fuse(front, seen, seen, np.nan_to_num(heights), np.isfinite(heights))
    mm_per_unit = np.ptp(Camera().project(scan.vertices)[:, 0]) / OUTLINE_WIDTH
    assert surface_errors(cloud.scaled(mm_per_unit), scan).chamfer < 0.35


def test_what_is_marked_inferred_is_what_rays_from_the_camera_miss():
    scan, _ = lifelike_jaw()
    camera = Camera()
    hits = RayCaster(scan).hit(*camera.rays(camera.project(scan.vertices)))
    missed = lengths(hits.points - scan.vertices) > 0.3

    fitted = FittedCamera.along(camera.axes, scan.vertices)
    assert np.mean(fitted.hidden(scan, fitted.depth_map(scan)) == missed) > 0.85


def test_trimming_makes_no_hole():
    scan, _ = made_jaw()
    in_the_middle = lengths(scan.vertices - crown_of(11)) < 2
    at_the_back = scan.vertices[:, 0] < -15
    left = fusing.left_by_trimming(scan, kept=~in_the_middle & ~at_the_back)
    assert left.sum() == pytest.approx((~at_the_back).sum(), abs=3)
