"""Two versions of a lid, painted for comparing."""

import shapely
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from meibodesk.differences import Difference, Side
from meibodesk.gui.review.settling.panes import SIDE_COLOURS, Bounds, Comparison, Panes
from meibodesk.gui.widgets.display import Display
from meibodesk.gui.widgets.painting import paint_annotation, paint_outline, pen
from meibodesk.gui.widgets.theme import translucent
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.geometry.raster import Outline
from meibodesk.workflows.lids.editing import LidEditor

# Opacities, out of 255.
AGREED_ALPHA = 110
CURRENT_FILL_ALPHA = 60
# In pixels of the screen.
DIFFERING_LINE_WIDTH = 1.5
CURRENT_LINE_WIDTH = 2.5


class LidPanes(Panes[Annotation]):
    """Paints in grey what both versions have, and in each one's colour what differs."""

    def __init__(self, editor: LidEditor) -> None:
        super().__init__()
        framing = editor.case.framing
        image = Display().image(framing.box.of(editor.pixels))
        for pane in self.panes:
            pane.set_image(image, (framing.box.left, framing.box.top), framing.quarter_turns)

    def whole_bounds(self, comparison: Comparison[Annotation]) -> Bounds | None:
        return _bounds([shape.outline for version in comparison.versions for _, shape in version.every_shape()])

    def bounds_of(self, comparison: Comparison[Annotation], difference: Difference) -> Bounds | None:
        return _bounds(_outlines_of(comparison, difference))

    def difference_at(self, comparison: Comparison[Annotation], x: float, y: float) -> Difference | None:
        """Returns the difference of the gland that either version has here. Whole layers are not taken by a click."""
        for difference in comparison.differences:
            is_here = any(shapely.contains_xy(outline, x, y) for outline in _outlines_of(comparison, difference))
            if is_here and difference.layer is Layer.GLANDS:
                return difference
        return None

    def paint_side(self, painter: QPainter, comparison: Comparison[Annotation], side: Side) -> None:
        differing_ids = {shape_id for difference in comparison.differences for shape_id in difference.parts[side]}
        current_ids = comparison.current.parts[side] if comparison.current else frozenset()
        for layer, shape in comparison.versions[side].every_shape():
            dashes = Qt.PenStyle.DashLine if shape.ghost else Qt.PenStyle.SolidLine
            if shape.id in current_ids:
                fill = None if layer is Layer.EYELID else translucent(SIDE_COLOURS[side], CURRENT_FILL_ALPHA)
                paint_outline(painter, shape.outline, pen(SIDE_COLOURS[side], CURRENT_LINE_WIDTH, dashes), fill)
            elif shape.id in differing_ids:
                paint_outline(painter, shape.outline, pen(SIDE_COLOURS[side], DIFFERING_LINE_WIDTH, dashes))
            elif layer is not Layer.ATROPHY:  # the rule's atrophy would only hide the glands' ends
                paint_outline(painter, shape.outline, pen(translucent("white", AGREED_ALPHA), 1, dashes))

    def paint_overlaid(self, painter: QPainter, comparison: Comparison[Annotation]) -> None:
        for side in Side:
            self.paint_side(painter, comparison, side)

    def paint_result(self, painter: QPainter, comparison: Comparison[Annotation]) -> None:
        paint_annotation(painter, comparison.result)


def _outlines_of(comparison: Comparison[Annotation], difference: Difference) -> list[Outline]:
    found = [comparison.versions[side].find(map(str, difference.parts[side])) for side in Side]
    return [shape.outline for shapes in found for _, shape in shapes]


def _bounds(outlines: list[Outline]) -> Bounds | None:
    if not outlines:
        return None
    left, top, right, bottom = shapely.total_bounds(outlines).tolist()
    return left, top, right, bottom
