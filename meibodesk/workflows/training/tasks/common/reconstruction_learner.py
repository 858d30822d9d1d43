"""Scoring a model that reconstructs jaws: on renders of approved scans, and on real pictures paired with them."""

from abc import ABC, abstractmethod
from functools import partial
from statistics import fmean
from typing import ClassVar, NamedTuple

import numpy as np

from meibodesk.arrays import Array
from meibodesk.formats.pictures.images import encode
from meibodesk.jaws.comparing.distances import surface_errors
from meibodesk.jaws.fitting.result import Span, Width
from meibodesk.jaws.labelling import REMOVED, Labelling
from meibodesk.jaws.pose import PosedJaw
from meibodesk.jaws.reconstruction.depth_views import places_of
from meibodesk.jaws.reconstruction.photos import Aspect, Camera
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.rendering import render
from meibodesk.jaws.scan import Scan, jaw_sized
from meibodesk.jaws.views import PLASTER_COLOUR, rgb
from meibodesk.models.cast.model import CastModel
from meibodesk.models.sketch.model import SketchModel
from meibodesk.study.cases import Case
from meibodesk.study.cast_pictures import CastPicture, pictures_of, reconstructed_from
from meibodesk.study.exclusions import Exclusions
from meibodesk.workflows.scans.drafting import GivenPicture, draft_jaw
from meibodesk.workflows.scans.reconstructions import read_grey_levels
from meibodesk.workflows.training.learner import Judge, Judgement
from meibodesk.workflows.training.scores import Row
from meibodesk.workflows.training.tasks.common.learners import SCAN_PICTURE_WIDTH, LearnerOfScans, occlusal_jpeg
from meibodesk.workflows.training.tasks.common.reconstruction_description import unless_full_jaw

ReconstructionModel = CastModel | SketchModel
ReconstructionJudge = Judge[Scan, Labelling, Scan | None]


class SurfaceScores(NamedTuple):
    """How close a reconstruction lies to the true surface."""

    chamfer_mm: float
    f_score: float


SCORES_FOR_NO_SURFACE = SurfaceScores(chamfer_mm=10.0, f_score=0.0)


