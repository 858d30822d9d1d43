"""Submitting, approving and returning a case."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import ANATOMY, Annotation
from meibodesk.lids.atrophy.rule import with_matching_atrophy
from meibodesk.study import schema
from meibodesk.study.assignments import Assignment, assignments_of, blind_assignment, blind_assignments, save_assignment
from meibodesk.study.cases import Case, update_progress
from meibodesk.study.comments import add_comment, pass_pins_to_readers
from meibodesk.study.database import in_batches, upsert
from meibodesk.study.doubts import clear_doubt
from meibodesk.study.grades import adopt_grade
from meibodesk.study.heads import follow_readers, heads_in_view, live_heads, retire
from meibodesk.study.readings import record_reading
from meibodesk.study.revisions import Work, annotation_at, work_at, works_at
from meibodesk.study.terms import Approval, Approvals, Person, Status


@dataclass(frozen=True)
class Review:
    """The record that someone submitted, approved or returned a case."""

    id: int
    case_id: int
    author: str
    status: Status
    made_at: datetime


@dataclass(frozen=True)
class ReviewAction:
    """Who submits, approves or returns which revision, and the active seconds that no edit accounts for.

    `saw_all_versions` is false for an import. Its approval sets nobody's version aside, and ends no blind reading.
    """

    case_id: int
    revision_id: str | None
    person: Person
    active_seconds: float = 0.0
    saw_all_versions: bool = False


def submit(db: Connection, verdict: ReviewAction) -> None:
    """Hands a revision to the lead. A case that is read blind shows as submitted only once every reader has done so."""
    case_id = verdict.case_id
    if verdict.revision_id is None:
        raise MeiboDeskError("Nothing is drawn yet, so there is nothing to submit.")
    if blind := blind_assignment(db, case_id, verdict.person.name):
        record_reading(db, blind, verdict.revision_id)
        save_assignment(db, replace(blind, submitted_id=verdict.revision_id))
    elif all(head.revision_id == verdict.revision_id for head in heads_in_view(db, case_id)):
        update_progress(db, case_id, current_id=verdict.revision_id)
    _record(db, verdict, Status.SUBMITTED)
    clear_doubt(db, verdict.revision_id, verdict.person.name)
    follow_readers(db, case_id)


def send_back(db: Connection, verdict: ReviewAction, reason: str) -> None:
    """Returns a case for more work, and withdraws its approvals. A reason that is not empty becomes a comment.

    Blind readers must each submit again, and get the lead's pinned comments.
    A case that is nobody's becomes that of whoever submitted it last.
    """
    verdict.person.must_lead("return a case")
    case_id = verdict.case_id
    db.execute(schema.approvals.delete().filter_by(case_id=case_id))
    readers = blind_assignments(db, case_id)
    for assignment in readers:
        save_assignment(db, replace(assignment, submitted_id=None))
    is_assigned = any(assignment.open for assignment in assignments_of(db, case_id))
    if not is_assigned and (submitter := _last_submitter(db, case_id)):
        save_assignment(db, Assignment(case_id, submitter, blind_start=None))
    reader_names = [reader.person for reader in readers]
    if readers:
        pass_pins_to_readers(db, case_id, verdict.person.name, reader_names)
    if reason:
        addressees: Sequence[str | None] = reader_names or [None]
        for addressee in addressees:
            add_comment(db, case_id, verdict.person.name, reason, None, addressee)
    _record(db, verdict, Status.RETURNED)


def _last_submitter(db: Connection, case_id: int) -> str | None:
    """Returns the name of the last of the study's people who submitted a case."""
    reviews = schema.reviews.c
    query = sql.select(reviews.author).join(schema.people, schema.people.c.name == reviews.author)
    submissions = query.where(reviews.case_id == case_id, reviews.status == Status.SUBMITTED)
    name: str | None = db.scalar(submissions.order_by(reviews.id.desc()).limit(1))
    return name


