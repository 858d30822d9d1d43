"""Finding where two versions of a lid differ, and mixing them."""

import shapely
from hypothesis import given
from hypothesis import strategies as st

from meibodesk.differences import Side
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Extent
from meibodesk.lids.atrophy.plate import Plate
from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.comparing.differences import combine, find_differences
from meibodesk.lids.edits import basic as edits
from meibodesk.lids.terms import Lid
from tests.support.lab import STRIPS, glands_to, lid_of, without_gland

PREDRAWN = lid_of()


def mix(first, second, sides):
    differences = find_differences(first, second)
    choices = dict(zip(differences, sides, strict=False))
    return combine((first, second), differences, choices, Lid.UPPER, Plate.ESTIMATED)


def two_readings():
    """The first deletes gland 1 and marks 4 as a ghost. The second cuts 2 in two, trims 3, and shortens the eyelid."""
    _, second_gland, third, fourth, _ = PREDRAWN.glands
    first = edits.toggle_ghosts(without_gland(PREDRAWN), [fourth.id])
    second = edits.split_gland(
        PREDRAWN, second_gland, [shapely.box(132, 30, 148, 120), shapely.box(132, 125, 148, 200)]
    )
    second = edits.set_outline(second, third.id, shapely.box(192, 30, 208, 190))
    return first, edits.add_shape(second, Layer.EYELID, shapely.box(20, 20, 340, 220))


def test_each_spot_is_one_difference_and_a_slight_correction_is_kept_unasked():
    found = [(each.title, each.accounts, each.usual) for each in find_differences(*two_readings())]
    assert found == [
        ("Eyelid", ("72,000 px", "64,000 px"), None),
        ("Gland", ("none", "2,720 px"), None),
        ("Gland", ("2,720 px", "2 glands"), None),
        ("Gland", ("2,720 px", "2,560 px"), Side.SECOND),
        ("Gland", ("2,720 px, ghost", "2,720 px"), None),
    ]


def test_the_same_outlines_drawn_twice_do_not_differ():
    assert find_differences(lid_of(), lid_of(STRIPS[::-1])) == []


@given(st.lists(st.sampled_from(Side), min_size=5, max_size=5))
def test_a_mixture_differs_from_each_version_just_where_the_other_was_taken(sides):
    versions = two_readings()
    differences = find_differences(*versions)
    mixed = mix(*versions, sides)
    assert (
        len({gland.id for gland in mixed.glands}) == len({gland.number for gland in mixed.glands}) == len(mixed.glands)
    )
    taken_from_second = [each.accounts for each, side in zip(differences, sides, strict=True) if side is Side.SECOND]
    assert [each.accounts for each in find_differences(versions[0], mixed)] == taken_from_second
    assert len(find_differences(mixed, versions[1])) == sides.count(Side.FIRST)


def test_the_rules_atrophy_follows_the_glands_that_are_taken():
    first = derive_atrophy(lid_of(glands_to(200)), Lid.UPPER)
    second = derive_atrophy(lid_of(glands_to(100)), Lid.UPPER)
    mixed = mix(first, second, [Side.SECOND] * 14)
    assert {each.layer for each in find_differences(first, second)} == {Layer.GLANDS}
    assert mixed.outline(Layer.ATROPHY) == derive_atrophy(mixed, Lid.UPPER).outline(Layer.ATROPHY)
    assert first.outline(Layer.ATROPHY).area < mixed.outline(Layer.ATROPHY).area < second.outline(Layer.ATROPHY).area


def test_being_ungradable_or_traced_in_part_or_not_drawn_is_a_disagreement():
    partly = edits.set_ungradable(edits.set_extent(PREDRAWN, Layer.GLANDS, Extent.CENTRAL), "Glare")
    assert [each.accounts for each in find_differences(PREDRAWN, partly)] == [
        ("0 regions", "ungradable: Glare"),
        ("the whole lid", "the central band"),
    ]
    mixed = mix(PREDRAWN, partly, [Side.FIRST, Side.SECOND])
    assert (mixed.ungradable, mixed.layers[Layer.GLANDS].extent) == ("", Extent.CENTRAL)
    assert all(each.usual is None for each in find_differences(Annotation(), PREDRAWN))
