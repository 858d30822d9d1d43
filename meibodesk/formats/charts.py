"""Charts and overlaid pictures as plain values, which the window shows and `figures` puts on paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from meibodesk.arrays import Array
from meibodesk.formats.tables.results import ResultTable
from meibodesk.lids.marks import Mark

SERIES_COLOURS = ("#3d9fd9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#0072b2", "#999999")

Numbers = Sequence[float] | Array


class Paper(StrEnum):
    """A size of paper."""

    A4 = "a4"
    LETTER = "letter"

    @property
    def size_mm(self) -> tuple[float, float]:
        """The width and the height."""
        return (210, 297) if self is Paper.A4 else (215.9, 279.4)


@dataclass(frozen=True)
class Series:
    """A set of points or bars on a chart, with an `x` and a `y` for each. The kind "spans" is dots with error bars."""

    kind: Literal["line", "dots", "joined dots", "bars", "spans"]
    x: Numbers
    y: Numbers
    # What the legend calls it. A series without a name is left out of the legend.
    name: str = ""
    # An index into `SERIES_COLOURS`, which wraps round.
    colour: int = 0
    # The width of each bar, in the units of x.
    width: float = 0.6
    # For each point or bar, the ids of the cases behind it.
    cases: Sequence[Sequence[int]] = ()
    # For each point of the kind "spans", the low and the high end of its interval.
    spans: Sequence[tuple[float, float]] = ()

    @property
    def colour_code(self) -> str:
        """The series' colour as "#rrggbb"."""
        return SERIES_COLOURS[self.colour % len(SERIES_COLOURS)]


@dataclass(frozen=True)
class ReferenceLine:
    """A labelled reference line right across a chart: level at y = `at` or, if it is `upright`, at x = `at`."""

    at: float
    text: str = ""
    upright: bool = False


@dataclass(frozen=True)
class Chart:
    """A chart with two axes."""

    x_title: str = ""
    y_title: str = ""
    series: Sequence[Series] = ()
    rules: Sequence[ReferenceLine] = ()
    # Labels by x, to show on the x axis in place of numbers.
    x_tick_labels: Mapping[float, str] = field(default_factory=dict)
    # Sentences that go with the chart.
    findings: Sequence[str] = ()
    # Whether the y axis starts at 0.
    from_zero: bool = False
    # The numbers behind the chart. A chart with no series may have only these.
    tables: Sequence[ResultTable] = ()


@dataclass(frozen=True)
class Legend:
    """What colours mean. Each entry is a colour and its name. If `graded`, they are steps of one continuous scale."""

    title: str = ""
    entries: Sequence[tuple[str, str]] = ()
    graded: bool = False


@dataclass(frozen=True)
class Scene:
    """A grey picture with marks over it."""

    pixels: Array
    marks: Sequence[Mark]
    # The left, top, right and bottom of the part to show, in the picture's pixels.
    bounds: tuple[float, float, float, float]
    caption: str = ""
    # The scale bar's length in pixels, and its label.
    scale_bar: tuple[float, str] | None = None
