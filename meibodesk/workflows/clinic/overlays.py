"""The overlays of the Visit page and the report: a lid's outlines, with its glands coloured by a measurement."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from meibodesk.formats.charts import Chart, Legend, ReferenceLine, Scene, Series
from meibodesk.layers import Layer
from meibodesk.lids.marks import GHOST_COLOUR, LAYER_COLOURS, Mark, mark_of
from meibodesk.lids.measuring.extras import Extra
from meibodesk.lids.terms import GlandType
from meibodesk.workflows.clinic.visits import LidView
from meibodesk.workflows.lids.columns import GLAND_MEASURES, column_by_key
from meibodesk.workflows.lids.results import Column, GlandResult, LidResult

# The keys of the columns that glands can be coloured by.
DEFAULT_COLOURING = "ghost"
BY_TYPE = "type"
COLOURINGS = ("length_*", "width_*", "tortuosity_pct", "local_contrast", DEFAULT_COLOURING, BY_TYPE, "certainty")

UNKNOWN_COLOUR = "#9aa1ac"
GLAND_COLOUR = "#00b37e"
# A gland of several types takes the colour of the first here, so the rarer types come first.
TYPE_COLOURS = {
    GlandType.HOOKED: "#e377c2",
    GlandType.TORTUOUS: "#ff3b30",
    GlandType.THICKENED: "#7a5cff",
    GlandType.THINNED: "#ffffff",
    GlandType.DISTORTED: "#2f8cff",
    GlandType.SHORTENED: "#ffd400",
}
TYPE_FILL = 0.4
# The opacity of a gland's fill, where its colour is to be read off a scale, and where it only marks ghosts.
GRADED_FILL = 0.7
UNGRADED_FILL = 0.16

# A legend's scale runs through this many colours. Its two ends and its middle are labelled.
LEGEND_STOPS = 9
LABELLED_STOPS = (0, LEGEND_STOPS // 2, LEGEND_STOPS - 1)
HISTOGRAM_BINS = 10
BAR_SHARE_OF_BIN = 0.9
MAX_GLANDS_MARKED_IN_HISTOGRAM = 4
# A scale bar is short enough to fit this many times across the lid.
SCALE_BARS_PER_LID = 5


def _viridis_colours() -> list[str]:
    """Returns the 256 colours of the viridis scale, as "#rrggbb"."""
    greys = np.arange(256, dtype=np.uint8)[None]
    (colours,) = cv2.applyColorMap(greys, cv2.COLORMAP_VIRIDIS)
    return [f"#{red:02x}{green:02x}{blue:02x}" for blue, green, red in colours.tolist()]


_VIRIDIS = _viridis_colours()


@dataclass(frozen=True)
class Colouring:
    """A way to colour glands by one column. Its scale, from `low` to `high`, is shared by all the lids on show."""

    column: Column[GlandResult]
    low: float
    high: float

    @classmethod
    def of(cls, key: str, views: Sequence[LidView]) -> "Colouring":
        """Returns the colouring by one of COLOURINGS, in millimetres if the scale of every lid is known."""
        scaled = all(view.case.details.mm_per_pixel for view in views)
        column = column_by_key(GLAND_MEASURES, key, scaled=scaled)
        values: list[float] = []
        for view in views:
            values.extend(_values_by_gland(column, view.result).values())
        return cls(column, low=min(values, default=0), high=max(values, default=1))

    @property
    def graded(self) -> bool:
        """Whether the colours run along a scale, as those of ghosts and of types do not."""
        return self.column.key not in (DEFAULT_COLOURING, BY_TYPE)

    @property
    def fill(self) -> float:
        if self.column.key == BY_TYPE:
            return TYPE_FILL
        return GRADED_FILL if self.graded else UNGRADED_FILL

    def colour(self, row: GlandResult) -> str:
        value = self.column.value(row)
        if value is None:
            return UNKNOWN_COLOUR
        if self.column.key == BY_TYPE:
            types = row.gland.types or ()
            return next((colour for each, colour in TYPE_COLOURS.items() if each in types), GLAND_COLOUR)
        if not self.graded:
            return GHOST_COLOUR if value else GLAND_COLOUR
        assert isinstance(value, int | float)
        return self._on_scale(value)

    def _on_scale(self, value: float) -> str:
        if self.high == self.low:
            return _VIRIDIS[0]
        return _VIRIDIS[round(255 * (value - self.low) / (self.high - self.low))]

    @property
    def legend(self) -> Legend:
        """The legend of this colouring: a scale if it is graded, and otherwise named colours."""
        if self.column.key == BY_TYPE:
            entries = [(TYPE_COLOURS[gland_type], gland_type.capitalize()) for gland_type in GlandType]
            return Legend(entries=[(GLAND_COLOUR, "Normal"), *entries])
        if not self.graded:
            entries = [(GLAND_COLOUR, "Gland"), (GHOST_COLOUR, "Ghost gland")]
            entries += [(LAYER_COLOURS[layer], layer.capitalize()) for layer in (Layer.ATROPHY, Layer.EYELID)]
            return Legend(entries=entries)
        stops = []
        for index, value in enumerate(np.linspace(self.low, self.high, LEGEND_STOPS)):
            text = f"{value:.3g}" if index in LABELLED_STOPS else ""
            stops.append((self._on_scale(value), text))
        return Legend(self.column.heading, stops, graded=True)

    def histogram(self, result: LidResult, marked_ids: Iterable[str]) -> Chart:
        """Returns a histogram of one lid's glands, with a rule at the value of each gland in `marked_ids`.

        Each bar's `cases` are the numbers of its glands. A colouring with no scale shows contrast.
        """
        column = self.column
        if not self.graded:
            column = column_by_key(GLAND_MEASURES, "local_contrast")
        values = _values_by_gland(column, result)
        numbers = {gland.id: gland.number for gland in result.annotation.glands}

        counts, edges = np.histogram(list(values.values()), HISTOGRAM_BINS)
        numbers_by_bin: list[list[int]] = [[] for _ in counts]
        for gland_id, bin_index in zip(values, np.digitize(list(values.values()), edges[1:-1]), strict=True):
            numbers_by_bin[bin_index].append(numbers[gland_id])
        centres = (edges[1:] + edges[:-1]) / 2
        bars = Series("bars", centres, counts, width=BAR_SHARE_OF_BIN * (edges[1] - edges[0]), cases=numbers_by_bin)

        marked = [gland_id for gland_id in marked_ids if gland_id in values][:MAX_GLANDS_MARKED_IN_HISTOGRAM]
        rules = [ReferenceLine(values[gland_id], f"No. {numbers[gland_id]}", upright=True) for gland_id in marked]
        return Chart(column.heading, "Glands", [bars], rules, from_zero=True)


def _values_by_gland(column: Column[GlandResult], result: LidResult) -> dict[str, float]:
    """Returns a column's values by gland id, for the glands that have one."""
    values = {}
    for gland in result.measures.glands:
        value = column.value(GlandResult(result, gland))
        if isinstance(value, int | float):
            values[gland.shape.id] = float(value)
    return values


