"""The rows of the case list: Qt's model of them, and how one is painted. Only rows on screen cost anything."""

from collections.abc import Collection

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from meibodesk.gui.cases.thumbnails import Thumbnails
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.status_colours import STATUS_COLOURS
from meibodesk.gui.widgets.picture_view import SURROUND_COLOUR
from meibodesk.gui.widgets.theme import current_theme
from meibodesk.gui.workspaces.markers import ALERT_COLOUR
from meibodesk.study.cases import Case
from meibodesk.workflows.cases.queue import Queue

ModelIndex = QModelIndex | QPersistentModelIndex

# The layout of a row, in pixels.
THUMBNAIL_SIZE = QSize(80, 48)
ROW_MARGIN = 6
TEXT_LEFT_GAP = 9
TEXT_RIGHT_GAP = 3
TEXT_LINE_COUNT = 3
STATUS_DOT_DIAMETER = 8
STATUS_TEXT_INDENT = 12
BADGE_DIAMETER = 17


class CaseRows(QAbstractListModel):
    """The listed cases. `ids` has the case in each row."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.ids: list[int] = []
        self._desk = desk
        self._queue = Queue()
        self._rows_by_id: dict[int, int] = {}

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.ids)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        """Returns a row's name, or as its tool tip its doubt."""
        if role == Qt.ItemDataRole.ToolTipRole:
            return self.case(index).doubt or None
        return self.case(index).name if role == Qt.ItemDataRole.DisplayRole else None

    def case(self, index: ModelIndex) -> Case:
        return self._desk.cases[self.ids[index.row()]]

    def row_of(self, case_id: int | None) -> int | None:
        """Returns a case's row, or None if it is not listed."""
        return None if case_id is None else self._rows_by_id.get(case_id)

    def arrange(self, queue: Queue) -> None:
        """Lists the cases afresh, as this queue filters and orders them."""
        self._queue = queue
        self._list([case.id for case in queue.arrange(self._desk.cases.values(), self._desk.person)])

    def _list(self, ids: list[int]) -> None:
        self.beginResetModel()
        self.ids = ids
        self._rows_by_id = {case_id: row for row, case_id in enumerate(self.ids)}
        self.endResetModel()

    def update_cases(self, changed_ids: Collection[int]) -> None:
        """Repaints the rows of these cases, and adds any that have come to belong in the list.

        A row goes only if its case is removed or dropped, so that someone working down the list keeps their place.
        """
        if not self._rows_by_id.keys() <= self._desk.cases.keys():
            self._list([case_id for case_id in self.ids if case_id in self._desk.cases])
        for case_id in sorted(changed_ids):
            if case_id in self._rows_by_id:
                index = self.index(self._rows_by_id[case_id])
                self.dataChanged.emit(index, index)
            elif self._queue.admits(self._desk.cases[case_id], self._desk.person):
                self._insert(case_id, self._row_for(self._desk.cases[case_id]))

    def _row_for(self, case: Case) -> int:
        """Returns where a new row goes: after the other lids of its page, or else at the end."""
        if case.is_on_page:
            for row in reversed(range(len(self.ids))):
                listed = self._desk.cases[self.ids[row]]
                if (listed.original, listed.image) == (case.original, case.image):
                    return row + 1
        return len(self.ids)

    def _insert(self, case_id: int, row: int) -> None:
        self.beginInsertRows(QModelIndex(), row, row)
        self.ids.insert(row, case_id)
        self._rows_by_id.update((moved_id, new_row) for new_row, moved_id in enumerate(self.ids[row:], row))
        self.endInsertRows()


class CasePainter(QStyledItemDelegate):
    """Paints a case as its thumbnail beside three lines: its name, whose it is, and its doubt or status."""

    def __init__(self, rows: CaseRows, thumbnails: Thumbnails) -> None:
        super().__init__(rows)
        self._rows = rows
        self._thumbnails = thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        text_height = TEXT_LINE_COUNT * option.fontMetrics.height()
        return QSize(0, max(THUMBNAIL_SIZE.height(), text_height) + 2 * ROW_MARGIN)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        """Paints one row."""
        case = self._rows.case(index)
        row = option.rect
        frame = QRect(row.left() + ROW_MARGIN, row.center().y() - THUMBNAIL_SIZE.height() // 2, 0, 0)
        frame.setSize(THUMBNAIL_SIZE)
        text_left = frame.right() + TEXT_LEFT_GAP
        text_width = row.right() - text_left - TEXT_RIGHT_GAP
        first_line = QRect(text_left, row.top() + ROW_MARGIN, text_width, option.fontMetrics.height())

        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if QStyle.StateFlag.State_Selected in option.state:
            painter.fillRect(row, QColor(current_theme().selected))
        self._paint_thumbnail(painter, case, frame)
        if case.doubt:
            _paint_doubt_badge(painter, frame)
        _paint_lines(painter, case, first_line, option.fontMetrics)
        painter.restore()

    def _paint_thumbnail(self, painter: QPainter, case: Case, frame: QRect) -> None:
        painter.fillRect(frame, QColor(SURROUND_COLOUR))
        image = self._thumbnails.of(case)
        if image is not None and not image.isNull():
            fitted = QRect(frame.topLeft(), image.size().scaled(THUMBNAIL_SIZE, Qt.AspectRatioMode.KeepAspectRatio))
            fitted.moveCenter(frame.center())
            painter.drawImage(fitted, image)


def _paint_doubt_badge(painter: QPainter, thumbnail: QRect) -> None:
    """Paints a question mark on an orange disc, in the top right corner of a thumbnail."""
    badge = QRect(0, 0, BADGE_DIAMETER, BADGE_DIAMETER)
    badge.moveTopRight(thumbnail.topRight())
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(ALERT_COLOUR))
    painter.drawEllipse(badge)
    painter.setPen(QColor("white"))
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, "?")


def _paint_lines(painter: QPainter, case: Case, first_line: QRect, metrics: QFontMetrics) -> None:
    """Paints a case's three lines of text, and the dot in the colour of its status."""

    def draw(text: str, line: QRect, elision: Qt.TextElideMode) -> None:
        painter.drawText(line, 0, metrics.elidedText(text, elision, line.width()))

    theme = current_theme()
    line_height = first_line.height()
    second_line = first_line.translated(0, line_height)
    third_line = second_line.translated(0, line_height)
    details = case.details
    about = " · ".join(str(part) for part in (details.subject, details.eye, details.lid, details.visit_day) if part)
    progress = " · ".join([case.doubt or case.status, *case.assignees])

    painter.setPen(QColor(theme.text))
    draw(case.name, first_line, Qt.TextElideMode.ElideMiddle)
    painter.setPen(QColor(theme.faint))
    draw(about, second_line, Qt.TextElideMode.ElideRight)
    draw(progress, third_line.adjusted(STATUS_TEXT_INDENT, 0, 0, 0), Qt.TextElideMode.ElideRight)

    third_line_middle = third_line.top() + line_height - line_height // 2
    dot_top = third_line_middle - STATUS_DOT_DIAMETER // 2
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(ALERT_COLOUR if case.doubt else STATUS_COLOURS[case.status]))
    painter.drawEllipse(third_line.left(), dot_top, STATUS_DOT_DIAMETER, STATUS_DOT_DIAMETER)
