"""The recipes, figures and words of the task sketch."""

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
    unless_full_jaw_or_shape,
)

DESCRIPTION = TaskDescription(
    title="Jaw from sketches",
    kind=Kind.SCAN,
    layers=(Layer.TEETH,),
    learner=Lazy(f"{__package__}.learner:SketchLearner"),
    recipes=(
        RecipeDescription(
            name="adapt",
            title="Adapt the starting model",
            note=ADAPTING_NOTE,
            builder=Lazy(f"{__package__}.builders:adapt"),
            options=CONVOLUTION_OPTIONS,
            adapts=True,
        ),
        RecipeDescription(
            name="continue",
            title="Train the starting model further",
            note=FURTHER_NOTE,
            chosen_with=Needs(cases=100, minutes=30),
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
        RecipeDescription(
            name="shapes",
            title="Start afresh, on meshes of any kind",
            note=(
                "For things other than jaws. On sketches of cameras it came a third nearer than the likest stored mesh."
            ),
            builder=Lazy(f"{__package__}.builders:from_any_meshes"),
            options=NEW_CONVOLUTION_OPTIONS,
            for_any_mesh=True,
        ),
    ),
    figures=SURFACE_FIGURES,
    ranked_by="f_score",
    ranked_by_title="Within 0.5 mm (F-score)",
    shipped_data="drawings of 144 scans from two public sets, 3D-IOSSeg and MeshSegNet's",
    obstacle=unless_full_jaw_or_shape,
    learns_from_reconstructions=True,
    card_remark=caution_for_card,
)
