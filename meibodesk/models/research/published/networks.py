"""PSPNet and ReSeg, from chapters 2 and 3 of Wang, *Structure-Aware Representation Learning*, 2023.

Each sees the whole picture, squeezed into a square. As published, PSPNet draws only eyelid and atrophy, and ReSeg only
glands. Here both have all three outputs. The layers' names are the names of the tensors in model files.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from meibodesk.models.core.unet import ConvBlock
from meibodesk.models.research.published.resnet import ResNet

PYRAMID_BINS = (1, 2, 3, 6)  # PSPNet pools its features into grids with so many cells a side
MAX_GLANDS = 50  # ReSeg's count is a share of this
EMBEDDING_LENGTH = 32
RESEG_WIDTHS: dict[str, tuple[int, ...]] = {"decoder": (64, 32)}  # the channels at half size and at full size


class WholeLidOutput(IntEnum):
    """The channels of a published network's maps."""

    EYELID = 0
    GLANDS = 1
    ATROPHY = 2


class WholeLidPrediction(NamedTuple):
    """What a published network gives for a batch. What only the other network gives is None."""

    maps: Tensor  # logits of shape (batch, `WholeLidOutput`, side, side)
    upper: Tensor  # for each picture, the logit that it is of an upper lid
    any_atrophy: Tensor | None = None  # PSPNet: for each picture, the logit that it has any atrophy
    embeddings: Tensor | None = None  # ReSeg: (batch, `EMBEDDING_LENGTH`, side, side), and alike within one gland
    gland_count: Tensor | None = None  # ReSeg: for each picture


class WholeLidNetwork(nn.Module):
    """Takes standardised pictures of shape (batch, 1, side, side) to a `WholeLidPrediction`."""

    side: int
    backbone: ResNet


class GridMeans(nn.Module):
    """Gives what `AdaptiveAvgPool2d` does, which Apple's GPU lacks unless the cells divide the picture evenly."""

    def __init__(self, bins: int) -> None:
        super().__init__()
        self.bins = bins

    def forward(self, features: Tensor) -> Tensor:
        down, across = (self._weights(side).to(features) for side in features.shape[2:])
        return down.T @ features @ across

    def _weights(self, side: int) -> Tensor:
        """Returns how much each pixel along a side counts in each cell, in the shape (side, bins)."""
        return functional.adaptive_avg_pool1d(torch.eye(side), self.bins)


