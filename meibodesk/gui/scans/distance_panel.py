"""The panel that shows how the open scan differs from another: by distance, and tooth by tooth."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QWidget

from meibodesk.arrays import Array
from meibodesk.formats.charts import Chart, Legend, Series
from meibodesk.formats.json_files import read_json
from meibodesk.formats.tables.spreadsheets import write_csv
from meibodesk.gui.scans.compare_dialog import CompareDialog
from meibodesk.gui.scans.open_scan import Distances, OpenScan
from meibodesk.gui.widgets.builders import (
    STRETCH,
    button,
    chosen,
    column,
    fill_table,
    form,
    label,
    row,
    show_text,
    table,
)
from meibodesk.gui.widgets.display import rgb_of
from meibodesk.gui.widgets.figure_files import ask_for_figure_path, ask_for_new_file
from meibodesk.gui.widgets.plots import Plot
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.jaws.comparing.movement import Movement
from meibodesk.jaws.views import DISTANCE_COLOURS
from meibodesk.progress import Produced
from meibodesk.study.terms import Kind
from meibodesk.workflows.scans.fits import Comparison, distances_path

MOVEMENT_HEADINGS = ["Tooth", "Moved\nmm", "Mesial\nmm", "Outward\nmm", "Extruded\nmm", "Turn\n°"]
HISTOGRAM_HEIGHT_PX = 150
# It is odd, so that one bar is centred on zero.
HISTOGRAM_BAR_COUNT = 41
# The colours begin with the smallest of these spans that covers USUAL_SHARE of the distances.
INITIAL_SPANS_MM = (0.25, 0.5, 1, 2, 4)
SPAN_WITHOUT_DISTANCES_MM = 1
USUAL_SHARE = 0.95


class DistancePanel(QWidget):
    """The quality of the fit, the colour scale and a histogram of the distances, and each tooth's movement.

    `canvas` is what a saved figure shows.
    """

    canvas: QOpenGLWidget | None = None

    def __init__(self, scan: OpenScan) -> None:
        super().__init__()
        self._scan = scan
        self._shown: Distances | None = None
        self.verdict = label(wrap=True)
        self.figures = label(wrap=True)
        self.histogram = Plot()
        self.histogram.setFixedHeight(HISTOGRAM_HEIGHT_PX)
        self.movements_title = label(wrap=True)
        self.movements = table(MOVEMENT_HEADINGS)
        self._save_table_button = button("Save table…", self._save_table)
        self.span = QDoubleSpinBox(minimum=0.05, maximum=5, singleStep=0.25, prefix="± ", suffix=" mm")
        self.span.setKeyboardTracking(False)
        self.span.valueChanged.connect(self._set_span)
        layout = column(
            self.verdict,
            form({"Colours reach": self.span}),
            _colour_scale(),
            row(label("Inside the other", look="faint"), STRETCH, label("Outside it", look="faint")),
            self.movements_title,
            self.movements,
            self.histogram,
            self.figures,
            STRETCH,
        )
        buttons = row(button("Save figure…", self._save_figure), self._save_table_button)
        stop = button("Stop comparing", lambda: scan.show_distances(None))
        contents = scrolling(layout)
        self.setLayout(column(contents, buttons, stop, margin=8, grow=contents))
        scan.appearance_changed.connect(self._show_distances)

    def ask_to_compare(self) -> None:
        """Asks which scan to compare the open one with, and starts the job that registers the two."""
        desk = self._scan.desk
        assert desk.scan is not None
        case = desk.scan.case
        left_out = {case.id, *desk.blind_case_ids}
        others = [other for other in desk.cases_of(Kind.SCAN) if other.id not in left_out]
        if not others:
            self._scan.tell("There is no other scan in the study to compare this one with.")
            return
        dialog = CompareDialog(self, case, self._scan.labelling, others)
        if dialog.confirmed():
            on_compared = partial(self._on_compared, case.id, chosen(dialog.other).name)
            desk.jobs.produce(desk.study.folder, dialog.request(), on_compared)

    def _on_compared(self, case_id: int, other_name: str, finished: Produced) -> None:
        if self._scan.desk.case_id != case_id:  # the user has gone on to another case
            return
        values_mm = np.load(distances_path(finished.path))
        comparison = read_json(finished.path, Comparison)
        self._scan.show_distances(Distances(other_name, comparison, values_mm, _initial_span_mm(values_mm)))

    def _set_span(self, span_mm: float) -> None:
        distances = self._scan.distances
        if distances and span_mm != distances.span_mm:
            self._scan.show_distances(replace(distances, span_mm=span_mm))

    def _show_distances(self) -> None:
        """Shows the open scan's distances, unless there are none or they are shown already."""
        distances = self._scan.distances
        is_new = distances is not self._shown
        self._shown = distances
        if distances is None or not is_new:
            return
        self.span.setValue(distances.span_mm)
        comparison = distances.comparison
        show_text(
            self.verdict, comparison.summary, "warning" if comparison.fitted.poor or comparison.caution else "good"
        )
        self._show_movements(comparison)
        known_mm = distances.values_mm[np.isfinite(distances.values_mm)].astype(float)
        self.histogram.show_chart(_histogram(known_mm, distances.span_mm))
        self.figures.setText(_summary(known_mm, vertex_count=len(distances.values_mm)))

    def _show_movements(self, comparison: Comparison) -> None:
        movements = comparison.movements
        title = f"From {comparison.earlier} to {comparison.later}:"
        if any(movement.distance_mm is None for movement in movements):
            title = f"A dash marks a crown that has changed, or has another number in the other scan. {title}"
        show_text(self.movements_title, title if movements else "")
        self.movements.setVisible(bool(movements))
        self._save_table_button.setEnabled(bool(movements))
        fill_table(self.movements, [_cells_of(movement) for movement in movements], fit_height=True, padding=0)

    def _save_table(self) -> None:
        distances = self._scan.distances
        if distances and (path := ask_for_new_file(self, "Save the movements", "movements", {"CSV (*.csv)": ".csv"})):
            write_csv(path, distances.comparison.movement_rows())

    def _save_figure(self) -> None:
        """Saves the scan as it is shown, above its scale of colours and what was compared."""
        distances = self._scan.distances
        if distances is None or self.canvas is None:
            return
        picture = rgb_of(self.canvas.grabFramebuffer())
        if path := ask_for_figure_path(self):
            from meibodesk.formats import figures  # Matplotlib is slow to import.

            values = np.linspace(-distances.span_mm, distances.span_mm, len(DISTANCE_COLOURS))
            stops = [(colour, f"{value:+z.2f}") for colour, value in zip(DISTANCE_COLOURS, values, strict=True)]
            comparison = distances.comparison
            caption = f"Distance from {distances.other_name}, superimposed on {comparison.region}. {comparison.summary}"
            figures.save_picture(path, picture, caption, Legend("Distance (mm)", stops, graded=True))


