"""Scoring a classifier of ghost glands, or the contrast rule, against approved marks."""

from collections.abc import Callable
from pathlib import Path

from torch import nn

from meibodesk.arrays import Array
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.predrawing.ghosts import GHOST_RULE, ghost_chances, with_ghosts
from meibodesk.models.ghosts.model import GhostModel
from meibodesk.models.ghosts.network import GhostNetwork
from meibodesk.study.cases import Case
from meibodesk.workflows.training.learner import Judgement
from meibodesk.workflows.training.scores import Row
from meibodesk.workflows.training.tasks.common.learners import LearnerOfLids, LidJudge
from meibodesk.workflows.training.tasks.ghosts.description import GHOST_THRESHOLD
from meibodesk.workflows.training.tasks.ghosts.marks import marked_glands


class GhostLearner(LearnerOfLids):
    """Scores a model on the approved outlines of glands, so that only its marks are judged."""

    task = Task.GHOSTS

    def load_judge(self, folder: Path | None) -> LidJudge:
        if folder is None:
            return _judge_by(ghost_chances)
        return _judge_by(GhostModel.load(folder, self.device).probabilities)

    def judge(self, info: ModelInfo, network: nn.Module) -> LidJudge:
        assert isinstance(network, GhostNetwork)
        return _judge_by(GhostModel(info, network, self.device).probabilities)


def _judge_by(chances_of: Callable[[Annotation, Array], dict[str, float]]) -> LidJudge:
    """Returns a judge of a function that gives each gland's chance of being a ghost, by the gland's id."""

    def judge_case(case: Case, pixels: Array, truth: Annotation) -> Judgement[Annotation]:
        chances = chances_of(truth, pixels)
        rows: list[Row] = []
        for gland in marked_glands(truth):
            is_ghost = bool(gland.ghost)
            chance = chances.get(gland.id, 0.0)
            taken_for_ghost = chance > GHOST_THRESHOLD
            rows.append({"ghost": is_ghost, "chance": chance, "right": is_ghost == taken_for_ghost})
        return Judgement(with_ghosts(truth, chances, GHOST_RULE), rows)

    return judge_case
