"""The side panel of the Visit page, with the measurements of the lid that is in focus."""

from PySide6.QtWidgets import QWidget

from meibodesk.formats.charts import Chart
from meibodesk.gui.core.pointing import ShapeSelection
from meibodesk.gui.lids.gland_table import GlandTable
from meibodesk.gui.widgets.builders import column, fill_table, label, set_headings, show_text, table
from meibodesk.gui.widgets.plots import Plot
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.workflows.clinic.overlays import Colouring
from meibodesk.workflows.clinic.visits import LidView
from meibodesk.workflows.lids.columns import LID_MEASURES, in_units
from meibodesk.workflows.lids.results import GlandResult, LidResult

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

    def __init__(self, pointing: ShapeSelection) -> None:
        super().__init__()
        self._pointing = pointing
        self._view: LidView | None = None
        self._colouring: Colouring | None = None

        self.title = label(look="heading")
        self.cautions = label(look="faint", wrap=True)
        self.summary = table()
        self.types = label(wrap=True)
        self.histogram = Plot()
        self.histogram.setFixedHeight(165)
        self.glands = GlandTable(pointing)
        parts = (self.title, self.cautions, self.summary, self.types, self.histogram, self.glands)
        self.setLayout(scrolling(column(*parts, grow=self.glands)))

        self.histogram.picked.connect(self._select_glands)
        pointing.selection_changed.connect(self._show_histogram)
        pointing.hovered_changed.connect(self._show_histogram)

    def show_lid(self, view: LidView | None, colouring: Colouring | None) -> None:
        """Shows a lid, or none. The histogram is of the measurement that its glands are coloured by."""
        if view is not self._view:
            self._show_tables(view)
        self._view = view
        self._colouring = colouring
        self._show_histogram()

    def _show_tables(self, view: LidView | None) -> None:
        """Shows a lid's title, cautions, summary and glands. None empties them all."""
        if view is None:
            self.title.clear()
            show_text(self.cautions, "")
            show_text(self.types, "")
            self._show_summary({}, scaled=False)
            self.glands.show_glands([], False)
            return
        result = view.result
        scaled = bool(view.case.details.mm_per_pixel)
        cautions = list(result.cautions)
        if result.model:
            cautions.append(f"Model: {result.model}.")
        self.title.setText(view.site.title)
        show_text(self.cautions, " ".join(cautions))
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
                values = [measure.value(result) for result in results_by_region.values()]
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
