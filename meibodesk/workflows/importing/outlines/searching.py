"""Listing the files, in and around the paths of an import, that may hold outlines."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path

from meibodesk.files import folded, natural_order
from meibodesk.formats.mask_layout import is_export
from meibodesk.formats.pictures.images import IMAGE_SUFFIXES
from meibodesk.study.terms import Kind
from meibodesk.workflows.importing.finding import all_files_under, files_under, gland_mask_folders, list_folder, walk
from meibodesk.workflows.importing.outlines.reading import ReadableFormats
from meibodesk.workflows.importing.request import Import


@dataclass
class Surroundings:
    """What lies around the pictures of an import."""

    in_named_folders: list[Path] = field(default_factory=list)  # outline files
    beside_named_pictures: list[Path] = field(default_factory=list)  # outline files
    gland_masks: list[Path] = field(default_factory=list)  # the pictures in folders of masks for one picture
    # Every picture in a named picture's folder, imported or not. A file there may be meant for any of them.
    neighbouring_pictures: list[Path] = field(default_factory=list)


class OutlineSearch:
    """Finds the candidates for one import. It never enters the `skipped` folders."""

    def __init__(self, request: Import, formats: ReadableFormats, skipped: Collection[Path]) -> None:
        self._request = request
        self._formats = formats
        self._skipped = skipped

    def named_files(self) -> list[Path]:
        """Returns the outline files that the user named one by one."""
        return [path for path in self._request.paths if path.is_file() and self._formats.may_be_outline_file(path)]

    def holds_outlines(self, folder: Path) -> bool:
        return is_export(folder) or any(self._formats.by_signature(path) for path in self._files_under(folder))

    def other_files(self) -> Iterator[Path]:
        """Yields the files in the named folders whose names suit no format of outlines that can be read."""
        skipped = {folder.resolve() for folder in self._skipped}
        for path in self._request.paths:
            if path.is_dir():
                yield from filterfalse(self._formats.may_be_outline_file, all_files_under(path, skipped))

    def around(self, pictures: Sequence[Path]) -> Surroundings:
        """Lists the candidates in the folders that the user named, and in the folders of these pictures."""
        surroundings = Surroundings()
        for path in self._request.paths:
            if path.is_dir():
                surroundings.in_named_folders += self._files_under(path)

        stems = {folded(picture.stem) for picture in pictures}
        named_paths = set(self._request.paths)
        folders_of_named_pictures = {picture.parent for picture in pictures if picture in named_paths}
        for folder in dict.fromkeys(picture.parent for picture in pictures):
            subfolders, file_names = list_folder(folder)
            for name in gland_mask_folders(folder, subfolders, file_names, only=stems):
                surroundings.gland_masks += files_under(folder / name, [Kind.IMAGE])
            if folder not in folders_of_named_pictures:
                continue
            files = [folder / name for name in sorted(file_names, key=natural_order)]
            surroundings.neighbouring_pictures += [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
            surroundings.beside_named_pictures += [path for path in files if self._formats.may_be_outline_file(path)]
            for name in subfolders:
                if folded(name) in stems:
                    surroundings.beside_named_pictures += self._files_under(folder / name)
        return surroundings

    def _files_under(self, top: Path) -> Iterator[Path]:
        skipped = {folder.resolve() for folder in self._skipped}
        for folder, names in walk(top, skipped, with_gland_masks=True):
            for name in names:
                if self._formats.may_be_outline_file(folder / name):
                    yield folder / name