class ReconstructionLearner(LearnerOfScans[Scan | None], ABC):
    """The base for the tasks cast and sketch. A model's output is a surface, or None if it finds none."""

    # Whether the task's pictures are line drawings, and not photos.
    sketch: ClassVar[bool]

    @abstractmethod
    def paired_example(self, jaw: ScanWithPlaces, is_upper: bool, picture: CastPicture) -> Array:
        """Returns the training example that a real picture makes with the jaw that it shows."""

    def judge_of(self, model: ReconstructionModel) -> ReconstructionJudge:
        return partial(self._judge_case, model)

    def picture(self, original: Scan, shown: Scan | Labelling | None, truth: Labelling) -> bytes:
        if shown is None:
            black = np.zeros((SCAN_PICTURE_WIDTH * 3 // 4, SCAN_PICTURE_WIDTH), np.uint8)
            return encode(black, ".jpg")
        if isinstance(shown, Labelling):
            return _plaster_jpeg(original, truth.matrix)
        return _plaster_jpeg(shown, np.eye(4))  # a reconstruction is in the standard pose already

    def paired_pictures(self, case: Case) -> list[CastPicture]:
        """Returns the real pictures of the case that are of this task's sort: photos, or sketches.

        A picture that is also kept with an excluded scan is left out, as is one in which no cast was outlined.
        """
        with self.study.reading() as db:
            pictures = [picture for picture in pictures_of(db, case.id) if picture.sketch == self.sketch]
            excluded_photos = Exclusions(db).photos if pictures else set()
        return [picture for picture in pictures if picture.original not in excluded_photos and picture.outline.any()]

    def is_reconstruction(self, case: Case) -> bool:
        with self.study.reading() as db:
            return reconstructed_from(db, case.id) is not None

    def tones_of(self, picture: CastPicture) -> Array:
        """Returns a paired picture's grey levels, from 0 to 1."""
        return self.study.read_original(picture.original, picture.name, read_grey_levels)

    def judge_other_mesh(self, model: ReconstructionModel, scan: Scan, truth: Labelling) -> Judgement[Scan | None]:
        """Scores the model on a scan that is no usable jaw. By default such a scan is not scored."""
        return Judgement(None, [])

    def rendered(self, true_surface: Scan, camera: Camera) -> GivenPicture:
        """Returns a photo or a sketch of a surface."""
        return GivenPicture(render(true_surface, self.sketch, camera) / np.float32(255))

    def _judge_case(
        self, model: ReconstructionModel, case: Case, scan: Scan, truth: Labelling
    ) -> Judgement[Scan | None]:
        """Scores the model on renders of a jaw, from the front and from both aspects, and on its real pictures."""
        # A reconstruction is a model's own guess. Only cross-validation brings one here.
        if self.is_reconstruction(case):
            return Judgement(None, [])
        jaw = full_jaw(scan, truth)
        if jaw is None:
            return self.judge_other_mesh(model, scan, truth)

        renders = [self.rendered(jaw.scan, aspect.camera) for aspect in Aspect]
        surface = surface_from(model, renders[:1])
        from_both = _surface_scores(surface_from(model, renders), jaw.scan) if model.info.tooth_by_tooth else None
        paired_errors = [self._paired_error(model, picture, jaw.scan) for picture in self.paired_pictures(case)]
        return Judgement(surface, [surface_row(surface, jaw.scan, paired_errors, from_both)])

    def _paired_error(self, model: ReconstructionModel, picture: CastPicture, true_jaw: Scan) -> float:
        """Returns the Chamfer distance, in mm, of a reconstruction from a real picture, at the true jaw's width."""
        true_width = Width(float(np.ptp(true_jaw.vertices[:, 2])), Span.GUM)
        surface = surface_from(model, [GivenPicture(self.tones_of(picture), picture.outline)], true_width)
        return _surface_scores(surface, true_jaw).chamfer_mm


def surface_from(model: ReconstructionModel, pictures: list[GivenPicture], width: Width | None = None) -> Scan | None:
    """Returns what the model makes of pictures, in millimetres."""
    result = draft_jaw(model, pictures).reconstruction
    return result.in_millimetres(width) if result else None


def full_jaw(scan: Scan, truth: Labelling) -> ScanWithPlaces | None:
    """Returns the scan in the standard pose with its teeth marked, or None if it is no mesh of a full jaw."""
    if unless_full_jaw(truth) or scan.is_cloud:
        return None
    jaw = PosedJaw.of(scan, truth)
    if jaw is None:
        return None
    labels = truth.labels(len(scan.vertices))[jaw.kept]
    return ScanWithPlaces(jaw.scan, places_of(labels))


def any_mesh(scan: Scan, truth: Labelling) -> ScanWithPlaces | None:
    """Returns the scan as cropped and posed, scaled to a jaw's size and with no teeth. None if it has no surface."""
    kept = truth.labels(len(scan.vertices)) != REMOVED
    mesh = truth.apply_sculpting(scan).part(kept)
    if mesh.is_cloud or not mesh.face_vectors.any():
        return None
    posed = mesh if truth.matrix is None else mesh.moved(truth.matrix)
    return ScanWithPlaces(jaw_sized(posed), np.zeros(len(mesh.vertices), np.uint8))


def surface_row(
    surface: Scan | None, true_surface: Scan, paired_errors: list[float], from_both: SurfaceScores | None
) -> Row:
    """Returns a case's scores, from the reconstruction of its render and the errors on its real pictures."""
    scores = _surface_scores(surface, true_surface)
    return {
        "chamfer_mm": scores.chamfer_mm,
        "f_score": scores.f_score,
        "paired_mm": fmean(paired_errors) if paired_errors else None,
        "both_mm": from_both.chamfer_mm if from_both else None,
    }


def _surface_scores(surface: Scan | None, true_surface: Scan) -> SurfaceScores:
    if surface is None:
        return SCORES_FOR_NO_SURFACE
    errors = surface_errors(surface, true_surface)
    return SurfaceScores(errors.chamfer, errors.f_score)


def _plaster_jpeg(scan: Scan, pose: Array | None) -> bytes:
    return occlusal_jpeg(scan, pose, np.broadcast_to(rgb(PLASTER_COLOUR), scan.vertices.shape))
