"""The tables of numbers under a cohort's chart, with buttons that copy and export them."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QScrollArea, QTableWidget, QWidget

from meibodesk.formats.charts import Chart
from meibodesk.formats.tables.results import ResultTable, save_tables, tab_separated
from meibodesk.gui.widgets.builders import STRETCH, button, column, fill_table, label, panel, row, table, tell
from meibodesk.gui.widgets.figure_files import ask_for_new_file

_SUFFIX_BY_FILTER = {"Excel workbook (*.xlsx)": ".xlsx", "CSV table (*.csv)": ".csv"}
MAX_HEIGHT_UNDER_A_CHART = 380
NO_LIMIT = 16_777_215  # Qt's greatest size


class ResultTables(QWidget):
    """Shows a chart's tables, one below another. `scope` is a note on which lids they are of, and goes with them."""

    def __init__(self) -> None:
        super().__init__()
        self.views: list[QTableWidget] = []
        self.scope = ""
        self._chart = Chart()
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self.copy_button = button("Copy tables", self._copy)
        self.export_button = button("Save tables…", self._save)
        self.setLayout(column(self._scroll, row(STRETCH, self.copy_button, self.export_button), grow=self._scroll))
        self.hide()

    def show_chart(self, chart: Chart) -> None:
        self._chart = chart
        self.views = [_view_of(each) for each in chart.tables]
        parts: list[QWidget] = []
        for each, view in zip(chart.tables, self.views, strict=True):
            parts += [label(each.title, look="heading"), view]
        contents = panel(column(*parts, STRETCH))
        self._scroll.setWidget(contents)  # this deletes the one before
        if chart.series:
            self._scroll.setFixedHeight(min(contents.sizeHint().height(), MAX_HEIGHT_UNDER_A_CHART))
        else:
            self._scroll.setMinimumHeight(0)
            self._scroll.setMaximumHeight(NO_LIMIT)
        self.setVisible(bool(chart.tables))

    @property
    def _notes(self) -> Sequence[str]:
        return [*self._chart.findings, self.scope]

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(tab_separated(self._chart.tables, self._notes))
        tell(self, "Copied the tables.")

    def _save(self) -> None:
        if path := ask_for_new_file(self, "Save the tables", "results", _SUFFIX_BY_FILTER):
            save_tables(path, self._chart.tables, self._notes)
            tell(self, f"Saved {path}.")


def _view_of(result: ResultTable) -> QTableWidget:
    """Returns a table as tall as its rows. All but its words stand to the right, so that the digits line up."""
    view = table([*result.headings, ""])  # the empty column takes the spare width
    view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    fill_table(view, result.texts, fit_height=True)
    to_the_right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
    for index in range(1, len(result.headings)):
        if any(isinstance(cells[index], int | float) for cells in result.rows):
            items = [view.horizontalHeaderItem(index), *(view.item(line, index) for line in range(view.rowCount()))]
            for item in filter(None, items):
                item.setTextAlignment(to_the_right)
    return view