def approve(db: Connection, verdict: ReviewAction, layers: Collection[Layer] = (*ANATOMY, Layer.TEETH)) -> None:
    """Approves those of `layers` that a revision has drawn, and settles the case on that revision."""
    verdict.person.must_lead("approve a case")
    work = work_at(db, verdict.revision_id)
    drawn_layers = [layer for layer in layers if layer in work.layers]
    if not drawn_layers and work.undrawn:
        raise MeiboDeskError("Nothing is drawn yet, so there is nothing to approve.")

    upsert(db, schema.approvals, _approval_rows(verdict, drawn_layers))
    status = Status.APPROVED if _is_fully_approved(db, verdict, work) else Status.PARTLY_APPROVED
    if verdict.saw_all_versions:
        settle(db, verdict.case_id, verdict.revision_id, undrawn=bool(work.undrawn))
    _record(db, verdict, status)
    if status is Status.APPROVED:
        clear_doubt(db, verdict.revision_id, verdict.person.name)


def approve_undisputed(db: Connection, layers_by_verdict: Mapping[ReviewAction, Collection[Layer]]) -> None:
    """Does what `approve` does, to many cases in a few statements. Each verdict comes with the layers that are drawn.

    It must be about the case's current revision, with no other version beside that and no blind reading.
    """
    if not layers_by_verdict:
        return
    approvals = []
    for verdict, layers in layers_by_verdict.items():
        verdict.person.must_lead("approve a case")
        approvals += _approval_rows(verdict, layers)
        clear_doubt(db, verdict.revision_id, verdict.person.name)
    upsert(db, schema.approvals, approvals)
    db.execute(schema.reviews.insert(), [_review_row(verdict, Status.APPROVED) for verdict in layers_by_verdict])
    for batch in in_batches(verdict.case_id for verdict in layers_by_verdict):
        db.execute(schema.progress.update().where(schema.progress.c.case_id.in_(batch)).values(status=Status.APPROVED))


def _approval_rows(verdict: ReviewAction, drawn_layers: Collection[Layer]) -> list[dict[str, object]]:
    # What is unreadable or ungradable qualifies every layer, so it is approved with any of them.
    layers = dict.fromkeys([*drawn_layers, Layer.UNREADABLE])
    about = {"case_id": verdict.case_id, "revision_id": verdict.revision_id, "author": verdict.person.name}
    return [{**about, "layer": layer, "made_at": schema.now()} for layer in layers]


def needs_leads_eye(db: Connection, case: Case) -> bool:
    """Says whether approving a case would also decide on work that people have done, which an import must not."""
    if case.status is Status.SUBMITTED or blind_assignments(db, case.id):
        return True
    if case.scan:
        return False
    approval = approvals_of(db, case.id).get(Layer.UNREADABLE)
    approved = annotation_at(db, approval.revision_id if approval else None)
    current = annotation_at(db, case.current_id)
    unreadable = current.layers.get(Layer.UNREADABLE)
    is_imported = unreadable is not None and unreadable.origin.source is Source.IMPORT
    has_new_areas = not is_imported and unreadable != approved.layers.get(Layer.UNREADABLE)
    return has_new_areas or current.ungradable != approved.ungradable


def _is_fully_approved(db: Connection, verdict: ReviewAction, work: Work) -> bool:
    """Says whether each layer of the verdict's `work` is approved, in that revision or unchanged in another."""
    approvals = approvals_of(db, verdict.case_id)
    for layer, content in work.layers.items():
        if layer not in approvals:
            return False
        approved_id = approvals[layer].revision_id
        if approved_id != verdict.revision_id and work_at(db, approved_id).layers.get(layer) != content:
            return False
    return True


def settle(db: Connection, case_id: int, revision_id: str | None, undrawn: bool) -> None:
    """Makes the version that the lead has chosen the current one. The others are set aside, and blind work ends.

    A case with no grade takes that of the blind reader whose version is chosen.
    """
    for head in live_heads(db, case_id):
        if head.revision_id != revision_id:
            retire(db, case_id, head)
        elif blind_assignment(db, case_id, head.author):
            adopt_grade(db, case_id, head.author)
    for assignment in blind_assignments(db, case_id):
        save_assignment(db, replace(assignment, open=False))
    update_progress(db, case_id, current_id=revision_id, undrawn=undrawn)


