"""Outlines that come twice, as when a picture's overlay and the ROI set beside it hold the same glands."""

from dataclasses import replace

import shapely

from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.lids.geometry.raster import Outline
from meibodesk.workflows.importing.outlines.placing import PlacedOutline

NEAR_COPY_OVERLAP = 0.6  # two outlines are nearly the same when they share more than this part of the larger


def nearly_same(first: Outline, second: Outline) -> bool:
    smaller_area, larger_area = sorted((first.area, second.area))
    needed_area = NEAR_COPY_OVERLAP * larger_area
    # The first test spares most pairs the cost of an intersection.
    return bool(smaller_area > needed_area and first.intersection(second).area > needed_area)


def without_copies(outlines: list[PlacedOutline]) -> list[PlacedOutline]:
    """Keeps one of each group of exactly equal outlines: the one whose label says most, in the place of the first."""
    kept: dict[bytes | str, PlacedOutline] = {}  # by geometry or, for a different thing of equal geometry, by id
    for placed in outlines:
        geometry = placed.roi.outline.wkb
        earlier = kept.get(geometry)
        if earlier is None:
            kept[geometry] = placed
        elif _are_different_things(earlier, placed):
            kept[placed.id] = placed
        elif _says_more(placed, earlier):
            kept[geometry] = placed
    return list(kept.values())


def _are_different_things(first: PlacedOutline, second: PlacedOutline) -> bool:
    """Says whether two equal outlines are both meant, as are the eyelid and the atrophy of a lid with no glands."""
    if OutlineRole.GUESS in (first.role, second.role):
        return False
    numbered_apart = first.file == second.file and first.roi.number != second.roi.number
    return first.layer is not second.layer or numbered_apart


def _says_more(later: PlacedOutline, earlier: PlacedOutline) -> bool:
    names_the_unnamed = earlier.role is OutlineRole.GUESS and later.role is not OutlineRole.GUESS
    return names_the_unnamed or later.role is OutlineRole.GHOST


def doubt_near_copies(outlines: list[PlacedOutline]) -> list[PlacedOutline]:
    """Returns the outlines, with a doubt on each that nearly repeats an earlier one from another file."""
    if len({placed.file for placed in outlines}) < 2:
        return outlines
    geometries = [placed.roi.outline for placed in outlines]
    doubted = list(outlines)
    pairs_whose_boxes_meet = shapely.STRtree(geometries).query(geometries).T
    for earlier_index, later_index in pairs_whose_boxes_meet:
        earlier = outlines[earlier_index]
        later = outlines[later_index]
        if earlier_index >= later_index or earlier.file == later.file:
            continue
        if {OutlineRole.SKIP, OutlineRole.HOLE} & {earlier.role, later.role}:
            continue
        if nearly_same(earlier.roi.outline, later.roi.outline):
            doubted[later_index] = replace(later, doubt=f"it nearly repeats '{earlier.title}' of {earlier.file.name}")
    return doubted
