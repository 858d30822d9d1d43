"""Reconstructing a shape from one line drawing. `depth_views` defines the views and units."""

from functools import cached_property

import cv2
import numpy as np
import scipy
import torch

from meibodesk.arrays import Array, Mask
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.jaws.reconstruction import sketches
from meibodesk.jaws.reconstruction.depth_views import FRONT_SPACING, MIRROR
from meibodesk.jaws.reconstruction.fusing import Reconstruction
from meibodesk.jaws.reconstruction.visibility import FittedCamera, occlusal_depth_map
from meibodesk.jaws.scan import Scan
from meibodesk.models.core.model import TrainedModel, with_fallback
from meibodesk.models.sketch.network import SketchNetwork

MIN_INK_PIXELS = 100
CLOUD_TRUST = 0.05  # it is low, so the jaw stays near its usual shape

# A reconstruction that fails one of these is doubted.
MIN_PAPER_PIXELS = 20
MAX_PAPER_STD = 0.1  # of the tones between the lines
MIN_SILHOUETTE_IOU = 0.77

CLOSING_RADIUS_PX = 6  # gaps in a drawn outline that are up to twice as wide as this are closed


class SketchModel(TrainedModel[SketchNetwork]):
    """A sketch network, ready to use. `tones` are a grey picture of any size, from 0 to 1.

    It has the same two methods as `CastModel`, and its outline is the ink.
    """

    task = Task.SKETCH

    @staticmethod
    def network_builder(info: ModelInfo) -> type[SketchNetwork]:
        return SketchNetwork

    def outline(self, tones: Array) -> Mask:
        return sketches.ink_of(tones)

    @with_fallback
    @torch.inference_mode()
    def reconstruct(self, tones: Array, outline: Mask) -> Reconstruction | None:
        """Returns a mesh if the network learned from jaws, and otherwise a cloud. With too little ink, returns None."""
        self.network.eval()
        if outline.sum() < MIN_INK_PIXELS:
            return None
        lines, frame = sketches.framed_lines(outline)
        scan, axes = self._predict_shape(lines)

        camera = FittedCamera.along(axes, scan.vertices)
        depth_map = camera.depth_map(scan)
        return Reconstruction(
            scan=scan,
            inferred=camera.hidden(scan, depth_map),
            units_per_pixel=FRONT_SPACING / frame.spacing,
            front=depth_map,
            occlusal=occlusal_depth_map(scan),
            doubts=_doubts(frame.cut(tones), lines, depth_map),
        )

    def _predict_shape(self, lines: Array) -> tuple[Scan, Array]:
        """Returns the cloud, or the usual jaw bent to it, and the axes of the camera."""
        points, axes = self._predict_cloud(lines)
        usual = self.network.usual.value
        if usual is None:
            return Scan(points), axes
        # The mirrored drawing gives a second opinion.
        mirrored_points, _ = self._predict_cloud(lines[:, ::-1].copy())
        cloud = Scan(np.vstack([points, mirrored_points * MIRROR]))
        return usual.spread_over(usual.bent_to(cloud, trust=CLOUD_TRUST), cloud), axes

    def _predict_cloud(self, lines: Array) -> tuple[Array, Array]:
        """Runs the network on one drawing, and returns its points and the axes of its camera."""
        if self.network.restorer:
            batch = self.network.restore(self._as_batch(sketches.dilated(lines))).sigmoid()
        else:
            batch = self._as_batch(lines)
        clouds, axes = self.network(batch, self._starting_points.to(self.device))
        return clouds[0].cpu().numpy(), axes[0].cpu().numpy()

    def _as_batch(self, lines: Array) -> torch.Tensor:
        return torch.from_numpy(lines)[None].to(self.device)

    @cached_property
    def _starting_points(self) -> torch.Tensor:
        return torch.from_numpy(self.network.starting_points())


def _doubts(tones: Array, lines: Array, depth_map: Array) -> tuple[str, ...]:
    """Returns the reasons not to believe a reconstruction. All three arguments are front views."""
    doubts = []
    drawn = _silhouette(lines > 0)
    away_from_lines = cv2.dilate(lines, np.ones((5, 5))) == 0
    paper = tones[drawn & away_from_lines]
    if len(paper) < MIN_PAPER_PIXELS or paper.std() > MAX_PAPER_STD:
        doubts.append("it is not a line drawing on plain paper")

    reconstructed = _silhouette(np.isfinite(depth_map))
    if (drawn & reconstructed).sum() / (drawn | reconstructed).sum() < MIN_SILHOUETTE_IOU:
        doubts.append("its outline fits no shape that the model knows")
    return tuple(doubts)


def _silhouette(mask: Mask) -> Mask:
    """Returns all that a mask encloses, even where it is not quite closed."""
    margin = CLOSING_RADIUS_PX + 2  # Thickening must not reach the picture's edge.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * CLOSING_RADIUS_PX + 1, 2 * CLOSING_RADIUS_PX + 1))
    thickened = cv2.dilate(np.pad(mask, margin).astype(np.uint8), disc)
    filled = scipy.ndimage.binary_fill_holes(thickened).astype(np.uint8)
    return np.asarray(cv2.erode(filled, disc)[margin:-margin, margin:-margin] > 0)
