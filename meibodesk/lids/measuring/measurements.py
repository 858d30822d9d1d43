"""Every measurement of a lid and its glands. Areas are counts of pixels, as in ImageJ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from meibodesk.arrays import Array, Mask
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Shape
from meibodesk.lids.atrophy.plate import plate_of_rule
from meibodesk.lids.framing import Framing, shift_outline
from meibodesk.lids.geometry.centreline import centrelines
from meibodesk.lids.geometry.raster import (
    Outline,
    Patch,
    Size,
    mask_of,
    polygons,
    rasterise,
    rasterise_patch,
    read_only,
)
from meibodesk.lids.geometry.regions import central_band, thirds, traced_region
from meibodesk.lids.measuring.footprints import Footprint, footprints
from meibodesk.lids.measuring.gland_types import types_by_size, usual_width
from meibodesk.lids.measuring.grade_signs import GradeSigns, grade_signs
from meibodesk.lids.measuring.grading import RULE_NONE_UP_TO, meiboscore, pult_grade
from meibodesk.lids.measuring.quality import Quality, picture_quality
from meibodesk.lids.pages import Box
from meibodesk.lids.terms import GlandType

# A gland that reaches no further than this into a region only touches it.
MIN_OVERLAP_PX = 1e-6


@dataclass(frozen=True)
class GlandMeasures:
    """The measurements of one gland."""

    shape: Shape
    area_px: int
    # The length of the centreline, from end to end.
    length_px: float
    # The area over the length.
    width_px: float
    # The part of the convex hull's area that the gland does not fill.
    tortuosity_pct: float
    # The length over the straight distance between the ends. It is 1 for a straight gland.
    arc_over_chord: float
    # How much brighter the gland is than a ring round it that leaves out every gland, on a scale of 0 to 255.
    # It is never below 0, and is None where the ring has no pixels.
    local_contrast: float | None
    # Whether the gland overlaps the middle half of the eyelid's width. None if no eyelid is drawn.
    central: bool | None
    # How it departs from the normal, by a person's word or else by its outline. None where neither tells: the glands
    # are not separated, or no eyelid is drawn.
    types: frozenset[GlandType] | None = None

    @property
    def centrelines(self) -> list[Array]:
        """The centreline of each part of the outline, as rows of x and y. The arrays are the caller's own copies."""
        return [line.copy() for line in centrelines(polygons(self.shape.outline))]


@dataclass(frozen=True)
class LidMeasures:
    """The measurements of one lid. None is unknown: a layer is not drawn, or the picture cannot be graded."""

    # In the order of their numbers.
    glands: tuple[GlandMeasures, ...] = ()
    gland_count: int | None = None
    eyelid_area_px: int | None = None
    atrophy_area_px: int | None = None
    # The shares of the eyelid that are atrophy and glands. Each counts only where its layer was traced.
    atrophy_pct: float | None = None
    gland_density_pct: float | None = None
    # Whether any pixel belongs to more than one gland.
    glands_overlap: bool = False
    # What was measured. The pixels are read-only.
    annotation: Annotation = field(default_factory=Annotation, compare=False, repr=False)
    pixels: Array = field(default_factory=lambda: np.zeros((0, 0), np.uint8), compare=False, repr=False)
    # The lid's own part of the picture, if that is a page.
    box: Box | None = field(default=None, compare=False, repr=False)

    @property
    def no_atrophy_up_to(self) -> int:
        """The percent atrophy up to which the grade is 0."""
        return RULE_NONE_UP_TO if plate_of_rule(self.annotation) else 0

    @property
    def meiboscore(self) -> int | None:
        return None if self.atrophy_pct is None else meiboscore(self.atrophy_pct, self.no_atrophy_up_to)

    @property
    def pult_grade(self) -> int | None:
        return None if self.atrophy_pct is None else pult_grade(self.atrophy_pct, self.no_atrophy_up_to)

    @cached_property
    def in_own_box(self) -> tuple[Annotation, Array]:
        """The outlines and the pixels as if the lid's box were the whole picture."""
        if self.box is None or self.box.size == self.pixels.shape:
            return self.annotation, self.pixels
        framing = Framing(self.box)
        return framing.annotation_in_view(self.annotation), framing.view(self.pixels)

    @cached_property
    def grade_signs(self) -> GradeSigns | None:
        """The signs from which a grade is suggested, if the lid has them."""
        return grade_signs(*self.in_own_box)

    @cached_property
    def quality(self) -> Quality:
        annotation, pixels = self.in_own_box
        return picture_quality(pixels, annotation.eyelid)

    @cached_property
    def thirds(self) -> list["LidMeasures"]:
        """The measurements of each third of the eyelid's width, from the left. With no eyelid there are none."""
        eyelid = self.annotation.eyelid
        return [] if eyelid.is_empty else measure_parts(self, thirds(eyelid, self.annotation.quarter_turns))

    def count_of_type(self, gland_type: GlandType) -> int | None:
        """Returns how many glands have a type, or None if the types of any are unknown."""
        if self.gland_count is None or any(gland.types is None for gland in self.glands):
            return None
        return sum(gland_type in (gland.types or ()) for gland in self.glands)

    @property
    def ghost_pct(self) -> float | None:
        """The share of ghosts among the glands that have been judged to be ghosts or not."""
        marks = [gland.shape.ghost for gland in self.glands if gland.shape.ghost is not None]
        if not marks:
            return None
        return 100 * marks.count(True) / len(marks)

    def mean(self, measure: str) -> float | None:
        """Returns the mean of one field of `GlandMeasures`, such as "length_px", over the glands that have a value."""
        values = [getattr(gland, measure) for gland in self.glands]
        known_values = [value for value in values if value is not None]
        return fmean(known_values) if known_values else None


