"""Exporting a study's lids with their measurements, in the mask layout or in another program's format."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from meibodesk.arrays import Array
from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.files import write_whole
from meibodesk.formats.mask_layout import PICTURES_FOLDER, mask_files
from meibodesk.formats.outlines.areas import transform_outline
from meibodesk.formats.outlines.flags import as_roi_set
from meibodesk.formats.outlines.interface import RoiSet
from meibodesk.formats.pictures.images import StoredFrame, encode, is_dicom, read_frame
from meibodesk.formats.pictures.orientation import ALREADY_UPRIGHT
from meibodesk.formats.result_folder import ResultFolder
from meibodesk.progress import Event, Failure, Finished, Notice, Progress
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.exporting.choosing import cases_to_export
from meibodesk.workflows.exporting.lid_folder import add_rows, open_mask_folder, result_tables, write_result
from meibodesk.workflows.exporting.requests import Export
from meibodesk.workflows.lids.results import GLANDS_OVERLAP, LidResult
from meibodesk.workflows.lids.stored import case_pixels, case_result
from meibodesk.workflows.plugins.formats import outline_formats


def export_lids(study: Study, request: Export) -> Iterator[Event]:
    """Writes each lid as masks or, if the request names a format, as outlines. The tables go with both."""
    chosen = cases_to_export(study, Kind.IMAGE, approved_only=request.approved_only)
    outline_writer = _OutlineWriter(request.format) if request.format else None
    folder = outline_writer.open_folder(request.out) if outline_writer else open_mask_folder(request.out)
    written = 0
    with folder:
        for done, (case, _) in enumerate(chosen):
            yield Progress("Exporting", done, len(chosen))
            if (yield from _export_case(study, case, request, folder, outline_writer)):
                written += 1
        if outline_writer:
            outline_writer.finish(folder)
    yield Finished(f"Exported {count_of(written, 'case')} to {request.out}.")


def _export_case(
    study: Study, case: Case, request: Export, folder: ResultFolder, outline_writer: "_OutlineWriter | None"
) -> Generator[Event, None, bool]:
    """Writes one lid. Returns false, having yielded a failure, if its picture cannot be read."""
    try:
        pixels = case_pixels(study, case)
        result = case_result(study, case, pixels, approved_only=request.approved_only)
    except FileError as error:
        yield Failure(str(error))
        return False

    original = study.original_path(case.original)
    if outline_writer:
        stem = outline_writer.add(folder, result, original)
        picture_folder = request.out  # other programs look for a picture beside its outlines
    else:
        stem = write_result(folder, result, original.stem, mask_files(result.annotation, case.size))
        picture_folder = request.out / PICTURES_FOLDER
        if GLANDS_OVERLAP in result.notes:
            yield Notice(f"{case.name}: {GLANDS_OVERLAP}")
    if request.with_images:
        yield from _copy_picture(original, pixels, picture_folder / _picture_name(original, stem))
    return True


class _OutlineWriter:
    """Writes outlines in one format: a file for each image as it comes, or one file for all at the end."""

    def __init__(self, format_name: str) -> None:
        file_format = outline_formats().get(format_name)
        if file_format is None or file_format.write is None:
            raise MeiboDeskError(f"No format named '{format_name}' can be written.")
        self._format = file_format
        self._encode = file_format.write
        self._has_file_per_image = "{}" in file_format.file_name
        self._collected: list[RoiSet] = []

    def open_folder(self, folder: Path) -> ResultFolder:
        if self._has_file_per_image:
            return ResultFolder(folder, result_tables(), [self._format.file_name], [])
        return ResultFolder(folder, result_tables(), [], [self._format.file_name])

    def add(self, folder: ResultFolder, result: LidResult, original: Path) -> str:
        """Adds a lid's outlines and its rows of the tables. Returns the stem that it got in the folder."""
        frame = read_frame(original)
        source = f"{original.stem} {result.image}"
        stem = folder.claim(result.stem, source)
        roi_set = as_roi_set(result.annotation, _picture_name(original, stem), frame.size)
        if not self._format.upright and frame.orientation != ALREADY_UPRIGHT:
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


def _picture_name(original: Path, stem: str) -> str:
    suffix = ".png" if is_dicom(original) else original.suffix
    return stem + suffix


def _copy_picture(original: Path, pixels: Array, copy: Path) -> Iterator[Failure]:
    """Copies a picture, but never over another. Of a DICOM file it writes only the pixels: the header has names."""
    content = encode(pixels) if is_dicom(original) else original.read_bytes()
    if not copy.exists():
        write_whole(copy, content)
    elif copy.read_bytes() != content:
        yield Failure(f"{copy}: another picture has this name, and was left as it is")
