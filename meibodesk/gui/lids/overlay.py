"""Painting over the open lid's picture. The painter's coordinates are the picture's pixels."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from meibodesk.gui.lids.correcting.redrawer import Redrawer
from meibodesk.gui.lids.open_lid import OpenLid
from meibodesk.gui.widgets.painting import (
    paint_annotation,
    paint_extent,
    paint_handles,
    paint_marks,
    paint_outline,
    paint_tag,
    pen,
    polygon_of,
)
from meibodesk.gui.widgets.theme import translucent
from meibodesk.gui.workspaces.markers import ALERT_COLOUR, DIFFERENCE_COLOUR, REMARK_POSITION, open_pins, paint_pin
from meibodesk.gui.workspaces.open_case import ComparedVersion
from meibodesk.gui.workspaces.tool import Preview
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Shape
from meibodesk.lids.geometry.raster import Outline
from meibodesk.lids.measuring.extras import Extra, extra_marks

# With more shapes selected than this, their vertices are not shown.
MAX_SHAPES_WITH_HANDLES = 3
RING_RADIUS_PX = 30
NUMBER_PADDING_PX = 1
# Opacities, out of 255.
SELECTION_FILL_ALPHA = 30
PREVIEW_FILL_ALPHA = 45
BRUSH_STROKE_ALPHA = 110
# A line of one point would not be drawn, so its end is repeated this far away.
DOT_LENGTH_PX = 1e-3


def paint_lid(painter: QPainter, lid: OpenLid, leave_out: str | None, with_handles: bool) -> None:
    """Paints the outlines, the selection and the comments. `leave_out` is the id of a shape to omit."""
    editor = lid.editor
    if editor is None or lid.held.hide_overlays:
        return
    if lid.held.peek:
        if editor.predrawing:
            paint_annotation(painter, editor.predrawing, lid.settings.visible_layers, style=lid.settings.style)
        return

    annotation = editor.annotation
    if lid.settings.shows_left_out:
        paint_marks(painter, list(extra_marks(Extra.LEFT_OUT, annotation)))
    paint_annotation(painter, annotation, lid.settings.visible_layers, leave_out, lid.settings.style)
    if Layer.GLANDS in lid.settings.visible_layers:
        _paint_captions(painter, annotation.glands, lid.settings.shows_numbers)
    paint_extent(painter, annotation, lid.settings.layer, editor.case.size)
    _paint_selection(painter, lid, leave_out, with_handles=with_handles and editor.person.may_edit)
    if lid.compared:
        _paint_differences(painter, annotation, lid.compared, lid.settings.visible_layers)
    for pin in open_pins(editor.comments):
        paint_pin(painter, pin, painter.transform().map(QPointF(*pin.spot)))


def _paint_captions(painter: QPainter, glands: Iterable[Shape], with_numbers: bool) -> None:
    """Paints on each gland the lab's marks that it has and, if wanted, its number."""
    for gland in glands:
        words = [str(gland.number)] if with_numbers else []
        words += sorted(gland.marks)
        if words:
            inside = gland.outline.representative_point()
            on_screen = painter.transform().map(QPointF(inside.x, inside.y))
            paint_tag(painter, " ".join(words), on_screen, centred=True, padding=NUMBER_PADDING_PX)


def paint_remark(painter: QPainter, lid: OpenLid) -> None:
    """Says in the corner which version is shown, or why the lid is ungradable."""
    editor = lid.editor
    if editor is None or lid.held.hide_overlays:
        return
    if lid.held.peek:
        paint_tag(
            painter, "The model's version" if editor.predrawing else "No model's version to show", REMARK_POSITION
        )
    elif lid.compared:
        paint_tag(painter, f"Pink dots: {lid.compared.name}.  White: this version, where it differs.", REMARK_POSITION)
    elif editor.annotation.ungradable:
        paint_tag(painter, f"Ungradable: {editor.annotation.ungradable}", REMARK_POSITION, ALERT_COLOUR)


