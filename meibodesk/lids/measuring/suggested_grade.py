"""The meiboscore that observers would give a lid by eye. It is a model's opinion, and shapes no measurement.

The model is an ordinal logistic regression on a lid's `GradeSigns`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from meibodesk.arrays import Array
from meibodesk.lids.measuring.grade_signs import GradeSigns
from meibodesk.lids.terms import Lid

GRADES = (0, 1, 2, 3)

# Cover, explained stripes and being an upper lid are each counted from about their mean.
USUAL_INPUTS = np.array([0.55, 0.55, 0.5])
# In fitting, a lid counts by the number of lids of its grade to this power. With 0, the rare grades are all but never
# suggested; with -1, all grades count the same, and too many common ones are missed.
BALANCING_POWER = -0.75
# How far a few lids may pull each weight and each threshold from those of the model that a fit starts from.
WEIGHT_LEEWAY = np.array([5.0, 3.0, 1.0])
THRESHOLD_LEEWAY = 3.0
MIN_CHANCE = 1e-9  # keeps a logarithm finite


class Suggestion(NamedTuple):
    """The chance of each grade, from 0 to 3, and the name of the model that gave them."""

    chances: tuple[float, ...]
    model: str

    @property
    def grade(self) -> int:
        """The likeliest grade."""
        return int(np.argmax(self.chances))

    @property
    def text(self) -> str:
        """The grade with its chance, such as "1 (72% sure)"."""
        return f"{self.grade} ({self.chances[self.grade]:.0%} sure)"

    @property
    def chances_text(self) -> str:
        return ", ".join(f"grade {grade}: {chance:.0%}" for grade, chance in zip(GRADES, self.chances, strict=True))


class GradedLid(NamedTuple):
    """A lid to learn from, with the grade that a person gave it."""

    signs: GradeSigns
    lid: Lid
    grade: int


@dataclass(frozen=True)
class GradeModel:
    """A weight for each input, and the weighted sums at which grades 1, 2 and 3 begin. Snapshots store these fields."""

    name: str
    weights: tuple[float, ...]
    thresholds: tuple[float, ...]

    def suggest(self, signs: GradeSigns, lid: Lid) -> Suggestion:
        (chances,) = _chances(_inputs(signs, lid)[None], np.array(self.weights), np.array(self.thresholds))
        return Suggestion(tuple(chances.tolist()), self.name)


def fit_grade_model(name: str, lids: Sequence[GradedLid], start: GradeModel) -> GradeModel:
    """Fits a model to graded lids. What they say nothing of, such as a grade that none has, stays as in `start`."""
    inputs = np.array([_inputs(lid.signs, lid.lid) for lid in lids])
    grades = np.array([lid.grade for lid in lids])
    importance = np.bincount(grades)[grades] ** BALANCING_POWER
    importance /= importance.mean()
    first_values = np.array([*start.weights, *start.thresholds])
    leeway = np.concatenate([WEIGHT_LEEWAY, np.full(len(start.thresholds), THRESHOLD_LEEWAY)])

    def split(values: Array) -> tuple[Array, Array]:
        weights, thresholds = np.split(values, [len(start.weights)])
        return weights, np.sort(thresholds)

    def cost(values: Array) -> float:
        of_true_grades = _chances(inputs, *split(values))[np.arange(len(grades)), grades]
        misfit = -importance @ np.log(of_true_grades + MIN_CHANCE)
        return float(misfit + np.square((values - first_values) / leeway).sum() / 2)

    weights, thresholds = split(scipy.optimize.minimize(cost, first_values).x)
    return GradeModel(name, tuple(weights.tolist()), tuple(thresholds.tolist()))


def _inputs(signs: GradeSigns, lid: Lid) -> Array:
    return np.asarray(np.array([*signs, lid is Lid.UPPER]) - USUAL_INPUTS)


def _chances(inputs: Array, weights: Array, thresholds: Array) -> Array:
    """Returns the chance of each grade, with a row for each row of inputs."""
    # This is the logistic function, in a form that cannot overflow.
    at_most = (1 + np.tanh((thresholds - (inputs @ weights)[:, None]) / 2)) / 2
    return np.asarray(np.diff(at_most, axis=1, prepend=0, append=1))
