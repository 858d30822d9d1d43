"""All that one person is shown of a case at one moment.

A decision rests on such a view, and is refused if the work in it has changed since. Whatever a blind reader must not
see is left out here, and so reaches no page.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.study import cases, heads, review, revisions, schema
from meibodesk.study.assignments import Assignment, BlindStart, blind_assignments, blind_assignments_of
from meibodesk.study.cases import Case
from meibodesk.study.comments import Comment, comments_on
from meibodesk.study.database import in_batches
from meibodesk.study.doubts import open_doubts, open_doubts_about
from meibodesk.study.grades import grades_of
from meibodesk.study.heads import Head
from meibodesk.study.review import Review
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
    unsubmitted_readers: list[str]  # those of them who have yet to submit what they have
    history: dict[str, Revision]  # by id, the oldest first
    approvals: Approvals
    last_review: Review | None
    comments: list[Comment]
    grades: dict[str, int]  # by the name of the person who gave each
    doubts: dict[str, str]  # the open ones, by the id of their revision

    @property
    def versions(self) -> list[Head]:
        """People's versions that the lead has yet to choose between."""
        if self._is_at_a_version():
            return [*self.blind_heads, self.head, *self.rivals]
        return [*self.blind_heads, *self.rivals]

    def _is_at_a_version(self) -> bool:
        """Says whether the drawing that the person has open is itself one of those to choose between."""
        if not self.rivals:
            revision = self.history.get(self.head.revision_id or "")
            return bool(self.blind_heads) and revision is not None and revision.author == self.head.author
        is_untouched = self.head.revision_id in (None, self.case.predrawn_id)
        return not is_untouched or len(self.rivals) == 1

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
        return case.details, case.excluded, case.framing, case.assignees, case.tags, self.comments, self.grades, doubt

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
    other_readers = list(readers.values()) if sees_blind_work else []
    return CaseView(
        case=_as_read_blind(db, [case], {case_id: blind})[0] if blind else case,
        blind=blind,
        head=head,
        rivals=rivals,
        blind_heads=_blind_heads(live, other_readers),
        unsubmitted_readers=heads.readers_at_work(live, other_readers),
        history=history,
        approvals={} if blind else review.approvals_of(db, case_id),
        last_review=reviews[-1] if reviews else None,
        comments=_visible_comments(comments_on(db, case_id), is_visible, set(readers)),
        grades={author: grade for author, grade in grades_of(db, case_id).items() if is_visible(author)},
        doubts=open_doubts(db, case_id),
    )


def _blind_heads(live: list[Head], readers: list[Assignment]) -> list[Head]:
    """Returns these readers' work. One who has submitted the pre-drawing as it was has no head of their own."""
    names = {reader.person for reader in readers}
    found = [head for head in live if head.author in names]
    for reader in readers:
        if reader.submitted_id and not any(head.is_open_for(reader.person) for head in found):
            found.append(Head(reader.person, reader.submitted_id, reader.submitted_id))
    return sorted(found, key=lambda head: head.author)


def _visible_comments(comments: list[Comment], is_visible: Callable[[str], bool], readers: set[str]) -> list[Comment]:
    """Leaves out hidden people's comments. Under one that is shown, only other blind readers' replies are hidden."""
    shown = []
    for comment in comments:
        if is_visible(comment.for_reader or comment.author):
            replies = [reply for reply in comment.replies if is_visible(reply.author) or reply.author not in readers]
            shown.append(replace(comment, replies=tuple(replies)))
    return shown


def _branches(history: dict[str, Revision], tips: Sequence[Head]) -> dict[str, Revision]:
    """Returns the part of a history that leads to any of these heads' tips."""
    wanted_ids: set[str] = set()
    for head in tips:
        wanted_ids.update(revision.id for revision in revisions.ancestry(history, head.tip_id))
    return {revision_id: revision for revision_id, revision in history.items() if revision_id in wanted_ids}


def cases_as_shown_to(db: Connection, listed: Sequence[Case], person: Person) -> list[Case]:
    """Returns cases as a list shows them. One that the person reads blind tells only of their own work."""
    return _as_read_blind(db, listed, blind_assignments_of(db, person.name))


def _as_read_blind(db: Connection, listed: Sequence[Case], blind_by_case: Mapping[int, Assignment]) -> list[Case]:
    """Gives the cases that one person reads blind that reader's own revision, grade, status and doubt."""
    read = [case for case in listed if case.id in blind_by_case]
    masked = {}
    for batch in in_batches(read):
        ids = [case.id for case in batch]
        reader = blind_by_case[ids[0]].person
        own_heads = _by_case(db, schema.heads.c.revision_id, ids, author=reader, live=True)
        own_grades = _by_case(db, schema.grades.c.grade, ids, person=reader)
        returned_ids = _returned_since_submitting(db, ids, reader)
        revision_ids = {case.id: own_heads.get(case.id) or blind_by_case[case.id].start_of(case) for case in batch}
        doubts = open_doubts_about(db, revision_ids.values())
        for case in batch:
            blind = blind_by_case[case.id]
            revision_id = revision_ids[case.id]
            masked[case.id] = replace(
                case,
                current_id=revision_id,
                details=replace(case.details, clinician_grade=own_grades.get(case.id)),
                status=Status.RETURNED if case.id in returned_ids else _own_status(case, blind, revision_id),
                certainty=case.certainty if blind.blind_start is BlindStart.PREDRAWING else None,
                doubt=doubts.get(revision_id or "", ""),
                tags=(),
                has_other_versions=False,
            )
    return [masked.get(case.id, case) for case in listed]


def _by_case(db: Connection, column: sql.Column[Any], case_ids: list[int], **equal: object) -> dict[int, Any]:
    """Returns a column's values by case id, from the rows whose other columns are `equal` to the keywords."""
    case_id = column.table.c.case_id
    query = sql.select(case_id, column).filter_by(**equal).where(case_id.in_(case_ids))
    return {row.case_id: row[1] for row in db.execute(query)}


def _returned_since_submitting(db: Connection, case_ids: list[int], reader: str) -> set[int]:
    """Returns the ids of the cases that have been sent back since this person last submitted them."""
    reviews = schema.reviews.c
    query = sql.select(reviews.case_id, reviews.author, reviews.status).where(reviews.case_id.in_(case_ids))
    submitted_ids = set()
    returned_ids = set()
    for case_id, author, status in db.execute(query.order_by(reviews.id)):
        if status == Status.SUBMITTED and author == reader:
            submitted_ids.add(case_id)
            returned_ids.discard(case_id)
        elif status == Status.RETURNED and case_id in submitted_ids:
            returned_ids.add(case_id)
    return returned_ids


def _own_status(case: Case, blind: Assignment, revision_id: str | None) -> Status:
    """Returns how far a blind reader has come, who is at this revision."""
    if revision_id is None:
        return Status.NEW
    if revision_id == blind.submitted_id:
        return Status.SUBMITTED
    return Status.PREDRAWN if revision_id == blind.start_of(case) else Status.IN_PROGRESS
