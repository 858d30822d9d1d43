"""Revisions: appended and never rewritten. They form a tree for each case."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from typing import Any
from uuid import uuid4

import sqlalchemy as sql
from sqlalchemy import Connection, Row

from meibodesk.formats import annotation_json, labelling_json
from meibodesk.formats.annotation_json import Document, shape_keys
from meibodesk.jaws.labelling import Labelling
from meibodesk.layers import Source
from meibodesk.lids.annotation import Annotation
from meibodesk.study.database import upsert
from meibodesk.study.schema import now, revisions, shapes

Work = Annotation | Labelling


@dataclass(frozen=True)
class Revision:
    """The id is made where the edit is, so that saving the same revision twice does no harm."""

    case_id: int
    parent_id: str | None
    author: str
    source: Source
    summary: str
    active_seconds: float = 0.0
    id: str = field(default_factory=lambda: uuid4().hex)
    made_at: datetime = field(default_factory=now)


_COLUMNS = [revisions.c[part.name] for part in fields(Revision)]


def pack(work: Work) -> tuple[Document, dict[str, str]]:
    return labelling_json.pack(work) if isinstance(work, Labelling) else annotation_json.pack(work)


def append(db: Connection, revision: Revision, work: Work) -> None:
    append_packed(db, revision, *pack(work))


def append_packed(db: Connection, revision: Revision, document: Document, bodies: Mapping[str, str]) -> None:
    stored = set(db.scalars(sql.select(shapes.c.key).where(shapes.c.key.in_(bodies))))
    upsert(db, shapes, [{"key": key, "body": body} for key, body in bodies.items() if key not in stored], replace=False)
    upsert(db, revisions, [asdict(revision) | {"document": document}], replace=False)


def work_at(db: Connection, revision_id: str | None) -> Work:
    if revision_id is None:
        return Annotation()
    document = db.execute(sql.select(revisions.c.document).where(revisions.c.id == revision_id)).scalar_one()
    bodies = db.execute(shapes.select().where(shapes.c.key.in_(shape_keys(document))))
    unpack = labelling_json.unpack if labelling_json.is_labelling(document) else annotation_json.unpack
    return unpack(document, {row.key: row.body for row in bodies})


def annotation_at(db: Connection, revision_id: str | None) -> Annotation:
    work = work_at(db, revision_id)
    assert isinstance(work, Annotation)
    return work


def labelling_at(db: Connection, revision_id: str | None) -> Labelling:
    work = work_at(db, revision_id) if revision_id else Labelling()
    assert isinstance(work, Labelling)
    return work


def history(db: Connection, case_id: int) -> list[Revision]:
    """The oldest first."""
    query = sql.select(*_COLUMNS).where(revisions.c.case_id == case_id).order_by(revisions.c.sequence)
    return [_revision(row) for row in db.execute(query)]


def ancestry(known: Mapping[str, Revision], revision_id: str | None) -> Iterator[Revision]:
    """The revision, its parent, and so on back to the first."""
    while revision_id and revision_id in known:
        yield (revision := known[revision_id])
        revision_id = revision.parent_id


def _revision(row: Row[Any]) -> Revision:
    return replace(Revision(**row._asdict()), source=Source(row.source))
