"""Open and closed curves, as arrays of (x, y) rows."""

import numpy as np
import scipy

from meibodesk.arrays import Array


def arc_lengths(curve: Array) -> Array:
    """The distance along the curve to each of its points."""
    return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(curve, axis=0).T))])


def resample(curve: Array, step: float) -> Array:
    along = arc_lengths(curve)
    stations = np.linspace(0, along[-1], max(2, round(along[-1] / step) + 1))
    return np.stack([np.interp(stations, along, axis) for axis in curve.T], axis=1)


def smooth_open(curve: Array, sigma: float) -> Array:
    """Smooths over `sigma` points and leaves both ends where they are."""
    reach = min(len(curve) - 1, int(3 * sigma) + 1)
    mirrored = np.concatenate(
        [2.0 * curve[0] - curve[reach:0:-1], curve, 2.0 * curve[-1] - curve[-2 : -reach - 2 : -1]]
    )
    return scipy.ndimage.gaussian_filter1d(mirrored, sigma, axis=0, radius=reach)[reach : reach + len(curve)]


def smooth_closed(ring: Array, sigma: float) -> Array:
    """Smooths over a distance of `sigma`, without the shrinking that plain blurring causes."""
    points = resample(ring, sigma / 2)[:-1]
    once = scipy.ndimage.gaussian_filter1d(points, 2, axis=0, mode="wrap")
    return np.asarray(2 * once - scipy.ndimage.gaussian_filter1d(once, 2, axis=0, mode="wrap"))


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def normals(curve: Array) -> Array:
    return np.asarray(unit(np.gradient(curve, axis=0))[:, ::-1] * [-1.0, 1.0])


def sample(values: Array, points: Array) -> Array:
    """Values between pixels, for points given as array indices (x, y)."""
    sampled: Array = scipy.ndimage.map_coordinates(values, [points[..., 1], points[..., 0]], order=1, mode="nearest")
    return sampled
