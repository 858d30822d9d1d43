"""Removing cases, restoring them, and erasing cases or a subject for good."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QTableWidget, QWidget

from meibodesk.files import folded, natural_order
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.widgets.builders import STRETCH, button, fill_table, form, label, row, table
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.progress import Erased, Finished
from meibodesk.study import removal
from meibodesk.study.cases import Case
from meibodesk.workflows.erasing.plan import plan_erasure
from meibodesk.workflows.jobs.requests import Erase

REMOVED_ADVICE = "Removed cases keep all their work, and are in no list, result or training."
ERASING_ADVICE = (
    "Their pictures, outlines, history and details go from the study, its snapshots and its runs. "
    "The automatic backups are deleted, and a new one is made. This cannot be undone."
)
CONFIRMING_WORD = "erase"


class RemovedCasesDialog(Dialog):
    """Lists the removed cases. The selected ones can be restored, or chosen as `to_erase`, which closes it."""

    def __init__(self, parent: QWidget, desk: Desk) -> None:
        self._desk = desk
        self._listed: list[Case] = []
        self.to_erase: list[int] = []
        self.cases = table(["Case", "Subject", "Status", "Removed by"])
        self.cases.setSelectionMode(QTableWidget.SelectionMode.ExtendedSelection)
        self.cases.setMinimumSize(560, 220)
        self._buttons = [button("Restore", self._restore, primary=True), button("Erase for good…", self._erase)]
        parts = (label(REMOVED_ADVICE, look="faint", wrap=True), self.cases, row(*self._buttons, STRETCH))
        super().__init__(parent, "Removed cases", *parts, confirm=None, grow=self.cases)
        self.cases.itemSelectionChanged.connect(self._enable_buttons)
        self._list()

    @property
    def _selected_ids(self) -> list[int]:
        return [self._listed[index.row()].id for index in self.cases.selectionModel().selectedRows()]

    def _list(self) -> None:
        self.cases.clearSelection()
        with self._desk.study.reading() as db:
            self._listed = removal.removed_cases(db)
        rows = [(case.name, case.details.subject, case.status, case.removed_by) for case in self._listed]
        fill_table(self.cases, rows)
        self.cases.selectRow(0)
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        for action in self._buttons:
            action.setEnabled(bool(self._selected_ids))

    def _restore(self) -> None:
        case_ids = self._selected_ids
        removal.restore_cases(self._desk.study, self._desk.person, case_ids)
        self._desk.reload_all()
        self._desk.open_case(case_ids[0])
        self._list()

    def _erase(self) -> None:
        self.to_erase = self._selected_ids
        self.accept()


def show_removed_cases(window: StudyWindow) -> None:
    dialog = RemovedCasesDialog(window, window.open_desk)
    if dialog.confirmed() and dialog.to_erase:
        _confirm_and_erase(window, None, dialog.to_erase)


def erase_subject(window: StudyWindow) -> None:
    """Asks which subject to erase, and offers that of the open case."""
    desk = window.open_desk
    with desk.study.reading() as db:
        codes = sorted(removal.subject_codes(db), key=natural_order)
    subject = QComboBox(editable=True)
    subject.addItems(codes)
    subject.setCurrentText((desk.editor.case.details.subject if desk.editor else None) or "")
    advice = label("For withdrawn consent. You will see what would be destroyed before anything is.", wrap=True)
    dialog = Dialog(window, "Erase a subject", advice, form({"Subject": subject}), confirm="Next")

    def check_code() -> None:
        if folded(subject.currentText()) not in map(folded, codes):
            raise ValueError("The study has no such subject.")

    dialog.check = check_code
    if dialog.confirmed():
        _confirm_and_erase(window, subject.currentText(), [])


def _confirm_and_erase(window: StudyWindow, subject: str | None, case_ids: list[int]) -> None:
    """Shows what would be destroyed, and starts the job once the user has typed a word to confirm."""
    desk = window.open_desk
    with desk.study.reading() as db:
        erasure = plan_erasure(db, subject, case_ids)
    word = QLineEdit()
    parts = [label(f"This destroys {erasure.summary()}.", look="warning"), label(ERASING_ADVICE, wrap=True)]
    if warning := erasure.sharing_warning():
        parts.append(label(warning, wrap=True))
    dialog = Dialog(window, "Erase for good", *parts, form({f"Type “{CONFIRMING_WORD}”": word}), confirm="Erase")

    def check_word() -> None:
        if folded(word.text()) != CONFIRMING_WORD:
            raise ValueError(f"Type “{CONFIRMING_WORD}” to confirm.")

    dialog.check = check_word
    if dialog.confirmed():
        request = Erase(erasure.subject, sorted(erasure.case_ids))
        desk.jobs.start(desk.study.folder, request, partial(_show_report, window))


def _show_report(window: StudyWindow, finished: Finished) -> None:
    assert isinstance(finished, Erased)
    window.open_desk.reload_all()
    report = QPlainTextEdit("\n\n".join(finished.report), readOnly=True)
    report.setMinimumSize(620, 260)
    Dialog(window, "Erased", label(finished.message, look="good"), report, confirm=None, grow=report).confirmed()