def _record(db: Connection, verdict: ReviewAction, status: Status) -> None:
    """Adds a verdict to the case's record of reviews, and gives the case its status."""
    db.execute(schema.reviews.insert().values(_review_row(verdict, status)))
    update_progress(db, verdict.case_id, status=status)


def _review_row(verdict: ReviewAction, status: Status) -> dict[str, object]:
    return {
        "case_id": verdict.case_id,
        "revision_id": verdict.revision_id,
        "author": verdict.person.name,
        "status": status,
        "active_seconds": verdict.active_seconds,
    }


def reviews_of(db: Connection, case_id: int | None = None) -> list[Review]:
    """Returns the record of reviews of one case or of the whole study, the oldest first."""
    query = schema.reviews.select().order_by("id")
    if case_id is not None:
        query = query.filter_by(case_id=case_id)
    return [Review(row.id, row.case_id, row.author, Status(row.status), row.made_at) for row in db.execute(query)]


def all_approvals(db: Connection, case_id: int | None = None) -> dict[int, dict[Layer, Approval]]:
    """Returns the approvals by case id and layer, of the whole study or of one case. A case with none is absent."""
    query = schema.approvals.select().order_by("case_id", "layer")
    if case_id is not None:
        query = query.filter_by(case_id=case_id)
    by_case: dict[int, dict[Layer, Approval]] = defaultdict(dict)
    for row in db.execute(query):
        by_case[row.case_id][Layer(row.layer)] = Approval(row.revision_id, row.author, row.made_at)
    return dict(by_case)


def approvals_of(db: Connection, case_id: int) -> Approvals:
    return all_approvals(db, case_id).get(case_id, {})


def compose(db: Connection, revision_ids: Mapping[Layer, str]) -> Annotation:
    """Returns an annotation that takes each layer from its own revision.

    The reason why a lid is ungradable goes with the layer of unreadable areas. The rule's atrophy is that of the
    eyelid and the glands that are taken, which may be older than its own revision's.
    """
    (annotation,) = compose_each(db, [revision_ids])
    return annotation


def compose_each(db: Connection, wanted: Sequence[Mapping[Layer, str]]) -> list[Annotation]:
    """Does what `compose` does for some dozens of lids, in as few queries as for one."""
    works = works_at(db, {revision_id for revision_ids in wanted for revision_id in revision_ids.values()})
    annotations = {revision_id: work for revision_id, work in works.items() if isinstance(work, Annotation)}
    return [_composed(revision_ids, annotations) for revision_ids in wanted]


def _composed(revision_ids: Mapping[Layer, str], by_revision: Mapping[str, Annotation]) -> Annotation:
    sources = {layer: by_revision[revision_id] for layer, revision_id in revision_ids.items()}
    layers = {layer: source.layers[layer] for layer, source in sources.items() if layer in source.layers}
    composed = Annotation(layers, sources.get(Layer.UNREADABLE, Annotation()).ungradable)
    if len(set(revision_ids.values())) > 1 and Layer.ATROPHY in layers:
        return with_matching_atrophy(composed, derived_from=sources[Layer.ATROPHY])
    return composed


def result_revisions(case: Case, approvals: Approvals, approved_only: bool = False) -> dict[Layer, str]:
    """Returns the revision that results take each layer from: the approved one, or else the case's current one."""
    revision_ids = {}
    if case.current_id and not approved_only:
        revision_ids = dict.fromkeys(Layer, case.current_id)
    for layer, approval in approvals.items():
        revision_ids[layer] = approval.revision_id
    return revision_ids


def result_status(case: Case) -> Status:
    """Returns the status of those results. Until versions are settled, what was submitted may not be among them."""
    return Status.IN_PROGRESS if case.is_unsettled and case.status is Status.SUBMITTED else case.status


def result_doubt(case: Case, approvals: Approvals) -> str:
    """Returns the doubt about those results. Approved outlines have none, whatever has been drawn since."""
    layers = {Layer.TEETH} if case.scan else {Layer.EYELID, Layer.GLANDS}
    return "" if approvals.keys() >= layers else case.doubt
