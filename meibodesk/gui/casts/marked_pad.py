"""A pad that also shows a mark on each tooth, which can be dragged."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from meibodesk.arrays import lengths
from meibodesk.gui.casts.pad import Pad
from meibodesk.gui.widgets.picture_view import SURROUND_COLOUR, PictureView
from meibodesk.jaws.fitting.result import Presence, Tooth
from meibodesk.jaws.views import INFERRED_COLOUR

# On the screen.
MARK_RADIUS_PX = 10
NUMBER_SIZE_PX = 11
MAX_CLICK_TRAVEL_PX = 4

PRESENT_COLOUR = "#ffffff"
ABSENT_COLOUR = "#ff8a7a"


class MarkedPad(Pad):
    """While it `is_marking`, the pointer works on the marks and draws no strokes. Positions are the picture's."""

    mark_dragged = Signal(int, object)  # a tooth's number, and its position so far
    mark_dropped = Signal()
    clicked = Signal(object)  # a position with no mark
    menu_wanted = Signal(int, QPoint)  # a tooth's number, and a place on the screen

    def __init__(self) -> None:
        super().__init__()
        self.is_marking = False
        self.teeth: Sequence[Tooth] = []
        self._dragged: int | None = None
        self._pressed_at = QPointF()
        self._has_travelled = False

    def show_marks(self, teeth: Sequence[Tooth]) -> None:
        # A tooth that is there comes last, so that no absent one in its place can hide it.
        self.teeth = sorted((tooth for tooth in teeth if tooth.mark is not None), key=_is_there)
        self.update()

    def set_marking(self, is_marking: bool) -> None:
        self.is_marking = is_marking
        self.update()

    def paint_moving(self, painter: QPainter) -> None:
        if not self.is_marking:
            return
        painter.resetTransform()  # a mark has one size on the screen, at any zoom
        font = painter.font()
        font.setPixelSize(NUMBER_SIZE_PX)
        font.setBold(True)
        for tooth in self.teeth:
            assert tooth.mark is not None
            font.setStrikeOut(tooth.finding is Presence.ABSENT)
            painter.setFont(font)
            _paint_mark(painter, tooth, self.view.map(QPointF(*tooth.mark)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.is_marking:
            super().mousePressEvent(event)
            return
        number = self._number_at(event.position())
        self._pressed_at = event.position()
        self._has_travelled = False
        if number and event.button() is Qt.MouseButton.RightButton:
            self.menu_wanted.emit(number, event.globalPosition().toPoint())
        elif number and event.button() is Qt.MouseButton.LeftButton:
            self._dragged = number
        else:
            PictureView.mousePressEvent(self, event)  # begins to pan

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._has_travelled |= (event.position() - self._pressed_at).manhattanLength() > MAX_CLICK_TRAVEL_PX
        if self._dragged is None:
            super().mouseMoveEvent(event)
        elif self._has_travelled:
            assert self.tones is not None
            position = self.to_picture(event.position()).clip(0, self.tones.shape[::-1])
            self.mark_dragged.emit(self._dragged, position)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_click = self.is_marking and self.is_panning and not self._has_travelled
        super().mouseReleaseEvent(event)
        if self._dragged is not None:
            self._dragged = None
            self.mark_dropped.emit()
        elif is_click and event.button() is Qt.MouseButton.LeftButton:
            assert self.tones is not None
            position = self.to_picture(event.position())
            if ((position >= 0) & (position <= self.tones.shape[::-1])).all():
                self.clicked.emit(position)

    def _number_at(self, place: QPointF) -> int | None:
        """Returns the number of the nearest mark, if a place on the widget is on it."""
        if not self.teeth:
            return None
        topmost_first = self.teeth[::-1]
        distances = self.zoom * lengths(np.array([tooth.mark for tooth in topmost_first]) - self.to_picture(place))
        return topmost_first[int(distances.argmin())].number if distances.min() <= MARK_RADIUS_PX else None


def _is_there(tooth: Tooth) -> bool:
    return tooth.finding in (Presence.SEEN, Presence.MARKED)


def _paint_mark(painter: QPainter, tooth: Tooth, middle: QPointF) -> None:
    """Paints a tooth that is there as a white disc, and any other as a dark one with a broken ring."""
    if _is_there(tooth):
        pen = QPen(QColor(SURROUND_COLOUR))
        painter.setBrush(QColor(PRESENT_COLOUR))
    else:
        colour = ABSENT_COLOUR if tooth.finding is Presence.ABSENT else INFERRED_COLOUR
        pen = QPen(QColor(colour), 1.5, Qt.PenStyle.DotLine)
        painter.setBrush(QColor(SURROUND_COLOUR))
    painter.setPen(pen)
    corner = QPointF(MARK_RADIUS_PX, MARK_RADIUS_PX)
    box = QRectF(middle - corner, middle + corner)
    painter.drawEllipse(box)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(tooth.number))
