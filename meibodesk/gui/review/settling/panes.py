"""The four pictures in which two versions are compared: each by itself, both overlaid, and the result."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from meibodesk.differences import Difference, Side
from meibodesk.gui.widgets.builders import grid
from meibodesk.gui.widgets.painting import paint_tag
from meibodesk.gui.widgets.picture_view import PictureView
from meibodesk.gui.workspaces.markers import ALERT_COLOUR, REMARK_POSITION
from meibodesk.layers import Layer
from meibodesk.workflows.cases.editing import Drawn

SIDE_COLOURS = ("#ffb000", "#35b6ff")  # orange and blue, which colour-blind readers can tell apart
# A press and a release that are no further apart on the screen are a click.
CLICK_REACH_PX = 4
# The close-up of a difference is at least this share of the whole, so that it shows where it is.
MIN_CLOSE_UP_SHARE = 0.4

Bounds = tuple[float, float, float, float]  # left, top, right and bottom


@dataclass(frozen=True)
class Comparison(Generic[Drawn]):
    """All that the panes show. `current` is the difference that is being looked at, if any."""

    names: tuple[str, str]
    versions: tuple[Drawn, Drawn]
    differences: Sequence[Difference]
    undecided: Sequence[Difference]
    current: Difference | None
    result: Drawn
    hides_drawings: bool


class _Pane(PictureView):
    """A picture that tells a click from a pan."""

    clicked = Signal(float, float)  # carries the picture's x and y
    _pressed_at = QPointF()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._pressed_at = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if (event.position() - self._pressed_at).manhattanLength() <= CLICK_REACH_PX:
            self.clicked.emit(*self.to_picture(event.position()))


class Panes(QWidget, Generic[Drawn]):
    """Four pictures that zoom and pan together. A subclass paints one kind of case in them."""

    picked = Signal(object, object)  # carries a difference that was clicked, and the side it was clicked on or None
    overlaid_title = "Both"

    def __init__(self) -> None:
        super().__init__()
        self.comparison: Comparison[Drawn] | None = None
        self.sides = [_Pane(partial(self._paint_side_pane, side)) for side in Side]
        self.overlaid = _Pane(self._paint_overlaid_pane)
        self.result = _Pane(self._paint_result_pane)
        self.panes = [*self.sides, self.overlaid, self.result]
        cells = grid(4, 4)
        cells.setContentsMargins(0, 0, 0, 0)
        for position, (pane, side) in enumerate(zip(self.panes, [*Side, None, None], strict=True)):
            cells.addWidget(pane, *divmod(position, 2))
            pane.view_changed.connect(partial(self._follow, pane))
            pane.clicked.connect(partial(self._pick, side))
        self.setLayout(cells)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # or a button would have the keys

    @abstractmethod
    def whole_bounds(self, comparison: Comparison[Drawn]) -> Bounds | None:
        """Returns the region of the picture that holds both versions. None is the whole picture."""

    @abstractmethod
    def bounds_of(self, comparison: Comparison[Drawn], difference: Difference) -> Bounds | None:
        """Returns the region of the picture that a difference lies in, if it has one."""

    @abstractmethod
    def difference_at(self, comparison: Comparison[Drawn], x: float, y: float) -> Difference | None: ...

    @abstractmethod
    def paint_side(self, painter: QPainter, comparison: Comparison[Drawn], side: Side) -> None: ...

    @abstractmethod
    def paint_overlaid(self, painter: QPainter, comparison: Comparison[Drawn]) -> None: ...

    @abstractmethod
    def paint_result(self, painter: QPainter, comparison: Comparison[Drawn]) -> None: ...

    def show_comparison(self, comparison: Comparison[Drawn]) -> None:
        self.comparison = comparison
        for pane in self.panes:
            pane.redraw()

    def look_at(self, difference: Difference | None) -> None:
        """Zooms every pane to a difference or, with none, to the whole."""
        if self.comparison is None:
            return
        bounds = self.whole_bounds(self.comparison)
        close_up = self.bounds_of(self.comparison, difference) if difference else None
        if bounds and close_up:
            bounds = _widened(close_up, MIN_CLOSE_UP_SHARE * max(bounds[2] - bounds[0], bounds[3] - bounds[1]))
        for pane in self.panes:
            pane.fit(bounds)

    def _follow(self, leader: PictureView) -> None:
        for pane in self.panes:
            pane.set_view(leader.view)

    def _pick(self, side: Side | None, x: float, y: float) -> None:
        if self.comparison and (difference := self.difference_at(self.comparison, x, y)):
            self.picked.emit(difference, side)

    def _paint_side_pane(self, side: Side, painter: QPainter) -> None:
        if self.comparison is None:
            return
        if not self.comparison.hides_drawings:
            self.paint_side(painter, self.comparison, side)
        title = f"{side + 1}  {self.comparison.names[side]}"
        paint_tag(painter, title, REMARK_POSITION, SIDE_COLOURS[side], text_colour="black")

    def _paint_overlaid_pane(self, painter: QPainter) -> None:
        if self.comparison and not self.comparison.hides_drawings:
            self.paint_overlaid(painter, self.comparison)
        paint_tag(painter, self.overlaid_title, REMARK_POSITION)

    def _paint_result_pane(self, painter: QPainter) -> None:
        """Paints the result, with a question mark on each gland or tooth that still waits for a choice."""
        if self.comparison and not self.comparison.hides_drawings:
            self.paint_result(painter, self.comparison)
            for difference in self.comparison.undecided:
                bounds = self.bounds_of(self.comparison, difference)
                if bounds and difference.layer in (Layer.GLANDS, Layer.TEETH):
                    middle = QPointF(bounds[0] + bounds[2], bounds[1] + bounds[3]) / 2
                    paint_tag(painter, "?", painter.transform().map(middle), ALERT_COLOUR, centred=True, padding=2)
        paint_tag(painter, "Result", REMARK_POSITION)


def _widened(bounds: Bounds, min_width: float) -> Bounds:
    left, top, right, bottom = bounds
    more_x = max(0, min_width - (right - left)) / 2
    more_y = max(0, min_width / 2 - (bottom - top)) / 2
    return left - more_x, top - more_y, right + more_x, bottom + more_y
