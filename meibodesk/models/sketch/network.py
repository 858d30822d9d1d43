"""The networks that restore a sketch, estimate its view, and predict its cloud.

They follow chapter 5 of Wang, *Structure-Aware Representation Learning*, 2023. Views and lengths are those of
`depth_views`. The layers' names are the names of the tensors in model files.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from meibodesk.arrays import Array, unit
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.depth_views import COLUMNS, FRONT_SPACING, ROWS, TEETH
from meibodesk.jaws.reconstruction.photos import Camera
from meibodesk.jaws.reconstruction.templates import Templates
from meibodesk.jaws.reconstruction.usual_jaw import UsualJaw
from meibodesk.jaws.samples import samples_of
from meibodesk.models.core.stored import Stored
from meibodesk.models.core.unet import ConvBlock, Residual, UNet

# The channels at each level of a new network's two U-Nets.
SKETCH_WIDTHS: dict[str, tuple[int, ...]] = {"hourglass": (16, 32, 48, 64, 96), "restorer": (12, 16, 24)}
CODE_LENGTH = 128  # of the vector that describes a whole drawing
MOVER_WIDTH = 96
PLACER_WIDTH = 24
EXPECTED_MAP_SHAPE = (6, 8)
WAVE_COUNT = 24  # a starting point is described by its coordinates, and by so many learned sine waves of them

# These scale the networks' inputs and outputs. Trained weights depend on them.
VIEW_HALF_WIDTH = FRONT_SPACING * COLUMNS / 2
LINE_GAIN = 4
WAVE_UNIT = 8
MOVE_UNIT = 4

JAW_POINT_SPACING = 0.9
BALL_RADIUS = 16
BALL_POINTS = 8192


class Understanding(NamedTuple):
    """What the network makes of a batch of drawings, before it moves any point."""

    code: Tensor  # (batch, `CODE_LENGTH`)
    features: Tensor  # (batch, channels, rows / 2, columns / 2)
    axes: Tensor  # (batch, 3, 3): of the cameras
    # These are None unless the network goes tooth by tooth.
    places: Tensor | None  # (batch, 1 + `TEETH`, rows / 2, columns / 2): logits of the gum and of each tooth
    is_upper: Tensor | None  # (batch,): the logit that the jaw is an upper one


class SketchNetwork(nn.Module):
    """Moves any number of starting points, which lie on the usual jaw or on a ball, onto the shape that is drawn.

    `hourglass` reads the drawing. `coder` sums that up in one code, from which `viewer` estimates the camera. Each
    point is moved first by `whole`, which sees only the code, and then by `part`, which also sees the part of the
    drawing that the point falls on.

    `restorer` turns a rough sketch into lines like those of training. Without its widths there is none, and sketches
    are read as they were drawn.

    In a network that goes `tooth_by_tooth`, `placer` tells which tooth each pixel is on, `jaw_teller` tells the jaw,
    and points start on its `templates`. Any other has a `usual` upper jaw, or none if it is for other shapes.
    """

    def __init__(self, hourglass: Sequence[int], restorer: Sequence[int] = (), tooth_by_tooth: bool = False) -> None:
        super().__init__()
        self.restorer = UNet(restorer, outputs=1) if restorer else None
        self.hourglass = UNet(hourglass, outputs=1)
        self.hourglass.head = nn.Sequential()  # only its features are used
        self.usual = Stored(UsualJaw)
        self.templates = Stored(Templates)

        coarsest_pixels = ROWS * COLUMNS // 4 ** len(hourglass)
        self.coder = nn.Sequential(
            nn.Flatten(), nn.Linear(hourglass[-1] * coarsest_pixels, CODE_LENGTH), nn.LayerNorm(CODE_LENGTH), nn.SiLU()
        )
        self.viewer = nn.Linear(CODE_LENGTH, 3 * 3)
        self.waves = nn.Linear(3, WAVE_COUNT)
        self.whole = _Mover(inputs=3 + WAVE_COUNT)
        self.part = _Mover(inputs=3 + WAVE_COUNT + hourglass[0])
        self.placer = _Placer(hourglass[0]) if tooth_by_tooth else None
        self.jaw_teller = nn.Linear(CODE_LENGTH, 1) if tooth_by_tooth else None
        with torch.no_grad():  # a new network takes every drawing to be from the usual camera
            self.viewer.weight.zero_()
            self.viewer.bias.copy_(torch.from_numpy(Camera().axes).flatten())

    @property
    def is_for_jaws(self) -> bool:
        return self.usual.value is not None or self.templates.value is not None

    def starting_points(self, jaw: Jaw) -> Array:
        """Returns points on the usual jaw, or on a ball if the network has no jaw. They are the same each time."""
        templates = self.templates.value
        usual = templates.of(jaw).usual if templates else self.usual.value
        if usual is not None:
            return samples_of(usual.mesh, JAW_POINT_SPACING).points
        directions = unit(np.random.default_rng(0).normal(size=(BALL_POINTS, 3)))
        return (BALL_RADIUS * directions).astype(np.float32)

    def restore(self, dilated: Tensor) -> Tensor:
        """Takes thickened sketches, of shape (batch, rows, columns), to the logits of their clean lines."""
        assert self.restorer is not None
        logits: Tensor = self.restorer(dilated[:, None])[:, 0].float()
        return logits

    def forward(self, lines: Tensor) -> Understanding:
        """Reads lines of shape (batch, rows, columns)."""
        levels = self.hourglass.encode(LINE_GAIN * lines[:, None])
        code = self.coder(levels[-1])
        features = self.hourglass.decode(levels).float()
        return Understanding(
            code,
            features,
            axes=self.viewer(code).float().view(-1, 3, 3),
            places=self.placer(features, code).float() if self.placer else None,
            is_upper=self.jaw_teller(code)[:, 0].float() if self.jaw_teller else None,
        )

    def move(self, drawings: Understanding, start: Tensor) -> Tensor:
        """Moves starting points, of shape (batch, points, 3), onto the shapes that are drawn."""
        axes = drawings.axes.detach()  # the camera is learned from its own loss alone
        descriptions = torch.cat([start / VIEW_HALF_WIDTH, self.waves(start / WAVE_UNIT).sin()], dim=2)
        points = start + _rotated(self.whole(descriptions, drawings.code), axes)

        local_features = _features_under(points.detach(), axes, drawings.features)
        moves = self.part(torch.cat([descriptions, local_features], dim=2), drawings.code)
        return points + _rotated(moves, axes)


class _Placer(nn.Module):
    """Gives the logits of each pixel's place. The drawing's code adds a coarse map of where each tooth is expected."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.first = ConvBlock(inputs, PLACER_WIDTH)
        self.expected = nn.Linear(CODE_LENGTH, PLACER_WIDTH * math.prod(EXPECTED_MAP_SHAPE))
        self.rest = nn.Sequential(Residual(PLACER_WIDTH), nn.Conv2d(PLACER_WIDTH, 1 + TEETH, kernel_size=1))

    def forward(self, features: Tensor, code: Tensor) -> Tensor:
        coarse = self.expected(code).view(len(code), PLACER_WIDTH, *EXPECTED_MAP_SHAPE)
        expected = functional.interpolate(coarse, size=features.shape[2:], mode="bilinear")
        logits: Tensor = self.rest(self.first(features) + expected)
        return logits


