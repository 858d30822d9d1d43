"""Which cases a person sees in the list, and in what order."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from meibodesk.files import folded, natural_order
from meibodesk.study.cases import Case
from meibodesk.study.terms import Kind, Person, Role, Status

if TYPE_CHECKING:
    from _typeshed import SupportsRichComparison

_Filter = Callable[[Case, Person], bool]

CAME_BACK = "Came back"  # a key of `FILTERS`
TO_DO = (Status.NEW, Status.PREDRAWN, Status.IN_PROGRESS, Status.RETURNED, Status.NO_EYELID, Status.NO_TEETH)


def _is_to_do_for(case: Case, person: Person) -> bool:
    return case.status in TO_DO and (person.name in case.assignees or not case.assignees)


def is_anothers(case: Case, person: Person) -> bool:
    """Says whether this person is an annotator, and the case is assigned to other people."""
    return person.role is Role.ANNOTATOR and bool(case.assignees) and person.name not in case.assignees


def came_back_to(case: Case, person: Person) -> bool:
    """Says whether the lead has sent a case back, and this person is to mend it."""
    return case.status is Status.RETURNED and person.name in case.assignees


def is_ready_to_settle(case: Case, person: Person) -> bool:
    """Says whether a case has versions to settle between, and no blind reader is at work. None of them is told so."""
    if case.is_read_blind:
        return case.status is Status.SUBMITTED and person.name not in case.assignees
    return case.has_other_versions


def waits_for(case: Case, person: Person) -> bool:
    """Returns whether a case is this person's to finish next: to correct or, for a lead, also to review."""
    if case.excluded:
        return False
    if not person.leads:
        return _is_to_do_for(case, person)
    if case.status is Status.RETURNED:  # it is back with its annotator
        return person.name in case.assignees
    if case.is_read_blind and person.name in case.assignees:  # the lead is one of its readers
        return case.status in TO_DO
    return case.status in (Status.SUBMITTED, Status.PARTLY_APPROVED) or _is_to_do_for(case, person)


def _has_status(status: Status) -> _Filter:
    return lambda case, _: case.status is status


def _is_of_kind(kind: Kind) -> _Filter:
    return lambda case, _: case.kind is kind


def _by_certainty(case: Case) -> float:
    """Sorts the model's least sure drawings first, and cases that it has not drawn last."""
    return math.inf if case.certainty is None else case.certainty


def _by_subject_and_visit(case: Case) -> tuple[list[tuple[str, int]], str]:
    subject = case.details.subject or "~"  # a tilde sorts after the Latin letters
    return natural_order(subject), str(case.details.visit_day)


# The list's filters and sort keys, by their titles in the window. The first of each is the default.
FILTERS: dict[str, _Filter] = {
    "All cases": lambda case, _: True,
    "Mine to do": _is_to_do_for,
    "Assigned to me": lambda case, person: person.name in case.assignees,
    CAME_BACK: came_back_to,
    "Unassigned": lambda case, _: not case.assignees,
    "To settle": is_ready_to_settle,
    "Tagged": lambda case, _: bool(case.tags),
    "Doubted": lambda case, _: bool(case.doubt),
    **{f"{kind.capitalize()}s": _is_of_kind(kind) for kind in Kind},
    **{status.capitalize(): _has_status(status) for status in Status},
}
ORDERS: dict[str, Callable[[Case], "SupportsRichComparison"]] = {
    "As imported": lambda _: 0,  # the order that the others start from
    "By name": lambda case: natural_order(case.image),
    "Least sure first": _by_certainty,
    "By subject": _by_subject_and_visit,
    "By status": lambda case: list(Status).index(case.status),
}


@dataclass(frozen=True)
class Queue:
    """The settings of the list of cases: a key of `FILTERS`, a key of `ORDERS`, and the words to search for."""

    filter: str = next(iter(FILTERS))
    order: str = next(iter(ORDERS))
    search: str = ""

    def admits(self, case: Case, person: Person) -> bool:
        """Says whether a case passes the filter, and has every word of the search in its name or its details."""
        if not FILTERS[self.filter](case, person):
            return False
        if not self.search:
            return True
        details = case.details
        about = (details.subject, details.visit_day, details.eye, details.lid, details.device)
        searchable = (case.name, *about, *case.assignees, *(f"#{tag}" for tag in case.tags))
        text = folded(" ".join(str(value) for value in searchable if value))
        return all(word in text for word in folded(self.search).split())

    def arrange(self, cases: Iterable[Case], person: Person) -> list[Case]:
        """Returns the cases that are admitted, in order."""
        admitted = [case for case in cases if self.admits(case, person)]
        return sorted(_page_by_page(admitted), key=ORDERS[self.order])


def _page_by_page(cases: list[Case]) -> list[Case]:
    """Returns the cases in the order of their import, with the further lids of a page straight after its first."""
    by_file: dict[tuple[str, str], list[Case]] = {}
    for case in sorted(cases, key=lambda case: case.id):
        by_file.setdefault((case.original, case.image), []).append(case)
    return [case for lids in by_file.values() for case in lids]
