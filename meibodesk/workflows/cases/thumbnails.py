"""Small pictures of cases, kept in the study's cache."""

from contextlib import suppress

import numpy as np

from meibodesk.arrays import Array
from meibodesk.files import write_whole
from meibodesk.formats.pictures.images import as_8_bit, encode
from meibodesk.jaws.views import PLASTER_COLOUR, occlusal_picture, rgb
from meibodesk.lids.exposure import well_exposed
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.geometry.scaling import resize
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.revisions import labelling_at
from meibodesk.workflows.lids.stored import case_pixels
from meibodesk.workflows.scans.stored import case_scan

LONGEST_SIDE_PIXELS = 192


def thumbnail_name(case: Case) -> str:
    """Returns the name of a case's thumbnail. A scan gets another once it is labelled, as its pose is then known."""
    if case.scan:
        return f"{case.fingerprint}.jpg" if case.undrawn else f"{case.fingerprint}-posed.jpg"
    framing = "-".join(map(str, [*case.framing.box, case.quarter_turns]))
    return f"{case.fingerprint}-{framing}.jpg"


def thumbnail(study: Study, case: Case) -> bytes:
    """Returns a case's thumbnail as a JPEG file's content, from the cache if it is there."""
    path = study.cache_path("thumbnails", thumbnail_name(case))
    if path.exists():
        return path.read_bytes()
    pixels = _scan_pixels(study, case) if case.scan else _image_pixels(study, case)
    content = encode(pixels, ".jpg")
    with suppress(OSError):  # a read-only study still shows its thumbnails
        write_whole(path, content, within=study.root)
    return content


def _image_pixels(study: Study, case: Case) -> Array:
    view = well_exposed(case.framing.view(case_pixels(study, case)))
    height, width = (max(1, side * LONGEST_SIDE_PIXELS // max(view.shape)) for side in view.shape)
    return resize(as_8_bit(view), Size(height, width))


def _scan_pixels(study: Study, case: Case) -> Array:
    """Returns a view of the scan's biting surface in the colour of plaster, in the BGR order that `encode` takes."""
    with study.reading() as db:
        pose = labelling_at(db, case.current_id).matrix
    scan = case_scan(study, case)
    vertex_colours = np.broadcast_to(rgb(PLASTER_COLOUR), scan.vertices.shape)
    rgb_pixels = occlusal_picture(scan, pose, vertex_colours, LONGEST_SIDE_PIXELS)
    return rgb_pixels[..., ::-1]
