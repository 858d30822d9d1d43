"""The one rasteriser and the one tracer, in ImageJ's coordinates.

Pixel (0, 0) spans (0, 0) to (1, 1). A pixel is inside an outline when its centre is:
on a left or top edge it is out, on a right or bottom edge it is in.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry

from meibodesk.arrays import Array, Mask

Outline = Polygon | MultiPolygon


class Size(NamedTuple):
    """In the order of an array's shape."""

    height: int
    width: int


@dataclass(frozen=True)
class Patch:
    """The part of a full-size mask that can be non-zero."""

    mask: Mask
    top: int
    left: int

    @property
    def box(self) -> tuple[slice, slice]:
        height, width = self.mask.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)


def read_only(pixels: Array) -> Array:
    view = pixels.view()
    view.flags.writeable = False
    return view


def polygons(geometry: BaseGeometry | Array) -> list[Polygon]:
    """The parts that have an area, without the stray points and lines that set operations leave."""
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return [part for part in parts if isinstance(part, Polygon) and part.area > 0]


def as_outline(geometry: BaseGeometry) -> Outline:
    """A valid outline that covers the geometry's area; empty if it has none."""
    if not geometry.is_valid:
        geometry = shapely.make_valid(geometry, method="structure", keep_collapsed=False)
    parts = polygons(geometry)
    return parts[0] if len(parts) == 1 else MultiPolygon(parts)


def largest(geometry: BaseGeometry) -> Polygon:
    return max(polygons(geometry), key=lambda part: part.area, default=Polygon())


def rings(outline: Outline) -> list[Array]:
    """Every outer edge and hole, each with its first vertex repeated at the end."""
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(outline))]


def rasterise_patch(outline: Outline, size: Size, margin: int = 0) -> Patch:
    if outline.is_empty:
        return Patch(np.zeros((0, 0), bool), 0, 0)
    bounds = _first_pixel_after(np.array(outline.bounds)) + margin * np.array([-1, -1, 1, 1])
    left, top, right, bottom = np.clip(bounds, 0, [size.width, size.height] * 2).tolist()
    start, end = np.concatenate([np.stack([ring[:-1], ring[1:]]) for ring in rings(outline)], axis=1)

    first, last = np.clip(np.sort(_first_pixel_after(np.stack([start[:, 1], end[:, 1]])), axis=0), top, bottom)
    counts = last - first
    edge = np.repeat(np.arange(len(counts)), counts)
    row = first[edge] + np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]
    (x0, y0), (x1, y1) = start[edge].T, end[edge].T
    column = np.clip(_first_pixel_after(x0 + (row + 0.5 - y0) * (x1 - x0) / (y1 - y0)), left, right)

    # Each row is crossed an even number of times, so the rows end to end are runs that are out and in by turns.
    height, width = bottom - top, right - left
    runs = np.diff(np.sort((row - top) * width + column - left), prepend=0, append=height * width)
    return Patch(np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width), top, left)


def rasterise(outlines: Iterable[Outline], size: Size) -> Mask:
    mask = np.zeros(size, bool)
    for outline in outlines:
        patch = rasterise_patch(outline, size)
        mask[patch.box] |= patch.mask
    return mask


def rasterise_numbered(outlines: Iterable[tuple[int, Outline]], size: Size) -> NDArray[np.uint16]:
    """Where outlines overlap, the lower number takes the pixel."""
    numbers = np.zeros(size, np.uint16)
    for number, outline in sorted(outlines, key=lambda pair: -pair[0]):
        patch = rasterise_patch(outline, size)
        numbers[patch.box][patch.mask] = number
    return numbers


def trace(mask: Mask, top: int = 0, left: int = 0) -> Outline:
    """The outline along pixel edges, which rasterises to exactly this mask."""
    if not mask.any():
        return MultiPolygon()
    padded = np.pad(mask, 1).astype(np.int8)
    edges = np.concatenate([_level_edges(padded), _level_edges(padded.T)[..., ::-1]])
    faces = shapely.get_parts(shapely.polygonize(np.asarray(shapely.linestrings(edges + np.array([left, top])))))
    x, y = shapely.get_coordinates(shapely.point_on_surface(faces)).T
    return as_outline(MultiPolygon(list(faces[mask[(y - top).astype(int), (x - left).astype(int)]])))


def trace_numbered(numbers: Array) -> Iterator[tuple[int, Outline]]:
    for number, box in enumerate(scipy.ndimage.find_objects(numbers), 1):
        if box is not None:
            yield number, trace(numbers[box] == number, box[0].start, box[1].start)


def _first_pixel_after(coordinate: Array) -> Array:
    pixel: Array = np.floor(coordinate + 0.5).astype(np.int64)
    return pixel


def _level_edges(padded: Array) -> Array:
    """Horizontal stretches of border. They break where the inside changes side, so corners that touch are nodes."""
    side = np.diff(padded, axis=0)
    y, x = np.nonzero(np.diff(side, axis=1))
    starts = np.flatnonzero(side[y, x + 1])
    corners = np.stack([x, y], axis=1).astype(float)
    return np.stack([corners[starts], corners[starts + 1]], axis=1)
