"""How a case is painted: as a row of the list, or as a tile of the contact sheet."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QRegion
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from meibodesk.gui.cases.case_rows import CaseRows, ModelIndex
from meibodesk.gui.cases.short_names import short_name
from meibodesk.gui.cases.thumbnails import Thumbnails
from meibodesk.gui.core.status_colours import STATUS_COLOURS
from meibodesk.gui.widgets.picture_view import MESSAGE_COLOUR, SURROUND_COLOUR
from meibodesk.gui.widgets.theme import current_theme
from meibodesk.gui.workspaces.markers import ALERT_COLOUR
from meibodesk.study.cases import Case
from meibodesk.study.terms import Person
from meibodesk.workflows.cases.queue import is_ready_to_settle

# These are in pixels.
THUMBNAIL_SIZE = QSize(72, 48)
MARGIN = 6
GAP = 7  # between a picture and its text
STATUS_DOT_DIAMETER = 8
STATUS_TEXT_INDENT = 12
BADGE_DIAMETER = 17
SELECTION_FRAME_WIDTH = 3

TILE_HEIGHT_PER_WIDTH = 0.56  # of its picture; cameras give from 0.5 to 0.75


class _CasePainter(QStyledItemDelegate):
    """What rows and tiles have in common."""

    def __init__(self, rows: CaseRows, thumbnails: Thumbnails, person: Person) -> None:
        super().__init__(rows)
        self._rows = rows
        self._thumbnails = thumbnails
        self._person = person

    def _paint_name(self, painter: QPainter, case: Case, line: QRect) -> None:
        metrics = painter.fontMetrics()
        name = short_name(
            case.name, self._rows.word_counts, lambda text: metrics.horizontalAdvance(text) <= line.width()
        )
        painter.setPen(QColor(current_theme().text))
        painter.drawText(line, 0, metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, line.width()))

    def _paint_status(self, painter: QPainter, case: Case, line: QRect) -> None:
        """Paints a dot in the colour of the case's status, and then its doubt or status, its tags and its people."""
        dot = QRect(0, 0, STATUS_DOT_DIAMETER, STATUS_DOT_DIAMETER)
        dot.moveCenter(line.center())
        dot.moveLeft(line.left())
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(ALERT_COLOUR if case.doubt else STATUS_COLOURS[case.status]))
        painter.drawEllipse(dot)
        status = "to settle" if is_ready_to_settle(case, self._person) else case.doubt or case.status
        words = [status, *(f"#{tag}" for tag in case.tags), *case.assignees]
        if case.excluded:
            words.insert(0, "excluded")
        _paint_faint(painter, " · ".join(words), line.adjusted(STATUS_TEXT_INDENT, 0, 0, 0))


class RowPainter(_CasePainter):
    """Paints a case as its thumbnail beside three lines: its name, whose it is, and its status."""

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(0, max(THUMBNAIL_SIZE.height(), 3 * option.fontMetrics.height()) + 2 * MARGIN)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        case = self._rows.case(index)
        inside = option.rect.adjusted(MARGIN, MARGIN, -2, -MARGIN)
        frame = QRect(inside.topLeft(), THUMBNAIL_SIZE)
        frame.moveTop(inside.center().y() - frame.height() // 2)
        line = inside.adjusted(frame.width() + GAP, 0, 0, 0)
        line.setHeight(option.fontMetrics.height())
        details = case.details
        about = (details.subject, details.eye, details.lid, details.visit_day)

        painter.save()
        _paint_background(painter, option)
        _paint_picture(painter, case, frame, self._thumbnails.bare)
        self._paint_name(painter, case, line)
        _paint_faint(painter, " · ".join(str(part) for part in about if part), line.translated(0, line.height()))
        self._paint_status(painter, case, line.translated(0, 2 * line.height()))
        painter.restore()


class TilePainter(_CasePainter):
    """Paints a case as its picture with its outlines or labels, above its name and its status."""

    tile_width = 250
    uncovered = QRegion()  # what needs painting; Qt asks for every tile in the rectangle round that

    def _picture_size(self) -> QSize:
        width = self.tile_width - 2 * MARGIN
        return QSize(width, round(TILE_HEIGHT_PER_WIDTH * width))

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(self.tile_width, self._picture_size().height() + 2 * option.fontMetrics.height() + 3 * MARGIN)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        if not self.uncovered.intersects(option.rect):
            return
        case = self._rows.case(index)
        frame = QRect(option.rect.topLeft(), self._picture_size()).translated(MARGIN, MARGIN)
        line = QRect(frame.left(), frame.bottom() + MARGIN, frame.width(), option.fontMetrics.height())

        painter.save()
        _paint_background(painter, option)
        _paint_picture(painter, case, frame, self._thumbnails.drawn)
        self._paint_name(painter, case, line)
        self._paint_status(painter, case, line.translated(0, line.height()))
        if QStyle.StateFlag.State_Selected in option.state:
            painter.setPen(QPen(QColor(current_theme().accent), SELECTION_FRAME_WIDTH))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(frame)
        painter.restore()


def _paint_background(painter: QPainter, option: QStyleOptionViewItem) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if QStyle.StateFlag.State_Selected in option.state:
        painter.fillRect(option.rect, QColor(current_theme().selected))


def _paint_picture(painter: QPainter, case: Case, frame: QRect, load: Callable[[Case, QSize], QImage | None]) -> None:
    """Paints a case's picture in the middle of a frame, with a question mark on an orange disc if it is doubted."""
    painter.fillRect(frame, QColor(SURROUND_COLOUR))
    pixel_ratio = painter.device().devicePixelRatio()
    image = load(case, frame.size() * pixel_ratio)
    if image is not None and image.isNull():
        painter.setPen(QColor(MESSAGE_COLOUR))
        painter.drawText(frame, Qt.AlignmentFlag.AlignCenter, "Unreadable")
    elif image is not None:
        fitted = QRectF(0, 0, image.width() / pixel_ratio, image.height() / pixel_ratio)
        fitted.moveCenter(QRectF(frame).center())
        fitted.moveTopLeft(QPointF(fitted.topLeft().toPoint()))  # between two pixels, it would be slow to paint
        painter.drawImage(fitted, image)
    if case.doubt:
        badge = QRect(0, 0, BADGE_DIAMETER, BADGE_DIAMETER)
        badge.moveTopRight(frame.topRight())
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(ALERT_COLOUR))
        painter.drawEllipse(badge)
        painter.setPen(QColor("white"))
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, "?")


def _paint_faint(painter: QPainter, text: str, line: QRect) -> None:
    painter.setPen(QColor(current_theme().faint))
    painter.drawText(line, 0, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, line.width()))
