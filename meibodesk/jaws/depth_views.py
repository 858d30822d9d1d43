"""The front and the occlusal view in which a jaw is reconstructed, and fusing them into one surface.

Lengths are in units of which the jaw's outline in the picture is `OUTLINE_WIDTH` across, so about millimetres.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from meibodesk.arrays import Array, Mask
from meibodesk.jaws.photos import grid_of
from meibodesk.jaws.samples import samples_of
from meibodesk.jaws.scan import Scan, cells_of, lengths

COLUMNS, ROWS = 128, 96
TEETH = 14  # from 17 to 27
OUTLINE_WIDTH, OUTLINE_COLUMNS = 70, 120
FRONT_SPACING, OCCLUSAL_SPACING = OUTLINE_WIDTH / OUTLINE_COLUMNS, 0.72
OCCLUSAL_MIDDLE = np.array([0.0, -3])  # z and x
CLOUD_SPACING = 0.3
OVERHANG = 5
LONGEST_EDGE = 3.5  # in the front view; a longer one spans a gap between a near part and a far one
# One stored view for training. Normals and nearness are twice as fine, so that a picture can be shaded from them.
VIEW = np.dtype(
    [
        ("normals", "i1", (2 * ROWS, 2 * COLUMNS, 3)),
        ("nearness", "f2", (2 * ROWS, 2 * COLUMNS)),
        ("front", "f2", (ROWS, COLUMNS, 3)),
        ("heights", "f2", (ROWS, COLUMNS)),
        ("teeth", "f4", (TEETH, 3)),
    ]
)


@dataclass(frozen=True, eq=False)
class Fused:
    """`measured` marks the cloud's points that the picture shows. The others are inferred."""

    cloud: Scan
    measured: Mask
    mesh: Scan

    def scaled(self, factor: float) -> "Fused":
        return Fused(self.cloud.scaled(float(factor)), self.measured, self.mesh.scaled(float(factor)))


def occlusal_places(fineness: int = 1) -> Array:
    """z and x of each pixel."""
    return grid_of(OCCLUSAL_MIDDLE, OCCLUSAL_SPACING / fineness, fineness * COLUMNS, fineness * ROWS)


def reprojected(front: Array, seen: Mask) -> Array:
    """The heights that the front view's points show from above; NaN where it shows none."""
    between = (front[1:] + front[:-1])[seen[1:] & seen[:-1] & (lengths(front[1:] - front[:-1]) < LONGEST_EDGE)] / 2
    points = np.concatenate([front[seen], between])
    cells = _cells_of(points)
    inside = ((cells >= 0) & (cells < [COLUMNS, ROWS])).all(axis=1)
    heights = np.full(ROWS * COLUMNS, -np.inf, np.float32)
    np.maximum.at(heights, cells[inside] @ [1, COLUMNS], points[inside, 1].astype(np.float32))
    return np.where(np.isfinite(heights), heights, np.nan).reshape(ROWS, COLUMNS)


def fuse(front: Array, seen: Mask, heights: Array, covered: Mask) -> Fused:
    """The occlusal view is the surface. The front view adds what lies under the crowns, and trims it to its outline."""
    places = occlusal_places()
    top = _mesh_of(np.stack([places[..., 1], heights, places[..., 0]], axis=-1), covered, np.inf)
    top = top.part(_within_outline(top.vertices, front, seen))
    facing = _mesh_of(front, cv2.erode(seen.astype(np.uint8), np.ones((2, 2))) > 0, LONGEST_EDGE)
    above = Scan(samples_of(top, CLOUD_SPACING).points)
    # Near the rim only: further in, a front view that differs from the occlusal one is the less sure of the two.
    rim = scipy.ndimage.distance_transform_edt(covered) * OCCLUSAL_SPACING < OVERHANG
    under_crowns = rim[tuple(np.clip(_cells_of(facing.vertices), 0, [COLUMNS - 1, ROWS - 1]).T[::-1])]
    apart = under_crowns & (above.tree.query(facing.vertices)[0] > 2.5 * CLOUD_SPACING)
    under = Scan(facing.vertices, facing.faces[apart[facing.faces].sum(axis=1) >= 2])
    mesh = Scan(np.vstack([top.vertices, under.vertices]), np.vstack([top.faces, under.faces + len(top.vertices)]))
    mesh = mesh.part(np.isin(np.arange(len(mesh.vertices)), mesh.faces))
    points = samples_of(mesh, CLOUD_SPACING).points
    points = points[np.sort(cells_of(points, CLOUD_SPACING)[0])]
    shown = Scan(samples_of(facing, CLOUD_SPACING).points).tree.query(points)[0] < 2.5 * CLOUD_SPACING
    return Fused(Scan(points), np.asarray(shown), mesh)


def _cells_of(points: Array) -> Array:
    """Columns and rows of the occlusal view."""
    return np.asarray((points[:, [2, 0]] - OCCLUSAL_MIDDLE) / OCCLUSAL_SPACING + [COLUMNS / 2, ROWS / 2]).astype(int)


def _mesh_of(points: Array, kept: Mask, longest: float) -> Scan:
    grid = np.arange(kept.size).reshape(kept.shape)
    a, b, c, d = (part.ravel() for part in (grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]))
    faces, vertices = np.concatenate([np.stack([a, c, b], 1), np.stack([a, d, c], 1)]), points.reshape(-1, 3)
    short = lengths(vertices[faces] - vertices[np.roll(faces, 1, axis=1)]).max(axis=1) < longest
    return Scan(vertices.astype(np.float32), faces[short].astype(np.int32)).part(kept.ravel())


def _within_outline(points: Array, front: Array, seen: Mask) -> Mask:
    """By the camera that best explains where the front view's points lie in the picture."""

    def terms(some: Array) -> Array:
        return np.column_stack([some, some[:, :1] * some / 100, np.ones(len(some))])

    camera = np.linalg.lstsq(terms(front[seen]), np.argwhere(seen))[0]
    outside = scipy.ndimage.distance_transform_edt(~seen)
    return np.asarray(scipy.ndimage.map_coordinates(outside, (terms(points) @ camera).T, order=1, cval=9) < 2)
