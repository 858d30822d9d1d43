"""Finding the standard pose of made-up and real jaws."""

import numpy as np
import pytest

from meibodesk.arrays import unit
from meibodesk.formats.scans.files import read_labels, read_scan
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.pose import PosedJaw, find_poses, pose_from_view
from meibodesk.jaws.samples import samples_of
from meibodesk.jaws.scan import Scan
from meibodesk.jaws.views import OCCLUSAL
from tests.support import scan_variations
from tests.support.lab import MODEL
from tests.support.scan_variations import random_pose
from tests.support.synthetic_jaws import made_jaw


def poses_of(scan):
    return find_poses(samples_of(scan, spacing=0.5))


def degrees_turned_by(matrix):
    cosine = (np.trace(matrix[:3, :3]) - 1) / 2
    return np.degrees(np.arccos(np.clip(cosine, -1, 1)))


@pytest.mark.parametrize(
    "change", [scan_variations.whole, scan_variations.inside_out, scan_variations.as_cloud, scan_variations.on_a_base]
)
@pytest.mark.parametrize("seed", range(3))
def test_the_standard_pose_is_found_from_any_other(change, seed):
    scan, _ = change(*made_jaw())
    motion = random_pose(seed)
    round_trip = poses_of(scan.moved(motion))[0] @ motion
    assert degrees_turned_by(round_trip) < 3
    assert round_trip[1:3, 3] == pytest.approx([0, 0], abs=1)


def test_real_jaws_stand_with_the_patients_right_on_its_side(data):
    paths = sorted(data.glob("jaws/val/*.ply"))
    assert paths
    for seed, path in enumerate(paths):
        contents = read_scan(path)
        teeth = read_labels(path, contents).parts
        scan = contents.scan.moved(random_pose(seed))
        posed = scan.moved(poses_of(scan)[0]).vertices

        # The upper right and the lower left lie at -z.
        premolar_number, incisor_number = (14, 11) if 14 in teeth else (34, 31)
        _, _, premolar_z = posed[teeth[premolar_number].vertices].mean(axis=0)
        incisor_x, incisor_y, _ = posed[teeth[incisor_number].vertices].mean(axis=0)
        assert premolar_z < -8
        assert incisor_x > 12
        assert -7 < incisor_y < 0


def test_a_ball_has_no_pose():
    ball = Scan(20 * unit(np.random.default_rng(0).normal(size=(9000, 3))))
    assert poses_of(ball) == []


def test_the_occlusal_view_of_a_turned_jaw_gives_its_pose():
    scan, _ = made_jaw()
    motion = random_pose(4)
    round_trip = pose_from_view(scan.moved(motion).vertices, OCCLUSAL @ motion[:3, :3].T) @ motion
    assert degrees_turned_by(round_trip) < 1e-3
    assert round_trip[1, 3] == pytest.approx(0, abs=0.3)


@pytest.mark.parametrize(("change", "max_degrees"), [(scan_variations.whole, 2), (scan_variations.one_side, 10)])
def test_labelled_teeth_settle_the_pose_even_of_half_an_arch(data, change, max_degrees):
    path = data / "jaws/val/024_U.ply"
    contents = read_scan(path)
    truth = read_labels(path, contents)
    scan, labels = change(contents.scan, truth.labels(len(contents.scan.vertices)))
    motion = random_pose(1)
    found = PosedJaw.of(scan.moved(motion), Labelling.of(labels, MODEL, Jaw.UPPER)).pose @ motion
    assert degrees_turned_by(found @ np.linalg.inv(PosedJaw.of(contents.scan, truth).pose)) < max_degrees
    assert degrees_turned_by(found) < 12  # the file's own pose is a rough one
