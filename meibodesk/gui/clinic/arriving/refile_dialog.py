"""The dialog that moves a visit, or some of its pictures, to another subject or day."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from meibodesk.files import folded
from meibodesk.gui.clinic.arriving.visit_fields import VisitFields
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import column, label, row
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.study.cases import Case
from meibodesk.workflows.clinic.editing import refile_visit
from meibodesk.workflows.clinic.visits import Site, Visit

ADVICE = "The ticked pictures move, listed in the order in which they were added. The notes move only with them all."


class RefileDialog(Dialog):
    """Stores the change when it is confirmed."""

    def __init__(self, parent: QWidget, desk: Desk, visit: Visit) -> None:
        self._desk = desk
        self._visit = visit
        self._cases = sorted(visit.cases, key=lambda case: case.id)
        self.pictures = QListWidget()
        self._items = [
            QListWidgetItem(f"{Site.of(each).short_title}: {each.name}", self.pictures) for each in self._cases
        ]
        for item in self._items:
            item.setCheckState(Qt.CheckState.Checked)
        self.fields = VisitFields(desk)
        self.fields.subject.setText(visit.subject or "")
        self.fields.day.setText(str(visit.day or ""))
        body = row(column(self.pictures, label(ADVICE, look="faint", wrap=True)), self.fields, spacing=14)
        super().__init__(parent, "This visit's subject and date", body, confirm="Change", grow=body)
        self.resize(760, 420)
        self.fields.subject.setFocus()
        self.check = self._store

    @property
    def moving(self) -> list[Case]:
        pairs = zip(self._cases, self._items, strict=True)
        return [case for case, item in pairs if item.checkState() is Qt.CheckState.Checked]

    def _store(self) -> None:
        subject, day = self.fields.read()
        if (folded(subject), day) != (folded(self._visit.subject or ""), self._visit.day):
            self.require_second_press(self.fields.caution_on_joining())
        refile_visit(self._desk.study, self._desk.person, self._visit, self.moving, subject, day)
