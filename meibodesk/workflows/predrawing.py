"""Pre-drawing a study's cases. Each is saved as it is done, so a job that is cut short loses nothing."""

from collections.abc import Iterator

from meibodesk.errors import FileError
from meibodesk.files import write_whole
from meibodesk.formats.evidence_png import encode_evidence
from meibodesk.lids.annotation import Annotation, Layer, Source
from meibodesk.lids.measurements import measure
from meibodesk.progress import CaseChanged, Event, Failure, Finished, Notice, Progress
from meibodesk.study import cases, heads, revisions, runs
from meibodesk.study.cases import Case, Status
from meibodesk.study.folder import Study
from meibodesk.workflows.drawing import Drawer
from meibodesk.workflows.exporting import case_pixels
from meibodesk.workflows.measuring import keep_measures
from meibodesk.workflows.requests import Predraw
from meibodesk.workflows.wording import count_of

_AFTER_ADDING_A_LAYER = {
    Status.NEW: Status.PREDRAWN,
    Status.NO_EYELID: Status.PREDRAWN,
    Status.APPROVED: Status.PARTLY_APPROVED,
}


def predraw(study: Study, request: Predraw) -> Iterator[Event]:
    drawer = Drawer.load(request.device, request.model, runs.current_models(study))
    with study.reading() as db:
        again = runs.untouched_cases(db) if request.redraw else set()
        waiting = [case.id for case in cases.all_cases(db) if case.undrawn or case.id in again]
    start = waiting.index(request.first) if request.first in waiting else 0
    drawn = 0
    for done, case_id in enumerate(waiting[start:] + waiting[:start]):
        yield Progress("Pre-drawing", done, len(waiting))
        try:
            case = _predraw_case(study, drawer, case_id, case_id in again)
        except FileError as error:
            yield Failure(str(error))
            continue
        if case:
            drawn += 1
            yield CaseChanged(case_id)
            if case.status is Status.NO_EYELID:
                yield Notice(f"{case.name}: no eyelid found")
    yield Finished(f"Pre-drew {count_of(drawn, 'case')}." if waiting else "Every case is drawn already.")


def _predraw_case(study: Study, drawer: Drawer, case_id: int, again: bool) -> Case | None:
    with study.reading() as db:
        case = cases.get_case(db, case_id)
        given = Annotation() if again else revisions.annotation_at(db, case.current_id)
    lid = None if case.lid_source is Source.MODEL else case.details.lid
    pixels = case_pixels(study, case)
    drawing = drawer.draw(pixels, lid, given)
    if drawing.annotation == given:
        return None
    if drawing.evidence:
        write_whole(study.cache_path("evidence", f"{case.id}.png"), encode_evidence(drawing.evidence))
    measures = measure(drawing.annotation, pixels)
    with study.writing() as db:
        now = cases.get_case(db, case_id)
        if now.current_id != case.current_id or (again and not runs.untouched_cases(db, case_id)):
            return None  # someone has worked on it meanwhile
        summary = "Add missing layers" if given.layers else "Pre-draw"
        revision = revisions.Revision(case_id, case.current_id, drawer.lids.info.name, Source.MODEL, summary)
        revisions.append(db, revision, drawing.annotation)
        keep_measures(db, dict.fromkeys(Layer, revision.id), measures)
        status = Status.NO_EYELID if drawing.annotation.no_eyelid else _AFTER_ADDING_A_LAYER.get(now.status, now.status)
        heads.build_on_current(db, now, revision.id, bool(drawing.annotation.undrawn), status)
        if not given.layers:
            cases.update_progress(db, case_id, predrawn_id=revision.id, certainty=drawing.certainty)
        if drawing.lid and now.lid_source in (None, Source.MODEL):
            cases.update_case(db, case_id, Source.MODEL, lid=drawing.lid)
        return cases.get_case(db, case_id)
