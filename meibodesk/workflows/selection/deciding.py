"""Approving and returning many cases. Neither is done to a case that is no longer as the lead was shown it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from meibodesk.jaws.checks import check_jaw
from meibodesk.jaws.labelling import Labelling
from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.checks import check_lid
from meibodesk.study import cases, review, revisions
from meibodesk.study.assignments import blind_assignments_of
from meibodesk.study.cases import Case
from meibodesk.study.comments import ids_with_open_comments
from meibodesk.study.folder import Study
from meibodesk.study.review import ReviewAction
from meibodesk.study.revisions import Work
from meibodesk.study.terms import Person, Status
from meibodesk.workflows.lids.editing import gland_width_of
from meibodesk.workflows.selection.outcome import CHANGED, READ_BLIND, LeftAlone, Outcome, act_on

# Few enough that reading them holds up nobody's edit.
CASES_PER_READ = 50

NOT_DRAWN = "not drawn"
TO_SETTLE = "with versions to settle"
APPROVED_ALREADY = "approved already"
LOOKS_WRONG = "in which something looks wrong"
OPEN_COMMENT = "Has an open comment."
NOT_BEGUN = "Is assigned to someone, who has not submitted it."
_UNFINISHED = {Status.IN_PROGRESS: "Is being worked on, and not submitted.", Status.RETURNED: "Was sent back."}


@dataclass(frozen=True)
class Inspection:
    """A case as the lead was shown it, with what stands in the way of approving it.

    An `obstacle` forbids that. The `concerns` are sentences, and can be overruled.
    """

    case: Case
    layers: tuple[Layer, ...] = ()  # those that approving it approves
    obstacle: str = ""
    concerns: tuple[str, ...] = ()


def inspect_cases(study: Study, seen: Sequence[Case]) -> Iterator[Inspection]:
    """Checks each case, as is done before one is approved by itself."""
    with study.reading() as db:
        commented_ids = ids_with_open_comments(db)
    for start in range(0, len(seen), CASES_PER_READ):
        batch = seen[start : start + CASES_PER_READ]
        with study.reading() as db:
            obstacles = _obstacles(db, batch)
            revision_ids = [case.current_id for case in batch if case.current_id and not obstacles[case.id]]
            works = revisions.works_at(db, revision_ids)
            imported_ids = {case.id for case in batch if _is_as_imported(db, case)}
        for case in batch:
            if obstacles[case.id]:
                yield Inspection(case, obstacle=obstacles[case.id])
            else:
                work = works[case.current_id or ""]
                yield _inspect(
                    case, work, has_open_comment=case.id in commented_ids, is_as_imported=case.id in imported_ids
                )


def _is_as_imported(db: Connection, case: Case) -> bool:
    """Says whether a case is in progress only because outlines were imported, and nobody has edited it."""
    if case.status is not Status.IN_PROGRESS or case.assignees:
        return False
    sources = {revision.source for revision in revisions.history(db, case.id)}
    return Source.IMPORT in sources and Source.PERSON not in sources


def _obstacles(db: Connection, seen: Sequence[Case]) -> dict[int, str]:
    now_by_id = {case.id: case for case in cases.some_cases(db, [case.id for case in seen])}
    return {case.id: _obstacle(case, now_by_id.get(case.id)) for case in seen}


def _obstacle(seen: Case, now: Case | None) -> str:
    """Returns why a case cannot be approved with others, or nothing."""
    if now is None:
        return CHANGED
    if now.is_unsettled:
        return TO_SETTLE
    if not _has_same_work(seen, now):
        return CHANGED
    if now.current_id is None:
        return NOT_DRAWN
    return APPROVED_ALREADY if now.status is Status.APPROVED else ""


def _has_same_work(seen: Case, now: Case) -> bool:
    return (now.current_id, now.status, now.is_unsettled) == (seen.current_id, seen.status, seen.is_unsettled)


def _inspect(case: Case, work: Work, *, has_open_comment: bool, is_as_imported: bool) -> Inspection:
    if not work.layers and work.undrawn:
        return Inspection(case, obstacle=NOT_DRAWN)
    if isinstance(work, Labelling):
        faults = check_jaw(work)
    else:
        faults = check_lid(work, case.details.lid, gland_width_of(work, case))
    unfinished = "" if is_as_imported else _UNFINISHED.get(case.status, "")
    concerns = [case.doubt, unfinished, *(fault.text for fault in faults)]
    if case.assignees and case.status is Status.PREDRAWN:
        concerns.append(NOT_BEGUN)
    if has_open_comment:
        concerns.append(OPEN_COMMENT)
    layers = tuple(work.layers)
    if is_as_imported and isinstance(work, Annotation):
        # The lead vouches for the lab's old outlines, and not for what a model or a rule has added to them unseen.
        layers = tuple(layer for layer in layers if work.layers[layer].origin.source not in (Source.MODEL, Source.RULE))
    return Inspection(case, layers=layers or tuple(work.layers), concerns=tuple(filter(None, concerns)))


def approve_cases(study: Study, lead: Person, inspections: Sequence[Inspection], *, overrule: bool) -> Outcome:
    """Approves the inspected cases that have no obstacle. Those with concerns are approved only with `overrule`."""
    lead.must_lead("approve cases")
    by_id = {inspection.case.id: inspection for inspection in inspections}

    def approve(db: Connection, now: list[Case]) -> LeftAlone:
        left_alone = {}
        layers_by_verdict = {}
        for case in now:
            inspection = by_id[case.id]
            if obstacle := inspection.obstacle or _obstacle(inspection.case, case):
                left_alone[case.id] = obstacle
            elif inspection.concerns and not overrule:
                left_alone[case.id] = LOOKS_WRONG
            else:
                layers_by_verdict[ReviewAction(case.id, case.current_id, lead)] = inspection.layers
        review.approve_undisputed(db, layers_by_verdict)
        return left_alone

    return act_on(study, lead, [inspection.case for inspection in inspections], approve, "Approved")


def send_back_cases(study: Study, lead: Person, seen: Sequence[Case], reason: str) -> Outcome:
    """Returns cases for more work. A reason that is not empty becomes a comment on each."""
    lead.must_lead("return cases")
    seen_by_id = {case.id: case for case in seen}

    def send_back(db: Connection, now: list[Case]) -> LeftAlone:
        own_readings = blind_assignments_of(db, lead.name)
        left_alone = {}
        for case in now:
            if case.id in own_readings:
                left_alone[case.id] = READ_BLIND
            elif not _has_same_work(seen_by_id[case.id], case):
                left_alone[case.id] = CHANGED
            else:
                review.send_back(db, ReviewAction(case.id, case.current_id, lead), reason)
        return left_alone

    return act_on(study, lead, seen, send_back, "Sent back")
