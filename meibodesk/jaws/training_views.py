"""Views of a jaw, deformed anew for each, from which reconstruction is learned. Importing this imports Open3D."""

import numpy as np
from numpy.random import Generator

from meibodesk.arrays import Array
from meibodesk.jaws.depth_views import COLUMNS, FRONT_SPACING, OUTLINE_COLUMNS, ROWS, VIEW, occlusal_places
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.measurements import measure_jaw
from meibodesk.jaws.numbering import Jaw, arch_of, permanent
from meibodesk.jaws.photos import Camera, grid_of
from meibodesk.jaws.pose import turned
from meibodesk.jaws.rendering import Solid
from meibodesk.jaws.scan import Scan, transform

TILT = 7  # degrees, either way from `render`'s camera


def training_views(posed: Scan, labelling: Labelling, count: int, rng: Generator) -> Array:
    middles = {permanent(t.number): t.middle for t in measure_jaw(posed.vertices, labelling).teeth}
    teeth = [middles.get(number, np.full(3, np.nan)) for number in arch_of(Jaw.UPPER)[1:-1]]
    views = np.zeros(count, VIEW)
    for view in views:
        bent = _deformed(np.vstack([*teeth, posed.vertices]), rng)
        jaw = _trimmed(Scan(bent[len(teeth) :].astype(np.float32), posed.faces), rng)
        camera = Camera(
            Camera.elevation + rng.uniform(-TILT, TILT), rng.uniform(-4, 4), rng.uniform(-4, 4), rng.uniform(220, 420)
        )
        low, high = np.quantile(camera.project(jaw.vertices), [0, 1], axis=0)
        spacing = (high - low)[0] / OUTLINE_COLUMNS * rng.normal(1, 0.012)
        middle, scale, solid = (low + high) / 2 + rng.normal(0, 0.6, 2), FRONT_SPACING / spacing, Solid(jaw)
        points, normals = solid.seen(camera, grid_of(middle, spacing / 2, 2 * COLUMNS, 2 * ROWS))
        view["normals"] = np.ceil(126 * normals)
        view["front"] = scale * (points[::2, ::2] + points[1::2, 1::2]) / 2
        view["front"][np.abs(points[::2, ::2] - points[1::2, 1::2]).max(axis=-1) > 2.5] = np.inf  # on a cliff
        view["nearness"] = np.nan_to_num(scale * points @ camera.axes[2])
        view["teeth"] = scale * bent[: len(teeth)]
        starts = np.insert(occlusal_places()[..., ::-1] / scale, 1, 99, axis=-1)
        view["heights"] = scale * solid.hit(starts, np.array([0, -1, 0]))[0][..., 1]
    return views


def _deformed(points: Array, rng: Generator) -> Array:
    """Another arch form and palate, and teeth a little out of line."""
    points = points * rng.normal(1, [0.05, 0.07, 0.04])
    points[:, 2] *= 1 + rng.normal(0, 0.003) * points[:, 0]
    for bend, height in ((0.07, 0.5), (0.25, 0.13)):
        waves = np.sin(points @ rng.normal(0, bend, (3, 6)) + rng.uniform(0, 7, 6))
        points += waves @ rng.normal(0, height, (6, 3))
    return transform(turned(1, rng.normal(0, 2)), points)


def _trimmed(jaw: Scan, rng: Generator) -> Scan:
    """Sometimes the scan's edge lies elsewhere."""
    if rng.random() < 0.6:
        return jaw
    ragged = np.sin(jaw.vertices @ rng.normal(0, 0.12, (3, 5)) + rng.uniform(0, 7, 5)).sum(axis=1)
    x, y, _ = jaw.vertices.T + ragged
    return jaw.part((y > rng.uniform(-22, -15)) & (x > rng.uniform(-38, -26)))
