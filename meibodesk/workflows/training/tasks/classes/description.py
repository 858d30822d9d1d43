"""The recipes, figures and words of the task classes.

Each row of scores is a scan: `class` is the number of its true class, and `right` is 1 if the model gave that class.
"""

from meibodesk.layers import Layer
from meibodesk.lazy import Lazy
from meibodesk.study.terms import Kind
from meibodesk.workflows.training.description import Baseline, Figure, Option, RecipeDescription, TaskDescription
from meibodesk.workflows.training.scores import balanced_accuracy, column_mean

DESCRIPTION = TaskDescription(
    title="Classes of scans, by a column",
    kind=Kind.SCAN,
    layers=(Layer.TEETH,),
    learner=Lazy(f"{__package__}.learner:ClassLearner"),
    recipes=(
        RecipeDescription(
            name="pointhop",
            title="PointHop++",
            builder=Lazy(f"{__package__}.builders:point_hop", jointly=False),
            note="It suits classes of overall shape. It told upper from lower in 35 of 35 jaws.",
            options=frozenset({Option.COLUMN}),
            timed=False,
        ),
        RecipeDescription(
            name="pointhop-joint",
            title="The first PointHop",
            builder=Lazy(f"{__package__}.builders:point_hop", jointly=True),
            note="For comparison with the paper. On ModelNet10 it was 88.6% right, against 89.4% for PointHop++.",
            options=frozenset({Option.COLUMN}),
            timed=False,
        ),
    ),
    figures=(
        Figure("balanced_accuracy", "Balanced accuracy", balanced_accuracy("class"), margin=0.01),
        Figure("accuracy", "Scans rightly classed", column_mean("right"), margin=0.05),
    ),
    ranked_by="right",
    ranked_by_title="Rightly classed (1) or not (0)",
    draws=False,
    baseline=Baseline(title="Commonest class", name="the commonest class"),
    columns=Lazy("meibodesk.workflows.scans.classes:scan_columns"),
    follow_up=Lazy(f"{__package__}.follow_up:offer_to_classify"),
)
