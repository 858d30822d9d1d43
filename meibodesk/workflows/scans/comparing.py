"""Registering two scans, and measuring how far apart they then lie. Importing this imports Open3D."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.files import replacing
from meibodesk.formats.json_files import read_json, write_json
from meibodesk.formats.scans.files import read_scan
from meibodesk.jaws.comparing.distances import Surface
from meibodesk.jaws.comparing.registration import match_by_fpfh, register
from meibodesk.jaws.labelling import REMOVED
from meibodesk.jaws.scan import Scan, matrix_of, transform
from meibodesk.models.research.green.r_point_hop import match_by_point_hop
from meibodesk.progress import Event, Produced, Progress
from meibodesk.study import revisions
from meibodesk.study.cases import get_case
from meibodesk.study.folder import Study
from meibodesk.workflows.jobs.requests import CompareScans, RegistrationMethod
from meibodesk.workflows.scans.fits import FitRecord, distances_path
from meibodesk.workflows.scans.stored import case_scan

MIN_CLOUD_POINTS = 30
MIN_MESH_VERTICES = 4
MAX_WIDTH_RATIO = 10  # scans whose widths differ by this factor are taken to be in different units
MAX_DISTANCE_SHARE = 0.07  # the furthest distance that is measured, as a share of the width: about 5 mm on a jaw
_MATCHERS = {RegistrationMethod.FPFH: match_by_fpfh, RegistrationMethod.POINT_HOP: match_by_point_hop}


def register_files(moving_path: Path, fixed_path: Path, out: Path, method: RegistrationMethod) -> Iterator[Event]:
    """Registers one scan file onto another, and writes the fit to `out`. Only an earlier fit is ever written over."""
    if out.exists():
        try:
            read_json(out, FitRecord)
        except FileError:
            raise FileError(out, "this file exists and is not a registration; choose another name") from None
    yield Progress("Registering")
    moving = _read_for_registering(moving_path)
    fixed = _read_for_registering(fixed_path)
    if not 1 / MAX_WIDTH_RATIO < moving.width / fixed.width < MAX_WIDTH_RATIO:
        cause = f"it is {moving.width:.3g} across and {fixed_path} is {fixed.width:.3g}, so their units differ"
        raise FileError(moving_path, cause)
    fitted = _fit(moving, fixed, method)
    write_json(out, fitted, FitRecord)
    yield Produced(fitted.summary(), out)


def compare_scans(study: Study, request: CompareScans) -> Iterator[Event]:
    """Registers two cases, and leaves the fit in the study's cache.

    Beside the fit goes the distance in millimetres of each vertex of the moving scan, with NaN where it is cropped off.
    """
    yield Progress("Registering")
    moving, moving_kept = _cropped_scan(study, request.moving)
    fixed, _ = _cropped_scan(study, request.fixed)
    fitted = _fit(moving, fixed, request.method)

    yield Progress("Measuring distances")
    distances = np.full(len(moving_kept), np.nan, np.float32)
    distances[moving_kept] = _distances(moving, fixed, np.array(fitted.matrix))
    path = study.cache_path("fits", f"{request.moving}-{request.fixed}.json")
    with replacing(distances_path(path), within=study.root) as temporary:
        np.save(temporary, distances)
    write_json(path, fitted, FitRecord)
    yield Produced(fitted.summary(" mm"), path)


def _read_for_registering(path: Path) -> Scan:
    scan = read_scan(path).scan
    _check_size(scan, str(path))
    return scan


def _cropped_scan(study: Study, case_id: int) -> tuple[Scan, Mask]:
    """Returns a case's scan in millimetres, as it was last edited, and which of the original vertices it keeps."""
    with study.reading() as db:
        case = get_case(db, case_id)
        labelling = revisions.labelling_at(db, case.current_id)
    whole = labelling.apply_sculpting(case_scan(study, case))
    kept = labelling.labels(len(whole.vertices)) != REMOVED
    cropped = whole.part(kept)
    _check_size(cropped, case.name)
    return cropped, kept


def _check_size(scan: Scan, name: str) -> None:
    min_vertices = MIN_CLOUD_POINTS if scan.is_cloud else MIN_MESH_VERTICES
    if len(scan.vertices) < min_vertices or not scan.width or not scan.normals.any():
        raise MeiboDeskError(f"{name}: there is too little of it to register")


def _fit(moving: Scan, fixed: Scan, method: RegistrationMethod) -> FitRecord:
    registration = register(moving, fixed, _MATCHERS[method])
    return FitRecord.of(registration.matrix.tolist(), method, registration.fit)


def _distances(moving: Scan, fixed: Scan, matrix: Array) -> Array:
    """Returns how far each vertex of the moving scan lies from the fixed one, once `matrix` has moved it."""
    # Both scans are shifted so that the fixed one's middle is at the origin.
    to_origin = matrix_of(np.eye(3), -np.median(fixed.vertices, axis=0))
    points = transform(to_origin @ matrix, moving.vertices)
    width = max(moving.width, fixed.width)
    return Surface(fixed.moved(to_origin), width).distances(points, MAX_DISTANCE_SHARE * width)
