"""MeiboDesk for notebooks and scripts: analyse an image, open a study, read its tables. See docs/python.md."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from meibodesk.arrays import Array
from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.files import readable_name
from meibodesk.formats.pictures.images import Picture, read_picture
from meibodesk.layers import Layer
from meibodesk.lids.annotation import ANATOMY, Annotation
from meibodesk.lids.geometry.raster import Outline, Size, rasterise, rasterise_numbered
from meibodesk.lids.terms import Lid
from meibodesk.progress import Failure
from meibodesk.study.cases import all_cases
from meibodesk.study.folder import Study
from meibodesk.study.originals import verify_original
from meibodesk.study.terms import Kind
from meibodesk.workflows.cohorts.records import notes_on_removed
from meibodesk.workflows.cohorts.tables import read_tables
from meibodesk.workflows.lids.columns import gland_rows, lid_row
from meibodesk.workflows.lids.loose_lids import begin_analysis
from meibodesk.workflows.lids.results import LidResult
from meibodesk.workflows.lids.stored import case_pixels, case_result

if TYPE_CHECKING:
    from meibodesk.workflows.lids.drawing import Drawer

__all__ = ["Analysis", "MeiboDeskError", "OpenStudy", "analyze", "analyze_all", "open_study"]

Row = dict[str, Any]
MAX_LOADED_MODELS = 4


@dataclass(frozen=True, eq=False)
class Analysis:
    """One lid, drawn and measured.

    `lid` is its row of images.csv, and `glands` are its rows of glands.csv. `pixels` is the grey picture, upright.
    `masks` are by layer, without those that are not drawn. `outlines` are by the glands' numbers.
    """

    lid: Row
    glands: list[Row] = field(repr=False)
    pixels: Array = field(repr=False)
    masks: dict[str, Array] = field(repr=False)
    outlines: dict[int, Outline] = field(repr=False)


def analyze(
    image: str | os.PathLike[str] | Array,
    *,
    mm_per_pixel: float | None = None,
    lid: str | None = None,
    model: str | os.PathLike[str] | None = None,
    device: str = "auto",
) -> Analysis:
    """Draws and measures a file, or an array of grey pixels. `model` is a run's folder or a pre-drawer's name.

    Of a page with several lids it returns the first, with a doubt that says so. `analyze_all` returns them all.
    """
    (first, *others), pixels = _results_of(image, mm_per_pixel, lid, model, device)
    if others:
        more = f"The picture has {1 + len(others)} lids, and this is only the first: analyze_all returns them all."
        first = replace(first, doubt=f"{more} {first.doubt}".strip())
    return _as_analysis(first, pixels)


def analyze_all(
    image: str | os.PathLike[str] | Array,
    *,
    mm_per_pixel: float | None = None,
    model: str | os.PathLike[str] | None = None,
    device: str = "auto",
) -> list[Analysis]:
    """Draws and measures every lid of a picture, such as a device's screen export, and returns them in reading order.

    A picture with no eyelid gives one analysis, as from `analyze`. Masks and outlines are in the whole picture's frame.
    """
    results, pixels = _results_of(image, mm_per_pixel, None, model, device)
    return [_as_analysis(result, pixels) for result in results]


def _results_of(
    image: str | os.PathLike[str] | Array,
    mm_per_pixel: float | None,
    lid: str | None,
    model: str | os.PathLike[str] | None,
    device: str,
) -> tuple[list[LidResult], Array]:
    """Checks the arguments of `analyze`, and returns the result of each lid, and the picture's pixels."""
    if mm_per_pixel is not None and not 0 < mm_per_pixel < np.inf:
        raise MeiboDeskError(f"mm_per_pixel must be above 0, and not {mm_per_pixel}.")
    if lid is not None and lid.casefold() not in list(Lid):
        raise MeiboDeskError(f"The lid is upper or lower, and not '{lid}'.")
    if isinstance(image, np.ndarray):
        name = ""
        picture = Picture(_checked_pixels(image), mm_per_pixel=None)
    else:
        name = readable_name(Path(image))
        picture = read_picture(Path(image))
    for note in picture.notes:
        warnings.warn(f"{name}: {note}", stacklevel=3)

    model_path = None if model is None else Path(model)
    known_lid = None if lid is None else Lid(lid.casefold())
    drawer = _load_drawer(device, model_path, Path.cwd())
    finish = begin_analysis(picture, name, drawer, mm_per_pixel, known_lid)
    return finish(), picture.pixels


