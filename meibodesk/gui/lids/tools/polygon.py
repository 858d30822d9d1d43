"""The tools that draw a polygon: as a new shape, or as the region in which a layer is traced."""

import numpy as np
import shapely

from meibodesk.arrays import Array
from meibodesk.gui.lids.assistant import AssistantRunner
from meibodesk.gui.lids.open_lid import OpenLid
from meibodesk.gui.lids.tools.tool import LidDrag, LidTool
from meibodesk.gui.workspaces.tool import Pointer, Preview, is_click, stroke_from
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Extent
from meibodesk.lids.edits.basic import add_shape, set_extent
from meibodesk.lids.edits.strokes import path_of
from meibodesk.lids.geometry.raster import Outline, as_outline
from meibodesk.lids.marks import LAYER_COLOURS
from meibodesk.workflows.cases.editing import Edit

MIN_CORNERS = 3
# A freehand outline is simplified to within this share of the pointer's reach, which is about a screen pixel.
FREEHAND_TOLERANCE_OF_REACH = 1 / 8


class DrawPolygon(LidTool):
    """Draws a shape on the current layer, by a click for each corner or in one freehand stroke."""

    hint = "Click the corners, then double-click, right-click or press Enter. Or draw round it in one stroke."
    uses_layer = True

    def __init__(self, lid: OpenLid, assistant: AssistantRunner) -> None:
        super().__init__(lid, assistant)
        self._corners: list[Array] = []

    def takes_right_button(self, press: Pointer) -> bool:
        return self.is_pending

    def drag(self, press: Pointer) -> LidDrag:
        if not self._corners:
            return (yield from self._begin(press))
        on_first_corner = len(self._corners) >= MIN_CORNERS and press.distance_to(self._corners[0]) < press.reach
        if press.double or press.alt or on_first_corner:
            return self.finish()
        # The new corner follows the pointer, and is placed where the button is released.
        corner = press
        while moved := (yield self.hover(corner)):
            corner = moved
        self._corners.append(corner.at)
        return None

    def _begin(self, press: Pointer) -> LidDrag:
        """Takes a click as the first corner, and a longer stroke as the whole outline."""
        stroke = yield from stroke_from(press, Preview(colour=LAYER_COLOURS[self.settings.layer], closed=True))
        if is_click(stroke, press):
            self._corners = [press.at]
            return None
        simplified = path_of(stroke).simplify(FREEHAND_TOLERANCE_OF_REACH * press.reach)
        self._corners = list(shapely.get_coordinates(simplified))
        return self.finish()

    def hover(self, pointer: Pointer) -> Preview | None:
        if not self._corners:
            return None
        line = np.array([*self._corners, pointer.at])
        return Preview(line=line, colour=LAYER_COLOURS[self.settings.layer], closed=True)

    @property
    def is_pending(self) -> bool:
        return bool(self._corners)

    def finish(self) -> Edit[Annotation] | None:
        corners = self._corners
        self._corners = []
        if len(corners) < MIN_CORNERS:
            return None
        return self.edit_for(as_outline(shapely.Polygon(corners)))

    def cancel(self) -> bool:
        was_pending = self.is_pending
        self._corners = []
        return was_pending

    def edit_for(self, outline: Outline) -> Edit[Annotation] | None:
        """Returns the edit that a finished polygon makes, or None if the user backs out."""
        layer = self.settings.layer
        note = ""
        if layer is Layer.UNREADABLE:
            reason = self.lid.ask_text("Why is this region unreadable?")
            if reason is None:
                return None
            note = reason
        return Edit(f"Draw {layer}", add_shape(self.lid.annotation, layer, outline, note))


class TracedRegion(DrawPolygon):
    """Draws the region in which the current layer is traced."""

    hint = "Draw round the part in which this layer is traced. Measurements and training ignore the rest."

    def edit_for(self, outline: Outline) -> Edit[Annotation] | None:
        layer = self.settings.layer
        if outline.is_empty or layer is Layer.UNREADABLE:
            return None
        return Edit("Set the traced region", set_extent(self.lid.annotation, layer, Extent.REGION, outline))
