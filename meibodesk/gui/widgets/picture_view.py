"""A widget that shows a picture, which can be zoomed and panned, with something painted over it."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QRegion,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from meibodesk.arrays import Array

# The colour around the picture, in either theme, and that of a message on it.
SURROUND_COLOUR = "#111214"
MESSAGE_COLOUR = "#9aa1ac"
# A zoom is the size on screen of one of the picture's pixels. From MIN_UNSMOOTHED_ZOOM on, they show as squares.
MAX_ZOOM = 40
MIN_UNSMOOTHED_ZOOM = 8
# Qt counts the turn of a wheel in eighths of a degree. One notch is usually 120 of them, and so zooms by a fifth.
ZOOM_PER_WHEEL_UNIT = 1.0015
# The margin around a region that is fitted to the widget, as a share of the region's width.
FIT_MARGIN = 0.04


class _Framing(NamedTuple):
    """All that decides how the picture, without its overlays, is painted."""

    view: QTransform
    size: QSize
    pixel_ratio: float
    message: str


class PictureView(QWidget):
    """Shows a picture or, while there is none, its `message`. The wheel zooms, and a drag pans.

    `view` maps the picture's coordinates to the widget's. `view_changed` is emitted after a zoom or a pan.

    There are two kinds of overlay. `paint_still` paints into a cached backdrop, and runs again only after `redraw` or
    a change of view. `paint_moving` runs at every repaint, so a drag repaints only what moves. Both are given a
    painter in the picture's coordinates. A simple view passes an `overlay` function instead of making a subclass.
    """

    view_changed = Signal()
    # Whether all of the still overlay moves with the picture. A pan then paints only the strips that it uncovers.
    overlay_moves_with_picture = False

    def __init__(self, overlay: Callable[[QPainter], None] | None = None) -> None:
        super().__init__()
        self.overlay = overlay
        self.message = ""
        self.view = QTransform()
        # The picture, and then copies that are each half as wide as the one before, which are made as needed.
        self._pyramid: list[QImage] = []
        self._picture_area = QRectF()  # where the image lies, in the picture's coordinates
        self._turn = QTransform()
        # The picture as it is on screen, and a copy of that with the still overlay on it. None is out of date.
        self._scaled_picture: QPixmap | None = None
        self._scaled_for: _Framing | None = None
        self._backdrop: QPixmap | None = None
        self._fitted_area: QRectF | None = None
        self._last_pan_position: QPointF | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(200, 120)

    @property
    def zoom(self) -> float:
        return math.hypot(self.view.m11(), self.view.m12())

    @property
    def is_fitted(self) -> bool:
        """Whether the view is as `fit` left it, and has not been zoomed or panned since."""
        return self._fitted_area is not None

    @property
    def is_panning(self) -> bool:
        return self._last_pan_position is not None

    @property
    def visible_bounds(self) -> tuple[float, ...]:
        """The left, top, right and bottom of the part of the picture that is in view."""
        inverse, _ = self.view.inverted()
        visible = inverse.mapRect(QRectF(self.rect())) & self._picture_area
        return visible.left(), visible.top(), visible.right(), visible.bottom()

    def set_image(self, image: QImage | None, corner: tuple[int, int] = (0, 0), quarter_turns: int = 0) -> None:
        """Changes the picture, and keeps the view.

        For an image of a part of a picture, `corner` is the x and y at which it begins. From the next `fit` on, it is
        shown with `quarter_turns`, anticlockwise.
        """
        self._picture_area = QRectF(image.rect().translated(*corner)) if image else QRectF()
        self._turn = QTransform().rotate(-90 * quarter_turns)
        self._pyramid = [image] if image else []
        self._scaled_picture = None
        self.redraw()

    def redraw(self) -> None:
        """Has the still overlay painted again. For the moving overlay alone, `update` is enough."""
        self._backdrop = None
        self.update()

    def set_view(self, view: QTransform) -> None:
        """Changes the view, without emitting `view_changed`."""
        self.view = view
        self._fitted_area = None
        self.redraw()

    def fit(self, bounds: Sequence[float] | None = None) -> None:
        """Fills the widget with a region, and keeps it so as the widget is resized.

        `bounds` are left, top, right and bottom. Without them, or if they are not finite, the whole picture is fitted.
        """
        if not self._pyramid:
            return
        if bounds is None or not np.isfinite(bounds).all():
            self._fit_area(self._picture_area)
            return
        region = _rectangle_of(bounds)
        margin = FIT_MARGIN * self._turn.mapRect(region).width() + 1
        self._fit_area(region.adjusted(-margin, -margin, margin, margin))

    def _fit_area(self, area: QRectF) -> None:
        turned = self._turn.mapRect(area)
        zoom = min(self.width() / turned.width(), self.height() / turned.height(), MAX_ZOOM)
        shift = QRectF(self.rect()).center() - turned.center() * zoom
        self.set_view(self._turn * _scale_then_shift(zoom, shift))
        self._fitted_area = area

    def reveal(self, bounds: Sequence[float]) -> None:
        """Pans a region (left, top, right, bottom) to the centre, unless all of it is in view already."""
        visible = QRectF(self.rect())
        on_screen = self.view.mapRect(_rectangle_of(bounds))
        if not visible.contains(on_screen):
            self._pan_view(visible.center() - on_screen.center())

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Zooms about a position on the widget, or its centre. The picture never shrinks below half its fitted size."""
        if not self._pyramid:
            return
        if about is None:
            about = QRectF(self.rect()).center()
        picture = self._turn.mapRect(self._picture_area)
        fitted_zoom = min(self.width() / picture.width(), self.height() / picture.height())
        new_zoom = min(max(self.zoom * factor, fitted_zoom / 2), MAX_ZOOM)
        allowed_factor = new_zoom / self.zoom
        # This shift keeps the position `about` where it is.
        self.set_view(self.view * _scale_then_shift(allowed_factor, about * (1 - allowed_factor)))
        self.view_changed.emit()

    def _pan_view(self, shift: QPointF) -> None:
        backdrop = self._backdrop
        # Only by whole pixels of the screen can what is painted be moved as it is.
        in_pixels = (shift * self.devicePixelRatio()).toPoint()
        shift = QPointF(in_pixels) / self.devicePixelRatio()
        self.set_view(self.view * QTransform.fromTranslate(shift.x(), shift.y()))
        if backdrop and self._pyramid and self.overlay_moves_with_picture:
            self._scroll(backdrop, in_pixels)
            self._backdrop = backdrop
        self.view_changed.emit()

    def _scroll(self, backdrop: QPixmap, in_pixels: QPoint) -> None:
        """Moves what is on the backdrop, and paints the strips that this uncovers."""
        backdrop.scroll(in_pixels.x(), in_pixels.y(), backdrop.rect())
        to_widget = QTransform.fromScale(1 / backdrop.devicePixelRatio(), 1 / backdrop.devicePixelRatio())
        uncovered = QRegion(backdrop.rect()).subtracted(QRegion(backdrop.rect().translated(in_pixels)))
        for strip in uncovered:  # type: ignore[attr-defined]  # Qt's stubs do not know that a region has rectangles
            with QPainter(backdrop) as painter:
                painter.setClipRect(to_widget.mapRect(QRectF(strip)))
                self._paint_picture(painter)
                self._paint_overlay(painter)

    def to_picture(self, position: QPointF) -> Array:
        """Returns the picture's x and y under a position on the widget."""
        inverse, _ = self.view.inverted()
        point = inverse.map(position)
        return np.array([point.x(), point.y()])

    def paint_still(self, painter: QPainter) -> None:
        """Paints the overlay that seldom changes."""
        if self.overlay:
            self.overlay(painter)

    def paint_moving(self, painter: QPainter) -> None:
        """Paints the overlay that follows the pointer. There is none, unless a subclass adds it."""

    def paintEvent(self, event: QPaintEvent) -> None:
        # The pixel ratio changes when the window is moved to another screen.
        if self._backdrop is None or self._backdrop.devicePixelRatio() != self.devicePixelRatio():
            self._backdrop = self._paint_backdrop()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setTransform(self.view)
            self.paint_moving(painter)

    def _paint_backdrop(self) -> QPixmap:
        """Returns the picture with the still overlay on it."""
        # An edit changes only the outlines, so the picture under them is scaled again only for a new framing.
        framing = _Framing(QTransform(self.view), self.size(), self.devicePixelRatio(), self.message)
        if self._scaled_picture is None or self._scaled_for != framing:
            self._scaled_picture = QPixmap(self.size() * self.devicePixelRatio())
            self._scaled_picture.setDevicePixelRatio(self.devicePixelRatio())
            with QPainter(self._scaled_picture) as painter:
                self._paint_picture(painter)
            self._scaled_for = framing
        backdrop = self._scaled_picture.copy()
        with QPainter(backdrop) as painter:
            self._paint_overlay(painter)
        return backdrop

    def _paint_picture(self, painter: QPainter) -> None:
        """Paints the picture in the current view, or else the message."""
        painter.fillRect(self.rect().adjusted(0, 0, 1, 1), QColor(SURROUND_COLOUR))
        if self._pyramid:
            painter.setTransform(self.view)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.zoom < MIN_UNSMOOTHED_ZOOM)
            painter.drawImage(self._picture_area, self._image_for_zoom())
        else:
            painter.setPen(QColor(MESSAGE_COLOUR))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect().adjusted(30, 0, -30, 0), flags, self.message)

    def _paint_overlay(self, painter: QPainter) -> None:
        if self._pyramid:
            painter.setTransform(self.view)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_still(painter)

    def _image_for_zoom(self) -> QImage:
        """Returns the picture, halved until it is near its size on screen. One big step would make stripes shimmer."""
        device_zoom = self.zoom * self.devicePixelRatio()
        halvings = max(0, int(-math.log2(device_zoom)))
        while len(self._pyramid) <= halvings:
            smallest = self._pyramid[-1]
            half_width = max(1, smallest.width() // 2)
            self._pyramid.append(smallest.scaledToWidth(half_width, Qt.TransformationMode.SmoothTransformation))
        return self._pyramid[halvings]

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.redraw()
        if self._fitted_area:
            self._fit_area(self._fitted_area)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zooms for a mouse's wheel. Two fingers on a touchpad pan, or zoom while a key such as Ctrl is held."""
        from_touchpad = event.phase() is not Qt.ScrollPhase.NoScrollPhase and not event.pixelDelta().isNull()
        if from_touchpad and not event.modifiers():
            self._pan_view(QPointF(event.pixelDelta()))
        else:
            self.zoom_by(ZOOM_PER_WHEEL_UNIT ** event.angleDelta().y(), event.position())

    def event(self, event: QEvent) -> bool:
        """Zooms for a pinch on a touchpad, which Qt has no handler of its own for."""
        if isinstance(event, QNativeGestureEvent) and event.gestureType() is Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), event.position())
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last_pan_position = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._last_pan_position is not None:
            before = QPointF(self.view.dx(), self.view.dy())
            self._pan_view(event.position() - self._last_pan_position)
            self._last_pan_position += QPointF(self.view.dx(), self.view.dy()) - before  # the pan was rounded

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._last_pan_position = None


def _rectangle_of(bounds: Sequence[float]) -> QRectF:
    left, top, right, bottom = bounds
    return QRectF(QPointF(left, top), QPointF(right, bottom))


def _scale_then_shift(scale: float, shift: QPointF) -> QTransform:
    return QTransform(scale, 0, 0, scale, shift.x(), shift.y())
