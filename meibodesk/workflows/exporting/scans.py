"""Exporting a study's labelled scans."""

from collections.abc import Generator, Iterator
from pathlib import Path

from meibodesk.errors import FileError
from meibodesk.formats.result_folder import ResultFolder
from meibodesk.formats.scans import stl
from meibodesk.formats.tables.spreadsheets import Value
from meibodesk.jaws.labelling import REMOVED
from meibodesk.progress import Event, Failure, Finished, Notice, Progress
from meibodesk.study.cases import Case
from meibodesk.study.cast_pictures import reconstructed_from
from meibodesk.study.folder import Study
from meibodesk.study.terms import Approvals, Kind, Status
from meibodesk.wording import count_of
from meibodesk.workflows.exporting.choosing import cases_to_export
from meibodesk.workflows.exporting.requests import ExportScans
from meibodesk.workflows.exporting.scan_folder import (
    RECONSTRUCTED_FILE,
    add_rows,
    open_scan_folder,
    scan_files,
    tooth_files,
)
from meibodesk.workflows.scans.classes import is_predicted_column
from meibodesk.workflows.scans.reconstructions import describe_reconstruction
from meibodesk.workflows.scans.stored import original_scan, result_labelling


def export_scans(study: Study, request: ExportScans) -> Iterator[Event]:
    """Writes each scan with its approved labels, or else its newest."""
    chosen = cases_to_export(study, Kind.SCAN, approved_only=request.approved_only)
    written = 0
    with open_scan_folder(request.out) as folder:
        for done, (case, approvals) in enumerate(chosen):
            yield Progress("Exporting", done, len(chosen))
            if (yield from _export_case(study, case, approvals, folder)):
                written += 1
    yield Finished(f"Exported {count_of(written, 'scan')} to {request.out}.")


def _export_case(study: Study, case: Case, approvals: Approvals, folder: ResultFolder) -> Generator[Event, None, bool]:
    """Writes one scan. Returns false, having said why, if it is not labelled or cannot be read."""
    assert case.scan is not None
    mm_per_unit = case.scan.mm_per_unit
    with study.reading() as db:
        labelling = result_labelling(db, case, approvals)
        source_picture = reconstructed_from(db, case.id)
    if labelling.origin is None:
        yield Notice(f"{case.name}: left out, as it is not labelled yet")
        return False
    try:
        scan = labelling.apply_sculpting(original_scan(study, case), mm_per_unit)
    except FileError as error:
        yield Failure(str(error))
        return False

    files = scan_files(scan, labelling, mm_per_unit) | tooth_files(scan, labelling)
    if source_picture and not scan.is_cloud:
        kept = labelling.labels(len(scan.vertices)) != REMOVED
        files[RECONSTRUCTED_FILE] = stl.encode(scan.part(kept))
    stem = folder.write(case.stem, f"{Path(case.original).stem} {case.name}", files)

    about: dict[str, Value] = {
        "scan": case.name,
        "stem": stem,
        "status": Status.APPROVED if approvals else case.status,
        "subject": case.details.subject,
        "visit": case.details.visit_day,
        "note": describe_reconstruction(source_picture) if source_picture else None,
        "model_classes": _predicted_classes(case),
    }
    add_rows(folder, about, scan.scaled(mm_per_unit), labelling)
    return True


def _predicted_classes(case: Case) -> str:
    """Returns the answers that classifiers have recorded for a scan, as the text of one cell."""
    facts = case.details.facts
    return "; ".join(f"{column}: {answer}" for column, answer in facts.items() if is_predicted_column(column))
