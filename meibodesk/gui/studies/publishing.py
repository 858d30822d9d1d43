"""Exporting tables for analysis, and freezing a snapshot from which they can be made again."""

from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QWidget

from meibodesk.gui.cohorts.sources import source_options
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.studies.path_field import PathField
from meibodesk.gui.widgets.builders import choice, chosen, form, label
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.study.folder import Study
from meibodesk.workflows.cohorts.records import Snapshot, freeze_snapshot
from meibodesk.workflows.exporting.requests import ExportTables

WHAT_A_SNAPSHOT_KEEPS = (
    "A snapshot keeps today's outlines, details, exclusions and versions, so that every table can be made again."
)


def export_tables(window: StudyWindow) -> None:
    dialog = TablesDialog(window, window.open_desk.study)
    if dialog.confirmed():
        window.start_job(dialog.request())


class TablesDialog(Dialog):
    """Asks where to write the tables, and whether from the study as it is or from a snapshot."""

    def __init__(self, parent: QWidget, study: Study) -> None:
        self.source = choice(source_options(study))
        self.out = PathField()
        self.out.set_path(study.folder.with_name(f"{study.name} tables {datetime.now():%Y-%m-%d %H%M}"))
        self.approved = QCheckBox("Only approved outlines")
        self.de_identify = QCheckBox("De-identify, and add masks and images with all but the eyelid blanked")
        advice = label(
            "A table each of subjects, lids and glands, and a data dictionary, as CSV and xlsx.", look="faint"
        )
        parts = (advice, form({"From": self.source, "To": self.out}), self.approved, self.de_identify)
        super().__init__(parent, "Export tables for analysis", *parts, confirm="Export")
        self.setMinimumWidth(600)
        self.check = self.request

    def request(self) -> ExportTables:
        """Returns the export that the fields describe, or raises a ValueError if no folder is chosen."""
        if self.out.path is None:
            raise ValueError("Choose a new folder.")
        return ExportTables(
            self.out.path,
            snapshot=chosen(self.source),
            approved_only=self.approved.isChecked(),
            de_identify=self.de_identify.isChecked(),
        )


def ask_to_freeze(window: StudyWindow) -> None:
    """Asks for a name, freezes the study under it, and shows a methods paragraph for the snapshot."""
    desk = window.open_desk
    name = QLineEdit(placeholderText="Such as: first submission")
    advice = label(WHAT_A_SNAPSHOT_KEEPS, look="faint", wrap=True)
    if not Dialog(window, "Freeze a snapshot", advice, name, confirm="Freeze").confirmed():
        return
    desk.status_message.emit("Freezing the snapshot…")
    # It reads every lid's outlines, to say in the methods how they came about.
    Background(desk).run(partial(freeze_snapshot, desk.study, name.text(), desk.person), partial(_show_methods, window))


def _show_methods(window: StudyWindow, snapshot: Snapshot) -> None:
    methods = QPlainTextEdit(snapshot.methods, readOnly=True)
    methods.setMinimumSize(720, 420)
    Dialog(
        window, "Frozen", label("A methods paragraph to start from", look="heading"), methods, confirm=None
    ).confirmed()
    window.open_desk.refresh()  # This makes the Cohort page list the new snapshot.
