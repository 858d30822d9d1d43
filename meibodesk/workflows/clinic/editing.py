"""What a clinician changes about a visit. Nothing that someone else has just entered is ever replaced unseen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from meibodesk.errors import MeiboDeskError
from meibodesk.study import cases
from meibodesk.study.case_view import OutdatedViewError
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person
from meibodesk.study.visit_records import VisitRecord, store_visit_record, visit_record
from meibodesk.workflows.cases.details import change_details
from meibodesk.workflows.clinic.arriving.pictures import check_visit
from meibodesk.workflows.clinic.visits import Site, Visit
from meibodesk.workflows.lids.deriving import follow_lid

MAX_NOTE_LENGTH = 20_000


def place_lids(study: Study, person: Person, sites_by_case: list[tuple[Case, Site]]) -> None:
    """Says which eye and which lid each of some pictures shows."""
    with study.writing() as db:
        for case, site in sites_by_case:
            change_details(db, case, person, eye=site.eye, lid=site.lid)
            follow_lid(db, case.id)


def enter_value(study: Study, visit: Visit, column: str, value: str, seen: str) -> None:
    """Stores the value of one of the lab's measures, in place of the one that was `seen`. An empty one clears it."""
    subject, day = _key_of(visit)
    if own := [case for case in visit.cases if column in case.details.facts]:
        raise MeiboDeskError(f"{column} comes from a table's row for {own[0].name}. Import that again to change it.")
    with study.writing() as db:
        record = visit_record(db, subject, day)
        _require_unchanged(column, record.facts.get(column, ""), seen)
        facts = {name: text for name, text in {**record.facts, column: value}.items() if text or name != column}
        store_visit_record(db, subject, day, replace(record, facts=facts))


def enter_note(study: Study, visit: Visit, note: str, seen: str) -> None:
    """Stores the clinician's note, in place of the one that was `seen`."""
    if len(note) > MAX_NOTE_LENGTH:
        raise MeiboDeskError(f"A note has at most {MAX_NOTE_LENGTH:,} characters, and this has {len(note):,}.")
    subject, day = _key_of(visit)
    with study.writing() as db:
        record = visit_record(db, subject, day)
        _require_unchanged("the note", record.note, seen)
        store_visit_record(db, subject, day, replace(record, note=note))


def facts_of(visit: Visit, record: VisitRecord) -> Mapping[str, str]:
    """Returns a visit's facts as the tables have them, where what a table gave one of its pictures comes first."""
    facts = dict(record.facts)
    for case in visit.cases:
        facts.update(case.details.facts)
    return facts


def refile_visit(study: Study, person: Person, visit: Visit, moving: Sequence[Case], subject: str, day: date) -> None:
    """Moves some of a visit's pictures to another subject or day. If they are all, its measures and note go too."""
    check_visit(subject, day)
    if visit.has_hidden_lids:
        raise MeiboDeskError("You read a lid of this visit blind, so someone else has to change its subject or date.")
    if not moving:
        raise MeiboDeskError("Tick at least one picture.")
    with study.writing() as db:
        for case in moving:
            change_details(db, case, person, subject=subject, visit_day=day)
        if visit.subject is None or visit.day is None:
            return
        if any(case.details.visit_day == visit.day for case in cases.cases_of_subject(db, visit.subject)):
            return
        moved = visit_record(db, visit.subject, visit.day)
        there = visit_record(db, subject, day)
        if clashes := [name for name, text in moved.facts.items() if there.facts.get(name, text) != text]:
            raise MeiboDeskError(f"That visit has another {clashes[0]} already. Clear one of the two first.")
        note = "\n".join(filter(None, dict.fromkeys([there.note, moved.note])))
        store_visit_record(db, subject, day, VisitRecord({**there.facts, **moved.facts}, note))
        store_visit_record(db, visit.subject, visit.day, VisitRecord())


def _key_of(visit: Visit) -> tuple[str, date]:
    if visit.subject is None or visit.day is None:
        raise MeiboDeskError("Give the visit a subject and a date first.")
    return visit.subject, visit.day


def _require_unchanged(what: str, stored: str, seen: str) -> None:
    if stored != seen:
        raise OutdatedViewError(f"Nothing was saved. Someone has just set {what} to: {stored or 'nothing'}")
