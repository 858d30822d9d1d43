"""A small U-Net that does its work at half resolution, where a CPU gets the most for its time."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def conv_block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.block = conv_block(width, width)

    def forward(self, features: Tensor) -> Tensor:
        return torch.add(features, self.block(features))


class UNet(nn.Module):
    """Takes a picture whose sides are multiples of `multiple`, and gives logits of the same size."""

    def __init__(self, widths: Sequence[int], outputs: int, inputs: int = 1) -> None:
        super().__init__()
        self.multiple: int = 2 ** len(widths)
        self.stem = nn.Sequential(conv_block(inputs, widths[0], kernel=6, stride=2), Residual(widths[0]))
        self.down = nn.ModuleList(
            nn.Sequential(conv_block(fine, coarse, stride=2), Residual(coarse), Residual(coarse))
            for fine, coarse in pairwise(widths)
        )
        self.narrow = nn.ModuleList(conv_block(coarse, fine, kernel=1) for fine, coarse in pairwise(widths))
        self.merge = nn.ModuleList(conv_block(width, width) for width in widths[:-1])
        self.head = nn.Sequential(nn.Conv2d(widths[0], 4 * outputs, 1), nn.PixelShuffle(2))

    def encode(self, picture: Tensor) -> list[Tensor]:
        """Features from the finest to the coarsest."""
        levels = [self.stem(picture).contiguous(memory_format=torch.channels_last)]
        for down in self.down:
            levels.append(down(levels[-1]))
        return levels

    def forward(self, picture: Tensor) -> Tensor:
        logits: Tensor = self.head(self.decode(self.encode(picture)))
        return logits

    def decode(self, levels: list[Tensor]) -> Tensor:
        """Features at half the picture's size."""
        features = levels.pop()
        for narrow, merge in zip(self.narrow[::-1], self.merge[::-1], strict=True):
            features = merge(levels.pop() + functional.interpolate(narrow(features), scale_factor=2, mode="bilinear"))
        return features
