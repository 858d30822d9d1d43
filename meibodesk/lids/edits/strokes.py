"""Edits made with one stroke of the pointer: lasso, knife, join, reshape, brush and eraser.

A stroke is an (N, 2) array of the pointer's x and y, in the picture's pixels. A click is a stroke of one point.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from shapely import LineString, Point, Polygon
from shapely.geometry.base import BaseGeometry
from shapely.ops import nearest_points, substring

from meibodesk.arrays import Array, unit
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Shape
from meibodesk.lids.edits.basic import add_shape, delete_shapes, mark_glands, set_outline, split_gland, without_slivers
from meibodesk.lids.geometry.centreline import strip_width
from meibodesk.lids.geometry.raster import Outline, as_outline, largest_polygon, polygons

# A stroke is simplified to within this distance.
POINTER_JITTER_PX = 0.35
# A line needs two different points, so a click becomes a line of about this length.
CLICK_LENGTH_PX = 1e-3
# A bridge is widened by this much, so that it overlaps both pieces whatever the rounding.
BRIDGE_OVERLAP_PX = 0.01
# Areas that are nearer than this touch.
TOUCHING_DISTANCE_PX = 1e-6
# A stroke reshapes an outline only if its first and last crossing are further apart than this.
MIN_RESHAPING_LENGTH_PX = 1
# A brush's footprint is simplified to within the brush's width over this.
FOOTPRINT_TOLERANCES_PER_WIDTH = 60


@dataclass(frozen=True)
class Brush:
    """A round brush, `width` pixels across, and the limits on where it paints."""

    width: float = 16
    keep_off_neighbours: bool = True
    keep_inside_eyelid: bool = True


class _Reshaping(NamedTuple):
    """A `part` of a shape that a stroke crosses, and the `new_edge`: the stroke from its first crossing to its last."""

    shape: Shape
    part: Polygon
    new_edge: Array
    length: float


def path_of(stroke: Array) -> LineString:
    """Returns a stroke as a line, without the pointer's jitter."""
    points = stroke if len(stroke) > 1 else [stroke[0], stroke[0] + CLICK_LENGTH_PX]
    line = LineString(points).simplify(POINTER_JITTER_PX)
    assert isinstance(line, LineString)
    return line


def glands_crossed(annotation: Annotation, stroke: Array) -> list[Shape]:
    """Returns the glands that a stroke touches."""
    path = path_of(stroke)
    return [gland for gland in annotation.glands if gland.outline.intersects(path)]


def lassoed(shapes: Iterable[Shape], stroke: Array) -> list[Shape]:
    """Returns the shapes that lie mostly inside the loop that a stroke makes when it is closed."""
    loop = as_outline(Polygon(stroke)) if len(stroke) > 2 else Polygon()
    return [shape for shape in shapes if shape.outline.intersection(loop).area > shape.outline.area / 2]


def knife(annotation: Annotation, stroke: Array) -> Annotation:
    """Splits every gland that the stroke cuts through.

    A stroke that cuts through none is taken to have stopped just short, in the gland that it went furthest into.
    """
    path = path_of(stroke)
    crossed = glands_crossed(annotation, stroke)
    cuts = [(gland, _cut(gland.outline, path)) for gland in crossed]
    if crossed and not any(pieces for _, pieces in cuts):
        meant = max(crossed, key=lambda gland: gland.outline.intersection(path).length)
        longer_path = _lengthened(path, by=strip_width(meant.outline))
        cuts = [(meant, _cut(meant.outline, longer_path))]
    for gland, pieces in cuts:
        if pieces:
            annotation = split_gland(annotation, gland, pieces)
    return annotation


def _cut(outline: Outline, path: LineString) -> list[Outline]:
    """Returns the two or more pieces into which a path cuts an outline, or none if it does not cut through."""
    pieces: list[Outline] = []
    uncut_parts = []
    for part in polygons(outline):
        pieces_of_part = _cut_part(part, path)
        if len(pieces_of_part) > 1:
            pieces += pieces_of_part
        else:
            uncut_parts.append(part)
    if not pieces:
        return []
    # A part that the path missed stays with the piece that is nearest to it.
    for part in uncut_parts:
        nearest = int(shapely.distance(pieces, part).argmin())
        pieces[nearest] = as_outline(pieces[nearest].union(part))
    return pieces