def open_study(folder: str | os.PathLike[str]) -> "OpenStudy":
    """Opens a study to read. Use the result in a `with` block, or close it."""
    return OpenStudy(Study.open(Path(folder)))


class OpenStudy:
    """Reads a study, also while it is open in the window. Nothing here changes anyone's work."""

    def __init__(self, study: Study) -> None:
        self._study = study

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._study.close()

    def tables(self, *, approved_only: bool = False, snapshot: str | None = None) -> dict[str, list[Row]]:
        """Returns the rows of the tables "subjects", "lids", "glands" and "dictionary", by those names.

        A lid that cannot be read is left out, with a warning. So is a snapshot's lid that has been removed since.
        """
        for note in notes_on_removed(self._study, snapshot):
            warnings.warn(note, stacklevel=2)
        steps = read_tables(self._study, snapshot, approved_only)
        while True:
            try:
                event = next(steps)
            except StopIteration as stop:
                return {name: [_table_row(row) for row in rows] for name, rows in stop.value.items()}
            if isinstance(event, Failure):
                warnings.warn(event.message, stacklevel=2)

    def lid(self, stem: str, *, approved_only: bool = False) -> Analysis:
        """Returns the lid that has this `stem` in the tables: its approved layers, and the newest of the others."""
        with self._study.reading() as db:
            matches = [case for case in all_cases(db, Kind.IMAGE) if case.stem == stem]
        if not matches:
            raise FileError(self._study.folder, f"the study has no lid with the stem '{stem}'")
        case = matches[0]
        verify_original(self._study, case.original, case.image)
        pixels = case_pixels(self._study, case)
        result = case_result(self._study, case, pixels, approved_only=approved_only)
        return _as_analysis(replace(result, excluded=case.excluded), pixels)


@lru_cache(MAX_LOADED_MODELS)
def _load_drawer(device: str, model: Path | None, _working_folder: Path) -> "Drawer":
    """Loads the models once. The working folder is only part of the cache's key, as `model` may be a relative path."""
    from meibodesk.workflows.lids.drawing import Drawer  # imports torch

    return Drawer.load(device, model)


def _checked_pixels(pixels: Array) -> Array:
    if pixels.ndim != 2 or not pixels.size or pixels.dtype not in (np.uint8, np.uint16):
        raise MeiboDeskError(f"An image is a 2D array of uint8 or uint16; this is {pixels.shape} of {pixels.dtype}.")
    return np.ascontiguousarray(pixels)


def _as_analysis(result: LidResult, pixels: Array) -> Analysis:
    outlines = {gland.number: gland.outline for gland in result.annotation.glands}
    return Analysis(
        lid=_plain_row(lid_row(result)),
        glands=[_plain_row(row) for row in gland_rows(result)],
        pixels=pixels,
        masks=_masks(result.annotation, outlines, Size(*pixels.shape)),
        outlines=outlines,
    )


def _masks(annotation: Annotation, gland_outlines: dict[int, Outline], size: Size) -> dict[str, Array]:
    """Returns a mask of each layer that is drawn. Where no eyelid was found, every layer has one."""
    masks: dict[str, Array] = {}
    for layer in ANATOMY:
        if layer not in annotation.layers and not annotation.no_eyelid:
            continue
        if layer is Layer.GLANDS:
            masks[layer.value] = rasterise_numbered(gland_outlines.items(), size)
        else:
            masks[layer.value] = rasterise([annotation.outline(layer)], size)
    return masks


def _table_row(row: Mapping[str, object]) -> Row:
    """Returns a row as it is read from the exported workbook, in which a whole number is an integer."""
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else _plain_value(value)
        for name, value in row.items()
    }


def _plain_row(row: Mapping[str, object]) -> Row:
    return {name: _plain_value(value) for name, value in row.items()}


def _plain_value(value: object) -> object:
    """Returns a cell's value as the files have it: yes and no are 1 and 0, and an empty cell is None."""
    if isinstance(value, str):
        return str(value) or None  # `str` turns a member of an enum into plain text
    if isinstance(value, bool):
        return int(value)
    return value
