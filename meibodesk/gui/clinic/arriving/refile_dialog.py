"""The dialog that moves a visit to another subject or day."""

from PySide6.QtWidgets import QWidget

from meibodesk.gui.clinic.arriving.visit_fields import VisitFields
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.workflows.clinic.editing import refile_visit
from meibodesk.workflows.clinic.visits import Visit


class RefileDialog(Dialog):
    """Stores the change when it is confirmed."""

    def __init__(self, parent: QWidget, desk: Desk, visit: Visit) -> None:
        self.fields = VisitFields(desk)
        self.fields.subject.setText(visit.subject or "")
        self.fields.day.setText(str(visit.day or ""))
        super().__init__(parent, "This visit's subject and date", self.fields, confirm="Change", grow=self.fields)
        self.fields.subject_picked.connect(self.accept)
        self.check = lambda: refile_visit(desk.study, desk.person, visit, *self.fields.read())
