"""Laying one of a study's scans over another, and measuring what has changed. Importing this imports Open3D."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from meibodesk.arrays import Array, Mask, lengths, write_array
from meibodesk.errors import MeiboDeskError
from meibodesk.formats.json_files import write_json
from meibodesk.jaws.comparing.distances import Surface
from meibodesk.jaws.comparing.movement import Movement
from meibodesk.jaws.comparing.movements import tooth_movements
from meibodesk.jaws.comparing.regions import Region, vertices_in
from meibodesk.jaws.comparing.registration import register_on_region
from meibodesk.jaws.labelling import REMOVED, Labelling
from meibodesk.jaws.scan import Scan, transform, translation
from meibodesk.progress import Event, Produced, Progress
from meibodesk.study import review, revisions
from meibodesk.study.case_view import read_view
from meibodesk.study.cases import Case
from meibodesk.study.cast_pictures import reconstructed_from
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person
from meibodesk.wording import some_of
from meibodesk.workflows.jobs.requests import CompareScans
from meibodesk.workflows.scans.fits import Comparison, FitRecord, distances_path
from meibodesk.workflows.scans.registering import check_size, fit_scans
from meibodesk.workflows.scans.stored import case_scan, result_labelling

MAX_DISTANCE_SHARE = 0.07  # the furthest distance that is measured, as a share of the width: about 5 mm on a jaw
MIN_REGION_MM2 = 150  # a smaller patch fits anywhere
MIN_REGION_POINTS = 300  # the same for a cloud


@dataclass(frozen=True)
class _Jaw:
    """A case's scan in millimetres as a person is shown it. `pose` is its standard one, or else only centres it."""

    case: Case
    labelling: Labelling
    scan: Scan
    pose: Array
    caution: str  # a sentence on why its teeth are not to be trusted, or empty

    @classmethod
    def of(cls, study: Study, case_id: int, person: Person) -> "_Jaw":
        with study.reading() as db:
            view = read_view(db, case_id, person)
            case = view.case
            if person.may_edit:
                labelling = revisions.labelling_at(db, view.head.revision_id)
                doubt = view.doubts.get(view.head.revision_id or "", "")
            else:
                labelling = result_labelling(db, case, view.approvals)
                doubt = review.result_doubt(case, view.approvals)
            caution = f"The labels of {case.stem} are doubted." if doubt else ""
            if labelling.reconstructed_by or reconstructed_from(db, case_id):
                caution = f"{case.stem} is reconstructed from a picture."
        scan = labelling.apply_sculpting(case_scan(study, case))
        pose = translation(-np.median(scan.vertices, axis=0)) if labelling.matrix is None else labelling.matrix
        jaw = cls(case, labelling, scan, pose, caution)
        check_size(jaw.cropped, case.name)
        return jaw

    @property
    def kept(self) -> Mask:
        return np.asarray(self.labelling.labels(len(self.scan.vertices)) != REMOVED)

    @cached_property
    def cropped(self) -> Scan:
        """What is not cropped away, in `pose`."""
        return self.scan.part(self.kept).moved(self.pose)

    @cached_property
    def without_floor(self) -> Scan:
        """The same without the floor of a base, which would fit any other. Only labelled teeth tell where that is."""
        if not self.has_teeth:
            return self.cropped
        posed = self.scan.moved(self.pose)
        return posed.part(vertices_in(Region.WHOLE, posed, self.labelling))

    @property
    def has_teeth(self) -> bool:
        return bool(self.labelling.teeth) and self.labelling.matrix is not None


def compare_scans(study: Study, request: CompareScans, person: Person) -> Iterator[Event]:
    """Superimposes two cases, and leaves the `Comparison` in the study's cache.

    Beside it goes the distance in millimetres of each vertex of the moving scan, with NaN where it is cropped off.
    """
    yield Progress("Registering")
    moving = _Jaw.of(study, request.moving, person)
    fixed = _Jaw.of(study, request.fixed, person)
    between_poses = _fit(moving, fixed, request)
    matrix = np.array(between_poses.matrix)
    fitted = replace(between_poses, matrix=(np.linalg.inv(fixed.pose) @ matrix @ moving.pose).tolist())

    yield Progress("Measuring distances")
    width = max(moving.cropped.width, fixed.cropped.width)
    distances = np.full(len(moving.scan.vertices), np.nan, np.float32)
    laid_over = transform(matrix, moving.cropped.vertices)
    distances[moving.kept] = Surface(fixed.cropped, width).distances(laid_over, MAX_DISTANCE_SHARE * width)

    days = (moving.case.details.visit_day, fixed.case.details.visit_day)
    is_moving_earlier = days[0] is not None and days[1] is not None and days[0] < days[1]
    earlier, later = (moving, fixed) if is_moving_earlier else (fixed, moving)
    later_onto_earlier = np.linalg.inv(matrix) if is_moving_earlier else matrix
    movements = [] if fitted.poor else _movements(earlier, later, later_onto_earlier)
    region = f"teeth {some_of(list(map(str, request.teeth)))}" if request.region is Region.TEETH else request.region

    path = study.cache_path("fits", f"{request.moving}-{request.fixed}.json")
    write_array(distances_path(path), distances, within=study.root)
    caution = " ".join(jaw.caution for jaw in (earlier, later) if jaw.caution)
    comparison = Comparison(fitted, region, earlier.case.stem, later.case.stem, movements, caution)
    write_json(path, comparison, Comparison)
    yield Produced(comparison.summary, path)


def _fit(moving: _Jaw, fixed: _Jaw, request: CompareScans) -> FitRecord:
    """Returns the fit that takes the moving scan in its pose onto the fixed one in its own."""
    region = None if request.region is Region.WHOLE else _region_of(moving, request)
    whole = fit_scans(moving.without_floor, fixed.without_floor, request.method)
    if region is None:
        return whole
    # Where the teeth have moved far, the two standard poses are a better start than a fit of the whole.
    starts = [np.array(whole.matrix), np.eye(4)]
    best = register_on_region(region, fixed.without_floor, starts, moving.cropped.width)
    return FitRecord.of(best.matrix.tolist(), request.method, best.fit)


def _region_of(jaw: _Jaw, request: CompareScans) -> Scan:
    if not jaw.has_teeth:
        raise MeiboDeskError(f"{jaw.case.name}: its teeth must be labelled, to superimpose it on {request.region}.")
    posed = jaw.scan.moved(jaw.pose)
    region = posed.part(vertices_in(request.region, posed, jaw.labelling, request.teeth))
    if posed.is_cloud:
        is_large_enough = len(region.vertices) >= MIN_REGION_POINTS
    else:
        is_large_enough = lengths(region.face_vectors).sum() >= MIN_REGION_MM2
    if not is_large_enough:
        raise MeiboDeskError(f"{jaw.case.name} shows too little of {request.region} to superimpose it there.")
    return region


def _movements(earlier: _Jaw, later: _Jaw, between_poses: Array) -> list[Movement]:
    """Measures the teeth's movements. `between_poses` takes the later scan in its pose onto the earlier in its own."""
    if not (earlier.has_teeth and later.has_teeth):
        return []
    laid_over = later.scan.moved(between_poses @ later.pose)
    return tooth_movements(earlier.scan.moved(earlier.pose), earlier.labelling, laid_over, later.labelling)
