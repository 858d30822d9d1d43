"""One edit, undo or redo on its way to the study, and how it is fitted to a study that has changed meanwhile."""

from dataclasses import dataclass, replace
from typing import Self

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.formats.annotation_json import Document
from meibodesk.layers import Source
from meibodesk.lids.geometry.raster import Size
from meibodesk.study import cases, heads, revisions, schema
from meibodesk.study.assignments import BlindStart, blind_assignment
from meibodesk.study.cases import Case, ScanSize
from meibodesk.study.database import RefusedError
from meibodesk.study.doubts import add_doubt
from meibodesk.study.heads import Head
from meibodesk.study.revisions import Revision

KEPT_SUMMARY = "Keep a waiting edit"


@dataclass(frozen=True)
class SavedCase:
    """What a save knows of its case. The id alone is not enough: after a restore, it may be another picture's."""

    name: str
    original: str
    size: Size
    scan: ScanSize | None

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(case.name, case.original, case.size, case.scan)


@dataclass(frozen=True)
class Save:
    """A move of an author's head, to a new revision or, for undo and redo, to an old one.

    A waiting save is stored as JSON under these field names, so they must not change. Those that release 0.1 stored
    end with `packed`, and have no drawing for an undo or a redo.
    """

    case_id: int
    head: Head  # the head after the move
    previous_id: str | None  # the revision that the head leaves
    undrawn: bool  # whether the case still has a layer to be drawn after the move
    revision: Revision | None = None  # the new revision, or None for an undo or a redo
    packed: tuple[Document, dict[str, str]] | None = None  # the drawing after the move, as `revisions.pack` gives it
    doubt: str = ""  # about that drawing
    case: SavedCase | None = None
    blind_start: BlindStart | None = None  # if the author was working blind
    ancestor_ids: tuple[str, ...] = ()  # of the head's revision, its parent first

    @property
    def case_name(self) -> str:
        return self.case.name if self.case else f"case {self.case_id}"


def store(db: Connection, save: Save, *, insists: bool = False) -> list[Head] | None:
    """Stores a save, and returns its rivals. Returns None if it is not wanted any more.

    Raises `RefusedError` if it cannot be told which case the save belongs to. With `insists`, a person has said that
    the save's id is to be believed, where nothing speaks against it.
    """
    case_id = _case_id_now(db, save)
    if case_id is None:
        return None
    stored_ids = {None, *db.scalars(sql.select(schema.revisions.c.id).filter_by(case_id=case_id))}
    if save.revision and save.revision.id in stored_ids:
        return None  # It was stored just before a crash. Moving the head again would undo what has been done since.
    if save.case is None and save.previous_id not in stored_ids and not insists:
        raise RefusedError("the study no longer has the version that it was made from")

    fitted = _fitted(save, case_id, stored_ids)
    if fitted is None:
        return None
    if fitted.revision and fitted.packed:
        revisions.append_packed(db, fitted.revision, *fitted.packed)
        add_doubt(db, fitted.revision.id, fitted.doubt)
    blind = blind_assignment(db, case_id, save.head.author)
    if save.case and blind and blind.blind_start != save.blind_start:
        # It was made before the author's blind reading began, and so must not count as that.
        heads.keep_beside(db, case_id, fitted.head.revision_id, fitted.previous_id)
        return []
    return heads.move_head(db, case_id, fitted.head, fitted.previous_id, fitted.undrawn)


def _case_id_now(db: Connection, save: Save) -> int | None:
    """Returns the id that the save's case has in the study today, or None if it has been erased."""
    query = sql.select(schema.cases.c.id)
    if save.case:
        query = query.filter_by(original=save.case.original, name=save.case.name)
    else:
        query = query.filter_by(id=save.case_id)
    case_id: int | None = db.scalar(query)
    if case_id is None and save.case_id not in cases.erased_ids(db):
        raise RefusedError("the study does not have this case; import its file again")
    return case_id


def _fitted(save: Save, case_id: int, stored_ids: set[str | None]) -> Save | None:
    """Returns a save that names only stored revisions, or None if it leads to a drawing that is lost.

    Revisions are missing after an older backup is restored, or if the file of an earlier save is damaged. A save holds
    the whole drawing, so it can follow on from its nearest ancestor that is there.
    """
    nearest_id = next((ancestor for ancestor in save.ancestor_ids if ancestor in stored_ids), None)
    head = save.head
    revision = save.revision
    if revision is None and head.revision_id not in stored_ids:
        if save.packed is None or head.revision_id is None:
            return None
        revision = Revision(case_id, nearest_id, head.author, Source.PERSON, KEPT_SUMMARY, id=head.revision_id)
    if revision:
        parent_id = revision.parent_id if revision.parent_id in stored_ids else nearest_id
        revision = replace(revision, case_id=case_id, parent_id=parent_id)
    if head.tip_id not in stored_ids:
        head = replace(head, tip_id=head.revision_id)
    previous_id = save.previous_id if save.previous_id in stored_ids else nearest_id
    return replace(save, head=head, revision=revision, previous_id=previous_id)