class _Mover(nn.Module):
    """Gives how far each point moves along the camera's axes. The drawing's code scales and shifts its first layer."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, MOVER_WIDTH)
        self.gates = nn.Linear(CODE_LENGTH, 2 * MOVER_WIDTH)
        self.rest = nn.Sequential(nn.ReLU(), nn.Linear(MOVER_WIDTH, MOVER_WIDTH), nn.ReLU(), nn.Linear(MOVER_WIDTH, 3))

    def forward(self, descriptions: Tensor, code: Tensor) -> Tensor:
        gains, shifts = self.gates(code)[:, None].chunk(2, dim=2)
        moves: Tensor = self.rest(self.first(descriptions) * (1 + gains) + shifts)
        return MOVE_UNIT * moves.float()


def _features_under(clouds: Tensor, axes: Tensor, features: Tensor) -> Tensor:
    """Projects each centred cloud into its drawing, and returns the features there as (batch, points, channels)."""
    centred = clouds - clouds.mean(dim=1, keepdim=True)
    right_and_up = _rotated(centred, axes.mT)[..., :2]
    # `grid_sample` takes positions from -1 to 1, rightward and downward.
    grid = right_and_up * right_and_up.new_tensor([1, -COLUMNS / ROWS]) / VIEW_HALF_WIDTH
    return functional.grid_sample(features, grid[:, None], align_corners=False)[:, :, 0].mT


def _rotated(points: Tensor, axes: Tensor) -> Tensor:
    with torch.autocast(points.device.type, enabled=False):  # bfloat16 is too coarse for coordinates
        return points @ axes
