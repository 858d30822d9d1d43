"""Linear models of lids, by statsmodels, with errors that are clustered by subject.

One subject's lids and visits resemble each other, in ways that need not be modelled: the jackknife leaves out one whole
subject at a time. Every array has an entry for each lid. statsmodels is imported where it is used, as that is slow.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import NamedTuple

import numpy as np
import scipy

from meibodesk.arrays import Array

MIN_SUBJECTS = 3
# With fewer degrees of freedom, about two subjects or one carry the estimate, and it gets no interval.
MIN_DEGREES_OF_FREEDOM = 1.5
# A standard error under this share of the outcome's size is rounding error: the data do not vary.
MIN_RELATIVE_ERROR = 1e-9
MAX_CORRELATION = 1 - 1e-9  # Fisher's transformation is infinite at 1


class Estimate(NamedTuple):
    """A figure with its 95% interval and the p-value of its being 0. The last three are None if they cannot be told."""

    value: float
    low: float | None = None
    high: float | None = None
    p: float | None = None


class InseparableError(ValueError):
    """A term of a model follows from the terms before it, so their effects cannot be told apart."""

    def __init__(self, term: str) -> None:
        super().__init__(f"{term} cannot be told apart from the other columns of this comparison")


class LinearModel:
    """The least-squares fit of an outcome to named terms. It has no constant unless one of the terms is that."""

    def __init__(self, outcome: Array, terms: Mapping[str, Array], subjects: Array) -> None:
        from statsmodels.regression.linear_model import OLS
        from statsmodels.stats.sandwich_covariance import cov_cluster

        design = np.column_stack(list(terms.values())).astype(float)
        for count, name in enumerate(terms, 1):
            if np.linalg.matrix_rank(design[:, :count]) < count:
                raise InseparableError(name)
        self._coefficients = dict(zip(terms, OLS(outcome, design).fit().params.tolist(), strict=True))
        self._min_error = MIN_RELATIVE_ERROR * np.abs(outcome).max()

        # A term that only one subject has, such as a group of one, cannot be fitted without that subject. It gets no
        # error, and the other terms are fitted to the other lids.
        is_shared = np.array([len(np.unique(subjects[column != 0])) > 1 for column in design.T])
        is_used = ~design[:, ~is_shared].any(axis=1)
        self._shared_names = list(compress(terms, is_shared))
        self._design = design[is_used][:, is_shared]
        distinct_subjects, self._subjects = np.unique(subjects[is_used], return_inverse=True)
        self._covariance = None
        if len(distinct_subjects) >= MIN_SUBJECTS and self._shared_names:
            fit = OLS(outcome[is_used], self._design).fit()
            with suppress(ValueError):  # there are too few subjects to leave each one out
                self._covariance = cov_cluster(fit, self._subjects, crv_type="cluster-crv3")
                self._coefficients.update(zip(self._shared_names, fit.params.tolist(), strict=True))

    def estimate(self, weights: Mapping[str, float]) -> Estimate:
        """Returns a weighted sum of the terms' coefficients, such as the difference of two."""
        value, error, freedom = self.value_and_error(weights)
        return _with_interval(value, error, freedom)

    def value_and_error(self, weights: Mapping[str, float]) -> tuple[float, float | None, float]:
        """Returns such a sum, its standard error or None, and that error's degrees of freedom."""
        value = sum(weight * self._coefficients[name] for name, weight in weights.items())
        if self._covariance is None or not weights.keys() <= set(self._shared_names):
            return value, None, 0.0
        contrast = np.array([weights.get(name, 0.0) for name in self._shared_names])
        # The degrees of freedom count the subjects as if all bore on the estimate equally (Carter, Schnepel and
        # Steigerwald, 2017). So a small group against a large one counts as small.
        weight_of_lids = contrast @ np.linalg.pinv(self._design)
        shares = np.bincount(self._subjects, weight_of_lids**2)
        freedom = float(shares.sum() ** 2 / np.square(shares).sum() - 1)
        if freedom < MIN_DEGREES_OF_FREEDOM:
            return value, None, freedom
        error = float(np.sqrt(max(contrast @ self._covariance @ contrast, 0)))
        return value, error if error > self._min_error else None, freedom


def _with_interval(value: float, error: float | None, freedom: float) -> Estimate:
    if error is None:
        return Estimate(value)
    margin = float(scipy.special.stdtrit(freedom, 0.975)) * error
    p = 2 * float(scipy.special.stdtr(freedom, -abs(value) / error))
    return Estimate(value, value - margin, value + margin, p)


def mean(values: Array, subjects: Array) -> Estimate:
    return LinearModel(values, {"mean": np.ones(len(values))}, subjects).estimate({"mean": 1})


def pearson(x: Array, y: Array, subjects: Array) -> Estimate:
    """Returns Pearson's correlation. Both `x` and `y` must vary."""
    x = (x - x.mean()) / x.std()
    y = (y - y.mean()) / y.std()
    # The slope of one standardised column on the other is the correlation. Its error suits a correlation near 0, and
    # is carried to others by Fisher's transformation, which also keeps the interval between -1 and 1.
    model = LinearModel(y, {"constant": np.ones(len(x)), "x": x}, subjects)
    r, error, freedom = model.value_and_error({"x": 1})
    if error is None or abs(r) > MAX_CORRELATION:
        return Estimate(r)
    z = _with_interval(float(np.arctanh(r)), error / np.sqrt(1 - r**2), freedom)
    assert z.low is not None and z.high is not None
    return Estimate(r, float(np.tanh(z.low)), float(np.tanh(z.high)), z.p)


def spearman(x: Array, y: Array, subjects: Array) -> Estimate:
    """Returns Spearman's correlation, which is Pearson's of the ranks."""
    return pearson(scipy.stats.rankdata(x), scipy.stats.rankdata(y), subjects)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Returns p-values that allow for their being several, by Holm's method. An unknown one stays so."""
    # statsmodels has this too, but collects all of Python's garbage at each call, which can take a second.
    ascending = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(ascending):
        highest = max(highest, (len(ascending) - rank) * p)
        adjusted[place] = min(highest, 1.0)
    return adjusted
