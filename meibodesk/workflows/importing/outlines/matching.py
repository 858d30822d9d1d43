"""Which picture a file of outlines is for, going by the names of files and folders."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath, PureWindowsPath

from meibodesk.files import folded, readable_name
from meibodesk.formats.outlines.labels import OutlineRole, meaning_of, stems_in, words_of
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.workflows.importing.finding import image_key

# Names of files and folders that only say what the outlines are, such as "eyelid" or "ghosts".
_ROLE_NAMES = {role.value for role in OutlineRole} | {f"{role}s" for role in OutlineRole}

# Where a picture is looked for: in one folder, in any folder of a given name, or (None) anywhere.
# The path `a/*` stands for every folder in `a`.
_Place = Path | str | None


@dataclass(frozen=True)
class Target:
    """A picture that outlines can be imported for: a file to import or, with `case_id`, a case's stored original."""

    path: Path
    name: str
    stem: str
    case_id: int | None = None

    @classmethod
    def of_file(cls, picture: Path) -> "Target":
        return cls(picture, readable_name(picture), picture.stem)

    @classmethod
    def of_further_lid(cls, page: "Target", number: str) -> "Target":
        """Returns the target for a lid such as `page-2`, which has no picture but its page's."""
        name = PurePath(page.name)
        return cls(page.path, f"{name.stem}-{number}{name.suffix}", f"{page.stem}-{number}")

    @classmethod
    def of_case(cls, study: Study, case: Case) -> "Target":
        return cls(study.original_path(case.original), case.name, case.stem, case.id)


@dataclass(frozen=True)
class Match:
    """The pictures that fit a file of outlines. With more than one, the match is ambiguous.

    `hint` is the part of the file's name that may say what its outlines are, such as "_ghosts".
    `doubt` says why the match may be wrong, and is empty for a sure one.
    """

    targets: Sequence[Target]
    hint: str = ""
    doubt: str = ""


class TargetIndex:
    """Looks pictures up by their name and their folder.

    A file that lies in a folder with pictures is matched with those alone, unless the caller passes `anywhere`.
    """

    def __init__(self, targets: Iterable[Target]) -> None:
        self._by_place: dict[tuple[_Place, str], list[Target]] = defaultdict(list)
        self._in_folder: dict[Path, list[Target]] = defaultdict(list)
        for target in targets:
            self.add(target)

    def add(self, target: Target) -> None:
        folder = _folder_of(target.path)
        self._in_folder[folder].append(target)
        for key in {folded(target.stem), image_key(target.name)}:
            for place in (folder, folded(folder.name), folder.parent / "*", None):
                self._by_place[place, key].append(target)

    def with_stem(self, stem: str) -> list[Target]:
        """Returns the pictures with this stem, in whichever folder."""
        return self._by_place.get((None, folded(stem)), [])

    def by_file_name(self, path: Path, *, anywhere: bool) -> Match | None:
        """Matches a file by its own name, or else by the name of its folder."""
        folder = _folder_of(path)
        apart_from_pictures = folder not in self._in_folder
        anywhere = anywhere or apart_from_pictures
        by_folder = self.by_folder_name(path)
        is_single_roi = path.suffix.lower() == ".roi"
        for stem, rest in stems_in(path.stem):
            matches = self._nearest(folder, image_key(stem), anywhere=anywhere)
            if not matches:
                continue
            if by_folder and apart_from_pictures and (is_single_roi or _doubt_about(rest)):
                break  # 0007/0001-0123-0456.roi is for 0007.png, and not for 0001.png
            hint = rest
            if not words_of(rest) and anywhere and folded(folder.name) in _ROLE_NAMES:
                hint = folder.name  # as in ghosts/lid.zip
            doubt = "" if is_single_roi else _doubt_about(rest)
            return Match(_prefer_named(matches, stem), hint, doubt)
        return by_folder

    def by_folder_name(self, path: Path) -> Match | None:
        """Matches a file by the name of its folder, as `lid/RoiSet.zip` is for `lid.png`."""
        folder = _folder_of(path)
        anywhere = folder.parent not in self._in_folder
        for stem, rest in stems_in(folder.name):
            matches = self._nearest(folder.parent, image_key(stem), anywhere=anywhere)
            if matches:
                hint = path.stem if meaning_of(words_of(path.stem)) else rest
                return Match(matches, hint, _doubt_about(rest))
        return None

    def as_only_picture(self, path: Path) -> Match | None:
        """Matches a file that names no picture, such as `RoiSet.zip` or `eyelid.roi`, with its folder's only one."""
        pictures = self._in_folder.get(_folder_of(path), [])
        if len(pictures) == 1 and (_has_role_name(path) or _has_default_name(path)):
            return Match(pictures, hint=path.stem)
        return None

    def by_image_name(self, path: Path, image: str, *, anywhere: bool) -> Match | None:
        """Matches a file by the name of the image that is written in it, which may include folders."""
        given = PureWindowsPath(image)  # A Windows path takes both kinds of slash.
        folder = _folder_of(path)
        given_folder = folder
        if not given.anchor:
            given_folder = Path(os.path.normpath(folder.joinpath(*given.parent.parts)))
        anywhere = anywhere or folder not in self._in_folder or len(given.parts) > 1
        key = image_key(image)
        matches = (
            self._by_place.get((given_folder, key))
            or self._by_place.get((folded(given.parent.name), key))
            or self._nearest(folder, key, anywhere=anywhere)
        )
        return Match(_prefer_named(matches, given.name)) if matches else None

    def _nearest(self, folder: Path, key: str, *, anywhere: bool) -> list[Target]:
        """Returns the pictures with this key from the place nearest to `folder` that has any."""
        places: list[_Place] = [folder]
        if anywhere:
            places += [
                folder.parent,
                folded(folder.name),  # a folder of the same name
                folder.parent / "*",  # as a/images/lid.png is for a/rois/lid.zip
                None,
            ]
        for place in places:
            if matches := self._by_place.get((place, key)):
                return matches
        return []


def _folder_of(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute().parent))


def _prefer_named(targets: list[Target], name: str) -> list[Target]:
    """Narrows pictures that share a stem to those with exactly this file name, if there are any."""
    named = [target for target in targets if folded(target.name) == folded(name)]
    return named or targets


def _has_role_name(path: Path) -> bool:
    return words_of(path.stem) in _ROLE_NAMES and not _has_digits(path.stem)


def _has_default_name(path: Path) -> bool:
    """Says whether a file has a name that Fiji gives, such as `RoiSet.zip` or `0123-0456.roi`."""
    if words_of(path.stem):
        return False
    return "roi" in folded(path.stem) or (path.suffix.lower() == ".roi" and "-" in path.stem)


def _doubt_about(rest_of_name: str) -> str:
    """Returns a doubt if only a number follows the picture's stem: `lid_2.zip` may be for a missing `lid_2.png`."""
    has_letters = any(character.isalpha() for character in rest_of_name)
    if _has_digits(rest_of_name) and not has_letters:
        return "only the start of its name is the image's"
    return ""


def _has_digits(text: str) -> bool:
    return any(character.isdigit() for character in text)
