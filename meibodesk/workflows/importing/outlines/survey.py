"""Finding the masks and reading the outlines that come with an import, before anything is stored."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path, PureWindowsPath
from typing import Self

import shapely

from meibodesk.errors import FileError, describe
from meibodesk.files import folded
from meibodesk.formats.outlines import gland_masks
from meibodesk.formats.outlines.interface import OutlineFormat, RoiSet
from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.formats.scans.files import is_scan
from meibodesk.formats.unread import Unread, cause_if_unread
from meibodesk.layers import Layer
from meibodesk.lids.geometry.raster import polygons
from meibodesk.progress import Event, Failure, Notice, Progress
from meibodesk.study.cases import all_cases
from meibodesk.study.folder import Study
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.importing.finding import find_files, name_unread, without
from meibodesk.workflows.importing.folders import PictureFolders
from meibodesk.workflows.importing.masks.among_pictures import masks_among
from meibodesk.workflows.importing.masks.matching import MaskIndex
from meibodesk.workflows.importing.masks.names import picture_stems
from meibodesk.workflows.importing.outlines.labels import FoundSet, Labels
from meibodesk.workflows.importing.outlines.matching import Match, Target
from meibodesk.workflows.importing.outlines.namesakes import Namesakes
from meibodesk.workflows.importing.outlines.pictures import PictureChooser, is_readable
from meibodesk.workflows.importing.outlines.placing import Placement
from meibodesk.workflows.importing.outlines.reading import ReadableFormats, read_gland_mask, read_sets
from meibodesk.workflows.importing.outlines.roles import place
from meibodesk.workflows.importing.outlines.searching import OutlineSearch, Surroundings
from meibodesk.workflows.importing.outlines.storing import UNTOUCHED_STATUSES
from meibodesk.workflows.importing.request import Import, MaskFrame

MAX_VERTICES_IN_MEMORY = 2_000_000  # beyond these, a file is read again when its picture's turn comes
FILES_PER_PROGRESS_EVENT = 10
MAX_IMAGES_LISTED = 5  # in the message about outlines whose images were not found

_Reading = Callable[[], Iterator[Event]]


@dataclass(frozen=True)
class _KeptSet:
    """A set of outlines that waits for its picture's turn. With `reread_as`, they were dropped to save memory."""

    found_set: FoundSet
    reread_as: OutlineFormat | None = None

    def whole(self) -> FoundSet:
        if self.reread_as is None:
            return self.found_set
        return replace(self.found_set, content=read_sets(self.found_set.path, self.reread_as)[0])


