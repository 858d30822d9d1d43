"""Exporting a study's lids with their measurements, in the mask layout or in another program's format."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.formats.mask_layout import PICTURES_FOLDER, mask_files
from meibodesk.formats.outlines.areas import transform_outline
from meibodesk.formats.outlines.flags import as_roi_set
from meibodesk.formats.outlines.interface import RoiSet
from meibodesk.formats.pictures.images import StoredFrame, is_dicom
from meibodesk.formats.pictures.orientation import ALREADY_UPRIGHT
from meibodesk.formats.result_folder import ResultFolder
from meibodesk.paths import as_shown
from meibodesk.progress import Event, Failure, Finished, Notice, Progress
from meibodesk.study.cases import Case
from meibodesk.study.exclusions import Exclusions
from meibodesk.study.folder import Study
from meibodesk.study.originals import verify_original
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.exporting.choosing import cases_to_export
from meibodesk.workflows.exporting.excluded import (
    notice_on_leftover,
    notices_on_earlier,
    notices_on_excluded,
    source_of,
    withdraw_removed,
)
from meibodesk.workflows.exporting.lid_folder import add_rows, open_mask_folder, result_tables, write_result
from meibodesk.workflows.exporting.pictures import ExportedPicture
from meibodesk.workflows.exporting.requests import Export
from meibodesk.workflows.lids.results import GLANDS_OVERLAP, LidResult
from meibodesk.workflows.lids.stored import case_pixels, case_result
from meibodesk.workflows.plugins.formats import outline_formats


def export_lids(study: Study, request: Export, hidden_ids: Collection[int]) -> Iterator[Event]:
    """Writes each lid as masks or, if the request names a format, as outlines. The tables go with both."""
    chosen = cases_to_export(study, Kind.IMAGE, request, hidden_ids)
    outline_writer = _OutlineWriter(request.format) if request.format else None
    with study.reading() as db:
        exclusions = Exclusions(db)
    with outline_writer.open_folder(request.out) if outline_writer else open_mask_folder(request.out) as folder:
        export = _LidExport(study, request, exclusions, folder, outline_writer)
        yield from withdraw_removed(study, folder)
        if not request.with_excluded:
            yield from export.take_back_excluded_pictures()
        for done, (case, _) in enumerate(chosen):
            yield Progress("Exporting", done, len(chosen))
            yield from export.add(case)
        if outline_writer:
            outline_writer.finish(folder)
    yield from export.closing_notices()
    yield from notices_on_earlier(folder)
    yield Finished(f"Exported {count_of(len(export.written), 'case')} to {request.out}.")


class _LidExport:
    """One export of lids, while its folder is open."""

    def __init__(
        self,
        study: Study,
        request: Export,
        exclusions: Exclusions,
        folder: ResultFolder,
        outline_writer: "_OutlineWriter | None",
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

    def add(self, case: Case) -> Iterator[Event]:
        """Writes one lid, or yields a failure if its picture is not whole."""
        request = self._request
        try:
            verify_original(self._study, case.original, case.image)
            pixels = case_pixels(self._study, case)
            result = case_result(self._study, case, pixels, approved_only=request.approved_only)
        except FileError as error:
            yield Failure(str(error))
            return
        result = replace(result, excluded=case.excluded)

        original = self._study.original_path(case.original)
        hidden = [] if request.with_excluded else self._exclusions.excluded_boxes(case)
        upright = self._outline_writer.upright if self._outline_writer else True
        picture = ExportedPicture(original, pixels, case.framing.box, hidden, upright)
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


class _OutlineWriter:
    """Writes outlines in one format: a file for each image as it comes, or one file for all at the end."""

    def __init__(self, format_name: str) -> None:
        file_format = outline_formats().get(format_name)
        if file_format is None or file_format.write is None:
            raise MeiboDeskError(f"No format named '{format_name}' can be written.")
        self._format = file_format
        self.upright = file_format.upright
        self._encode = file_format.write
        self._has_file_per_image = "{}" in file_format.file_name
        self._collected: list[RoiSet] = []

    def open_folder(self, folder: Path) -> ResultFolder:
        if self._has_file_per_image:
            return ResultFolder(folder, result_tables(), [self._format.file_name], [])
        return ResultFolder(folder, result_tables(), [], [self._format.file_name])

    def add(self, folder: ResultFolder, result: LidResult, source: str, frame: StoredFrame, suffix: str) -> str:
        """Adds a lid's outlines, which name a picture with this suffix, and its rows. Returns the stem that it got."""
        stem = folder.claim(result.stem, source)
        roi_set = as_roi_set(result.annotation, stem + suffix, frame.size)
        if not self.upright and frame.orientation != ALREADY_UPRIGHT:
            roi_set = _unrotated(roi_set, frame)
        if not self._has_file_per_image:
            self._collected.append(roi_set)
        elif result.annotation.layers:
            folder.put(self._format.file_name.format(stem), self._encode([roi_set]), source)
        add_rows(folder, replace(result, stem=stem))
        return stem

    def finish(self, folder: ResultFolder) -> None:
        if not self._has_file_per_image:
            folder.put(self._format.file_name, self._encode(self._collected))


def _unrotated(roi_set: RoiSet, frame: StoredFrame) -> RoiSet:
    """Returns the outlines as they lie on the stored picture, for a program that ignores its EXIF rotation."""
    to_stored = np.linalg.inv(frame.to_upright).round()  # its entries are whole numbers, and must stay exact
    rois = tuple(replace(roi, outline=transform_outline(roi.outline, to_stored)) for roi in roi_set.rois)
    return replace(roi_set, rois=rois, size=frame.stored)
