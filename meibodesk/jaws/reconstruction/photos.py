"""Pictures of a jaw that stands in the standard pose: the camera, its light, and a line drawing.

`normals` here are a picture of shape (rows, columns, 3). They are along the camera's axes, and zero beside the jaw.
"""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from meibodesk.arrays import Array, Mask, dots, unit
from meibodesk.jaws.pose import rotation_about
from meibodesk.jaws.views import FRONT

# The picture that `render` makes. Its scale holds at the distance of `LOOKED_AT`.
WIDTH = 640
HEIGHT = 480
MM_PER_PIXEL = 0.16
LOOKED_AT = np.array([0.0, -6, 0])

HIGHLIGHT_SQUARINGS = 5  # squaring five times gives the highlight an exponent of 32
MIN_FACING_COSINE = 0.02  # a normal on the jaw faces the camera by at least this, which tells it from the background

CREASE_BLUR_MM = 0.3
MIN_CREASE_CONCAVITY = 0.45  # radians a millimetre
# One part hides another where the depth jumps by more than this between pixels, beside what a steep slope explains.
MIN_DEPTH_JUMP_MM = 1.5
STEEP_SLOPE = 5
BACKGROUND_NEARNESS_MM = -99


@dataclass(frozen=True)
class Camera:
    """A pinhole camera that points at `LOOKED_AT`. By default it is in front of the jaw and a little above its crowns.

    Angles are degrees, and the distance is in millimetres. A position in its picture is in millimetres rightward and
    downward, on the plane through `LOOKED_AT`.
    """

    elevation: float = 25
    turn: float = 0
    roll: float = 0
    distance: float = 300
    swing: float = 0  # a turn about the picture's own upright, where `turn` is about the jaw's
    drop: float = 0  # how far below `LOOKED_AT` the middle of the picture lies

    @property
    def axes(self) -> Array:
        """Three rows: the picture's right, its up, and the way to the camera."""
        raised = rotation_about(0, self.elevation) @ rotation_about(1, self.turn)
        rotation = rotation_about(2, self.roll) @ rotation_about(1, self.swing) @ raised
        return np.asarray(rotation[:3, :3] @ FRONT)

    def project(self, points: Array) -> Array:
        """Returns the position of each point in the picture."""
        along_axes = (points - LOOKED_AT) @ self.axes.T
        depths = self.distance - along_axes[..., 2:]
        return np.asarray(along_axes[..., :2] * [1, -1] * self.distance / depths)

    def rays(self, positions: Array) -> tuple[Array, Array]:
        """Returns where the camera is, and the unit vectors from there through these positions in its picture."""
        start = LOOKED_AT + self.distance * self.axes[2]
        targets = LOOKED_AT + (positions * [1, -1]) @ self.axes[:2]
        return start, unit(targets - start)


class Aspect(StrEnum):
    """The side of a jaw that a picture shows: its front with the teeth up, or its crowns with the front teeth up."""

    FRONT = "front"
    OCCLUSAL = "occlusal"

    @classmethod
    def of(cls, axes: Array) -> "Aspect":
        """Returns the aspect that a camera with these axes is nearer to."""
        return max(cls, key=lambda aspect: float(aspect.camera.axes[2] @ axes[2]))

    @property
    def camera(self) -> Camera:
        """The camera of `render`."""
        return Camera() if self is Aspect.FRONT else Camera(elevation=90, roll=180, drop=5)


@dataclass(frozen=True)
class Light:
    """The lighting of a photo, and the material that it falls on. Tones run from 0 to 1."""

    direction: tuple[float, float, float] = (-0.3, 0.45, 0.85)  # toward the light, along the camera's axes
    ambient: float = 0.25  # the share of the light that comes from all sides
    gloss: float = 0.08  # the tone that a highlight adds
    plaster: float = 0.9  # the tone of the jaw in full light


def pixel_centres(middle: Array, spacing: float, width: int, height: int) -> Array:
    """Returns the position (rightward, downward) of each pixel of a picture, in the shape (height, width, 2)."""
    rightward = spacing * (np.arange(width) - (width - 1) / 2)
    downward = spacing * (np.arange(height) - (height - 1) / 2)
    return np.asarray(np.stack(np.meshgrid(rightward, downward), axis=-1) + middle)


def on_jaw(normals: Array) -> Mask:
    return np.asarray(normals[..., 2] > 0)


def shaded(normals: Array, light: Light, background: Array | float) -> Array:
    """Returns the tones of a photo, from 0 to 1, by Blinn-Phong shading."""
    to_light = unit(np.array(light.direction, np.float32))
    to_camera = np.array([0, 0, 1], np.float32)
    diffuse = (normals @ to_light).clip(0)
    highlight = (normals @ unit(to_light + to_camera)).clip(0)
    for _ in range(HIGHLIGHT_SQUARINGS):
        highlight = highlight * highlight
    tones = light.plaster * (light.ambient + (1 - light.ambient) * diffuse) + light.gloss * highlight
    return np.where(on_jaw(normals), tones, background).clip(0, 1).astype(np.float32)


def lines_of(normals: Array, nearness: Array, mm_per_pixel: float, sensitivity: float = 1) -> Mask:
    """Returns the lines that a person would draw: the outline, the edges where one part hides another, and creases.

    `nearness` is each pixel's distance toward the camera. A `sensitivity` above 1 draws fainter creases too.
    """
    jaw = on_jaw(normals)
    blurred = cv2.GaussianBlur(normals, (0, 0), CREASE_BLUR_MM / mm_per_pixel)
    # Normals converge in a crease. The second term is subtracted because rows run down and the camera's y runs up.
    divergence = np.gradient(blurred[..., 0], axis=1) - np.gradient(blurred[..., 1], axis=0)
    creases = -divergence / mm_per_pixel * sensitivity > MIN_CREASE_CONCAVITY

    nearness = np.where(jaw, nearness, BACKGROUND_NEARNESS_MM).astype(np.float32)
    behind_neighbour = cv2.dilate(nearness, np.ones((3, 3))) - nearness
    edges = behind_neighbour > MIN_DEPTH_JUMP_MM + STEEP_SLOPE * mm_per_pixel
    return np.asarray((creases & jaw) | edges)


def facing_camera(normals: Array, camera: Camera, directions: Array) -> Array:
    """Takes normals of the standard pose to the camera's axes. `directions` are those of the rays that met them.

    A scan has no inside, so a normal that faces away is turned round, and the back of a face is lit as its front is.
    """
    signs = np.where(dots(normals, directions) > 0, -1, 1)
    along_axes = (normals * signs[..., None]) @ camera.axes.T
    along_axes[..., 2] = np.where(normals.any(axis=-1), along_axes[..., 2].clip(MIN_FACING_COSINE), 0)
    return np.asarray(along_axes, np.float32)
