"""The Train page's list of a task's models, with the buttons that promote, compare and exchange them."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QGridLayout, QSizePolicy, QWidget

from meibodesk.formats.model_files import MODEL_SUFFIX, Task
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import (
    button,
    check_box,
    choice,
    choose,
    chosen,
    column,
    fill_table,
    form,
    label,
    table,
)
from meibodesk.gui.widgets.dialogs import Dialog, ask
from meibodesk.study import runs, splits
from meibodesk.workflows.jobs.requests import Compare, Train
from meibodesk.workflows.training.run_folder import Run, RunState, export_model, import_model, runs_of
from meibodesk.workflows.training.tasks import description_of

MIN_TABLE_HEIGHT = 110
MODEL_FILE_FILTER = f"MeiboDesk models (*{MODEL_SUFFIX})"


class ModelList(QWidget):
    """Lists the runs of `task`, the newest first, and last the shipped model or the task's baseline.

    Throughout, None in place of a run or of its name stands for that last entry.
    """

    selection_changed = Signal()
    models_changed = Signal()  # a model was promoted, rolled back or imported
    requested = Signal(object)  # a Train or a Compare, for the page to start

    def __init__(self, desk: Desk, task: Task) -> None:
        super().__init__()
        self.desk = desk
        self.task = task
        self.runs: list[Run | None] = []
        self.current: str | None = None
        self._lineage: list[str | None] = [None]

        self.table = table(["Model", "State"])
        self.table.setMinimumHeight(MIN_TABLE_HEIGHT)
        self.table.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)  # it takes what is left
        self._promote_button = button("Promote", self._promote)
        self._roll_back_button = button("Roll back", self._roll_back)
        self._resume_button = button("Resume", self._resume)
        self._compare_button = button("Compare…", self._compare)
        self._export_button = button("Export…", self._export)
        self._import_button = button("Import…", self._import)

        buttons = QGridLayout()
        buttons.addWidget(self._promote_button, 0, 0)
        buttons.addWidget(self._roll_back_button, 0, 1)
        buttons.addWidget(self._resume_button, 0, 2)
        buttons.addWidget(self._compare_button, 1, 0)
        buttons.addWidget(self._export_button, 1, 1)
        buttons.addWidget(self._import_button, 1, 2)
        self.setLayout(column(label("Models", look="heading"), self.table, buttons, grow=self.table))

        self.table.itemSelectionChanged.connect(self._enable_buttons)
        self.table.itemSelectionChanged.connect(self.selection_changed)

    @property
    def selected(self) -> Run | None:
        row = self.table.currentRow()
        return self.runs[row] if 0 <= row < len(self.runs) else None

    @property
    def current_title(self) -> str:
        return self.current or self._title_of(None)

    def usable(self) -> dict[str, Run | None]:
        """Returns the entries that have a model, by title. Runs that are stopped or still training have none."""
        with_model = [run for run in self.runs if run is None or run.state in (RunState.FINISHED, RunState.IMPORTED)]
        return {self._title_of(run): run for run in with_model}

    def refresh(self, select: Run | None = None) -> None:
        """Reads the runs afresh. The selection moves to `select`, or else stays where it was if it can."""
        wanted = select or self.selected
        runs_before = self.runs
        with self.desk.study.reading() as db:
            self._lineage = runs.lineage(db, self.task)
        self.current = self._lineage[-1]
        self.runs = [*runs_of(self.desk.study, self.task), None]
        fill_table(self.table, [(self._title_of(run), self._state_of(run)) for run in self.runs])

        # The last entry stays selected only while the list is unchanged, so that a new run is shown at once.
        keeps_selection = self.runs == runs_before if wanted is None else wanted in self.runs
        self.table.selectRow(self.runs.index(wanted) if keeps_selection else 0)
        self._enable_buttons()
        self.selection_changed.emit()

    def _title_of(self, run: Run | None) -> str:
        if run is not None:
            return run.name
        baseline = description_of(self.task).baseline
        return baseline.title if baseline else "Shipped model"

    def _state_of(self, run: Run | None) -> str:
        result = run.comparison() if run else None
        if _name_of(run) == self.current:
            return "● current, though not better" if result and not result.better else "● current"
        if run is None:
            return ""
        if result is None:
            return run.state
        return "better" if result.better else "not better"

    def _enable_buttons(self) -> None:
        """Enables the buttons that apply to the selected entry. Only the lab lead may use any."""
        run = self.selected
        leads = self.desk.person.leads
        idle = not self.desk.training_jobs.busy
        usable = self.usable().values()
        is_stopped = run is not None and run.state is RunState.STOPPED
        self._promote_button.setEnabled(leads and run in usable and _name_of(run) != self.current)
        self._roll_back_button.setEnabled(leads and len(self._lineage) > 1)
        self._resume_button.setEnabled(leads and idle and is_stopped)
        self._compare_button.setEnabled(leads and idle and len(usable) > 1)
        self._export_button.setEnabled(leads and run is not None and run in usable)
        self._import_button.setEnabled(leads)

    def _promote(self) -> None:
        run = self.selected
        if run is not None and not self._confirm_promotion(run):
            return
        try:
            runs.promote(self.desk.study, self.task, _name_of(run), self.desk.person, seen=self._lineage)
        finally:
            self.refresh()
        self._announce_current(self._title_of(run))

    def _confirm_promotion(self, run: Run) -> bool:
        """Returns whether to go on. It asks first, unless the run was judged better."""
        result = run.comparison()
        if result is None:
            doubt = "This model has not been compared with the current one on this study."
        elif not result.better:
            doubt = result.verdict
        else:
            return True
        return ask(self, f"{doubt}\n\nPromote it all the same?", "Promote", is_risky=True) is not None

    def _roll_back(self) -> None:
        try:
            run_name = runs.roll_back(self.desk.study, self.task, self.desk.person, seen=self._lineage)
        finally:
            self.refresh()
        self._announce_current(run_name or self._title_of(None))

    def _announce_current(self, title: str) -> None:
        """Says which model has become current, and offers the job that the task has for that, such as redrawing."""
        self.models_changed.emit()
        self.desk.status_message.emit(f"{title} is current.")
        make_follow_up = description_of(self.task).follow_up
        if make_follow_up is None:
            return
        with self.desk.study.reading() as db:
            follow_up = make_follow_up(db, title)
        if follow_up is not None and ask(self, follow_up.question, follow_up.button, cancel="Not now"):
            self.desk.jobs.start(self.desk.study.folder, follow_up.request)

    def _resume(self) -> None:
        if self.selected is not None:
            self.requested.emit(Train(self.task, resume=self.selected.name))

    def _compare(self) -> None:
        """Asks which two models to compare, and requests the comparison."""
        names = {title: _name_of(run) for title, run in self.usable().items()}
        current = choice(names)
        candidate = choice(names)
        choose(current, self.current)
        choose(candidate, _name_of(self.selected))
        with self.desk.study.reading() as db:
            on_test = check_box("Score on the locked test set, for publishing", enabled=splits.is_test_locked(db))

        fields = form({"Current": current, "New": candidate})
        if Dialog(self, "Compare two models", fields, on_test, confirm="Compare").confirmed():
            self.requested.emit(Compare(self.task, chosen(current), chosen(candidate), on_test=on_test.isChecked()))

    def _export(self) -> None:
        run = self.selected
        if run is None:
            return
        path, _ = QFileDialog.getSaveFileName(self, "Export the model", run.name + MODEL_SUFFIX, MODEL_FILE_FILTER)
        if path:
            export_model(run, Path(path))
            self.desk.status_message.emit(f"Wrote {path}. It holds no image and no name.")

    def _import(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Import a model", "", MODEL_FILE_FILTER)
        if not path:
            return
        task, run = import_model(self.desk.study, Path(path), self.desk.person)
        self.desk.status_message.emit(f"Added {run.name}, a model for {task}. Compare it before you promote it.")
        self.models_changed.emit()
        self.refresh(select=run)


def _name_of(run: Run | None) -> str | None:
    return run.name if run else None
