"""A picture to draw on: a sketch itself, or the outline of the cast in a photo."""

from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from meibodesk.arrays import Array, Mask
from meibodesk.gui.widgets.display import colour_image
from meibodesk.gui.widgets.picture_view import PictureView
from meibodesk.jaws.views import rgb

OUTLINE_COLOUR = "#ffc233"
# Widths on the screen. The pen draws a sketch's lines, and the brush erases them or changes a photo's outline.
PEN_WIDTH_PX = 2.5
BRUSH_WIDTH_PX = 24
# In the picture's own pixels.
MIN_STROKE_WIDTH_PX = 2
MAX_UNDO_STEPS = 51
# The band round an outline is made with a square of this side, plus a pixel for every so many rows of the picture.
BAND_KERNEL_PX = 3
ROWS_PER_EXTRA_KERNEL_PX = 300
# The paper's tone is the median of every eighth row and column. On darker paper than this, the ink is white.
PAPER_SAMPLE_STRIDE = 8
MAX_DARK_PAPER_TONE = 0.4


class _UndoState(NamedTuple):
    """The pad before a stroke. A stroke makes new arrays, so these need not be copies."""

    tones: Array
    outline: Mask | None


class Pad(PictureView):
    """A picture that strokes change: the `tones` of a sketch, or the `outline` of the cast in a photo.

    Tones run from 0 for black to 1 for white. Alt or the right button swaps drawing and erasing.
    """

    stroked = Signal()  # a stroke has ended, or has been undone

    def __init__(self) -> None:
        super().__init__()
        self.tones: Array | None = None
        self.colours: Array | None = None  # 8-bit RGB, for a photo that has them
        self.outline: Mask | None = None
        self.is_sketch = False
        self._is_erasing = False
        self._undo_states: list[_UndoState] = []
        self._stroke_end: Array | None = None  # where the stroke has come to, or None if none is under way
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    @property
    def is_edited(self) -> bool:
        return bool(self._undo_states)

    def start_with(self, tones: Array, is_sketch: bool, colours: Array | None = None) -> None:
        """Shows a new picture. A photo cannot be drawn on until it has been given an outline."""
        self.tones = tones
        self.colours = colours
        self.outline = None
        self.is_sketch = is_sketch
        self._undo_states = []
        self._show_picture()
        self.fit()

    def show_outline(self, outline: Mask) -> None:
        self.outline = outline
        self._show_picture()

    def set_erasing(self, erasing: bool) -> None:
        self._is_erasing = erasing

    def undo(self) -> None:
        if self._undo_states and self._stroke_end is None:
            self.tones, self.outline = self._undo_states.pop()
            self._show_picture()
            self.stroked.emit()

    def _show_picture(self) -> None:
        """Shows the tones. An outline gets a yellow band round it, and everything beyond that is dimmed."""
        assert self.tones is not None
        if self.colours is None:
            picture = cv2.cvtColor((255 * self.tones).astype(np.uint8), cv2.COLOR_GRAY2RGB)
        else:
            picture = self.colours.copy()
        if self.outline is not None:
            side = BAND_KERNEL_PX + len(picture) // ROWS_PER_EXTRA_KERNEL_PX
            widened = cv2.dilate(self.outline.astype(np.uint8), np.ones((side, side))) > 0
            picture[~widened] = picture[~widened] // 2
            picture[widened & ~self.outline] = rgb(OUTLINE_COLOUR)
        self.set_image(colour_image(picture))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.MiddleButton:
            super().mousePressEvent(event)  # begins to pan
        elif self.tones is not None and (self.is_sketch or self.outline is not None):
            self._undo_states.append(_UndoState(self.tones, self.outline))
            del self._undo_states[:-MAX_UNDO_STEPS]
            self._stroke_end = self.to_picture(event.position())
            self.mouseMoveEvent(event)  # A click with no drag leaves a dot.

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Extends the stroke to the pointer, or pans."""
        if self._stroke_end is None:
            super().mouseMoveEvent(event)
            return
        alt_is_down = Qt.KeyboardModifier.AltModifier in event.modifiers()
        is_swapped = alt_is_down or Qt.MouseButton.RightButton in event.buttons()
        point = self.to_picture(event.position())
        self._draw_segment(self._stroke_end, point, erase=self._is_erasing != is_swapped)
        self._stroke_end = point
        self._show_picture()

    def _draw_segment(self, start: Array, end: Array, erase: bool) -> None:
        """Draws or erases a straight line between two points of the picture."""
        assert self.tones is not None
        screen_width_px = PEN_WIDTH_PX if self.is_sketch and not erase else BRUSH_WIDTH_PX
        width_px = max(round(screen_width_px / self.zoom), MIN_STROKE_WIDTH_PX)
        under_line = np.zeros(self.tones.shape, np.uint8)
        cv2.line(under_line, start.astype(int).tolist(), end.astype(int).tolist(), (1,), width_px)
        if self.outline is not None:
            self.outline = np.where(under_line, not erase, self.outline)
            return
        paper = np.median(self.tones[::PAPER_SAMPLE_STRIDE, ::PAPER_SAMPLE_STRIDE])
        ink = np.float32(1 if paper < MAX_DARK_PAPER_TONE else 0)
        self.tones = np.where(under_line, paper if erase else ink, self.tones)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._stroke_end is not None:
            self._stroke_end = None
            self.stroked.emit()
