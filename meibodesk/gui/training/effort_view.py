"""The Correction effort tab: how much work each model's pre-drawing left for people to do."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame

from meibodesk.formats.charts import Chart, Series
from meibodesk.gui.widgets.builders import column, label
from meibodesk.gui.widgets.plots import Plot
from meibodesk.workflows.review.progress import ModelEffort


class EffortView(QFrame):
    """Shows two bar charts, of time and of edits, with a bar for each model."""

    def __init__(self) -> None:
        super().__init__()
        self.seconds = Plot()
        self.edits = Plot()
        caption = label("What it took to finish the cases that each model pre-drew. Lower is better.", look="faint")
        self.setLayout(column(caption, self.seconds, self.edits, margin=12))

    def show_efforts(self, efforts: Sequence[ModelEffort]) -> None:
        names = [f"{effort.model} (n={effort.cases})" for effort in efforts]
        seconds = [effort.median_seconds for effort in efforts]
        edits = [effort.mean_edits for effort in efforts]
        self.seconds.show_chart(_bar_chart("Median active seconds a case", names, seconds))
        self.edits.show_chart(_bar_chart("Mean edits a case", names, edits))


def _bar_chart(title: str, names: list[str], heights: list[float]) -> Chart:
    name_at = {float(position): name for position, name in enumerate(names)}
    return Chart("", title, [Series("bars", list(name_at), heights)], x_tick_labels=name_at, from_zero=True)
