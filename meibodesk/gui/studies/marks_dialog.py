"""The dialog in which the lead defines the lab's own marks for glands."""

from PySide6.QtWidgets import QLineEdit, QWidget

from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import STRETCH, button, column, grid, label, row
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.study.gland_marks import GlandMark, gland_marks, set_gland_marks

ADVICE = (
    "Annotators give glands these marks, and the exported tables list and count them. Clear a name to stop offering "
    "that mark. Glands keep the name that they were marked with."
)


class MarksDialog(Dialog):
    """Has a row for each mark, with its name and its meaning, and stores them when it is confirmed."""

    def __init__(self, parent: QWidget, desk: Desk) -> None:
        self._desk = desk
        self.rows: list[tuple[QLineEdit, QLineEdit]] = []
        self._grid = grid(8, 6)
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, 2)
        marks = scrolling(column(self._grid, STRETCH))
        add = row(button("Add a mark", self._add_empty_row), STRETCH)
        parts = (label(ADVICE, look="faint", wrap=True), marks, add)
        super().__init__(parent, "The lab's marks for glands", *parts, confirm="Save", grow=marks)
        self.resize(600, 380)
        with desk.study.reading() as db:
            self._shown = gland_marks(db)
        for mark in self._shown:
            self._add_row(mark)
        self._add_empty_row()
        self.check = self._store

    def _add_empty_row(self) -> None:
        self._add_row(GlandMark("", "")).setFocus()

    def _add_row(self, mark: GlandMark) -> QLineEdit:
        name = QLineEdit(mark.name, placeholderText="Name")
        meaning = QLineEdit(mark.meaning, placeholderText="When to give it")
        self._grid.addWidget(name, len(self.rows), 0)
        self._grid.addWidget(meaning, len(self.rows), 1)
        self.rows.append((name, meaning))
        return name

    def _store(self) -> None:
        typed = [GlandMark(name.text().strip(), meaning.text().strip()) for name, meaning in self.rows]
        with self._desk.study.writing() as db:
            set_gland_marks(db, self._desk.person, [mark for mark in typed if mark.name], self._shown)