class PSPNet(WholeLidNetwork):
    """A pyramid scene parsing network on ResNet-50, with a head that says whether there is any atrophy."""

    side = 400

    def __init__(self) -> None:
        super().__init__()
        # The last two stages dilate and do not stride, so the features are an eighth of the picture's size.
        self.backbone = ResNet(depth=50, stages=[(1, 1), (2, 1), (1, 2), (1, 4)])
        channels = self.backbone.outputs
        self.pyramid = nn.ModuleList(
            nn.Sequential(GridMeans(bins), nn.Conv2d(channels, channels // len(PYRAMID_BINS), 1), nn.ReLU())
            for bins in PYRAMID_BINS
        )
        self.head = nn.Sequential(
            ConvBlock(2 * channels, 512), nn.Dropout2d(0.1), nn.Conv2d(512, len(WholeLidOutput), kernel_size=1)
        )
        # This head answers for the picture as a whole.
        self.whole = nn.Sequential(nn.Linear(channels, 256), nn.ReLU(), nn.Linear(256, 2))

    def forward(self, pictures: Tensor) -> WholeLidPrediction:
        """Classifies each pixel by its own features, and by their means over ever smaller parts of the picture."""
        features = self.backbone(pictures)
        pooled = [_resized_like(level(features), features) for level in self.pyramid]
        maps = _resized_like(self.head(torch.cat([features, *pooled], dim=1)), pictures)
        upper, any_atrophy = self.whole(features.mean(dim=(2, 3))).float().T
        return WholeLidPrediction(maps.float(), upper, any_atrophy=any_atrophy)


def _resized_like(maps: Tensor, reference: Tensor) -> Tensor:
    return functional.interpolate(maps, reference.shape[2:], mode="bilinear")


class ReNetLayer(nn.Module):
    """Runs recurrent networks both ways along every row and then every column, and gives 2 x `hidden` channels."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        along_rows = nn.GRU(inputs, hidden, batch_first=True, bidirectional=True)
        along_columns = nn.GRU(2 * hidden, hidden, batch_first=True, bidirectional=True)
        self.sweeps = nn.ModuleList([along_rows, along_columns])

    def forward(self, features: Tensor) -> Tensor:
        lines = features.permute(0, 2, 3, 1)  # by picture, line, position along the line, and channel
        for sweep in self.sweeps:
            swept, _ = sweep(lines.flatten(0, 1))
            # Swapping the axes makes columns the lines of the second sweep, and then swaps them back.
            lines = swept.unflatten(0, lines.shape[:2]).transpose(1, 2)
        return lines.permute(0, 3, 1, 2)


class SkipDecoder(nn.Module):
    """Doubles the size of ReSeg's features twice, and each time adds what a convolution sees of the picture there.

    A gland is two or three pixels wide in ReSeg's view, and so cannot be drawn from the swept features alone.
    """

    def __init__(self, inputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        half, full = widths
        self.norm = nn.BatchNorm2d(inputs)
        self.sees_full = ConvBlock(1, full // 2)
        self.sees_half = ConvBlock(full // 2, half // 2, stride=2)
        self.to_half = nn.ConvTranspose2d(inputs, half, kernel_size=2, stride=2)
        self.to_full = nn.ConvTranspose2d(half, full, kernel_size=2, stride=2)
        self.merge_half = ConvBlock(half + half // 2, half)
        self.merge_full = ConvBlock(full + full // 2, full)

    def forward(self, features: Tensor, pictures: Tensor) -> Tensor:
        seen_full = self.sees_full(pictures)
        half = self.merge_half(torch.cat([self.to_half(self.norm(features)), self.sees_half(seen_full)], dim=1))
        return torch.as_tensor(self.merge_full(torch.cat([self.to_full(half), seen_full], dim=1)))


class ReSeg(WholeLidNetwork):
    """A recurrent network that gives masks, an embedding for each pixel, and a count of the glands.

    ResNet-18's first stage stands in for the first layers of VGG-16. A model of MeiboDesk 0.1 has no widths for a
    `decoder`, and in its place two plain doublings, with which it learned very slowly.
    """

    side = 256

    def __init__(self, decoder: Sequence[int] = (), hidden: int = 100) -> None:
        super().__init__()
        self.backbone = ResNet(depth=18, stages=[(1, 1)])
        self.sweeps = nn.Sequential(ReNetLayer(self.backbone.outputs, hidden), ReNetLayer(2 * hidden, hidden))
        channels = 2 * hidden + self.backbone.outputs
        self.up = SkipDecoder(channels, decoder) if decoder else _plain_doublings(channels, hidden)
        last_width = decoder[-1] if decoder else hidden // 2
        self.head = nn.Conv2d(last_width + 1, len(WholeLidOutput) + EMBEDDING_LENGTH, kernel_size=1)
        # This head answers for the picture as a whole.
        self.whole = nn.Sequential(
            ConvBlock(2 * hidden, 64, stride=2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 2)
        )

    def forward(self, pictures: Tensor) -> WholeLidPrediction:
        """Classifies and embeds each pixel by the swept features, the backbone's, and its own tone."""
        local = self.backbone(pictures)
        swept = self.sweeps(local)
        features = torch.cat([swept, local], dim=1)
        full_size = self.up(features, pictures) if isinstance(self.up, SkipDecoder) else self.up(features)
        outputs = self.head(torch.cat([full_size, pictures], dim=1)).float()
        upper, count_logit = self.whole(swept).float().T
        return WholeLidPrediction(
            maps=outputs[:, : len(WholeLidOutput)],
            upper=upper,
            embeddings=outputs[:, len(WholeLidOutput) :],
            gland_count=MAX_GLANDS * count_logit.sigmoid(),
        )


def _plain_doublings(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.ConvTranspose2d(inputs, width, kernel_size=2, stride=2),
        nn.ReLU(),
        nn.ConvTranspose2d(width, width // 2, kernel_size=2, stride=2),
        nn.ReLU(),
    )
