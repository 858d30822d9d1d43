"""The dialog in which a subject's treatments are listed, added and removed."""

from PySide6.QtWidgets import QLineEdit, QWidget

from meibodesk.formats.tables.cells import parse_date
from meibodesk.gui.widgets.builders import button, fill_table, label, row, table
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.study import subjects
from meibodesk.study.folder import Study
from meibodesk.study.subjects import Treatment


class TreatmentsDialog(Dialog):
    """Edits one subject's treatments. Each change is stored at once, so there is nothing to confirm."""

    def __init__(self, parent: QWidget, study: Study, subject: str) -> None:
        self._study = study
        self._subject = subject
        self._treatments: list[Treatment] = []
        self.table = table(["Date", "Treatment"])
        self._date_error = label(look="caution")
        self.day = QLineEdit(placeholderText="2025-03-17")
        self.name = QLineEdit(placeholderText="Such as: thermal pulsation")
        add_button = button("Add", self._add, primary=True)
        remove_button = button("Remove", self._remove_selected)
        controls = row(self.day, self.name, add_button, remove_button, grow=self.name)
        super().__init__(parent, f"Treatments of {subject}", self.table, controls, self._date_error, confirm=None)
        self.setMinimumWidth(560)
        self._reload()

    def _reload(self) -> None:
        with self._study.reading() as db:
            self._treatments = subjects.treatments_of(db, self._subject)
        fill_table(self.table, [(treatment.day, treatment.name) for treatment in self._treatments])

    def _add(self) -> None:
        """Stores the treatment that was typed, or says what is wrong with its date."""
        try:
            day = parse_date(self.day.text().strip(), None)
        except ValueError as error:
            self._date_error.setText(f"'{self.day.text()}' {error}.")
            return
        name = self.name.text().strip() or "Treatment"
        with self._study.writing() as db:
            subjects.add_treatment(db, self._subject, Treatment(day, name))
        self.day.clear()
        self.name.clear()
        self._date_error.clear()
        self._reload()

    def _remove_selected(self) -> None:
        for index in self.table.selectionModel().selectedRows():
            with self._study.writing() as db:
                subjects.remove_treatment(db, self._subject, self._treatments[index.row()])
        self._reload()