def _cells_of(movement: Movement) -> list[object]:
    if movement.distance_mm is None:
        return [movement.tooth, *[None] * (len(MOVEMENT_HEADINGS) - 1)]
    parts = (movement.mesial_mm, movement.outward_mm, movement.extrusion_mm)
    signed = [f"{part:+z.1f}" for part in parts]
    return [movement.tooth, f"{movement.distance_mm:.1f}", *signed, f"{movement.turn_degrees:.0f}"]


def _colour_scale() -> QFrame:
    last = len(DISTANCE_COLOURS) - 1
    stops = ", ".join(f"stop: {position / last} {colour}" for position, colour in enumerate(DISTANCE_COLOURS))
    scale = QFrame()
    scale.setStyleSheet(f"background: qlineargradient(x1: 0, x2: 1, {stops}); border-radius: 3px")
    scale.setFixedHeight(12)
    return scale


def _initial_span_mm(values_mm: Array) -> float:
    known_mm = values_mm[np.isfinite(values_mm)]
    if len(known_mm) == 0:
        return SPAN_WITHOUT_DISTANCES_MM
    usual_mm = np.quantile(np.abs(known_mm), USUAL_SHARE)
    return next((span for span in INITIAL_SPANS_MM if usual_mm <= span), INITIAL_SPANS_MM[-1])


def _histogram(known_mm: Array, span_mm: float) -> Chart:
    """Returns a histogram over the span of the colours. Distances beyond it count in the end bars."""
    counts, edges = np.histogram(known_mm.clip(-span_mm, span_mm), HISTOGRAM_BAR_COUNT, (-span_mm, span_mm))
    centres = (edges[1:] + edges[:-1]) / 2
    percentages = 100 * counts / max(len(known_mm), 1)
    bars = Series("bars", centres, percentages, width=2 * span_mm / HISTOGRAM_BAR_COUNT)
    return Chart("Distance (mm)", "Vertices (%)", [bars], from_zero=True)


def _summary(known_mm: Array, vertex_count: int) -> str:
    unmatched = f"Grey has no counterpart: {1 - len(known_mm) / vertex_count:.1%}."
    if len(known_mm) == 0:
        return unmatched
    rms_mm = np.sqrt(np.mean(known_mm**2))
    usual_mm = np.quantile(np.abs(known_mm), USUAL_SHARE)
    spread = f"Mean {known_mm.mean():+z.2f} mm, RMS {rms_mm:.2f} mm; {USUAL_SHARE:.0%} lie within {usual_mm:.2f} mm."
    return f"{spread} {unmatched}"
