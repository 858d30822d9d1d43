"""Finding the pictures and scans among the files and folders that a user names."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from meibodesk.files import folded, natural_order
from meibodesk.formats import mgd1k
from meibodesk.formats.mask_layout import IMAGES_TABLE, MASK_LAYERS, is_export
from meibodesk.formats.masks.levels import looks_like_mask
from meibodesk.formats.outlines.labels import stems_in
from meibodesk.formats.pictures.images import IMAGE_SUFFIXES, is_picture
from meibodesk.formats.result_folder import LEDGER
from meibodesk.formats.scans.files import SCAN_SUFFIXES, is_scan
from meibodesk.formats.scans.textures import MATERIAL_SUFFIX, textures_among
from meibodesk.formats.unread import Unread, cause_if_unread
from meibodesk.progress import Failure, Notice
from meibodesk.study.terms import Kind, is_study
from meibodesk.wording import count_of

SUFFIXES = {Kind.IMAGE: IMAGE_SUFFIXES, Kind.SCAN: SCAN_SUFFIXES}
_IS_OF_KIND = {Kind.IMAGE: is_picture, Kind.SCAN: is_scan}
_KIND_IN_WORDS = {Kind.IMAGE: "PNG, JPEG, BMP, TIFF or DICOM images", Kind.SCAN: "STL, PLY, OBJ, VTP, PCD or XYZ scans"}
_UNREAD_OF_KIND = {Kind.IMAGE: (Unread.PICTURE,), Kind.SCAN: (Unread.SCANNERS_OWN, Unread.MESH)}
MAX_UNREAD_NAMED = 10  # of each kind
_HIDDEN_FOLDER_PREFIXES = (".", "__MACOSX")


class Listing(NamedTuple):
    """The names of what is in a folder."""

    subfolders: list[str]
    files: list[str]


def list_folder(folder: Path) -> Listing:
    """Lists a folder. One that cannot be read is taken to be empty."""
    for _, subfolders, files in os.walk(folder):
        return Listing(subfolders, files)
    return Listing([], [])


def find_files(
    paths: Iterable[Path],
    kinds: Sequence[Kind],
    skip: Collection[Path] = (),
    may_be_empty: Callable[[Path], bool] | None = None,
) -> Generator[Failure | Notice, None, list[Path]]:
    """Returns the files that `paths` stand for, each once, without entering the folders in `skip`.

    A file that is named is returned, unless it only belongs to a scan, as a texture does. From a folder, only the files
    that look like one of `kinds` are. A folder with none yields a failure, unless `may_be_empty` is true of it.
    """
    skipped = {folder.resolve() for folder in skip}
    files_by_real_path: dict[Path, Path] = {}
    passed_over = []
    for path in paths:
        files = [path]
        if path.is_dir():
            is_wanted = {file: _is_of_any(kinds, file) for file in all_files_under(path, skipped)}
            files = [file for file in is_wanted if is_wanted[file]]
            passed_over += [file for file in is_wanted if not is_wanted[file]]
        if not files and not (may_be_empty and may_be_empty(path)):
            wanted = ", and no ".join(_KIND_IN_WORDS[kind] for kind in kinds)
            yield Failure(f"{path}: the folder has no {wanted}")
        for file in files:
            files_by_real_path.setdefault(file.parent.resolve() / file.name, file)
    yield from name_unread(passed_over, [unread for kind in kinds for unread in _UNREAD_OF_KIND[kind]])
    return (yield from _without_parts_of_scans(list(files_by_real_path.values()), passed_over))


def name_unread(files: Iterable[Path], wanted: Collection[Unread]) -> Iterator[Notice]:
    """Names those of the files that nothing has read which are of one of the `wanted` kinds."""
    files_by_cause = defaultdict(list)
    for file in files:
        files_by_cause[cause_if_unread(file)].append(file)
    for cause in wanted:
        of_cause = files_by_cause[cause]
        for file in of_cause[:MAX_UNREAD_NAMED]:
            yield Notice(f"{file}: not read, as {cause}")
        if rest := of_cause[MAX_UNREAD_NAMED:]:
            yield Notice(f"Nor were {count_of(len(rest), 'more file')} of that kind read, from {rest[0]} on.")


def _without_parts_of_scans(files: list[Path], passed_over: list[Path]) -> Generator[Notice, None, list[Path]]:
    """Returns the files without the scans' material files, and without their textures, each of which is named."""
    scans = [file for file in files if is_scan(file)]
    beside_scans = [folder / name for folder in {scan.parent for scan in scans} for name in list_folder(folder).files]
    textures = textures_among(files, {*scans, *beside_scans, *passed_over})
    for texture in textures:
        yield Notice(f"{texture}: not used, as it is a scan's texture")
    materials = [file for file in files if scans and file.suffix.lower() == MATERIAL_SUFFIX]
    return without(files, [*textures, *materials])


