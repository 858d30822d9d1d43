"""Turning outlines into masks and masks into outlines. This is the project's one rasteriser and one tracer.

Coordinates are ImageJ's, so that areas equal those that users get in Fiji. x runs right and y runs down, and pixel
(0, 0) spans (0, 0) to (1, 1). A pixel is inside an outline when its centre is: on a left or top edge it is out, on a
right or bottom edge it is in. A mask is a boolean array of shape (height, width).
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry

from meibodesk.arrays import Array, Mask

# An area of a picture. It may have holes and several parts, or be empty, and an empty one is false.
Outline = Polygon | MultiPolygon

# An invalid outline's vertices are rounded to this many steps a pixel before it is repaired.
REPAIR_STEPS_PER_PIXEL = 2**24

_EMPTY_POLYGON = Polygon()


class Size(NamedTuple):
    """A picture's size in pixels, in the order of an array's shape."""

    height: int
    width: int


@dataclass(frozen=True)
class Patch:
    """The part of a full-size mask that can be non-zero. `top` and `left` are its first row and column there."""

    mask: Mask
    top: int
    left: int

    @property
    def box(self) -> tuple[slice, slice]:
        """The index that cuts the patch's rectangle out of a full-size array."""
        height, width = self.mask.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)


def read_only(pixels: Array) -> Array:
    """Returns a view of the array that cannot be written to."""
    view = pixels.view()
    view.flags.writeable = False
    return view


def polygons(geometry: BaseGeometry | Array) -> list[Polygon]:
    """Returns the parts that have an area, without the stray points and lines that set operations leave."""
    if isinstance(geometry, Polygon):
        return [geometry] if geometry.area > 0 else []
    parts = shapely.get_parts(shapely.get_parts(geometry))  # twice, as a collection may hold multipolygons
    return [part for part in parts if isinstance(part, Polygon) and part.area > 0]


def as_outline(geometry: BaseGeometry) -> Outline:
    """Returns a valid outline that covers the geometry's area. It is empty if the geometry has none."""
    if not geometry.is_valid:
        # Edges that lie a rounding error apart leave GEOS's repair invalid.
        snapped = shapely.transform(geometry, _snap_to_repair_grid)
        geometry = shapely.make_valid(snapped, method="structure", keep_collapsed=False)
    parts = polygons(geometry)
    return parts[0] if len(parts) == 1 else MultiPolygon(parts)


def _snap_to_repair_grid(points: Array) -> Array:
    return np.asarray(np.round(points * REPAIR_STEPS_PER_PIXEL) / REPAIR_STEPS_PER_PIXEL)


def largest_polygon(geometry: BaseGeometry) -> Polygon:
    """Returns the part with the greatest area, or an empty polygon if no part has any."""
    return max(polygons(geometry), key=shapely.area, default=_EMPTY_POLYGON)


def clip_to_picture(outline: Outline, size: Size) -> Outline:
    """Returns the part of an outline that lies on a picture. An outline that lies wholly on it is not touched."""
    left, top, right, bottom = outline.bounds
    if left >= 0 and top >= 0 and right <= size.width and bottom <= size.height:
        return outline
    return as_outline(outline.intersection(shapely.box(0, 0, size.width, size.height)))


def rings(outline: Outline) -> list[Array]:
    """Returns each part's outer edge and then its holes, as rows of x and y with the first repeated at the end."""
    if isinstance(outline, Polygon) and outline and not shapely.get_num_interior_rings(outline):
        return [shapely.get_coordinates(outline)]  # nearly every outline, and ten times as quick
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(outline))]


def rasterise(outlines: Iterable[Outline], size: Size) -> Mask:
    """Returns a mask of the pixels that are inside any of the outlines."""
    return mask_of(rasterise_patches(outlines, size), size)


def mask_of(patches: Iterable[Patch], size: Size) -> Mask:
    """Returns a mask of the whole picture, with the pixels of all the patches."""
    mask = np.zeros(size, bool)
    for patch in patches:
        mask[patch.box] |= patch.mask
    return mask


