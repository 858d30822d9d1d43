"""Scoring a teeth model against approved labels."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from torch import nn

from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.jaws.edits.labels import unlabelled
from meibodesk.jaws.labelling import REMOVED, Labelling, ious_by_label
from meibodesk.jaws.numbering import GUM, permanent
from meibodesk.jaws.scan import Scan
from meibodesk.models.teeth.model import TeethModel
from meibodesk.study.cases import Case
from meibodesk.workflows.training.learner import Judgement
from meibodesk.workflows.training.scores import Row
from meibodesk.workflows.training.tasks.common.learners import LabellingJudge, LearnerOfLabellings

MIN_IOU_OF_RIGHT_TOOTH = 0.5


class TeethLearner(LearnerOfLabellings):
    """Scores a model on a scan in its approved pose and cropping. It has to tell upper from lower itself."""

    task = Task.TEETH

    def load_judge(self, folder: Path | None) -> LabellingJudge:
        assert folder is not None  # a model ships
        model = TeethModel.load(folder, self.device)
        return self.judge(model.info, model.network)

    def judge(self, info: ModelInfo, network: nn.Module) -> LabellingJudge:
        model = TeethModel(info, network, self.device)

        def judge_case(case: Case, scan: Scan, truth: Labelling) -> Judgement[Labelling]:
            pose_and_cropping = replace(unlabelled(truth), jaw=None)
            labelled = model.label(scan, pose_and_cropping)
            return Judgement(labelled, [_score_jaw(labelled, truth, len(scan.vertices))])

        return judge_case


def _score_jaw(labelled: Labelling, truth: Labelling, vertex_count: int) -> Row:
    """Returns the scores of one labelling. No model tells a deciduous tooth from its successor, so they count alike."""
    # A look-up table from each label to that of the permanent tooth.
    as_permanent = np.array([*(permanent(label) for label in range(REMOVED)), REMOVED])
    ious = ious_by_label(as_permanent[labelled.labels(vertex_count)], as_permanent[truth.labels(vertex_count)])
    true_teeth = {permanent(number) for number in truth.teeth}
    return {
        "mean_iou": fmean(ious.values()) if ious else 1.0,
        "gum_iou": ious.get(GUM),
        "matched": sum(ious.get(number, 0) >= MIN_IOU_OF_RIGHT_TOOTH for number in true_teeth),
        "true_teeth": len(true_teeth),
        "jaw_right": labelled.jaw is truth.jaw,
    }
