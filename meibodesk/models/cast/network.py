"""The networks that reconstruct a jaw from a photo, and how a photo is shown to them.

`depth_views` defines the views and units. The layers' names are the names of the tensors in model files.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from meibodesk.arrays import Array, Mask
from meibodesk.jaws.reconstruction.depth_views import COLUMNS, FRONT_SPACING, ROWS, TEETH
from meibodesk.jaws.reconstruction.photos import LOOKED_AT, Aspect, pixel_centres
from meibodesk.jaws.reconstruction.templates import Templates
from meibodesk.jaws.reconstruction.usual_jaw import UsualJaw
from meibodesk.models.cast.depth_losses import Critic
from meibodesk.models.cast.reprojection import Reprojected, reprojected
from meibodesk.models.core.stored import Stored
from meibodesk.models.core.unet import UNet

# The channels at each level of a new network's three U-Nets.
CAST_WIDTHS: dict[str, tuple[int, ...]] = {
    "finder": (12, 24, 40, 48, 48),
    "front": (32, 48, 64, 96, 128),
    "occlusal": (16, 32, 48, 64, 96),
}

# These scale lengths to values near 1 for the networks, and their outputs back. Trained weights depend on them.
POSITION_UNIT = 25
FRONT_OFFSET_UNITS = (1.5, 3, 12)  # rightward, upward, and toward the camera
MIN_SPREAD = 0.4
SPREAD_UNIT = 3
MEAN_HEIGHT = -8
HEIGHT_UNIT = 6
OUTLINE_LOGIT_GAIN = 2

QUARTER_TURNS = 4
POSITION_CHANNELS = 2
STD_FLOOR = 1e-3  # a flat picture has a standard deviation of 0, which cannot be divided by


class PixelPrediction(NamedTuple):
    """What the network makes of each pixel of a batch of views."""

    points: Tensor  # (batch, rows, columns, 3): the point of the standard pose that it shows
    spread: Tensor  # (batch, rows, columns): how far out that point may be
    places: Tensor  # (batch, 1 + `TEETH`, rows / 2, columns / 2): logits of the gum and of each tooth
    is_upper: Tensor  # (batch,): the logit that the jaw is an upper one


class CastNetwork(nn.Module):
    """Three U-Nets that work one after another, and the usual jaws that are fitted to their result.

    `finder` separates the jaw from its background, and `recogniser` reads from its features how the jaw is viewed.
    `front` gives the point that each of the jaw's pixels shows, from either aspect. `placer` reads from its features
    which tooth that is on, and `jaw_teller` which jaw. `occlusal` completes what a view from the front shows from
    above. `critic` is used only by the adversarial recipes.

    A network that is not `tooth_by_tooth` knows only upper jaws from the front, and has `usual` for its `templates`.
    """

    pixel_positions: Tensor  # (rows, columns, 2): rightward and downward from the view's middle
    camera_axes: Tensor  # for each aspect

    def __init__(
        self, finder: Sequence[int], front: Sequence[int], occlusal: Sequence[int], tooth_by_tooth: bool = False
    ) -> None:
        super().__init__()
        self.finder = UNet(finder, outputs=1)
        # From the picture and its mask to three offsets and a spread.
        self.front = UNet(front, outputs=4, inputs=2 + POSITION_CHANNELS)
        # From the partial view to the jaw's outline and its heights.
        self.occlusal = UNet(occlusal, outputs=2, inputs=len(Reprojected) + POSITION_CHANNELS)
        self.placer = nn.Conv2d(front[0], 1 + TEETH, kernel_size=1)
        self.critic = Critic()
        self.usual = Stored(UsualJaw)
        self.templates = Stored(Templates)
        self.recogniser = nn.Linear(finder[-1], len(Aspect) * QUARTER_TURNS) if tooth_by_tooth else None
        self.jaw_teller = nn.Linear(front[-1], 1) if tooth_by_tooth else None

        positions = pixel_centres(np.zeros(2), FRONT_SPACING, COLUMNS, ROWS)
        self.register_buffer("pixel_positions", torch.from_numpy(positions).float(), persistent=False)
        axes = np.array([aspect.camera.axes for aspect in Aspect])
        self.register_buffer("camera_axes", torch.from_numpy(axes).float(), persistent=False)

    def find(self, photos: Tensor) -> tuple[Tensor, Tensor | None]:
        """Takes standardised photos of shape (batch, 1, rows, columns) to the logits that each pixel is on the jaw.

        Also returns, if it can tell, the logits of each aspect with each count of anticlockwise quarter turns.
        """
        levels = self.finder.encode(photos)
        views = self.recogniser(levels[-1].mean(dim=(2, 3))).float() if self.recogniser else None
        return self.finder.head(self.finder.decode(levels))[:, 0].float(), views

    def read(self, cut_outs: Tensor, is_occlusal: Tensor) -> PixelPrediction:
        """Predicts points for a batch of what `cut_out` gives.

        A point is its pixel's position plus an offset. That is mostly depth, and also corrects sideways for a camera
        that is not quite where it should be.
        """
        levels = self.front.encode(self._with_positions(cut_outs))
        summary = levels[-1].mean(dim=(2, 3))
        is_upper = self.jaw_teller(summary)[:, 0].float() if self.jaw_teller else summary.new_zeros(len(summary))
        features = self.front.decode(levels)
        outputs = self.front.head(features).float().permute(0, 2, 3, 1)
        places = self.placer(features).float()
        with torch.autocast(cut_outs.device.type, enabled=False):  # bfloat16 is too coarse for coordinates
            right_and_up = self.pixel_positions * self.pixel_positions.new_tensor([1, -1])
            at_zero_depth = functional.pad(right_and_up, (0, 1))
            along_axes = at_zero_depth + outputs[..., :3] * outputs.new_tensor(FRONT_OFFSET_UNITS)
            points = along_axes @ self.camera_axes[is_occlusal.long(), None] + outputs.new_tensor(LOOKED_AT)
        spread = MIN_SPREAD + SPREAD_UNIT * functional.softplus(outputs[..., 3])
        return PixelPrediction(points, spread, places, is_upper)

    def from_above(self, partial: Tensor) -> tuple[Tensor, Tensor]:
        """Completes a batch of `partial_views`. Returns the logits that each pixel is on the jaw, and its heights."""
        heights = (partial[:, Reprojected.HEIGHTS] - MEAN_HEIGHT) / HEIGHT_UNIT
        inputs = torch.cat([heights.nan_to_num()[:, None], partial[:, Reprojected.CONFIDENCE :]], dim=1)
        outputs = self.occlusal(self._with_positions(inputs)).float()
        return OUTLINE_LOGIT_GAIN * outputs[:, 0], MEAN_HEIGHT + HEIGHT_UNIT * outputs[:, 1]

    def _with_positions(self, channels: Tensor) -> Tensor:
        """Adds two channels that tell the network where each pixel is."""
        positions = (self.pixel_positions / POSITION_UNIT).permute(2, 0, 1).expand(len(channels), -1, -1, -1)
        return torch.cat([channels, positions], dim=1).contiguous(memory_format=torch.channels_last)


def partial_views(front: PixelPrediction, outlines: Tensor) -> Tensor:
    """Returns what front views show from above, in the shape (batch, `Reprojected`, rows, columns), with no gradient.

    `outlines` mark the jaw in each. If there are fewer of them than views, only the first views are taken.
    """
    gum_probability = front.places.softmax(dim=1)[:, :1]
    tooth_probability = functional.interpolate(1 - gum_probability, scale_factor=2)[:, 0]
    count = len(outlines)
    return reprojected(front.points[:count], front.spread[:count], tooth_probability[:count], outlines)


def standardised(picture: Array, within: Mask | None = None) -> Array:
    """Returns a picture as standard scores, by the statistics of the region `within` or else of the whole."""
    values = picture if within is None else picture[within]
    return np.asarray((picture - values.mean()) / (values.std() + STD_FLOOR), np.float32)


def cut_out(picture: Array, outline: Mask) -> Array:
    """Returns two channels, the standardised jaw on zeros and its mask, so that no background reaches the network."""
    return np.stack([standardised(picture, outline) * outline, outline.astype(np.float32)])
