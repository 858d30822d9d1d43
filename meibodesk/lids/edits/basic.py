"""The basic edits: adding, changing and deleting shapes, and what is recorded about a layer.

Each is a function from one annotation to the next. An edit of shapes that changes nothing returns the very annotation
that it was given. What an edit touches is recorded as a person's work.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

import shapely
from shapely.geometry.base import BaseGeometry

from meibodesk.arrays import Array
from meibodesk.layers import BY_HAND, Layer
from meibodesk.lids.annotation import Annotation, Extent, Shape, Tracing
from meibodesk.lids.geometry.centreline import strip_width
from meibodesk.lids.geometry.curves import smooth_closed
from meibodesk.lids.geometry.raster import Outline, as_outline, polygons, rings
from meibodesk.lids.geometry.turning import rightward
from meibodesk.lids.terms import GlandType

# A part with a smaller area is a sliver that an edit left by accident.
MIN_PART_AREA_PX = 4.0

# A wobble does not matter if it is smaller than this many times the root of the shape's width in pixels.
WOBBLE_PER_ROOT_WIDTH = 0.35
# Smoothing reaches over this many wobbles. The result is then simplified to within a wobble over the second number.
SMOOTHING_SIGMA_WOBBLES = 5
SMOOTHED_TOLERANCES_PER_WOBBLE = 3
# A small ring is smoothed less, so that its perimeter is at least this many sigmas.
MIN_PERIMETER_SIGMAS = 16


def without_slivers(geometry: BaseGeometry) -> Outline:
    """Returns a valid outline of the geometry's area, without its tiny parts."""
    parts = [part for part in polygons(as_outline(geometry)) if part.area >= MIN_PART_AREA_PX]
    return as_outline(shapely.MultiPolygon(parts))


def with_shapes(annotation: Annotation, layer: Layer, shapes: Iterable[Shape]) -> Annotation:
    """Replaces all of a layer's shapes. Shapes with an empty outline are dropped."""
    kept = tuple(shape for shape in shapes if not shape.outline.is_empty)
    if kept == annotation.shapes(layer):
        return annotation
    tracing = annotation.layers.get(layer, Tracing(BY_HAND))
    return annotation.with_layer(layer, replace(tracing, origin=BY_HAND, shapes=kept))


def add_shape(annotation: Annotation, layer: Layer, outline: BaseGeometry, note: str = "") -> Annotation:
    """Adds a shape under the layer's next number. A lid has one eyelid, so a new one takes the place of the old."""
    outline = without_slivers(outline)
    if outline.is_empty:
        return annotation
    others = () if layer is Layer.EYELID else annotation.shapes(layer)
    number = max((shape.number for shape in others), default=0) + 1
    shape = Shape(outline, BY_HAND, number, note=note)
    if layer is Layer.GLANDS:
        shape = replace(shape, ghost=False, ghost_origin=BY_HAND)
    return with_shapes(annotation, layer, [*others, shape])


def change_shapes(annotation: Annotation, ids: Collection[str], change: Callable[[Shape], Shape]) -> Annotation:
    """Applies `change` to each shape with one of the ids, in any layer. A shape left without an outline is deleted."""
    for layer in Layer:
        shapes = [change(shape) if shape.id in ids else shape for shape in annotation.shapes(layer)]
        annotation = with_shapes(annotation, layer, shapes)
    return annotation


def redrawn(shape: Shape, outline: BaseGeometry) -> Shape:
    """Returns the shape with a new outline. It is then a person's work, and loses the model's certainty."""
    if outline == shape.outline:
        return shape
    return replace(shape, outline=as_outline(outline), origin=BY_HAND, certainty=None)


def set_outline(annotation: Annotation, shape_id: str, outline: BaseGeometry) -> Annotation:
    """Gives one shape a new outline. An empty outline deletes it."""
    return change_shapes(annotation, [shape_id], lambda shape: redrawn(shape, outline))


def delete_shapes(annotation: Annotation, ids: Collection[str]) -> Annotation:
    """Deletes shapes. A layer that loses its last shape stays drawn, and says that there is none."""
    return change_shapes(annotation, ids, lambda shape: redrawn(shape, shapely.Polygon()))


def split_gland(annotation: Annotation, gland: Shape, pieces: Sequence[Outline]) -> Annotation:
    """Replaces a gland by its pieces. The largest stays the same gland, and the others inherit its marks."""
    largest_piece, *other_pieces = sorted(pieces, key=lambda piece: -piece.area)
    next_number = max(shape.number for shape in annotation.glands) + 1
    new_glands = [
        Shape(piece, BY_HAND, number, ghost=gland.ghost, ghost_origin=gland.ghost_origin, marks=gland.marks)
        for number, piece in enumerate(other_pieces, next_number)
    ]
    old_glands = set_outline(annotation, gland.id, largest_piece).glands
    return with_shapes(annotation, Layer.GLANDS, [*old_glands, *new_glands])


