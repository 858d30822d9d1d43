"""Reading a line drawing of a jaw, or of another shape. `depth_views` defines the views and units."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import scipy
import torch

from meibodesk.arrays import Array, Mask
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction import sketches
from meibodesk.jaws.reconstruction.depth_views import MIRROR, TEETH, mirrored_places
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.reconstruction.readout import Readout, ToothMap
from meibodesk.jaws.reconstruction.visibility import view_of_cloud
from meibodesk.jaws.scan import Scan
from meibodesk.models.core.model import TrainedModel, with_fallback
from meibodesk.models.sketch.network import SketchNetwork, Understanding

MIN_INK_PIXELS = 100

# A readout that fails one of these is doubted.
MIN_PAPER_PIXELS = 20
MAX_PAPER_STD = 0.1  # of the tones between the lines
MIN_SILHOUETTE_IOUS = {Aspect.FRONT: 0.77, Aspect.OCCLUSAL: 0.62}  # from above, a lower jaw is a thin band

CLOSING_RADIUS_PX = 6  # gaps in a drawn outline that are up to twice as wide as this are closed


class SketchModel(TrainedModel[SketchNetwork]):
    """A sketch network, ready to use. `tones` are a grey picture of any size, from 0 to 1.

    It has the same two methods as `CastModel`, and its outline is the ink.
    """

    task = Task.SKETCH

    @staticmethod
    def network_builder(info: ModelInfo) -> Callable[..., SketchNetwork]:
        return partial(SketchNetwork, tooth_by_tooth=info.tooth_by_tooth)

    def outline(self, tones: Array) -> Mask:
        return sketches.ink_of(tones)

    @with_fallback
    @torch.inference_mode()
    def read(self, tones: Array, outline: Mask, jaw: Jaw | None = None) -> Readout | None:
        """Reads the ink as a drawing of that `jaw`, or of the likelier one. With too little ink, returns None."""
        self.network.eval()
        if outline.sum() < MIN_INK_PIXELS:
            return None
        lines, frame = sketches.framed_lines(outline)
        drawings = self._understand(lines)
        upper_log_odds = 0.0 if drawings.is_upper is None else float(drawings.is_upper.mean().cpu())
        templates = self.network.templates.value
        jaw = templates.likelier(upper_log_odds) if templates and not jaw else jaw

        start = torch.from_numpy(self.network.starting_points(jaw or Jaw.UPPER)).to(self.device)
        plain, mirrored = self.network.move(drawings, start.expand(2, -1, -1)).cpu().numpy()
        # For a jaw, the mirrored drawing gives a second opinion.
        cloud = Scan(np.vstack([plain, mirrored * MIRROR]) if self.network.is_for_jaws else plain)
        axes = drawings.axes[0].cpu().numpy()
        points, on_shape = view_of_cloud(cloud, axes)
        teeth = _tooth_map(drawings)
        return Readout(
            is_sketch=True,
            axes=axes,
            outline=outline,
            frame=frame,
            quarter_turns=0,
            on_jaw=on_shape,
            points=points,
            reliable=on_shape,
            teeth=teeth,
            cloud=cloud,
            from_above=None,
            upper_log_odds=upper_log_odds,
            doubts=_doubts(frame.cut(tones), lines, on_shape, Aspect.of(axes))
            + (teeth.doubts(on_shape) if teeth else []),
        )

    def _understand(self, lines: Array) -> Understanding:
        """Runs the network on a drawing and on its mirror image."""
        if self.network.restorer:
            lines = sketches.dilated(lines)
        batch = torch.from_numpy(np.stack([lines, lines[:, ::-1]])).to(self.device)
        if self.network.restorer:
            batch = self.network.restore(batch).sigmoid()
        drawings: Understanding = self.network(batch)
        return drawings


def _tooth_map(drawings: Understanding) -> ToothMap | None:
    """Averages the teeth of a drawing with those of its mirror image, flipped back."""
    if drawings.places is None:
        return None
    plain, mirrored = drawings.places.cpu()
    opposite_places = mirrored_places(np.arange(1 + TEETH)).tolist()
    return ToothMap(((plain + mirrored[opposite_places].flip(2)) / 2).softmax(dim=0).numpy())


def _doubts(tones: Array, lines: Array, on_shape: Mask, aspect: Aspect) -> list[str]:
    """Returns the reasons not to believe a readout. The arrays are views."""
    doubts = []
    drawn = _silhouette(lines > 0)
    away_from_lines = cv2.dilate(lines, np.ones((5, 5))) == 0
    paper = tones[drawn & away_from_lines]
    if len(paper) < MIN_PAPER_PIXELS or paper.std() > MAX_PAPER_STD:
        doubts.append("it is not a line drawing on plain paper")

    reconstructed = _silhouette(on_shape)
    if (drawn & reconstructed).sum() / (drawn | reconstructed).sum() < MIN_SILHOUETTE_IOUS[aspect]:
        doubts.append("its outline fits no shape that the model knows")
    return doubts


def _silhouette(mask: Mask) -> Mask:
    """Returns all that a mask encloses, even where it is not quite closed."""
    margin = CLOSING_RADIUS_PX + 2  # Thickening must not reach the picture's edge.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * CLOSING_RADIUS_PX + 1, 2 * CLOSING_RADIUS_PX + 1))
    thickened = cv2.dilate(np.pad(mask, margin).astype(np.uint8), disc)
    filled = scipy.ndimage.binary_fill_holes(thickened).astype(np.uint8)
    return np.asarray(cv2.erode(filled, disc)[margin:-margin, margin:-margin] > 0)
