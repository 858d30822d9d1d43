"""The preview of a picture under a mask, as that is about to be read."""

from PySide6.QtGui import QPainter

from meibodesk.formats.masks.levels import Levels
from meibodesk.formats.masks.readings import MASK_ROLES, Reading
from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.gui.importing.roles import ROLE_STYLES
from meibodesk.gui.widgets.painting import paint_marks
from meibodesk.gui.widgets.picture_view import PictureView
from meibodesk.lids.geometry.raster import trace
from meibodesk.lids.marks import Mark

# Every role is filled, even the eyelid, as an edge alone would not show which side of it is meant.
MASK_FILL = 0.35


class MaskPreview(PictureView):
    """Paints what a mask marks in the colours of the roles."""

    def __init__(self) -> None:
        super().__init__()
        self._marks: list[Mark] = []

    def show_mask(self, levels: Levels, reading: Reading) -> None:
        self._marks = []
        for role in MASK_ROLES.values():
            marked = reading.levels_with(levels, role)
            if marked and role is not OutlineRole.SKIP:
                self._marks.append(Mark(trace(levels.where(marked)), ROLE_STYLES[role].colour, MASK_FILL))
        self.redraw()

    def paint_still(self, painter: QPainter) -> None:
        paint_marks(painter, self._marks)
