"""The window's ordinary dialog, and the questions that are answered with a button or a line of text."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter, QDialog, QDialogButtonBox, QLineEdit, QMessageBox, QPushButton, QWidget

from meibodesk.errors import MeiboDeskError
from meibodesk.gui.widgets.builders import Part, column, escape_ampersands, label, show_text

MIN_DIALOG_WIDTH = 430


class Dialog(QDialog):
    """A modal dialog with its parts in a column, above Cancel and a button that reads `confirm`.

    Where `confirm` is None, the only button is Close. To have the fields checked, set `check` to a function that
    raises a `ValueError` or a `MeiboDeskError` for bad input: the dialog then stays open and shows its message.
    """

    def __init__(
        self, parent: QWidget, title: str, *parts: Part, confirm: str | None = "OK", grow: Part | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.check: Callable[[], object] = lambda: None
        self._shown_caution = ""
        self._check_failure = label(look="warning")
        self._check_failure.hide()

        buttons = QDialogButtonBox()
        buttons.addButton("Cancel" if confirm else "Close", QDialogButtonBox.ButtonRole.RejectRole)
        self.confirm_button = QPushButton(confirm or "")
        if confirm:
            buttons.addButton(self.confirm_button, QDialogButtonBox.ButtonRole.AcceptRole)
            self.confirm_button.setProperty("primary", True)
            self.confirm_button.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

        layout = column(*parts, self._check_failure, buttons, margin=16, spacing=10, grow=grow)
        self.setLayout(layout)
        layout.addStrut(MIN_DIALOG_WIDTH)

    def require_second_press(self, caution: str) -> None:
        """For use in `check`: keeps the dialog open the first time that it meets a caution. An empty one is none."""
        if caution and caution != self._shown_caution:
            self._shown_caution = caution
            raise ValueError(f"{caution} If that is right, confirm once more.")

    def accept(self) -> None:
        try:
            self.check()
        except (ValueError, MeiboDeskError) as error:
            show_text(self._check_failure, str(error))
        else:
            super().accept()

    def confirmed(self) -> bool:
        """Shows the dialog until it is closed, and returns whether it was confirmed.

        Qt deletes the dialog when the event loop next runs, so read its fields straight away.
        """
        accepted = bool(self.exec())
        self.deleteLater()
        return accepted


def ask(parent: QWidget, question: str, *answers: str, cancel: str = "Cancel", is_risky: bool = False) -> str | None:
    """Asks a question with a button for each answer. Returns the answer that was pressed, or None for `cancel`.

    Where an answer `is_risky`, Enter cancels.
    """
    box = QMessageBox(QMessageBox.Icon.NoIcon, "MeiboDesk", question, parent=parent, textFormat=Qt.TextFormat.PlainText)
    buttons = [box.addButton(escape_ampersands(answer), QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    cancel_button = box.addButton(cancel, QMessageBox.ButtonRole.RejectRole)
    if is_risky:
        box.setDefaultButton(cancel_button)
    box.exec()
    box.deleteLater()
    for answer, answer_button in zip(answers, buttons, strict=True):
        if answer_button is box.clickedButton():
            return answer
    return None


def ask_text(parent: QWidget, question: str, suggestions: Sequence[str] = ()) -> str | None:
    """Returns what the user types, which may be empty, or None if they cancel."""
    answer = QLineEdit()
    completer = QCompleter(list(suggestions), answer)
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    answer.setCompleter(completer)
    if Dialog(parent, "MeiboDesk", label(question, wrap=True), answer).confirmed():
        return answer.text().strip()
    return None
