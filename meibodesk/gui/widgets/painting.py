"""Paints outlines over a picture. The painter's coordinates are the picture's, and lines keep their width on screen."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

import shapely
from PySide6.QtCore import QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPainterPath, QPen, QPolygonF, QTransform
from shapely import LineString

from meibodesk.arrays import Array
from meibodesk.gui.widgets.theme import translucent
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Extent
from meibodesk.lids.geometry.raster import Outline, Size, rings
from meibodesk.lids.geometry.regions import traced_region
from meibodesk.lids.marks import Mark, marks_of

BOLD_LINE_WIDTH = 1.6
MAX_LINE_REACH = QMarginsF(5, 5, 5, 5)  # beyond its path, on screen
MAX_HANDLES_PER_RING = 4000
# The usual background of a tag, and its opacity out of 255.
TAG_COLOUR = "#202328"
TAG_OPACITY = 225


@dataclass(frozen=True)
class OutlineStyle:
    """How strongly shapes are painted. Both are multiples of the usual: a `fill` of 0 leaves the outlines alone."""

    fill: float = 1
    line_width: float = 1


USUAL_STYLE = OutlineStyle()


def polygon_of(points: Array) -> QPolygonF:
    """Converts points, shaped (count, 2) as x and y, for Qt."""
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


@lru_cache(maxsize=512)
def _path_of(outline: Outline) -> QPainterPath:
    """Converts an outline for Qt. Paths are cached, as an edit repaints many outlines and changes few."""
    path = QPainterPath()
    for ring in rings(outline):
        path.addPolygon(polygon_of(ring))
        path.closeSubpath()
    return path


def pen(colour: str | QColor, width: float = 1, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """Returns a pen whose `width` is in pixels of the screen, whatever the zoom."""
    line = QPen(QColor(colour), width, style, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.BevelJoin)
    line.setCosmetic(True)
    return line


def paint_outline(painter: QPainter, outline: Outline, line: QPen, fill: QColor | QBrush | None = None) -> None:
    path = _path_of(outline)
    if painter.hasClipping() and _is_clipped_away(painter, path):  # Qt would work out all its pixels even so
        return
    painter.setPen(line)
    painter.setBrush(Qt.BrushStyle.NoBrush if fill is None else fill)
    painter.drawPath(path)


def _is_clipped_away(painter: QPainter, path: QPainterPath) -> bool:
    to_screen = painter.transform()
    reach = to_screen.mapRect(path.controlPointRect()).marginsAdded(MAX_LINE_REACH)
    return not reach.intersects(to_screen.mapRect(painter.clipBoundingRect()))


def paint_marks(painter: QPainter, marks: Iterable[Mark], style: OutlineStyle = USUAL_STYLE) -> None:
    """Paints marks, with the later ones on top."""
    for mark in marks:
        width = BOLD_LINE_WIDTH if mark.bold else 1
        dashes = Qt.PenStyle.DashLine if mark.dashed else Qt.PenStyle.SolidLine
        line = pen(mark.colour, width * style.line_width, dashes)
        if isinstance(mark.geometry, LineString):
            painter.setPen(line)
            painter.drawPolyline(polygon_of(shapely.get_coordinates(mark.geometry)))
        else:
            edge = line if mark.edged else QPen(Qt.PenStyle.NoPen)
            opacity = min(1, mark.fill * style.fill)
            fill = translucent(mark.colour, round(255 * opacity)) if opacity else None
            paint_outline(painter, mark.geometry, edge, fill)


def paint_annotation(
    painter: QPainter,
    annotation: Annotation,
    layers: Collection[Layer] = tuple(Layer),
    leave_out: str | None = None,
    style: OutlineStyle = USUAL_STYLE,
) -> None:
    """Paints the shapes of some layers in their usual colours, except the shape whose id is `leave_out`."""
    marks = marks_of(annotation)
    shown = [marks[shape.id] for layer, shape in annotation.every_shape() if layer in layers and shape.id != leave_out]
    paint_marks(painter, shown, style)


def paint_extent(painter: QPainter, annotation: Annotation, layer: Layer, size: Size) -> None:
    """Outlines the region in which a layer was traced, unless that is the whole lid."""
    if layer in annotation.layers and annotation.layers[layer].extent is not Extent.WHOLE:
        paint_outline(painter, traced_region(annotation, layer, size), pen("white", 1, Qt.PenStyle.DashDotLine))


def paint_handles(painter: QPainter, outline: Outline) -> None:
    """Paints a white square with a black edge on each vertex of an outline."""
    vertices = []
    for ring in rings(outline):
        vertices += polygon_of(ring[:MAX_HANDLES_PER_RING]).toList()
    for colour, width in (("black", 7), ("white", 5)):
        square = pen(colour, width)
        square.setCapStyle(Qt.PenCapStyle.SquareCap)
        painter.setPen(square)
        painter.drawPoints(QPolygonF(vertices))


def paint_tag(
    painter: QPainter,
    text: str,
    at: QPointF,
    colour: str = TAG_COLOUR,
    centred: bool = False,
    padding: int = 4,
    text_colour: str = "white",
) -> None:
    """Paints a few words on a rounded box of this colour.

    `at` is a position on the widget, not in the picture. It is the box's top left corner, or its centre if `centred`.
    """
    box = QRectF(painter.fontMetrics().boundingRect(text)).adjusted(-2 * padding, -padding, 2 * padding, padding)
    if centred:
        box.moveCenter(at)
    else:
        box.moveTopLeft(at)
    painter.save()
    painter.setTransform(QTransform())
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(translucent(colour, TAG_OPACITY))
    painter.drawRoundedRect(box, 5, 5)
    painter.setPen(QColor(text_colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()
