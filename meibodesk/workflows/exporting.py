"""A study's outlines and measurements, written in the mask layout."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from meibodesk.arrays import Array
from meibodesk.errors import FileError
from meibodesk.files import digest, write_whole
from meibodesk.formats.images import read_picture
from meibodesk.formats.mask_layout import GLANDS, IMAGES, MASKS, PICTURES, mask_files
from meibodesk.formats.result_folder import ResultFolder
from meibodesk.lids.measurements import measure
from meibodesk.lids.raster import Size
from meibodesk.progress import Event, Failure, Finished, Notice, Progress
from meibodesk.study import review
from meibodesk.study.cases import Case, Kind, all_cases
from meibodesk.study.folder import Study
from meibodesk.workflows.columns import GLAND_COLUMNS, GLANDS_OVERLAP, LID_COLUMNS, LidResult, gland_rows, lid_row
from meibodesk.workflows.requests import Export
from meibodesk.workflows.wording import count_of


def open_mask_folder(folder: Path) -> ResultFolder:
    return ResultFolder(
        folder, {IMAGES: [c.name for c in LID_COLUMNS], GLANDS: [c.name for c in GLAND_COLUMNS]}, list(MASKS.values())
    )


def write_result(folder: ResultFolder, result: LidResult, original: str, size: Size) -> str:
    """Returns the stem that its files got."""
    stem = folder.write(result.stem, f"{original} {result.image}", mask_files(result.annotation, size))
    result = replace(result, stem=stem)
    folder.add_rows(IMAGES, [lid_row(result)])
    folder.add_rows(GLANDS, gland_rows(result))
    return stem


def case_pixels(study: Study, case: Case) -> Array:
    return study.read_original(case.original, case.name, read_picture).pixels


def case_result(study: Study, case: Case, pixels: Array, approved_only: bool = False) -> LidResult:
    """The approved layers, and the newest of the others."""
    with study.reading() as db:
        approvals = review.approvals_of(db, case.id)
        annotation = review.compose(db, review.standing_revisions(case, approvals, approved_only))
    measures = measure(annotation, pixels)
    return LidResult(case.name, case.stem, case.details, annotation, measures, case.status, approvals, case.certainty)


def export_masks(study: Study, request: Export) -> Iterator[Event]:
    with study.reading() as db:
        approved = review.all_approvals(db)
        chosen = [case for case in all_cases(db, Kind.IMAGE) if case.id in approved or not request.approved_only]
    written = 0
    with open_mask_folder(request.out) as folder:
        for done, case in enumerate(chosen):
            yield Progress("Exporting", done, len(chosen))
            try:
                result = case_result(study, case, case_pixels(study, case), request.approved_only)
            except FileError as error:
                yield Failure(str(error))
                continue
            stem = write_result(folder, result, Path(case.original).stem, case.size)
            if request.with_images:
                yield from _copy_picture(study.original_path(case.original), request.out / PICTURES, stem)
            written += 1
            yield from (Notice(f"{case.name}: {note}") for note in result.notes if note == GLANDS_OVERLAP)
    yield Finished(f"Exported {count_of(written, 'case')} to {request.out}.")


def _copy_picture(original: Path, folder: Path, stem: str) -> Iterator[Event]:
    copy = folder / f"{stem}{original.suffix}"
    if not copy.exists():
        write_whole(copy, original.read_bytes())
    elif digest(copy) != original.stem:
        yield Failure(f"{copy}: another picture has this name, and was left as it is")
