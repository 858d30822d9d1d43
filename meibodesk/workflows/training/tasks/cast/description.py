"""The recipes, figures and words of the task cast."""

from meibodesk.layers import Layer
from meibodesk.lazy import Lazy
from meibodesk.study.terms import Kind
from meibodesk.workflows.training.description import (
    CONVOLUTION_OPTIONS,
    NEW_CONVOLUTION_OPTIONS,
    Needs,
    RecipeDescription,
    TaskDescription,
)
from meibodesk.workflows.training.tasks.common.reconstruction_description import (
    ADAPTING_NOTE,
    AFRESH_NOTE,
    FURTHER_NOTE,
    SURFACE_FIGURES,
    caution_for_card,
    unless_full_jaw,
)

OTHER_LOSSES_NOTE = "For comparison with the dissertation. Its losses moved the distance by 0.01 mm, which is chance."


def _adapting(name: str, title: str, completion: str, note: str = OTHER_LOSSES_NOTE) -> RecipeDescription:
    """Returns a recipe that adapts. `completion` is a value of `Completion`, whose own module imports torch."""
    builder = Lazy(f"{__package__}.builders:adapt", completion=completion)
    return RecipeDescription(name, title, builder, options=CONVOLUTION_OPTIONS, adapts=True, note=note)


DESCRIPTION = TaskDescription(
    title="Jaw from photos",
    kind=Kind.SCAN,
    layers=(Layer.TEETH,),
    learner=Lazy(f"{__package__}.learner:CastLearner"),
    recipes=(
        _adapting("adapt", "Adapt the starting model", completion="slopes", note=ADAPTING_NOTE),
        _adapting("contextual", "Adapt, with adversarial and contextual losses", completion="contextual"),
        _adapting("chamfer", "Adapt, with adversarial and Chamfer losses", completion="chamfer"),
        _adapting("adversarial", "Adapt, with the adversarial loss", completion="adversarial"),
        RecipeDescription(
            name="continue",
            title="Train the starting model further",
            note=FURTHER_NOTE,
            chosen_with=Needs(cases=100, minutes=60),
            builder=Lazy(f"{__package__}.builders:train_further"),
            options=CONVOLUTION_OPTIONS,
            adapts=True,
        ),
        RecipeDescription(
            name="scratch",
            title="Start afresh",
            note=AFRESH_NOTE,
            builder=Lazy(f"{__package__}.builders:from_scratch"),
            options=NEW_CONVOLUTION_OPTIONS,
        ),
    ),
    figures=SURFACE_FIGURES,
    ranked_by="f_score",
    ranked_by_title="Within 0.5 mm (F-score)",
    shipped_data="renders of 144 scans from two public sets, 3D-IOSSeg and MeshSegNet's",
    obstacle=unless_full_jaw,
    learns_from_reconstructions=True,
    card_remark=caution_for_card,
)
