"""The Visit page, on which a clinician sees one visit of one subject."""

from collections.abc import Collection
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSortFilterProxyModel, QStringListModel, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QFileDialog, QLineEdit, QListView, QTabWidget, QWidget

from meibodesk.files import natural_order, safe_stem
from meibodesk.gui.clinic.change_view import ChangeView
from meibodesk.gui.clinic.lids_view import LidsView
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import (
    STRETCH,
    button,
    choice,
    chosen,
    column,
    label,
    panel,
    row,
    set_options,
    show_text,
)
from meibodesk.lids.terms import Eye
from meibodesk.progress import Produced
from meibodesk.study.cases import Case
from meibodesk.study.doubts import clear_doubt
from meibodesk.study.folder import Study
from meibodesk.workflows.cases.details import change_details
from meibodesk.workflows.clinic.visits import LidView, Site, Visit, choose_take, visit_title, visits_of
from meibodesk.workflows.jobs.requests import Report

NO_SUBJECT_ADVICE = "This image has no subject, which a report needs. Type one under Details, or use the File menu."
MAX_TITLE_WIDTH = 220


def _load_views(study: Study, visit: Visit) -> dict[Site, LidView]:
    """Reads and measures the take that stands for each lid of a visit. It runs in the background."""
    return {site: LidView.of(study, takes[0]).precomputed() for site, takes in visit.takes.items()}


def _list_name(case: Case) -> str:
    """Returns the name that a case is listed under: its subject's, or else its own in brackets."""
    return case.details.subject or f"({case.stem})"


def _open_report(finished: Produced) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(finished.path))


