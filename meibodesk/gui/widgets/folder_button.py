"""A button that shows a folder in the system's file manager."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QPushButton


class FolderButton(QPushButton):
    """It is hidden until it has a folder to `offer`."""

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.setObjectName("small")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keys with the canvas
        self._address = QUrl()
        self.clicked.connect(lambda: QDesktopServices.openUrl(self._address))
        self.hide()

    def offer(self, folder: Path) -> None:
        self._address = QUrl.fromLocalFile(folder.absolute())
        self.show()
