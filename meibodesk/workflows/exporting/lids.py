"""Exporting a study's lids with their measurements, in the mask layout or in another program's format."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from meibodesk.errors import FileError
from meibodesk.formats.mask_layout import PICTURES_FOLDER, mask_files
from meibodesk.formats.pictures.images import is_dicom
from meibodesk.formats.result_folder import ResultFolder
from meibodesk.paths import as_shown
from meibodesk.progress import Event, Failure, Finished, Notice, Progress
from meibodesk.study.cases import Case
from meibodesk.study.exclusions import Exclusions
from meibodesk.study.folder import Study
from meibodesk.study.lid_settings import grade_model_of
from meibodesk.study.review import result_revisions
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.exporting.choosing import ChosenCase, cases_to_export
from meibodesk.workflows.exporting.excluded import (
    notice_on_leftover,
    notices_on_earlier,
    notices_on_excluded,
    source_of,
    withdraw_removed,
)
from meibodesk.workflows.exporting.lid_folder import open_mask_folder, write_result
from meibodesk.workflows.exporting.outline_writer import OutlineWriter
from meibodesk.workflows.exporting.pictures import ExportedPicture
from meibodesk.workflows.exporting.requests import Export
from meibodesk.workflows.lids.measuring import StoredLid, measure_each
from meibodesk.workflows.lids.results import GLANDS_OVERLAP, LidResult
from meibodesk.workflows.lids.stored import case_pixels, result_of


def export_lids(study: Study, request: Export, hidden_ids: Collection[int]) -> Iterator[Event]:
    """Writes each lid as masks or, if the request names a format, as outlines. The tables go with both."""
    chosen = cases_to_export(study, Kind.IMAGE, request, hidden_ids)
    outline_writer = OutlineWriter(request.format) if request.format else None
    with study.reading() as db:
        exclusions = Exclusions(db)
    with outline_writer.open_folder(request.out) if outline_writer else open_mask_folder(request.out) as folder:
        export = _LidExport(study, request, exclusions, folder, outline_writer)
        yield from withdraw_removed(study, folder)
        if not request.with_excluded:
            yield from export.take_back_excluded_pictures()
        for done, (case, result) in enumerate(_results_of(study, chosen, request.approved_only)):
            yield Progress("Exporting", done, len(chosen))
            if isinstance(result, FileError):
                yield Failure(str(result))
            else:
                yield from export.add(case, result)
        if outline_writer:
            outline_writer.finish(folder)
    yield from export.closing_notices()
    yield from notices_on_earlier(folder)
    yield Finished(f"Exported {count_of(len(export.written), 'case')} to {request.out}.")


def _results_of(
    study: Study, chosen: Sequence[ChosenCase], approved_only: bool
) -> Iterator[tuple[Case, LidResult | FileError]]:
    """Yields each case with its result, or else with what is wrong with its stored picture."""
    grade_model = grade_model_of(study)
    lids = [
        StoredLid(case, result_revisions(case, approvals, approved_only), case.page_box) for case, approvals in chosen
    ]
    for (case, approvals), measured in zip(chosen, measure_each(study, lids), strict=True):
        if isinstance(measured, FileError):
            yield case, measured
        else:
            result = result_of(case, approvals, *measured, grade_model, approved_only=approved_only)
            yield case, replace(result, excluded=case.excluded)


class _LidExport:
    """One export of lids, while its folder is open."""

    def __init__(
        self,
        study: Study,
        request: Export,
        exclusions: Exclusions,
        folder: ResultFolder,
        outline_writer: OutlineWriter | None,
    ) -> None:
        self._study = study
        self._request = request
        self._exclusions = exclusions
        self._folder = folder
        self._outline_writer = outline_writer
        # Other programs look for a picture beside its outlines.
        self._picture_folder = PurePosixPath("." if outline_writer else PICTURES_FOLDER)
        self.written: list[Case] = []
        self._turned_count = 0
        self._blanked_count = 0

    def take_back_excluded_pictures(self) -> Iterator[Notice]:
        """Deletes the pictures that earlier exports wrote here, if they show a lid that has been excluded since."""
        for case in self._exclusions.cases.values():
            if case.scan or not self._exclusions.excluded_boxes(case):
                continue
            suffix = Path(case.original).suffix
            left = set(self._folder.take_back(source_of(case), partial(_is_picture, suffix)))
            # A release that kept no record of its pictures may have written one under this name.
            unrecorded = self._folder.folder / self._picture_folder / (case.stem + suffix)
            if unrecorded.exists():
                left.add(unrecorded)
            yield from map(notice_on_leftover, sorted(left))

    def add(self, case: Case, result: LidResult) -> Iterator[Event]:
        """Writes one lid."""
        request = self._request
        original = self._study.original_path(case.original)
        hidden = [] if request.with_excluded else self._exclusions.excluded_boxes(case)
        upright = self._outline_writer.upright if self._outline_writer else True
        picture = ExportedPicture(original, partial(case_pixels, self._study, case), case.framing.box, hidden, upright)
        is_withheld = not request.with_excluded and self._exclusions.withholds(case.id)
        writes_picture = request.with_images and not is_withheld

        if self._outline_writer:
            # With no picture beside them, the outlines name the lab's own file.
            suffix = picture.suffix if writes_picture or is_dicom(original) else original.suffix
            stem = self._outline_writer.add(self._folder, result, source_of(case), picture.frame, suffix)
        else:
            stem = write_result(self._folder, result, original.stem, mask_files(result.annotation, case.size))
            if GLANDS_OVERLAP in result.notes:
                yield Notice(f"{case.name}: {GLANDS_OVERLAP}")
        if writes_picture:
            yield from self._write_picture(case, stem, picture)
        self._turned_count += picture.is_turned and not request.with_images
        self.written.append(case)

    def _write_picture(self, case: Case, stem: str, picture: ExportedPicture) -> Iterator[Failure]:
        """Writes a picture in place of any that an earlier export wrote for the stem, but never over a user's."""
        name = self._picture_folder / (stem + picture.suffix)
        same_picture = {self._picture_folder / (stem + suffix) for suffix in (picture.original.suffix, ".png")}
        self._folder.take_back(source_of(case), lambda earlier: earlier in same_picture and earlier != name)
        if not self._folder.put_unless_taken(str(name), picture.content(), source_of(case)):
            path = as_shown(self._folder.folder / name)
            yield Failure(f"{path}: another picture has this name, and was left as it is")
        self._blanked_count += bool(picture.hidden)

    def closing_notices(self) -> Iterator[Notice]:
        omits_pictures = self._request.with_images and not self._request.with_excluded
        yield from notices_on_excluded(self.written, self._exclusions, "pictures" if omits_pictures else None)
        if self._blanked_count:
            yield Notice(f"An excluded lid of the same page is blanked in {count_of(self._blanked_count, 'picture')}.")
        if self._turned_count:
            yield Notice(
                f"The picture of {count_of(self._turned_count, 'case')} is stored turned or mirrored, and fits this "
                "export only in a program that obeys its tag. Export the images too (--with-images) for upright copies."
            )


def _is_picture(original_suffix: str, name: PurePosixPath) -> bool:
    """Tells a source's exported picture from its masks and outlines."""
    return str(name.parent) in (".", PICTURES_FOLDER) and name.suffix in (original_suffix, ".png")