def rasterise_numbered(outlines: Iterable[tuple[int, Outline]], size: Size) -> NDArray[np.uint16]:
    """Returns a picture in which each outline's pixels hold its number, and the rest hold 0.

    Where outlines overlap, the lower number takes the pixel.
    """
    numbers = np.zeros(size, np.uint16)
    highest_first = sorted(outlines, key=lambda pair: -pair[0])
    patches = rasterise_patches((outline for _, outline in highest_first), size)
    for (number, _), patch in zip(highest_first, patches, strict=True):
        numbers[patch.box][patch.mask] = number
    return numbers


def rasterise_patch(outline: Outline, size: Size) -> Patch:
    """Rasterises one outline within its bounding box."""
    return next(rasterise_patches([outline], size))


def rasterise_patches(outlines: Iterable[Outline], size: Size, margin: int = 0) -> Iterator[Patch]:
    """Rasterises each outline within its bounding box, widened by `margin` pixels and cut to the picture.

    A lid's glands take little longer together than one does alone. Think of every row of every patch laid end to end
    in one long line of pixels. An outline crosses each row an even number of times, so the crossings cut that line into
    runs that are outside and inside by turns.
    """
    outline_array = np.fromiter(outlines, object)
    left, top, right, bottom = _pixel_boxes(outline_array, size, margin).T
    width = right - left
    height = bottom - top
    patch_ends = (width * height).cumsum()
    patch_starts = patch_ends - width * height

    # Find where on the long line each crossing lies. `origins` is where the picture's pixel (0, 0) would lie.
    outline_index, row, x = _row_crossings(outline_array, size.height)
    column = _first_pixel_after(x.clip(left[outline_index], right[outline_index]))
    origins = patch_starts - width * top - left
    crossings = origins[outline_index] + row * width[outline_index] + column

    run_lengths = np.diff(np.sort(np.concatenate([patch_starts, crossings, patch_ends])))
    run_is_inside = np.arange(len(run_lengths)) % 2 == 1

    # A patch has a run for each of its crossings, one more for its start, and an empty one after its end.
    runs_per_patch = np.bincount(outline_index, minlength=len(outline_array)) + 2
    run_ranges = pairwise([0, *runs_per_patch.cumsum().tolist()])
    boxes = np.array([top, left, height, width]).T.tolist()
    for (first, stop), (patch_top, patch_left, patch_height, patch_width) in zip(run_ranges, boxes, strict=True):
        pixels = run_is_inside[first:stop].repeat(run_lengths[first:stop])
        yield Patch(pixels.reshape(patch_height, patch_width), patch_top, patch_left)


def _pixel_boxes(outlines: Array, size: Size, margin: int) -> Array:
    """Returns a row of left, top, right and bottom for each outline, in whole pixels. An empty one gets zeros."""
    bounds = shapely.bounds(outlines)
    widened = np.where(np.isnan(bounds), 0, bounds + margin * np.array([-1, -1, 1, 1]))
    return _first_pixel_after(widened.clip(0, (size.width, size.height, size.width, size.height)))


def _first_pixel_after(coordinate: Array) -> Array:
    """Returns the index of the first column, or row, whose centre lies strictly beyond the coordinate."""
    pixel: Array = np.floor(coordinate + 0.5).astype(np.int64)
    return pixel


def _row_crossings(outlines: Array, height: int) -> tuple[Array, Array, Array]:
    """Finds wherever an edge crosses the middle of a row of pixels.

    Returns three arrays with an entry for each crossing: the outline's index, the row, and x.
    """
    parts, outline_of_part = shapely.get_parts(outlines, return_index=True)
    all_rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    vertices, ring_of_vertex = shapely.get_coordinates(all_rings, return_index=True)
    x, y = vertices.T

    # Edge i runs from vertex i to vertex i + 1. The step from one ring to the next is no edge, and crosses nothing.
    row_below = _first_pixel_after(y.clip(0, height))
    is_edge = ring_of_vertex[1:] == ring_of_vertex[:-1]
    rows_crossed = np.abs(row_below[1:] - row_below[:-1]) * is_edge

    # Each edge is repeated for every row that it crosses, and its rows count up to just above its lower end.
    start = np.arange(len(rows_crossed)).repeat(rows_crossed)
    end = start + 1
    stop_row = np.maximum(row_below[1:], row_below[:-1])
    row = np.arange(len(start)) + (stop_row - rows_crossed.cumsum())[start]

    crossing_x = x[start] + (row + 0.5 - y[start]) * (x[end] - x[start]) / (y[end] - y[start])
    return outline_of_part[part_of_ring[ring_of_vertex[start]]], row, crossing_x


