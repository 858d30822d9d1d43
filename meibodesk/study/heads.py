"""Where each author stands in a case's tree of revisions, and which revision is the case's current one.

A *head* is one author's pointer to the revision that they have open. An edit moves it to a new revision, and an undo
or a redo to an old one. A *rival* is another head that this author's work does not build on.

People's work leaves the view only when its author undoes it, or a lead who was shown it chooses another version. Work
that would otherwise be left with no head gets a *kept* one, which is a rival to all and which nobody has open.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.layers import Source
from meibodesk.study import revisions, schema
from meibodesk.study.assignments import Assignment, blind_assignments
from meibodesk.study.cases import Case, bring_back, update_progress
from meibodesk.study.database import upsert
from meibodesk.study.terms import Status


@dataclass(frozen=True)
class Head:
    """One author's pointer into a case's revisions. An id of None stands for the case with nothing drawn."""

    author: str
    revision_id: str | None
    tip_id: str | None  # the revision that redoing everything leads to
    kept: bool = False

    def is_open_for(self, author: str) -> bool:
        return self.author == author and not self.kept


def live_heads(db: Connection, case_id: int) -> list[Head]:
    """Returns the heads that nobody has built on or set aside. Several mean that people have worked side by side."""
    open_rows = db.execute(schema.heads.select().filter_by(case_id=case_id, live=True).order_by("author"))
    heads = [Head(row.author, row.revision_id, row.tip_id) for row in open_rows]
    for row in db.execute(schema.kept_heads.select().filter_by(case_id=case_id).order_by("author", "revision_id")):
        heads.append(Head(row.author, row.revision_id, row.revision_id, kept=True))
    return heads


def heads_in_view(db: Connection, case_id: int) -> list[Head]:
    """Returns the live heads, with a kept one for the current revision if it has people's work that they all lack."""
    live = live_heads(db, case_id)
    if not live:
        return []
    current_id = db.scalar(sql.select(schema.progress.c.current_id).filter_by(case_id=case_id))
    kept = _head_to_keep(db, case_id, current_id, live)
    return [*live, kept] if kept else live


def head_of(live: list[Head], case: Case, author: str, blind: Assignment | None) -> Head:
    """Returns where an author takes a case up: at their own live head, their blind start, or the current revision."""
    for head in live:
        if head.is_open_for(author):
            return head
    start_id = blind.start_of(case) if blind else case.current_id
    return Head(author, revision_id=start_id, tip_id=start_id)


def rivals_of(own: Head, live: list[Head], blind_authors: set[str]) -> list[Head]:
    """Returns the other versions that a head does not build on.

    Blind work is never among them, and an author who works blind is shown none.
    """
    if own.author in blind_authors:
        return []
    return [head for head in live if head.revision_id != own.revision_id and head.author not in blind_authors]


def move_head(db: Connection, case_id: int, head: Head, previous_id: str | None, undrawn: bool) -> list[Head]:
    """Records that an author has gone from the revision `previous_id` to `head`, by an edit, an undo or a redo.

    Unless the author works blind, that becomes the case's current revision. `undrawn` says whether a layer is missing.
    Returns the head's rivals.
    """
    blind_authors = _blind_authors(db, case_id)
    live = live_heads(db, case_id)
    progress = db.execute(schema.progress.select().filter_by(case_id=case_id)).one()
    # The author's stored head is not at `previous_id` if they have also worked in another window.
    displaced = {stored.revision_id for stored in live if stored.is_open_for(head.author)}

    row = {"case_id": case_id, "author": head.author, "revision_id": head.revision_id, "tip_id": head.tip_id}
    upsert(db, schema.heads, [{**row, "live": True}])
    bring_back(db, case_id)  # someone else may have dropped the lid from its page while it was open here
    if head.author not in blind_authors:
        displaced.add(progress.current_id)
        for other in live:
            if _is_built_on(other, previous_id, blind_authors) and not other.is_open_for(head.author):
                retire(db, case_id, other)
        status = _status_at(head.revision_id, progress.predrawn_id)
        update_progress(db, case_id, current_id=head.revision_id, undrawn=undrawn, status=status)
    follow_readers(db, case_id)

    for revision_id in displaced - {previous_id, head.revision_id}:
        _keep_if_out_of_view(db, case_id, revision_id)
    return rivals_of(head, live_heads(db, case_id), blind_authors)


