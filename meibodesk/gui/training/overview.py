"""The Overview tab: how the current model does on the lab's approved cases, and where each model came from."""

from collections.abc import Mapping

from PySide6.QtWidgets import QFormLayout, QScrollArea

from meibodesk.formats.json_files import read_json
from meibodesk.formats.model_files import Task
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import (
    STRETCH,
    column,
    fill_table,
    form,
    label,
    panel,
    set_headings,
    show_text,
    table,
)
from meibodesk.progress import Event, Failure, Produced
from meibodesk.workflows.jobs.requests import Score
from meibodesk.workflows.training.material import Material
from meibodesk.workflows.training.standing import Standing
from meibodesk.workflows.training.tasks import description_of


class Overview(QScrollArea):
    """Scores the current model in the background, and again whenever it or the approved work has changed."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(widgetResizable=True)
        self._desk = desk
        self._asked_for: object = None  # what the figures on show, or those on their way, depend on
        self._title = label(look="subtitle")
        self.scope = label(look="faint", wrap=True)
        self.figures = table()
        self.warnings = label(look="warning")
        self.origins = form({})
        self.origins.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapAllRows)
        self.origins.setVerticalSpacing(2)
        parts = (self._title, self.scope, self.figures, self.warnings)
        origins_title = label("Where each model came from", look="subtitle")
        self.setWidget(
            panel(column(column(*parts), column(origins_title, self.origins), STRETCH, margin=12, spacing=24))
        )
        desk.scoring_jobs.event_received.connect(self._show_event)

    def show_models(self, current_title: str, origins: Mapping[str, str]) -> None:
        """Names the current model, and lists where each came from, by its title."""
        self._title.setText(f"The current model on this study: {current_title}")
        while self.origins.rowCount():
            self.origins.removeRow(0)
        for title, origin in origins.items():
            self.origins.addRow(label(title, look="heading"), label(origin, look="faint", wrap=True))

    def score(self, task: Task, current_run: str | None, material: Material) -> None:
        """Has the current model scored, unless its figures on just this work are known or on their way."""
        description = description_of(task)
        approved_ids = {case.case_id for case in material.cases}
        details = [case.details for case in self._desk.cases_of(description.kind) if case.id in approved_ids]
        depends_on = (task, current_run, material, details)
        if depends_on == self._asked_for:
            return
        self.stop_scoring()
        if not material.cases:
            self._show_message(f"Once some {description.cases_noun} are approved, its figures on them appear here.")
        elif description.columns and current_run is None:
            self._show_message("There are no figures until a model has learned a column.")
        elif not self._desk.person.leads:
            self._show_message("The lab lead sees here how it does on the approved cases.")
        elif self._desk.training_jobs.busy:
            self._show_message("It is scored once training has ended.")
        else:
            self._asked_for = depends_on
            self._show_message("Scoring it on your approved cases, which takes up to a minute…")
            self._desk.scoring_jobs.produce(self._desk.study.folder, Score(task), self._show_standing)

    def stop_scoring(self) -> None:
        self._desk.scoring_jobs.cancel()
        self._asked_for = None

    def _show_message(self, message: str) -> None:
        self.scope.setText(message)
        self.figures.hide()
        self.warnings.hide()

    def _show_event(self, event: Event) -> None:
        if isinstance(event, Failure):
            self._show_message(f"It could not be scored. {event.message}")

    def _show_standing(self, produced: Produced) -> None:
        standing = read_json(produced.path, Standing)
        produced.path.unlink()
        description = description_of(standing.task)
        subsets = list(dict.fromkeys(subset for values in standing.figures.values() for subset in values))
        set_headings(self.figures, ["", *(f"{subset.capitalize()} {description.cases_noun}" for subset in subsets)])
        rows = []
        for figure in description.figures:
            if values := standing.figures.get(figure.name):
                rows.append([figure.title, *(f"{values[name]:.3f}" if name in values else "" for name in subsets)])
        fill_table(self.figures, rows, fit_height=True, padding=30)
        self.figures.setVisible(bool(rows))
        self.scope.setText(standing.scope())
        show_text(self.warnings, "\n".join(standing.warnings))
