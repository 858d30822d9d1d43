"""The recipe, figures and words of the task retouching.

Each row of scores is a lid, with the model's suspicion of four pictures. It flags a picture whose suspicion is above 0.

    untouched   the lid as it is
    taught      a copy with a kind of edit that training shows
    untaught    a copy with a kind of edit that training never shows
    generated   a generated lid
"""

from functools import partial

import numpy as np

from meibodesk.layers import Layer
from meibodesk.lazy import Lazy
from meibodesk.stats.roc import area_under_roc
from meibodesk.study.terms import Kind
from meibodesk.workflows.training.description import Figure, RecipeDescription, TaskDescription
from meibodesk.workflows.training.scores import Scores, known_mean


def _auc(column: str, scores: Scores) -> float:
    """Returns the area under the ROC curve, for telling the pictures of one column from the untouched ones."""
    suspicions = np.concatenate([scores["untouched"], scores[column]])
    is_edited = np.repeat([0, 1], len(scores[column]))
    known = np.isfinite(suspicions)
    return area_under_roc(is_edited[known], suspicions[known])


def _share_flagged(column: str, scores: Scores) -> float:
    return known_mean(scores[column] > 0)


DESCRIPTION = TaskDescription(
    title="Check for retouched lids",
    kind=Kind.IMAGE,
    layers=(Layer.EYELID,),
    learner=Lazy(f"{__package__}.learner:RetouchingLearner"),
    recipes=(
        RecipeDescription(
            name="defakehop",
            title="DefakeHop",
            builder=Lazy(f"{__package__}.builders:defake_hop"),
            timed=False,
            note=(
                "It takes your approved lids for untouched, and helps if the check flags many lids of your device. On "
                "one device it reached an AUC of 0.985, and 0.78 on a kind of edit that it had not seen."
            ),
        ),
    ),
    figures=(
        Figure("auc", "Edited copies told apart (AUC)", partial(_auc, "taught"), margin=0.005, floor=0.6),
        Figure("untaught_auc", "A kind of edit not trained on (AUC)", partial(_auc, "untaught"), margin=0.05),
        Figure("generated_auc", "Generated lids (AUC)", partial(_auc, "generated"), margin=0.05),
        # With the whole range as its margin, this figure is shown but all but never decides a verdict.
        Figure("flagged", "Edited copies flagged", partial(_share_flagged, "taught"), margin=1),
        Figure(
            "false_alarms",
            "Untouched lids flagged",
            partial(_share_flagged, "untouched"),
            margin=0.1,
            lower_is_better=True,
        ),
    ),
    ranked_by="right",
    ranked_by_title="Of the lid and an edited copy, the share rightly told",
    draws=False,
    shipped_data="MGD-1K's lids, all from one device, and copies of them that a program edited",
)
