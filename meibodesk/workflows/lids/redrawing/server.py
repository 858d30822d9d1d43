"""Answering the window's requests to draw a lid again, in a process that stays loaded. This imports torch."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

import shapely

from meibodesk.formats.annotation_json import pack
from meibodesk.formats.model_files import Task
from meibodesk.layers import BY_HAND, Layer
from meibodesk.lids.annotation import Annotation, Tracing
from meibodesk.lids.atrophy.plate import Plate
from meibodesk.lids.geometry.raster import as_outline
from meibodesk.lids.predrawing.hints import Hints
from meibodesk.progress import Finished
from meibodesk.study import runs
from meibodesk.study.cases import get_case
from meibodesk.study.folder import Study
from meibodesk.study.lid_settings import plate_of
from meibodesk.workflows.lids.drawing import LID_TASKS, Drawer, choose_models
from meibodesk.workflows.lids.framed_drawing import begin_in_box, doubt_about
from meibodesk.workflows.lids.redrawing.messages import Redraw, Redrawn
from meibodesk.workflows.lids.stored import case_pixels, keep_evidence


def serve_redraws(folder: Path, requests: Iterable[Redraw]) -> Iterator[Finished | Redrawn]:
    """Loads the study's models, yields `Finished` once they are ready, and then yields the answer to each request."""
    with Study.open(folder) as study:
        _current_drawer(study)
        yield Finished("Ready")
        for request in requests:
            yield _redraw(study, request)


def _redraw(study: Study, request: Redraw) -> Redrawn:
    """Draws one lid. Only the evidence, which is a cache, is stored: the window makes the edit."""
    with study.reading() as db:
        case = get_case(db, request.case_id)
    given = None
    if request.eyelid:
        given = Annotation({Layer.EYELID: Tracing.of(as_outline(shapely.from_wkt(request.eyelid)), BY_HAND)})
    lasso = as_outline(shapely.from_wkt(request.lasso)) if request.lasso else None
    hints = Hints(lasso, request.gland_size, request.quarter_turns)
    finish = begin_in_box(_current_drawer(study), case_pixels(study, case), case.page_box, request.lid, given, hints)
    drawing = finish()
    if drawing.evidence:
        keep_evidence(study, case.id, drawing.evidence)
    document, shapes = pack(drawing.annotation)
    return Redrawn(document, shapes, drawing.lid, doubt_about(drawing))


def _current_drawer(study: Study) -> Drawer:
    """Returns the drawer of the study's trained models, which is loaded again only if they or the plate change."""
    current = runs.current_models(study)
    return _load_drawer(current[Task.LIDS], current[Task.GHOSTS], plate_of(study))


@lru_cache(maxsize=1)
def _load_drawer(lid_model: Path | None, ghost_model: Path | None, plate: Plate) -> Drawer:
    choice = choose_models(LID_TASKS, None, {Task.LIDS: lid_model, Task.GHOSTS: ghost_model, Task.GRADES: None})
    return Drawer.load_choice("auto", choice, plate)
