"""Small pictures of cases, bare or with their drawings, kept in the study's cache."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from meibodesk.arrays import Array
from meibodesk.files import write_whole
from meibodesk.formats.pictures.images import as_8_bit, encode
from meibodesk.formats.pictures.overlay_jpeg import encode_overlay
from meibodesk.jaws.views import PALETTE, PLASTER_COLOUR, occlusal_picture, rgb
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.exposure import well_exposed
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.geometry.scaling import resize
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.revisions import annotation_at, labelling_at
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

    def make() -> bytes:
        if case.scan:
            return encode(_scan_pixels(study, case, LONGEST_SIDE_PIXELS, in_colours=False), ".jpg")
        return encode(_image_pixels(study, case), ".jpg")

    return _cached(study, thumbnail_name(case), make)


def drawn_thumbnail_name(case: Case, side_px: int) -> str:
    return f"{case.current_id}-{side_px}-{thumbnail_name(case)}"


def drawn_thumbnail(study: Study, case: Case, side_px: int) -> bytes:
    """Returns a JPEG of a lid with its current outlines, or of a scan with its teeth in colour, about so large."""

    def make() -> bytes:
        if case.scan:
            return encode(_scan_pixels(study, case, side_px, in_colours=True), ".jpg")
        with study.reading() as db:
            annotation = case.framing.annotation_in_view(annotation_at(db, case.current_id))
        # The whole picture is shown, or a lid that was drawn in the wrong place could look right.
        return encode_overlay(case.framing.view(case_pixels(study, case)), annotation, Annotation(), side_px)

    return _cached(study, drawn_thumbnail_name(case, side_px), make)


def _cached(study: Study, name: str, make: Callable[[], bytes]) -> bytes:
    path = study.cache_path("thumbnails", name)
    if path.exists():
        return path.read_bytes()
    content = make()
    with suppress(OSError):  # a read-only study still shows its thumbnails
        write_whole(path, content, within=study.root)
    return content


def _image_pixels(study: Study, case: Case) -> Array:
    view = well_exposed(case.framing.view(case_pixels(study, case)))
    height, width = (max(1, side * LONGEST_SIDE_PIXELS // max(view.shape)) for side in view.shape)
    return resize(as_8_bit(view), Size(height, width))


def _scan_pixels(study: Study, case: Case, width: int, *, in_colours: bool) -> Array:
    """Returns a view of the scan's biting surface, as plaster or by tooth, in the BGR order that `encode` takes."""
    with study.reading() as db:
        labelling = labelling_at(db, case.current_id)
    scan = case_scan(study, case)
    vertex_colours = np.broadcast_to(rgb(PLASTER_COLOUR), scan.vertices.shape)
    if in_colours and labelling.origin:
        vertex_colours = PALETTE[labelling.labels(len(scan.vertices))]
    return occlusal_picture(scan, labelling.matrix, vertex_colours, width)[..., ::-1]
