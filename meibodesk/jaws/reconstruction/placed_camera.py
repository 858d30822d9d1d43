"""A camera that ties a jaw to the pixels of one picture. Positions in a picture are (rightward, downward)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from meibodesk.arrays import Array
from meibodesk.jaws.reconstruction.photos import LOOKED_AT, Camera
from meibodesk.jaws.scan import at_most
from meibodesk.jaws.views import FRONT

MAX_FITTED_POINTS = 400
PERSPECTIVE_UNIT = 1000  # a camera's perspective is this over its distance, which may be infinite
PERSPECTIVE_STIFFNESS = 3  # the misfit, in the jaw's units, that weighs as much as one more unit of perspective


@dataclass(frozen=True, eq=False)
class PlacedCamera:
    """A pinhole camera, with the scale and the middle of its picture.

    `settings` are a `Camera`'s elevation, swing and roll, its perspective, the logarithm of the pixels to a unit of
    length, and the position of `LOOKED_AT`.
    """

    settings: Array
    is_mirrored: bool = False  # whether the picture was taken in a mirror

    @classmethod
    def along(cls, axes: Array, is_mirrored: bool = False) -> "PlacedCamera":
        """Returns the camera with these axes, at the usual distance, whose picture has its origin at `LOOKED_AT`."""
        angles = scipy.spatial.transform.Rotation.from_matrix(axes @ FRONT.T).as_euler("xyz", degrees=True)
        perspective = PERSPECTIVE_UNIT / Camera.distance
        return cls(np.array([*angles, perspective, 0, 0, 0]), is_mirrored)

    @cached_property
    def axes(self) -> Array:
        """Three rows: the picture's right, its up, and the way to the camera, all as they are with no mirror."""
        elevation, swing, roll = self.settings[:3]
        return Camera(elevation, swing=swing, roll=roll).axes

    @property
    def pixels_per_unit(self) -> float:
        return float(np.exp(self.settings[4]))

    def project(self, points: Array) -> Array:
        """Returns the position of each point in the picture."""
        along_axes = (points - LOOKED_AT) @ self.axes.T
        return np.asarray(self.settings[5:] + along_axes[..., :2] * self._scales_at(along_axes[..., 2]))

    def nearness(self, points: Array) -> Array:
        """Returns how much nearer each point is than `LOOKED_AT`."""
        return np.asarray((points - LOOKED_AT) @ self.axes[2])

    def unproject(self, positions: Array, nearness: Array) -> Array:
        """Returns the points that are seen at these positions, and that are so near."""
        right_and_up = (positions - self.settings[5:]) / self._scales_at(nearness)
        return np.asarray(np.concatenate([right_and_up, nearness[..., None]], axis=-1) @ self.axes + LOOKED_AT)

    def with_settings(self, settings: Array) -> "PlacedCamera":
        return PlacedCamera(settings, self.is_mirrored)

    def laid_on(self, points: Array, positions: Array) -> "PlacedCamera":
        """Returns the camera rolled, scaled and shifted so that the points fall nearest to the positions."""
        # As complex numbers, a roll and a scale are one factor.
        own, wanted = (rows @ np.array([1, 1j]) for rows in (self.project(points), positions))
        factor = np.vdot(own - own.mean(), wanted - wanted.mean()) / (np.var(own) * len(own))
        settings = self.settings.copy()
        settings[2] += np.angle(factor, deg=True) * (1 if self.is_mirrored else -1)
        settings[4] += np.log(abs(factor))
        settings[5:] += (positions - self.with_settings(settings).project(points)).mean(axis=0)
        return self.with_settings(settings)

    def fitted_to(self, points: Array, positions: Array) -> "PlacedCamera":
        """Returns the camera, near this one, that best takes many points to their positions."""
        points = at_most(points, MAX_FITTED_POINTS)
        positions = at_most(positions, MAX_FITTED_POINTS)
        start = self.laid_on(points, positions)

        def misfits(settings: Array) -> Array:
            in_pixels = self.with_settings(settings).project(points) - positions
            unusual_perspective = PERSPECTIVE_STIFFNESS * (settings[3] - start.settings[3])
            return np.append(in_pixels / start.pixels_per_unit, unusual_perspective)

        return self.with_settings(scipy.optimize.least_squares(misfits, start.settings, method="lm").x)

    def _scales_at(self, nearness: Array) -> Array:
        """Returns the pixels rightward and downward to a unit right and up, for points that are so near."""
        enlargement = 1 / (1 - nearness * self.settings[3] / PERSPECTIVE_UNIT)
        return np.asarray(self.pixels_per_unit * enlargement[..., None] * [-1 if self.is_mirrored else 1, -1])
