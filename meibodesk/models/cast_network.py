"""The networks that reconstruct a jaw from a picture, and how a picture is shown to them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from meibodesk.arrays import Array
from meibodesk.jaws.depth_views import COLUMNS, FRONT_SPACING, ROWS, TEETH
from meibodesk.jaws.photos import LOOKED_AT, Camera, grid_of
from meibodesk.jaws.usual_jaw import UsualJaw
from meibodesk.models.unet import UNet

CAST_WIDTHS: dict[str, tuple[int, ...]] = {
    "finder": (8, 16, 24, 32),
    "front": (24, 40, 64, 96, 128),
    "occlusal": (16, 32, 48, 64, 64),
}
UNIT = 10  # the networks give lengths in these many millimetres
MEAN_HEIGHT = -8


class CastNetwork(nn.Module):
    """The finder separates the jaw from its background. The other two see it at one width, from the front and above."""

    places: Tensor
    axes: Tensor
    usual_heights: Tensor
    usual_teeth: Tensor

    def __init__(self, finder: Sequence[int], front: Sequence[int], occlusal: Sequence[int]) -> None:
        super().__init__()
        self.finder, self.front, self.occlusal = UNet(finder, 1), UNet(front, 4, inputs=3), UNet(occlusal, 2, inputs=5)
        self.locator = nn.Sequential(nn.Flatten(), nn.Linear(front[-1] * (ROWS * COLUMNS >> 2 * len(front)), 3 * TEETH))
        self.register_buffer("usual_heights", torch.zeros(ROWS, COLUMNS))
        self.register_buffer("usual_teeth", torch.zeros(TEETH, 3))
        places = torch.from_numpy(grid_of(np.zeros(2), FRONT_SPACING, COLUMNS, ROWS)).float()
        self.register_buffer("places", places, persistent=False)
        self.register_buffer("axes", torch.from_numpy(Camera().axes).float(), persistent=False)

    @property
    def usual(self) -> UsualJaw:
        return UsualJaw(self.usual_heights.cpu().numpy(), self.usual_teeth.cpu().numpy())

    def take_usual(self, usual: UsualJaw) -> None:
        self.usual_heights.copy_(torch.from_numpy(usual.heights))
        self.usual_teeth.copy_(torch.from_numpy(usual.teeth))

    def from_front(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of the jaw, the point of the standard pose that each pixel shows, and the middles of the teeth.

        Besides depth, it corrects sideways for a camera that is not quite where it should be.
        """
        levels = self.front.encode(self._located(pictures))
        teeth = self.usual_teeth + 0.3 * self.locator(levels[-1]).float().view(-1, TEETH, 3)
        outputs = self.front.decode(levels).float().permute(0, 2, 3, 1)
        with torch.autocast(pictures.device.type, enabled=False):
            along_axes = nn.functional.pad(self.places * self.places.new_tensor([1, -1]), (0, 1))
            along_axes = along_axes + outputs[..., 1:] * outputs.new_tensor([2, 3, 2 * UNIT])
            return outputs[..., 0], along_axes @ self.axes + outputs.new_tensor(LOOKED_AT), teeth

    def from_above(self, partial: Tensor, usual: Tensor) -> tuple[Tensor, Tensor]:
        """Corrects the `usual` heights by the `partial` ones, which are NaN where unseen. Gives logits too."""
        known = [((partial - usual) / 3).nan_to_num(), partial.isfinite().float(), (usual - MEAN_HEIGHT) / 6]
        outputs = self.occlusal(self._located(torch.stack(known, dim=1))).float()
        return outputs[:, 0], usual + 2 * outputs[:, 1]

    def _located(self, channels: Tensor) -> Tensor:
        places = (self.places / 25).permute(2, 0, 1).expand(len(channels), -1, -1, -1)
        return torch.cat([channels, places], dim=1).contiguous(memory_format=torch.channels_last)


def standardised(picture: Array) -> Array:
    return np.asarray((picture - picture.mean()) / (picture.std() + 1e-3), np.float32)
