"""Warnings and failures, shown over the work without stopping it."""

from PySide6.QtWidgets import QFrame, QPlainTextEdit

from meibodesk.gui.widgets.builders import button, label, row
from meibodesk.gui.widgets.dialogs import Dialog

MAX_EARLIER_MESSAGES = 2000
# A longer message is cut short in the banner, and can be read whole under "Show all".
MAX_SHOWN_CHARACTERS = 400


class Banner(QFrame):
    """Shows the latest message until it is dismissed, and has a button that lists all its `messages`."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.messages: list[str] = []
        self.text = label(wrap=True)
        self._show_all_button = button("", self._show_all)
        dismiss_button = button("Dismiss", self.dismiss)
        self.setLayout(row(self.text, self._show_all_button, dismiss_button, margin=6, grow=self.text))
        self.hide()

    def add(self, message: str) -> None:
        """Shows a message. One that repeats is listed only once."""
        if message not in self.messages:
            self.messages = [*self.messages[-MAX_EARLIER_MESSAGES:], message]
        self.text.setText(message[:MAX_SHOWN_CHARACTERS])
        self._show_all_button.setText(f"Show all {len(self.messages)}")
        self._show_all_button.setVisible(len(self.messages) > 1 or len(message) > MAX_SHOWN_CHARACTERS)
        self.show()

    def dismiss(self) -> None:
        self.messages = []
        self.hide()

    def _show_all(self) -> None:
        text_box = QPlainTextEdit("\n".join(self.messages), readOnly=True)
        text_box.setMinimumSize(760, 320)
        Dialog(self, "Messages", text_box, confirm=None).confirmed()