def lid_scene(view: LidView, colouring: Colouring | None, extras: Collection[Extra] = ()) -> Scene:
    """Returns a lid's picture under its outlines and the chosen `extras`. With no colouring, glands are left out."""
    annotation = view.result.annotation
    marks = [mark_of(layer, shape) for layer, shape in annotation.every_shape() if layer is not Layer.GLANDS]
    if colouring:
        marks += _gland_marks(view.result, colouring)
    for extra in extras:
        if extra is not Extra.SCALE_BAR:
            marks += view.extras[extra]

    height, width = view.pixels.shape
    bounds = annotation.eyelid.bounds if annotation.eyelid else (0, 0, width, height)
    scale_bar = None
    if Extra.SCALE_BAR in extras:
        left, _, right, _ = bounds
        scale_bar = _scale_bar(right - left, view.result.details.mm_per_pixel)
    caption = f"{view.site.title}. {view.result.provenance}"
    if view.result.doubt:
        caption += " Doubted."
    return Scene(view.pixels, marks, bounds, caption, scale_bar)


def clean_scene(view: LidView) -> Scene:
    """Returns a lid's bare picture. It is cut to the eyelid, unless that outline is doubted."""
    height, width = view.pixels.shape
    eyelid = view.result.annotation.eyelid
    return Scene(view.pixels, (), eyelid.bounds if eyelid and not view.result.doubt else (0, 0, width, height))


def _gland_marks(result: LidResult, colouring: Colouring) -> list[Mark]:
    colours = {gland.shape.id: colouring.colour(GlandResult(result, gland)) for gland in result.measures.glands}
    marks = []
    for gland in result.annotation.glands:
        colour = colours.get(gland.id, UNKNOWN_COLOUR)
        marks.append(replace(mark_of(Layer.GLANDS, gland, colour), fill=colouring.fill))
    return marks


def _scale_bar(lid_width_px: float, mm_per_pixel: float | None) -> tuple[float, str]:
    """Returns the length in pixels and the label of a bar that is a round number of millimetres, or else of pixels."""
    unit = "mm" if mm_per_pixel else "px"
    units_per_pixel = mm_per_pixel or 1
    max_length = lid_width_px * units_per_pixel / SCALE_BARS_PER_LID
    power_of_ten = 10 ** np.floor(np.log10(max_length))
    round_lengths = [step * power_of_ten for step in (1, 2, 5)]
    length = max(length for length in round_lengths if length <= max_length)
    return length / units_per_pixel, f"{length:g} {unit}"
