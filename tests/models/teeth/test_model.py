"""What the shipped teeth model makes of real jaws, however they were scanned, and of things that are no jaw."""

import numpy as np
import pytest

from meibodesk.formats.model_files import CARD_FILE, WEIGHTS_FILE, Task, shipped_model
from meibodesk.formats.scans.files import read_labels, read_scan
from meibodesk.jaws.labelling import Labelling, ious_by_label
from meibodesk.jaws.numbering import GUM, Jaw
from meibodesk.models.teeth.model import TeethModel
from tests.support import scan_variations


@pytest.fixture(scope="module")
def model():
    return TeethModel.load(shipped_model(Task.TEETH))


def test_the_shipped_teeth_model_is_small_and_has_a_card():
    folder = shipped_model(Task.TEETH)
    assert (folder / WEIGHTS_FILE).stat().st_size < 10_000_000
    assert "3D-IOSSeg" in (folder / CARD_FILE).read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("val/067_L", scan_variations.whole),
        ("val/067_L", scan_variations.without_gum),
        ("val/067_L", scan_variations.on_a_base),
        ("val/067_L", scan_variations.finer),
        ("val/067_L", scan_variations.with_gaps),
        ("val/024_U", scan_variations.as_cloud),
        ("val/024_U", scan_variations.inside_out),
        ("train/048_U", scan_variations.one_side),  # its cusps are too worn for a plane to be found by clear ones
    ],
)
def test_a_real_jaw_is_labelled_in_any_pose_however_it_was_scanned(data, model, name, change):
    path = data / f"jaws/{name}.ply"
    contents = read_scan(path)
    truth = read_labels(path, contents)
    scan, true_labels = change(contents.scan, truth.labels(len(contents.scan.vertices)))

    found = model.label(scan.moved(scan_variations.random_pose(3)))
    assert found.jaw is truth.jaw
    true_teeth = set(true_labels.tolist()) - {GUM}
    # A cut through the arch may leave a sliver of the next tooth, which need not be found.
    slivers = {number for number in true_teeth if (true_labels == number).sum() <= 50}
    optional = slivers if change is scan_variations.one_side else set()
    assert set(found.teeth) | optional == true_teeth
    # Vertices that a change adds without labels come last.
    labels = found.labels(len(scan.vertices))[: len(true_labels)]
    assert np.mean(list(ious_by_label(labels, true_labels).values())) > 0.8


def test_a_jaw_that_is_given_is_taken_as_true(data, model):
    upper_jaw = read_scan(data / "jaws/val/024_U.ply").scan
    assert min(model.label(upper_jaw, Labelling(jaw=Jaw.LOWER)).teeth) == 31


@pytest.mark.parametrize(("name", "scale"), [("bunny/bun000.ply", 450), ("formats/stl/trimesh-20mm-xyz-cube.stl", 3)])
def test_what_is_no_jaw_gets_no_teeth(data, model, name, scale):
    assert model.label(read_scan(data / name).scan.scaled(scale)).teeth == []


def test_the_rough_wall_of_a_cast_is_not_taken_for_its_cusps(data, model):
    cast, _ = scan_variations.on_a_base(read_scan(data / "jaws/train/039_L.ply").scan, None)
    stays_upright = model.label(cast).matrix[1, 1] > 0.9
    assert stays_upright
