"""Submitting, approving and returning a case, and the comments pinned to it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.layers import Layer
from meibodesk.lids.annotation import ANATOMY, Annotation
from meibodesk.study import schema
from meibodesk.study.assignments import blind_assignment, blind_assignments
from meibodesk.study.cases import Case, update_progress
from meibodesk.study.database import upsert
from meibodesk.study.heads import live_heads, retire
from meibodesk.study.revisions import annotation_at, work_at
from meibodesk.study.terms import Approval, Approvals, Person, Status


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    text: str
    spot: tuple[float, ...] | None
    resolved: bool
    made_at: datetime


@dataclass(frozen=True)
class Verdict:
    """One person's word on one revision."""

    case_id: int
    revision_id: str | None
    person: Person
    active_seconds: float = 0.0


def submit(db: Connection, verdict: Verdict) -> None:
    if verdict.revision_id is None:
        raise MeiboDeskError("Nothing is drawn yet, so there is nothing to submit.")
    if blind := blind_assignment(db, verdict.case_id, verdict.person.name):
        upsert(db, schema.assignments, [vars(replace(blind, submitted_id=verdict.revision_id))])
    elif not any(head.revision_id != verdict.revision_id for head in live_heads(db, verdict.case_id)):
        update_progress(db, verdict.case_id, current_id=verdict.revision_id)
    waiting = any(other.submitted_id is None for other in blind_assignments(db, verdict.case_id))
    _record(db, verdict, Status.SUBMITTED, shown=Status.IN_PROGRESS if waiting else Status.SUBMITTED)


def send_back(db: Connection, verdict: Verdict) -> None:
    verdict.person.must_lead("return a case")
    db.execute(schema.approvals.delete().filter_by(case_id=verdict.case_id))
    _record(db, verdict, Status.RETURNED)


def approve(db: Connection, verdict: Verdict, layers: Collection[Layer] = (*ANATOMY, Layer.TEETH)) -> None:
    verdict.person.must_lead("approve a case")
    annotation = work_at(db, verdict.revision_id)
    drawn = [layer for layer in layers if layer in annotation.layers]
    if not drawn and annotation.undrawn:
        raise MeiboDeskError("Nothing is drawn yet, so there is nothing to approve.")
    # What is unreadable or ungradable qualifies every layer, so it is approved with any of them.
    signed = {"case_id": verdict.case_id, "revision_id": verdict.revision_id, "author": verdict.person.name}
    upsert(
        db,
        schema.approvals,
        [signed | {"layer": layer, "made_at": schema.now()} for layer in [*drawn, Layer.UNREADABLE]],
    )
    approved = {layer: one.revision_id for layer, one in approvals_of(db, verdict.case_id).items()}
    whole = all(
        layer in approved
        and (approved[layer] == verdict.revision_id or work_at(db, approved[layer]).layers.get(layer) == drawing)
        for layer, drawing in annotation.layers.items()
    )
    settle(db, verdict.case_id, verdict.revision_id, bool(annotation.undrawn))
    _record(db, verdict, Status.APPROVED if whole else Status.PARTLY_APPROVED)


def settle(db: Connection, case_id: int, revision_id: str | None, undrawn: bool) -> None:
    """The lead has chosen among the versions: blind work ends, and the others are set aside."""
    for head in live_heads(db, case_id):
        if head.revision_id != revision_id:
            retire(db, case_id, head.author)
    upsert(db, schema.assignments, [vars(replace(blind, open=False)) for blind in blind_assignments(db, case_id)])
    update_progress(db, case_id, current_id=revision_id, undrawn=undrawn)


def _record(db: Connection, verdict: Verdict, status: Status, shown: Status | None = None) -> None:
    row = {"case_id": verdict.case_id, "revision_id": verdict.revision_id, "active_seconds": verdict.active_seconds}
    db.execute(schema.reviews.insert().values(**row, author=verdict.person.name, status=status))
    update_progress(db, verdict.case_id, status=shown or status)


def all_approvals(db: Connection, case_id: int | None = None) -> dict[int, dict[Layer, Approval]]:
    query = schema.approvals.select() if case_id is None else schema.approvals.select().filter_by(case_id=case_id)
    by_case: dict[int, dict[Layer, Approval]] = defaultdict(dict)
    for row in db.execute(query.order_by("case_id", "layer")):
        by_case[row.case_id][Layer(row.layer)] = Approval(row.revision_id, row.author, row.made_at)
    return dict(by_case)


def approvals_of(db: Connection, case_id: int) -> Approvals:
    return all_approvals(db, case_id).get(case_id, {})


def compose(db: Connection, revision_ids: Mapping[Layer, str]) -> Annotation:
    """Each layer from its own revision."""
    loaded = {revision_id: annotation_at(db, revision_id) for revision_id in set(revision_ids.values())}
    sources = {layer: loaded[revision_id] for layer, revision_id in revision_ids.items()}
    layers = {layer: source.layers[layer] for layer, source in sources.items() if layer in source.layers}
    return Annotation(layers, sources.get(Layer.UNREADABLE, Annotation()).ungradable)


def standing_revisions(case: Case, approvals: Approvals, approved_only: bool = False) -> dict[Layer, str]:
    """What results are taken from: for each layer the approved revision, or else the newest."""
    newest = dict.fromkeys(Layer, case.current_id) if case.current_id and not approved_only else {}
    return newest | {layer: approval.revision_id for layer, approval in approvals.items()}


def add_comment(db: Connection, case_id: int, author: str, text: str, spot: tuple[float, ...] | None) -> None:
    db.execute(schema.comments.insert().values(case_id=case_id, author=author, text=text, spot=spot))


def resolve_comment(db: Connection, comment_id: int, resolved: bool) -> None:
    db.execute(schema.comments.update().filter_by(id=comment_id).values(resolved=resolved))


def comments_on(db: Connection, case_id: int) -> list[Comment]:
    rows = db.execute(schema.comments.select().filter_by(case_id=case_id).order_by("id"))
    return [Comment(r.id, r.author, r.text, r.spot and tuple(r.spot), r.resolved, r.made_at) for r in rows]
