"""The dialog in which the user says what becomes of edits that have not reached the study."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from meibodesk.errors import EXPECTED_ERRORS, describe
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import STRETCH, button, fill_table, label, row, show_text, table
from meibodesk.gui.widgets.dialogs import Dialog, ask
from meibodesk.wording import count_of
from meibodesk.workflows.cases.outbox import HeldSave
from meibodesk.workflows.cases.saving.rescue import write_drawing

ADVICE = "These edits are on this computer only. Keeping them replaces nobody's work: other versions stay beside yours."


class HeldEditsDialog(Dialog):
    """Lists the held edits, a row for each case and author. The buttons act on the selected row."""

    def __init__(self, parent: QWidget, desk: Desk) -> None:
        self._desk = desk
        self._groups: list[list[HeldSave]] = []
        self.cases = table(["Case", "By", "Edits"])
        self.cases.setMinimumSize(560, 130)
        self.reason = label(look="warning")
        self.outcome = label(look="faint", wrap=True)
        self._buttons = [
            button("Keep as a new version", self._keep, primary=True),
            button("Save to a file…", self._save_to_file),
            button("Discard…", self._discard),
        ]
        parts = (label(ADVICE, wrap=True), self.cases, self.reason, row(*self._buttons, STRETCH), self.outcome)
        super().__init__(parent, "Unsaved edits", *parts, confirm=None, grow=self.cases)
        self.cases.itemSelectionChanged.connect(self._show_reason)
        self._list("")

    @property
    def _selected(self) -> list[HeldSave]:
        rows = self.cases.selectionModel().selectedRows()
        return self._groups[rows[0].row()] if rows else []

    def _list(self, outcome: str) -> None:
        """Lists what is still held, above a sentence on what has just been done."""
        groups: dict[tuple[int, str, str], list[HeldSave]] = {}
        for held in self._desk.outbox.held:
            groups.setdefault((held.save.case_id, held.save.case_name, held.save.head.author), []).append(held)
        self.cases.clearSelection()
        self._groups = list(groups.values())
        fill_table(self.cases, [(name, author, len(saves)) for (_, name, author), saves in groups.items()])
        self.cases.selectRow(0)
        self._show_reason()
        show_text(self.outcome, outcome)

    def _show_reason(self) -> None:
        selected = self._selected
        for action in self._buttons:
            action.setEnabled(bool(selected))
        reason = ""
        if selected:
            reason = f"Not saved: {selected[-1].refusal or self._desk.outbox.last_error}."
        show_text(self.reason, reason)

    def _keep(self) -> None:
        selected = self._selected
        self._desk.outbox.keep(selected)
        is_kept = not any(held in self._desk.outbox.held for held in selected)
        self._desk.follow_outbox()
        name = selected[0].save.case_name
        self._list(f"Your version of {name} is in the study." if is_kept else f"{name} still cannot be saved.")

    def _save_to_file(self) -> None:
        last = self._selected[-1].save
        folder = QFileDialog.getExistingDirectory(self, "Where shall the file go?")
        if not folder:
            return
        try:
            path = write_drawing(self._desk.study, last, Path(folder))
        except EXPECTED_ERRORS as error:
            show_text(self.outcome, describe(error))
        else:
            show_text(self.outcome, f"Wrote {path}. It can be imported beside {last.case_name}.")

    def _discard(self) -> None:
        selected = self._selected
        edits = f"{count_of(len(selected), 'edit')} of {selected[0].save.case_name}"
        if ask(self, f"Discard {edits}? This cannot be undone.", "Discard"):
            self._desk.outbox.discard(selected)
            self._desk.follow_outbox()
            self._list(f"Discarded {edits}.")
