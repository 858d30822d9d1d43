"""What is written and drawn over a scan: tooth numbers, comments, a remark and the current gesture."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from meibodesk.arrays import Array, lengths
from meibodesk.gui.scans.open_scan import OpenScan
from meibodesk.gui.scans.rendering.scan_view import ScanView
from meibodesk.gui.widgets.painting import TAG_COLOUR, paint_tag, pen, polygon_of
from meibodesk.gui.widgets.theme import current_theme, translucent
from meibodesk.gui.workspaces.markers import ALERT_COLOUR, REMARK_POSITION, open_pins, paint_pin
from meibodesk.gui.workspaces.tool import Preview
from meibodesk.jaws.edits.landmarks import landmark_text
from meibodesk.jaws.scan import transform

# A tooth that the model is less certain of than this has a question mark after its number.
MIN_UNQUESTIONED_CERTAINTY = 0.8
# A number is anchored inside its tooth, so it counts as in sight up to this far behind the surface.
NUMBER_DEPTH_TOLERANCE_MM = 7.5
NUMBER_PLATE_ALPHA = 170
RULER_END_RADIUS_PX = 3
MESSAGE_COLOUR = "#9aa1ac"
NO_TEETH = "No teeth found. If there are some, see Edit › Use this view as the pose."
LANDMARK_COLOUR = "#ffffff"
ESTIMATE_COLOUR = "#ffd400"
HANDLE_RADIUS_PX = 4
# From what a tag is about. A point's goes below, so that it clears that of a distance which passes over the point.
TAG_OFFSET = QPointF(10, -24)
POINT_TAG_OFFSET = QPointF(8, 4)


class Reading(NamedTuple):
    """A value that is shown beside the pointer, which is at this place on the screen."""

    place: Array
    text: str


class ScanOverlay(QWidget):
    """A transparent widget over the scan's view, so that repainting it does not render the scan again."""

    def __init__(self, scan: OpenScan, view: ScanView) -> None:
        super().__init__()
        self._scan = scan
        self._view = view
        self.shows_contacts = False
        self.reading: Reading | None = None
        self._preview: Preview | None = None
        self._brush_centre: Array | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        for signal in (view.painted, scan.tooth_chosen, scan.measured):
            signal.connect(self.update)

    def show_preview(self, preview: Preview | None) -> None:
        self._preview = preview
        self.update()

    def show_brush(self, centre: Array | None) -> None:
        """Shows the brush's circle at a place on the screen. None hides it."""
        if centre is not None or self._brush_centre is not None:
            self._brush_centre = centre
            self.update()

    def show_reading(self, reading: Reading | None) -> None:
        if reading or self.reading:
            self.reading = reading
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paints everything over the scan or, while there is no scan to show, a message."""
        shown = self._scan.shown
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if shown is None:
                self._paint_message(painter, self._scan.read_error or "Reading the scan…")
                return
            if not self._scan.held.hide_overlays:
                self._paint_numbers(painter)
                self._paint_contacts(painter)
                self._paint_landmarks(painter, shown.pose)
                self._paint_comments(painter, shown.pose)
                self._paint_remark(painter)
            self._paint_gesture(painter)
            if self.reading and self._scan.distances:
                paint_tag(painter, self.reading.text, QPointF(*self.reading.place) + TAG_OFFSET)

    def _on_screen(self, points: Array) -> list[QPointF]:
        """Returns where (n, 3) points of the posed scan lie on the screen."""
        return [QPointF(x, y) for x, y in self._view.to_screen(points).tolist()]

    def _paint_message(self, painter: QPainter, message: str) -> None:
        painter.setPen(QColor(MESSAGE_COLOUR))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.rect().adjusted(30, 0, -30, 0), flags, message)

    def _paint_numbers(self, painter: QPainter) -> None:
        """Paints the number of each tooth that is in sight, once the view has come to rest."""
        scan = self._scan
        teeth = scan.measures.teeth if scan.measures else ()
        if not teeth or scan.held.peek or scan.distances or self.shows_contacts or not self._view.is_settled:
            return
        # Each number is anchored a third of the way down from the tooth's tip.
        anchors = np.array([tooth.middle - [0, tooth.height / 3, 0] for tooth in teeth])
        in_sight = self._view.in_sight(anchors, NUMBER_DEPTH_TOLERANCE_MM)
        for tooth, centre, is_in_sight in zip(teeth, self._on_screen(anchors), in_sight, strict=True):
            part = scan.labelling.parts.get(tooth.number)  # the measurements may lag behind an edit
            if part is None or not is_in_sight:
                continue
            text = str(tooth.number)
            if part.certainty is not None and part.certainty < MIN_UNQUESTIONED_CERTAINTY:
                text += "?"
            _paint_number(painter, text, centre, is_chosen=tooth.number == scan.chosen_number)

    def _paint_contacts(self, painter: QPainter) -> None:
        """Joins each tooth's contact points. The chosen tooth's get handles, and its width."""
        scan = self._scan
        if scan.measures is None or scan.distances or not self.shows_contacts:
            return
        for tooth in scan.measures.teeth:
            part = scan.labelling.parts.get(tooth.number)
            if part is None or tooth.contacts is None:
                continue
            is_chosen = tooth.number == scan.chosen_number
            text = f"{tooth.number}: {tooth.contact_width:.2f} mm" if is_chosen else ""
            colour = LANDMARK_COLOUR if part.contacts else ESTIMATE_COLOUR
            _paint_points(painter, self._on_screen(tooth.contacts), colour, text)

    def _paint_landmarks(self, painter: QPainter, pose: Array) -> None:
        for name, points in self._scan.labelling.landmarks.items():
            text = landmark_text(name, points)
            _paint_points(painter, self._on_screen(transform(pose, np.array(points))), LANDMARK_COLOUR, text)

    def _paint_comments(self, painter: QPainter, pose: Array) -> None:
        if editor := self._scan.editor:
            for pin in open_pins(editor.comments):
                (on_screen,) = self._on_screen(transform(pose, np.array([pin.spot])))
                paint_pin(painter, pin, on_screen)

    def _paint_remark(self, painter: QPainter) -> None:
        """Says in the corner what the colours mean, or that no teeth were found."""
        scan = self._scan
        if scan.distances:
            text = f"Distance from {scan.distances.other_name}"
            if scan.distances.comparison.fitted.poor:
                paint_tag(painter, f"Poor fit. {text}", REMARK_POSITION, ALERT_COLOUR)
            else:
                paint_tag(painter, text, REMARK_POSITION)
        elif scan.held.peek:
            has_predrawing = scan.editor is not None and scan.editor.predrawing is not None
            paint_tag(painter, "The model's version" if has_predrawing else "No model's version", REMARK_POSITION)
        elif scan.compared:
            paint_tag(painter, f"Pink: where this version differs from {scan.compared.name}.", REMARK_POSITION)
        elif scan.labelling.origin and not scan.labelling.teeth:
            paint_tag(painter, NO_TEETH, REMARK_POSITION, ALERT_COLOUR)

    def _paint_gesture(self, painter: QPainter) -> None:
        """Paints the brush, the stroke and the ruler in white on a wider black line, which shows on any colour."""
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for line in (pen("black", 3.5), pen("white", 1.5)):
            painter.setPen(line)
            self._draw_brush(painter)
            self._draw_stroke(painter)
            self._draw_ruler(painter)
        ruler = self._scan.ruler
        if ruler is not None:
            (middle,) = self._on_screen(ruler.mean(axis=0, keepdims=True))
            paint_tag(painter, f"{lengths(ruler[1] - ruler[0]):.2f} mm", middle, centred=True)

    def _draw_brush(self, painter: QPainter) -> None:
        if self._brush_centre is not None:
            radius_px = self._scan.settings.brush_width_mm * self._view.camera.zoom / 2
            painter.drawEllipse(QPointF(*self._brush_centre), radius_px, radius_px)

    def _draw_stroke(self, painter: QPainter) -> None:
        preview = self._preview
        if preview is None or preview.line is None:
            return
        if preview.closed:
            painter.drawPolygon(polygon_of(preview.line))
        else:
            painter.drawPolyline(polygon_of(preview.line))

    def _draw_ruler(self, painter: QPainter) -> None:
        if self._scan.ruler is not None:
            start, end = self._on_screen(self._scan.ruler)
            painter.drawLine(start, end)
            for point in (start, end):
                painter.drawEllipse(point, RULER_END_RADIUS_PX, RULER_END_RADIUS_PX)


def _paint_points(painter: QPainter, points: list[QPointF], colour: str, text: str) -> None:
    """Paints one point, or the line between two. Only those with a `text` get handles."""
    for line in (pen("black", 3.5), pen(colour, 1.5)):
        painter.setPen(line)
        painter.drawLine(points[0], points[-1])
    if not text:
        return
    painter.setPen(pen("black", 1.5))
    painter.setBrush(QColor(colour))
    for point in points:
        painter.drawEllipse(point, HANDLE_RADIUS_PX, HANDLE_RADIUS_PX)
    paint_tag(painter, text, (points[0] + points[-1]) / 2 + (TAG_OFFSET if points[1:] else POINT_TAG_OFFSET))


def _paint_number(painter: QPainter, text: str, centre: QPointF, is_chosen: bool) -> None:
    """Paints a tooth's number on a small plate, which stands out for the chosen tooth."""
    metrics = painter.fontMetrics()
    plate = QRectF(0, 0, metrics.horizontalAdvance(text) + 8, metrics.height())
    plate.moveCenter(centre)
    if is_chosen:
        painter.setPen(pen("white", 1.5))
        painter.setBrush(QColor(current_theme().accent))
    else:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(translucent(TAG_COLOUR, NUMBER_PLATE_ALPHA))
    painter.drawRoundedRect(plate, 4, 4)
    painter.setPen(QColor("white"))
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
