"""The recipe, figures and words of the task ghosts.

Each row of scores is a gland: `ghost` is 1 if a person marked it, and `chance` is the model's, from 0 to 1.
"""

from meibodesk.layers import Layer
from meibodesk.lazy import Lazy
from meibodesk.lids.predrawing.ghosts import GHOST_RULE
from meibodesk.stats.roc import area_under_roc, roc_curve
from meibodesk.study.terms import Kind
from meibodesk.workflows.training.description import (
    CONVOLUTION_OPTIONS,
    Baseline,
    Figure,
    RecipeDescription,
    RocChart,
    RocPoints,
    TaskDescription,
)
from meibodesk.workflows.training.scores import Scores, known_mean

GHOST_THRESHOLD = 0.5  # a gland with a higher chance is marked as a ghost
ROC_DECIMALS = 3  # of the chances, which limits a stored curve to about a thousand points


def _sensitivity(scores: Scores) -> float:
    chances_of_ghosts = scores["chance"][scores["ghost"] == 1]
    return known_mean(chances_of_ghosts > GHOST_THRESHOLD)


def _specificity(scores: Scores) -> float:
    chances_of_normal_glands = scores["chance"][scores["ghost"] == 0]
    return known_mean(chances_of_normal_glands <= GHOST_THRESHOLD)


def _balanced_accuracy(scores: Scores) -> float:
    return (_sensitivity(scores) + _specificity(scores)) / 2


def _precision(scores: Scores) -> float:
    marked_by_model = scores["chance"] > GHOST_THRESHOLD
    return known_mean(scores["ghost"][marked_by_model])


def _area_under_roc(scores: Scores) -> float:
    return area_under_roc(scores["ghost"], scores["chance"])


def _roc_points(scores: Scores) -> RocPoints:
    false_positives, true_positives = roc_curve(scores["ghost"], scores["chance"].round(ROC_DECIMALS))
    return false_positives.tolist(), true_positives.tolist()


DESCRIPTION = TaskDescription(
    title="Ghost glands",
    kind=Kind.IMAGE,
    layers=(Layer.GLANDS,),
    learner=Lazy(f"{__package__}.learner:GhostLearner"),
    recipes=(
        RecipeDescription(
            name="two-branch",
            title="Two-branch classifier",
            note=(
                "It learns what your lab calls a ghost. Trained and scored on real glands that a program had faded, "
                "it had an AUC of 0.97, and the contrast rule 0.88. No real ghosts were to be had."
            ),
            builder=Lazy(f"{__package__}.builders:two_branch"),
            options=CONVOLUTION_OPTIONS,
            adapts=True,
        ),
    ),
    figures=(
        Figure("balanced_accuracy", "Balanced accuracy", _balanced_accuracy, margin=0.005, floor=0.6),
        Figure("ghost_auc", "Area under the ROC curve", _area_under_roc, margin=0.02),
        Figure("ghost_sensitivity", "Ghosts found (sensitivity)", _sensitivity, margin=0.05),
        Figure("ghost_specificity", "Normal glands passed (specificity)", _specificity, margin=0.05),
        Figure("ghost_precision", "Marks that are right (precision)", _precision, margin=0.05),
    ),
    ranked_by="right",
    sample_title="The ghosts that it marks, on a held-out lid's approved outlines",
    ranked_by_title="Glands rightly marked",
    lack=Lazy(f"{__package__}.marks:lack_of_marks"),
    baseline=Baseline(title="Contrast rule", name=GHOST_RULE.name),
    roc=RocChart(x_title="Normal glands taken for ghosts", y_title="Ghosts found", points=_roc_points),
    follow_up=Lazy("meibodesk.workflows.training.tasks.common.redrawing:offer_to_redraw", kind=Kind.IMAGE),
)
