"""A widget that shows a `Scene`: a lid's picture under its marks."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPoint, QPointF, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QTransform

from meibodesk.formats.charts import Scene
from meibodesk.gui.widgets.display import Display
from meibodesk.gui.widgets.painting import paint_marks, paint_tag, pen
from meibodesk.gui.widgets.picture_view import PictureView
from meibodesk.lids.marks import Mark

# A press that moves this many pixels or more before its release is a pan, and not a click.
MIN_DRAG_DISTANCE = 5


class SceneView(PictureView):
    """Shows a scene, with a `tag` in its top left corner and `highlights` over its marks.

    `pointed` and `clicked` give a point of the picture, as x and y. `pointed` gives None when the pointer leaves.
    While it `can_be_carried` and is not zoomed, a drag does not pan: `carried` and `put_down` say where on screen.
    """

    pointed = Signal(object)
    clicked = Signal(object)
    carried = Signal(QPoint)
    put_down = Signal(QPoint)

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.highlights: Sequence[Mark] = ()
        self.tag = ""
        self.can_be_carried = False
        self._display = Display()
        self._mark_opacity = 1.0
        self._press_position: QPointF | None = None
        self._is_dragged = False
        self.setMouseTracking(True)

    def show_scene(self, scene: Scene | None, tag: str = "") -> None:
        """Shows another scene, or none. The zoom stays as the user left it, unless the scene has other bounds."""
        previous = self.scene
        self.scene = scene
        self.tag = tag
        if scene is None:
            self.set_image(None)
            return
        if previous is None or scene.pixels is not previous.pixels:
            self.set_image(self._display.image(scene.pixels))
        if previous is None or scene.bounds != previous.bounds:
            self.fit(scene.bounds)
        self.redraw()

    def set_look(self, display: Display, mark_opacity: float) -> None:
        """Sets how the picture is shown, and how strongly its marks lie over it."""
        if display != self._display and self.scene:
            self.set_image(display.image(self.scene.pixels))
        self._display = display
        self._mark_opacity = mark_opacity
        self.redraw()

    def fit_scene(self) -> None:
        if self.scene:
            self.fit(self.scene.bounds)

    def paint_still(self, painter: QPainter) -> None:
        if self.scene is None:
            return
        painter.setOpacity(self._mark_opacity)
        paint_marks(painter, self.scene.marks)
        painter.setOpacity(1)
        if self.tag:
            paint_tag(painter, self.tag, QPointF(8, 8))
        if self.scene.scale_bar:
            self._paint_scale_bar(painter, *self.scene.scale_bar)

    def _paint_scale_bar(self, painter: QPainter, length_in_picture: float, text: str) -> None:
        """Paints a white bar with a black edge in the bottom right corner, with its text above it."""
        length = length_in_picture * self.zoom
        right_end = QPointF(self.width() - 14, self.height() - 12)
        paint_tag(painter, text, right_end - QPointF(length / 2, 16), centred=True)
        painter.setTransform(QTransform())
        for colour, width in (("black", 5), ("white", 3)):
            painter.setPen(pen(colour, width))
            painter.drawLine(right_end - QPointF(length, 0), right_end)

    def paint_moving(self, painter: QPainter) -> None:
        paint_marks(painter, self.highlights)

    @property
    def _drag_carries(self) -> bool:
        return self.can_be_carried and self.is_fitted and self.scene is not None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press_position = event.position()
        self._is_dragged = False
        if not self._drag_carries:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press_position is not None:
            self._is_dragged |= (event.position() - self._press_position).manhattanLength() >= MIN_DRAG_DISTANCE
            if self._is_dragged and not self.is_panning and self._drag_carries:
                self.carried.emit(event.globalPosition().toPoint())
        super().mouseMoveEvent(event)
        self.pointed.emit(self.to_picture(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_pressed = self._press_position is not None
        was_panning = self.is_panning
        self._press_position = None
        super().mouseReleaseEvent(event)
        if was_pressed and not self._is_dragged:
            self.clicked.emit(self.to_picture(event.position()))
        elif was_pressed and not was_panning and self._drag_carries:
            self.put_down.emit(event.globalPosition().toPoint())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Does nothing, as the first click may have put another part of the picture under the pointer."""

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)
