"""Registering two scans as wholes. Importing this imports Open3D."""

from collections.abc import Iterator
from pathlib import Path

from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.formats.json_files import read_json, write_json
from meibodesk.formats.scans.files import read_scan
from meibodesk.jaws.comparing.registration import match_by_fpfh, register
from meibodesk.jaws.scan import Scan
from meibodesk.models.research.green.r_point_hop import match_by_point_hop
from meibodesk.progress import Event, Produced, Progress
from meibodesk.workflows.jobs.requests import RegistrationMethod
from meibodesk.workflows.scans.fits import FitRecord

MIN_CLOUD_POINTS = 30
MIN_MESH_VERTICES = 4
MAX_WIDTH_RATIO = 10  # scans whose widths differ by this factor are taken to be in different units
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
    fitted = fit_scans(moving, fixed, method)
    write_json(out, fitted, FitRecord)
    yield Produced(fitted.summary(), out)


def _read_for_registering(path: Path) -> Scan:
    scan = read_scan(path).scan
    check_size(scan, str(path))
    return scan


def check_size(scan: Scan, name: str) -> None:
    min_vertices = MIN_CLOUD_POINTS if scan.is_cloud else MIN_MESH_VERTICES
    if len(scan.vertices) < min_vertices or not scan.width or not scan.normals.any():
        raise MeiboDeskError(f"{name}: there is too little of it to register")


def fit_scans(moving: Scan, fixed: Scan, method: RegistrationMethod) -> FitRecord:
    registration = register(moving, fixed, _MATCHERS[method])
    return FitRecord.of(registration.matrix.tolist(), method, registration.fit)
