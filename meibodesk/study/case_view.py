"""All that one person is shown of a case at one moment.

A decision rests on such a view, and is refused if the work in it has changed since. Whatever a blind reader must not
see is left out here, and so reaches no page.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.study import cases, heads, review, revisions, schema
from meibodesk.study.assignments import Assignment, BlindStart, blind_assignments, blind_assignments_of
from meibodesk.study.cases import Case
from meibodesk.study.doubts import open_doubts
from meibodesk.study.grades import grades_of
from meibodesk.study.heads import Head
from meibodesk.study.review import Comment, Review
from meibodesk.study.revisions import Revision
from meibodesk.study.terms import Approvals, Person, Status
from meibodesk.wording import some_of


class OutdatedViewError(MeiboDeskError):
    """A decision was refused, because the case is no longer as the person saw it."""


@dataclass(frozen=True)
class CaseView:
    """A case as one person may see it."""

    case: Case
    blind: Assignment | None  # the person's own blind assignment
    head: Head  # where the person stands
    rivals: list[Head]
    blind_heads: list[Head]  # other people's blind work, which only a lead is shown
    history: dict[str, Revision]  # by id, the oldest first
    approvals: Approvals
    last_review: Review | None
    comments: list[Comment]
    grades: dict[str, int]  # by the name of the person who gave each
    doubts: dict[str, str]  # the open ones, by the id of their revision

    @property
    def versions(self) -> list[Head]:
        """People's versions that the lead has yet to choose between."""
        if self.rivals:
            return [*self.blind_heads, self.head, *self.rivals]
        return self.blind_heads

    def has_same_work(self, other: "CaseView") -> bool:
        """Says whether a decision on either view would be about the same versions, in the same standing."""
        return self._work() == other._work()

    def looks_the_same(self, other: "CaseView") -> bool:
        """Says whether the two views also agree in their details, comments, grades and doubt."""
        return self.has_same_work(other) and self._notes() == other._notes()

    def _work(self) -> tuple[object, ...]:
        case = self.case
        identity = (case.original, case.name, case.is_listed)
        return identity, self.blind, self.head.revision_id, self.rivals, self.blind_heads, self.last_review

    def _notes(self) -> tuple[object, ...]:
        case = self.case
        doubt = self.doubts.get(self.head.revision_id or "", "")
        return case.details, case.excluded, case.framing, case.assignees, self.comments, self.grades, doubt

    def news_since(self, earlier: "CaseView") -> str:
        """Says in a sentence or two what other people have done to the work. It is empty if they have done nothing."""
        name = self.case.name
        if self.has_same_work(earlier):
            return ""
        if self.case.removed_by:
            return f"{self.case.removed_by} has removed {name}."
        if self.blind != earlier.blind:
            return f"You now annotate {name} blind." if self.blind else f"The blind reading of {name} has ended."

        sentences = []
        newest = self.history.get(self.head.revision_id or "")
        has_moved = self.head.revision_id != earlier.head.revision_id
        if has_moved and newest and newest.id not in earlier.history:
            sentences.append(f"{newest.author} has changed {name}, and you now see that version.")
        elif has_moved:
            sentences.append(f"{name} has gone to another of its versions, which you now see.")
        known_heads = [*earlier.rivals, *earlier.blind_heads]
        if new_heads := [head for head in [*self.rivals, *self.blind_heads] if head not in known_heads]:
            sentences.append(also_saved(new_heads, name))
        if self.last_review and self.last_review != earlier.last_review:
            sentences.append(f"{self.last_review.author} has {self.last_review.status} {name}.")
        return " ".join(sentences) or f"The versions of {name} have changed."


def also_saved(others: Sequence[Head], case_name: str) -> str:
    """Tells someone that these other versions have come to stand beside theirs."""
    authors = some_of(sorted({head.author for head in others}))
    return f"{authors} also saved {case_name} meanwhile. All versions are kept; the lab lead chooses under Review."


def read_view(db: Connection, case_id: int, person: Person) -> CaseView:
    """Reads what a person may see of a case now."""
    case = cases.get_case(db, case_id)
    readers = {assignment.person: assignment for assignment in blind_assignments(db, case_id)}
    blind = readers.get(person.name)
    live = heads.heads_in_view(db, case_id)
    head = heads.head_of(live, case, person.name, blind)
    sees_blind_work = person.leads and not blind

    def is_visible(author: str) -> bool:
        if blind:
            return author == person.name
        return sees_blind_work or author not in readers

    history = {revision.id: revision for revision in revisions.history(db, case_id)}
    rivals = heads.rivals_of(head, live, set(readers))
    if readers and not sees_blind_work:
        history = _branches(history, [head, *rivals])
    reviews = [entry for entry in review.reviews_of(db, case_id) if is_visible(entry.author)]
    return CaseView(
        case=_as_read_blind(db, case, blind) if blind else case,
        blind=blind,
        head=head,
        rivals=rivals,
        blind_heads=[other for other in live if other.author in readers] if sees_blind_work else [],
        history=history,
        approvals={} if blind else review.approvals_of(db, case_id),
        last_review=reviews[-1] if reviews else None,
        comments=[comment for comment in review.comments_on(db, case_id) if is_visible(comment.author)],
        grades={author: grade for author, grade in grades_of(db, case_id).items() if is_visible(author)},
        doubts=open_doubts(db, case_id),
    )


def _branches(history: dict[str, Revision], tips: Sequence[Head]) -> dict[str, Revision]:
    """Returns the part of a history that leads to any of these heads' tips."""
    wanted_ids: set[str] = set()
    for head in tips:
        wanted_ids.update(revision.id for revision in revisions.ancestry(history, head.tip_id))
    return {revision_id: revision for revision_id, revision in history.items() if revision_id in wanted_ids}


def cases_as_shown_to(db: Connection, listed: Sequence[Case], person: Person) -> list[Case]:
    """Returns cases as a list shows them. One that the person reads blind tells only of their own work."""
    blind_by_case = blind_assignments_of(db, person.name)
    return [_as_read_blind(db, case, blind_by_case[case.id]) if case.id in blind_by_case else case for case in listed]


def _as_read_blind(db: Connection, case: Case, blind: Assignment) -> Case:
    """Returns a case with the reader's own grade, status and doubt in place of those that come of others' work."""
    own_head = sql.select(schema.heads.c.revision_id).filter_by(case_id=case.id, author=blind.person, live=True)
    revision_id = db.scalar(own_head) or blind.start_of(case)
    own_grade = grades_of(db, case.id).get(blind.person)
    return replace(
        case,
        details=replace(case.details, clinician_grade=own_grade),
        status=_own_status(case, blind, revision_id),
        certainty=case.certainty if blind.blind_start is BlindStart.PREDRAWING else None,
        doubt=open_doubts(db, case.id).get(revision_id or "", ""),
    )


def _own_status(case: Case, blind: Assignment, revision_id: str | None) -> Status:
    """Returns how far a blind reader has come, who is at this revision."""
    if case.status is Status.RETURNED:
        return Status.RETURNED
    if revision_id is None:
        return Status.NEW
    if revision_id == blind.submitted_id:
        return Status.SUBMITTED
    return Status.PREDRAWN if revision_id == blind.start_of(case) else Status.IN_PROGRESS
