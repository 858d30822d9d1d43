"""The builder of the recipe for grades."""

from collections.abc import Sequence

import torch
from numpy.random import Generator
from torch import nn

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.grade_models import read_grade_model, tensors_of
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.lids.measuring.suggested_grade import GradedLid, GradeModel, fit_grade_model
from meibodesk.models.trainer import GreenRecipe
from meibodesk.progress import Notice, Progress
from meibodesk.workflows.training.learner import Inputs, Preparing
from meibodesk.workflows.training.tasks.grades.graded import MIN_GRADED_LIDS, are_enough
from meibodesk.workflows.training.tasks.grades.learner import GradeLearner, graded_lid


class GradeRecipe(GreenRecipe):
    """Fits the model to graded lids. Its network only holds the model's numbers, for the trainer to save."""

    def __init__(self, lids: Sequence[GradedLid], start: GradeModel) -> None:
        super().__init__()
        self.lids = lids
        self.start = start
        self.network = nn.Module()
        self._hold(start)

    def fit(self, rng: Generator) -> None:
        self._hold(fit_grade_model(self.start.name, self.lids, self.start))

    def _hold(self, model: GradeModel) -> None:
        for name, values in tensors_of(model).items():
            self.network.register_buffer(name, torch.from_numpy(values))


def adapt(learner: GradeLearner, inputs: Inputs) -> Preparing:
    """Adapts the starting model to the approved lids that have a grade by eye."""
    assert inputs.start is not None  # a model ships
    lids = []
    for done, approved in enumerate(inputs.cases):
        yield Progress("Preparing examples", done, len(inputs.cases))
        case, truth = learner.load(approved)
        if example := graded_lid(case, learner.original(case), truth):
            lids.append(example)

    usable = f"{len(lids)} of the {len(inputs.cases)} training lids have a grade by eye and wholly traced outlines"
    if not are_enough([lid.grade for lid in lids]):
        raise MeiboDeskError(f"{usable}. At least {MIN_GRADED_LIDS} are needed, of two or more grades.")
    yield Notice(f"{usable}.")
    info = ModelInfo(task=Task.GRADES, name=inputs.model_name, widths={})
    return GradeRecipe(lids, read_grade_model(inputs.start)), info
