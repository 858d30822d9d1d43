"""Finding the pictures and scans among the files and folders that a user names."""

import os
import re
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from pathlib import Path

from meibodesk.formats.images import IMAGE_SUFFIXES
from meibodesk.formats.mask_layout import PICTURES
from meibodesk.formats.result_folder import LEDGER
from meibodesk.formats.scans.files import SCAN_SUFFIXES
from meibodesk.lids.annotation import ANATOMY
from meibodesk.progress import Failure
from meibodesk.study.cases import Kind
from meibodesk.study.folder import is_study

SUFFIXES = {Kind.IMAGE: IMAGE_SUFFIXES, Kind.SCAN: SCAN_SUFFIXES}
_NAMES = {Kind.IMAGE: "PNG, JPEG, BMP or TIFF images", Kind.SCAN: "STL, PLY, OBJ, PCD or XYZ scans"}


def natural_order(text: str) -> list[tuple[str, int]]:
    """Puts lid2 before lid10."""
    return [(words, int(number or 0)) for words, number in re.findall(r"(\D*)(\d{0,30})", text.casefold())]


def find_files(
    paths: Iterable[Path], kinds: Sequence[Kind], skip: Collection[Path] = ()
) -> Generator[Failure, None, list[Path]]:
    """A file that is named is always tried. In a folder, only what looks like one of these kinds is."""
    skipped = {folder.resolve() for folder in skip}
    found: dict[Path, Path] = {}
    for path in paths:
        pictures = list(files_under(path, kinds, skipped)) if path.is_dir() else [path]
        if not pictures:
            yield Failure(f"{path}: the folder has no {', and no '.join(_NAMES[kind] for kind in kinds)}")
        for picture in pictures:
            found.setdefault(picture.parent.resolve() / picture.name, picture)
    return list(found.values())


def files_under(folder: Path, kinds: Sequence[Kind], skipped: Collection[Path] = ()) -> Iterator[Path]:
    suffixes = {suffix for kind in kinds for suffix in SUFFIXES[kind]}
    for parent, folders, names in os.walk(folder):
        derived = (*ANATOMY, "teeth", "cropped") if LEDGER in names else ANATOMY if PICTURES in folders else ()
        kept = [name for name in folders if not name.startswith((".", "__MACOSX")) and name not in derived]
        kept = [name for name in kept if not is_study(inner := Path(parent, name)) and inner.resolve() not in skipped]
        folders[:] = sorted(kept, key=natural_order)
        for name in sorted(names, key=natural_order):
            if Path(name).suffix.lower() in suffixes and not name.startswith("."):
                yield Path(parent, name)
