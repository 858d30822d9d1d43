"""What the networks make of one picture. `depth_views` defines views, places and units."""

from dataclasses import dataclass

import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.jaws.reconstruction.depth_views import FRONT_SPACING, ViewPlacement
from meibodesk.jaws.reconstruction.photos import MM_PER_PIXEL, WIDTH, Aspect
from meibodesk.jaws.scan import Scan

# A readout that fails one of these is doubted.
MIN_TEETH_SEEN = 6
MIN_PIXELS_PER_TOOTH = 4
MIN_MEAN_TOOTH_PROBABILITY = 0.72

SURE = 0.8  # of the tooth that a pixel is on


@dataclass(frozen=True, eq=False)
class ToothMap:
    """For gum and for each tooth, a map of its `probabilities` at every other row and column of a view."""

    probabilities: Array

    @property
    def places(self) -> Array:
        return np.asarray(self.probabilities.argmax(axis=0), np.uint8)

    @property
    def is_sure(self) -> Mask:
        """Which pixels are clearly on a certain tooth."""
        return np.asarray((self.places > 0) & (self.probabilities.max(axis=0) > SURE))

    def doubts(self, reliable: Mask) -> list[str]:
        """Returns the reasons to think that the view, whose `reliable` pixels are given, is not of a row of teeth."""
        reliable = reliable[::2, ::2]
        pixel_counts = np.bincount(self.places[reliable & self.is_sure])
        if (pixel_counts >= MIN_PIXELS_PER_TOOTH).sum() < MIN_TEETH_SEEN:
            return ["few teeth can be made out"]
        if self.probabilities.max(axis=0)[reliable & (self.places > 0)].mean() < MIN_MEAN_TOOTH_PROBABILITY:
            return ["it is unclear which tooth is which"]
        return []


@dataclass(frozen=True, eq=False)
class Readout:
    """The evidence of one picture, in about the standard pose. Its arrays are of the view unless they say otherwise."""

    is_sketch: bool
    axes: Array  # of the camera, roughly
    outline: Mask  # of the whole picture: the pixels of the cast, or a sketch's ink
    frame: ViewPlacement
    quarter_turns: int  # the picture was turned clockwise so often before the frame was laid on it
    on_jaw: Mask
    points: Array  # the point that each pixel shows
    reliable: Mask  # the pixels on the jaw whose points are to be believed
    teeth: ToothMap | None  # None from a network that tells no teeth in a sketch
    cloud: Scan  # all of the jaw that the networks make out, be it shown or hidden
    from_above: Mask | None  # the jaw's outline in the occlusal depth map, for a photo from the front
    upper_log_odds: float
    doubts: list[str]  # reasons not to believe it, in words for the user

    @property
    def aspect(self) -> Aspect:
        return Aspect.of(self.axes)

    @property
    def assumed_mm_per_unit(self) -> float:
        """The scale, if the picture spans as many millimetres as one from `meibodesk render` does."""
        mm_per_pixel = MM_PER_PIXEL * WIDTH / self.outline.shape[1]
        return float(mm_per_pixel * self.frame.spacing / FRONT_SPACING)

    @property
    def positions(self) -> Array:
        """Where each pixel of the view lies in the picture as it was given."""
        positions = self.frame.pixel_centres()
        width = np.rot90(self.outline, -self.quarter_turns).shape[1]
        height = self.outline.size // width
        for _ in range(self.quarter_turns):
            positions = np.stack([positions[..., 1], width - positions[..., 0]], axis=-1)
            width, height = height, width
        return positions
