"""Holes that come as outlines of their own.

CVAT and LabelMe have no polygons with holes. There, a polygon labelled "background" erases what lies under it.
"""

from dataclasses import replace

from meibodesk.formats.outlines.labels import OutlineRole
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


def _is_left_out(placed: PlacedOutline) -> bool:
    return placed.role in (OutlineRole.SKIP, OutlineRole.HOLE)
