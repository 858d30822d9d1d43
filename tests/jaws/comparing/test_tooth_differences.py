"""Finding where two labellings of a scan differ, and mixing them."""

import numpy as np

from meibodesk.differences import Side
from meibodesk.jaws.comparing.differences import combine, find_differences
from meibodesk.jaws.edits.landmarks import with_landmark
from meibodesk.jaws.labelling import REMOVED, Labelling
from meibodesk.jaws.numbering import Jaw
from meibodesk.layers import BY_HAND


def labelling_of(*runs):
    """Returns a labelling in which each label has the next 100 vertices, or as many as are given with it."""
    labels = np.concatenate([np.full(run[1], run[0]) if isinstance(run, tuple) else np.full(100, run) for run in runs])
    return Labelling.of(labels, BY_HAND, Jaw.UPPER)


FIRST = labelling_of(15, 14, 13, 11, 21, 0, 0)
SECOND = labelling_of(16, 15, 13, (11, 95), (0, 5), 21, 22, REMOVED)


def test_numbers_that_are_out_by_one_are_one_disagreement():
    found = {each.accounts: each.usual for each in find_differences(FIRST, SECOND)}
    assert len(found) == 4
    assert found["not cropped", "100 vertices cropped"] is None
    assert found["gum", "22"] is None
    assert found["100 vertices", "95 vertices"] is Side.FIRST
    assert [set(" ".join(accounts).split()) for accounts in found if "16" in accounts[1]] == [{"14", "15", "16"}]


def test_teeth_and_cropping_are_each_taken_from_their_own_side():
    differences = find_differences(FIRST, SECOND)
    choices = {each: Side.SECOND for each in differences if 16 in each.parts[1] or each.title == "Cropping"}
    mixed = combine((FIRST, SECOND), differences, choices)
    assert np.array_equal(mixed.labels(700), labelling_of(16, 15, 13, 11, 21, 0, REMOVED).labels(700))


def test_two_swapped_numbers_read_as_swapped():
    (difference,) = find_differences(labelling_of(15, 14, 13), labelling_of(14, 15, 13))
    assert difference.accounts == ("15 14", "14 15")


def test_one_readers_landmarks_go_with_the_others_cropping():
    versions = (labelling_of(11, REMOVED), with_landmark(labelling_of(11, 0), "Papilla", ((1, 2, 3),)))
    cropping, landmarks = find_differences(*versions)
    assert landmarks.accounts == ("none", "Papilla")
    mixed = combine(versions, [cropping, landmarks], {cropping: Side.FIRST, landmarks: Side.SECOND})
    assert (len(mixed.vertices_of(REMOVED)), list(mixed.landmarks)) == (100, ["Papilla"])
