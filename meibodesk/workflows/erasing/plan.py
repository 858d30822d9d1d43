"""What an erasure will destroy, to be shown before it is carried out."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.files import folded
from meibodesk.study import removal, schema
from meibodesk.study.cases import Case
from meibodesk.wording import count_of, some_of


@dataclass(frozen=True)
class Erasure:
    """The cases to destroy, and the subject if it is a whole one.

    `originals` are the stored files that only these cases use. `sharing` are other cases with one of their pictures.
    """

    subject: str | None
    cases: list[Case]
    originals: set[str]
    sharing: list[Case]

    @cached_property
    def case_ids(self) -> set[int]:
        return {case.id for case in self.cases}

    def is_subject(self, code: str | None) -> bool:
        return self.subject is not None and code is not None and folded(code) == folded(self.subject)

    def summary(self) -> str:
        """Returns words such as "the subject S1, with 2 cases (a.png and b.png)"."""
        names = [case.name for case in self.cases if not case.dropped]
        cases = f"{count_of(len(names), 'case')} ({some_of(names)})" if names else "no cases"
        return f"the subject {self.subject}, with {cases}" if self.subject else cases

    def sharing_warning(self) -> str:
        """Says which cases keep a picture in the study. It is empty if none does."""
        if not self.sharing:
            return ""
        names = [f"{case.stem} of subject {case.details.subject or 'unknown'}" for case in self.sharing]
        return f"A picture or scan stays in the study, for {some_of(names)}. To be rid of it, erase that too."


def plan_erasure(db: Connection, subject: str | None, case_ids: Collection[int] = ()) -> Erasure:
    """Returns the erasure of a subject or, with none, of these cases.

    A subject takes along the cases that have one of their pictures and no subject. Any erasure takes along the dropped
    lids of its pages, which nobody could find.
    """
    every_case = removal.every_case(db)
    originals_by_case = _originals_by_case(db, every_case)
    if subject is not None:
        subject = removal.find_subject(db, subject)
        case_ids = [case.id for case in every_case if case.details.subject == subject]
    case_ids = set(case_ids)
    erased = [case for case in every_case if case.id in case_ids]

    def marks_of(case: Case) -> set[str]:
        return {case.fingerprint, *originals_by_case[case.id]}

    erased_marks = {mark for case in erased for mark in marks_of(case)}
    others = [case for case in every_case if case.id not in case_ids and marks_of(case) & erased_marks]
    if subject is not None:
        erased += [case for case in others if case.details.subject is None]
        others = [case for case in others if case.details.subject is not None]
    still_shown = {case.original for case in others if not case.dropped}
    erased += [case for case in others if case.dropped and case.original not in still_shown]

    erased_ids = {case.id for case in erased}
    originals = {original for case in erased for original in originals_by_case[case.id]}
    for case in every_case:
        if case.id not in erased_ids:
            originals -= originals_by_case[case.id]
    return Erasure(subject, erased, originals, sharing=[case for case in others if not case.dropped])


def _originals_by_case(db: Connection, cases: list[Case]) -> dict[int, set[str]]:
    """Returns each case's own stored file, with the photos and sketches that are kept with it."""
    originals = {case.id: {case.original} for case in cases}
    pictures = schema.cast_pictures.c
    for case_id, original in db.execute(sql.select(pictures.case_id, pictures.original)):
        originals[case_id].add(original)
    return originals
