"""Bringing one scan, and the labels that come with it, into a study."""

import hashlib
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meibodesk.errors import FileError
from meibodesk.files import readable_name
from meibodesk.formats.scans.counted_labels import COUNTED_NOTE
from meibodesk.formats.scans.files import Units, has_counted_labels, likely_units, read_labels, read_scan
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.pose import PosedJaw
from meibodesk.jaws.scan import Scan
from meibodesk.layers import Origin, Source
from meibodesk.progress import CaseChanged, Event, Failure, Notice, UnitsUnclear
from meibodesk.study import cases, heads, review, revisions
from meibodesk.study.cases import ScanSize
from meibodesk.study.doubts import add_doubt
from meibodesk.study.folder import Study
from meibodesk.study.removal import removed_cases
from meibodesk.study.terms import Details, Status
from meibodesk.workflows.importing.outlines.storing import (
    UNTOUCHED_STATUSES,
    awaits_review,
    blind_obstacle,
    not_approved,
    would_replace_work,
)
from meibodesk.workflows.importing.removed import notice_on_removed
from meibodesk.workflows.importing.request import Import

RECONSTRUCTION_DOUBT = "This is no scan: it was reconstructed from a picture, and its teeth have the usual forms."


class ImportedScan(NamedTuple):
    """The case that a scan was stored as, and whether the study lacked it before."""

    case_id: int
    is_new: bool


def question_about_units(path: Path, scan: Scan) -> UnitsUnclear | None:
    """Returns the question to put to the user if a scan's size is not that of a jaw in millimetres."""
    likely = likely_units(scan)
    if likely is Units.MILLIMETRES:
        return None
    message = (
        f"{path}: it is {scan.width:.3g} units across, which looks like {likely.name.lower()} for a jaw; "
        f"say which with --units {likely} or --units mm"
    )
    return UnitsUnclear(message, str(path), likely)


def fingerprint_of(scan: Scan) -> str:
    """Returns a hash that is equal for equal vertices, whatever the format of their file."""
    return hashlib.sha256(scan.vertices.astype("<f4").tobytes()).hexdigest()


def import_scan(study: Study, path: Path, request: Import) -> Generator[Event, None, ImportedScan | None]:
    """Stores a scan and its labels. Returns None, storing nothing, if its units are unclear or its case removed."""
    contents = read_scan(path)
    scan = contents.scan
    name = readable_name(path)
    fingerprint = fingerprint_of(scan)
    with study.reading() as db:
        is_known = any(case.name == name and case.scan for case in cases.cases_with_picture(db, fingerprint))
        removed = [case for case in removed_cases(db) if case.name == name and case.fingerprint == fingerprint]
    if removed and not is_known:
        yield notice_on_removed(path, removed[0])
        return None
    if not request.units and not is_known:
        question = question_about_units(path, scan)
        if question:
            yield question
            return None

    units = request.units or Units.MILLIMETRES
    size = ScanSize(len(scan.vertices), len(scan.faces), mm_per_unit=units.millimetres)
    original = study.keep_original(path)
    with study.writing() as db:
        case_id, is_new = cases.add_case(db, name, original, fingerprint, size)
        cases.update_case(db, case_id, Source.IMPORT, **Details(device=request.device).known())
        stored_size = cases.get_case(db, case_id).scan
    assert stored_size is not None
    if request.units and stored_size.mm_per_unit != size.mm_per_unit:
        yield Failure(f"{path}: it is in the study already, in other units; import it under another name")
    for note in contents.notes:
        yield Notice(f"{path}: {note}")
    yield CaseChanged(case_id)

    try:
        labelling = read_labels(path, contents) if request.person.may_edit else None
        if labelling:
            if has_counted_labels(path, contents):
                yield Notice(f"{path}: {COUNTED_NOTE}")
            jaw = PosedJaw.of(scan.scaled(stored_size.mm_per_unit), labelling)
            posed = labelling.posed(jaw.pose if jaw else None)
            yield from _store_labels(study, case_id, posed, path, request)
            yield CaseChanged(case_id)
        elif request.as_shapes:
            upright_without_teeth = Labelling(origin=Origin(Source.IMPORT, name)).posed(np.eye(4))
            yield from _store_labels(study, case_id, upright_without_teeth, path, request)
    except FileError as error:
        yield Failure(str(error))
    return ImportedScan(case_id, is_new)


def _store_labels(study: Study, case_id: int, labelling: Labelling, path: Path, request: Import) -> list[Failure]:
    """Saves labels that differ from the case's, and approves them if the request says so.

    Returns a failure if they would replace a person's work, or approve some. A reconstruction is doubted, and is left
    for a person to approve.
    """
    is_reconstruction = labelling.reconstructed_by is not None
    with study.writing() as db:
        case = cases.get_case(db, case_id)
        assert case.scan is not None
        before = revisions.labelling_at(db, case.current_id)
        vertex_count = case.scan.vertices
        revision_id = case.current_id
        is_new_version = False
        if not before.origin or not np.array_equal(before.labels(vertex_count), labelling.labels(vertex_count)):
            is_new_version = case.status not in UNTOUCHED_STATUSES
            if is_new_version and not request.new_version:
                return [would_replace_work(path, case, "its labels")]
            if cause := blind_obstacle(db, case, request):
                return [Failure(f"{path}: its labels were not imported, as {cause}")]
            revision = revisions.Revision(case_id, case.current_id, request.person.name, Source.IMPORT, "Import labels")
            revisions.append(db, revision, replace(labelling, landmarks=before.landmarks))
            heads.build_on_current(db, case, revision.id, undrawn=False, status=Status.IN_PROGRESS)
            revision_id = revision.id
            add_doubt(db, revision_id, RECONSTRUCTION_DOUBT if is_reconstruction else "")
        if is_reconstruction and request.approve:
            return [Failure(f"{path}: it was not approved, as it is a reconstruction from a picture, and no scan")]
        needs_review = request.approve and (
            is_new_version or awaits_review(case, request) or review.needs_leads_eye(db, case)
        )
        if request.approve and not needs_review:
            review.approve(db, review.ReviewAction(case_id, revision_id, request.person))
    return [Failure(f"{path}: {not_approved(case)}")] if needs_review else []