class Survey:
    """What an import would bring. `run` fills it in, and changes nothing in the study.

    Use it as a context manager: pictures that came out of outline files are deleted when it ends.
    `stems_of_cut_lids` are known from a table to be those of a page's lids, and are folded.
    """

    def __init__(self, request: Import, study: Study | None, stems_of_cut_lids: Collection[str] = ()) -> None:
        self._stems_of_cut_lids = stems_of_cut_lids
        self._request = request
        self._study = study
        self._formats = ReadableFormats()
        self._scratch = tempfile.TemporaryDirectory()
        self._sets: dict[Target, list[_KeptSet]] = defaultdict(list)
        self._vertex_count = 0
        self._folders = PictureFolders(())
        self._unread: list[Path] = []  # the files that no format has taken, and of which nothing has been said
        self.files: list[Path] = []  # the pictures and scans to import
        self.gland_masks: dict[Path, str] = {}  # the masks of single glands, each with its picture's stem
        self.labels = Labels()
        self.masks = MaskIndex({}, found=(), pictures=())  # those of whole layers
        self.further_lids: Mapping[Path, list[Target]] = {}  # of the pages among `files`, that have masks or outlines

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    @property
    def targets(self) -> list[Target]:
        """The pictures that outlines were found for."""
        return list(self._sets)

    def may_have_work(self, target: Target) -> bool:
        """Returns whether the study has a case of this picture's name that people have worked on."""
        return folded(target.name) in self._names_with_work

    @cached_property
    def _names_with_work(self) -> set[str]:
        if self._study is None:
            return set()
        with self._study.reading() as db:
            return {folded(case.name) for case in all_cases(db) if case.status not in UNTOUCHED_STATUSES}

    def placement(self, target: Target, labels: dict[str, OutlineRole], roles: dict[str, OutlineRole]) -> Placement:
        """Returns a picture's outlines with their roles, given the user's choices for labels and single outlines."""
        sets = [kept.whole() for kept in self._sets.get(target, ())]
        return place(target, sets, self.labels.with_choices(labels), roles)

    def run(self) -> Iterator[Event]:
        """Finds the pictures and scans, reads every file of outlines, and counts the labels."""
        readings = yield from self._plan()
        for done, reading in enumerate(readings):
            if done % FILES_PER_PROGRESS_EVENT == 0:
                yield Progress("Looking for outlines", done, len(readings))
            try:
                yield from reading()
            except (FileError, OSError) as error:
                yield Failure(describe(error))
        yield from name_unread(self._unread, (Unread.OUTLINES, Unread.ARCHIVE))
        for kept_sets in self._sets.values():
            self.labels.add_picture(label for kept in kept_sets for label in kept.found_set.labels)

    def _plan(self) -> Generator[Failure | Notice, None, list[_Reading]]:
        """Fills in `files`, and returns a call for each file that may hold outlines."""
        skipped = list(self._request.masks.values())
        if self._study:
            skipped.append(self._study.folder)
        search = OutlineSearch(self._request, self._formats, skipped)
        named_files = search.named_files()
        not_pictures = set(named_files)
        other_paths = [path for path in self._request.paths if path not in not_pictures]
        self.files = yield from find_files(other_paths, list(Kind), skipped, may_be_empty=search.holds_outlines)
        self._unread += search.other_files()

        found_masks = masks_among([path for path in self.files if not is_scan(path)])
        self.files = without(self.files, found_masks)
        pictures = [path for path in self.files if not is_scan(path)]
        self._folders = PictureFolders(pictures)
        around = search.around(pictures)
        found_masks += _masks_beside(pictures, without(around.neighbouring_pictures, found_masks))
        neighbours = without(around.neighbouring_pictures, found_masks)
        self.masks = MaskIndex(self._request.masks, [*found_masks, *around.gland_masks], [*pictures, *neighbours])

        scratch = Path(self._scratch.name)
        chooser = PictureChooser(pictures, neighbours, self._study, scratch, self._stems_of_cut_lids)
        for mask in self.masks.paths:
            chooser.note_further_lid(mask.stem)
        self.further_lids = chooser.further_lids
        self.masks.match([*map(Target.of_file, pictures), *chain(*self.further_lids.values())], neighbours)
        return self._readings(pictures, named_files, around, chooser)

    def _readings(
        self, pictures: list[Path], named_files: list[Path], around: Surroundings, chooser: PictureChooser
    ) -> list[_Reading]:
        """Returns one call for each file. A file that was found in several ways is read as it was found first."""
        readings: dict[Path, _Reading] = {}
        for path in pictures:
            readings.setdefault(path.parent.resolve() / path.name, partial(self._read_overlay, path))

        scan_stems = {path.with_suffix("").absolute() for path in self.files if is_scan(path)}

        def add(paths: list[Path], read: Callable[[Path, PictureChooser], Iterator[Event]]) -> None:
            for path in paths:
                holds_scan_labels = path.with_suffix("").absolute() in scan_stems
                if not holds_scan_labels:
                    readings.setdefault(path.parent.resolve() / path.name, partial(read, path, chooser))

        add(named_files, partial(self._read_file, named_by_user=True))
        add(around.in_named_folders, self._read_file)
        add(around.beside_named_pictures, self._read_neighbouring_file)
        add(self.masks.single_glands, self._read_mask)
        return list(readings.values())

    def _read_overlay(self, picture: Path) -> Iterator[Event]:
        """Keeps the outlines that are stored inside a picture's own file, as in a TIFF that ImageJ saved."""
        try:
            for file_format in self._formats.by_signature(picture):
                for content in read_sets(picture, file_format):
                    found_set = FoundSet(picture, content, upright=file_format.upright, embedded=True)
                    self._keep(Target.of_file(picture), found_set)
        except FileError as error:
            if is_readable(picture):  # An unreadable picture is reported when it is imported.
                yield Failure(str(error))

    def _read_mask(self, path: Path, chooser: PictureChooser) -> Iterator[Event]:
        """Keeps the outline in a mask of one gland, such as `lid/3.png` or `lid_3.png` for the picture `lid.png`."""
        by_name = chooser.on_disk.by_file_name(path, anywhere=True)
        by_folder = chooser.on_disk.by_folder_name(path)
        has_picture_stem = by_name and any(folded(target.stem) == folded(path.stem) for target in by_name.targets)
        if has_picture_stem and (not by_folder or path.parent == self._request.masks.get(Layer.GLANDS)):
            return  # it is the mask of all that picture's glands
        match = by_folder or by_name
        if match is None:
            return
        target = yield from chooser.choose(path, match)
        if target is None:
            return
        self.gland_masks[path] = target.stem
        name = _gland_name(path, target, otherwise=path.stem if by_folder else match.hint)
        content = read_gland_mask(path, name)
        upright = self._request.mask_frame is not MaskFrame.STORED
        self._keep(target, FoundSet(path, content, upright, doubt=_doubt_about_pieces(content)))

    def _read_neighbouring_file(self, path: Path, chooser: PictureChooser) -> Iterator[Event]:
        """Reads a file that only lies beside a named picture, if its name ties it to a picture of the import."""
        if chooser.is_named_for_imported_picture(path):
            yield from self._read_file(path, chooser)

    def _read_file(self, path: Path, chooser: PictureChooser, *, named_by_user: bool = False) -> Iterator[Event]:
        """Keeps the outlines in a file. A stray file that has no format's signature is left for `name_unread`."""
        formats = self._formats.by_signature(path)
        outlines_expected = named_by_user or chooser.is_named_after_picture(path)
        if outlines_expected:
            formats += [file_format for file_format in self._formats.by_suffix(path) if file_format not in formats]
        for file_format in formats:
            if sets := read_sets(path, file_format):
                yield from self._keep_sets(path, file_format, sets, chooser, named_by_user=named_by_user)
                return
        if outlines_expected:
            message = f"{path}: {cause_if_unread(path) or 'it holds no outlines of a kind that can be read'}"
            yield Failure(message) if named_by_user else Notice(message)
        else:
            self._unread.append(path)

    def _keep_sets(
        self,
        path: Path,
        file_format: OutlineFormat,
        sets: list[RoiSet],
        chooser: PictureChooser,
        *,
        named_by_user: bool,
    ) -> Iterator[Event]:
        """Keeps each of a file's sets of outlines for its picture, and reports those that have none."""
        is_only_set = len(sets) == 1
        namesakes = Namesakes(sets)
        missing_images = []
        for index, content in enumerate(sets):
            if not (content.rois or content.unusable or content.flags):
                continue
            match = chooser.match(path, content, is_only_set=is_only_set, named_by_user=named_by_user)
            match = namesakes.narrowed(match, content.image)
            if not (is_only_set and chooser.is_named_after_picture(path)):
                match = self._within_given_folder(match, content.image)
            if match is None and content.picture:
                unpacked = chooser.unpack(path, content)
                self.files.append(unpacked.path)
                match = Match([unpacked])

            if match:
                target = yield from chooser.choose(path, match, content)
                if target:
                    outlines = replace(content, picture=None)
                    found_set = FoundSet(path, outlines, file_format.upright, index, hint=match.hint, doubt=match.doubt)
                    self._keep(target, found_set, reread_as=file_format if is_only_set else None)
            elif content.rois or content.image:
                missing_images.append(content.image)
            elif content.unusable:
                yield Notice(f"{path}: not used: {', '.join(content.unusable)}")

        if missing_images:
            message = _missing_images_message(path, missing_images)
            if any(map(namesakes.is_repeated, missing_images)):
                message += "; images that share a name must each be in the folder that the file gives them"
            is_wanted = named_by_user or not self.files
            yield Failure(message) if is_wanted and len(missing_images) == len(sets) else Notice(message)

    def _within_given_folder(self, match: Match | None, image: str) -> Match | None:
        """Drops the pictures of a match that lie in another folder than the one that the file gives its image."""
        if match is None:
            return None
        given = PureWindowsPath(image).parent
        targets = [
            target for target in match.targets if target.case_id or not self._folders.is_elsewhere(given, target.path)
        ]
        return replace(match, targets=targets) if targets else None

    def _keep(self, target: Target, found_set: FoundSet, reread_as: OutlineFormat | None = None) -> None:
        """Remembers a set. Once memory is short, one that can be read again in `reread_as` keeps only its labels."""
        found_set = found_set.labelled(target)
        if found_set.content.rois:
            self._vertex_count += int(
                shapely.get_num_coordinates([roi.outline for roi in found_set.content.rois]).sum()
            )
        if reread_as is not None and self._vertex_count > MAX_VERTICES_IN_MEMORY:
            emptied = replace(found_set, content=RoiSet())
            self._sets[target].append(_KeptSet(emptied, reread_as))
        else:
            self._sets[target].append(_KeptSet(found_set))


