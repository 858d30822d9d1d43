"""The parts of a lid."""

from meibodesk.lids.geometry.regions import Third, thirds, thirds_from_left
from meibodesk.lids.terms import Eye
from tests.support.lab import EYELID


def test_the_nose_is_on_the_pictures_right_for_a_right_eye():
    nasal_third_of_right_eye = thirds(EYELID)[thirds_from_left(Eye.RIGHT).index(Third.NASAL)]
    nasal_third_of_left_eye = thirds(EYELID)[thirds_from_left(Eye.LEFT).index(Third.NASAL)]
    assert nasal_third_of_right_eye.centroid.x > nasal_third_of_left_eye.centroid.x
