"""The top of the Train page: a task, a time, and what a run with those would do."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QToolButton, QWidget

from meibodesk.device_reports import PROCESSOR
from meibodesk.errors import FileError
from meibodesk.formats.model_files import Task, own_design_or_shipped
from meibodesk.gui.core import preferences
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.workers import device_news
from meibodesk.gui.training.advanced_form import AdvancedForm
from meibodesk.gui.widgets.builders import choice, choose, chosen, column, form, label, set_options, show_text
from meibodesk.plugins import TrainingRecipe
from meibodesk.workflows.jobs.requests import Train
from meibodesk.workflows.training.description import Option
from meibodesk.workflows.training.material import Material
from meibodesk.workflows.training.planning import Hardware, cases_for_full_speed, choose_recipe, describe_run
from meibodesk.workflows.training.recipes import base_of, find_recipe
from meibodesk.workflows.training.run_folder import MAX_MINUTES
from meibodesk.workflows.training.tasks import description_of

CURRENT_MODEL = "The current model"
PLUGIN_NOTE = "This recipe is a plugin's. MeiboDesk has not measured it."


class RunForm(QWidget):
    """Makes the request for a run. `advanced` and its `advanced_button` are for the page to place."""

    task_chosen = Signal()

    def __init__(self, desk: Desk, first_task: Task) -> None:
        super().__init__()
        self._desk = desk
        self._material = Material(cases=[], test_locked=False, warnings=[], splits={})
        self._can_start = False
        self._cases_for_full_speed = 0
        self._current_folder: Path | None = None
        self.task = choice({description_of(task).title: task for task in Task}, self.task_chosen.emit)
        choose(self.task, first_task)
        self.column = choice([])
        self.minutes = QDoubleSpinBox(minimum=0.1, maximum=MAX_MINUTES, decimals=1, value=10, suffix=" minutes")
        self.plan = label(wrap=True)
        self.advanced = AdvancedForm()
        self.advanced_button = QToolButton()
        self.advanced_button.setText("Advanced")
        self.advanced_button.setCheckable(True)
        self.advanced_button.setObjectName("disclosure")
        self.advanced_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._fields = form({"Task": self.task, "Column": self.column, "Time": self.minutes})
        self.setLayout(column(self._fields, self.plan, spacing=9))

        self._show_advanced(False)
        self.advanced_button.toggled.connect(self._show_advanced)
        self.minutes.valueChanged.connect(self._show_plan)
        self.advanced.changed.connect(self._show_plan)
        device_news().received.connect(self._show_plan)

    def show_study(
        self, material: Material, can_start: bool, current_folder: Path | None, models: Mapping[str, Path]
    ) -> None:
        """Plans a run on this material. `models` are the folders that it could start from, by title."""
        self._material = material
        self._can_start = can_start
        self._current_folder = current_folder
        self.advanced.show_task(self.chosen_task, {CURRENT_MODEL: None, **models})
        columns = description_of(self.chosen_task).columns
        with self._desk.study.reading() as db:
            self._cases_for_full_speed = cases_for_full_speed(db, self.chosen_task, material)
            set_options(self.column, sorted(columns(db), key=str.casefold) if columns else [])
        self._show_plan()

    @property
    def chosen_task(self) -> Task:
        task: Task = chosen(self.task)
        return task

    def request(self) -> Train:
        recipe = self._recipe()
        options = self.advanced.options
        if Option.COLUMN in base_of(recipe).options:
            options = replace(options, column=chosen(self.column))
        _, start = self._start()
        folds = chosen(self.advanced.folds)
        return Train(self.chosen_task, self.minutes.value(), recipe.name, start, folds, options=options)

    def _recipe(self) -> TrainingRecipe:
        automatic = choose_recipe(self.chosen_task, self._cases_for_full_speed, self.minutes.value(), _hardware())
        return self.advanced.chosen_recipe or find_recipe(self.chosen_task, automatic.name)

    def _start(self) -> tuple[str, Path | None]:
        """Returns the words for the model to start from, and its folder unless that is the current model's."""
        base = base_of(self._recipe())
        picked: Path | None = chosen(self.advanced.start)
        if not (base.adapts or base.borrows):
            return "", None
        if picked is not None:
            return f"“{self.advanced.start.currentText()}”", picked
        if self._current_folder is None:
            return "", None
        with suppress(FileError):  # a run would name the damage
            usable = own_design_or_shipped(self._current_folder, self.chosen_task)
            if usable != self._current_folder:
                return "the shipped model", usable
        return CURRENT_MODEL.lower(), None

    def _show_plan(self) -> None:
        recipe = self._recipe()
        base = base_of(recipe)
        self._fields.setRowVisible(self.minutes, base.timed)
        self._fields.setRowVisible(self.column, Option.COLUMN in base.options)
        note = base.note if recipe.name == base.name else PLUGIN_NOTE
        is_automatic = self.advanced.chosen_recipe is None
        self.advanced.show_recipe(base, f"Here that is: {recipe.title}." if is_automatic else note)

        start, _ = self._start()
        plan = describe_run(base, start, self._material, self.minutes.value(), _hardware())
        if chosen(self.advanced.folds) > 1:
            plan += " It also trains once for each fold, and the verdict rests on those."
        if is_automatic:
            plan += f"\n\n{note}"
        show_text(self.plan, plan if self._can_start else "")

    def _show_advanced(self, is_shown: bool) -> None:
        self.advanced.setVisible(is_shown)
        self.advanced_button.setArrowType(Qt.ArrowType.DownArrow if is_shown else Qt.ArrowType.RightArrow)


def _hardware() -> Hardware:
    """Returns what the window knows of the device. It cannot ask torch, so it goes by the workers and the driver."""
    title = PROCESSOR if preferences.device() == "cpu" else device_news().latest_title
    return Hardware(title, is_nvidia=title != PROCESSOR and shutil.which("nvidia-smi") is not None)
