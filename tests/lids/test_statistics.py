import numpy as np
import pytest

from meibodesk.lids.statistics import area_under_roc, interval, quadratic_kappa


def test_kappa_of_known_tables():
    assert quadratic_kappa(np.array([0, 1, 2, 3]), np.array([3, 2, 1, 0])) == -1
    assert quadratic_kappa(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1])) == 0.5


def test_the_area_under_the_curve_counts_a_tie_as_half():
    assert area_under_roc(np.array([0, 0, 1, 1]), np.array([0.1, 0.5, 0.5, 0.9])) == 0.875


def test_more_lids_of_the_same_subjects_do_not_narrow_an_interval():
    values = np.random.default_rng(0).normal(size=30)
    repeated = np.repeat(values, 4)
    once = interval(lambda rows: values[rows].mean(), range(30))
    assert interval(lambda rows: repeated[rows].mean(), np.repeat(range(30), 4)) == pytest.approx(once)
    assert np.ptp(once) == pytest.approx(2 * 2.045 * values.std(ddof=1) / 30**0.5, rel=0.15)
