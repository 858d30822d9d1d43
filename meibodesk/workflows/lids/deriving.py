"""Deriving the atrophy of a study's lids afresh, by today's rule and the study's setting."""

from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import Connection

from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.atrophy.plate import Plate, plate_of_rule
from meibodesk.lids.atrophy.rule import derive_atrophy, follows_rule
from meibodesk.lids.terms import Lid
from meibodesk.progress import CaseChanged, Event, Finished, Progress
from meibodesk.study import cases, review, revisions
from meibodesk.study.assignments import blind_assignments
from meibodesk.study.cases import Case
from meibodesk.study.doubts import add_doubt
from meibodesk.study.folder import Study
from meibodesk.study.lid_settings import plate_of, read_plate
from meibodesk.study.revisions import Revision
from meibodesk.study.terms import Kind, Status
from meibodesk.wording import count_of
from meibodesk.workflows.cases.model_revisions import save_model_revision
from meibodesk.workflows.jobs.requests import DeriveAtrophy


def derive_afresh(study: Study, request: DeriveAtrophy) -> Iterator[Event]:
    """Gives a new version to each lid whose atrophy is missing, or that a rule drew in another way.

    Atrophy that a person drew, imported or approved is left alone, and so is a lid in review or in blind work.
    """
    request.person.must_lead("derive atrophy afresh")
    plate = plate_of(study)
    with study.reading() as db:
        case_ids = [case.id for case in cases.all_cases(db, Kind.IMAGE)]

    derived_count = 0
    kept_count = 0
    for done, case_id in enumerate(case_ids):
        yield Progress("Deriving atrophy", done, len(case_ids))
        # One transaction for each lid, so that nobody's edit can come between reading it and saving it.
        with study.writing() as db:
            case = cases.get_case(db, case_id)
            annotation = revisions.annotation_at(db, case.current_id)
            if not _is_outdated(annotation, case.details.lid, plate):
                continue
            if _is_spoken_for(db, case):
                kept_count += 1
                continue
            _derive_and_save(db, case, annotation, plate)
        derived_count += 1
        yield CaseChanged(case_id)

    summary = f"Derived the atrophy of {count_of(derived_count, 'lid')} afresh."
    if kept_count:
        summary += f" Left as they were, being approved, in review or in blind work: {kept_count:,}."
    yield Finished(summary)


def describe_case(db: Connection, case: Case, changes: Mapping[str, Any]) -> None:
    """Sets details that a table or a name gives. If the case becomes the other lid, the rule's atrophy follows."""
    cases.update_case(db, case.id, Source.IMPORT, **changes)
    if changes.get("lid", case.details.lid) is not case.details.lid and not case.scan:
        follow_lid(db, case.id)


def follow_lid(db: Connection, case_id: int) -> None:
    """Derives the rule's atrophy again for a case that has become the other lid, unless that is in people's hands."""
    updated = cases.get_case(db, case_id)
    annotation = revisions.annotation_at(db, updated.current_id)
    plate = read_plate(db)
    is_outdated = Layer.ATROPHY in annotation.layers and _is_outdated(annotation, updated.details.lid, plate)
    if is_outdated and not _is_spoken_for(db, updated):
        _derive_and_save(db, updated, annotation, plate)


def _is_outdated(annotation: Annotation, lid: Lid | None, plate: Plate) -> bool:
    """Tells whether the rule could draw a lid's atrophy, and has not drawn it for this lid with this setting."""
    can_derive = lid is not None and bool(annotation.eyelid) and Layer.GLANDS in annotation.layers
    if not can_derive or not follows_rule(annotation):
        return False
    return plate_of_rule(annotation) is not plate or annotation.layers[Layer.ATROPHY].lid is not lid


def _is_spoken_for(db: Connection, case: Case) -> bool:
    is_approved = Layer.ATROPHY in review.approvals_of(db, case.id)
    return is_approved or case.status is Status.SUBMITTED or bool(blind_assignments(db, case.id))


def _derive_and_save(db: Connection, case: Case, annotation: Annotation, plate: Plate) -> None:
    """Stores the lid as the rule's revision. One that nobody has touched still counts as untouched."""
    assert case.details.lid is not None
    revision = Revision(case.id, case.current_id, "The atrophy rule", Source.RULE, "Derive atrophy afresh")
    save_model_revision(db, case, revision, derive_atrophy(annotation, case.details.lid, plate), status=None)
    add_doubt(db, revision.id, case.doubt)
    if case.current_id == case.predrawn_id:
        cases.update_progress(db, case.id, predrawn_id=revision.id)
