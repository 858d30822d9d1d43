"""Finding the pictures among the files and folders that a user names."""

import os
import re
from collections.abc import Collection, Generator, Iterable, Iterator
from pathlib import Path

from meibodesk.formats.images import IMAGE_SUFFIXES
from meibodesk.formats.mask_layout import LEDGER, PICTURES
from meibodesk.lids.annotation import ANATOMY
from meibodesk.progress import Failure
from meibodesk.study.folder import is_study


def natural_order(text: str) -> list[tuple[str, int]]:
    """Puts lid2 before lid10."""
    return [(words, int(number or 0)) for words, number in re.findall(r"(\D*)(\d{0,30})", text.casefold())]


def find_pictures(paths: Iterable[Path], skip: Collection[Path] = ()) -> Generator[Failure, None, list[Path]]:
    """A file that is named is always tried. In a folder, only what looks like a picture is."""
    skipped = {folder.resolve() for folder in skip}
    found: dict[Path, Path] = {}
    for path in paths:
        pictures = list(pictures_under(path, skipped)) if path.is_dir() else [path]
        if not pictures:
            yield Failure(f"{path}: the folder has no PNG, JPEG, BMP or TIFF images")
        for picture in pictures:
            found.setdefault(picture.parent.resolve() / picture.name, picture)
    return list(found.values())


def pictures_under(folder: Path, skipped: Collection[Path] = ()) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        masks = ANATOMY if LEDGER in names or PICTURES in folders else ()
        kept = [name for name in folders if not name.startswith((".", "__MACOSX")) and name not in masks]
        kept = [name for name in kept if not is_study(inner := Path(parent, name)) and inner.resolve() not in skipped]
        folders[:] = sorted(kept, key=natural_order)
        for name in sorted(names, key=natural_order):
            if Path(name).suffix.lower() in IMAGE_SUFFIXES and not name.startswith("."):
                yield Path(parent, name)
