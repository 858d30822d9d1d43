"""A jaw from nothing but a mark on each tooth, and changing the marks' numbers."""

from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from meibodesk.arrays import lengths
from meibodesk.errors import MeiboDeskError
from meibodesk.jaws.fitting import mark_edits
from meibodesk.jaws.fitting.marks import follow
from meibodesk.jaws.fitting.result import Presence, Span, Width
from meibodesk.jaws.fitting.tooth_fit import JawFit
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.depth_views import places_of
from meibodesk.jaws.reconstruction.photos import HEIGHT, WIDTH, Camera
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from tests.support.synthetic_jaws import lifelike_jaw, shipped_templates, true_marks

SHAPE = (HEIGHT, WIDTH)


@cache
def usual(jaw=Jaw.UPPER):
    return JawFit.unread(shipped_templates().of(jaw))


def centred_middles(scan, labels):
    middles = ScanWithPlaces(scan, places_of(labels)).tooth_middles
    return middles - middles.mean(axis=0)


def width_of(scan, labels):
    return Width(np.ptp(scan.vertices[labels > 0, 2]), Span.TEETH)


def arch_error(result, scan, labels):
    found = centred_middles(result.in_millimetres(width_of(scan, labels)), result.labels)
    _, root_sum_of_squares = Rotation.align_vectors(centred_middles(scan, labels), found)
    return root_sum_of_squares


@pytest.mark.parametrize("jaw", Jaw)
@pytest.mark.parametrize("in_mirror", [False, True])
def test_marks_give_the_patients_arch_from_a_tilted_and_turned_photo(jaw, in_mirror):
    usual_arch = usual(jaw).mesh
    crowding = np.zeros((14, 3))
    crowding[[2, 4, 8, 11], 2] = [2.5, -2.5, -2, 2]  # four teeth stand out of line
    shifts = usual_arch.shifts_with_teeth(np.tile(np.eye(3), (14, 1, 1)), crowding)
    scan = usual_arch.with_vertices(usual_arch.scan.vertices * [1, 1, 0.9] + shifts).scan
    labels = usual(jaw).numbers[usual_arch.places]
    marks = true_marks(scan, labels, Camera(elevation=65, roll=30, distance=110))
    if in_mirror:
        marks = {number: (WIDTH - x, y) for number, (x, y) in marks.items()}
    followed = follow(usual(jaw), marks, SHAPE, width_of(scan, labels))
    assert followed.is_mirrored == in_mirror
    assert not followed.is_implausible
    assert arch_error(followed.reconstruction, scan, labels) < 0.55 * arch_error(usual(jaw).result(), scan, labels)
    assert followed.reconstruction.inferred.all()  # the photo gave places, and no surface


def test_a_tooth_with_no_mark_is_absent_unless_the_picture_ends_before_it():
    marks = true_marks(*lifelike_jaw())
    del marks[14], marks[17], marks[27]
    whole = follow(usual(), marks, SHAPE).reconstruction
    assert whole.numbers_of(Presence.ABSENT) == [17, 14, 27]
    assert set(np.unique(whole.labels)) == {0, *marks}

    cut_off_shape = (int(max(marks[16][1], marks[26][1])) + 10, WIDTH)
    cut_off = follow(usual(), marks | {27: None}, cut_off_shape).reconstruction
    assert cut_off.numbers_of(Presence.ASSUMED) == [17]
    assert cut_off.numbers_of(Presence.ABSENT) == [14, 27]


def test_an_absent_tooth_leaves_gum_and_a_deciduous_one_keeps_its_number():
    marks = true_marks(*lifelike_jaw())
    with_tooth = follow(usual(), marks, SHAPE).reconstruction
    marks[65] = marks.pop(25)
    without = follow(usual(), marks | {16: None}, SHAPE).reconstruction
    crown = with_tooth.scan.vertices[with_tooth.labels == 16]
    tip = crown[crown[:, 1].argmax()]
    assert without.scan.nearest(tip)[0] > 1.5
    assert 65 in without.labels
    with pytest.raises(MeiboDeskError, match="Tooth 16 is absent"):
        without.in_millimetres(Width(45, Span.MOLARS))
    scaled = without.in_millimetres(Width(30, Span.CANINES))
    canines = ScanWithPlaces(scaled, places_of(without.labels)).tooth_middles[[4, 9]]
    assert lengths(canines[0] - canines[1]) == pytest.approx(30, abs=0.01)


def test_marks_that_are_too_few_give_nothing_and_muddled_ones_are_doubted():
    marks = true_marks(*lifelike_jaw())
    assert follow(usual(), {number: marks[number] for number in (11, 16, 26)}, SHAPE) is None
    assert follow(usual(), dict.fromkeys(marks, (5.0, 5.0)), SHAPE) is None
    assert follow(usual(), marks | {14: marks[15], 15: marks[14]}, SHAPE).is_implausible


@pytest.mark.parametrize("seed", range(5))
def test_any_marks_give_a_finite_jaw(seed):
    rng = np.random.default_rng(seed)
    numbers = rng.choice(list(true_marks(*lifelike_jaw())), 4 + 2 * seed, replace=False).tolist()
    followed = follow(usual(), {number: tuple(rng.uniform(0, HEIGHT, 2)) for number in numbers}, SHAPE)
    assert np.isfinite(followed.reconstruction.scan.vertices).all()
    assert set(numbers) <= set(followed.reconstruction.labels)


def test_renumbering_pushes_neighbours_as_far_as_a_gap():
    a, b, c, d = ((x, 0.0) for x in range(4))
    marks = {16: a, 15: b, 14: c, 13: None, 12: d}
    assert mark_edits.renumbered(marks, 15, 14) == {16: a, 15: None, 14: b, 13: c, 12: d}
    assert mark_edits.renumbered(marks, 14, 16) == {17: b, 16: c, 15: None, 14: None, 13: None, 12: d}


def test_marks_change_sides_and_jaws():
    assert mark_edits.with_sides_swapped({16: "a", 21: None}) == {26: "a", 11: None}
    # Seen from above with the front teeth up, the patient's right is on the left in an upper jaw alone.
    assert mark_edits.on_jaw({16: "a"}, Jaw.LOWER) == {36: "a"}
