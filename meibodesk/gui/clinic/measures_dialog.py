"""The dialog in which the lead chooses the measures that are typed for a visit."""

from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from meibodesk.formats.tables.cells import parse_number
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import STRETCH, button, column, grid, label, row
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.study.visit_measures import VisitMeasure, set_visit_measures, visit_measures

ADVICE = (
    "Each becomes a column of the tables, named by its name and unit. Clear a name to stop asking for that measure. "
    "Values that were typed stay in the column that they were typed for."
)
HEADINGS = ("Name", "Unit", "Lowest", "Highest", "For each eye")


class _Row(NamedTuple):
    name: QLineEdit
    unit: QLineEdit
    low: QLineEdit
    high: QLineEdit
    for_each_eye: QCheckBox

    def read(self) -> VisitMeasure:
        name = self.name.text().strip()
        try:
            low, high = (parse_number(field.text().strip()) for field in (self.low, self.high))
        except ValueError:
            raise ValueError(f"{name}: give the lowest and the highest value as numbers.") from None
        return VisitMeasure(name, self.unit.text().strip(), low, high, self.for_each_eye.isChecked())


class MeasuresDialog(Dialog):
    """Has a row for each measure, and stores them when it is confirmed."""

    def __init__(self, parent: QWidget, desk: Desk) -> None:
        self._desk = desk
        self.rows: list[_Row] = []
        self._grid = grid(8, 6)
        for position, heading in enumerate(HEADINGS):
            self._grid.addWidget(label(heading, look="faint"), 0, position)
        for position, stretch in enumerate((3, 1, 1, 1)):
            self._grid.setColumnStretch(position, stretch)
        measures = scrolling(column(self._grid, STRETCH))
        add = row(button("Add a measure", lambda: self._add_row().name.setFocus()), STRETCH)
        parts = (label(ADVICE, look="faint", wrap=True), measures, add)
        super().__init__(parent, "The lab's measures of a visit", *parts, confirm="Save", grow=measures)
        self.resize(640, 400)
        with desk.study.reading() as db:
            for measure in visit_measures(db):
                self._add_row_of(measure)
        self._add_row()
        self.check = self._store

    def _add_row(self) -> _Row:
        added = _Row(QLineEdit(), QLineEdit(), QLineEdit(), QLineEdit(), QCheckBox())
        self.rows.append(added)
        for position, widget in enumerate(added):
            self._grid.addWidget(widget, len(self.rows), position)
        return added

    def _add_row_of(self, measure: VisitMeasure) -> None:
        added = self._add_row()
        added.name.setText(measure.name)
        added.unit.setText(measure.unit)
        added.low.setText(f"{measure.low:g}")
        added.high.setText(f"{measure.high:g}")
        added.for_each_eye.setChecked(measure.for_each_eye)

    def _store(self) -> None:
        measures = [each.read() for each in self.rows if each.name.text().strip()]
        with self._desk.study.writing() as db:
            set_visit_measures(db, self._desk.person, measures)