class _Coverage(NamedTuple):
    """How much of the eyelid a layer covers. Both are None if the layer was traced nowhere on the eyelid."""

    area_px: int | None
    pct: float | None


def measure(
    annotation: Annotation, pixels: Array, within: Outline | None = None, box: Box | None = None
) -> LidMeasures:
    """Measures a lid on its grey picture, which is uint8 or uint16.

    `within` narrows the areas to a part of the lid, and the glands to those that overlap that part.
    `box` is the lid's own part of a page. What lies outside it does not count as a gland's surroundings.
    """
    if annotation.ungradable or annotation.no_eyelid:
        return LidMeasures()
    size = Size(*pixels.shape)
    eyelid = rasterise_patch(annotation.eyelid, size)
    shapes = sorted(annotation.glands, key=lambda shape: shape.number)
    gland_footprints = footprints([shape.outline for shape in shapes], size)
    gland_mask = _mask_of(gland_footprints, size)

    is_surroundings = _without_outside(~gland_mask, box)
    counted_flags = _overlapping(shapes, traced_region(annotation, Layer.GLANDS, size))
    central_flags = _central_flags(shapes, annotation)
    all_types = _types_of(shapes, gland_footprints, annotation, eyelid)
    glands = []
    for index, footprint in enumerate(gland_footprints):
        if counted_flags[index] and footprint.area > 0:
            gland = _measure_gland(shapes[index], footprint, pixels, is_surroundings, central_flags[index])
            glands.append(replace(gland, types=all_types[index]))

    summed_gland_area = sum(footprint.area for footprint in gland_footprints)
    without_areas = LidMeasures(
        tuple(glands),
        glands_overlap=summed_gland_area > int(np.count_nonzero(gland_mask)),
        annotation=annotation,
        pixels=read_only(pixels),
        box=box,
    )
    (measures,) = _with_areas(without_areas, eyelid, gland_mask, [within])
    return measures


def measure_parts(whole: LidMeasures, regions: Sequence[Outline]) -> list[LidMeasures]:
    """Returns what `measure` gives within each region, without measuring the glands again."""
    size = Size(*whole.pixels.shape)
    gland_mask = _mask_of(footprints([gland.outline for gland in whole.annotation.glands], size), size)
    return list(_with_areas(whole, rasterise_patch(whole.annotation.eyelid, size), gland_mask, regions))


def local_contrasts(glands: Sequence[Shape], pixels: Array) -> list[float | None]:
    """Returns each gland's local contrast as `measure` does, in less time than it takes to measure everything."""
    size = Size(*pixels.shape)
    gland_footprints = footprints([gland.outline for gland in glands], size)
    is_surroundings = ~_mask_of(gland_footprints, size)
    return [_local_contrast(each, pixels, is_surroundings) if each.area else None for each in gland_footprints]


def _mask_of(gland_footprints: Sequence[Footprint], size: Size) -> Mask:
    return mask_of((footprint.patch for footprint in gland_footprints), size)


def _with_areas(
    whole: LidMeasures, eyelid: Patch, gland_mask: Mask, regions: Sequence[Outline | None]
) -> Iterator[LidMeasures]:
    """Yields a lid's measures with the glands and the areas of each region. None is the whole lid."""
    annotation = whole.annotation
    size = Size(*gland_mask.shape)
    atrophy_mask = rasterise([annotation.outline(Layer.ATROPHY)], size)
    traced_for_atrophy = traced_region(annotation, Layer.ATROPHY, size)
    traced_for_glands = traced_region(annotation, Layer.GLANDS, size)
    for region in regions:
        part = eyelid
        glands = whole.glands
        if region is not None:
            in_region = rasterise([shift_outline(region, -eyelid.left, -eyelid.top)], Size(*eyelid.mask.shape))
            part = Patch(eyelid.mask & in_region, eyelid.top, eyelid.left)
            overlaps = _overlapping([gland.shape for gland in glands], traced_for_glands.intersection(region))
            glands = tuple(compress(glands, overlaps))
        atrophy = _coverage(atrophy_mask, traced_for_atrophy, part, annotation.eyelid)
        yield replace(
            whole,
            glands=glands,
            gland_count=len(glands) if Layer.GLANDS in annotation.layers else None,
            eyelid_area_px=int(np.count_nonzero(part.mask)) or None,
            atrophy_area_px=atrophy.area_px,
            atrophy_pct=atrophy.pct,
            gland_density_pct=_coverage(gland_mask, traced_for_glands, part, annotation.eyelid).pct,
        )


