"""Folders in a known layout, whose masks and tables come with them: MeiboDesk's own exports, and MGD-1K."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

from meibodesk.errors import FileError
from meibodesk.files import folded
from meibodesk.formats import mgd1k
from meibodesk.formats.mask_layout import GLANDS_TABLE, IMAGES_TABLE, MASK_LAYERS, PICTURES_FOLDER, is_export
from meibodesk.layers import Layer
from meibodesk.progress import Notice
from meibodesk.study.terms import Kind, Person
from meibodesk.workflows.importing.case_tables import TableRow
from meibodesk.workflows.importing.finding import files_under, image_key
from meibodesk.workflows.importing.request import Import


def mask_folder_import(folder: Path, images: Path | None, person: Person) -> Import:
    """Returns the request that imports a folder in the mask layout, with its tables if it has them.

    `images` is the folder of the pictures. Without it, they must be in the layout's own folder for pictures.
    """
    masks = _mask_folders_in(folder)
    if not masks:
        raise FileError(folder, "not a mask folder: it has no folder named eyelid, atrophy or glands")
    images = images or folder / PICTURES_FOLDER
    if not images.is_dir():
        raise FileError(images, "the masks' images are not there; export with the images, or name their folder")
    return Import(
        [images],
        person,
        masks,
        table=_if_present(folder / IMAGES_TABLE),
        gland_table=_if_present(folder / GLANDS_TABLE),
    )


def _mask_folders_in(folder: Path) -> dict[Layer, Path]:
    return {layer: folder / layer for layer in MASK_LAYERS if (folder / layer).is_dir()}


def _if_present(file: Path) -> Path | None:
    return file if file.is_file() else None


def one_for_each_export(request: Import) -> list[Import]:
    """Returns a request for each exported folder that is named, with its masks and tables.

    Other paths go with the first. Masks and tables that the user named win over an export's own.
    """
    exports = [path for path in dict.fromkeys(request.paths) if is_export(path)]
    if not exports:
        return [request]
    first, *others = exports
    with_first = replace(request, paths=[path for path in request.paths if path not in others])
    return [
        _with_files_of(first, with_first),
        *(_with_files_of(export, replace(request, paths=[export])) for export in others),
    ]


def _with_files_of(export: Path, request: Import) -> Import:
    masks = _mask_folders_in(export)
    if masks and not any(path.is_file() or any(files_under(path, [Kind.IMAGE])) for path in request.paths):
        raise FileError(export, "this export has no images; export with the images, or name their folder too")
    request = replace(request, table=request.table or export / IMAGES_TABLE)
    if not masks or not request.person.may_edit:
        return request  # files of outlines mark their own ghosts
    gland_table = request.gland_table or _if_present(export / GLANDS_TABLE)
    return replace(request, masks=masks | request.masks, gland_table=gland_table)


def export_of(request: Import) -> Path | None:
    """Returns the exported folder that a request imports with its own table, if it does."""
    if request.table and request.table.name == IMAGES_TABLE and request.table.parent in request.paths:
        return request.table.parent if is_export(request.table.parent) else None
    return None


def withheld_stems(export: Path, rows: Sequence[TableRow], paths: Sequence[Path]) -> Generator[Notice, None, set[str]]:
    """Names the excluded cases whose pictures an export left out, and returns their folded stems."""
    excluded = [row for row in rows if row.excluded]
    if not excluded:
        return set()
    pictures = [file for path in paths for file in (files_under(path, [Kind.IMAGE]) if path.is_dir() else [path])]
    present = {folded(picture.stem) for picture in pictures}
    stems = set()
    for row in excluded:
        stem = row.stem or row.image or ""
        if image_key(stem) not in present:
            stems.add(image_key(stem))
            yield Notice(
                f"{export}: {stem} is not imported. It was excluded ({row.excluded}), and has no picture here."
            )
    return stems


def with_mgd1k_files(request: Import) -> tuple[Import, Path | None]:
    """Adds the masks and grades of the MGD-1K data set to a request that names its folder.

    Returns the request, and the folder of the data set's pictures or None.
    """
    for folder in request.paths:
        data_set = mgd1k.find(folder) if folder.is_dir() else None
        if data_set:
            paths = [data_set.pictures if path == folder else path for path in request.paths]
            masks = (data_set.masks | request.masks) if request.person.may_edit else {}
            table = request.table or data_set.grades
            return replace(request, paths=paths, masks=masks, table=table), data_set.pictures
    return request, None
