"""An annotation as labelled outlines, for export, with flags for what outlines cannot say.

A flag is a short phrase that is written into exported files, and recognised when they are imported again. So the
phrases must not change.
"""

from collections.abc import Iterator, Mapping

import shapely

from meibodesk.formats.outlines.interface import Roi, RoiSet
from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.layers import Layer
from meibodesk.lids.annotation import ANATOMY, Annotation, Extent, Tracing
from meibodesk.lids.geometry.raster import Size, as_outline

# By layer: it was drawn, and there is none.
EMPTY_LAYER_FLAGS = {layer: f"no {layer}" for layer in ANATOMY}
# By layer and extent: only a part of the lid was traced.
EXTENT_FLAGS = {
    (layer, extent): f"{layer} traced in {where}"
    for layer in ANATOMY
    for extent, where in ((Extent.CENTRAL, "the central band"), (Extent.REGION, "a region"))
}
# One outline may hold several glands.
NOT_SEPARATED = "glands not separated"
# Whether a gland that is not labelled as a ghost is known not to be one.
GHOSTS_MARKED = "ghosts marked"
GHOSTS_NOT_MARKED = "ghosts not marked"
# By the quarter turns, anticlockwise, that would set the lid upright.
TURN_FLAGS = {1: "turn left to set upright", 2: "turn over to set upright", 3: "turn right to set upright"}
EXPORTED = "exported by MeiboDesk"
KNOWN_FLAGS = {
    *EMPTY_LAYER_FLAGS.values(),
    *EXTENT_FLAGS.values(),
    *TURN_FLAGS.values(),
    NOT_SEPARATED,
    GHOSTS_MARKED,
    GHOSTS_NOT_MARKED,
    EXPORTED,
}

# Fiji and QuPath have no place for a file's flags. They go in this property of every outline, which those keep.
FLAGS_PROPERTY = "meibodesk"
FLAG_SEPARATOR = "; "

# The layer to which an outline of each role belongs, and the role of a layer's ordinary shapes.
LAYER_BY_ROLE = {
    OutlineRole.EYELID: Layer.EYELID,
    OutlineRole.ATROPHY: Layer.ATROPHY,
    OutlineRole.GLAND: Layer.GLANDS,
    OutlineRole.GHOST: Layer.GLANDS,
    OutlineRole.UNREADABLE: Layer.UNREADABLE,
}
ROLE_BY_LAYER = {layer: role for role, layer in LAYER_BY_ROLE.items() if role is not OutlineRole.GHOST}


def as_roi_set(annotation: Annotation, image: str, size: Size) -> RoiSet:
    """Returns an annotation as a format's writer takes it. `image` is the file name of its picture."""
    anatomy = {layer: tracing for layer, tracing in annotation.layers.items() if layer in ANATOMY}
    rois = list(_shape_rois(annotation))
    traced_region = _traced_region_roi(anatomy)
    if traced_region is not None:
        rois.append(traced_region)
    return RoiSet(image, tuple(rois), size, flags=frozenset(_flags(anatomy)))


def _shape_rois(annotation: Annotation) -> Iterator[Roi]:
    """Yields each shape with a label, a number that is unique in its layer, and a name such as "gland-07"."""
    used_numbers = set()
    for layer, shape in annotation.every_shape():
        number = shape.number
        while (layer, number) in used_numbers:
            number += 1
        used_numbers.add((layer, number))

        role = OutlineRole.GHOST if shape.ghost else ROLE_BY_LAYER[layer]
        needs_number = layer is Layer.GLANDS or len(annotation.shapes(layer)) > 1
        name = f"{role}-{number:02}" if needs_number else role.value
        yield Roi(shape.outline, label=role.value, name=name, number=number)


def _traced_region_roi(anatomy: Mapping[Layer, Tracing]) -> Roi | None:
    """Returns the region that the layers traced in a region have in common, if any. A file holds only one."""
    regions = [tracing.region for tracing in anatomy.values() if tracing.extent is Extent.REGION and tracing.region]
    if not regions:
        return None
    common_region = as_outline(shapely.intersection_all(regions))
    if common_region.is_empty:
        return None
    return Roi(common_region, label=OutlineRole.TRACED.value, name=OutlineRole.TRACED.value, number=1)


def _flags(anatomy: Mapping[Layer, Tracing]) -> set[str]:
    """Returns the flags that say what the outlines of these drawn layers cannot."""
    flags = {EXPORTED}
    for layer, tracing in anatomy.items():
        if not tracing.shapes:
            flags.add(EMPTY_LAYER_FLAGS[layer])
        if tracing.extent is not Extent.WHOLE:
            flags.add(EXTENT_FLAGS[layer, tracing.extent])
        if tracing.quarter_turns:
            flags.add(TURN_FLAGS[tracing.quarter_turns])
    glands = anatomy.get(Layer.GLANDS)
    if glands is not None:
        all_judged = all(gland.ghost is not None for gland in glands.shapes)
        flags.add(GHOSTS_MARKED if all_judged else GHOSTS_NOT_MARKED)
        if not glands.separated:
            flags.add(NOT_SEPARATED)
    return flags
