"""Learning to reconstruct an upper jaw from a photo, on renders of approved scans."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from torch import nn

from meibodesk.errors import MeiboDeskError
from meibodesk.files import replacing
from meibodesk.formats.images import encode
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.jaws.distances import surface_errors
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.photos import MM_PER_PIXEL
from meibodesk.jaws.pose import PosedJaw
from meibodesk.jaws.scan import Scan
from meibodesk.jaws.usual_jaw import UsualJaw
from meibodesk.jaws.views import PLASTER, occlusal_picture, rgb
from meibodesk.models.cast_model import CastModel
from meibodesk.models.cast_network import CAST_WIDTHS, CastNetwork
from meibodesk.models.cast_recipe import AdaptingCastRecipe, CastRecipe
from meibodesk.progress import Progress
from meibodesk.study.cases import Case
from meibodesk.workflows.training.comparison import Row
from meibodesk.workflows.training.learner import Judge, Preparing
from meibodesk.workflows.training.material import Approved
from meibodesk.workflows.training.teeth_learner import LearnerOfScans

VIEWS = 50
FEWEST_TEETH = 10
NOTHING_FOUND = {"chamfer_mm": 10.0, "f_score": 0.0}


class CastLearner(LearnerOfScans):
    def prepare(self, cases: Sequence[Approved], recipe: str, start: Path | None, name: str) -> Preparing:
        from meibodesk.jaws.training_views import training_views  # imports Open3D

        examples = []
        for done, approved in enumerate(cases):
            yield Progress("Rendering examples", done, len(cases))
            (case, truth), path = self.load(approved), self.example_path(Task.CAST, approved)
            if case.scan and not path.exists() and (jaw := _whole_upper_jaw(self.original(case), truth)):
                kept = Labelling.of(
                    truth.labels(case.scan.vertices)[jaw.kept], truth.parts[truth.teeth[0]].origin, None
                )
                with replacing(path) as partial:
                    np.save(partial, training_views(jaw.scan, kept, VIEWS, np.random.default_rng(case.id)))
            examples += [path] * path.exists()
        if not examples:
            raise MeiboDeskError(
                f"None of the approved scans is a mesh of an upper jaw with {FEWEST_TEETH} teeth or more."
            )
        if recipe == "adapt":
            assert start is not None
            model = CastModel.load(start, self.device)
            return AdaptingCastRecipe(model.network, examples), model.info.model_copy(update={"name": name})
        network = CastNetwork(**CAST_WIDTHS)
        network.take_usual(UsualJaw.of([view for path in examples[:200] for view in np.load(path, mmap_mode="r")[:4]]))
        return CastRecipe(network, examples), ModelInfo(task=Task.CAST, name=name, widths=CAST_WIDTHS)

    def load_judge(self, folder: Path | None) -> Judge:
        assert folder is not None
        model = CastModel.load(folder, self.device)
        return self.judge(model.info, model.network)

    def judge(self, info: ModelInfo, network: nn.Module) -> Judge:
        from meibodesk.jaws.rendering import render  # imports Open3D

        assert isinstance(network, CastNetwork)
        model = CastModel(info, network, self.device)

        def judged(_: Case, scan: Scan, truth: Labelling) -> tuple[Scan | None, list[Row]]:
            if not (jaw := _whole_upper_jaw(scan, truth)):
                return None, []
            if not (found := model.reconstruct(render(jaw.scan))):
                return None, [dict(NOTHING_FOUND)]
            fused = found.fused.scaled(MM_PER_PIXEL / found.units_per_pixel)
            errors = surface_errors(fused.cloud, jaw.scan)
            return fused.mesh, [{"chamfer_mm": errors.chamfer, "f_score": errors.f_score}]

        return judged

    def picture(self, original: Scan, drawn: Scan | Labelling | None, truth: Labelling) -> bytes:
        scan, pose = (original, truth.matrix) if drawn is truth else (drawn, np.eye(4))
        if not isinstance(scan, Scan):
            return encode(np.zeros((360, 480), np.uint8), ".jpg")
        colours = np.broadcast_to(rgb(PLASTER), scan.vertices.shape)
        return encode(occlusal_picture(scan, pose, colours, 480)[..., ::-1], ".jpg")


def _whole_upper_jaw(scan: Scan, truth: Labelling) -> PosedJaw | None:
    usable = truth.jaw is Jaw.UPPER and len(truth.teeth) >= FEWEST_TEETH and not scan.is_cloud
    return PosedJaw.of(scan, truth) if usable else None