class VisitPage(QWidget):
    """Lists the subjects, and shows the chosen visit in two tabs: its four lids, and their change over time."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.background = Background(desk)
        self._cases_by_name: dict[str, list[Case]] = {}
        self._current_name = ""
        self._visits: list[Visit] = []
        # The case of the Annotate page that this page last turned to.
        self._followed_case_id: int | None = None

        self._names = QStringListModel(self)
        self._matching_names = QSortFilterProxyModel(self, filterCaseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
        self._matching_names.setSourceModel(self._names)
        self.search = QLineEdit(placeholderText="Find a subject", clearButtonEnabled=True)
        self.subjects = QListView(uniformItemSizes=True)
        self.subjects.setObjectName("subjects")
        self.subjects.setModel(self._matching_names)
        self.subjects.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.subjects.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

        self.title = label("No images yet", look="title")
        self.advice = label(look="faint", wrap=True)
        self.advice.setContentsMargins(10, 0, 10, 0)
        self.advice.hide()
        self.visit = choice([], self._load_visit)
        self.visit.setMinimumContentsLength(16)
        self.lids = LidsView()
        self.change = ChangeView(desk)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.lids, "This visit")
        self.tabs.addTab(self.change, "Change over time")
        self.report = button("Report…", self._write_report, primary=True)
        self._lay_out()

        self.search.textChanged.connect(self._matching_names.setFilterFixedString)
        self.subjects.selectionModel().currentChanged.connect(self._show_picked_subject)
        for tile in self.lids.tiles:
            tile.take_chosen.connect(self._store_take)
            tile.graded.connect(self._store_grade)
            tile.eye_chosen.connect(self._store_eye)
            tile.confirmed.connect(self._confirm_drawing)
        desk.cases_changed.connect(self._refresh_if_affected)

    def _lay_out(self) -> None:
        buttons = [button("Open outlines", self._open_outlines), button("Save figure…", self._save_figure), self.report]
        side = panel(column(self.search, self.subjects, margin=8))
        side.setFixedWidth(120)
        top = row(self.title, self.visit, STRETCH, *buttons, margin=10, spacing=10)
        self.setLayout(row(side, column(top, self.advice, self.tabs, spacing=0, grow=self.tabs), spacing=0))

    def showEvent(self, event: QShowEvent) -> None:
        """Turns to the lid that is open on the Annotate page, unless it turned to that same lid last time."""
        case = self.desk.cases.get(self.desk.case_id) if self.desk.case_id else None
        if case and not case.scan and case.id != self._followed_case_id:
            self._followed_case_id = case.id
            self._current_name = _list_name(case)
            self._list_subjects(turn_to=case)
        else:
            self._list_subjects()

    def _refresh_if_affected(self, changed_ids: Collection[int] | None) -> None:
        """Refreshes the page if a change is to the subject on show, or adds one. None means that any case changed."""
        if not self.isVisible():
            return
        if changed_ids is None:
            self._list_subjects()
            return
        names = {_list_name(self.desk.cases[case_id]) for case_id in changed_ids}
        has_new_name = any(name not in self._cases_by_name for name in names)
        if self._current_name in names or has_new_name:
            self._list_subjects()

    def _list_subjects(self, turn_to: Case | None = None) -> None:
        """Lists the subjects afresh, and shows the current one: at the visit of the case `turn_to`, if it is given."""
        self._cases_by_name = {}
        for case in self.desk.viewable_lids:
            self._cases_by_name.setdefault(_list_name(case), []).append(case)
        names = sorted(self._cases_by_name, key=self._list_order)
        if names != self._names.stringList():
            self._names.setStringList(names)
        if not names:
            return
        name = self._current_name if self._current_name in names else names[0]
        self._show_subject(name, turn_to)
        index = self._names.index(names.index(name))
        self.subjects.setCurrentIndex(self._matching_names.mapFromSource(index))

    def _list_order(self, name: str) -> tuple[object, ...]:
        """Returns a sort key that puts the subjects first, and then the images that have none."""
        has_no_subject = not self._cases_by_name[name][0].details.subject
        return has_no_subject, natural_order(name)

    def _show_picked_subject(self) -> None:
        name = self.subjects.currentIndex().data()
        if name and name != self._current_name:
            self.visit.clear()  # So another subject opens at their latest visit, not at one of the same date.
            self._show_subject(name)

    def _show_subject(self, name: str, turn_to: Case | None = None) -> None:
        """Lists a subject's visits, with the latest first, and loads the chosen one."""
        self._current_name = name
        self._visits = visits_of(self._cases_by_name[name])
        self.title.setText(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, MAX_TITLE_WIDTH))
        set_options(self.visit, {visit.title: visit for visit in reversed(self._visits)})
        # Someone who cannot edit has not been working on that case, so they stay at the latest visit.
        if turn_to and self.desk.person.may_edit:
            self.visit.setCurrentText(visit_title(turn_to.details.visit_day))
        self.report.setEnabled(self._visits[0].subject is not None)
        show_text(self.advice, "" if self.report.isEnabled() else NO_SUBJECT_ADVICE)
        self._load_visit()

    def _load_visit(self) -> None:
        visit: Visit = chosen(self.visit)
        self.background.run(partial(_load_views, self.desk.study, visit), partial(self.lids.show_visit, visit))
        self.change.show_visit(self._visits, visit)

    def _store_take(self, case_id: int) -> None:
        choose_take(self.desk.study, case_id)
        self.desk.refresh([case_id])

    def _store_grade(self, case_id: int, grade: int | None) -> None:
        self._store_details(case_id, clinician_grade=grade)

    def _store_eye(self, case_id: int, eye: Eye) -> None:
        self._store_details(case_id, eye=eye)

    def _store_details(self, case_id: int, **changes: object) -> None:
        """Stores details of a lid. If someone else has just changed them, that is refused, and shown instead."""
        try:
            with self.desk.study.writing() as db:
                change_details(db, self.desk.cases[case_id], self.desk.person, **changes)
        finally:
            self._show_change(case_id)

    def _confirm_drawing(self, case: Case) -> None:
        with self.desk.study.writing() as db:
            clear_doubt(db, case.current_id, self.desk.person.name)
        self._show_change(case.id)

    def _show_change(self, case_id: int) -> None:
        self.desk.refresh([case_id])
        if case_id == self.desk.case_id:  # The Annotate page shows the case too.
            self.desk.reload_case()

    def _open_outlines(self) -> None:
        """Opens the focused lid on the Annotate page."""
        if view := self.lids.focused.view:
            self._followed_case_id = view.case.id
            self.desk.case_requested.emit(view.case.id)

    def _save_figure(self) -> None:
        if self.change.isVisible():
            self.change.save_figure()
        else:
            self.lids.save_figure()

    def _write_report(self) -> None:
        """Asks for a file, starts the job that writes the visit's report, and opens the report when it is done."""
        visit: Visit | None = chosen(self.visit)
        if visit is None or not visit.subject:
            return
        stem = safe_stem(f"{visit.subject} {visit.day or 'report'}")
        name, _ = QFileDialog.getSaveFileName(self, "Save the report", f"{stem}.pdf", "PDF (*.pdf)")
        if not name:
            return
        # The dialog has asked about replacing the file that was named, but not about that name with a suffix added.
        has_suffix = name.lower().endswith(".pdf")
        out = Path(name if has_suffix else f"{name}.pdf")
        day = visit.day or date.min  # To a report, `date.min` is the undated visit, and None would be the latest.
        request = Report(visit.subject, out, day, overwrite=has_suffix, hidden_ids=tuple(self.desk.blind_case_ids))
        self.desk.jobs.produce(self.desk.study.folder, request, _open_report)
