"""What is listed before a scan is submitted."""

import numpy as np

from meibodesk.jaws.checks import check_jaw, teeth_out_of_order
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.measurements import measure_jaw
from meibodesk.jaws.numbering import Jaw
from meibodesk.layers import BY_HAND
from tests.support.synthetic_jaws import labelling_of, made_jaw


def upper_jaw(vertices_by_tooth):
    labels = np.repeat(list(vertices_by_tooth), list(vertices_by_tooth.values()))
    return Labelling.of(labels, BY_HAND, Jaw.UPPER)


def test_teeth_of_ordinary_sizes_have_no_concerns():
    assert check_jaw(upper_jaw({0: 9000, 11: 400, 12: 250, 16: 1200})) == []


def test_a_scrap_of_a_tooth_and_a_tooth_of_the_other_jaw_are_named():
    concerns = check_jaw(upper_jaw({11: 400, 12: 9, 16: 1200, 31: 400}))
    assert {concern.tooth: concern.text for concern in concerns} == {
        12: "Tooth 12 is tiny, and may be a fragment.",
        31: "Tooth 31 is not a tooth of the upper jaw.",
    }


def test_a_scan_of_nothing_but_gum_is_a_concern():
    (concern,) = check_jaw(upper_jaw({0: 100}))
    assert concern.text == "No tooth is labelled."


def test_two_swapped_numbers_are_out_of_order_and_a_gap_is_not():
    scan, labels = made_jaw()
    swapped = np.where(np.isin(labels, (24, 25)), 24 + 25 - labels, labels)
    with_gap = np.where(np.isin(labels, (11, 12, 21, 22)), 0, labels)
    assert teeth_out_of_order(measure_jaw(scan, labelling_of(swapped))) == [24, 25]
    assert teeth_out_of_order(measure_jaw(scan, labelling_of(with_gap))) == []
