"""The dialog in which the lead gives the clinic's name, its logo, and its own pictures of the grades."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from meibodesk.errors import FileError
from meibodesk.formats.pictures.images import IMAGE_SUFFIXES
from meibodesk.formats.pictures.printed import small_png_in_colour, small_png_in_grey
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import STRETCH, button, column, form, label, row
from meibodesk.gui.widgets.dialogs import Dialog, ask
from meibodesk.gui.widgets.path_field import file_filter
from meibodesk.lids.measuring.suggested_grade import GRADES
from meibodesk.study.letterhead import read_letterhead, store_letterhead

PREVIEW_SIZE = QSize(180, 90)
GRADES_ADVICE = (
    "Every patient is shown these, so cut off any name or date first. "
    "They are kept by themselves: erasing a subject does not remove them."
)


class PictureChoice(QWidget):
    """A picture that can be chosen from a file, or removed. `png` is its content, or empty."""

    def __init__(self, title: str, png: bytes, if_empty: str, convert: Callable[[Path], bytes]) -> None:
        super().__init__()
        self._if_empty = if_empty
        self._convert = convert
        self._preview = label(look="note")
        self._preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._preview.setFixedSize(PREVIEW_SIZE)
        self._remove = button("Remove", lambda: self._show(b""))
        buttons = row(button("Choose…", self._choose), self._remove)
        self.setLayout(column(label(title, look="heading"), self._preview, buttons))
        self._show(png)

    def _choose(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Choose a picture", "", file_filter("Pictures", IMAGE_SUFFIXES))
        if not name:
            return
        try:
            self._show(self._convert(Path(name)))
        except FileError as error:
            ask(self, str(error), cancel="Close")

    def _show(self, png: bytes) -> None:
        self.png = png
        self._remove.setEnabled(bool(png))
        pixmap = QPixmap()
        if pixmap.loadFromData(png):
            smooth = Qt.TransformationMode.SmoothTransformation
            size = self._preview.contentsRect().size()
            self._preview.setPixmap(pixmap.scaled(size, Qt.AspectRatioMode.KeepAspectRatio, smooth))
        else:
            self._preview.setText(self._if_empty)


class LetterheadDialog(Dialog):
    """Stores the letterhead in the study when it is confirmed."""

    def __init__(self, parent: QWidget, desk: Desk) -> None:
        self._desk = desk
        with desk.study.reading() as db:
            self._seen = read_letterhead(db)
        self.clinic = QLineEdit(self._seen.clinic)
        self.logo = PictureChoice("Logo", self._seen.logo, "None", small_png_in_colour)
        self.grades = {grade: self._grade_choice(grade) for grade in GRADES}
        parts = (
            form({"The clinic's name": self.clinic}),
            row(self.logo, STRETCH),
            row(*self.grades.values()),
            label(GRADES_ADVICE, look="faint", wrap=True),
        )
        super().__init__(parent, "The clinic on its reports", *parts, confirm="Save")
        self.check = self._store

    def _grade_choice(self, grade: int) -> PictureChoice:
        png = self._seen.grade_pictures.get(grade, b"")
        return PictureChoice(f"Grade {grade}", png, "A generated lid", small_png_in_grey)

    def _store(self) -> None:
        pictures = {grade: picture.png for grade, picture in self.grades.items() if picture.png}
        letterhead = replace(self._seen, clinic=self.clinic.text().strip(), logo=self.logo.png, grade_pictures=pictures)
        with self._desk.study.writing() as db:
            store_letterhead(db, self._desk.person, letterhead, self._seen)
