"""Scoring a model that reconstructs a jaw from photos."""

from pathlib import Path

from torch import nn

from meibodesk.arrays import Array
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.jaws.examples.training_views import paired_view
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.models.cast.model import CastModel
from meibodesk.models.cast.network import CastNetwork
from meibodesk.study.cast_pictures import CastPicture
from meibodesk.workflows.training.tasks.common.reconstruction_learner import ReconstructionJudge, ReconstructionLearner


class CastLearner(ReconstructionLearner):
    """Scores a model on photos, rendered and real, of the approved jaws."""

    task = Task.CAST
    sketch = False

    def load_judge(self, folder: Path | None) -> ReconstructionJudge:
        assert folder is not None  # a model ships
        return self.judge_of(CastModel.load(folder, self.device))

    def judge(self, info: ModelInfo, network: nn.Module) -> ReconstructionJudge:
        assert isinstance(network, CastNetwork)
        return self.judge_of(CastModel(info, network, self.device))

    def paired_example(self, jaw: ScanWithPlaces, is_upper: bool, picture: CastPicture) -> Array:
        return paired_view(jaw, is_upper, self.tones_of(picture), picture.outline)
