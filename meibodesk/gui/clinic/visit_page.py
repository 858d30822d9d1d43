"""The Visit page, on which a clinician adds and sees one visit of one subject."""

from collections.abc import Collection
from datetime import date
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from meibodesk.errors import MeiboDeskError
from meibodesk.files import natural_order
from meibodesk.gui.clinic.arriving.adder import VisitAdder
from meibodesk.gui.clinic.arriving.refile_dialog import RefileDialog
from meibodesk.gui.clinic.arriving.watch_bar import WatchBar
from meibodesk.gui.clinic.change.view import ChangeView
from meibodesk.gui.clinic.jaws_view import JawsView
from meibodesk.gui.clinic.lid_changes import LidChanges
from meibodesk.gui.clinic.lids_view import NO_VISIT, LidsView
from meibodesk.gui.clinic.measures_dialog import MeasuresDialog
from meibodesk.gui.clinic.reports.letterhead_dialog import LetterheadDialog
from meibodesk.gui.clinic.reports.preview import ReportDialog
from meibodesk.gui.clinic.reports.sentences_dialog import SentencesDialog
from meibodesk.gui.clinic.subject_list import SubjectList
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import (
    STRETCH,
    action_button,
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
from meibodesk.study.cases import Case, cases_of_subject
from meibodesk.study.folder import Study
from meibodesk.study.terms import Status
from meibodesk.workflows.clinic.visits import LidView, Site, Visit, load_views, visit_title, visits_of
from meibodesk.workflows.jobs.requests import Reader

NO_VISIT_ADVICE = "Drop a patient's pictures here, or press Add a visit."
NO_SUBJECT_ADVICE = "This image has no subject, which a report needs. Give it one under Visit, in the menu."
CHOOSE_ADVICE = "Choose a subject in the list, or drop a patient's pictures here."
UNDRAWN_ADVICE = "A lid of this visit is not drawn yet. Case › Pre-draw what is undrawn (Ctrl+R) draws it."
ADDING = "The pictures are being added and drawn…"
CHANGE_TITLE = "Change over time"
MAX_TITLE_WIDTH_PX = 200
LIST_WIDTH_PX = 150


def _load_views(study: Study, visit: Visit) -> dict[Site, LidView]:
    return {site: view.precomputed() for site, view in load_views(study, visit).items()}


def _list_name(case: Case) -> str:
    """Returns the name that a case is listed under: its subject's, or else its own in brackets."""
    return case.details.subject or f"({case.stem})"


class VisitPage(QWidget):
    """Lists the subjects, and shows the chosen visit in two tabs: its four lids, and their change over time."""

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self.desk = desk
        self.background = Background(desk)
        self._cases_by_name: dict[str, list[Case]] = {}
        self._current_name: str | None = None  # None until the page has turned to anyone
        self._visits: list[Visit] = []
        # The case of the Annotate page that this page last turned to.
        self._followed_case_id: int | None = None
        # Whether the page waits for a visit that is being added, and any report that is then to open.
        self._is_waiting = False
        self._wanted_report: Reader | None = None

        self.subjects = SubjectList("Find a subject")
        self.title = label(look="title")
        self.advice = label(look="faint", wrap=True)
        self.advice.setContentsMargins(10, 0, 10, 0)
        self.placeholder = label(look="subtitle", wrap=True)  # in place of the tabs, while there is no visit
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.visit = choice([], self._load_visit)
        self.visit.setMinimumContentsLength(15)
        self.lids = LidsView(desk, actions)
        self.change = ChangeView(desk)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.lids, "This visit")
        self.tabs.addTab(self.change, CHANGE_TITLE)
        self.jaws = JawsView(desk)
        self.tabs.addTab(self.jaws, "Scans")
        self._body = QStackedWidget()
        self._body.addWidget(self.tabs)
        self._body.addWidget(self.placeholder)
        self.report_button = action_button(actions["patient_report"], "Patient report…", primary=True)
        self.adder = VisitAdder(self, desk)
        self.watch_bar = WatchBar(desk, self.adder)
        self._lid_changes = LidChanges(desk, actions, self.lids)
        self._lay_out(actions)
        self._bind(actions)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # a click beside a field gives the keys back to the page

        self.subjects.selectionModel().currentChanged.connect(self._show_picked_subject)
        self.adder.began.connect(self._wait_for_visit)
        self.adder.added.connect(self._show_added)
        self.adder.failed.connect(self._show_unfinished)
        desk.visit_dropped.connect(self.adder.ask_whose)
        desk.cases_changed.connect(self._refresh_if_affected)

    def _lay_out(self, actions: Actions) -> None:
        self._lid_buttons = [
            button("Open outlines", self._open_outlines),
            button("Save figure…", self._save_figure),
            action_button(actions["record_report"], "Full record…"),
            self.report_button,
        ]
        side = panel(column(action_button(actions["add_visit"]), self.subjects.search, self.subjects, margin=8))
        side.setFixedWidth(LIST_WIDTH_PX)
        top = row(self.title, self.visit, STRETCH, *self._lid_buttons, margin=8, spacing=8)
        main = column(self.watch_bar, top, self.advice, self._body, spacing=0, grow=self._body)
        self.setLayout(row(side, main, spacing=0))

    def _bind(self, actions: Actions) -> None:
        actions.bind(
            self,
            add_visit=self.adder.choose_files,
            watch_folder=self.watch_bar.choose_folder,
            refile_visit=self._refile,
            patient_report=partial(self._report, Reader.PATIENT),
            record_report=partial(self._report, Reader.RECORD),
            letterhead=lambda: LetterheadDialog(self, self.desk).confirmed(),
            patient_sentences=lambda: SentencesDialog(self, self.desk).confirmed(),
            visit_measures=self._edit_measures,
        )
        actions.bind_one(self, "visit.outlines", self._offer_change_tab)

    def _offer_change_tab(self) -> None:
        """The tab is all about outlines, and so is closed while they are hidden."""
        index = self.tabs.indexOf(self.change)
        self.tabs.setTabEnabled(index, self.lids.shows_outlines)
        self.tabs.setTabText(index, CHANGE_TITLE if self.lids.shows_outlines else f"{CHANGE_TITLE} (with the outlines)")

    def showEvent(self, event: QShowEvent) -> None:
        """Turns to the lid that is open on the Annotate page, unless it turned to that same lid last time."""
        self.adder.expect_visits(True)
        if self._is_waiting:
            return
        case = self.desk.cases.get(self.desk.case_id) if self.desk.case_id else None
        if case and case.id != self._followed_case_id:
            self._followed_case_id = case.id
            self._current_name = _list_name(case)
            # Someone who cannot edit has not been working on that case, so they stay at the latest visit.
            self._list_subjects(visit_title(case.details.visit_day) if self.desk.person.may_edit else "")
        else:
            self._list_subjects()

    def hideEvent(self, event: QHideEvent) -> None:
        self.adder.expect_visits(False)

    def _refresh_if_affected(self, changed_ids: Collection[int] | None) -> None:
        """Refreshes the page if a change is to the subject on show, or adds one. None means that any case changed."""
        if not self.isVisible() or self._is_waiting:
            return
        if changed_ids is None:
            self._list_subjects()
            return
        names = {_list_name(self.desk.cases[case_id]) for case_id in changed_ids}
        has_new_name = any(name not in self._cases_by_name for name in names)
        has_lost_a_case = any(case.id in changed_ids for visit in self._visits for case in visit.cases)
        if self._current_name in names or has_new_name or has_lost_a_case:
            self._list_subjects()

    def _list_subjects(self, turn_to: str = "") -> None:
        """Lists the subjects afresh, and shows the current one: at the visit with the title `turn_to`, if any."""
        self._cases_by_name = {}
        for case in [*self.desk.viewable_lids, *self.desk.viewable_scans]:
            self._cases_by_name.setdefault(_list_name(case), []).append(case)
        names = sorted(self._cases_by_name, key=self._list_order)
        self.subjects.set_names(names)
        if not names:
            self._show_no_visit("No visits yet", NO_VISIT_ADVICE)
            return
        # Once a subject has gone, no other takes their place unasked: the next key would grade the wrong patient.
        name = names[0] if self._current_name is None else self._current_name
        if name in names:
            self._show_subject(name, turn_to)
        else:
            self._show_no_visit("No visit is open", CHOOSE_ADVICE)
        self.subjects.go_to(name)

    def _list_order(self, name: str) -> tuple[object, ...]:
        """Returns a sort key that puts the subjects first, and then the images that have none."""
        has_no_subject = not self._cases_by_name[name][0].details.subject
        return has_no_subject, natural_order(name)

    def _show_picked_subject(self) -> None:
        name = self.subjects.current_name
        if name and name != self._current_name:
            self._is_waiting = False
            self._wanted_report = None
            self.visit.clear()  # So another subject opens at their latest visit, not at one of the same date.
            self._show_subject(name)

    def _show_heading(self, title: str) -> None:
        self.title.setText(self.title.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, MAX_TITLE_WIDTH_PX))
        show_text(self.advice, "")
        set_options(self.visit, {visit.title: visit for visit in reversed(self._visits)})
        self.visit.setVisible(bool(self._visits))
        # They show on the empty page too, as a report can be asked for while a visit is still being added.
        has_only_scans = bool(self._current_name) and not self._visits
        for widget in self._lid_buttons:
            widget.setVisible(not has_only_scans)
        self._body.setCurrentWidget(self.tabs if self._current_name else self.placeholder)

    def _show_no_visit(self, title: str, advice: str) -> None:
        self._visits = []
        self._current_name = "" if self._cases_by_name else None
        self.background.forget()
        self.lids.show_visit((), NO_VISIT, {})
        self.placeholder.setText(advice)
        self._show_heading(title)

    def _show_subject(self, name: str, turn_to: str = "") -> None:
        """Lists a subject's visits, with the latest first, and loads the chosen one."""
        self._current_name = name
        hidden = [self.desk.cases[case_id] for case_id in self.desk.blind_case_ids if case_id in self.desk.cases]
        cases = self._cases_by_name[name]
        scans = [case for case in cases if case.scan]
        self._visits = visits_of([case for case in cases if not case.scan], hidden)
        self._show_heading(name)
        self.jaws.show_scans(scans)
        for tab, has_any in ((self.lids, self._visits), (self.change, self._visits), (self.jaws, scans)):
            self.tabs.setTabVisible(self.tabs.indexOf(tab), bool(has_any))
        if self._visits:
            if not scans and self.tabs.currentWidget() is self.jaws:
                self.tabs.setCurrentWidget(self.lids)
            self.visit.setCurrentText(turn_to)
            self._load_visit()
        else:
            self.background.forget()
            self.lids.show_visit((), NO_VISIT, {})
            self.tabs.setCurrentWidget(self.jaws)

    def _load_visit(self) -> None:
        visit: Visit = chosen(self.visit)
        if visit.subject is None:
            show_text(self.advice, NO_SUBJECT_ADVICE)
        else:
            show_text(self.advice, UNDRAWN_ADVICE if any(case.status is Status.NEW for case in visit.cases) else "")
        if not self.lids.visit.shares_a_case_with(visit):  # no key may go to the lids of the visit that is left
            self.lids.show_visit((), NO_VISIT, {})
        show = partial(self.lids.show_visit, self._visits, visit)
        self.background.run(partial(_load_views, self.desk.study, visit), show)
        self.change.show_visit(self._visits, visit)

    def _wait_for_visit(self, subject: str) -> None:
        self._is_waiting = True
        self._wanted_report = None
        self.subjects.clear_search()
        self.subjects.go_to("")
        self._show_no_visit(subject, ADDING)

    def _show_unfinished(self, subject: str, day: date) -> None:
        """Turns to whatever was filed of a visit whose job has stopped early."""
        self.desk.warning.emit(f"The visit of {subject} was not added to its end.")
        self._wanted_report = None
        self._show_added(subject, day)

    def _show_added(self, subject: str, day: date) -> None:
        """Turns to a visit that has been added, unless the user has turned to another meanwhile."""
        with self.desk.study.reading() as db:
            lids = [case for case in cases_of_subject(db, subject) if not case.scan]
        self.desk.refresh([case.id for case in lids])
        self._lid_changes.hide_outlines_until_graded()
        if not self._is_waiting:
            return
        if reader := self._wanted_report:  # first, as the page would only hold it up from behind it
            (visit,) = (visit for visit in visits_of(lids) if visit.day == day)
            ReportDialog(self, self.desk, visit, reader).confirmed()
        self._is_waiting = False
        self._wanted_report = None
        self._followed_case_id = self.desk.case_id
        self.tabs.setCurrentWidget(self.lids)
        filed = [case for case in lids if case.details.visit_day == day]
        self._turn_to(_list_name(filed[0]) if filed else "", day)
        self.setFocus()

    def _turn_to(self, subject: str, day: date) -> None:
        self._current_name = subject
        self._list_subjects(visit_title(day))

    def _chosen_visit(self) -> Visit:
        """Returns the visit that is chosen, once all that has been typed for it is stored."""
        visit: Visit | None = chosen(self.visit)
        if visit is None:
            raise MeiboDeskError(ADDING if self._is_waiting else NO_VISIT_ADVICE)
        self.lids.notes.require_saved()
        return visit

    def _report(self, reader: Reader) -> None:
        if self._is_waiting:
            self._wanted_report = reader
            self.desk.status_message.emit("The report will open when the lids are drawn.")
            return
        visit = self._chosen_visit()
        if visit.subject is None:
            raise MeiboDeskError(NO_SUBJECT_ADVICE)
        ReportDialog(self, self.desk, visit, reader).confirmed()

    def _refile(self) -> None:
        visit = self._chosen_visit()
        dialog = RefileDialog(self, self.desk, visit)
        if dialog.confirmed():
            self.desk.reload_all()
            details = self.desk.cases[dialog.moving[0].id].details
            assert details.subject and details.visit_day
            self._turn_to(details.subject, details.visit_day)

    def _edit_measures(self) -> None:
        self.lids.notes.require_saved()
        if MeasuresDialog(self, self.desk).confirmed():
            self.lids.notes.reload()

    def _open_outlines(self) -> None:
        """Opens the focused lid on the Annotate page."""
        if view := self.lids.grid.focused.view:
            self._followed_case_id = view.case.id
            self.desk.case_requested.emit(view.case.id)

    def _save_figure(self) -> None:
        if self.change.isVisible():
            self.change.save_figure()
        else:
            self.lids.save_figure()
