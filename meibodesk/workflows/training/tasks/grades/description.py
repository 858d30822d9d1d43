"""The recipe, figures and words of the task grades.

Each row of scores is a lid with a grade by eye: `true_grade` is that grade, `grade` the suggested one, `right` is 1
if they are equal, and `chance` is the chance that the model gave to the true grade.
"""

from meibodesk.layers import Layer
from meibodesk.lazy import Lazy
from meibodesk.study.terms import Kind
from meibodesk.workflows.training.description import ConfusionTable, Figure, RecipeDescription, TaskDescription
from meibodesk.workflows.training.scores import balanced_accuracy, column_mean
from meibodesk.workflows.training.tasks.common.grade_figures import grade_counts, grade_kappa

DESCRIPTION = TaskDescription(
    title="Suggested grade, from grades by eye",
    kind=Kind.IMAGE,
    layers=(Layer.GLANDS,),
    learner=Lazy(f"{__package__}.learner:GradeLearner"),
    recipes=(
        RecipeDescription(
            name="adapt",
            title="Adapt the current model",
            builder=Lazy(f"{__package__}.builders:adapt"),
            adapts=True,
            timed=False,
            note="It takes seconds, and moves the suggested grade toward the way that your clinicians grade by eye.",
        ),
    ),
    figures=(
        Figure("kappa", "Agreement with grades by eye (kappa)", grade_kappa, margin=0.03, floor=0.2),
        Figure("balanced_accuracy", "Balanced accuracy", balanced_accuracy("true_grade"), margin=0.05),
        Figure("chance", "Chance given to the grade by eye", column_mean("chance"), margin=0.05),
    ),
    ranked_by="chance",
    confusion=ConfusionTable("Grade: by eye (rows) against suggested (columns)", grade_counts),
    ranked_by_title="Chance given to the grade by eye",
    draws=False,
    shipped_data="two observers' grades of MGD-1K's lids",
    lack=Lazy(f"{__package__}.graded:lack_of_grades"),
)