def readers_at_work(live: list[Head], readers: Sequence[Assignment]) -> list[str]:
    """Returns the names of the blind readers who have not submitted their work as it stands."""
    at_work = []
    for reader in readers:
        own_ids = [head.revision_id for head in live if head.is_open_for(reader.person)]
        if reader.submitted_id is None or any(own_id != reader.submitted_id for own_id in own_ids):
            at_work.append(reader.person)
    return at_work


def follow_readers(db: Connection, case_id: int) -> None:
    """Gives a case that is read blind its status, which is submitted once no reader is at work."""
    if readers := blind_assignments(db, case_id):
        is_at_work = bool(readers_at_work(live_heads(db, case_id), readers))
        update_progress(db, case_id, status=Status.IN_PROGRESS if is_at_work else Status.SUBMITTED)


def build_on_current(db: Connection, case: Case, revision_id: str, undrawn: bool, status: Status) -> None:
    """Makes a revision by a model or an import the case's current one. These have no head of their own."""
    blind_authors = _blind_authors(db, case.id)
    for head in live_heads(db, case.id):
        if _is_built_on(head, case.current_id, blind_authors):
            retire(db, case.id, head)
    update_progress(db, case.id, current_id=revision_id, undrawn=undrawn, status=status)


def _is_built_on(head: Head, parent_id: str | None, blind_authors: set[str]) -> bool:
    """Says whether work that goes on from `parent_id` takes a head's place. A blind reader's own is never replaced."""
    return head.revision_id == parent_id and (head.kept or head.author not in blind_authors)


def start_afresh(db: Connection, case_id: int, author: str) -> None:
    """Ends an author's head, so that their blind work does not begin from it. Its work stays in view."""
    for head in live_heads(db, case_id):
        if head.is_open_for(author):
            retire(db, case_id, head)
            _keep_if_out_of_view(db, case_id, head.revision_id)


def keep_beside(db: Connection, case_id: int, revision_id: str | None, previous_id: str | None) -> None:
    """Keeps in view a revision that its author has gone to from `previous_id`, and leaves the author's head alone."""
    db.execute(schema.kept_heads.delete().filter_by(case_id=case_id, revision_id=previous_id))
    _keep_if_out_of_view(db, case_id, revision_id)


def retire(db: Connection, case_id: int, head: Head) -> None:
    """Ends a head, so that its author next opens the case's current revision. Its work stays in the history."""
    if head.kept:
        db.execute(schema.kept_heads.delete().filter_by(case_id=case_id, revision_id=head.revision_id))
    else:
        db.execute(schema.heads.update().filter_by(case_id=case_id, author=head.author).values(live=False))


def _keep_if_out_of_view(db: Connection, case_id: int, revision_id: str | None) -> None:
    if kept := _head_to_keep(db, case_id, revision_id, live_heads(db, case_id)):
        upsert(db, schema.kept_heads, [{"case_id": case_id, "revision_id": revision_id, "author": kept.author}])


def _head_to_keep(db: Connection, case_id: int, revision_id: str | None, live: list[Head]) -> Head | None:
    """Returns a kept head for a revision, if it has people's work that none of the `live` heads builds on."""
    if any(head.revision_id == revision_id for head in live):
        return None
    history = {revision.id: revision for revision in revisions.history(db, case_id)}
    in_view: set[str] = set()
    for head in live:
        in_view.update(revision.id for revision in revisions.ancestry(history, head.revision_id))
    for revision in revisions.ancestry(history, revision_id):
        if revision.id not in in_view and revision.source in (Source.PERSON, Source.IMPORT):
            return Head(revision.author, revision_id, revision_id, kept=True)
    return None


def _blind_authors(db: Connection, case_id: int) -> set[str]:
    return {assignment.person for assignment in blind_assignments(db, case_id)}


def _status_at(revision_id: str | None, predrawn_id: str | None) -> Status:
    """Returns a case's status at a revision. Undoing every edit takes it back to pre-drawn, or to not drawn."""
    if revision_id != predrawn_id:
        return Status.IN_PROGRESS
    return Status.NEW if revision_id is None else Status.PREDRAWN
