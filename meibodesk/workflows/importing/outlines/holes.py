"""Holes that come as outlines of their own.

CVAT and LabelMe have no polygons with holes. There, a polygon labelled "background" erases what lies under it.
"""

from dataclasses import replace

from meibodesk.formats.outlines.flags import LAYER_BY_ROLE
from meibodesk.formats.outlines.labels import OutlineRole, meaning_of, words_of
from meibodesk.layers import Layer
from meibodesk.lids.geometry.raster import as_outline
from meibodesk.workflows.importing.outlines.placing import FileRemark, PlacedOutline, Placement


def cut_holes(placement: Placement) -> None:
    """Takes each hole out of the outlines that come before it in its file, and notes what it has cut."""
    outlines: list[PlacedOutline] = []
    for placed in placement.placed:
        if placed.role is OutlineRole.HOLE:
            outlines = _cut(outlines, placed, placement)
        outlines.append(placed)
    placement.placed = outlines


def _cut(earlier: list[PlacedOutline], hole: PlacedOutline, placement: Placement) -> list[PlacedOutline]:
    """Returns the earlier outlines less one hole. Those that it covers wholly are left out."""
    area = hole.roi.outline
    of_its_file = [placed for placed in earlier if placed.file == hole.file and not _is_left_out(placed)]
    under = [placed for placed in of_its_file if placed.roi.outline.intersection(area).area > 0]
    if layer := _layer_named_by(hole):
        under = [placed for placed in under if placed.layer in (layer, None)]
    is_backdrop = all(area.covers(placed.roi.outline) for placed in of_its_file)
    if is_backdrop or not under:
        placement.unused.append(FileRemark(hole.file, f"'{hole.title}', which is no hole in an outline under it"))
        return earlier

    titles = ", ".join(dict.fromkeys(f"'{placed.title}'" for placed in under))
    placement.holes.append(FileRemark(hole.file, f"'{hole.title}' is cut out of {titles}"))
    ids_under = {placed.id for placed in under}
    remaining = []
    for placed in earlier:
        if placed.id in ids_under:
            placed = replace(placed, roi=replace(placed.roi, outline=as_outline(placed.roi.outline - area)))
        if not placed.roi.outline.is_empty:
            remaining.append(placed)
    return remaining


def _layer_named_by(hole: PlacedOutline) -> Layer | None:
    """Returns the layer of a "hole in atrophy" or a "gland hole", which cuts no other."""
    other_words = [word for word in words_of(hole.title).split() if meaning_of(word) is not OutlineRole.HOLE]
    role = meaning_of(" ".join(other_words))
    return LAYER_BY_ROLE.get(role) if role else None


def _is_left_out(placed: PlacedOutline) -> bool:
    return placed.role in (OutlineRole.SKIP, OutlineRole.HOLE)
