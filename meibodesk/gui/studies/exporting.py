"""Exporting the study's outlines, masks and labelled scans."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.widgets.builders import choice, chosen, form, label
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.path_field import PathField
from meibodesk.study.cases import Case
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.exporting.requests import Export, ExportScans
from meibodesk.workflows.plugins.formats import outline_formats

WHAT_IS_EXPORTED = {
    Kind.IMAGE: "For lids: the eyelid, atrophy and numbered glands, with images.csv and glands.csv.",
    Kind.SCAN: "For scans: a labelled PLY, the labels as JSON and a mesh of each tooth, with scans.csv and teeth.csv.",
}
WHAT_IS_WITHHELD = {Kind.IMAGE: "images", Kind.SCAN: "meshes"}  # of an excluded case


def export_drawings(window: StudyWindow, only_selected: bool = False) -> None:
    """Asks how to export all the cases or the selected ones, and queues a job for each kind among them."""
    desk = window.open_desk
    cases = desk.selected_cases if only_selected else list(desk.cases.values())
    if only_selected and not cases:
        desk.status_message.emit("Select some cases first.")
        return
    dialog = ExportDialog(window, desk.study.folder, cases, only_selected)
    if dialog.confirmed():
        for request in dialog.requests():
            window.start_export(request)


def _lid_formats() -> dict[str, str | None]:
    """Returns the name of each format that can be written, by its title. The mask layout has no name."""
    formats: dict[str, str | None] = {"Masks (PNG)": None}
    for name, outline_format in outline_formats().items():
        if outline_format.write:
            formats[outline_format.title] = name
    return formats


class ExportDialog(Dialog):
    """Asks where to export to and, for lids, in which format."""

    def __init__(self, parent: QWidget, study_folder: Path, cases: Sequence[Case], only_selected: bool) -> None:
        kinds = [kind for kind in Kind if any(case.kind is kind for case in cases)] or [Kind.IMAGE]
        excluded_count = sum(bool(case.excluded) for case in cases)
        self._kinds = kinds
        self._case_ids = tuple(case.id for case in cases) if only_selected else None
        has_lids = Kind.IMAGE in kinds
        self.format = choice(_lid_formats(), self._suggest_copying_images)
        self.out = PathField()
        self.out.set_path(study_folder.with_name(f"{study_folder.name} {'selection' if only_selected else 'export'}"))
        self.approved = QCheckBox("Only approved work")
        self.images = QCheckBox("Copy the images too")
        withheld = " and ".join(WHAT_IS_WITHHELD[kind] for kind in kinds)
        self.excluded = QCheckBox(f"Also the {withheld} of excluded cases")

        sentences = [WHAT_IS_EXPORTED[kind] for kind in kinds]
        sentences.append("Each case gives its approved work, or else its newest.")
        if excluded_count:
            sentences.append(f"The tables mark {count_of(excluded_count, 'excluded case')}.")
        advice = label(" ".join(sentences), look="faint", wrap=True)
        fields: dict[str, QWidget] = {"Lids as": self.format} if has_lids else {}
        fields["To"] = self.out
        ticks = (self.approved, self.images, self.excluded)
        title = f"Export {count_of(len(cases), 'selected case')}" if only_selected else "Export all the cases"
        super().__init__(parent, title, label(title, look="heading"), advice, form(fields), *ticks, confirm="Export")
        self.images.setVisible(has_lids)
        self.excluded.setVisible(excluded_count > 0)
        self.images.toggled.connect(self._offer_excluded)
        self._offer_excluded()
        self.setMinimumWidth(560)
        self.check = self.requests

    def _suggest_copying_images(self) -> None:
        # Other programs show outlines only over their image.
        self.images.setChecked(chosen(self.format) is not None)

    def _offer_excluded(self) -> None:
        """Lets the excluded cases' images or meshes be asked for only where any are written."""
        self.excluded.setEnabled(self.images.isChecked() or Kind.SCAN in self._kinds)
        if not self.excluded.isEnabled():
            self.excluded.setChecked(False)

    def requests(self) -> list[Export | ExportScans]:
        """Returns a request for each kind of case, or raises a ValueError if no folder is chosen."""
        out = self.out.path
        if out is None:
            raise ValueError("Choose a folder.")
        return [self._request_for(kind, out) for kind in self._kinds]

    def _request_for(self, kind: Kind, out: Path) -> Export | ExportScans:
        approved_only = self.approved.isChecked()
        with_excluded = self.excluded.isChecked()
        if kind is Kind.SCAN:
            return ExportScans(out, approved_only=approved_only, with_excluded=with_excluded, case_ids=self._case_ids)
        with_images = self.images.isChecked()
        return Export(
            out, approved_only, with_images, chosen(self.format), with_excluded and with_images, self._case_ids
        )
