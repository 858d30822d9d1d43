"""Atrophy and grades against MGD-1K's observers, over folds of `train`: `python -m benchmarks.grades [write]`.

One lid moves these figures on `test`, so choices are made here. With `write`, it also fits the shipped model for
suggested grades to all of `train`. That goes by the lid model's outlines, so do it whenever the lid model changes.
"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold

from benchmarks.common import MGD1K, graded_lids, report
from benchmarks.scoring import mean_grade
from meibodesk.arrays import Array
from meibodesk.formats.model_files import ModelInfo, Task, shipped_model
from meibodesk.formats.pictures.images import read_picture
from meibodesk.lids.measuring.measurements import measure
from meibodesk.lids.measuring.suggested_grade import GradedLid, GradeModel, fit_grade_model
from meibodesk.models.core.weights import save_network
from meibodesk.stats.agreement import quadratic_kappa
from meibodesk.workflows.lids.drawing import Drawer
from meibodesk.workflows.training.tasks.grades.builders import GradeRecipe

FOLDS = 5
# Every fit starts from these round numbers, which hundreds of lids outweigh. The shipped model has seen every fold.
START = GradeModel("grades-1", weights=(-20, 5, -1), thresholds=(-3, 0, 3))


@dataclass(frozen=True)
class DrawnLid:
    """What the model's drawing of a lid gave, with the lid's row of the table of grades."""

    example: GradedLid
    atrophy_pct: float
    meiboscore: int
    row: dict[str, str]


def draw_lids() -> list[DrawnLid]:
    drawer = Drawer.load("auto", None)
    lids = []
    for row in graded_lids("train"):
        pixels = read_picture(MGD1K / "train" / "images" / row["image"]).pixels
        drawing = drawer.draw(pixels)
        if drawing.annotation.eyelid:
            measures = measure(drawing.annotation, pixels)
            example = GradedLid(measures.grade_signs, drawing.lid, int(row["meiboscore"]))
            lids.append(DrawnLid(example, measures.atrophy_pct, measures.meiboscore, row))
    return lids


def suggest_by_folds(examples: list[GradedLid], folds: list[tuple[Array, Array]]) -> Array:
    """Returns the grade that each lid is suggested by a model that was fitted without its fold."""
    suggested = np.zeros(len(examples), int)
    for training, held_out in folds:
        model = fit_grade_model(START.name, [examples[index] for index in training], START)
        suggested[held_out] = [model.suggest(examples[index].signs, examples[index].lid).grade for index in held_out]
    return suggested


def report_figures(lids: list[DrawnLid]) -> None:
    """Reports each figure over all the lids, and prints it for each fold."""
    examples = [lid.example for lid in lids]
    folds = list(GroupKFold(FOLDS).split(lids, groups=[lid.row["subject"] for lid in lids]))
    true = np.array([example.grade for example in examples])
    means = np.array([mean_grade(lid.row) for lid in lids])
    atrophy = np.array([lid.atrophy_pct for lid in lids])
    meiboscores = np.array([lid.meiboscore for lid in lids])
    suggested = suggest_by_folds(examples, folds)
    figures = [
        ("Percent atrophy: Spearman", 0.7, lambda rows: spearmanr(atrophy[rows], means[rows]).statistic),
        ("Meiboscore: kappa", 0.45, lambda rows: quadratic_kappa(meiboscores[rows], true[rows])),
        ("Suggested grade: kappa", 0.65, lambda rows: quadratic_kappa(suggested[rows], true[rows])),
        ("Suggested grade: balanced accuracy", 0.62, lambda rows: balanced_accuracy_score(true[rows], suggested[rows])),
    ]
    for name, target, figure_of in figures:
        report(name, figure_of(np.arange(len(lids))), at_least=target)
        print("    by fold:", *(f"{figure_of(held_out):.2f}" for _, held_out in folds))
    for grade in np.unique(true):
        of_grade = true == grade
        found = np.count_nonzero(suggested[of_grade] == grade)
        print(f"Grade {grade}: median atrophy {np.median(atrophy[of_grade]):.0f}%; {found} of {of_grade.sum()} found")


def write_shipped_model(examples: list[GradedLid]) -> None:
    recipe = GradeRecipe(examples, START)
    recipe.fit(np.random.default_rng(0))
    save_network(shipped_model(Task.GRADES), ModelInfo(task=Task.GRADES, name=START.name, widths={}), recipe.network)


def main(action: str = "") -> None:
    lids = draw_lids()
    report_figures(lids)
    if action == "write":
        write_shipped_model([lid.example for lid in lids])


if __name__ == "__main__":
    main(*sys.argv[1:])
