"""The Cohort page, on which a researcher sees the whole study as charts."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from meibodesk.formats.charts import Chart
from meibodesk.formats.json_files import read_json
from meibodesk.gui.cohorts.jaws_view import JawsView
from meibodesk.gui.cohorts.result_tables import ResultTables
from meibodesk.gui.cohorts.settings_form import SettingsForm
from meibodesk.gui.cohorts.sources import source_options
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import (
    STRETCH,
    action_button,
    button,
    chosen,
    column,
    fill_table,
    label,
    panel,
    row,
    set_options,
    show_text,
    table,
)
from meibodesk.gui.widgets.figure_files import save_chart_as
from meibodesk.gui.widgets.plots import Plot
from meibodesk.lids.terms import Lid
from meibodesk.progress import Produced
from meibodesk.study.folder import Study
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.cohorts.cohort import Cohort
from meibodesk.workflows.cohorts.findings import Findings
from meibodesk.workflows.cohorts.questions import RANKING_KINDS, Answer, ChartKind, answer
from meibodesk.workflows.cohorts.raters import Raters
from meibodesk.workflows.cohorts.records import grade_model_for, notes_on_removed, records_of
from meibodesk.workflows.jobs.requests import Measure, Rank
from meibodesk.workflows.lids.measuring import Version

MAX_LISTED_CASES = 300


def _load_cohort(
    study: Study, snapshot: str | None, approved_only: bool, lid: Lid | None, blind_case_ids: Collection[int]
) -> Cohort:
    """Reads a cohort in the background, without the lids that its reader is annotating blind."""
    records = records_of(study, snapshot, approved_only, lid)
    shown = [record for record in records if record.case_id not in blind_case_ids]
    notes = notes_on_removed(study, snapshot)
    if blind_count := len(records) - len(shown):
        notes.append(f"Left out: {count_of(blind_count, 'lid')} that you are annotating blind.")
    cohort = replace(Cohort.of(study, shown, grade_model_for(study, snapshot)), notes=notes)
    _ = cohort.numeric_headings, cohort.visit_headings, cohort.visits  # cached, to spare the window's thread
    return cohort


class CohortPage(QWidget):
    """Shows a chart of the study beside its settings. A click opens the case of a dot, or lists the cases of a bar."""

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self.desk = desk
        # These are apart, so that choosing another chart drops the last chart's work and never the cohort's.
        self._cohort_loader = Background(desk)
        self._chart_loader = Background(desk)
        self.cohort = Cohort([], [])
        self._raters: Raters | None = None  # They are loaded when they are first needed.
        self._last_sent_to_measure: list[Version] = []
        self._listed_case_ids: list[int] = []
        self._shown_ranking: Rank | None = None

        self.settings = SettingsForm()
        self.rank_button = button("Find out", self._start_ranking, primary=True)
        self.scope = label(look="faint", wrap=True)
        self.cases = table(["Cases in this bar (click to open)"])
        self.plot = Plot()
        self.tables = ResultTables()
        self.findings = label(look="note")
        self.findings.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.click_hint = label(look="faint")
        self.save_figure_button = button("Save figure…", self._save_figure)
        self._lay_out(actions)

        self.settings.cohort_changed.connect(self._load)
        self.settings.question_changed.connect(self._draw)
        self.plot.picked.connect(self._open_or_list_cases)
        self.plot.pointed.connect(self._show_click_hint)
        self.cases.cellClicked.connect(self._open_listed_case)
        desk.cases_changed.connect(self._reload_if_all_changed)

    def _lay_out(self, actions: Actions) -> None:
        """Puts the settings in a panel on the left, and the chart with its findings on the right."""
        outputs = [
            self.save_figure_button,
            action_button(actions["export_tables"]),
            action_button(actions["snapshot"]),
        ]
        settings = (label("Cohort", look="title"), self.settings, self.rank_button, self.scope)
        side = panel(column(*settings, self.cases, STRETCH, *outputs, margin=16, spacing=9))
        side.setFixedWidth(360)
        results = column(self.findings, self.plot, self.click_hint, self.tables, margin=12, grow=self.plot)
        self.jaws = JawsView(self.desk, actions)
        self.tabs = QTabWidget()
        self.tabs.addTab(panel(row(side, results, spacing=0)), "Lids")
        self.tabs.addTab(self.jaws, "Scans")
        self.setLayout(column(self.tabs))

    def showEvent(self, event: QShowEvent) -> None:
        """Offers tabs only if the study has both lids and scans."""
        has_scans = bool(self.desk.cases_of(Kind.SCAN))
        has_lids = bool(self.desk.cases_of(Kind.IMAGE))
        self.tabs.tabBar().setVisible(has_scans and has_lids)
        if not (has_scans and has_lids):
            self.tabs.setCurrentIndex(int(has_scans))
        self._load()

    def _reload_if_all_changed(self, changed_ids: Collection[int] | None) -> None:
        if changed_ids is None and self.isVisible():
            self._load()

    def _load(self) -> None:
        """Starts reading the cohort that the settings ask for."""
        settings = self.settings
        set_options(settings.source, source_options(self.desk.study))
        self._chart_loader.forget()
        self._raters = None
        snapshot = chosen(settings.source)
        approved_only = settings.approved_only.isChecked()
        lid = chosen(settings.lid)
        work = partial(_load_cohort, self.desk.study, snapshot, approved_only, lid, self.desk.blind_case_ids)
        self._cohort_loader.run(work, self._show_cohort)

    def _show_cohort(self, cohort: Cohort) -> None:
        """Offers a newly loaded cohort's columns, has its unmeasured lids measured, and draws the chart."""
        self.cohort = cohort
        self.settings.offer_columns_of(cohort)
        self._start_measuring(cohort.unmeasured)
        # A ranking took a while to make, so it stays on show.
        if self._shown_ranking is None or self._shown_ranking != self._chosen_ranking():
            self._draw()

    def _start_measuring(self, versions: list[Version]) -> None:
        """Starts a job that measures lids, and loads the page again when it ends."""
        # A damaged picture is never measured, so asking for the same lids again would go on for ever.
        if versions and versions != self._last_sent_to_measure:
            self._last_sent_to_measure = versions
            request = Measure([(case_id, dict(revisions)) for case_id, revisions in versions])
            self.desk.jobs.start(self.desk.study.folder, request, lambda _: self._load())

    def _draw(self) -> None:
        """Starts working out the chart that the settings ask for, or first reading the list of raters."""
        question = self.settings.question()
        self._shown_ranking = None
        self.rank_button.setVisible(question.kind in RANKING_KINDS)
        self.cases.hide()
        self.tables.setEnabled(False)  # until they answer this question, they are not to be copied
        if question.kind is ChartKind.AGREEMENT and self._raters is None:
            self._chart_loader.run(partial(Raters.of, self.desk.study), self._list_raters)
        elif question.measure:
            work = partial(answer, self.desk.study, self.cohort, question, self._raters)
            self._chart_loader.run(work, self._show_answer)

    def _list_raters(self, raters: Raters) -> None:
        self._raters = raters
        set_options(self.settings.first_rater, sorted(raters.versions))
        # In the other order, so that the two begin on different raters.
        set_options(self.settings.second_rater, sorted(raters.versions, reverse=True))
        self._draw()

    def _show_answer(self, answered: Answer) -> None:
        self.scope.setText(answered.scope)
        self.tables.scope = answered.scope
        self._show_chart(answered.chart)
        self._start_measuring(answered.unmeasured)

    def _show_chart(self, chart: Chart, look: str = "note") -> None:
        self.plot.show_chart(chart)
        self.plot.setVisible(bool(chart.series) or not chart.tables)
        self.save_figure_button.setEnabled(bool(chart.series))
        self.tables.show_chart(chart)
        self.tables.setEnabled(True)
        show_text(self.findings, "\n".join(chart.findings), look)

    def _chosen_ranking(self) -> Rank | None:
        """Returns the ranking that the settings ask for, if they ask for one."""
        settings = self.settings
        question = settings.question()
        if question.kind is ChartKind.GHOSTS:
            target = None  # A ranking with no column is for ghosts.
        elif question.kind is ChartKind.PREDICTORS and question.lab_column:
            target = question.lab_column
        else:
            return None
        lids = Rank(target, chosen(settings.lid), settings.approved_only.isChecked(), chosen(settings.source))
        return replace(lids, visits_by=question.visits_by, visit=question.visit)

    def _start_ranking(self) -> None:
        if request := self._chosen_ranking():
            self.desk.jobs.produce(self.desk.study.folder, request, partial(self._show_ranking, request))

    def _show_ranking(self, request: Rank, finished: Produced) -> None:
        """Shows a finished ranking, unless the user has since chosen another chart."""
        if request != self._chosen_ranking():
            return
        findings = read_json(finished.path, Findings)
        self._shown_ranking = request
        self._show_chart(findings.chart, look="good" if findings.found_something else "warning")

    def _open_or_list_cases(self, case_ids: list[int]) -> None:
        if len(case_ids) == 1:
            self.desk.case_requested.emit(case_ids[0])
            return
        self._listed_case_ids = case_ids[:MAX_LISTED_CASES]
        fill_table(self.cases, [[self.desk.cases[case_id].name] for case_id in self._listed_case_ids])
        self.cases.show()

    def _open_listed_case(self, row_index: int) -> None:
        self.desk.case_requested.emit(self._listed_case_ids[row_index])

    def _show_click_hint(self, case_ids: list[int]) -> None:
        """Says what a click would do to the cases under the pointer."""
        if len(case_ids) == 1 and case_ids[0] in self.desk.cases:
            self.click_hint.setText(f"Click to open {self.desk.cases[case_ids[0]].name}")
        elif case_ids:
            self.click_hint.setText(f"Click to list {len(case_ids):,} cases")
        else:
            self.click_hint.clear()

    def _save_figure(self) -> None:
        save_chart_as(self, self.plot.chart)
