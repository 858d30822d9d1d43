"""The recipes, figures and words of the task lids."""

import numpy as np

from meibodesk.formats.model_files import ModelInfo
from meibodesk.lazy import Lazy
from meibodesk.lids.annotation import ANATOMY
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.training.description import (
    CONVOLUTION_OPTIONS,
    NEW_CONVOLUTION_OPTIONS,
    ConfusionTable,
    Figure,
    Needs,
    Option,
    RecipeDescription,
    TaskDescription,
)
from meibodesk.workflows.training.scores import Scores, column_mean, known_mean, pooled_share
from meibodesk.workflows.training.tasks.common.grade_figures import grade_counts, grade_kappa

MAX_EYELID_AREA_MISMATCH = 0.06  # the share by which the lab's eyelids may differ from the model's without a warning
MIN_EYELIDS_TO_COMPARE = 5
SAME_DRAWING_IOU = 0.999  # not 1, as another computer may round a few pixels otherwise


def _atrophy_rmsd(scores: Scores) -> float:
    return float(known_mean(scores["atrophy_error"] ** 2) ** 0.5)


def _warnings(current: Scores) -> list[str]:
    return _warn_of_uncorrected_lids(current) + _warn_of_other_eyelids(current)


def _warn_of_uncorrected_lids(current: Scores) -> list[str]:
    """Returns a warning if most lids were approved just as the current model draws them."""
    count = np.count_nonzero(current["mean_iou"] > SAME_DRAWING_IOU)
    if count <= len(current["mean_iou"]) / 2:
        return []
    return [
        f"{count} of these {len(current['mean_iou'])} lids were approved just as the current model draws them, so no "
        "new model can do better on those. Correct what is wrong before you approve, or there is nothing to learn."
    ]


def _warn_of_other_eyelids(current: Scores) -> list[str]:
    """Returns a warning if the lab traces eyelids consistently larger or smaller than the current model does."""
    ratios = current["eyelid_ratio"]
    ratios = ratios[np.isfinite(ratios)]
    if len(ratios) < MIN_EYELIDS_TO_COMPARE:
        return []
    lower_quartile, median, upper_quartile = np.percentile(ratios, [25, 50, 75]) - 1
    consistent = lower_quartile > 0 or upper_quartile < 0
    if not consistent or abs(median) <= MAX_EYELID_AREA_MISMATCH:
        return []
    direction = "larger" if median > 0 else "smaller"
    return [
        f"The lab's eyelids are typically {abs(median):.0%} {direction} than the current model's. "
        "Percent atrophy and density depend on this, so do not compare them across the two."
    ]


def _remark_for_card(info: ModelInfo) -> str:
    """Returns where the model's atrophy comes from, and what it learned from besides approved work."""
    remark = "It draws atrophy itself." if info.draws_atrophy else "A rule derives atrophy from its glands."
    if info.eyelids_from:
        remark += f" It learned only glands. Its eyelids are those of `{info.eyelids_from}`, whose terms carry over."
    if info.uncorrected_pictures:
        pictures = count_of(info.uncorrected_pictures, "uncorrected picture")
        remark += f" It also learned from those of {pictures} that it could draw itself with confidence."
    return remark