def trace(mask: Mask, top: int = 0, left: int = 0) -> Outline:
    """Returns the outline along pixel edges that rasterises to exactly this mask.

    For a mask that was cut out of a picture, `top` and `left` are its first row and column there.
    """
    if not mask.any():
        return MultiPolygon()
    padded = _padded(mask)
    ring = _single_ring(padded)
    if ring is not None:
        return Polygon(ring + np.array([left, top], float))

    # The borders divide the plane into faces. One pixel of a face tells whether it is a piece of the mask or a hole.
    vertical_edges = _horizontal_edges(padded.T)[..., ::-1]
    edges = np.concatenate([_horizontal_edges(padded), vertical_edges]) + np.array([left, top])
    edge_lines = np.asarray(shapely.linestrings(edges))
    faces = shapely.get_parts(shapely.polygonize(edge_lines))
    x, y = shapely.get_coordinates(shapely.point_on_surface(faces)).T
    is_piece = mask[(y - top).astype(int), (x - left).astype(int)]
    return as_outline(MultiPolygon(list(faces[is_piece])))


def trace_numbered(numbers: Array) -> Iterator[tuple[int, Outline]]:
    """Yields each number above 0 that occurs in a numbered picture, with the outline of its pixels."""
    for number, box in enumerate(scipy.ndimage.find_objects(numbers), 1):
        if box is not None:
            rows, columns = box
            yield number, trace(numbers[box] == number, top=rows.start, left=columns.start)


def outer_ring(mask: Mask) -> Array:
    """Returns the corners round a mask's largest piece, with the first repeated at the end. It must have a piece."""
    ring = _single_ring(_padded(mask))
    if ring is not None:
        return ring
    return rings(largest_polygon(trace(mask)))[0]


def _padded(mask: Mask) -> Array:
    """Returns the mask as signed 0s and 1s, with a border of 0s, so that differences find every edge."""
    padded = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2), np.int8)
    padded[1:-1, 1:-1] = mask
    return padded


def _single_ring(padded: Array) -> Array | None:
    """Returns the corners in order, if the mask is one piece with no hole that nowhere touches itself. Else None.

    This is the quick way for the usual mask, as it builds no faces. Along each row and each column of the pixel grid,
    the corners pair off as the two ends of an edge. So the ring is walked by going along a row and a column in turn.
    """
    # The mixed difference of the four pixels round a grid point is 1 or -1 at a corner. It is 2 or -2 where two
    # pixels touch only diagonally.
    row_steps = padded[1:] - padded[:-1]
    turns = (row_steps[:, 1:] - row_steps[:, :-1]).ravel()
    corners = (turns != 0).nonzero()[0]
    if not (turns[corners] & 1).all():
        return None
    y, x = np.divmod(corners, padded.shape[1] - 1)

    # Corners are in reading order, so 0 and 1 share a horizontal edge, as do 2 and 3: `i ^ 1` is the partner of `i`.
    # Sorted by column, they pair off in the same way along the vertical edges.
    by_column = x.argsort(kind="stable")
    vertical_partner = by_column[by_column.argsort() ^ 1].tolist()
    order = [0, 1]
    corner = vertical_partner[1]
    while corner != 0:
        order += [corner, corner ^ 1]
        corner = vertical_partner[corner ^ 1]

    if len(order) != len(corners):  # the corners left over belong to a hole or to another piece
        return None
    return np.array([x, y]).T.take([*order, 0], axis=0)


def _horizontal_edges(padded: Array) -> Array:
    """Returns the horizontal stretches of a mask's border, with shape (edges, 2 ends, x and y).

    A stretch ends where the inside changes from above it to below it, so corners that touch become nodes.
    """
    inside_side = np.diff(padded, axis=0)  # 1 where the inside is below a grid line, and -1 where it is above
    y, x = np.nonzero(np.diff(inside_side, axis=1))
    corners = np.stack([x, y], axis=1).astype(float)
    starts = np.flatnonzero(inside_side[y, x + 1])  # the corners with border to their right
    return np.stack([corners[starts], corners[starts + 1]], axis=1)
