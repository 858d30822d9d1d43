"""Parts of a lid: the central band, the thirds, and where a layer was traced. All are in the picture's pixels."""

from enum import StrEnum
from functools import lru_cache

import shapely
from shapely.geometry.base import BaseGeometry

from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Extent
from meibodesk.lids.geometry.raster import Outline, Size, as_outline
from meibodesk.lids.geometry.turning import turn_outline
from meibodesk.lids.terms import Eye

DEPTH_TOLERANCE_SHARE = 0.0003  # of the eyelid's perimeter


class Third(StrEnum):
    """A third of the eyelid's width, in order from the nose to the temple."""

    NASAL = "nasal"
    CENTRAL = "central"
    TEMPORAL = "temporal"


@lru_cache(maxsize=4)  # the rule for atrophy and the picture's warnings both ask, and again at each edit
def greatest_depth(eyelid: Outline) -> float:
    """Returns the diameter of the largest circle within the eyelid, which does not depend on how it lies or curves."""
    tolerance = DEPTH_TOLERANCE_SHARE * eyelid.length
    radius = shapely.maximum_inscribed_circle(as_outline(eyelid.simplify(tolerance)), tolerance)
    return 2 * radius.length


def band(eyelid: Outline, start: float, end: float, quarter_turns: int = 0) -> Outline:
    """Returns the upright strip between two shares of the eyelid's width, counted from its left.

    The strip reaches well above and below the eyelid. Upright and left are as they would be after `quarter_turns`.
    """
    about_origin = Size(0, 0)  # it is turned back again, so the picture's size does not matter
    left, top, right, bottom = turn_outline(eyelid, about_origin, quarter_turns).bounds
    width = right - left
    strip = shapely.box(left + start * width, top - width, left + end * width, bottom + width)
    return turn_outline(strip, about_origin, -quarter_turns)


def central_band(eyelid: Outline, quarter_turns: int = 0) -> Outline:
    """Returns the strip over the middle half of the eyelid's width. A gland that overlaps it is a central gland."""
    return band(eyelid, start=0.25, end=0.75, quarter_turns=quarter_turns)


def thirds(eyelid: Outline, quarter_turns: int = 0) -> list[Outline]:
    """Returns the strip over each third of the eyelid's width, from the picture's left to its right."""
    return [band(eyelid, index / 3, (index + 1) / 3, quarter_turns) for index in range(len(Third))]


def thirds_from_left(eye: Eye | None) -> list[Third]:
    """Names the thirds from the picture's left to its right. An unknown eye is taken for the right one."""
    # The camera faces the patient, so a right eye has the nose on the right of the picture.
    return list(Third) if eye is Eye.LEFT else list(reversed(Third))


def traced_region(annotation: Annotation, layer: Layer, size: Size) -> Outline:
    """Returns the region that a layer describes: its extent, less what was marked unreadable.

    Outside this region, having no shape does not mean that nothing is there. It is empty for a layer not drawn.
    """
    tracing = annotation.layers.get(layer)
    extent: BaseGeometry = shapely.MultiPolygon()
    if tracing is not None:
        is_whole = tracing.extent is Extent.WHOLE or (tracing.extent is Extent.REGION and tracing.region is None)
        extent = shapely.box(0, 0, size.width, size.height) if is_whole else partial_extent(annotation, layer)
    return as_outline(extent.difference(annotation.outline(Layer.UNREADABLE)))


def partial_extent(annotation: Annotation, layer: Layer) -> BaseGeometry:
    """Returns where a layer was traced, if that is the central band or a region, and otherwise the eyelid."""
    tracing = annotation.layers[layer]
    if tracing.extent is Extent.CENTRAL:
        if annotation.eyelid.is_empty:
            # There is no band without an eyelid, so only the area among the shapes is known to be traced.
            return tracing.outline.convex_hull
        return central_band(annotation.eyelid, annotation.quarter_turns)
    if tracing.extent is Extent.REGION and tracing.region is not None:
        return tracing.region
    return annotation.eyelid
