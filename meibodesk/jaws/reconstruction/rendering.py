"""Casting rays at a jaw, which needs no display. Importing this imports Open3D."""

from typing import NamedTuple

import cv2
import numpy as np
import open3d
import skimage

from meibodesk.arrays import Array, unit
from meibodesk.jaws.reconstruction import photos
from meibodesk.jaws.reconstruction.photos import Camera, Light
from meibodesk.jaws.samples import interpolate, nearest_corners
from meibodesk.jaws.scan import Scan

BACKGROUND_TONE = 0.1
PEN_WIDTH_PX = 2
LENS_BLUR_PX = 0.6

USUAL_CAMERA = Camera()
USUAL_LIGHT = Light()


class Hits(NamedTuple):
    """Where rays meet a mesh. The arrays have the rays' shape."""

    points: Array  # NaN for a ray that misses
    normals: Array  # zero for a ray that misses
    vertices: Array  # the index of the nearest vertex, and 0 for a ray that misses


class RayCaster:
    """A mesh that rays can be cast at."""

    def __init__(self, mesh: Scan) -> None:
        self._mesh = mesh
        self._scene = open3d.t.geometry.RaycastingScene()
        self._scene.add_triangles(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32))

    def hit(self, starts: Array, directions: Array) -> Hits:
        """Casts rays. Their starts and their unit directions are of shape (..., 3), and broadcast together."""
        rays = np.concatenate(np.broadcast_arrays(starts, directions), axis=-1, dtype=np.float32)
        cast = self._scene.cast_rays(rays)
        distances = cast["t_hit"].numpy()
        is_hit = np.isfinite(distances)
        points = rays[..., :3] + np.where(is_hit, distances, np.nan)[..., None] * rays[..., 3:]

        corners = self._mesh.faces[cast["primitive_ids"].numpy()[is_hit]]
        # Open3D gives the barycentric coordinates of only the second and the third corner.
        last_two = cast["primitive_uvs"].numpy()[is_hit]
        barycentric = np.column_stack([1 - last_two.sum(axis=1), last_two])

        normals = np.zeros((*is_hit.shape, 3), np.float32)
        normals[is_hit] = unit(interpolate(barycentric, self._mesh.normals[corners]))
        vertices = np.zeros(is_hit.shape, int)
        vertices[is_hit] = nearest_corners(barycentric, corners)
        return Hits(points, normals, vertices)

    def seen(self, camera: Camera, positions: Array) -> Hits:
        """Returns what a camera sees at these positions in its picture, with the normals along the camera's axes."""
        start, directions = camera.rays(positions)
        hits = self.hit(start, directions)
        return hits._replace(normals=photos.facing_camera(hits.normals, camera, directions))


def render(
    posed: Scan,
    sketch: bool = False,
    camera: Camera = USUAL_CAMERA,
    light: Light = USUAL_LIGHT,
    background: Array | float = BACKGROUND_TONE,
) -> Array:
    """Returns an 8-bit grey picture of a mesh in the standard pose: a photo, or a `sketch` in black on white."""
    positions = photos.pixel_centres(np.array([0, camera.drop]), photos.MM_PER_PIXEL, photos.WIDTH, photos.HEIGHT)
    hits = RayCaster(posed).seen(camera, positions)
    if sketch:
        lines = photos.lines_of(hits.normals, hits.points @ camera.axes[2], photos.MM_PER_PIXEL)
        thin_lines = skimage.morphology.skeletonize(lines).astype(np.float32)
        tones = 1 - cv2.dilate(thin_lines, np.ones((PEN_WIDTH_PX, PEN_WIDTH_PX)))
    else:
        tones = photos.shaded(hits.normals, light, background)
    return np.asarray(255 * cv2.GaussianBlur(tones, (0, 0), LENS_BLUR_PX)).round().astype(np.uint8)
