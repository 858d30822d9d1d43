"""Exporting a study's labelled scans."""

from collections.abc import Collection, Generator, Iterator
from dataclasses import replace

from meibodesk.errors import FileError
from meibodesk.formats.result_folder import ResultFolder
from meibodesk.formats.scans import stl
from meibodesk.jaws.labelling import REMOVED
from meibodesk.progress import Event, Failure, Finished, Notice, Progress
from meibodesk.study.cases import Case
from meibodesk.study.cast_pictures import reconstructed_from
from meibodesk.study.exclusions import Exclusions
from meibodesk.study.folder import Study
from meibodesk.study.originals import verify_original
from meibodesk.study.terms import Approvals, Kind
from meibodesk.wording import count_of
from meibodesk.workflows.exporting.choosing import cases_to_export
from meibodesk.workflows.exporting.excluded import (
    notice_on_leftover,
    notices_on_earlier,
    notices_on_excluded,
    source_of,
    withdraw_removed,
)
from meibodesk.workflows.exporting.requests import ExportScans
from meibodesk.workflows.exporting.scan_folder import (
    LABELS_FILE,
    RECONSTRUCTED_FILE,
    add_rows,
    open_scan_folder,
    scan_files,
    tooth_files,
)
from meibodesk.workflows.scans.measuring import JawMeasurer
from meibodesk.workflows.scans.stored import original_scan, result_labelling

MESH_SUFFIXES = (".ply", ".stl")


def export_scans(study: Study, request: ExportScans, hidden_ids: Collection[int]) -> Iterator[Event]:
    """Writes each scan with its approved labels, or else its newest."""
    chosen = cases_to_export(study, Kind.SCAN, request, hidden_ids)
    with study.reading() as db:
        exclusions = Exclusions(db)
    withheld_ids = set()
    if not request.with_excluded:
        withheld_ids = {case.id for case in exclusions.cases.values() if case.scan and exclusions.withholds(case.id)}

    measurer = JawMeasurer(study, hidden_ids, approved_only=request.approved_only)
    written = []
    with open_scan_folder(request.out) as folder:
        yield from withdraw_removed(study, folder)
        for case_id in sorted(withheld_ids):  # an earlier export may have written their meshes
            edited = folder.take_back(source_of(exclusions.cases[case_id]), lambda name: name.suffix in MESH_SUFFIXES)
            yield from map(notice_on_leftover, edited)
        for done, (case, approvals) in enumerate(chosen):
            yield Progress("Exporting", done, len(chosen))
            with_meshes = case.id not in withheld_ids
            if (yield from _export_case(study, case, approvals, folder, measurer, with_meshes=with_meshes)):
                written.append(case)
    yield from notices_on_excluded(written, exclusions, None if request.with_excluded else "meshes")
    yield from notices_on_earlier(folder)
    yield Finished(f"Exported {count_of(len(written), 'scan')} to {request.out}.")


def _export_case(
    study: Study, case: Case, approvals: Approvals, folder: ResultFolder, measurer: JawMeasurer, *, with_meshes: bool
) -> Generator[Event, None, bool]:
    """Writes one scan. Returns false, having said why, if it is not labelled or its file is not whole."""
    assert case.scan is not None
    mm_per_unit = case.scan.mm_per_unit
    with study.reading() as db:
        labelling = result_labelling(db, case, approvals)
        source_picture = reconstructed_from(db, case.id)
    try:
        verify_original(study, case.original, case.name)
        if labelling.origin is None:
            yield Notice(f"{case.name}: left out, as it is not labelled yet")
            return False
        scan = labelling.apply_sculpting(original_scan(study, case), mm_per_unit)
    except FileError as error:
        yield Failure(str(error))
        return False

    if source_picture and source_picture.making:
        labelling = replace(labelling, reconstructed_by=source_picture.making.model)
    files = scan_files(scan, labelling, mm_per_unit) | tooth_files(scan, labelling)
    if source_picture and not scan.is_cloud:
        kept = labelling.labels(len(scan.vertices)) != REMOVED
        files[RECONSTRUCTED_FILE] = stl.encode(scan.part(kept))
    if not with_meshes:
        files = {LABELS_FILE: files[LABELS_FILE]}
    stem = folder.write(case.stem, source_of(case), files)

    add_rows(folder, measurer.result(case, scan.scaled(mm_per_unit)), stem)
    return True
