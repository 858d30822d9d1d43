"""Figures of agreement, and intervals that respect subjects."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np
import scipy

from meibodesk.lids.raster import Array

RESAMPLES = 1000


def quadratic_kappa(one: Array, other: Array) -> float:
    """NaN when both always give the same one grade."""
    by_chance = one.var() + other.var() + (one.mean() - other.mean()) ** 2 if len(one) else 0
    return float(1 - np.mean((one - other) ** 2) / by_chance) if by_chance else np.nan


def roc_curve(truth: Array, scores: Array) -> tuple[Array, Array]:
    """False and true positive rates, from the strictest threshold to the laxest."""
    order = np.argsort(-scores)
    last_of_a_tie = np.append(np.diff(scores[order]) != 0, True)
    false, true = (np.append(0, np.cumsum(side[order])[last_of_a_tie]) for side in (truth == 0, truth == 1))
    return false / max(false[-1], 1), true / max(true[-1], 1)


def area_under_roc(truth: Array, scores: Array) -> float:
    if len(np.unique(truth)) < 2:
        return np.nan
    false, true = roc_curve(truth, scores)
    return float(np.trapezoid(true, false))


def resamples(subjects: Sequence[Hashable], count: int = RESAMPLES) -> Iterator[Array]:
    """Row indices of bootstrap samples. A subject's lids resemble each other, so they are drawn together."""
    rows = defaultdict(list)
    for row, subject in enumerate(subjects):
        rows[subject].append(row)
    groups = [np.array(group) for group in rows.values()]
    rng = np.random.default_rng(0)
    for _ in range(count if groups else 0):
        yield np.concatenate([groups[pick] for pick in rng.integers(len(groups), size=len(groups))])


def interval(statistic: Callable[[Array], float], subjects: Sequence[Hashable]) -> tuple[float, float] | None:
    """95%, for a statistic of row indices. With few subjects plain percentiles are too narrow, so they are widened."""
    count = len(set(subjects))
    values = np.array([statistic(rows) for rows in resamples(subjects)])
    if count < 2 or np.isfinite(values).mean() < 0.5:
        return None
    tail = scipy.special.ndtr(scipy.special.stdtrit(count - 1, 0.025) * (count / (count - 1)) ** 0.5)
    low, high = np.nanquantile(values, [tail, 1 - tail])
    return float(low), float(high)
