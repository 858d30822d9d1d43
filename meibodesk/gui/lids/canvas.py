"""The canvas that shows the open lid with its outlines, and passes the pointer to the current tool."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QTransform

from meibodesk.gui.lids.assistant import AssistantRunner
from meibodesk.gui.lids.open_lid import OpenLid
from meibodesk.gui.lids.overlay import (
    RING_RADIUS_PX,
    paint_hover,
    paint_lid,
    paint_preview,
    paint_redrawing,
    paint_remark,
    paint_ring,
)
from meibodesk.gui.lids.tools.select import Select
from meibodesk.gui.lids.tools.tool import LidTool
from meibodesk.gui.widgets.display import Display
from meibodesk.gui.widgets.painting import paint_tag, pen
from meibodesk.gui.widgets.picture_view import PictureView
from meibodesk.gui.workspaces.gesture import Gesture
from meibodesk.gui.workspaces.tool import Pointer, Preview, is_alt_or_eraser
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Shape
from meibodesk.lids.framing import Framing

# How near the pointer must come to a shape or a vertex to pick it, on the screen.
POINTER_REACH_PX = 7


class LidCanvas(PictureView):
    """The open lid's picture and outlines.

    `redraw` paints the outlines again. `update` is quicker, and paints only what moves with the pointer.
    """

    menu_requested = Signal(QPoint)  # the right button was pressed at this place on the screen, and no tool took it
    overlay_moves_with_picture = True

    def __init__(self, lid: OpenLid, assistant: AssistantRunner) -> None:
        super().__init__()
        self._lid = lid
        self._assistant = assistant
        self._tool: LidTool = Select(lid, assistant)
        self._gesture = Gesture(lid, self._set_preview)
        self._preview: Preview | None = None
        self._pointer_on_widget: QPointF | None = None  # None while it is off the canvas
        self._display = Display()
        self._framing: Framing | None = None  # of the image that is shown
        self._had_eyelid = False
        self._circled: tuple[float, ...] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        lid.desk.case_opened.connect(self._show_case)
        lid.desk.edited.connect(self._show_edit)
        lid.appearance_changed.connect(self._show_appearance)
        lid.pointing.selection_changed.connect(self.redraw)
        lid.pointing.hovered_changed.connect(self.update)
        assistant.changed.connect(self.update)
        lid.redrawer.changed.connect(self.update)

    def set_tool(self, tool: LidTool) -> None:
        self.cancel_gesture()
        self._tool = tool
        self._show_appearance()

    def set_view(self, view: QTransform) -> None:
        super().set_view(view)
        self._look_under_pointer()

    def set_display(self, display: Display) -> None:
        """Shows the picture with this brightness and contrast."""
        self._display = display
        editor = self._lid.editor
        if editor is None:
            self.set_image(None)
            return
        self._framing = editor.case.framing
        box = self._framing.box
        self.set_image(display.image(box.of(editor.pixels)), (box.left, box.top), self._framing.quarter_turns)

    def fit_eyelid(self) -> None:
        """Zooms to the eyelid, or to the whole picture if none is drawn."""
        self.fit(self._lid.annotation.eyelid.bounds)

    def circle(self, spot: tuple[float, ...] | None) -> None:
        """Brings a spot into view and rings it, until the next edit. None takes the ring away."""
        self._circled = spot
        if spot:
            x, y = spot
            margin = 2 * RING_RADIUS_PX / self.zoom
            self.reveal((x - margin, y - margin, x + margin, y + margin))
        self.update()

    def cancel_gesture(self) -> bool:
        """Abandons a drag or a gesture of several clicks, and returns whether there was one."""
        was_dragging = self._gesture.cancel()
        self._set_preview(None)
        was_pending = self._tool.cancel()
        return was_dragging or was_pending

    def finish_gesture(self) -> bool:
        """Completes a gesture of several clicks. Returns whether that or a drag was under way."""
        self._set_preview(None)
        was_pending = self._tool.is_pending
        if edit := self._tool.finish():
            self._lid.apply(edit)
        return was_pending or self._gesture.is_active

    def _show_case(self) -> None:
        self.cancel_gesture()
        self.message = self._lid.desk.open_error
        self.set_display(self._display)
        self.fit_eyelid()
        self._had_eyelid = bool(self._lid.annotation.eyelid)

    def _show_edit(self) -> None:
        """Paints the lid as it stands. If its pre-drawing has just arrived, this also zooms to the eyelid."""
        self._circled = None
        editor = self._lid.editor
        if editor and editor.case.framing != self._framing:  # it has been turned, or cut from its page
            self._show_case()
        has_eyelid = bool(self._lid.annotation.eyelid)
        eyelid_is_new = has_eyelid and not self._had_eyelid
        if editor and eyelid_is_new and self.is_fitted and not editor.to_undo:
            self.fit_eyelid()
        self._had_eyelid = has_eyelid
        if self._gesture.cancel():  # the drag began on outlines that are gone
            self._tool.cancel()
        self._look_under_pointer()
        self.redraw()

    def _show_appearance(self) -> None:
        self.setCursor(Qt.CursorShape.OpenHandCursor if self._lid.held.pan else self._tool.cursor)
        self._look_under_pointer()
        self.redraw()

    @property
    def _replaced_shape_id(self) -> str | None:
        """The shape that is left out of the outlines, as the preview stands in for it."""
        return self._preview.replaces if self._preview else None

    def _set_preview(self, preview: Preview | None) -> None:
        replaced_before = self._replaced_shape_id
        self._preview = preview
        if self._replaced_shape_id != replaced_before:
            self.redraw()
        self.update()

    def _pointer_at(self, on_widget: QPointF) -> Pointer:
        """Returns the pointer at a place on the widget, in the picture's pixels and kept inside the picture."""
        editor = self._lid.editor
        assert editor is not None
        box = editor.case.framing.box
        at = np.clip(self.to_picture(on_widget), box[:2], box[2:])
        return Pointer(at, reach=POINTER_REACH_PX / self.zoom)

    def _pointer_of(self, event: QMouseEvent) -> Pointer:
        """Returns the pointer of an event, with its keys. The right button counts as Alt."""
        return replace(
            self._pointer_at(event.position()),
            alt=is_alt_or_eraser(event) or Qt.MouseButton.RightButton in event.buttons(),
            shift=Qt.KeyboardModifier.ShiftModifier in event.modifiers(),
            double=event.type() is QEvent.Type.MouseButtonDblClick,
        )

    @property
    def _pointer(self) -> Pointer | None:
        """Where the pointer is in the picture as that is shown now. None while it is off the canvas."""
        if self._pointer_on_widget is None or self._lid.editor is None:
            return None
        return self._pointer_at(self._pointer_on_widget)

    def _look_under_pointer(self) -> None:
        """Notes the shape under the pointer, on which keys act. An edit or a new view changes it too."""
        if self._gesture.is_active or self.is_panning:
            return
        if pointer := self._pointer:
            shape = self._lid.shape_at(pointer, Layer.GLANDS) or self._lid.shape_at(pointer, Layer.UNREADABLE)
            self._lid.pointing.hover(shape.id if shape else None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._gesture.is_active or not self._lid.editor:
            return
        press = self._pointer_of(event)
        layer = self._tool.layer
        if self._lid.held.pan or event.button() is Qt.MouseButton.MiddleButton:
            super().mousePressEvent(event)  # begins to pan
        elif self._lid.held.peek:
            self._lid.tell("This is the model's version, which cannot be changed.")
        elif event.button() is Qt.MouseButton.RightButton and not self._tool.takes_right_button(press):
            self._select_for_menu(press)
            self.menu_requested.emit(event.globalPosition().toPoint())
        elif layer and layer not in self._lid.settings.visible_layers:
            self._lid.tell(f"This tool works on a hidden layer: {layer}. Show it first.")
        else:
            self._gesture.begin(self._tool.drag(press))

    def _select_for_menu(self, press: Pointer) -> None:
        """Selects the gland that is right-clicked, or else the chosen layer's shape, unless it is selected already."""
        shape = self._lid.shape_at(press, Layer.GLANDS) or self._lid.shape_at(press, self._lid.settings.layer)
        pointing = self._lid.pointing
        if shape and shape.id not in pointing.selection:
            pointing.select([shape.id])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Pans, drags or hovers."""
        editor = self._lid.editor
        if editor is None:
            return
        editor.touch()
        self._pointer_on_widget = event.position()
        if self.is_panning:
            super().mouseMoveEvent(event)
        elif self._gesture.is_active:
            self._gesture.move(self._pointer_of(event))
        else:
            self._look_under_pointer()
            self._set_preview(self._tool.hover(self._pointer_of(event)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        # This comes first, as the pointer may leave the canvas for a dialog that the release opens.
        self._pointer_on_widget = event.position()
        self._gesture.release()
        self._look_under_pointer()
        if self._lid.editor:
            self._set_preview(self._tool.hover(self._pointer_of(event)))

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer_on_widget = None
        self._lid.pointing.hover(None)
        self.update()

    def paint_still(self, painter: QPainter) -> None:
        paint_lid(painter, self._lid, leave_out=self._replaced_shape_id, with_handles=self._tool.shows_handles)

    def _shape_to_highlight(self) -> Shape | None:
        """Returns the shape that a click would pick or, with the pointer off the canvas, that of the row under it."""
        pointer = self._pointer
        if pointer is None:
            return next(
                (gland for gland in self._lid.annotation.glands if gland.id == self._lid.pointing.hovered), None
            )
        if self._tool.picks_shapes:
            return self._lid.shape_at(pointer, self._lid.settings.layer)
        return None

    def paint_moving(self, painter: QPainter) -> None:
        """Paints the remark, and what follows the pointer: the hovered shape, clicks, the preview and the brush."""
        paint_remark(painter, self._lid)
        held = self._lid.held
        if held.hide_overlays or held.peek:
            return
        if not self._gesture.is_active:
            paint_hover(painter, self._lid, self._shape_to_highlight())
        if self._circled:
            paint_ring(painter, QPointF(*self._circled))
        for point in self._assistant.unanswered_points:
            paint_tag(painter, "…", self.view.map(QPointF(*point)), centred=True)
        paint_redrawing(painter, self._lid.redrawer, middle=QRectF(self.rect()).center())
        if self._preview:
            paint_preview(painter, self._preview, with_handles=self._tool.shows_handles)
        if self._tool.has_width and not held.pan and (pointer := self._pointer):
            radius = self._lid.settings.brush.width / 2
            painter.setPen(pen("white"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(QPointF(*pointer.at), radius, radius)
