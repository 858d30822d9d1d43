"""From a scan to its picture, and from a picture back to a jaw."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from meibodesk.errors import FileError
from meibodesk.files import write_whole
from meibodesk.formats.images import IMAGE_SUFFIXES, encode, read_picture
from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.formats.scans import ply, stl
from meibodesk.formats.scans.files import Units, read_scan
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.photos import MM_PER_PIXEL, WIDTH
from meibodesk.jaws.pose import PosedJaw
from meibodesk.jaws.views import PLASTER, rgb
from meibodesk.progress import Event, Finished, Notice
from meibodesk.workflows.scans.importing import unclear_units

INFERRED = "#56b4e9"
CAUTION = "Its accuracy is known from renders only, and it is not fit for making appliances."


def render_file(path: Path, out: Path, sketch: bool, units: Units | None) -> Iterator[Event]:
    from meibodesk.jaws.rendering import render  # imports Open3D

    _must_be_new(out, IMAGE_SUFFIXES)
    scan = read_scan(path).scan
    if scan.is_cloud:
        raise FileError(path, "it is a point cloud, and only a mesh can be rendered")
    if not units and (question := unclear_units(path, scan)):
        yield question
    elif jaw := PosedJaw.of(scan.scaled((units or Units.MILLIMETRES).millimetres), Labelling()):
        write_whole(out, encode(render(jaw.scan, sketch), out.suffix))
        yield Finished(f"Wrote {out}.")
    else:
        raise FileError(path, "no arch of cusps was found, so it has no front")


def reconstruct_file(
    path: Path, out: Path, mesh: Path | None, folder: Path | None, device: str, width: float | None
) -> Iterator[Event]:
    from meibodesk.models.cast_model import CastModel  # imports torch
    from meibodesk.models.devices import choose_device

    _must_be_new(out, {".ply"})
    if mesh:
        _must_be_new(mesh, {".stl"})
    pixels = read_picture(path).pixels
    folder = folder or shipped_model(Task.CAST)
    assert folder is not None
    found = CastModel.load(folder, choose_device(device)).reconstruct(pixels)
    if not found or found.doubtful:
        raise FileError(path, "it does not look like an upper jaw seen from the front, so nothing was reconstructed")
    assumed = MM_PER_PIXEL * WIDTH / pixels.shape[1] / found.units_per_pixel
    fused = found.fused.scaled(width / np.ptp(found.fused.cloud.vertices[:, 2]) if width else assumed)
    colours = np.where(fused.measured[:, None], rgb(PLASTER), rgb(INFERRED))
    write_whole(out, ply.encode(fused.cloud, colours, np.zeros(len(colours), np.uint8)))
    if mesh:
        write_whole(mesh, stl.encode(fused.mesh))
    if not width:
        yield Notice(f"{path}: the scale is assumed to be that of `render`; give --width-mm for a photo")
    yield Finished(f"Wrote {out}. The {1 - fused.measured.mean():.0%} in blue is inferred, not seen. {CAUTION}")


def _must_be_new(path: Path, suffixes: frozenset[str] | set[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise FileError(path, f"the name must end in {' or '.join(sorted(suffixes))}")
    if path.exists():
        raise FileError(path, "this file exists; choose another name")
