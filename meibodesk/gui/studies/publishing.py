"""Exporting tables for analysis, and freezing a snapshot from which they can be made again."""

from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QWidget

from meibodesk.gui.cohorts.settings_form import SettingsForm
from meibodesk.gui.cohorts.sources import source_options
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.studies.column_choice import ColumnChoice
from meibodesk.gui.widgets.builders import STRETCH, button, check_box, choice, choose, chosen, form, label, row
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.path_field import PathField
from meibodesk.study.folder import Study
from meibodesk.workflows.cohorts.records import Snapshot, freeze_snapshot, records_of, without_withheld
from meibodesk.workflows.exporting.requests import ExportTables
from meibodesk.workflows.exporting.shared_columns import SharedColumn, judge_columns

WHAT_A_SNAPSHOT_KEEPS = (
    "A snapshot keeps today's outlines, details, exclusions and versions, so that every table can be made again."
)
WIDTH_WITH_COLUMNS = 900  # pixels


def export_tables(window: StudyWindow) -> None:
    dialog = TablesDialog(window, window.open_desk.study, Background(window.open_desk), window.open_desk.person.leads)
    if charted := window.findChild(SettingsForm):  # so that the tables are of the same lids as the chart
        choose(dialog.source, chosen(charted.source))
        dialog.approved.setChecked(charted.approved_only.isChecked())
    if dialog.confirmed():
        window.start_export(dialog.request())


def _read_columns(study: Study, snapshot: str | None, approved_only: bool) -> list[SharedColumn]:
    """Returns the columns that a de-identified export of these lids would choose among."""
    shared, _ = without_withheld(study, records_of(study, snapshot, approved_only))
    return judge_columns(shared)


class TablesDialog(Dialog):
    """Asks where to write the tables, whether from the study or a snapshot, and which columns to de-identify with."""

    def __init__(self, parent: QWidget, study: Study, background: Background, leads: bool) -> None:
        self._study = study
        self._background = background
        self.columns = ColumnChoice()
        self.source = choice(source_options(study))
        self.out = PathField()
        self._opened_at = datetime.now()
        self.out.set_path(self._suggested_folder(is_de_identified=False))
        self.approved = QCheckBox("Only approved outlines")
        self.de_identify = QCheckBox("De-identify, and add masks and images with all but the eyelid blanked")
        self.readings = check_box("Add a table of each blind reader's measurements and grades", enabled=leads)
        advice = label(
            "A table each of subjects, lids and glands, and a data dictionary, as CSV and xlsx.", look="faint"
        )
        parts = (
            advice,
            form({"From": self.source, "To": self.out}),
            self.approved,
            self.readings,
            self.de_identify,
            self.columns,
        )
        super().__init__(parent, "Export tables for analysis", *parts, confirm="Export", grow=self.columns)
        self.columns.hide()
        self.setMinimumWidth(600)
        self.check = self.request
        self.de_identify.toggled.connect(self._show_or_hide_columns)
        self.de_identify.toggled.connect(self._follow_in_folder_name)
        self.source.currentIndexChanged.connect(self._load_columns)
        self.approved.toggled.connect(self._load_columns)
        self.finished.connect(background.forget)

    def _suggested_folder(self, *, is_de_identified: bool) -> Path:
        contents = "de-identified" if is_de_identified else "tables"
        return self._study.folder.with_name(f"{self._study.name} {contents} {self._opened_at:%Y-%m-%d %H%M%S}")

    def _follow_in_folder_name(self, is_de_identified: bool) -> None:
        """Has the folder's name say whether it is fit to share, unless the user has chosen their own."""
        if self.out.path == self._suggested_folder(is_de_identified=not is_de_identified):
            self.out.set_path(self._suggested_folder(is_de_identified=is_de_identified))

    def _show_or_hide_columns(self, shown: bool) -> None:
        self._load_columns()
        self.columns.setVisible(shown)
        if layout := self.layout():
            layout.activate()  # so that the size below is worked out with the list, or without it
        self.resize(WIDTH_WITH_COLUMNS if shown else self.minimumWidth(), self.minimumSizeHint().height())

    def _load_columns(self) -> None:
        if self.de_identify.isChecked():
            self.columns.wait()
            work = partial(_read_columns, self._study, chosen(self.source), self.approved.isChecked())
            self._background.run(work, self.columns.show_columns)

    def request(self) -> ExportTables:
        """Returns the export that the fields describe, or raises a ValueError if they are not complete."""
        if self.out.path is None:
            raise ValueError("Choose a new folder.")
        de_identify = self.de_identify.isChecked()
        if de_identify and not self.columns.is_ready:
            raise ValueError("The columns are still being read. Check them, and then export.")
        request = ExportTables(
            self.out.path,
            snapshot=chosen(self.source),
            approved_only=self.approved.isChecked(),
            de_identify=de_identify,
            keep_columns=self.columns.names(ticked=True) if de_identify else (),
            drop_columns=self.columns.names(ticked=False) if de_identify else (),
            readings=self.readings.isChecked(),
        )
        if request.conflict:
            raise ValueError(request.conflict)
        return request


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
    heading = label("A methods paragraph to start from", look="heading")
    advice = label("An export of the snapshot's tables has it too, as methods.txt.", look="faint")
    copy_button = button("Copy", lambda: QGuiApplication.clipboard().setText(snapshot.methods))
    Dialog(window, "Frozen", heading, methods, row(advice, STRETCH, copy_button), confirm=None).confirmed()
    window.open_desk.refresh()  # This makes the Cohort page list the new snapshot.
