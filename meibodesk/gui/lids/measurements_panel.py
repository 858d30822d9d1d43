"""The panel beside a lid: its headline figures, its other measurements and a row for each gland."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from meibodesk.gui.core.pointing import ShapeSelection
from meibodesk.gui.lids.gland_table import GlandTable
from meibodesk.gui.lids.measurer import LidMeasurer
from meibodesk.gui.widgets.builders import column, grid, label, panel, row, show_text
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.lids.measuring.suggested_grade import Suggestion
from meibodesk.wording import display_text
from meibodesk.workflows.lids.added_columns import TYPE_COUNTS
from meibodesk.workflows.lids.columns import LID_COLUMNS, LID_MEASURES, column_by_key, in_units
from meibodesk.workflows.lids.results import GRADE_NAMES, NO_GRADE_YET, Column, GlandResult, LidResult

# The names of the measurements that are shown large, on cards at either side of the headline grade.
HEADLINE_NAMES = ("atrophy_pct", "gland_count")


class MeasurementsPanel(QWidget):
    """The measurements of the open lid. `values` has the label of each, by its column's key.

    A size has one key and one label, whether it is shown in pixels or in millimetres.
    """

    def __init__(self, measurer: LidMeasurer, pointing: ShapeSelection) -> None:
        super().__init__()
        self._measurer = measurer
        counted_types = {count.name for count in TYPE_COUNTS}  # they share one sentence
        self._measures = [measure for measure in LID_MEASURES if measure.name not in counted_types]
        self.values = {measure.key: label() for measure in self._measures}
        self.grade = label()
        self.grade_title = label(look="faint")
        self.suggestion = label()
        self.types = label(wrap=True)
        self.cautions = label(look="faint", wrap=True)
        self.glands = GlandTable(pointing)

        atrophy, count = (self._card_of(column_by_key(LID_MEASURES, name)) for name in HEADLINE_NAMES)
        grade = _card(self.grade_title, self.grade, "A person's grade by eye or, without one, the meiboscore")
        parts = (row(atrophy, grade, count), self.cautions, self._grid_of_other_measures(), self.types, self.glands)
        self.setLayout(scrolling(column(*parts, margin=8, spacing=8, grow=self.glands)))
        self._show_grades(None)
        measurer.measured.connect(self._show_result)
        measurer.suggested.connect(self._show_suggestion)

    def _card_of(self, measure: Column[LidResult]) -> QWidget:
        return _card(label(measure.title, "faint"), self.values[measure.key], measure.meaning)

    def _grid_of_other_measures(self) -> QGridLayout:
        suggested = column_by_key(LID_COLUMNS, "suggested_grade")
        rows = [(suggested, self.suggestion)]
        for measure in in_units(self._measures, scaled=False):
            if measure.name not in HEADLINE_NAMES:
                rows.append((measure, self.values[measure.key]))
        cells = grid(10, 3)
        for position, (measure, value) in enumerate(rows):
            title = label(measure.title, "faint")
            title.setToolTip(measure.meaning)
            cells.addWidget(title, position, 0)
            cells.addWidget(value, position, 1, Qt.AlignmentFlag.AlignRight)
        return cells

    def _show_grades(self, result: LidResult | None) -> None:
        """Shows the headline grade, and that a suggested one is to come. A doubted drawing gets question marks."""
        is_by_eye = result is not None and result.details.clinician_grade is not None
        is_withheld = result is not None and result.withholds_grade
        grade = result.headline_grade if result else None
        unknown = "?" if is_withheld else display_text(None)
        self.grade_title.setText("Grade by eye" if is_by_eye else "Meiboscore")
        self.grade.setText(unknown if grade is None else str(grade))
        self.suggestion.setText("…" if result and not is_withheld else unknown)
        self.suggestion.setToolTip("")

    def _show_suggestion(self, suggestion: Suggestion | None) -> None:
        result = self._measurer.result
        if result and not result.withholds_grade:
            self.suggestion.setText(suggestion.text if suggestion else display_text(None))
            self.suggestion.setToolTip(suggestion.chances_text if suggestion else "")

    def _show_result(self) -> None:
        """Shows the measurer's result, or dashes if it has none."""
        result = self._measurer.result
        self._show_grades(result)
        show_text(self.types, result.types_sentence if result else "")
        if result is None:
            for value in self.values.values():
                value.setText(display_text(None))
            show_text(self.cautions, "")
            self.glands.show_glands([], scaled=False)
            return

        scaled = bool(result.details.mm_per_pixel)
        for measure in in_units(self._measures, scaled):
            is_withheld = result.withholds_grade and measure.name in GRADE_NAMES
            text = "?" if is_withheld else _with_unit(measure, result)
            self.values[measure.key].setText(text)
        cautions = (
            [NO_GRADE_YET, *result.cautions] if result.doubt and result.headline_grade is None else result.cautions
        )
        show_text(self.cautions, " ".join(cautions))
        self.glands.show_glands([GlandResult(result, gland) for gland in result.measures.glands], scaled)


def _card(title: QLabel, value: QLabel, meaning: str) -> QWidget:
    value.setProperty("look", "figure")
    card = panel(column(title, value, margin=8, spacing=0), "card")
    card.setToolTip(meaning)
    return card


def _with_unit(measure: Column[LidResult], result: LidResult) -> str:
    """Returns a measurement as text, such as "8.50 mm" or "20.0%". An unknown value gets no unit."""
    text = measure.text(result)
    if text == display_text(None) or not measure.unit:
        return text
    return text + measure.unit if measure.unit == "%" else f"{text} {measure.unit}"