DESCRIPTION = TaskDescription(
    title="Eyelid, glands and atrophy",
    kind=Kind.IMAGE,
    layers=ANATOMY,
    learner=Lazy(f"{__package__}.learner:LidLearner"),
    recipes=(
        RecipeDescription(
            name="adapt",
            title="Adapt the starting model",
            note=(
                "It helps most where your pictures differ from those that the model knows. In 5 minutes, 30 "
                "lids of an imitated camera won back two thirds of the lost overlap. On pictures that are drawn well, "
                "or that are only blurred, expect little gain."
            ),
            builder=Lazy(f"{__package__}.builders:adapt"),
            options=CONVOLUTION_OPTIONS,
            adapts=True,
        ),
        RecipeDescription(
            name="scratch",
            title="Start afresh",
            note=(
                "For a model that has learned from nothing but your lids. In under 10 minutes on a "
                "quick processor, 100 lids gave a gland IoU of 0.64, where the shipped model has 0.70."
            ),
            builder=Lazy(f"{__package__}.builders:from_scratch"),
            options=NEW_CONVOLUTION_OPTIONS,
        ),
        RecipeDescription(
            name="further",
            title="Train the starting model further",
            chosen_with=Needs(cases=500, minutes=90),
            note=(
                "For hundreds of lids from all your cameras, as it may forget any other. The shipped model was made so."
            ),
            builder=Lazy(f"{__package__}.builders:further"),
            options=CONVOLUTION_OPTIONS,
            adapts=True,
        ),
        RecipeDescription(
            name="pixelhop",
            title="Learn from a few lids (PixelHop++)",
            note=(
                "For a handful of lids, in half a minute. It learns only glands, and keeps the starting model's "
                "eyelids. From five lids its gland IoU was 0.57, where the shipped model has 0.70."
            ),
            builder=Lazy(f"{__package__}.builders:pixel_hop", jointly=False),
            borrows=True,
            timed=False,
        ),
        RecipeDescription(
            name="pixelhop-joint",
            title="Learn from a few lids (the first PixelHop)",
            note="For comparison with PixelHop++. From the same five lids its gland IoU was 0.56.",
            builder=Lazy(f"{__package__}.builders:pixel_hop", jointly=True),
            borrows=True,
            timed=False,
        ),
        RecipeDescription(
            name="pspnet",
            title="The dissertation's PSPNet",
            note=(
                "For comparison with the dissertation. It cannot tell glands apart. After an hour on 672 lids its "
                "eyelid IoU was 0.94 and its gland IoU 0.57, where the shipped model has 0.95 and 0.70."
            ),
            builder=Lazy(f"{__package__}.builders:pspnet"),
            options=NEW_CONVOLUTION_OPTIONS | {Option.IMAGENET},
        ),
        RecipeDescription(
            name="reseg",
            title="The dissertation's ReSeg",
            note=(
                "For comparison with the dissertation. After half an hour on 672 lids its gland IoU was 0.62, where "
                "the shipped model has 0.70."
            ),
            builder=Lazy(f"{__package__}.builders:reseg"),
            options=NEW_CONVOLUTION_OPTIONS | {Option.IMAGENET},
        ),
    ),
    figures=(
        Figure("mean_iou", "Overlap, all layers (IoU)", column_mean("mean_iou"), margin=0.003, floor=0.4),
        Figure("gland_iou", "Gland overlap (IoU)", column_mean("gland_iou"), margin=0.01, floor=0.4),
        Figure("eyelid_iou", "Eyelid overlap (IoU)", column_mean("eyelid_iou"), margin=0.01, floor=0.75),
        Figure("atrophy_iou", "Atrophy overlap (IoU)", column_mean("atrophy_iou"), margin=0.02),
        Figure("gland_precision", "Drawn glands that are right", pooled_share("matched", "drawn"), margin=0.03),
        Figure("gland_recall", "True glands that are found", pooled_share("matched", "true_glands"), margin=0.03),
        Figure("atrophy_rmsd", "Percent atrophy error (RMSD)", _atrophy_rmsd, margin=1, lower_is_better=True),
        Figure("grade_kappa", "Meiboscore agreement (kappa)", grade_kappa, margin=0.1),
    ),
    ranked_by="mean_iou",
    ranked_by_title="Overlap (IoU)",
    confusion=ConfusionTable("Meiboscore: approved (rows) against drawn (columns)", grade_counts),
    warnings=_warnings,
    card_remark=_remark_for_card,
    shipped_data="672 lids of MGD-1K, close-ups from another device that it drew itself, and generated lids",
    follow_up=Lazy("meibodesk.workflows.training.tasks.common.redrawing:offer_to_redraw", kind=Kind.IMAGE),
)
