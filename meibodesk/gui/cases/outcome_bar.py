"""The line under the list that says what was last done to a selection, and offers to undo it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from meibodesk.gui.widgets.builders import button, label, row


class OutcomeBar(QFrame):
    """Hidden until there is something to say."""

    undo_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.text = label(wrap=True)
        self._undo = button("Undo", self.undo_requested.emit)
        self.setLayout(row(self.text, self._undo, margin=6, grow=self.text))
        self.hide()

    def say(self, text: str, offers_undo: bool = False) -> None:
        self.text.setText(text)
        self._undo.setVisible(offers_undo)
        self.setVisible(bool(text))
