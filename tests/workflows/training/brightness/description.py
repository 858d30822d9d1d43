"""The recipe, figure and words of the task brightness."""

from meibodesk.layers import Layer
from meibodesk.lazy import Lazy
from meibodesk.study.terms import Kind
from meibodesk.workflows.training.description import Baseline, Figure, RecipeDescription, TaskDescription
from meibodesk.workflows.training.scores import column_mean

DESCRIPTION = TaskDescription(
    title="Bright or dark",
    kind=Kind.IMAGE,
    layers=(Layer.EYELID,),
    learner=Lazy(f"{__package__}.learner:BrightnessLearner"),
    recipes=(RecipeDescription("mean", "Take the mean", Lazy(f"{__package__}.builders:mean"), timed=False),),
    figures=(Figure("accuracy", "Lids rightly told", column_mean("right"), margin=0.01),),
    ranked_by="right",
    baseline=Baseline(title="Always dark", name="always dark"),
    card_remark=lambda info: "It looks at the mean grey level.",
)
