"""What looks wrong with a lid's outlines. A person is shown it before they submit or approve, and may overrule it."""

from collections.abc import Iterator

from shapely.geometry.base import BaseGeometry

from meibodesk.concerns import Concern
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Shape
from meibodesk.lids.atrophy.rule import is_for_other_lid
from meibodesk.lids.geometry.raster import as_outline, largest_polygon
from meibodesk.lids.terms import Lid

MAX_SHARE_OUTSIDE_EYELID = 0.25
# These are in usual widths of the lid's glands. Of the 817 glands traced on 50 of MGD-1K's lids, one is smaller.
MIN_GLAND_AREA_SQUARE_WIDTHS = 1.0
# A gland that is this wide anywhere is likelier two. With a lower limit, a third of the model's good lids are stopped.
MAX_GLAND_BREADTH_WIDTHS = 2.3


def check_lid(annotation: Annotation, lid: Lid | None, gland_width: float) -> list[Concern]:
    """Returns what looks wrong, the gravest first. `gland_width` is the usual one on this lid, in pixels."""
    if annotation.ungradable:  # nothing is measured on it
        return []
    concerns = list(_check_whole_lid(annotation, lid))
    for gland in sorted(annotation.glands, key=lambda gland: gland.number):
        if concern := _check_gland(annotation, gland, gland_width):
            concerns.append(concern)
    return concerns


def _check_whole_lid(annotation: Annotation, lid: Lid | None) -> Iterator[Concern]:
    if not annotation.eyelid:
        yield Concern("There is no eyelid. Draw it, or mark the image ungradable.")
        return
    if lid is None:
        yield Concern("Upper or lower lid is unknown. Set it under Details.")
    if is_for_other_lid(annotation, lid):
        yield Concern(f"The atrophy was not derived for the {lid} lid that this is. Derive it again (Shift+T).")
    if Layer.GLANDS not in annotation.layers:
        yield Concern("Nobody has drawn the glands, or said that there are none.")


def _check_gland(annotation: Annotation, gland: Shape, gland_width: float) -> Concern | None:
    """Returns the gravest thing that looks wrong with one gland, if anything does."""

    def concern(fault: str, where: BaseGeometry) -> Concern:
        point = largest_polygon(as_outline(where)).representative_point()
        return Concern(f"Gland {gland.number} {fault}.", (point.x, point.y), gland.id)

    outline = gland.outline
    outside = outline.difference(annotation.eyelid)
    if annotation.eyelid and outside.area > MAX_SHARE_OUTSIDE_EYELID * outline.area:
        return concern("reaches outside the eyelid", outside)
    if outline.area < MIN_GLAND_AREA_SQUARE_WIDTHS * gland_width**2:
        return concern("is tiny, and may be a fragment", outline)
    if annotation.layers[Layer.GLANDS].separated:  # otherwise it is on record that a piece may hold several
        too_broad = outline.buffer(-MAX_GLAND_BREADTH_WIDTHS * gland_width / 2)
        if not too_broad.is_empty:
            return concern("is broad, and may be two glands fused", too_broad)
    return None
