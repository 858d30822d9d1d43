"""The Train page, which serves every task from the task's description."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QTabWidget, QWidget

from meibodesk.formats.model_files import Task
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.training.comparison_view import ComparisonView
from meibodesk.gui.training.effort_view import EffortView
from meibodesk.gui.training.model_list import ModelList
from meibodesk.gui.training.overview import Overview
from meibodesk.gui.training.run_form import RunForm
from meibodesk.gui.training.training_view import TrainingView
from meibodesk.gui.widgets.builders import STRETCH, button, column, label, panel, row, show_text
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.progress import Event, Failure, Notice, Produced, Progress, TimedProgress
from meibodesk.study import runs, splits
from meibodesk.study.effort import efforts
from meibodesk.study.terms import Kind
from meibodesk.wording import duration
from meibodesk.workflows.jobs.requests import Compare, Train
from meibodesk.workflows.review.progress import effort_by_model
from meibodesk.workflows.training.material import Material, gather_material
from meibodesk.workflows.training.origins import origin_of
from meibodesk.workflows.training.planning import reason_to_retrain, what_is_missing
from meibodesk.workflows.training.run_folder import Run, RunState, runs_of
from meibodesk.workflows.training.tasks import description_of

POLL_INTERVAL_MS = 2000  # between two readings of the folder of a run that is training
SETTINGS_WIDTH = 420

# What the Comparison tab says where there are no figures to show.
NO_RUN_MESSAGE = "Train a model to see here how it compares with the current one. Nothing changes until you promote it."
STATE_MESSAGES = {
    RunState.RUNNING: "The comparison appears when training has finished.",
    RunState.STOPPED: "This run stopped before its end. Resume it to go on from where it was.",
    RunState.IMPORTED: "This model was imported. Choose Compare to score it on this study's held-out cases.",
}


class TrainPage(QWidget):
    """Has the settings of a new run and the list of models on the left, and tabs about one model on the right."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        first_task = _first_task_for(Kind.SCAN if desk.scan else Kind.IMAGE)
        self._material_warnings: list[str] = []

        self.form = RunForm(desk, first_task)
        self.worthwhile = label(look="good")
        self.caution = label(look="warning")
        self.train = button("Train", self._train, primary=True)
        self.stop = button("Stop", desk.training_jobs.cancel)
        self._progress_bar = QProgressBar(textVisible=False)
        self.status = label(look="faint")
        self.notice = label(look="warning")
        self.models = ModelList(desk, first_task)

        self.overview = Overview(desk)
        self.comparison = ComparisonView()
        self.progress = TrainingView()
        self.effort = EffortView()
        self.tabs = QTabWidget()
        self._poll_timer = QTimer(self, interval=POLL_INTERVAL_MS)

        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        settings = column(
            label("Train a better model", look="title"),
            self.worthwhile,
            self.form,
            self.caution,
            self.train,
            self.stop,
            self._progress_bar,
            self.status,
            self.notice,
            row(self.form.advanced_button, STRETCH),
            self.form.advanced,
            self.models,
            margin=16,
            spacing=9,
            grow=self.models,
        )
        left = panel(scrolling(settings))
        left.setFixedWidth(SETTINGS_WIDTH)
        self.tabs.addTab(self.overview, "Overview")
        self.tabs.addTab(self.comparison, "Comparison")
        self.tabs.addTab(self.progress, "Training")
        self.tabs.addTab(self.effort, "Correction effort")
        self.setLayout(row(left, self.tabs, spacing=0))
        self.notice.hide()

    def _connect(self) -> None:
        self._poll_timer.timeout.connect(self._poll_running_run)
        self.form.task_chosen.connect(self.refresh)
        self.form.advanced.lock_test.clicked.connect(self._store_lock)
        self.models.selection_changed.connect(self._show_selected_run)
        self.models.table.clicked.connect(self._turn_to_selected_run)
        self.models.models_changed.connect(self.refresh)
        self.models.requested.connect(self._start_job)
        self.desk.training_jobs.event_received.connect(self._show_event)
        self.desk.training_jobs.busy_changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        """Brings the whole page up to date with the study and the chosen task."""
        task = self.form.chosen_task
        study = self.desk.study
        with study.reading() as db:
            material = gather_material(db, task)
            missing = what_is_missing(db, task, material)
            effort_by_case = efforts(db)
        if missing is None and not self.desk.person.leads:
            missing = "Only the lab lead can train a model."

        self.models.task = task
        self.models.refresh()
        current_folder = runs.model_folder(study, task, self.models.current)
        self.form.show_study(material, missing is None, current_folder, self._starting_models(task))
        self._show_material(material, missing)
        self._show_busy(self.desk.training_jobs.busy)
        origins = {title: origin_of(task, run) for title, run in self.models.usable().items()}
        self.overview.show_models(self.models.current_title, origins)
        if self.isVisible():
            self.overview.score(task, self.models.current, material)
        cases = self.desk.cases_of(description_of(task).kind)
        self.effort.show_efforts(effort_by_model(cases, effort_by_case))

    def _starting_models(self, task: Task) -> dict[str, Path]:
        """Returns the folders that a run can start from, by title."""
        folders = {}
        for title, run in self.models.usable().items():
            folder = runs.model_folder(self.desk.study, task, run.name if run else None)
            if folder is not None:  # a baseline is no model
                folders[title] = folder
        return folders

    def _show_material(self, material: Material, missing: str | None) -> None:
        """Says what is `missing` for a run or, if nothing is, whether one is worthwhile."""
        self._material_warnings = material.warnings
        self.form.advanced.lock_test.setChecked(material.test_locked)
        self.form.advanced.lock_test.setEnabled(self.desk.person.leads)
        show_text(self.caution, missing or " ".join(material.warnings))
        self.train.setEnabled(missing is None)
        reason = None
        if missing is None and not self.desk.training_jobs.busy:
            reason = reason_to_retrain(material, runs_of(self.desk.study, self.form.chosen_task))
        show_text(self.worthwhile, reason or "")

    def _show_busy(self, busy: bool) -> None:
        self.train.setVisible(not busy)
        for widget in (self.stop, self._progress_bar, self.status):
            widget.setVisible(busy)
        self.form.setEnabled(not busy)
        self.form.advanced.setEnabled(not busy)

    def _store_lock(self) -> None:
        with self.desk.study.writing() as db:
            splits.lock_test(db, self.desk.person, self.form.advanced.lock_test.isChecked())
        self.refresh()

    def _train(self) -> None:
        self._start_job(self.form.request())

    def _start_job(self, request: Train | Compare) -> None:
        self.notice.hide()
        if self.desk.scoring_jobs.busy:  # it would take its time from the run
            self.overview.stop_scoring()
        self.desk.training_jobs.produce(self.desk.study.folder, request, self._show_finished)
        if isinstance(request, Train):
            if request.resume is None:
                self.progress.show_starting()
            self.tabs.setCurrentWidget(self.progress)
            self._poll_timer.start()

    def _show_event(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._show_progress(event)
        elif isinstance(event, Failure):
            show_text(self.notice, event.message, "warning")
        # A run repeats the warnings about its material, which are on the page already.
        elif isinstance(event, Notice) and event.message not in self._material_warnings:
            show_text(self.notice, event.message, "faint")

    def _show_progress(self, progress: Progress) -> None:
        self._progress_bar.setRange(0, progress.total)
        self._progress_bar.setValue(progress.done)
        if isinstance(progress, TimedProgress):
            self.status.setText(f"{progress.doing}: {duration(progress.total - progress.done)} left")
        else:
            self.status.setText(f"{progress.doing}…")

    def _poll_running_run(self) -> None:
        """Selects the run that is training once its folder appears, and from then on updates its curves."""
        if not self.desk.training_jobs.busy:
            self._poll_timer.stop()
            return
        if not self.isVisible():
            return
        running = [run for run in runs_of(self.desk.study, self.models.task) if run.state is RunState.RUNNING]
        if running and running[0] not in self.models.runs:
            self.models.refresh(select=running[0])
        elif self.models.selected in running:
            self.progress.show_run(self.models.selected)

    def _show_finished(self, finished: Produced) -> None:
        """Shows the figures of a run or of a comparison. A comparison's folder is like a run's, but is not listed."""
        run = Run(finished.path)
        self.notice.hide()
        self.models.refresh(select=run)
        self._show_comparison(run)
        self.tabs.setCurrentWidget(self.comparison)
        self.desk.status_message.emit(finished.message)

    def _turn_to_selected_run(self) -> None:
        """Leaves the overview, which is the same for every model, when a run is clicked."""
        if self.tabs.currentWidget() is self.overview and self.models.selected is not None:
            self.tabs.setCurrentWidget(self.comparison)

    def _show_selected_run(self) -> None:
        self.progress.show_run(self.models.selected)
        self._show_comparison(self.models.selected)

    def _show_comparison(self, run: Run | None) -> None:
        if run is None:
            self.comparison.show_message(NO_RUN_MESSAGE)
            return
        result = run.comparison()
        if result is None:
            self.comparison.show_message(STATE_MESSAGES[run.state])
        else:
            self.comparison.show_result(run, result)


def _first_task_for(kind: Kind) -> Task:
    """Returns the task that the page opens on, for someone who is working on cases of this kind."""
    return next(task for task in Task if description_of(task).kind is kind)
