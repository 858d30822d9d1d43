"""The Team page: how far the study has come, how long the work took, and how well people agree."""

from collections import Counter
from statistics import median

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QTabWidget, QWidget

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.status_colours import STATUS_COLOURS
from meibodesk.gui.review.agreement_view import AgreementView
from meibodesk.gui.widgets.builders import STRETCH, button, column, fill_table, label, panel, row, set_headings, table
from meibodesk.study.cases import Case
from meibodesk.study.effort import Effort, efforts
from meibodesk.study.people import everyone
from meibodesk.study.review import reviews_of
from meibodesk.study.terms import Status
from meibodesk.wording import count_of, duration
from meibodesk.workflows.review.agreement import blind_pairs
from meibodesk.workflows.review.progress import FINISHED_STATUSES, Week, Workload, weeks, workloads

MAX_CASES_LISTED = 500
# The cards of these statuses are shown only if some case has them.
RARE_STATUSES = (Status.NO_EYELID, Status.NO_TEETH)
PEOPLE_HEADINGS = ["Person", "Assigned now", "Still to do", "Submitted", "Sent back", "Median a case", "Active time"]
WEEK_HEADINGS = ["Week from", "Submitted", "Approved", "Sent back", "Median a case"]


class TeamPage(QWidget):
    """The lead's overview of the study. It is worked out again each time that it is shown."""

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self._desk = desk
        self._actions = actions
        self._listed_case_ids: list[int] = []

        self.headline = label(look="title")
        self._progress_bar = QProgressBar(textVisible=False)
        self.counts = {status: label(look="figure") for status in Status}
        self._cards = {status: self._card(status) for status in Status}
        self._deal = button("", self._deal_out, primary=True)
        self.people = table(PEOPLE_HEADINGS)
        self.weeks = table()
        self.agreement = AgreementView(desk)
        self.cases = table(["Case", "Status", "By", "Edits", "Active time"])
        self.cases.cellDoubleClicked.connect(self._open_row)
        self._lay_out()

    def _card(self, status: Status) -> QWidget:
        count = self.counts[status]
        count.setStyleSheet(f"color: {STATUS_COLOURS[status]}")
        caption = label(status.capitalize(), look="faint")
        return panel(column(count, caption, margin=10, spacing=0), name="card")

    def _lay_out(self) -> None:
        """Puts the progress on top, then the people, and the other tables in tabs under them."""
        add_people = button("Add people…", self._add_people)
        top = row(self.headline, STRETCH, add_people, self._deal)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.weeks, "By week")
        self.tabs.addTab(self.agreement, "Agreement in blind work")
        self.tabs.addTab(self.cases, "Slowest cases (double-click to open)")
        layout = column(
            top, self._progress_bar, row(*self._cards.values()), self.people, self.tabs, margin=18, spacing=10
        )
        layout.setStretchFactor(self.people, 1)
        layout.setStretchFactor(self.tabs, 1)
        self.setLayout(layout)
        add_people.setVisible(self._desk.person.leads)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_study()

    def hideEvent(self, event: QHideEvent) -> None:
        self.agreement.stop()

    def _show_study(self) -> None:
        """Reads the study again, and fills the page."""
        self._desk.refresh()
        shown_ids = self._desk.cases.keys() - self._desk.blind_case_ids
        with self._desk.study.reading() as db:
            effort_by_case = {case_id: effort for case_id, effort in efforts(db).items() if case_id in shown_ids}
            reviews = [review for review in reviews_of(db) if review.case_id in shown_ids]
            pairs = [pair for pair in blind_pairs(db) if pair[0].case_id in shown_ids]
            names = [person.name for person in everyone(db) if person.may_edit]
        cases = list(self._desk.cases.values())
        self._show_progress(cases, effort_by_case)
        fill_table(self.people, [_cells_of_workload(each) for each in workloads(names, cases, effort_by_case, reviews)])
        self._show_weeks(weeks(reviews, effort_by_case))
        self._show_longest_cases(effort_by_case)
        self.agreement.show_pairs(pairs)

        waiting_count = len(self._cases_to_deal())
        self._deal.setText(f"Deal out {count_of(waiting_count, 'unassigned case')}…")
        self._deal.setVisible(self._desk.person.leads and waiting_count > 0)

    def _cases_to_deal(self) -> list[Case]:
        unassigned = [case for case in self._desk.cases.values() if not case.assignees and not case.excluded]
        return [case for case in unassigned if case.status not in FINISHED_STATUSES]

    def _add_people(self) -> None:
        self._actions["people"].trigger()
        self._show_study()

    def _deal_out(self) -> None:
        """Has the list of cases select what is to be dealt out and assign it, which it can also undo."""
        self._desk.selection_requested.emit([case.id for case in self._cases_to_deal()])
        self._actions["assign"].trigger()

    def _show_weeks(self, all_weeks: list[Week]) -> None:
        """Lists the weeks, with a further column for what each person submitted."""
        names = sorted({name for week in all_weeks for name in week.submitted_by})
        set_headings(self.weeks, [*WEEK_HEADINGS, *(f"By {name}" for name in names)])
        rows = []
        for week in all_weeks:
            counts = (week.submitted_by.total(), week.approved, week.returned)
            rows.append(
                [week.monday, *counts, _duration(week.median_seconds), *(week.submitted_by[name] for name in names)]
            )
        fill_table(self.weeks, rows)

    def _open_row(self, row_index: int, _column_index: int) -> None:
        self._desk.case_requested.emit(self._listed_case_ids[row_index])

    def _show_progress(self, cases: list[Case], effort_by_case: dict[int, Effort]) -> None:
        """Shows how many cases have each status, and the median time that a case takes."""
        counts = Counter(case.status for case in cases)
        for status, count in self.counts.items():
            count.setText(f"{counts[status]:,}")
        for status in RARE_STATUSES:
            self._cards[status].setVisible(counts[status] > 0)
        self._progress_bar.setRange(0, max(1, len(cases)))
        self._progress_bar.setValue(counts[Status.APPROVED])

        headline = f"{counts[Status.APPROVED]:,} of {count_of(len(cases), 'case')} approved"
        if effort_by_case:
            median_seconds = median(_total_seconds(effort) for effort in effort_by_case.values())
            headline += f", at a median of {duration(median_seconds)} a case"
        self.headline.setText(headline)

    def _show_longest_cases(self, effort_by_case: dict[int, Effort]) -> None:
        """Lists the cases that have taken the most active time."""
        longest_first = sorted(effort_by_case, key=lambda case_id: -_total_seconds(effort_by_case[case_id]))
        self._listed_case_ids = longest_first[:MAX_CASES_LISTED]
        rows = []
        for case_id in self._listed_case_ids:
            case = self._desk.cases[case_id]
            effort = effort_by_case[case_id]
            names = ", ".join(effort.seconds)
            rows.append((case.name, case.status, names, effort.edits, duration(_total_seconds(effort))))
        fill_table(self.cases, rows)


def _total_seconds(effort: Effort) -> float:
    return sum(effort.seconds.values())


def _duration(seconds: float | None) -> str | None:
    return None if seconds is None else duration(seconds)


def _cells_of_workload(load: Workload) -> list[object]:
    returned = f"{load.returned / load.judged:.0%} of {load.judged:,} reviewed" if load.judged else None
    times = (_duration(load.median_seconds), duration(load.seconds))
    return [load.person, load.assigned, load.waiting, load.submitted, returned, *times]
