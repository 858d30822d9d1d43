"""Asking for a file to save in, and writing a chart or some scenes to it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from meibodesk.formats.charts import Chart, Legend, Scene
from meibodesk.gui.widgets.builders import tell

_SUFFIX_BY_FILTER = {"PNG picture (*.png)": ".png", "SVG drawing (*.svg)": ".svg"}


def save_chart_as(parent: QWidget, chart: Chart) -> None:
    if path := ask_for_figure_path(parent):
        from meibodesk.formats import figures  # Matplotlib is slow to import.

        figures.save_chart(path, chart)
        tell(parent, f"Saved {path}.")


def save_scenes_as(parent: QWidget, scenes: Sequence[Scene], legend: Legend) -> None:
    """Asks for a file, and saves scenes in it above their legend. With no scenes, it does nothing."""
    if not scenes:
        return
    if path := ask_for_figure_path(parent):
        from meibodesk.formats import figures  # Matplotlib is slow to import.

        figures.save_scenes(path, scenes, legend)
        tell(parent, f"Saved {path}.")


def ask_for_figure_path(parent: QWidget) -> Path | None:
    return ask_for_new_file(parent, "Save the figure", "figure", _SUFFIX_BY_FILTER)


def ask_for_new_file(parent: QWidget, title: str, stem: str, suffix_by_filter: Mapping[str, str]) -> Path | None:
    """Returns the file that the user names, or None if they cancel. A bare name gets the chosen kind's suffix."""
    suggested = stem + next(iter(suffix_by_filter.values()))
    name, chosen_filter = QFileDialog.getSaveFileName(parent, title, suggested, ";;".join(suffix_by_filter))
    if not name:
        return None
    if not Path(name).suffix:
        name += suffix_by_filter.get(chosen_filter, "")
    return Path(name)
