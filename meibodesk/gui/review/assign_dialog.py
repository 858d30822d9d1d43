"""The dialog in which a lead assigns cases to people."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from meibodesk.gui.widgets.builders import check_box, choice, chosen, form, label
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.study.assignments import BlindStart
from meibodesk.wording import count_of

WAYS_OF_ASSIGNING = {
    "Share the cases among them": None,
    "Each does every case blind, from empty": BlindStart.EMPTY,
    "Each does every case blind, from the pre-drawing": BlindStart.PREDRAWING,
}
ADVICE = "Starting from the pre-drawing inflates agreement."


class AssignDialog(Dialog):
    """Asks who is to do some cases, and in which `way`. People are ticked in a list, or typed in as `others`."""

    def __init__(self, parent: QWidget, case_count: int, known_names: list[str]) -> None:
        self.people = QListWidget()
        for name in known_names:
            QListWidgetItem(name, self.people).setCheckState(Qt.CheckState.Unchecked)
        self.others = QLineEdit(placeholderText="Names, separated by commas")
        self.way = choice(WAYS_OF_ASSIGNING)
        self.frees = check_box("Free the cases, so that they are nobody's")
        fields = form({"To": self.people, "And to": self.others, "How": self.way})
        title = f"Assign {count_of(case_count, 'case')}"
        super().__init__(parent, title, fields, label(ADVICE, look="faint", wrap=True), self.frees, confirm="Assign")
        self.frees.toggled.connect(self.way.setDisabled)
        self.check = self._check_enough_people

    @property
    def blind_start(self) -> BlindStart | None:
        return None if self.frees.isChecked() else chosen(self.way)

    def names(self) -> list[str]:
        """Returns the ticked names, and then the typed ones."""
        items = [self.people.item(row) for row in range(self.people.count())]
        ticked = [item.text() for item in items if item.checkState() is Qt.CheckState.Checked]
        typed = [name.strip() for name in self.others.text().split(",")]
        return ticked + [name for name in typed if name]

    def _check_enough_people(self) -> None:
        if self.frees.isChecked() and self.names():
            raise ValueError("Either name people, or free the cases.")
        if self.frees.isChecked():
            return
        if not self.names():
            raise ValueError("Tick or type at least one name.")
        is_blind = chosen(self.way) is not None
        if is_blind and len(self.names()) < 2:
            raise ValueError("Blind work needs two people.")
