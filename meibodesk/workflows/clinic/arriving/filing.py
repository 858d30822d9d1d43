"""The job that files a patient's pictures under one visit, and draws them. Importing this imports torch."""

from collections.abc import Iterator, Sequence
from datetime import date

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.progress import CaseChanged, Event, Failure, Finished, Notice, VisitAdded
from meibodesk.study import cases, removal
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person
from meibodesk.wording import count_of, some_of
from meibodesk.workflows.cases.predrawing import predraw
from meibodesk.workflows.clinic.arriving import pictures
from meibodesk.workflows.clinic.arriving.pictures import ArrivedPicture
from meibodesk.workflows.importing.importer import import_files
from meibodesk.workflows.importing.name_patterns import NamePattern, fill_from_names
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import AddVisit, Predraw


def add_visit(study: Study, request: AddVisit, person: Person) -> Iterator[Event]:
    """Adds a visit. A picture that cannot be read, or that belongs to another visit, is named and left out."""
    pattern = _pattern_for(study, request)
    arrived = []
    for found in pictures.read_arrivals(study, request.paths):
        if isinstance(found, ArrivedPicture):
            arrived.append(found)
        else:
            yield found
    day = request.day or pictures.day_of(arrived, pattern) or date.today()
    pictures.check_visit(request.subject, day)
    named = pictures.subjects_in([picture.read_by(pattern) for picture in arrived])
    if len(named) > 1 and request.seen is None:
        raise MeiboDeskError(f"The files' names give several subjects: {some_of(named)}. A visit is of one.")
    if others := [code for code in named if folded(code) != folded(request.subject)]:
        yield Notice(f"The files' names give the subject {some_of(others)}. They are filed under {request.subject}.")

    accepted: list[ArrivedPicture] = []
    for picture in arrived:
        if request.seen is not None and picture.fingerprint not in request.seen:
            yield Failure(f"{picture.path}: left out, as the file has changed since it was shown")
        elif obstacle := picture.obstacle(request.subject, day):
            yield Failure(f"{picture.path}: left out, as {obstacle}")
        else:
            accepted.append(picture)
    if not accepted:
        raise MeiboDeskError("There is no picture to add.")

    paths = [picture.path for picture in accepted]
    importing = Import(paths, person, device=request.camera, subject=request.subject, visit_day=day)
    case_ids: set[int] = set()
    yield from _as_part(import_files(study, importing), case_ids)
    if pattern:
        filling = fill_from_names(study, _read_cases(study, case_ids), pattern.ignoring_date(), dates=None)
        yield from (Notice(event.message) if isinstance(event, Failure) else event for event in filling)
    yield from _as_part(predraw(study, Predraw(request.device, request.model, case_ids=tuple(case_ids))), case_ids)

    added = _read_cases(study, case_ids)
    if not added:
        raise MeiboDeskError("No picture was added.")
    with study.reading() as db:
        subject = removal.find_subject(db, request.subject)
    yield VisitAdded(
        f"Added {count_of(len(added), 'lid')} to {subject}'s visit of {day}.{_unplaced(added)}", subject, day
    )


def _pattern_for(study: Study, request: AddVisit) -> NamePattern | None:
    """Returns the request's pattern, which is then remembered for its camera, or else the one that was remembered."""
    if request.pattern is None:
        with study.reading() as db:
            remembered = pictures.pattern_of(db, request.camera)
        return NamePattern(remembered) if remembered else None
    pattern = NamePattern(request.pattern) if request.pattern else None
    with study.writing() as db:
        pictures.remember_pattern(db, request.camera, request.pattern)
    return pattern


def _as_part(job: Iterator[Event], case_ids: set[int]) -> Iterator[Event]:
    """Yields a job's events without its last, and adds the cases that it changes to `case_ids`."""
    for event in job:
        if isinstance(event, CaseChanged):
            case_ids.add(event.case_id)
        if not isinstance(event, Finished):
            yield event


def _read_cases(study: Study, case_ids: set[int]) -> list[Case]:
    with study.reading() as db:
        return cases.some_cases(db, case_ids)


def _unplaced(added: Sequence[Case]) -> str:
    stems = [case.stem for case in added if case.details.eye is None]
    return f" Say on the Visit page which eye {some_of(stems)} shows." if stems else ""