def _paint_selection(painter: QPainter, lid: OpenLid, leave_out: str | None, with_handles: bool) -> None:
    selected = [shape for shape in lid.selected_shapes() if shape.id != leave_out]
    for shape in selected:
        fill = translucent("white", SELECTION_FILL_ALPHA) if lid.settings.style.fill else None
        paint_outline(painter, shape.outline, pen("white", 1.5 * lid.settings.style.line_width), fill)
        if with_handles and len(selected) <= MAX_SHAPES_WITH_HANDLES:
            paint_handles(painter, shape.outline)


class _Appearance(NamedTuple):
    """What must be equal for a shape to count as the same in two versions."""

    outline: Outline
    ghost: bool | None


def _layers_by_appearance(annotation: Annotation) -> dict[_Appearance, Layer]:
    return {_Appearance(shape.outline, shape.ghost): layer for layer, shape in annotation.every_shape()}


def _paint_differences(
    painter: QPainter, annotation: Annotation, compared: ComparedVersion[Annotation], layers: frozenset[Layer]
) -> None:
    """Outlines the shapes that only the compared version has, and then those that only this version has."""
    in_current = _layers_by_appearance(annotation)
    in_compared = _layers_by_appearance(compared.drawing)
    for shape, layer in in_compared.items():
        if shape not in in_current and layer in layers:
            paint_outline(painter, shape.outline, pen(DIFFERENCE_COLOUR, 1.6, Qt.PenStyle.DotLine))
    for shape, layer in in_current.items():
        if shape not in in_compared and layer in layers:
            paint_outline(painter, shape.outline, pen("white", 1.6))


def paint_hover(painter: QPainter, lid: OpenLid, highlighted: Shape | None) -> None:
    """Outlines one shape in white, and shows the note of the shape under the pointer."""
    if highlighted:
        paint_outline(painter, highlighted.outline, pen("white", 1.5))
    for _, shape in lid.annotation.every_shape():
        if shape.note and shape.id == lid.pointing.hovered:
            centre = QPointF(*shape.outline.centroid.coords[0])
            paint_tag(painter, shape.note, painter.transform().map(centre), centred=True)


def paint_ring(painter: QPainter, spot: QPointF) -> None:
    """Rings a spot, at the same size on screen whatever the zoom."""
    centre = painter.transform().map(spot)
    painter.save()
    painter.resetTransform()
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for colour, width in (("white", 5), (ALERT_COLOUR, 3)):
        painter.setPen(pen(colour, width))
        painter.drawEllipse(centre, RING_RADIUS_PX, RING_RADIUS_PX)
    painter.restore()


def paint_redrawing(painter: QPainter, redrawer: Redrawer, middle: QPointF) -> None:
    """Paints the lasso that the model is drawing in, and says at the widget's `middle` that it is at work."""
    if lasso := redrawer.lasso:
        paint_outline(painter, lasso, pen("white", 1.5, Qt.PenStyle.DashLine))
    if redrawer.activity:
        paint_tag(painter, f"{redrawer.activity}…", middle, centred=True)


def paint_preview(painter: QPainter, preview: Preview, with_handles: bool) -> None:
    """Paints what a tool shows of its gesture: an outline, a line, or both."""
    if preview.outline is not None:
        fill = translucent(preview.colour, PREVIEW_FILL_ALPHA)
        paint_outline(painter, preview.outline, pen(preview.colour, 1.5), fill)
        if with_handles:
            paint_handles(painter, preview.outline)
    if preview.line is not None:
        line = polygon_of(np.vstack([preview.line, preview.line[-1] + DOT_LENGTH_PX]))
        if preview.width:
            _paint_brush_stroke(painter, line, preview)
        else:
            _paint_thin_line(painter, line, preview)


def _paint_brush_stroke(painter: QPainter, line: QPolygonF, preview: Preview) -> None:
    colour = translucent(preview.colour, BRUSH_STROKE_ALPHA)
    round_pen = QPen(colour, preview.width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(round_pen)
    painter.drawPolyline(line)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def _paint_thin_line(painter: QPainter, line: QPolygonF, preview: Preview) -> None:
    painter.setPen(pen(preview.colour, 1.5))
    painter.drawPolyline(line)
    if preview.closed:
        painter.setPen(pen(preview.colour, 1, Qt.PenStyle.DotLine))
        painter.drawLine(line.last(), line.first())
