"""Charts and overlaid pictures as plain values, which the window shows and `figures` puts on paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from meibodesk.arrays import Array
from meibodesk.lids.marks import Mark

SERIES_COLOURS = ("#3d9fd9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#0072b2", "#999999")
Numbers = Sequence[float] | Array


@dataclass(frozen=True)
class Series:
    """`cases` are the ids behind each point or bar. Each of `spans` is an interval from its low to its high."""

    kind: Literal["line", "dots", "joined dots", "bars", "spans"]
    x: Numbers
    y: Numbers
    name: str = ""
    colour: int = 0
    width: float = 0.6
    cases: Sequence[Sequence[int]] = ()
    spans: Sequence[tuple[float, float]] = ()

    @property
    def colour_code(self) -> str:
        return SERIES_COLOURS[self.colour % len(SERIES_COLOURS)]


@dataclass(frozen=True)
class Rule:
    """A line right across the chart."""

    at: float
    text: str = ""
    upright: bool = False


@dataclass(frozen=True)
class Chart:
    """`places` names positions along the bottom. `findings` are sentences that go with the chart."""

    across: str = ""
    up: str = ""
    series: Sequence[Series] = ()
    rules: Sequence[Rule] = ()
    places: Mapping[float, str] = field(default_factory=dict)
    findings: Sequence[str] = ()
    from_zero: bool = False


@dataclass(frozen=True)
class Legend:
    """Named colours or, if `graded`, a scale that runs through them."""

    title: str = ""
    entries: Sequence[tuple[str, str]] = ()
    graded: bool = False


@dataclass(frozen=True)
class Scene:
    """A picture with marks, framed by `bounds`. `scale_bar` is a length in pixels and its name."""

    pixels: Array
    marks: Sequence[Mark]
    bounds: tuple[float, float, float, float]
    caption: str = ""
    scale_bar: tuple[float, str] | None = None
