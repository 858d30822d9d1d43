"""The tool that moves the atrophy line."""

import numpy as np

from meibodesk.gui.lids.open_lid import NEEDS_EYELID
from meibodesk.gui.lids.tools.tool import LidDrag, LidTool
from meibodesk.gui.workspaces.tool import Pointer, Preview, is_click
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.edits.gland_ends import atrophy_line, drag_atrophy_line
from meibodesk.lids.marks import LAYER_COLOURS
from meibodesk.workflows.cases.editing import Edit


class AtrophyLine(LidTool):
    """Drags the line at which the glands end and atrophy begins, showing the new atrophy as it goes."""

    hint = "Pull the line, or draw where it should run. Draw across the lid to mark a bare end. Shift+T derives it."
    own_layer = Layer.ATROPHY

    def hover(self, pointer: Pointer) -> Preview | None:
        upper_or_lower = self.lid.upper_or_lower
        if upper_or_lower is None:
            return None
        return Preview(line=atrophy_line(self.lid.annotation, upper_or_lower))

    def drag(self, press: Pointer) -> LidDrag:
        upper_or_lower = self.lid.upper_or_lower
        if upper_or_lower is None:
            self.lid.tell(NEEDS_EYELID)
            return None
        before = self.lid.annotation
        dragged = before
        stroke = np.array([press.at])
        while pointer := (yield _atrophy_preview(before, dragged)):
            stroke = np.vstack([stroke, pointer.at])
            if not is_click(stroke, press):
                dragged = drag_atrophy_line(before, stroke, upper_or_lower, self.lid.plate)
        return Edit("Move the atrophy line", dragged)


def _atrophy_preview(before: Annotation, dragged: Annotation) -> Preview:
    """Returns a preview that shows the dragged atrophy in place of the old."""
    old_id = next((shape.id for shape in before.shapes(Layer.ATROPHY)), None)
    return Preview(outline=dragged.outline(Layer.ATROPHY), replaces=old_id, colour=LAYER_COLOURS[Layer.ATROPHY])
