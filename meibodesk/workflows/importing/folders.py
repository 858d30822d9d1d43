"""Telling when a row, an outline or a mask is meant for a picture of the same name in another folder.

Many devices call every picture `upper.png`, and keep patients apart by their folders alone.
"""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from meibodesk.files import folded

# So many of the innermost folders are compared. Those further out differ from one computer to the next.
COMPARED_FOLDERS = 2


class PictureFolders:
    """The folders in which an import's pictures lie."""

    def __init__(self, pictures: Iterable[Path]) -> None:
        folders = {picture.absolute().parent for picture in pictures}
        self._names = {name for folder in folders for name in _innermost(folder)}

    def is_elsewhere(self, given: PurePath, picture: Path) -> bool:
        """Tells whether the folder that is `given` for a picture is plainly not the one that it lies in.

        That is so for a folder of other pictures, and for `P01` if the picture is in `P02`. Any other difference may
        come of renaming or copying a folder.
        """
        own_folder = picture.absolute().parent
        own_patterns = {_without_numbers(name) for name in _innermost(own_folder)}
        foreign_names = set(_innermost(given)) - set(map(folded, own_folder.parts))
        return any(name in self._names or _without_numbers(name) in own_patterns for name in foreign_names)


def _innermost(folder: PurePath) -> list[str]:
    return [folded(name) for name in folder.parts[-COMPARED_FOLDERS:]]


def _without_numbers(name: str) -> str:
    return re.sub(r"\d+", "#", name)
