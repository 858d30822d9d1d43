"""The Training tab: a run's curves of losses, and what its network makes of a held-out case."""

from collections import defaultdict

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from meibodesk.formats.charts import Chart, Series
from meibodesk.formats.model_files import Task
from meibodesk.gui.training.pictures import show_picture
from meibodesk.gui.widgets.builders import STRETCH, column, label, row, show_text, spacer
from meibodesk.gui.widgets.plots import Plot
from meibodesk.wording import duration
from meibodesk.workflows.training.description import TaskDescription
from meibodesk.workflows.training.run_folder import LoggedLosses, Run, RunState
from meibodesk.workflows.training.tasks import description_of

MAX_POINTS_PER_CURVE = 400
SAMPLE_ROOM = QSize(560, 260)


class TrainingView(QWidget):
    """Shows how far a run has come, from the files in its folder."""

    def __init__(self) -> None:
        super().__init__()
        self.curves = Plot()
        self.sample = QLabel()
        self.message = label(look="faint", wrap=True)
        self._caption = label(look="faint")
        self._filler = spacer()
        self._filler.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        parts = (self.message, self.curves, self._caption, row(self.sample, STRETCH), self._filler)
        self.setLayout(column(*parts, margin=12, grow=self.curves))

    def show_starting(self) -> None:
        """Stands in for a run that has no folder yet."""
        self.show_run(None)
        show_text(self.message, "The run is starting.")

    def show_run(self, run: Run | None) -> None:
        """Reads the run's log and its sample afresh. Where there are no curves, it says why."""
        log = run.logged_losses() if run else []
        lines = _loss_curves(log)
        self.curves.setVisible(bool(lines))
        self._filler.setVisible(not lines)
        self.curves.show_chart(Chart("Minutes", "Loss (lower is better)", lines, from_zero=True))
        show_text(self.message, "" if lines else _why_no_curves(run, log))

        # Runs of release 0.1 have a sample even where it only shows the approved work.
        description = _description_if_sampled(run)
        has_sample = description is not None and description.draws
        self._caption.setVisible(has_sample)
        self.sample.setVisible(has_sample)
        if run and description and has_sample:
            self._caption.setText(description.sample_title)
            show_picture(self.sample, run.sample_path, SAMPLE_ROOM)


def _description_if_sampled(run: Run | None) -> TaskDescription | None:
    """Returns the task of a run that has a sample. A run's name begins with its task."""
    if run is None or not run.sample_path.exists():
        return None
    return description_of(Task(run.name.partition("-")[0]))


def _why_no_curves(run: Run | None, log: list[LoggedLosses]) -> str:
    if run is None or run.state is RunState.IMPORTED:
        return "Choose a model that was trained in this study to see how its training went."
    if log:
        return f"This model was fitted in one pass, which took {duration(log[-1].seconds)}. It has no curve of losses."
    if run.state is RunState.RUNNING:
        return "The examples are being prepared."
    return "This run stopped before its first step."


def _loss_curves(log: list[LoggedLosses]) -> list[Series]:
    """Returns a curve for each loss of the latest fold, or of the final model. A loss that is always 0 has none."""
    latest = [entry for entry in log if entry.fold == log[-1].fold]
    stride = 1 + len(latest) // MAX_POINTS_PER_CURVE

    # A run that was resumed after a crash logs some minutes twice, so the points are keyed and sorted by minute.
    losses_by_minute: dict[str, dict[float, float]] = defaultdict(dict)
    for entry in latest[::stride]:
        for name, loss in entry.losses.items():
            losses_by_minute[name][entry.seconds / 60] = loss

    curves = []
    for colour, (name, by_minute) in enumerate(losses_by_minute.items()):
        minutes = sorted(by_minute)
        losses = [by_minute[minute] for minute in minutes]
        if any(losses):
            curves.append(Series("line", minutes, losses, name, colour))
    return curves