def renumber_glands(annotation: Annotation) -> Annotation:
    """Numbers the glands from 1, by their middles, from left to right as the lid is when upright."""
    across = rightward(annotation.quarter_turns)
    in_order = sorted(annotation.glands, key=lambda gland: float(across @ gland.outline.centroid.coords[0]))
    numbers = {gland.id: number for number, gland in enumerate(in_order, start=1)}
    if all(gland.number == numbers[gland.id] for gland in in_order):
        return annotation
    return with_shapes(annotation, Layer.GLANDS, [replace(gland, number=numbers[gland.id]) for gland in in_order])


def toggle_ghosts(annotation: Annotation, ids: Collection[str]) -> Annotation:
    """Marks the glands as ghosts or, if they all are ghosts already, as normal. Ids of other layers are ignored."""
    glands = [gland for gland in annotation.glands if gland.id in ids]
    ghost = not all(gland.ghost for gland in glands)
    gland_ids = {gland.id for gland in glands}
    return change_shapes(annotation, gland_ids, lambda gland: replace(gland, ghost=ghost, ghost_origin=BY_HAND))


def give_types(annotation: Annotation, ids: Collection[str], types: frozenset[GlandType] | None) -> Annotation:
    """Overrules the types that glands have by their outlines. With None, those hold again."""
    gland_ids = {gland.id for gland in annotation.glands if gland.id in ids}
    return change_shapes(annotation, gland_ids, lambda gland: replace(gland, given_types=types))


def mark_glands(
    annotation: Annotation, ids: Collection[str], added: Collection[str], taken_off: Collection[str]
) -> Annotation:
    """Gives glands some of the lab's own marks, and takes others off."""

    def marked(gland: Shape) -> Shape:
        return replace(gland, marks=gland.marks.difference(taken_off).union(added))

    return change_shapes(annotation, {gland.id for gland in annotation.glands if gland.id in ids}, marked)


def smooth_shapes(annotation: Annotation, ids: Collection[str]) -> Annotation:
    """Smooths the outlines of shapes, each by an amount that suits its width."""
    return change_shapes(annotation, ids, _smoothed_shape)


def simplify_shapes(annotation: Annotation, ids: Collection[str]) -> Annotation:
    """Removes the vertices that make little difference to the outlines of shapes."""
    return change_shapes(annotation, ids, _simplified_shape)


def _smoothed_shape(shape: Shape) -> Shape:
    wobble = _negligible_wobble(shape.outline)
    outline = _smoothed_outline(shape.outline, sigma=SMOOTHING_SIGMA_WOBBLES * wobble)
    return redrawn(shape, outline.simplify(wobble / SMOOTHED_TOLERANCES_PER_WOBBLE))


def _simplified_shape(shape: Shape) -> Shape:
    return redrawn(shape, shape.outline.simplify(_negligible_wobble(shape.outline)))


def _negligible_wobble(outline: Outline) -> float:
    """Returns the size in pixels of a wobble that does not matter on a shape this wide."""
    return float(WOBBLE_PER_ROOT_WIDTH * strip_width(outline) ** 0.5)


def _smoothed_outline(outline: Outline, sigma: float) -> Outline:
    """Smooths every outer edge and hole over `sigma` pixels."""
    parts = []
    for part in polygons(outline):
        outer_edge, *holes = [_smoothed_ring(ring, sigma) for ring in rings(part)]
        parts.append((outer_edge, holes))
    return as_outline(shapely.MultiPolygon(parts))


def _smoothed_ring(ring: Array, sigma: float) -> Array:
    perimeter = shapely.LineString(ring).length
    return smooth_closed(ring, min(sigma, perimeter / MIN_PERIMETER_SIGMAS))


def confirm_none(annotation: Annotation, layer: Layer) -> Annotation:
    """Records that a person looked and there is none, which differs from leaving the layer undrawn."""
    return annotation.with_layer(layer, Tracing(BY_HAND))


def set_extent(annotation: Annotation, layer: Layer, extent: Extent, region: Outline | None = None) -> Annotation:
    """Records how much of the lid a layer was traced in. `region` goes with `Extent.REGION`."""
    tracing = annotation.layers.get(layer, Tracing(BY_HAND))
    return annotation.with_layer(layer, replace(tracing, extent=extent, region=region))


def set_ungradable(annotation: Annotation, reason: str) -> Annotation:
    """Records why the picture cannot be graded. An empty reason makes it gradable again."""
    return replace(annotation, ungradable=reason)
