"""The brush, which paints and erases."""

import shapely

from meibodesk.gui.lids.tools.tool import REMOVAL_COLOUR, LidDrag, LidTool
from meibodesk.gui.workspaces.tool import Pointer, Preview, stroke_from
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Shape
from meibodesk.lids.edits.strokes import erase, paint
from meibodesk.lids.marks import LAYER_COLOURS
from meibodesk.workflows.cases.editing import Edit

NOTHING_ERASED = "Nothing was erased. While outlines are selected, only those are: Esc selects nothing."


class Paint(LidTool):
    """Paints on the current layer, or with the right button erases from it."""

    hint = "Start on an outline to add to it, or elsewhere for a new one. The right button erases; [ and ] resize."
    has_width = True
    uses_layer = True

    def takes_right_button(self, press: Pointer) -> bool:
        return True

    def drag(self, press: Pointer) -> LidDrag:
        settings = self.settings
        colour = REMOVAL_COLOUR if press.alt else LAYER_COLOURS[settings.layer]
        stroke = yield from stroke_from(press, Preview(width=settings.brush.width, colour=colour))
        if press.alt:
            erased = erase(self.lid.annotation, stroke, settings.brush, self._erasable_ids())
            return Edit("Erase", erased, if_unchanged=NOTHING_ERASED)
        target = self._shape_to_extend(press)
        return Edit("Brush", paint(self.lid.annotation, stroke, settings.brush, settings.layer, target))

    def _erasable_ids(self) -> list[str]:
        """Returns the selected shapes of the current layer, or all of its shapes if none of them is selected."""
        ids = [shape.id for shape in self.lid.shapes_on_layer()]
        selected_ids = [shape_id for shape_id in ids if shape_id in self.lid.pointing.selection]
        return selected_ids or ids

    def _shape_to_extend(self, press: Pointer) -> Shape | None:
        """Returns the nearest shape under the brush, preferring a selected one. None starts a new shape."""
        shapes = self.lid.annotation.shapes(self.settings.layer)
        if self.settings.layer is Layer.EYELID:  # there is only ever one
            return shapes[0] if shapes else None
        point = shapely.Point(press.at)
        touched = [shape for shape in shapes if shape.outline.distance(point) <= self.settings.brush.width / 2]
        selected = [shape for shape in touched if shape.id in self.lid.pointing.selection]
        return min(selected or touched, key=lambda shape: shape.outline.distance(point), default=None)
