"""The Train page's Advanced settings: the recipe, its options, the starting model, and how a run is judged."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from meibodesk.formats.model_files import Sharing, Task
from meibodesk.gui.widgets.builders import check_box, choice, chosen, column, label, panel, set_options, show_text
from meibodesk.plugins import TrainingRecipe
from meibodesk.workflows.jobs.requests import RecipeOptions
from meibodesk.workflows.training.description import OPTION_NOTES, Option, RecipeDescription
from meibodesk.workflows.training.recipes import recipes_for

AUTOMATIC = "Chosen for this study"
RINGS = {
    "Each layer has its own": None,
    "From one ring of half the size": Sharing.GLOBAL,
    "From a ring for each block": Sharing.BLOCK,
}
SWITCH_TITLES = {
    Option.ORTHOGONAL: "Keep the kernels orthogonal",
    Option.EIGHT_BIT: "Save the model in 8 bits",
    Option.IMAGENET: "Start from ImageNet",
}
FOLD_CHOICES = {
    "Held-out subjects": 1,
    "3-fold cross-validation (4× the time)": 3,
    "5-fold cross-validation (6× the time)": 5,
}
START_NOTE = "Choose the shipped model if the current one has learned from work that was wrong."
FOLDS_NOTE = "Cross-validation judges on every case, which helps when too few are held out to show a difference."
LOCK_NOTE = "Keeps a tenth of the subjects out of every verdict, so that a paper can report figures on them."


class AdvancedForm(QWidget):
    """Shows each setting above a line on when it helps, and only the options that the recipe takes."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.recipe = choice([], self.changed.emit)
        self.start = choice([], self.changed.emit)
        self.ring = choice(RINGS)
        self.switches = {option: check_box(title) for option, title in SWITCH_TITLES.items()}
        self.folds = choice(FOLD_CHOICES, self.changed.emit)
        self.lock_test = check_box("Lock the test set")
        self.recipe_note = label(look="faint", wrap=True)
        self._offered: frozenset[Option] = frozenset()

        self._start_setting = _setting("Start from", self.start, START_NOTE)
        self._option_settings = {
            option: _setting("", box, OPTION_NOTES[option]) for option, box in self.switches.items()
        }
        self._option_settings[Option.RING] = _setting("Kernels", self.ring, OPTION_NOTES[Option.RING])
        settings = column(
            column(label("Recipe"), self.recipe, self.recipe_note, spacing=3),
            self._start_setting,
            *self._option_settings.values(),
            _setting("Judge by", self.folds, FOLDS_NOTE),
            _setting("", self.lock_test, LOCK_NOTE),
            spacing=12,
        )
        self.setLayout(settings)
        self.switches[Option.IMAGENET].toggled.connect(self.changed)

    def show_task(self, task: Task, starting_models: Mapping[str, Path | None]) -> None:
        set_options(self.recipe, {AUTOMATIC: None} | {recipe.title: recipe for recipe in recipes_for(task)})
        set_options(self.start, starting_models)

    def show_recipe(self, base: RecipeDescription, note: str) -> None:
        """Shows the settings that go with the built-in recipe that a run would be based on."""
        self._offered = base.options
        show_text(self.recipe_note, note)
        self._start_setting.setVisible(base.adapts or base.borrows)
        for option, setting in self._option_settings.items():
            setting.setVisible(option in base.options)
        self.ring.setEnabled(not self._is_on(Option.IMAGENET))  # a ring would replace the downloaded kernels

    @property
    def chosen_recipe(self) -> TrainingRecipe | None:
        """The recipe that the user has picked, or None if that is left to the page."""
        recipe: TrainingRecipe | None = chosen(self.recipe)
        return recipe

    @property
    def options(self) -> RecipeOptions:
        """The options as chosen. One that the recipe does not take has its default, whatever its hidden field holds."""
        takes_ring = Option.RING in self._offered and not self._is_on(Option.IMAGENET)
        return RecipeOptions(
            orthogonal=self._is_on(Option.ORTHOGONAL),
            ring=chosen(self.ring) if takes_ring else None,
            eight_bit=self._is_on(Option.EIGHT_BIT),
            imagenet=self._is_on(Option.IMAGENET),
        )

    def _is_on(self, option: Option) -> bool:
        return option in self._offered and self.switches[option].isChecked()


def _setting(title: str, field: QWidget, note: str) -> QWidget:
    """Returns a field with its note below it. A check box has its own title, and so is given none."""
    heading = [label(title)] if title else []
    return panel(column(*heading, field, label(note, look="faint", wrap=True), spacing=3))
