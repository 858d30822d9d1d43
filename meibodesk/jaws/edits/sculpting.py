"""Reshaping a surface: taking a tooth off it, or one dab of a brush that is centred on a vertex and fades outward."""

import numpy as np
import scipy

from meibodesk.arrays import Array, Mask, dots, lengths, unit
from meibodesk.jaws.edits.regions import under_brush
from meibodesk.jaws.scan import Scan

PULL_SHARE = 0.12  # one dab moves the brush's centre by this share of its radius
SMOOTHING_ROUNDS = 3
ANCHORING = 1e-6  # holds a piece in place that touches nothing else, whose equations would have no one solution


def pulled(scan: Scan, vertex: int, radius: float, outward: bool) -> Scan:
    """Returns the scan with the surface under the brush pulled out along its mean normal, or pushed in."""
    vertices, strengths = _brush(scan, vertex, radius)
    direction = unit(scan.normals[vertices].sum(axis=0))
    if not outward:
        direction = -direction
    return _with_shifts(scan, vertices, strengths * direction * PULL_SHARE * radius)


def smoothed(scan: Scan, vertex: int, radius: float) -> Scan:
    """Returns the scan with the surface under the brush smoothed.

    Vertices move only along their normals, so that the mesh does not slide or draw in its edge.
    """
    vertices, strengths = _brush(scan, vertex, radius)
    normals = scan.normals[vertices]
    to_smooth = (scan.smoothed(scan.vertices, SMOOTHING_ROUNDS) - scan.vertices)[vertices]
    return _with_shifts(scan, vertices, strengths * normals * dots(to_smooth, normals)[:, None])


def smoothed_away(scan: Scan, removed: Mask) -> Scan:
    """Returns the mesh with the `removed` vertices, such as a tooth's, laid across their edge as healed gum."""
    return Scan(filled_in(scan, scan.vertices, removed), scan.faces)


def filled_in(scan: Scan, values: Array, unknown: Mask) -> Array:
    """Returns `values`, which have a row for each vertex, with each `unknown` row the mean of its neighbours'."""
    if not unknown.any():
        return values
    joins = scan.neighbours[np.flatnonzero(unknown)].astype(float)
    system = scipy.sparse.diags_array(joins.sum(axis=1) + ANCHORING) - joins[:, unknown]
    pulls = joins[:, ~unknown] @ values[~unknown] + ANCHORING * values[unknown]
    filled = values.copy()
    filled[unknown] = scipy.sparse.linalg.splu(system.tocsc()).solve(pulls)
    return filled


def _brush(scan: Scan, vertex: int, radius: float) -> tuple[Array, Array]:
    """Returns the vertices under the brush, and a column of their strengths, from 1 at its centre to 0 at its edge."""
    vertices = under_brush(scan, vertex, radius)
    distances = lengths(scan.vertices[vertices] - scan.vertices[vertex])[:, None]
    return vertices, (1 - (distances / radius) ** 2) ** 2


def _with_shifts(scan: Scan, vertices: Array, shifts: Array) -> Scan:
    positions = scan.vertices.copy()
    positions[vertices] += shifts.astype(np.float32)
    moved = Scan(positions, scan.faces)
    # The new normals follow the winding. If the old ones had been turned to face outward, these are turned too.
    sign = np.sign(dots(moved.normals, scan.normals).sum())
    return moved.with_normals(moved.normals * sign)
