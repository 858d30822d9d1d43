"""Which picture, and which layer, each mask file is for."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from meibodesk.errors import FileError
from meibodesk.files import folded
from meibodesk.layers import Layer
from meibodesk.lids.annotation import ANATOMY
from meibodesk.progress import Failure, Notice
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.importing.finding import files_under
from meibodesk.workflows.importing.folders import PictureFolders
from meibodesk.workflows.importing.masks import names
from meibodesk.workflows.importing.outlines.matching import Target


class Series(NamedTuple):
    """What masks that are kept and named alike have in common. They are taken to use their values alike."""

    folder_name: str  # empty for masks that lie beside their pictures
    ending: str
    layer: Layer | None


@dataclass(frozen=True)
class MaskFile:
    """The mask of a whole layer for the pictures with one folded `stem`. `layer` is None if nothing names it."""

    path: Path
    stem: str
    rest_of_name: str
    layer: Layer | None
    series: Series
    is_requested: bool  # true in a folder that the user named for masks


class MaskIndex:
    """The masks of one import: those in the `folders` that were named for layers, and those that were `found`."""

    def __init__(self, folders: Mapping[Layer, Path], found: Sequence[Path], pictures: Collection[Path]) -> None:
        self._folders = folders
        self._targets_by_stem: dict[str, list[Target]] = defaultdict(list)
        self._masks_by_stem: dict[str, list[MaskFile]] = defaultdict(list)
        self.single_glands: list[Path] = []  # the files that may each show one gland, and are read as outlines

        # A folder of masks may be the pictures' own.
        real_pictures = {picture.resolve() for picture in pictures} if folders else set()
        self._files: list[tuple[Path, Layer | None]] = []  # each with the layer that its folder was named for
        for layer, folder in folders.items():
            if not folder.is_dir():
                raise FileError(folder, "there is no such folder of masks")
            in_folder = files_under(folder, [Kind.IMAGE])
            self._files += [(path, layer) for path in in_folder if path.resolve() not in real_pictures]
        requested = {path.resolve() for path, _ in self._files} if found else set()
        self._files += [(path, None) for path in dict.fromkeys(found) if path.resolve() not in requested]

    @property
    def paths(self) -> list[Path]:
        return [path for path, _ in self._files]

    def match(self, targets: Sequence[Target], neighbours: Sequence[Path]) -> None:
        """Gives the masks to the pictures that are imported. Those of the `neighbours`, which are not, go unused."""
        for target in targets:
            self._targets_by_stem[folded(target.stem)].append(target)
        stems = {*self._targets_by_stem, *(folded(picture.stem) for picture in neighbours)}
        picture_folders = PictureFolders(target.path for target in targets)
        masks: list[MaskFile] = []
        stems_with_single_glands = set()
        for path, given_layer in self._files:
            stem, rest = self._picture_of(path, given_layer, stems)
            if self._is_for_another_folder(path, stem, picture_folders):
                continue
            if stem and names.is_whole_layer(rest):
                masks += self._as_mask_file(path, stem, rest, given_layer)
            elif given_layer in (Layer.GLANDS, None):
                self.single_glands.append(path)
                stems_with_single_glands.add(stem)
        for mask in masks:
            # `lid_glands.png` is not all of the glands if `lid_ghosts.png` lies beside it.
            if mask.stem in stems_with_single_glands and names.layer_named(mask.rest_of_name) is Layer.GLANDS:
                self.single_glands.append(mask.path)
            else:
                self._masks_by_stem[mask.stem].append(mask)

    def _picture_of(self, path: Path, given_layer: Layer | None, stems: Collection[str]) -> tuple[str, str]:
        """Returns the stem of a mask's picture and the rest of the mask's name, or two empty texts."""
        by_name = [match for match in names.picture_stems(path.stem) if match[0] in stems]
        by_folder = [match for match in names.picture_stems(path.parent.name) if match[0] in stems]
        if not by_folder or (given_layer and path.parent == self._folders[given_layer]):
            return by_name[0] if by_name else ("", "")
        stem, rest_of_folder = by_folder[0]
        may_be_glands_number = path.stem.isdecimal() and given_layer in (Layer.GLANDS, None)  # as in 1/2.png for 1.jpg
        if by_name and not may_be_glands_number:
            own_stem, rest = by_name[0]
            return own_stem, rest + rest_of_folder
        # A name that says nothing, such as `a.png`, is a gland's.
        return stem, path.stem + rest_of_folder if names.describes_mask(path.stem) else "1"

    def _is_for_another_folder(self, path: Path, stem: str, picture_folders: PictureFolders) -> bool:
        """Tells whether a mask such as `masks/P01/lid.png` has only namesakes such as `photos/P02/lid.png` to go to."""
        targets = self._targets_by_stem.get(stem)
        if not targets or path.parent in self._folders.values() or folded(path.parent.name) == stem:
            return False
        return all(picture_folders.is_elsewhere(Path(path.parent.name), target.path) for target in targets)

    def _as_mask_file(self, path: Path, stem: str, rest: str, given_layer: Layer | None) -> Iterator[MaskFile]:
        """Yields the mask, unless its name says that it is not of the layer that its folder was named for."""
        folders = [folder for folder in names.mask_folders_of(path) if folded(folder.name) != stem]
        if given_layer:
            root = self._folders[given_layer]
            folders = [folder for folder in folders if root in folder.parents]
            place = root.name
        else:
            folders = [folder for folder in folders if not self._holds_picture(folder, stem)]
            place = folders[0].name if folders else ""
        named_layers = filter(None, map(names.layer_named, [rest, *(folder.name for folder in folders)]))
        layer = next(named_layers, given_layer)
        if given_layer in (layer, Layer.GLANDS, None):
            series = Series(place, folded(rest), layer)
            yield MaskFile(path, stem, rest, layer, series, is_requested=given_layer is not None)

    def _holds_picture(self, folder: Path, stem: str) -> bool:
        """Tells whether a folder such as `lids` has the photograph too, and so says nothing of what its masks mark."""
        return any(folder in target.path.parents for target in self._targets_by_stem.get(stem, ()))

    @property
    def targets(self) -> list[Target]:
        """The pictures that may have masks."""
        return [target for stem in self._masks_by_stem for target in self._targets_by_stem.get(stem, ())]

    def series(self) -> dict[Series, list[MaskFile]]:
        masks_by_series = defaultdict(list)
        for masks in self._masks_by_stem.values():
            for mask in masks:
                masks_by_series[mask.series].append(mask)
        return masks_by_series

    def masks_of(self, target: Target, layer: Layer | None) -> list[MaskFile]:
        """Returns the files that may be a picture's mask of one layer. Those that the user named win over any found.

        Where several pictures share a stem, a mask is for the one whose folders are most like its own. If that does not
        single one out, this raises `FileError`.
        """
        stem = folded(target.stem)
        masks = [mask for mask in self._masks_by_stem.get(stem, ()) if mask.layer is layer]
        masks = [mask for mask in masks if mask.is_requested] or masks
        rivals = [other for other in self._targets_by_stem.get(stem, ()) if other != target]
        lead_by_mask = {
            mask: _nearness(mask, target) - max((_nearness(mask, rival) for rival in rivals), default=0)
            for mask in masks
        }
        own = [mask for mask in masks if lead_by_mask[mask] > 0]
        shared = [mask for mask in masks if lead_by_mask[mask] == 0]
        if shared and not own:
            raise FileError(shared[0].path, f"not imported for {target.path}: several images or masks have this stem")
        nearest = max((_nearness(mask, target) for mask in own), default=0)
        return list({mask.path: mask for mask in own if _nearness(mask, target) == nearest}.values())

    def report_missing(
        self, single_glands: Mapping[Path, str], absent_stems: Collection[str]
    ) -> Iterator[Failure | Notice]:
        """Says for each folder how many pictures have no mask, and masks no picture. No match at all is a failure.

        `single_glands` are the files that were read as outlines, each with its picture's stem. The pictures with the
        folded `absent_stems` are known to be missing.
        """
        masks = [mask for stem in self._targets_by_stem for mask in self._masks_by_stem.get(stem, ())]
        used = {*single_glands, *(mask.path for mask in masks)}
        unused = [
            (path, layer) for path, layer in self._files if path not in used and folded(path.stem) not in absent_stems
        ]
        picture_count = sum(map(len, self._targets_by_stem.values()))

        for layer, folder in self._folders.items():
            covered = {mask.stem for mask in masks if mask.layer is layer}
            covered.update(folded(stem) for stem in single_glands.values() if layer is Layer.GLANDS)
            missing = sum(len(targets) for stem, targets in self._targets_by_stem.items() if stem not in covered)
            if missing and layer in ANATOMY:  # most lids have no unreadable area
                message = f"{folder}: no {layer} mask has the stem of {count_of(missing, 'image')}"
                yield Failure(message) if missing == picture_count else Notice(message)
            if missing < picture_count:
                yield from _report_unused([path for path, given_layer in unused if given_layer is layer], folder)
        found = [path for path, given_layer in unused if given_layer is None]
        if found:
            yield from _report_unused(found, found[0].parent)


def _report_unused(paths: Sequence[Path], folder: Path) -> Iterator[Notice]:
    if paths:
        count = count_of(len(paths), "mask")
        example = paths[0].relative_to(folder)
        yield Notice(f"{folder}: no image of this import has the stem of {count}, such as {example}")


def _nearness(mask: MaskFile, picture: Target) -> int:
    """Returns a positive score for how alike the folders of a mask and a picture are. The innermost counts most."""
    mask_folders = mask.path.absolute().parent.parts
    picture_folders = picture.path.absolute().parent.parts
    shared_count = len({*mask_folders} & {*picture_folders})
    has_like_folder = mask_folders[-1] == picture_folders[-1]
    return 1 + shared_count + (len(mask_folders) if has_like_folder else 0)
