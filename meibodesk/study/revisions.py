"""Revisions: appended and never rewritten. They form a tree for each case.

A *revision* is all that was drawn on a case at one moment, with its author, its time and the revision that it was made
from. The manual and the window call it a version.

A revision's work is stored *packed*: as a JSON document that names its shapes by key, and a body for each key. Each
shape's body is stored once, however many revisions hold it.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from typing import Any
from uuid import uuid4

import sqlalchemy as sql
from sqlalchemy import Connection, Row

from meibodesk.errors import MeiboDeskError
from meibodesk.formats import annotation_json, labelling_json
from meibodesk.formats.annotation_json import Document, shape_keys
from meibodesk.jaws.labelling import Labelling
from meibodesk.layers import Layer, Origin, Source
from meibodesk.lids.annotation import Annotation
from meibodesk.study.database import in_batches, upsert
from meibodesk.study.schema import now, revisions, shapes

Work = Annotation | Labelling  # what a revision holds, for a lid or for a scan


@dataclass(frozen=True)
class Revision:
    """Who made one version of a case, when, and from which. Its fields are columns of the `revisions` table.

    The id is made where the edit is, and not by the database, so that saving the same revision twice does no harm.
    """

    case_id: int
    parent_id: str | None
    author: str
    source: Source
    summary: str
    active_seconds: float = 0.0
    id: str = field(default_factory=lambda: uuid4().hex)
    made_at: datetime = field(default_factory=now)


_COLUMNS = [revisions.c[revision_field.name] for revision_field in fields(Revision)]


def pack(work: Work) -> tuple[Document, dict[str, str]]:
    """Returns a work's document, and the bodies of its shapes by their keys."""
    if isinstance(work, Labelling):
        return labelling_json.pack(work)
    return annotation_json.pack(work)


def unpack(document: Document, bodies: Mapping[str, str]) -> Work:
    """Returns the work that `pack` was given."""
    if labelling_json.is_labelling(document):
        return labelling_json.unpack(document, bodies)
    return annotation_json.unpack(document, bodies)


def append(db: Connection, revision: Revision, work: Work) -> None:
    """Stores a revision. It does not become the case's current one until a function of `heads` makes it so."""
    document, bodies = pack(work)
    append_packed(db, revision, document, bodies)


def append_packed(db: Connection, revision: Revision, document: Document, bodies: Mapping[str, str]) -> None:
    """Stores a revision whose work `pack` has made ready."""
    key_query = sql.select(shapes.c.key).where(shapes.c.key.in_(bodies))
    stored_keys = set(db.scalars(key_query))
    new_shapes = [{"key": key, "body": body} for key, body in bodies.items() if key not in stored_keys]
    upsert(db, shapes, new_shapes, replace=False)
    upsert(db, revisions, [asdict(revision) | {"document": document}], replace=False)


def work_at(db: Connection, revision_id: str | None) -> Work:
    """Reads the work of a revision. With no revision, it is an empty annotation."""
    if revision_id is None:
        return Annotation()
    return works_at(db, [revision_id])[revision_id]


def works_at(db: Connection, revision_ids: Collection[str]) -> dict[str, Work]:
    """Reads the work of some hundred revisions at most, in two or three queries."""
    rows = db.execute(sql.select(revisions.c.id, revisions.c.document).where(revisions.c.id.in_(revision_ids)))
    documents = {row.id: row.document for row in rows}
    if documents.keys() != set(revision_ids):
        raise MeiboDeskError("The study no longer has this version: it was erased, or an older backup was restored.")
    bodies = {}
    for batch in in_batches({key for document in documents.values() for key in shape_keys(document)}):
        bodies.update({row.key: row.body for row in db.execute(shapes.select().where(shapes.c.key.in_(batch)))})
    return {revision_id: unpack(document, bodies) for revision_id, document in documents.items()}


def annotation_at(db: Connection, revision_id: str | None) -> Annotation:
    """Reads a lid's revision. With no revision, nothing is drawn."""
    work = work_at(db, revision_id)
    assert isinstance(work, Annotation)
    return work


def labelling_at(db: Connection, revision_id: str | None) -> Labelling:
    """Reads a scan's revision. With no revision, nothing is labelled."""
    work = work_at(db, revision_id) if revision_id else Labelling()
    assert isinstance(work, Labelling)
    return work


def layer_origins(db: Connection, revision_ids: Iterable[str], layer: Layer) -> dict[str, Origin]:
    """Returns the origin of a layer in each of these revisions that has it, without reading any outline."""
    origin_of_layer = revisions.c.document[("layers", layer.value, "origin")]
    origins = {}
    for batch in in_batches(revision_ids):
        for revision_id, packed in db.execute(
            sql.select(revisions.c.id, origin_of_layer).where(revisions.c.id.in_(batch))
        ):
            if packed:
                origins[revision_id] = annotation_json.unpack_origin(packed)
    return origins


def history(db: Connection, case_id: int) -> list[Revision]:
    """Returns every revision of a case, on whichever branch, the oldest first."""
    query = sql.select(*_COLUMNS).where(revisions.c.case_id == case_id).order_by(revisions.c.sequence)
    return [_as_revision(row) for row in db.execute(query)]


def ancestry(known: Mapping[str, Revision], revision_id: str | None) -> Iterator[Revision]:
    """Yields a revision, its parent, and so on, for as long as they are among the `known` ones, which are by id."""
    while revision_id and revision_id in known:
        revision = known[revision_id]
        yield revision
        revision_id = revision.parent_id


def _as_revision(row: Row[Any]) -> Revision:
    return replace(Revision(**row._asdict()), source=Source(row.source))
