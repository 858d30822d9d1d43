"""A gland's centreline, from one end of its outline to the other."""

from functools import lru_cache

import numpy as np
import shapely
import skimage
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from meibodesk.arrays import Array, Mask
from meibodesk.lids.curves import arc_lengths, resample, smooth_open, unit
from meibodesk.lids.raster import Size, rasterise

# Every gland is thinned at this width in pixels, so the result does not depend on the camera's resolution.
WIDTH = 8
LONGEST_SIDE = 1000


@lru_cache(maxsize=512)
def centreline(gland: Polygon) -> Array:
    corner, far_corner = np.reshape(gland.bounds, (2, 2))
    scale = min(WIDTH / girth(gland), LONGEST_SIDE / (far_corner - corner).max())
    size = Size(*((far_corner - corner) * scale + 3).astype(int)[::-1])
    mask = rasterise([shapely.transform(gland, lambda points: (points - corner) * scale + 1)], size)
    path = _longest_path(skimage.morphology.skeletonize(mask))
    if len(path) < 3 * WIDTH:
        return _long_axis(gland)
    # Thinning strays toward the corners at either end, so the ends are cut off and drawn again, straight.
    middle = resample(smooth_open(path, 0.4 * WIDTH)[WIDTH // 2 : -WIDTH // 2], 2)
    line = (middle - 0.5) / scale + corner
    return np.vstack([_exit(gland, line[0], line[0] - line[4]), line, _exit(gland, line[-1], line[-1] - line[-5])])


def girth(gland: BaseGeometry) -> float:
    """A quick estimate of a strip's width."""
    return 2 * gland.area / gland.length


def _longest_path(skeleton: Mask) -> Array:
    """The farthest pixel from anywhere is one end of it, and the farthest from that one is the other."""
    pixels = np.argwhere(skeleton)
    if len(pixels) < 2:
        return pixels[:, ::-1]
    walk, end = skimage.graph.MCP_Geometric(np.where(skeleton, 1.0, -1.0)), pixels[len(pixels) // 2]
    for _ in range(2):
        distances = walk.find_costs([end])[0][skeleton]
        end = pixels[np.where(np.isfinite(distances), distances, -1).argmax()]
    return np.array(walk.traceback(end))[::-1, ::-1]


def _long_axis(gland: Polygon) -> Array:
    """For a gland too stubby to have a skeleton."""
    edge = resample(shapely.get_coordinates(gland.convex_hull), gland.length / 200)
    direction = np.linalg.eigh(np.cov(edge.T))[1][:, 1]
    centre = shapely.get_coordinates(gland.convex_hull.centroid)[0]
    line = np.stack([_exit(gland.convex_hull, centre, sign * direction) for sign in (-1, 1)])
    return resample(line, max(arc_lengths(line)[-1] / 8, 1e-6))


def _exit(gland: BaseGeometry, start: Array, heading: Array) -> Array:
    """Where a ray first leaves the gland."""
    ray = shapely.LineString([start, start + unit(heading) * gland.length])
    hits = shapely.get_coordinates(ray.intersection(gland.boundary))
    if not len(hits) or not shapely.contains_xy(gland, *start):
        return start
    nearest: Array = hits[np.hypot(*(hits - start).T).argmin()]
    return nearest