def _cut_part(part: Polygon, path: LineString) -> list[Polygon]:
    """Returns the faces into which a path divides a polygon, without slivers."""
    edges = shapely.get_parts(part.boundary.union(path))
    faces = polygons(shapely.polygonize(edges))
    # The other faces are the polygon's holes, and areas that the path encloses outside it.
    inner_faces = [face for face in faces if part.contains(face.representative_point())]
    return polygons(shapely.GeometryCollection([without_slivers(face) for face in inner_faces]))


def _lengthened(path: LineString, by: float) -> LineString:
    """Continues a path straight on at both ends, by so many pixels."""
    points = shapely.get_coordinates(path)
    ends = points[[0, -1]]
    further_in = shapely.get_coordinates([path.interpolate(by), path.interpolate(-by)])
    new_start, new_end = ends + by * unit(ends - further_in)
    return LineString([new_start, *points, new_end])


def join(annotation: Annotation, ids: Collection[str]) -> Annotation:
    """Makes the glands one, by bridging the gaps between them. The largest keeps its id, and gains all marks."""
    glands = [gland for gland in annotation.glands if gland.id in ids]
    if not glands:
        return annotation
    glands.sort(key=lambda gland: -gland.outline.area)

    joined, *detached = polygons(shapely.union_all([gland.outline for gland in glands]))
    while detached:
        nearest = detached.pop(int(shapely.distance(detached, joined).argmin()))
        joined = largest_polygon(shapely.union_all([joined, nearest, _bridge(joined, nearest)]))

    kept, *absorbed = glands
    if not absorbed and joined.equals(kept.outline):
        return annotation
    without_absorbed = delete_shapes(annotation, [gland.id for gland in absorbed])
    with_marks = mark_glands(without_absorbed, [kept.id], [mark for gland in absorbed for mark in gland.marks], ())
    return set_outline(with_marks, kept.id, joined)


def _bridge(first: Polygon, second: Polygon) -> BaseGeometry:
    """Returns an area that links two pieces where they are nearest, as wide as the ends that face each other."""
    first_tip, second_tip = nearest_points(first, second)
    ends = shapely.GeometryCollection([_end_around(first, first_tip), _end_around(second, second_tip)])
    return ends.convex_hull.buffer(BRIDGE_OVERLAP_PX)


def _end_around(piece: Polygon, tip: Point) -> BaseGeometry:
    """Returns the part of a piece that lies within its own width of a point."""
    reach = max(1, strip_width(piece))
    return piece.intersection(tip.buffer(reach))


def reshape(annotation: Annotation, stroke: Array, shapes: Iterable[Shape]) -> Annotation:
    """Replaces a stretch of outline by the stroke, between the stroke's first and last crossing of that outline.

    If the stroke crosses several of `shapes`, it changes the one that it stays with longest.
    """
    candidates = list(_possible_reshapings(path_of(stroke), shapes))
    if not candidates:
        return annotation
    # Lengths are compared to a tenth of a pixel, and of equal ones the first wins.
    chosen = max(candidates, key=lambda candidate: round(candidate.length, 1))
    reshaped_part = _with_new_edge(chosen.part, chosen.new_edge)
    other_parts = [part for part in polygons(chosen.shape.outline) if part != chosen.part]
    return set_outline(annotation, chosen.shape.id, shapely.union_all([reshaped_part, *other_parts]))


def _possible_reshapings(path: LineString, shapes: Iterable[Shape]) -> Iterator[_Reshaping]:
    """Yields each part of a shape whose outer edge the path crosses at least twice."""
    for shape in shapes:
        for part in polygons(shape.outline):
            crossings = shapely.points(shapely.get_coordinates(part.exterior.intersection(path)))
            distances_along_path = shapely.line_locate_point(path, crossings)
            if np.size(distances_along_path) < 2:
                continue
            first = float(np.min(distances_along_path))
            last = float(np.max(distances_along_path))
            if last - first > MIN_RESHAPING_LENGTH_PX:
                yield _Reshaping(shape, part, _points_between(path, first, last), length=last - first)


