"""The canvas that shows the open scan in its colours, and passes the pointer to the current tool. It needs OpenGL."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget

from meibodesk.arrays import Array
from meibodesk.gui.scans.open_scan import OpenScan
from meibodesk.gui.scans.overlay import Reading, ScanOverlay
from meibodesk.gui.scans.rendering.camera import standard_view
from meibodesk.gui.scans.rendering.scan_view import ScanView
from meibodesk.gui.scans.tools.navigating import PanView, TurnView
from meibodesk.gui.scans.tools.tool import ScanTool
from meibodesk.gui.widgets.builders import column
from meibodesk.gui.workspaces.gesture import Gesture
from meibodesk.gui.workspaces.markers import DIFFERENCE_COLOUR
from meibodesk.gui.workspaces.tool import Pointer, is_alt_or_eraser
from meibodesk.jaws.views import PALETTE, PLASTER_COLOUR, distance_colours, inferred_colours, rgb

# A drag that stays within this distance on the screen is a click.
POINTER_REACH_PX = 5
# Where two versions agree, each colour channel is divided and then raised by these, which gives a pale grey tint.
FADE_DIVISOR = 3
FADE_OFFSET = 110


class ScanCanvas(ScanView):
    """The open scan. Whatever the tool, the right button turns it and the middle button pans."""

    menu_requested = Signal(QPoint)  # the right button was clicked at this place on the screen

    def __init__(self, scan: OpenScan) -> None:
        super().__init__()
        self._scan = scan
        self._press: Pointer | None = None  # where the last drag began
        self._tool: ScanTool = TurnView(scan, self)
        self.overlay = ScanOverlay(scan, self)
        self.gesture = Gesture(scan, self.overlay.show_preview)
        self.setLayout(column(self.overlay))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMinimumSize(200, 120)
        scan.scan_changed.connect(self._show_new_scan)
        scan.reshaped.connect(lambda: self.show_scan(scan.shown))
        scan.appearance_changed.connect(self._show_appearance)
        scan.desk.edited.connect(self.cancel_gesture)

    def set_tool(self, tool: ScanTool) -> None:
        self.cancel_gesture()
        self._tool = tool
        self.overlay.shows_contacts = tool.shows_contacts
        self._show_cursor()

    def show_standard_view(self, name: str) -> None:
        """Turns the scan to a view such as "occlusal" or "front", and fits it."""
        self.fit(standard_view(name, self._scan.labelling.jaw))

    def cancel_gesture(self) -> bool:
        """Abandons a drag, and returns whether there was one."""
        was_dragging = self.gesture.cancel()
        if was_dragging:
            # A brush shows its work on the mesh itself, so the mesh's shape and colours are put back.
            self.show_scan(self.shown)
            self._show_colours()
        self.overlay.update()
        return was_dragging

    def _show_new_scan(self) -> None:
        self.show_scan(self._scan.shown)
        self._show_colours()
        self.show_standard_view("occlusal")

    def _show_appearance(self) -> None:
        self._show_colours()
        self._show_cursor()

    def _show_cursor(self) -> None:
        self.setCursor(Qt.CursorShape.OpenHandCursor if self._scan.held.pan else self._tool.cursor)

    def _show_colours(self) -> None:
        if self.shown and self.shown is self._scan.shown:
            self.set_colours(_vertex_colours(self._scan), self._scan.uncropped)
        self.overlay.update()

    def _pointer_of(self, event: QMouseEvent) -> Pointer:
        return Pointer(
            at=np.array(event.position().toTuple()),
            reach=POINTER_REACH_PX,
            alt=is_alt_or_eraser(event) != self._scan.settings.opposite,
            shift=Qt.KeyboardModifier.ShiftModifier in event.modifiers(),
        )

    def _tool_for(self, button: Qt.MouseButton) -> ScanTool:
        held = self._scan.held
        if held.pan or button is Qt.MouseButton.MiddleButton:
            return PanView(self._scan, self)
        if held.peek or button is Qt.MouseButton.RightButton:  # the model's version cannot be edited
            return TurnView(self._scan, self)
        return self._tool

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.shown and not self.gesture.is_active:
            tool = self._tool_for(event.button())
            self._press = self._pointer_of(event)
            self.gesture.begin(tool.drag(self._press))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if editor := self._scan.editor:
            editor.touch()
        pointer = self._pointer_of(event)
        shows_brush = self._tool.has_width and not self._scan.held.pan
        self.overlay.show_brush(pointer.at if shows_brush else None)
        self.gesture.move(pointer)
        self.overlay.show_reading(self._reading_at(pointer.at))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.gesture.release()
        press = self._press
        if (
            event.button() is Qt.MouseButton.RightButton
            and press
            and self._pointer_of(event).distance_to(press.at) < press.reach
        ):
            self.menu_requested.emit(event.globalPosition().toPoint())

    def leaveEvent(self, event: QEvent) -> None:
        self.overlay.show_brush(None)
        self.overlay.show_reading(None)

    def _reading_at(self, place: Array) -> Reading | None:
        """Returns the distance from the other scan under the pointer, while two are compared and the view is still."""
        distances = self._scan.distances
        vertex = self.vertex_at(place) if distances and self.is_settled and not self.gesture.is_active else None
        if distances is None or vertex is None:
            return None
        value_mm = distances.values_mm[vertex]
        return Reading(place, f"{value_mm:+z.2f} mm" if np.isfinite(value_mm) else "No counterpart")

    # pyqtgraph's own handlers would swallow the keys, which the window needs.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        QWidget.keyPressEvent(self, event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        QWidget.keyReleaseEvent(self, event)


def _vertex_colours(scan: OpenScan) -> Array:
    """Returns the RGB colour of each vertex: by distance, by what is inferred, plain, or by tooth."""
    editor = scan.editor
    vertex_count = len(scan.labels)
    if scan.distances and not scan.held.hide_overlays:
        return distance_colours(scan.distances.values_mm / scan.distances.span_mm)
    if scan.shows_inferred and editor and editor.source and editor.source.inferred is not None:
        return inferred_colours(editor.source.inferred)

    labelling = editor.predrawing if editor and scan.held.peek else scan.labelling
    if scan.held.hide_overlays or labelling is None or labelling.origin is None:
        return np.broadcast_to(rgb(PLASTER_COLOUR), (vertex_count, 3))

    labels = labelling.labels(vertex_count) if scan.held.peek else scan.labels
    colours = PALETTE.take(labels, axis=0)
    if scan.compared:
        differs = scan.compared.drawing.labels(vertex_count) != scan.labels
        faded = colours // FADE_DIVISOR + FADE_OFFSET
        colours = np.where(differs[:, None], rgb(DIFFERENCE_COLOUR), faded)
    return np.asarray(colours)
