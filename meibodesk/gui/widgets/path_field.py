"""A field for the path of a file or a folder."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from meibodesk.gui.widgets.builders import button, row


def file_filter(title: str, suffixes: Iterable[str]) -> str:
    """Returns a filter for a file dialog. It also offers all files, as DICOM files often have no suffix."""
    patterns = " ".join(f"*{suffix}" for suffix in sorted(suffixes))
    return f"{title} ({patterns});;All files (*)"


class PathField(QWidget):
    """A path that is typed or browsed for.

    It is a folder's, unless a file dialog's filter is given as `files`. With `or_folder` too, it may be either.
    """

    def __init__(self, placeholder: str = "", files: str = "", or_folder: bool = False) -> None:
        super().__init__()
        self._file_filter = files
        self.field = QLineEdit(placeholderText=placeholder)
        if or_folder:
            buttons = [button("File…", self._browse_for_file), button("Folder…", self._browse_for_folder)]
        elif files:
            buttons = [button("Choose…", self._browse_for_file)]
        else:
            buttons = [button("Choose…", self._browse_for_folder)]
        self.setLayout(row(self.field, *buttons))

    @property
    def path(self) -> Path | None:
        """The path, or None if the field is empty."""
        text = self.field.text().strip().strip('"')  # Windows copies a path in quotes
        return Path(text).expanduser() if text else None

    def set_path(self, path: Path | None) -> None:
        self.field.setText(str(path or ""))

    def _browse_for_file(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "", self.field.text(), self._file_filter)
        if name:
            self.set_path(Path(name))

    def _browse_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "", self.field.text()):
            self.set_path(Path(name))
