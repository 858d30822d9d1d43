"""Implausible labels of a jaw are doubted, and true ones are not."""

from dataclasses import replace

import numpy as np
import pytest

from meibodesk.formats.scans.files import read_labels, read_scan
from meibodesk.jaws.doubts import doubt_on_jaw
from meibodesk.jaws.edits.labels import with_jaw
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.pose import PosedJaw
from tests.support.synthetic_jaws import labelling_of, made_jaw

SCAN, LABELS = made_jaw()


@pytest.mark.parametrize(
    ("new_numbers", "doubt"),
    [
        ({26: 16}, "One number is on two teeth: 16."),
        ({17: 12, 12: 17}, "Far from where such a tooth stands: 17 and 12."),
        ({13: 0, 23: 0, 11: 13, 21: 23}, "The canines are 8 mm apart."),
        (dict.fromkeys(range(13, 28), 0), "So few teeth"),
    ],
)
def test_the_doubt_says_what_is_implausible(new_numbers, doubt):
    labels = np.array([new_numbers.get(label, label) for label in LABELS.tolist()], np.uint8)
    assert doubt in doubt_on_jaw(SCAN, labelling_of(labels))


def test_one_unsure_number_is_no_doubt_but_two_are():
    labelling = labelling_of(LABELS)
    doubts = []
    for number in (14, 15):
        unsure = replace(labelling.parts[number], certainty=0.5)
        labelling = replace(labelling, parts={**labelling.parts, number: unsure})
        doubts.append(doubt_on_jaw(SCAN, labelling))
    assert doubts == ["", "The model is unsure of these numbers: 15 and 14."]


def test_jaws_that_people_labelled_are_not_doubted_unless_called_the_other_jaw(data):
    paths = sorted(data.glob("jaws/val/*.ply"))
    assert paths
    for path in paths:
        contents = read_scan(path)
        labelling = read_labels(path, contents)
        posed = labelling.posed(PosedJaw.of(contents.scan, labelling).pose)
        assert doubt_on_jaw(contents.scan, posed) == ""
        (other,) = set(Jaw) - {labelling.jaw}
        assert f"not spaced as {other} teeth" in doubt_on_jaw(contents.scan, with_jaw(posed, other))
