"""The Team page: how far the study has come, how long the work took, and how well people agree."""

from collections import Counter
from statistics import median

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.status_colours import STATUS_COLOURS
from meibodesk.gui.widgets.builders import column, fill_table, label, panel, row, show_text, single_shot_timer, table
from meibodesk.layers import Layer
from meibodesk.lids.annotation import ANATOMY
from meibodesk.study.assignments import Assignment, BlindStart
from meibodesk.study.cases import Case
from meibodesk.study.effort import Effort, efforts
from meibodesk.study.terms import Status
from meibodesk.wording import count_of, duration
from meibodesk.workflows.review import team

MAX_CASES_LISTED = 500
# The cards of these statuses are shown only if some case has them.
RARE_STATUSES = (Status.NO_EYELID, Status.NO_TEETH)

COMPARED_LAYERS = (*ANATOMY, Layer.TEETH)
# The agreement table's columns. One for a figure is hidden if no row has that figure.
PAIR_HEADINGS = ["People", "Began from", "Cases"]
FIGURE_HEADINGS = [*(f"{layer.capitalize()} IoU" for layer in COMPARED_LAYERS), "Glands matched", "Grade kappa"]
HOW_TO_MEASURE_AGREEMENT = (
    "To measure agreement, select cases in the list and assign them to two people blind (Case menu)."
)

# Two people's blind readings of one case.
ReadingPair = tuple[Assignment, Assignment]


class TeamPage(QWidget):
    """The lead's overview of the study. It is worked out again each time that it is shown."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._listed_case_ids: list[int] = []
        self._pairs: list[ReadingPair] = []
        self._comparisons: dict[ReadingPair, team.BlindPair] = {}
        # Comparing a pair takes a tenth of a second, so the window is given a turn after each.
        self._comparison_timer = single_shot_timer(self, self._compare_next_pair)

        self.headline = label(look="title")
        self._progress_bar = QProgressBar(textVisible=False)
        self.counts = {status: label(look="figure") for status in Status}
        self._cards = {status: self._card(status) for status in Status}
        self.people = table(["Person", "Assigned", "Still to do", "Worked on", "Active time", "Median a case"])
        self._agreement_advice = label(look="faint", wrap=True)
        self.agreement = table([*PAIR_HEADINGS, *FIGURE_HEADINGS])
        self.cases = table(["Case", "Status", "By", "Edits", "Active time"])
        self.cases.cellDoubleClicked.connect(self._open_row)
        self._lay_out()

    def _card(self, status: Status) -> QWidget:
        count = self.counts[status]
        count.setStyleSheet(f"color: {STATUS_COLOURS[status]}")
        caption = label(status.capitalize(), look="faint")
        return panel(column(count, caption, margin=10, spacing=0), name="card")

    def _lay_out(self) -> None:
        """Puts the progress on top, with the tables in two columns under it."""
        left = column(
            label("People", look="heading"),
            self.people,
            label("Agreement in blind work", look="heading"),
            self._agreement_advice,
            self.agreement,
        )
        right = column(
            label("Active time by case, the longest first (double-click to open)", look="heading"), self.cases
        )
        tables = row(left, right, spacing=18)
        tables.setStretchFactor(left, 4)
        tables.setStretchFactor(right, 3)
        cards = row(*self._cards.values())
        self.setLayout(column(self.headline, self._progress_bar, cards, tables, margin=18, spacing=12, grow=tables))

    def showEvent(self, event: QShowEvent) -> None:
        """Reads the study again, and fills the page."""
        self._desk.refresh()
        with self._desk.study.reading() as db:
            all_efforts = efforts(db)
            all_pairs = team.blind_pairs(db)
        shown_ids = self._desk.cases.keys() - self._desk.blind_case_ids
        effort_by_case = {case_id: effort for case_id, effort in all_efforts.items() if case_id in shown_ids}
        self._pairs = [(first, second) for first, second in all_pairs if first.case_id in shown_ids]
        cases = list(self._desk.cases.values())
        self._show_progress(cases, effort_by_case)
        fill_table(self.people, [_cells_of_workload(workload) for workload in team.workloads(cases, effort_by_case)])
        self._show_longest_cases(effort_by_case)
        self._compare_next_pair()

    def hideEvent(self, event: QHideEvent) -> None:
        self._comparison_timer.stop()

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

    def _compare_next_pair(self) -> None:
        """Compares one more pair of blind readings and comes back, or shows the agreement once all are compared."""
        remaining = [pair for pair in self._pairs if pair not in self._comparisons]
        if not remaining:
            self._show_agreement()
            return
        self._comparisons[remaining[0]] = team.compare_blind(self._desk.study, *remaining[0])
        show_text(self._agreement_advice, f"Comparing {count_of(len(remaining), 'case')}…")
        self._comparison_timer.start()

    def _show_agreement(self) -> None:
        """Fills the agreement table, with a caution or a hint above it."""
        agreements = list(team.team_agreement([self._comparisons[pair] for pair in self._pairs]))
        rows = [_cells_of_agreement(agreement) for agreement in agreements]
        fill_table(self.agreement, rows)
        for position in range(len(PAIR_HEADINGS), self.agreement.columnCount()):
            self.agreement.setColumnHidden(position, all(cells[position] is None for cells in rows))

        advice = ""
        if not agreements:
            advice = HOW_TO_MEASURE_AGREEMENT
        elif any(agreement.start is BlindStart.PREDRAWING for agreement in agreements):
            advice = "Beginning from the pre-drawing inflates agreement."
        show_text(self._agreement_advice, advice)


def _total_seconds(effort: Effort) -> float:
    return sum(effort.seconds.values())


def _cells_of_workload(workload: team.Workload) -> list[object]:
    median_time = None if workload.median_seconds is None else duration(workload.median_seconds)
    total_time = duration(workload.seconds)
    return [workload.person, workload.assigned, workload.waiting, workload.worked_on, total_time, median_time]


def _cells_of_agreement(agreement: team.TeamAgreement) -> list[object]:
    ious = [agreement.iou.get(layer) for layer in COMPARED_LAYERS]
    matched = None if agreement.matched_share is None else f"{agreement.matched_share:.0%}"
    return [" and ".join(agreement.people), agreement.start, agreement.cases, *ious, matched, agreement.kappa]
