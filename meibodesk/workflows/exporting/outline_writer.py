"""Writing the outlines of an export in another program's format."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.outlines.areas import transform_outline
from meibodesk.formats.outlines.flags import as_roi_set
from meibodesk.formats.outlines.interface import RoiSet, SetWriter, StreamedFormat
from meibodesk.formats.pictures.images import StoredFrame
from meibodesk.formats.pictures.orientation import ALREADY_UPRIGHT
from meibodesk.formats.result_folder import ResultFolder
from meibodesk.workflows.exporting.lid_folder import add_rows, result_tables
from meibodesk.workflows.lids.results import LidResult
from meibodesk.workflows.plugins.formats import outline_formats


class _WholeFile(NamedTuple):
    """The one file for all images, while it is being written."""

    spool: IO[bytes]
    writer: SetWriter


class _Collector:
    """The `SetWriter` for a plugin's format, whose `write` takes all the sets at once."""

    def __init__(self, file: IO[bytes], encode: Callable[[Sequence[RoiSet]], bytes]) -> None:
        self._file = file
        self._encode = encode
        self._sets: list[RoiSet] = []

    def add(self, roi_set: RoiSet) -> None:
        self._sets.append(roi_set)

    def finish(self) -> None:
        self._file.write(self._encode(self._sets))


class OutlineWriter:
    """Writes outlines in one format: a file for each image as it comes, or one file for all at the end."""

    def __init__(self, format_name: str) -> None:
        file_format = outline_formats().get(format_name)
        if file_format is None or file_format.write is None:
            raise MeiboDeskError(f"No format named '{format_name}' can be written.")
        self._format = file_format
        self.upright = file_format.upright
        self._encode = file_format.write
        self._has_file_per_image = "{}" in file_format.file_name
        self._whole_file: _WholeFile | None = None

    def open_folder(self, folder: Path) -> ResultFolder:
        if self._has_file_per_image:
            return ResultFolder(folder, result_tables(), [self._format.file_name], [])
        opened = ResultFolder(folder, result_tables(), [], [self._format.file_name])
        spool = opened.spool()
        if isinstance(self._format, StreamedFormat):
            self._whole_file = _WholeFile(spool, self._format.writer(spool))
        else:
            self._whole_file = _WholeFile(spool, _Collector(spool, self._encode))
        return opened

    def add(self, folder: ResultFolder, result: LidResult, source: str, frame: StoredFrame, suffix: str) -> str:
        """Adds a lid's outlines, which name a picture with this suffix, and its rows. Returns the stem that it got."""
        stem = folder.claim(result.stem, source)
        roi_set = as_roi_set(result.annotation, stem + suffix, frame.size)
        if not self.upright and frame.orientation != ALREADY_UPRIGHT:
            roi_set = _unrotated(roi_set, frame)
        if self._whole_file:
            self._whole_file.writer.add(roi_set)
        elif result.annotation.layers:
            folder.put(self._format.file_name.format(stem), self._encode([roi_set]), source)
        add_rows(folder, replace(result, stem=stem))
        return stem

    def finish(self, folder: ResultFolder) -> None:
        if self._whole_file:
            self._whole_file.writer.finish()
            folder.put_spooled(self._format.file_name, self._whole_file.spool)


def _unrotated(roi_set: RoiSet, frame: StoredFrame) -> RoiSet:
    """Returns the outlines as they lie on the stored picture, for a program that ignores its EXIF rotation."""
    to_stored = np.linalg.inv(frame.to_upright).round()  # its entries are whole numbers, and must stay exact
    rois = tuple(replace(roi, outline=transform_outline(roi.outline, to_stored)) for roi in roi_set.rois)
    return replace(roi_set, rois=rois, size=frame.stored)
