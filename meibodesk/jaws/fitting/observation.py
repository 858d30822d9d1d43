"""A readout as bare points, which can be moved until they agree with the picture and with another readout."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.jaws.reconstruction.depth_views import FRONT_SPACING, MIRROR, TEETH, mirrored_places
from meibodesk.jaws.reconstruction.photos import LOOKED_AT, Aspect
from meibodesk.jaws.reconstruction.placed_camera import PlacedCamera
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.readout import Readout
from meibodesk.jaws.scan import Scan

OUTLINE_TOLERANCE_MM = 1.2
MIN_SHARED_TEETH = 3
SURENESS_EXPONENT = 4


@dataclass(frozen=True, eq=False)
class Observation:
    """The reliable pixels of a readout, at every other row and column, and its whole cloud."""

    readout: Readout
    is_mirrored: bool
    positions: Array  # in the picture
    points: Array
    places: Array  # 0 unless the pixel is clearly on a tooth
    cloud: Scan
    scale: float = 1  # how much larger it has been made than the readout

    @classmethod
    def of(cls, readout: Readout, is_mirrored: bool) -> "Observation":
        assert readout.teeth is not None
        chosen = readout.reliable[::2, ::2]
        points = readout.points[::2, ::2][chosen]
        places = np.where(readout.teeth.is_sure, readout.teeth.places, 0)[chosen]
        positions = readout.positions[::2, ::2][chosen]
        if is_mirrored:
            cloud = Scan(readout.cloud.vertices * MIRROR)
            return cls(readout, True, positions, points * MIRROR, mirrored_places(places), cloud)
        return cls(readout, False, positions, points, places, readout.cloud)

    @property
    def aspect(self) -> Aspect:
        return self.readout.aspect

    @cached_property
    def camera(self) -> PlacedCamera:
        start = PlacedCamera.along(self.aspect.camera.axes, is_mirrored=self.is_mirrored)
        return start.fitted_to(self.points, self.positions)

    @cached_property
    def teeth(self) -> ScanWithPlaces:
        return ScanWithPlaces(Scan(self.points), self.places).part(self.places > 0)

    def tooth_areas(self, only_sure: bool) -> Array:
        """Returns how much of the picture each tooth covers, by tooth and in the points' units.

        A network puts a faint tooth into a gap. With `only_sure`, a pixel that it is unsure of counts for little.
        """
        teeth = self.readout.teeth
        assert teeth is not None
        on_jaw = self.readout.on_jaw[::2, ::2]
        if only_sure:
            pixel_counts = (teeth.probabilities[1:, on_jaw] ** SURENESS_EXPONENT).sum(axis=1)
        else:
            pixel_counts = np.bincount(teeth.places[on_jaw], minlength=1 + TEETH)[1:]
        areas = pixel_counts * (2 * FRONT_SPACING * self.scale) ** 2
        return np.asarray(areas[::-1] if self.is_mirrored else areas)

    def beyond_outline(self, points: Array) -> Array:
        """Returns how far outside the cast each point falls in the picture. A sketch has no filled outline."""
        if self.readout.is_sketch:
            return np.zeros(points.shape[:-1])
        distances = self._distances_from_outline
        pixels = self.camera.project(points).astype(int).clip(0, np.array(distances.shape[::-1]) - 1)
        return np.asarray(distances[pixels[..., 1], pixels[..., 0]] / self.camera.pixels_per_unit)

    def within_outline(self, points: Array) -> Mask:
        return self.beyond_outline(points) < OUTLINE_TOLERANCE_MM

    @cached_property
    def _distances_from_outline(self) -> Array:
        return cv2.distanceTransform((~self.readout.outline).astype(np.uint8), cv2.DIST_L2, 3)

    def on_rays(self) -> "Observation":
        """Moves each point sideways onto its pixel's ray, as a pixel's position is known and only its depth is not."""
        return self._with_points(self.camera.unproject(self.positions, self.camera.nearness(self.points)))

    def scaled_to(self, jaw: ScanWithPlaces) -> "Observation":
        """Scales the observation so that its teeth are as far apart from side to side as a jaw's."""
        shared = self.teeth.has_tooth & jaw.has_tooth
        own_spread, wanted_spread = (each.tooth_middles[shared, 2] for each in (self.teeth, jaw))
        if shared.sum() < MIN_SHARED_TEETH:
            return self
        factor = float(np.clip(wanted_spread.std() / own_spread.std(), 0.5, 2))
        points, cloud = (LOOKED_AT + factor * (each - LOOKED_AT) for each in (self.points, self.cloud.vertices))
        return replace(self, points=points, cloud=Scan(cloud), scale=factor * self.scale)

    def moved_by(self, shifts_of: Callable[[Array], Array]) -> "Observation":
        """Moves the points and the cloud by a function that gives the shift of any points."""
        cloud = self.cloud.vertices + shifts_of(self.cloud.vertices)
        return replace(self, points=self.points + shifts_of(self.points), cloud=Scan(cloud))

    def _with_points(self, points: Array) -> "Observation":
        """Returns the observation with its points moved a little. The cloud goes with the nearest of them."""
        _, nearest = Scan(self.points).nearest(self.cloud.vertices)
        return replace(self, points=points, cloud=Scan(self.cloud.vertices + (points - self.points)[nearest]))
