"""Scoring a model that reconstructs a jaw, or another shape, from a sketch."""

from pathlib import Path

from torch import nn

from meibodesk.arrays import Array
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.jaws.examples.training_views import paired_drawing
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.reconstruction.photos import Camera
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.scan import Scan, jaw_sized
from meibodesk.models.sketch.model import SketchModel
from meibodesk.models.sketch.network import SketchNetwork
from meibodesk.study.cast_pictures import CastPicture
from meibodesk.workflows.training.learner import Judgement
from meibodesk.workflows.training.tasks.common.reconstruction_learner import (
    ReconstructionJudge,
    ReconstructionLearner,
    ReconstructionModel,
    any_mesh,
    surface_from,
    surface_row,
)

OBLIQUE_CAMERA = Camera(elevation=20, turn=35)  # for shapes that are no jaws


class SketchLearner(ReconstructionLearner):
    """Scores a model on sketches, rendered and real, of the approved jaws, and on renders of other shapes."""

    task = Task.SKETCH
    sketch = True

    def load_judge(self, folder: Path | None) -> ReconstructionJudge:
        assert folder is not None  # a model ships
        return self.judge_of(SketchModel.load(folder, self.device))

    def judge(self, info: ModelInfo, network: nn.Module) -> ReconstructionJudge:
        assert isinstance(network, SketchNetwork)
        return self.judge_of(SketchModel(info, network, self.device))

    def paired_example(self, jaw: ScanWithPlaces, is_upper: bool, picture: CastPicture) -> Array:
        return paired_drawing(jaw, is_upper, picture.outline)

    def judge_other_mesh(self, model: ReconstructionModel, scan: Scan, truth: Labelling) -> Judgement[Scan | None]:
        """Scores the model on a mesh with no teeth, with both surfaces scaled to the size of a jaw."""
        mesh = None if truth.teeth else any_mesh(scan, truth)
        if mesh is None:
            return Judgement(None, [])
        surface = surface_from(model, [self.rendered(mesh.scan, OBLIQUE_CAMERA)])
        surface = jaw_sized(surface) if surface else None
        return Judgement(surface, [surface_row(surface, mesh.scan, paired_errors=[], from_both=None)])
