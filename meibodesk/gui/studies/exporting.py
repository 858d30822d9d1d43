"""Exporting the study's outlines, masks and labelled scans."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.studies.path_field import PathField
from meibodesk.gui.widgets.builders import choice, chosen, form, label
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.study.terms import Kind
from meibodesk.workflows.exporting.requests import Export, ExportScans
from meibodesk.workflows.plugins.formats import outline_formats

WHAT_IS_EXPORTED = {
    Kind.IMAGE: "For lids: the eyelid, atrophy and numbered glands, with images.csv and glands.csv.",
    Kind.SCAN: "For scans: a labelled PLY, the labels as JSON and a mesh of each tooth, with scans.csv and teeth.csv.",
}


def export_drawings(window: StudyWindow) -> None:
    """Asks how to export, and queues a job for each kind of case that the study has."""
    desk = window.open_desk
    kinds = [kind for kind in Kind if desk.cases_of(kind)]
    dialog = ExportDialog(window, desk.study.folder, kinds or [Kind.IMAGE])
    if dialog.confirmed():
        for request in dialog.requests():
            window.start_job(request)


def _lid_formats() -> dict[str, str | None]:
    """Returns the name of each format that can be written, by its title. The mask layout has no name."""
    formats: dict[str, str | None] = {"Masks (PNG)": None}
    for name, outline_format in outline_formats().items():
        if outline_format.write:
            formats[outline_format.title] = name
    return formats


class ExportDialog(Dialog):
    """Asks where to export to and, for lids, in which format."""

    def __init__(self, parent: QWidget, study_folder: Path, kinds: list[Kind]) -> None:
        self._kinds = kinds
        has_lids = Kind.IMAGE in kinds
        self.format = choice(_lid_formats(), self._suggest_copying_images)
        self.out = PathField()
        self.out.set_path(study_folder.with_name(f"{study_folder.name} export"))
        self.approved = QCheckBox("Only approved work")
        self.images = QCheckBox("Copy the images too")

        sentences = [WHAT_IS_EXPORTED[kind] for kind in kinds]
        sentences.append("Each case gives its approved work, or else its newest.")
        advice = label(" ".join(sentences), look="faint", wrap=True)
        fields: dict[str, QWidget] = {"Lids as": self.format} if has_lids else {}
        fields["To"] = self.out
        super().__init__(parent, "Export", advice, form(fields), self.approved, self.images, confirm="Export")
        self.images.setVisible(has_lids)
        self.setMinimumWidth(560)
        self.check = self.requests

    def _suggest_copying_images(self) -> None:
        # Other programs show outlines only over their image.
        self.images.setChecked(chosen(self.format) is not None)

    def requests(self) -> list[Export | ExportScans]:
        """Returns a request for each kind of case, or raises a ValueError if no folder is chosen."""
        out = self.out.path
        if out is None:
            raise ValueError("Choose a folder.")
        return [self._request_for(kind, out) for kind in self._kinds]

    def _request_for(self, kind: Kind, out: Path) -> Export | ExportScans:
        approved_only = self.approved.isChecked()
        if kind is Kind.SCAN:
            return ExportScans(out, approved_only=approved_only)
        return Export(out, approved_only=approved_only, with_images=self.images.isChecked(), format=chosen(self.format))
