"""Pre-drawing a study's cases. Each is saved as it is done, so a job that is cut short loses nothing."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from meibodesk.errors import FileError
from meibodesk.formats.model_files import Task
from meibodesk.jaws.doubts import doubt_on_jaw
from meibodesk.layers import Source
from meibodesk.models.teeth.model import TeethModel
from meibodesk.progress import CaseChanged, Event, Failure, Finished, Notice, Progress
from meibodesk.study import cases, revisions, runs
from meibodesk.study.cases import Case
from meibodesk.study.cast_pictures import reconstructed_from
from meibodesk.study.doubts import add_doubt
from meibodesk.study.folder import Study
from meibodesk.study.lid_settings import plate_of
from meibodesk.study.revisions import Revision
from meibodesk.study.terms import Status
from meibodesk.wording import count_of
from meibodesk.workflows.cases.model_revisions import is_unchanged, save_model_revision
from meibodesk.workflows.jobs.requests import Predraw
from meibodesk.workflows.lids.drawing import LID_TASKS, Drawer, choose_models
from meibodesk.workflows.lids.predrawing import begin_picture
from meibodesk.workflows.lids.prefetch import prefetch
from meibodesk.workflows.plugins.pre_drawer_choice import pre_drawer_of
from meibodesk.workflows.plugins.registry import PluginError
from meibodesk.workflows.scans.labelling import load_teeth_model
from meibodesk.workflows.scans.stored import case_scan

# A call that finishes one case and stores it. It returns a `CaseChanged` for each case that it stored, and any notices.
_Finisher = Callable[[], list[Event]]


def predraw(study: Study, request: Predraw) -> Iterator[Event]:
    """Draws the missing layers of the study's lids, and labels its unlabelled scans."""
    usual_pre_drawer, missing_plugin_notice = pre_drawer_of(study)
    choice = choose_models([*LID_TASKS, Task.TEETH], request.model, runs.current_models(study), usual_pre_drawer)
    drawer = Drawer.load_choice(request.device, choice, plate_of(study))
    if missing_plugin_notice and not request.model:
        yield Notice(missing_plugin_notice)

    with study.reading() as db:
        redrawn_ids = runs.untouched_cases(db, kind=request.kind) if request.redraw else set()
        candidates = cases.all_cases(db) if request.case_ids is None else cases.some_cases(db, request.case_ids)
        waiting = [case for case in candidates if case.undrawn or case.id in redrawn_ids]
    waiting = _starting_at(request.first, waiting)
    teeth_model = None
    if any(case.scan for case in waiting):
        teeth_model = load_teeth_model(request.device, choice.folders[Task.TEETH])

    def begin(listed: Case) -> _Finisher:
        with study.reading() as db:
            case = cases.get_case(db, listed.id)  # someone may have worked on it since the list was made
        redraw = case.id in redrawn_ids
        if teeth_model and case.scan:
            return partial(_label_scan, study, teeth_model, case, redraw=redraw)
        return begin_picture(study, drawer, case, redraw=redraw)

    drawn_count = 0
    with closing(prefetch(begin, waiting, drawer.lids.device)) as finishers:
        for done, (listed, finish) in enumerate(zip(waiting, finishers, strict=True)):
            yield Progress("Pre-drawing", done, len(waiting))
            try:
                events = finish()
            except FileError as error:
                yield Failure(str(error))
                continue
            except PluginError as error:
                yield Failure(f"{listed.name}: {error}")
                continue
            drawn_count += sum(isinstance(event, CaseChanged) for event in events)
            yield from events
    yield Finished(f"Pre-drew {count_of(drawn_count, 'case')}." if waiting else "Every case is drawn already.")


def _starting_at(case_id: int | None, waiting: list[Case]) -> list[Case]:
    """Returns the cases from this one onward, and then those before it."""
    for index, case in enumerate(waiting):
        if case.id == case_id:
            return waiting[index:] + waiting[:index]
    return waiting


def _label_scan(study: Study, model: TeethModel, case: Case, *, redraw: bool) -> list[Event]:
    """Labels a scan's teeth and saves them, unless someone has worked on it meanwhile."""
    with study.reading() as db:
        given = revisions.labelling_at(db, None if redraw else case.current_id)
        source = reconstructed_from(db, case.id) if redraw else None
    # A reconstruction's own labels are exact, and a model's could only put a tooth into one of its gaps.
    has_own_labels = source and source.making and source.making.findings
    if not given.undrawn or has_own_labels:
        return []
    scan = case_scan(study, case)
    labelling = model.label(scan, given)
    doubt = doubt_on_jaw(scan, labelling)
    revision = Revision(case.id, case.current_id, model.info.name, Source.MODEL, "Pre-label")
    status = None if labelling.teeth else Status.NO_TEETH
    with study.writing() as db:
        if not is_unchanged(db, case, redraw=redraw):
            return []
        save_model_revision(db, cases.get_case(db, case.id), revision, labelling, status)
        cases.update_progress(db, case.id, predrawn_id=revision.id, certainty=labelling.certainty)
        add_doubt(db, revision.id, doubt)
    if status is Status.NO_TEETH:
        return [CaseChanged(case.id), Notice(f"{case.name}: {status}")]
    return [CaseChanged(case.id)]