def _masks_beside(pictures: Sequence[Path], neighbours: Sequence[Path]) -> list[Path]:
    """Returns the masks among the neighbours of pictures that were named one by one, if they are named after those."""
    stems = {folded(picture.stem) for picture in pictures}
    related = [path for path in neighbours if any(stem in stems for stem, _ in picture_stems(path.stem))]
    return without(masks_among(related), pictures)


def _gland_name(mask: Path, picture: Target, *, otherwise: str) -> str:
    """Returns what a mask's file name calls its gland: "ghost2" for `lid_ghost2.png`, if the picture is `lid.png`."""
    name = otherwise
    if folded(mask.stem).startswith(folded(f"{picture.stem}_")):
        name = mask.stem[len(picture.stem) :] or otherwise
    return name.strip("-_. ")


def _doubt_about_pieces(mask_content: RoiSet) -> str:
    """Returns a doubt if what is taken for one gland falls into many pieces, and otherwise an empty text."""
    glands = [roi for roi in mask_content.rois if roi.label == OutlineRole.GLAND]
    piece_count = max((len(polygons(gland.outline)) for gland in glands), default=0)
    return f"it is in {piece_count} pieces" if piece_count > gland_masks.MAX_PIECES_OF_ONE_GLAND else ""


def _missing_images_message(path: Path, images: list[str]) -> str:
    """Says that a file's outlines for these images were left out. A name is empty if the file gives none."""
    listed = ", ".join(images[:MAX_IMAGES_LISTED])
    if len(images) > MAX_IMAGES_LISTED:
        listed += f" and {len(images) - MAX_IMAGES_LISTED:,} more"
    cause = f"no image was found for {listed}" if listed else "no image has its stem"
    return f"{path}: {count_of(len(images), 'set')} of outlines not imported, as {cause}"
