"""Images that one file of outlines lists under the same name, as a CVAT project does for Train/1.jpg and Test/1.jpg."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from meibodesk.files import folded
from meibodesk.formats.outlines.interface import RoiSet
from meibodesk.workflows.importing.outlines.matching import Match, Target


class Namesakes:
    """Sees to it that a picture gets the outlines of only one of the images that a file lists under its name."""

    def __init__(self, sets: Sequence[RoiSet]) -> None:
        self._images_by_name: dict[str, list[str]] = defaultdict(list)
        for roi_set in sets:
            self._images_by_name[_file_name(roi_set.image)].append(roi_set.image)

    def is_repeated(self, image: str) -> bool:
        return bool(image) and len(self._images_by_name[_file_name(image)]) > 1

    def narrowed(self, match: Match | None, image: str) -> Match | None:
        """Keeps the pictures of a match whose folders fit this image better than they fit any of its namesakes."""
        if match is None or not self.is_repeated(image):
            return match
        others = list(self._images_by_name[_file_name(image)])
        others.remove(image)
        targets = [
            target for target in match.targets if all(_fit(image, target) > _fit(other, target) for other in others)
        ]
        return replace(match, targets=targets) if targets else None


def _file_name(image: str) -> str:
    return folded(PureWindowsPath(image).name)


def _fit(image: str, target: Target) -> tuple[int, bool]:
    """Returns how many of the folders in an image's name are among a picture's, and whether all are."""
    given_folders = {folded(name) for name in PureWindowsPath(image).parent.parts}
    own_folders = {folded(name) for name in target.path.absolute().parent.parts}
    return len(given_folders & own_folders), given_folders <= own_folders
