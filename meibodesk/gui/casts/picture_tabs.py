"""The one or two pictures that a jaw is being reconstructed from, and the files that hand them to the worker."""

import tempfile
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtWidgets import QTabWidget

from meibodesk.arrays import Array, Mask
from meibodesk.files import readable_name, write_whole
from meibodesk.formats.pictures.images import encode
from meibodesk.gui.casts.marked_pad import MarkedPad
from meibodesk.gui.widgets.builders import escape_ampersands
from meibodesk.jaws.reconstruction.photos import HEIGHT, WIDTH
from meibodesk.workflows.jobs.requests import JawPicture
from meibodesk.workflows.scans.drafts import DraftJaw
from meibodesk.workflows.scans.reconstructions import read_colours, read_grey_levels

MAX_PICTURES = 2
OUTLINE_MARGIN = 0.04  # of its width


class OpenPicture(MarkedPad):
    """A pad with a photo or a sketch on it. With no `file`, it begins as an empty page."""

    def __init__(self, file: Path | None, is_sketch: bool) -> None:
        tones = read_grey_levels(file) if file else np.ones((HEIGHT, WIDTH), np.float32)
        colours = read_colours(file, tones.shape) if file and not is_sketch else None
        super().__init__()
        self.file = file
        self.is_turned = False
        self.start_with(tones, is_sketch, colours)

    @property
    def is_blank(self) -> bool:
        return self.file is None and not self.is_edited and not self.is_turned

    def turn(self) -> None:
        """Turns the picture by a quarter. A sketch keeps what was drawn on it, but a photo's outline is found anew."""
        assert self.tones is not None
        self.is_turned = not self.is_blank
        colours = None if self.colours is None else np.rot90(self.colours).copy()
        self.start_with(np.rot90(self.tones).copy(), self.is_sketch, colours)


class PictureTabs(QTabWidget):
    """A tab for each picture. With only one, there is no bar of tabs."""

    def __init__(self) -> None:
        super().__init__(tabBarAutoHide=True, documentMode=True)
        self.pictures: list[OpenPicture] = []
        self._scratch_folder = tempfile.TemporaryDirectory()

    @property
    def current(self) -> OpenPicture | None:
        return self.pictures[self.currentIndex()] if self.pictures else None

    def add(self, picture: OpenPicture) -> None:
        self.pictures.append(picture)
        self.setCurrentIndex(self.addTab(picture, _title_of(picture)))

    def remove(self, index: int) -> None:
        picture = self.pictures.pop(index)
        self.removeTab(index)
        picture.deleteLater()

    def show_draft(self, draft: DraftJaw) -> None:
        """Names each picture's view, and gives a photo the outline that the model found."""
        for index, (picture, drafted) in enumerate(zip(self.pictures, draft.pictures, strict=True)):
            view = "Not read" if drafted.fault or not drafted.aspect else drafted.aspect.capitalize()
            self.setTabText(index, f"{view}: {_title_of(picture)}")
            if not draft.sketch and not drafted.is_of_mouth and picture.outline is None:
                picture.show_outline(drafted.outline)
                if not drafted.fault:
                    picture.fit(_bounds_around(drafted.outline))

    def as_files(self) -> tuple[JawPicture, ...]:
        """Returns the files that were opened or, for one whose pixels have been changed, a temporary one."""
        return tuple(self._as_file(picture) for picture in self.pictures)

    def discard_files(self) -> None:
        self._scratch_folder.cleanup()

    def _as_file(self, picture: OpenPicture) -> JawPicture:
        assert picture.tones is not None
        outline = None if picture.outline is None else self._write_png(picture.outline, "outline")
        has_new_ink = picture.is_sketch and picture.is_edited
        if picture.file and not picture.is_turned and not has_new_ink:
            return JawPicture(picture.file, outline)
        stem = picture.file.stem if picture.file else f"Sketch {datetime.now():%Y-%m-%d %H%M}"
        return JawPicture(self._write_png(picture.tones, stem), outline, in_colour=picture.file)

    def _write_png(self, tones: Array, stem: str) -> Path:
        # Each has a folder of its own, as the file's name becomes the case's and so cannot be made unique.
        path = Path(tempfile.mkdtemp(dir=self._scratch_folder.name), f"{stem}.png")
        write_whole(path, encode((255 * tones).round().astype(np.uint8)))
        return path


def _bounds_around(outline: Mask) -> list[float]:
    """Returns the left, top, right and bottom of an outline, with room to brush beside it."""
    left, top, width, height = cv2.boundingRect(outline.astype(np.uint8))
    margin = OUTLINE_MARGIN * width
    return [left - margin, top - margin, left + width + margin, top + height + margin]


def _title_of(picture: OpenPicture) -> str:
    return escape_ampersands(readable_name(picture.file)) if picture.file else "Your sketch"
