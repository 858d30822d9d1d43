"""The Figures tab of the Visit page: the measurements of the lid that is in focus, and the choice of overlays."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from meibodesk.formats.charts import Chart
from meibodesk.gui.core.pointing import ShapeSelection
from meibodesk.gui.lids.gland_table import GlandTable
from meibodesk.gui.widgets.builders import (
    STRETCH,
    check_box,
    choice,
    choose,
    chosen,
    column,
    fill_table,
    grid,
    label,
    panel,
    row,
    set_headings,
    show_text,
    table,
)
from meibodesk.gui.widgets.plots import Plot
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.lids.measuring.extras import Extra
from meibodesk.workflows.clinic.overlays import COLOURINGS, DEFAULT_COLOURING, Colouring
from meibodesk.workflows.clinic.visits import SITES, LidView
from meibodesk.workflows.lids.columns import GLAND_MEASURES, LID_MEASURES, column_by_key, in_units
from meibodesk.workflows.lids.results import GlandResult, LidResult

EXTRAS_IN_A_ROW = 3
# The keys of the lid columns that the summary shows.
SUMMARY_KEYS = (
    "gland_count",
    "gland_density_pct",
    "atrophy_pct",
    "ghost_pct",
    "mean_length_*",
    "mean_width_*",
    "mean_tortuosity_pct",
    "mean_local_contrast",
)


class LidPanel(QWidget):
    """Shows one lid's summary by region, a histogram of its glands, and a row for each gland.

    `pointing` holds the glands that are selected or under the pointer. It links the bars and rows with the picture.
    """

    overlays_changed = Signal()

    def __init__(self, pointing: ShapeSelection) -> None:
        super().__init__()
        self._pointing = pointing
        self._view: LidView | None = None
        self._colouring: Colouring | None = None

        self.title = label(look="heading")
        self.model = label(look="faint", wrap=True)
        colour_options: dict[str, str | None] = {column_by_key(GLAND_MEASURES, key).title: key for key in COLOURINGS}
        self.colour_by = choice({**colour_options, "No glands": None}, self.overlays_changed.emit)
        choose(self.colour_by, DEFAULT_COLOURING)
        self.extras = {extra: check_box(extra) for extra in Extra}
        extras = grid(10, 2)
        for position, box in enumerate(self.extras.values()):
            extras.addWidget(box, *divmod(position, EXTRAS_IN_A_ROW))
            box.toggled.connect(self.overlays_changed)
        self.summary = table()
        self.types = label(wrap=True)
        self.histogram = Plot()
        self.histogram.setFixedHeight(165)
        self.glands = GlandTable(pointing)
        parts = (self.summary, self.types, self.histogram, self.glands, self.model)
        self._figures = panel(column(*parts, grow=self.glands))
        overlays = (row(label("Colour by"), self.colour_by, STRETCH), extras)
        self.setLayout(scrolling(column(*overlays, self.title, self._figures, STRETCH, margin=4)))

        self.histogram.picked.connect(self._select_glands)
        pointing.selection_changed.connect(self._show_histogram)
        pointing.hovered_changed.connect(self._show_histogram)

    @property
    def chosen_extras(self) -> list[Extra]:
        return [extra for extra, box in self.extras.items() if box.isChecked()]

    @property
    def shows_glands(self) -> bool:
        return chosen(self.colour_by) is not None

    def colouring(self, views: Sequence[LidView]) -> Colouring:
        """Returns the chosen colouring. Under "No glands" it is the default, for the legend and the histogram."""
        return Colouring.of(chosen(self.colour_by) or DEFAULT_COLOURING, views)

    def show_lid(self, view: LidView | None, colouring: Colouring | None) -> None:
        """Shows a lid, or none. The histogram is of the measurement that its glands are coloured by."""
        if view is None or view is not self._view:
            self._show_tables(view)
        self._view = view
        self._colouring = colouring
        self._show_histogram()

    def _show_tables(self, view: LidView | None) -> None:
        """Shows a lid's title, summary and glands. None hides them."""
        self._figures.setVisible(view is not None)
        if view is None:
            self.title.setText("The figures are shown with the outlines.")
            return
        result = view.result
        scaled = bool(view.case.details.mm_per_pixel)
        self.title.setText(view.site.title if view.site in SITES else view.site.short_title)
        show_text(self.model, f"Model: {result.model}" if result.model else "")
        show_text(self.types, result.types_sentence)
        self._show_summary(view.results_by_region, scaled)
        self.glands.show_glands([GlandResult(result, gland) for gland in result.measures.glands], scaled)

    def _show_summary(self, results_by_region: dict[str, LidResult], scaled: bool) -> None:
        """Fills in a row for each measure and a column for each region, with headings that suit a narrow panel."""
        region_headings = [region.replace(" ", "\n") for region in results_by_region]
        set_headings(self.summary, ["", *region_headings])
        rows = []
        for measure in in_units(LID_MEASURES, scaled):
            if measure.key in SUMMARY_KEYS:
                heading = measure.heading.removeprefix("Mean ")
                values = [measure.text(result) for result in results_by_region.values()]
                rows.append([heading[0].upper() + heading[1:], *values])
        fill_table(self.summary, rows, fit_height=True, padding=0)

    def _show_histogram(self) -> None:
        """Shows the histogram, in which the gland under the pointer is marked, or else the selected glands."""
        if self._view is None or self._colouring is None:
            self.histogram.show_chart(Chart())
            return
        hovered = self._pointing.hovered
        marked_ids = [hovered] if hovered else sorted(self._pointing.selection)
        self.histogram.show_chart(self._colouring.histogram(self._view.result, marked_ids))

    def _select_glands(self, numbers: list[int]) -> None:
        if self._view:
            glands = self._view.result.annotation.glands
            self._pointing.select(gland.id for gland in glands if gland.number in numbers)