def _with_new_edge(part: Polygon, new_edge: Array) -> Outline:
    """Splices a line, whose ends lie on a polygon's outer edge, into that edge. The polygon's holes stay."""
    old_edge = LineString(part.exterior)
    start = old_edge.project(Point(new_edge[0]))
    end = old_edge.project(Point(new_edge[-1]))
    if start > end:
        start, end = end, start
        new_edge = new_edge[::-1]
    before = _points_between(old_edge, 0, start)
    between = _points_between(old_edge, start, end)
    after = _points_between(old_edge, end, old_edge.length)

    # The new edge can be closed by either way round the old one. The result that overlaps the polygon best is meant.
    closed_edges = [np.vstack([new_edge, between[::-1]]), np.vstack([new_edge, after, before[1:]])]
    options = [largest_polygon(as_outline(Polygon(ring))) for ring in closed_edges]
    best = max(options, key=lambda option: _intersection_over_union(option, part))
    holes = shapely.MultiPolygon([Polygon(hole) for hole in part.interiors])
    return as_outline(best.difference(holes))


def _points_between(line: LineString, start: float, end: float) -> Array:
    """Returns the points of a line between two distances along it."""
    return shapely.get_coordinates(substring(line, start, end))


def _intersection_over_union(first: Polygon, second: Polygon) -> float:
    return first.intersection(second).area / first.union(second).area


def paint(annotation: Annotation, stroke: Array, brush: Brush, layer: Layer, target: Shape | None) -> Annotation:
    """Adds the brush's stroke to the shape `target` or, if that is None, starts a new shape with it."""
    ink = allowed_part(annotation, _footprint(stroke, brush), brush, layer, target)
    if target is None:
        return add_shape(annotation, layer, largest_polygon(ink))
    blots = polygons(ink)
    if layer is Layer.GLANDS:
        # Ink that a neighbour cuts off from the gland would be a stray island.
        blots = [blot for blot in blots if blot.distance(target.outline) < TOUCHING_DISTANCE_PX]
    if all(target.outline.covers(blot) for blot in blots):
        return annotation
    return set_outline(annotation, target.id, shapely.union_all([target.outline, *blots]))


def erase(annotation: Annotation, stroke: Array, brush: Brush, ids: Collection[str]) -> Annotation:
    """Rubs the brush's stroke out of the shapes with these ids. A gland of one part that is rubbed through is split."""
    footprint = _footprint(stroke, brush)
    for layer, shape in annotation.find(ids):
        if not shape.outline.intersects(footprint):
            continue
        remainder = without_slivers(shape.outline.difference(footprint))
        is_gland_of_one_part = layer is Layer.GLANDS and isinstance(shape.outline, Polygon)
        if is_gland_of_one_part and not remainder.is_empty:
            annotation = split_gland(annotation, shape, polygons(remainder))
        else:
            annotation = set_outline(annotation, shape.id, remainder)
    return annotation


def allowed_part(annotation: Annotation, ink: Outline, brush: Brush, layer: Layer, target: Shape | None) -> Outline:
    """Returns the part of `ink` that the brush's limits let through. `target` is the shape being painted, if any."""
    allowed: BaseGeometry = ink
    if brush.keep_inside_eyelid and layer in (Layer.GLANDS, Layer.ATROPHY) and not annotation.eyelid.is_empty:
        allowed = allowed.intersection(annotation.eyelid)
    if brush.keep_off_neighbours and layer is Layer.GLANDS:
        neighbours = [gland.outline for gland in annotation.glands if gland is not target]
        touched = [outline for outline in neighbours if outline.intersects(ink)]
        allowed = allowed.difference(shapely.union_all(touched))
    return as_outline(allowed)


def _footprint(stroke: Array, brush: Brush) -> Outline:
    """Returns the area that the brush sweeps along a stroke."""
    swept = path_of(stroke).buffer(brush.width / 2, quad_segs=4)
    return as_outline(swept.simplify(brush.width / FOOTPRINT_TOLERANCES_PER_WIDTH))
