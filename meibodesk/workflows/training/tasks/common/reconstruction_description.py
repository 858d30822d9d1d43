"""What the descriptions of the two reconstruction tasks, cast and sketch, have in common."""

from typing import TYPE_CHECKING

from meibodesk.formats.model_files import ModelInfo
from meibodesk.workflows.training.description import Figure
from meibodesk.workflows.training.scores import column_mean

if TYPE_CHECKING:
    from meibodesk.jaws.labelling import Labelling

MIN_TEETH = 10  # on a jaw that is learned from or scored

# What the Train page says of the recipes that both tasks have.
ADAPTING_NOTE = (
    "It learns slowly from renders of your scans, and from any real pictures that are paired with them. "
    "Expect a gain mostly from real pictures, as the shipped model has seen none. That gain has not been measured."
)
FURTHER_NOTE = "It learns at full speed, which takes 100 jaws, both upper and lower. The shipped model was made so."
AFRESH_NOTE = "For a model, and usual jaws, from nothing but your scans. It needs 100 jaws, and hours on a processor."

SURFACE_FIGURES = (
    Figure("chamfer_mm", "Distance, from the front (mm)", column_mean("chamfer_mm"), margin=0.01, lower_is_better=True),
    Figure("f_score", "Within 0.5 mm, from the front (F-score)", column_mean("f_score"), margin=0.01),
    Figure(
        "paired_mm", "Distance, from paired pictures (mm)", column_mean("paired_mm"), margin=0.03, lower_is_better=True
    ),
    Figure("both_mm", "Distance, from both views (mm)", column_mean("both_mm"), margin=0.01, lower_is_better=True),
)


def unless_full_jaw(truth: "Labelling") -> str | None:
    """An obstacle to all but jaws with most of their teeth."""
    if truth.jaw and len(truth.teeth) >= MIN_TEETH:
        return None
    return f"with under {MIN_TEETH} teeth"


def unless_full_jaw_or_shape(truth: "Labelling") -> str | None:
    """The same obstacle, but a mesh with no teeth passes as a shape of any kind."""
    return unless_full_jaw(truth) if truth.teeth else None


def caution_for_card(info: ModelInfo) -> str:
    """Returns the caution that goes with every reconstruction."""
    # That module is slow to import, and every command reads the descriptions.
    from meibodesk.workflows.scans.reconstructions import CAUTION

    return CAUTION
