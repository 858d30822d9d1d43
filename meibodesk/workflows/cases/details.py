"""A person's changes to what is known about a case, which never replace a value that they were not shown."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.layers import Source
from meibodesk.study import cases
from meibodesk.study.assignments import blind_assignment
from meibodesk.study.case_view import OutdatedViewError, cases_as_shown_to
from meibodesk.study.cases import Case, CaseGoneError
from meibodesk.study.grades import give_grade
from meibodesk.study.terms import Person

# The details that people give, in the words of a message.
DETAIL_TITLES = {
    "subject": "subject",
    "visit_day": "visit",
    "eye": "eye",
    "lid": "lid",
    "device": "device",
    "mm_per_pixel": "scale",
    "clinician_grade": "grade by eye",
    "excluded": "reason for exclusion",
}


def change_details(db: Connection, seen: Case, person: Person, **changes: Any) -> None:
    """Changes details of a case that a person was shown as `seen`. The keywords are those of `cases.update_case`.

    Raises `OutdatedViewError` if someone else has meanwhile given one of these details another value.
    """
    (now,) = cases_as_shown_to(db, [require_same_case(db, seen)], person)
    if name := detail_set_meanwhile(seen, now, changes):
        raise OutdatedViewError(
            f"Nothing was changed. Someone has just set the {DETAIL_TITLES[name]} of {now.name} to "
            f"{detail_of(now, name)}."
        )
    if "excluded" in changes and blind_assignment(db, seen.id, person.name):
        raise MeiboDeskError("The other readers would see an exclusion. Mark the image ungradable instead.")
    if "clinician_grade" in changes:
        give_grade(db, seen.id, person.name, changes.pop("clinician_grade"))
    cases.update_case(db, seen.id, Source.PERSON, **changes)


def detail_set_meanwhile(seen: Case, now: Case, changes: Mapping[str, object]) -> str | None:
    """Returns the name of a detail for which `changes` would replace a value that was not `seen`, if there is one."""
    for name in DETAIL_TITLES.keys() & changes.keys():
        is_models_guess = name == "lid" and now.lid_source is Source.MODEL
        if detail_of(now, name) not in (None, detail_of(seen, name), changes[name]) and not is_models_guess:
            return name
    return None


def detail_of(case: Case, name: str) -> object:
    """Returns one of a case's details, or the reason for its exclusion. None is unknown."""
    if name == "excluded":
        return case.excluded or None
    return getattr(case.details, name)


def require_same_case(db: Connection, seen: Case) -> Case:
    """Returns a case as it is now. Raises `CaseGoneError` if, after a restore, its id has come to be another's."""
    now = cases.get_case(db, seen.id)
    if now.original != seen.original:
        raise CaseGoneError(f"{seen.name} is no longer in the study.")
    return now