def _types_of(
    shapes: Sequence[Shape], gland_footprints: Sequence[Footprint], annotation: Annotation, eyelid: Patch
) -> list[frozenset[GlandType] | None]:
    """Returns each gland's types: those that a person gave it or, if they can be told, those of its outline."""
    if not shapes or not annotation.layers[Layer.GLANDS].separated or not eyelid.mask.any():
        return [shape.given_types for shape in shapes]
    lies_on_side = annotation.quarter_turns % 2 == 1
    depths = np.count_nonzero(eyelid.mask, axis=1 if lies_on_side else 0)
    centres = shapely.get_coordinates(shapely.centroid([shape.outline for shape in shapes]))
    places = centres[:, 1] - eyelid.top if lies_on_side else centres[:, 0] - eyelid.left
    local_depths = np.interp(places, np.arange(len(depths)), depths)
    usual = usual_width([each.width for each in gland_footprints], [each.length for each in gland_footprints])

    all_types: list[frozenset[GlandType] | None] = []
    for shape, footprint, depth in zip(shapes, gland_footprints, local_depths, strict=True):
        by_outline = footprint.bends | types_by_size(footprint.length, footprint.width, depth, usual)
        all_types.append(by_outline if shape.given_types is None else shape.given_types)
    return all_types


def _without_outside(mask: Mask, box: Box | None) -> Mask:
    if box is None:
        return mask
    inside = np.zeros_like(mask)
    box.of(inside)[:] = box.of(mask)
    return inside


def _coverage(layer_mask: Mask, traced: Outline, eyelid: Patch, eyelid_outline: Outline) -> _Coverage:
    """Measures how much a layer's full-size mask covers of the eyelid's pixels, within where it was `traced`."""
    traced_eyelid = eyelid.mask
    if not traced.covers(eyelid_outline):  # usually it does, which saves rasterising the region
        traced_eyelid = eyelid.mask & rasterise([traced], Size(*layer_mask.shape))[eyelid.box]
    traced_area = int(np.count_nonzero(traced_eyelid))
    if traced_area == 0:
        return _Coverage(area_px=None, pct=None)
    covered_area = int(np.count_nonzero(layer_mask[eyelid.box] & traced_eyelid))
    return _Coverage(covered_area, 100 * covered_area / traced_area)


def _measure_gland(
    shape: Shape, footprint: Footprint, pixels: Array, is_surroundings: Mask, central: bool | None
) -> GlandMeasures:
    """Measures one gland that covers some pixels. `is_surroundings` is the full-size mask of what may be its ring."""
    return GlandMeasures(
        shape,
        area_px=footprint.area,
        length_px=footprint.length,
        width_px=footprint.width,
        tortuosity_pct=100 * (footprint.hull_area - footprint.area) / footprint.hull_area,
        arc_over_chord=max(1, footprint.length / max(footprint.chord, 1)),
        local_contrast=_local_contrast(footprint, pixels, is_surroundings),
        central=central,
    )


def _local_contrast(footprint: Footprint, pixels: Array, is_surroundings: Mask) -> float | None:
    """Returns how much brighter a gland is than the ring round it, on the 8-bit scale at any bit depth."""
    box = footprint.patch.box
    ring = footprint.gland_and_ring & is_surroundings[box]
    if not ring.any():
        return None
    mean_inside = cv2.mean(pixels[box], footprint.patch.mask.view(np.uint8))[0]
    mean_in_ring = cv2.mean(pixels[box], ring.view(np.uint8))[0]
    contrast: float = (mean_inside - mean_in_ring) * 255 / np.iinfo(pixels.dtype).max
    return max(0, contrast)


def _central_flags(shapes: Sequence[Shape], annotation: Annotation) -> Sequence[bool | None]:
    """Tells for each gland whether it is central. Without an eyelid, that is unknown."""
    if annotation.eyelid.is_empty:
        return [None] * len(shapes)
    return _overlapping(shapes, central_band(annotation.eyelid, annotation.quarter_turns))


def _overlapping(shapes: Sequence[Shape], region: BaseGeometry) -> list[bool]:
    """Tells for each shape whether it overlaps a region. Touching is not overlapping."""
    interior = region.buffer(-MIN_OVERLAP_PX)
    shapely.prepare(interior)
    return list(map(bool, shapely.intersects(interior, [shape.outline for shape in shapes])))
