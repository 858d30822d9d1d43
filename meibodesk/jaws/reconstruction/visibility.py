"""What the front view and the occlusal view show of a reconstructed surface. `depth_views` defines the units.

A depth map here has the shape (`ROWS`, `COLUMNS`). It is greater where the surface is nearer, and NaN beside it.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from meibodesk.arrays import Array, Mask, unit
from meibodesk.jaws.pose import outward_sign
from meibodesk.jaws.reconstruction.depth_views import COLUMNS, ROWS, ViewPlacement, flat_indices, occlusal_cells
from meibodesk.jaws.reconstruction.placed_camera import PlacedCamera
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.samples import samples_of
from meibodesk.jaws.scan import Scan

OUTLINE_TOLERANCE_PX = 2.5
CLOUD_GAP_PX = 5
FAR_AWAY = -99
DEPTH_MAP_SAMPLE_SPACING = 0.3  # about half a pixel, so that no pixel is missed

# A vertex is hidden if it lies further behind the depth map than the sum of these two, as its surface faces the camera.
DEPTH_TOLERANCE = 0.8
SLANT_TOLERANCE = 0.5  # it grows as the surface turns away, and spans more depths within one pixel
MIN_FACING_COSINE = 0.15  # a surface that is seen more edge on than this shows nothing of its form
HIDDEN_SMOOTHING_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class FittedCamera:
    """The camera of the front view, as a linear map that allows for a little perspective.

    `matrix` has the shape (7, 2). It takes a point's x, y, z, three terms of perspective and 1 to its row and column.
    """

    matrix: Array

    @classmethod
    def of(cls, front: Array, seen: Mask) -> "FittedCamera":
        """Fits the camera that best takes the front view's points, of shape (rows, columns, 3), to their pixels."""
        return cls(np.linalg.lstsq(_terms(front[seen]), np.argwhere(seen))[0])

    @classmethod
    def along(cls, axes: Array, points: Array) -> "FittedCamera":
        """Returns the camera with no perspective that frames these points. `axes` begin with its right and its up."""
        right, up = unit(axes[:2])
        frame = ViewPlacement.around(np.column_stack([points @ right, -points @ up]))
        linear = np.column_stack([-up, right]) / frame.spacing
        perspective = np.zeros((3, 2))
        offset = np.array([ROWS, COLUMNS]) / 2 - 0.5 - frame.middle[::-1] / frame.spacing
        return cls(np.vstack([linear, perspective, offset]))

    def project(self, points: Array) -> Array:
        """Returns the row and the column of each point, unrounded."""
        return np.asarray(_terms(points) @ self.matrix)

    def nearness(self, points: Array) -> Array:
        """Returns how far each point lies along the direction to the camera."""
        down, right = self.matrix[:3].T
        return np.asarray(points @ unit(np.cross(down, right)))

    def within(self, outline: Mask, points: Array) -> Mask:
        """Returns which points fall inside a mask of the front view, or very near it."""
        distances = scipy.ndimage.distance_transform_edt(~outline)
        # A point beyond the view takes a distance that is well over the tolerance.
        of_points = scipy.ndimage.map_coordinates(distances, self.project(points).T, order=1, cval=9)
        return np.asarray(of_points < OUTLINE_TOLERANCE_PX)

    def depth_map(self, scan: Scan) -> Array:
        points = _dense_points(scan)
        return _nearest_in_each_pixel(self.project(points).round().astype(int), self.nearness(points))

    def hidden(self, scan: Scan, depth_map: Array) -> Mask:
        """Returns which vertices face away from the camera or lie behind others. `depth_map` is this scan's."""
        facing = np.ones(len(scan.vertices))
        if not scan.is_cloud:
            facing = outward_sign(scan.vertices, scan.normals) * self.nearness(scan.normals)
        tolerance = DEPTH_TOLERANCE + SLANT_TOLERANCE / facing.clip(MIN_FACING_COSINE)

        rows, columns = self.project(scan.vertices).round().astype(int).clip(0, [ROWS - 1, COLUMNS - 1]).T
        nearest = np.nan_to_num(depth_map, nan=-np.inf)[rows, columns]
        is_hidden = (facing < MIN_FACING_COSINE) | (self.nearness(scan.vertices) < nearest - tolerance)
        # Smoothing takes away the specks.
        smoothed = scan.smoothed(is_hidden[:, None].astype(np.float32), HIDDEN_SMOOTHING_ROUNDS)
        return np.asarray(smoothed[:, 0] > 0.5)


def hidden_along(axes: Array, scan: Scan) -> Mask:
    """Returns which vertices are hidden from a distant camera with these axes."""
    camera = FittedCamera.along(axes, scan.vertices)
    return camera.hidden(scan, camera.depth_map(scan))


def view_of_cloud(cloud: Scan, axes: Array) -> tuple[Array, Mask]:
    """Frames a cloud as a camera with about these axes sees it. Returns each pixel's point, and which have one."""
    left, _, right = np.linalg.svd(axes)
    camera = PlacedCamera.along(left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right)  # the nearest rotation
    positions = camera.project(cloud.vertices)
    frame = ViewPlacement.around(positions)
    cells = np.floor((positions - frame.middle)[:, ::-1] / frame.spacing + [ROWS / 2, COLUMNS / 2]).astype(int)
    nearness = np.nan_to_num(_nearest_in_each_pixel(cells, camera.nearness(cloud.vertices)), nan=FAR_AWAY)
    # What lies behind shows through the gaps between the points, until they are closed.
    nearness = scipy.ndimage.grey_closing(nearness, (CLOUD_GAP_PX, CLOUD_GAP_PX))
    return camera.unproject(frame.pixel_centres(), nearness).astype(np.float32), nearness > FAR_AWAY


def shown_areas(axes: Array, jaw: ScanWithPlaces) -> Array:
    """Returns how much of a distant camera's picture each vertex covers."""
    facing = np.abs(jaw.scan.normals @ axes[2])
    return np.asarray(jaw.areas * facing * ~hidden_along(axes, jaw.scan))


def within_from_above(outline: Mask, points: Array) -> Mask:
    """Returns which points fall inside a mask of the occlusal view, or in a pixel next to it."""
    widened = scipy.ndimage.binary_dilation(outline).astype(np.uint8)
    return np.asarray(scipy.ndimage.map_coordinates(widened, occlusal_cells(points).T, order=0) > 0)


def _terms(points: Array) -> Array:
    """Returns the terms that a `FittedCamera` weighs. As it looks along x, perspective scales a point by its x."""
    perspective = points[:, :1] * points / 100
    return np.column_stack([points, perspective, np.ones(len(points))])


@lru_cache(maxsize=1)  # one scan is usually looked at from several sides in a row
def _dense_points(scan: Scan) -> Array:
    return scan.vertices if scan.is_cloud else samples_of(scan, DEPTH_MAP_SAMPLE_SPACING).points


def _nearest_in_each_pixel(cells: Array, nearness: Array) -> Array:
    """Returns the depth map of points, given each one's (row, column) and its nearness."""
    pixels, is_inside = flat_indices(cells)
    depths = np.full(ROWS * COLUMNS, -np.inf, np.float32)
    np.maximum.at(depths, pixels, nearness[is_inside].astype(np.float32))
    return np.where(np.isfinite(depths), depths, np.nan).reshape(ROWS, COLUMNS)
