"""Tooth and arch widths, contact points and Bolton's ratios, on a made-up jaw of known sizes."""

import pytest

from meibodesk.arrays import lengths
from meibodesk.jaws.edits.landmarks import with_contacts
from meibodesk.jaws.measurements import bolton_ratios, measure_jaw
from meibodesk.jaws.numbering import Jaw, arch_of
from meibodesk.jaws.scan import translation
from tests.support.synthetic_jaws import HEIGHT, WIDTH, crown_of, labelling_of, made_jaw


def test_widths_of_teeth_and_arch():
    scan, labels = made_jaw(step=0.15)
    measures = measure_jaw(scan, labelling_of(labels))
    assert [tooth.width for tooth in measures.teeth] == pytest.approx([WIDTH] * 14, abs=0.2)
    assert [tooth.height for tooth in measures.teeth] == pytest.approx([HEIGHT] * 14, abs=0.5)
    assert measures.arch_widths["canine"] == pytest.approx(lengths(crown_of(13) - crown_of(23)), abs=0.2)
    assert measures.arch_widths["first molar"] == pytest.approx(lengths(crown_of(16) - crown_of(26)), abs=0.2)
    # Contacts are looked for in the upper 55% of a dome, which is 89% as wide as its foot.
    assert [tooth.contact_width for tooth in measures.teeth] == pytest.approx([0.89 * WIDTH] * 14, abs=0.3)


def test_stray_vertices_change_no_width():
    scan, labels = made_jaw()
    with_strays = labels.copy()
    with_strays[:5] = 13  # at the far end of the gum
    clean, strayed = (measure_jaw(scan, labelling_of(each)) for each in (labels, with_strays))
    assert strayed.arch_widths == clean.arch_widths
    for before, after in zip(clean.teeth, strayed.teeth, strict=True):
        assert (after.width, after.height, after.contact_width) == (before.width, before.height, before.contact_width)


def test_placed_contacts_overrule_the_estimate_and_follow_the_pose():
    scan, labels = made_jaw()
    pose = translation([10, 0, 0])
    labelling = with_contacts(labelling_of(labels), 17, ((0, 0, 0), (3, 4, 0))).posed(pose)
    tooth = measure_jaw(scan.moved(pose), labelling).teeth[0]
    assert tooth.contact_width == 5
    assert tooth.contacts.tolist() == [[10, 0, 0], [13, 4, 0]]


def test_boltons_ratios_need_every_tooth_that_they_sum():
    upper = dict.fromkeys(arch_of(Jaw.UPPER), 8.0)
    lower = {number: 6.0 if number % 10 <= 3 else 9.0 for number in arch_of(Jaw.LOWER)}
    assert bolton_ratios(upper, lower) == {"anterior": 75, "overall": 93.75}
    del lower[35]
    assert bolton_ratios(upper, lower) == {"anterior": 75}
    del upper[12]
    assert bolton_ratios(upper, lower) == {}
