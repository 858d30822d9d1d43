"""The note on the picture that a scan was reconstructed from, or on the real pictures that are paired with it."""

from PySide6.QtWidgets import QWidget

from meibodesk.gui.scans.open_scan import OpenScan
from meibodesk.gui.widgets.builders import check_box, column, label, show_text
from meibodesk.workflows.scans.reconstructions import describe_reconstruction


class SourcePanel(QWidget):
    """A note on the open scan's pictures. It is hidden if there are none."""

    def __init__(self, scan: OpenScan) -> None:
        super().__init__()
        self._scan = scan
        self.note = label(wrap=True)
        self.inferred = check_box("Show in blue what is inferred")
        self.setLayout(column(self.note, self.inferred))
        self.inferred.toggled.connect(scan.show_inferred)
        scan.scan_changed.connect(self._show_pictures)
        scan.desk.edited.connect(self._show_pictures)

    def _show_pictures(self) -> None:
        """Says how a reconstruction was made, or names the pictures that a true scan is paired with."""
        editor = self._scan.editor
        if editor is None:
            self.hide()
            return
        self.setVisible(bool(editor.pictures))
        self.inferred.setVisible(editor.source is not None)
        if editor.source:
            note = describe_reconstruction(editor.source)
            is_mesh = editor.case.scan and editor.case.scan.faces  # a cloud comes from a model of other shapes
            if is_mesh and editor.source.making and not editor.source.making.findings:
                note += " It has the fourteen teeth of an average upper jaw, whatever the picture shows."
            show_text(self.note, note, "warning")
        else:
            names = ", ".join(picture.name for picture in editor.pictures)
            show_text(self.note, f"Paired with {names}.", "faint")
