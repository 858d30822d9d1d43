"""The rule that derives atrophy: it is the part of the tarsal plate that is bare of glands.

It is a function of the outlines, of which lid it is, and of the study's `Plate` setting. Nothing else enters it.
"""

from dataclasses import replace

import shapely

from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import Annotation, Extent, Tracing
from meibodesk.lids.atrophy.bare_area import bare_area
from meibodesk.lids.atrophy.plate import Plate, plate_of_rule, plate_outline
from meibodesk.lids.geometry.frame import LidFrame
from meibodesk.lids.geometry.raster import as_outline, polygons
from meibodesk.lids.geometry.regions import partial_extent
from meibodesk.lids.terms import Lid

MIN_PATCH_AREA_SHARE = 0.002  # of the eyelid; a smaller patch is a fleck that nobody would draw


def derive_atrophy(annotation: Annotation, lid: Lid, plate: Plate = Plate.ESTIMATED) -> Annotation:
    """Returns the annotation with its atrophy drawn afresh. Nothing changes unless the eyelid and glands are drawn.

    Ghosts count as glands, and unreadable regions are not taken to be bare.
    """
    glands = annotation.layers.get(Layer.GLANDS)
    eyelid = annotation.eyelid
    if glands is None or eyelid.is_empty:
        return annotation

    frame = LidFrame.of(eyelid, lid, annotation.quarter_turns)
    bare = bare_area(frame, [gland.outline for gland in glands.shapes], annotation.outline(Layer.UNREADABLE))
    within = plate_outline(annotation, lid, plate)
    if glands.extent is not Extent.WHOLE:  # where nobody traced glands, the lid is not known to be bare
        within = as_outline(within.intersection(partial_extent(annotation, Layer.GLANDS)))
    patches = polygons(bare.intersection(within))
    large_patches = [patch for patch in patches if patch.area > MIN_PATCH_AREA_SHARE * eyelid.area]

    atrophy = Tracing.of(as_outline(shapely.MultiPolygon(large_patches)), plate.origin)
    shapes = atrophy.shapes
    previous_shapes = annotation.shapes(Layer.ATROPHY)
    if shapes and previous_shapes:
        # With the same id, comparisons see one shape that changed, and not one removed and another added.
        shapes = (replace(shapes[0], id=previous_shapes[0].id),)
    atrophy = replace(
        atrophy,
        shapes=shapes,
        extent=glands.extent,
        region=glands.region,
        quarter_turns=annotation.quarter_turns,
        lid=lid,
    )
    return annotation.with_layer(Layer.ATROPHY, atrophy)


def follows_rule(annotation: Annotation) -> bool:
    """Tells whether a lid's atrophy is the rule's to draw: a rule drew it, or nobody has."""
    atrophy = annotation.layers.get(Layer.ATROPHY)
    return atrophy is None or atrophy.origin.source is Source.RULE


def follow_rule(before: Annotation, after: Annotation, lid: Lid | None, plate: Plate = Plate.ESTIMATED) -> Annotation:
    """Returns `after`, the result of an edit, with the rule's atrophy derived again if the edit changed an outline.

    It needs to be known which lid it is. Atrophy that was derived for the other lid is derived again too.
    """
    if lid is None or not follows_rule(after):
        return after
    if _what_the_rule_reads(before) == _what_the_rule_reads(after) and not is_for_other_lid(after, lid):
        return after
    return derive_atrophy(after, lid, plate)


def is_for_other_lid(annotation: Annotation, lid: Lid | None) -> bool:
    """Tells whether the rule derived the atrophy for an upper lid where this is a lower one, or the reverse."""
    atrophy = annotation.layers.get(Layer.ATROPHY)
    if atrophy is None or lid is None or atrophy.lid is None:
        return False
    return follows_rule(annotation) and atrophy.lid is not lid


def with_matching_atrophy(mixed: Annotation, derived_from: Annotation) -> Annotation:
    """Returns a mixture of several versions' layers, with the rule's atrophy fitted to its own eyelid and glands.

    `derived_from` is the version that its atrophy came from. An earlier rule's atrophy stays as it was stored.
    """
    plate = plate_of_rule(mixed)
    if plate is None:
        return mixed
    return follow_rule(derived_from, mixed, mixed.layers[Layer.ATROPHY].lid, plate)


def _what_the_rule_reads(annotation: Annotation) -> list[object]:
    """Returns all that atrophy depends on. A gland's marks are not among it, so marking one keeps a stored number."""
    read: list[object] = [annotation.quarter_turns]
    for layer in (Layer.EYELID, Layer.GLANDS, Layer.UNREADABLE):
        if tracing := annotation.layers.get(layer):
            read += [layer, tracing.extent, tracing.region, [shape.outline for shape in tracing.shapes]]
    return read
