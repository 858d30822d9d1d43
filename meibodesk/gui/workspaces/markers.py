"""What is painted alike over lids and scans: pinned comments, and the colours and place of remarks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter

from meibodesk.gui.widgets.painting import paint_tag, pen
from meibodesk.study.comments import Comment

# Where on the screen a remark about the whole case goes.
REMARK_POSITION = QPointF(10, 10)
# Orange, for comments and for remarks that need attention.
ALERT_COLOUR = "#c2410c"
# Pink, for where another version differs from the current one.
DIFFERENCE_COLOUR = "#ff5fd2"
MAX_PIN_CHARACTERS = 35
PIN_RADIUS_PX = 5
PIN_TEXT_OFFSET = QPointF(7, 5)


class Pin(NamedTuple):
    """An open comment on a spot. `number` is its place in the Review tab's list."""

    number: int
    text: str
    spot: tuple[float, ...]


def open_pins(comments: Iterable[Comment]) -> Iterator[Pin]:
    for number, comment in enumerate(comments, start=1):
        if comment.spot and not comment.resolved:
            yield Pin(number, comment.text, comment.spot)


def paint_pin(painter: QPainter, pin: Pin, on_screen: QPointF) -> None:
    """Paints a dot, and the start of its comment beside it."""
    painter.save()
    painter.resetTransform()
    painter.setPen(pen("white", 1.5))
    painter.setBrush(QColor(ALERT_COLOUR))
    painter.drawEllipse(on_screen, PIN_RADIUS_PX, PIN_RADIUS_PX)
    painter.restore()

    text = pin.text
    if len(text) > MAX_PIN_CHARACTERS:
        text = text[: MAX_PIN_CHARACTERS - 1] + "…"
    paint_tag(painter, f"{pin.number}. {text}", on_screen + PIN_TEXT_OFFSET, ALERT_COLOUR)
