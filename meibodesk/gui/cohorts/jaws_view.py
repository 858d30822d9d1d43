"""The Cohort page's tab for scans."""

from statistics import fmean, stdev

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.scans.jaw_table import JawTable
from meibodesk.gui.widgets.builders import (
    STRETCH,
    action_button,
    column,
    fill_table,
    label,
    row,
    single_shot_timer,
    table,
)
from meibodesk.workflows.cohorts.jaw_summary import summarise_jaws

PAUSE_MS = 500  # scans are measured again once none has changed for this long
SCOPE = (
    "Each subject counts once, with the mean of their scans. Doubted, excluded and reconstructed scans are left out. "
    "To compare groups, export the tables."
)


class JawsView(QWidget):
    """Lists every scan with its measurements, below their means."""

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self._desk = desk
        self.scans = JawTable(desk)
        self.summary = table(["", "Subjects", "Mean", "SD"])
        side = column(label(SCOPE, look="faint", wrap=True), action_button(actions["export_tables"]), STRETCH)
        means = row(self.summary, side, spacing=14)
        means.setStretchFactor(self.summary, 3)
        means.setStretchFactor(side, 2)
        layout = column(means, self.scans, margin=12, spacing=10)
        layout.setStretchFactor(means, 1)
        layout.setStretchFactor(self.scans, 1)
        self.setLayout(layout)
        self.scans.measured.connect(self._show_summary)
        self._pause = single_shot_timer(self, self._show_scans)
        desk.cases_changed.connect(self._on_cases_changed)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_scans()

    def _on_cases_changed(self) -> None:
        self._pause.start(PAUSE_MS)

    def _show_scans(self) -> None:
        if self.isVisible():
            self.scans.show_scans(self._desk.viewable_scans)

    def _show_summary(self) -> None:
        rows = []
        for title, values in summarise_jaws(self.scans.results).items():
            spread = f"{stdev(values):.1f}" if len(values) > 1 else None
            rows.append([title, len(values), f"{fmean(values):.1f}", spread])
        fill_table(self.summary, rows, padding=4)