def image_key(name: str) -> str:
    """Returns what names of one image have in common, whether or not they give its folder and its suffix."""
    path = PureWindowsPath(name)  # A Windows path takes both kinds of slash.
    return folded(path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name)


def without(files: Sequence[Path], left_out: Iterable[Path]) -> list[Path]:
    unwanted = set(left_out)
    return [file for file in files if file not in unwanted]


def files_under(top: Path, kinds: Sequence[Kind], skipped: Collection[Path] = ()) -> Iterator[Path]:
    """Yields the files that look like one of `kinds`, from the folders that `walk` enters."""
    return (file for file in all_files_under(top, skipped) if _is_of_any(kinds, file))


def all_files_under(top: Path, skipped: Collection[Path] = ()) -> Iterator[Path]:
    for folder, names in walk(top, skipped):
        for name in names:
            yield folder / name


def _is_of_any(kinds: Sequence[Kind], file: Path) -> bool:
    return any(_IS_OF_KIND[kind](file) for kind in kinds)


def walk(
    top: Path, skipped: Collection[Path] = (), *, with_gland_masks: bool = False
) -> Iterator[tuple[Path, list[str]]]:
    """Yields a folder and those below it, each with the names of its files, in natural order.

    It leaves out what is hidden, studies, folders of masks or results, and the resolved paths in `skipped`.
    With `with_gland_masks`, it does enter the folders that hold a mask for each gland of one picture.
    """
    for folder_name, subfolders, file_names in os.walk(top):
        folder = Path(folder_name)
        left_out = _derived_folders(folder, subfolders, file_names)
        if not with_gland_masks:
            left_out.update(gland_mask_folders(folder, subfolders, file_names))
        entered = [name for name in subfolders if name not in left_out and _may_enter(folder / name, skipped)]
        subfolders[:] = sorted(entered, key=natural_order)  # `os.walk` goes on with what is left in its list
        visible = [name for name in file_names if not name.startswith(".")]
        yield folder, sorted(visible, key=natural_order)


def _derived_folders(folder: Path, subfolders: Collection[str], file_names: Collection[str]) -> set[str]:
    """Returns the names of the subfolders that hold masks or results, if this folder has a layout that is known."""
    derived: set[str] = set()
    if LEDGER in file_names or (IMAGES_TABLE in file_names and is_export(folder)):  # MeiboDesk's results
        derived.update(MASK_LAYERS, ("teeth", "cropped"))
    if mgd1k.PICTURES in subfolders:
        derived.update(mgd1k.MASKS.values())
    return derived


def _may_enter(folder: Path, skipped: Collection[Path]) -> bool:
    if folder.name.startswith(_HIDDEN_FOLDER_PREFIXES):
        return False
    return not is_study(folder) and folder.resolve() not in skipped


def gland_mask_folders(
    parent: Path, subfolders: Sequence[str], file_names: Sequence[str], only: Collection[str] | None = None
) -> Iterator[str]:
    """Yields the subfolders that are named after a picture beside them and whose first pictures include a mask.

    `only` has the folded stems of the pictures to consider. Without it, all are.
    """
    if not subfolders:
        return
    pictures = [Path(name) for name in file_names if Path(name).suffix.lower() in IMAGE_SUFFIXES]
    stems = {folded(picture.stem) for picture in pictures}
    if only is not None:
        stems = {stem for stem in stems if stem in only}
    for name in sorted(subfolders, key=natural_order):
        if any(folded(stem) in stems for stem, _ in stems_in(name)):
            first_pictures = islice(files_under(parent / name, [Kind.IMAGE]), 2)  # one may be a copy of the photograph
            if any(map(looks_like_mask, first_pictures)):
                yield name
