"""Linear models give the textbook's answers where those exist, and count subjects and not lids."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.multitest import multipletests

from meibodesk.stats import regression
from meibodesk.stats.agreement import quadratic_kappa
from meibodesk.stats.regression import InseparableError, LinearModel


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_mean_has_the_t_test_of_the_subjects_means(rng):
    means = rng.normal(0.5, size=12)
    estimate = regression.mean(np.repeat(means, 4), subjects=np.repeat(np.arange(12), 4))
    expected = stats.ttest_1samp(means, 0)
    assert estimate == pytest.approx((means.mean(), *expected.confidence_interval(), expected.pvalue))


def test_a_difference_is_near_welchs(rng):
    small, large = rng.normal(2, 3, 10), rng.normal(0, 1, 40)
    is_small = np.arange(50) < 10
    model = LinearModel(np.concatenate([small, large]), {"small": is_small, "large": ~is_small}, np.arange(50))
    estimate = model.estimate({"small": 1, "large": -1})
    expected = stats.ttest_ind(small, large, equal_var=False).confidence_interval()
    assert estimate.value == pytest.approx(small.mean() - large.mean())
    assert (estimate.low, estimate.high) == pytest.approx(expected, abs=0.1)


def test_correlations_are_scipys_with_about_fishers_interval(rng):
    x, noise = rng.normal(size=(2, 1000))
    subjects = np.arange(1000)
    expected = stats.pearsonr(x, x + noise)
    estimate = regression.pearson(x, x + noise, subjects)
    assert estimate[:3] == pytest.approx((expected.statistic, *expected.confidence_interval()), abs=0.004)
    grades = np.round(x + noise)  # with many ties
    assert regression.spearman(np.exp(x), grades, subjects).value == pytest.approx(stats.spearmanr(x, grades).statistic)


def test_a_group_of_one_subject_has_no_interval_and_does_not_take_the_others(rng):
    groups = np.array([0] * 8 + [1] * 8 + [2])
    model = LinearModel(rng.normal(size=17), {str(group): groups == group for group in range(3)}, np.arange(17))
    assert model.estimate({"2": 1, "0": -1}).p is None
    assert model.estimate({"1": 1, "0": -1}).p is not None


def test_values_that_never_vary_have_no_p_value():
    assert regression.mean(np.full(10, 0.1), np.arange(10)) == (pytest.approx(0.1), None, None, None)


def test_a_term_that_follows_from_the_others_is_named(rng):
    first_half = np.arange(10) < 5
    with pytest.raises(InseparableError, match="device"):
        LinearModel(rng.normal(size=10), {"a": first_half, "b": ~first_half, "device": first_half}, np.arange(10))


def test_holms_method_agrees_with_statsmodels(rng):
    p_values = (rng.random(12) ** 3).round(3).tolist() * 2
    assert regression.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_holms_method_passes_over_the_unknown():
    assert regression.holm([0.01, None, 0.04, 0.03]) == pytest.approx([0.03, None, 0.06, 0.06])


def test_kappa_is_that_of_statsmodels(rng):
    first = rng.integers(0, 4, 60)
    second = np.clip(first + rng.integers(-1, 2, 60), 0, 3)
    counts = stats.contingency.crosstab(first, second).count
    assert quadratic_kappa(first, second) == pytest.approx(cohens_kappa(counts, wt="quadratic").kappa)
