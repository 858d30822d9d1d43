"""Clearing away the scraps that a cut or an eraser leaves, which would otherwise count as glands."""

import shapely
from shapely import Polygon

from meibodesk.layers import Source
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.edits.basic import set_outline
from meibodesk.lids.geometry.centreline import strip_width
from meibodesk.lids.geometry.raster import polygons

# These are in usual widths of the lid's glands. In MGD-1K's masks, smaller or thinner pieces are stray specks, and the
# smallest true glands have over twice this area.
MAX_SCRAP_AREA_SQUARE_WIDTHS = 0.4
MAX_SCRAP_THICKNESS_WIDTHS = 0.2


def is_scrap(part: Polygon, gland_width: float) -> bool:
    """Returns whether a piece is too small or too thin to be meant, on a lid whose glands are usually this wide."""
    is_small = part.area < MAX_SCRAP_AREA_SQUARE_WIDTHS * gland_width**2
    is_thin = strip_width(part) < MAX_SCRAP_THICKNESS_WIDTHS * gland_width
    return is_small or is_thin


def without_new_scraps(before: Annotation, after: Annotation, gland_width: float) -> Annotation:
    """Returns an edit's result without the scraps that the edit made.

    An edit that draws nothing but scraps is taken back whole, so that a stray click replaces no eyelid.
    A shape that was nothing but scraps before is left alone, as the person is working on that very thing.
    """
    old_outlines = {shape.id: shape.outline for _, shape in before.every_shape()}
    drawn = [shape for _, shape in after.every_shape() if shape.outline != old_outlines.get(shape.id)]
    cleaned = after
    for shape in drawn:
        if shape.origin.source is Source.RULE:  # cleaning it would make it a person's, which the rule then leaves alone
            continue
        old_parts = polygons(old_outlines.get(shape.id, Polygon()))
        if old_parts and all(is_scrap(part, gland_width) for part in old_parts):
            continue
        parts = polygons(shape.outline)
        kept = [part for part in parts if part in old_parts or not is_scrap(part, gland_width)]
        if len(kept) < len(parts):
            cleaned = set_outline(cleaned, shape.id, shapely.MultiPolygon(kept))
    drawn_ids = {shape.id for shape in drawn}
    only_adds = bool(drawn_ids) and drawn_ids.isdisjoint(old_outlines)
    if only_adds and not cleaned.find(drawn_ids):
        return before
    return cleaned
