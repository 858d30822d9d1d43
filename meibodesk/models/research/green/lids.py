"""Learning glands from a few lids: PixelHop's features of each pixel, and boosted trees on them.

A few lids teach trees too little of where an eyelid ends, so that is left to a copy of a trained network.

A training view here is of shape (1 + targets, height, width). It has the standardised picture, then its main target,
which is NaN where nothing is known, and then its other targets.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from meibodesk.arrays import Array
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.geometry.scaling import LID_WIDTH, resize
from meibodesk.lids.synthetic.textures import noise
from meibodesk.models.core.batching import Batcher
from meibodesk.models.core.devices import CPU
from meibodesk.models.core.stored import Stored
from meibodesk.models.core.unet import UNet
from meibodesk.models.lids.examples import STORED_LID_WIDTH, LidExample, Plane
from meibodesk.models.lids.network import TRACER_SIDE_MULTIPLE, FinderAndTracer, FinderOutput, LidNetwork, TracerOutput
from meibodesk.models.lids.viewer import Viewer
from meibodesk.models.research.green.classifiers import Trees, most_informative
from meibodesk.models.research.green.pixel_hop import PixelHop
from meibodesk.models.trainer import GreenRecipe

MAX_LIDS = 100
TRAINING_VIEWS = 48  # the kernels are learned from so many views; with fewer lids than this, some are shown again
TRAINING_PIXELS = 220_000  # each pass's trees are learned from so many

CHANNELS_PER_HOP = (12, 16, 16, 14, 10)
WINDOW = 5
STRENGTH_CHANNELS = slice(1, 9)  # the strongest after the first, which is the local mean
FINE_HOPS = 2  # the strengths of the first hops are also averaged over a wider window
CHOSEN_FEATURES = 96

FIRST_PASS_ROUNDS = 100
MAIN_TARGET_ROUNDS = 120
OTHER_TARGET_ROUNDS = 35
TREE_DEPTH = 5
REGULARISATION = {"colsample_bynode": 0.25, "min_child_weight": 20}  # without it, a few lids are learned by heart
CONTEXT_SIGMAS = (1, 3, 10)  # pixels; how far around a pixel the second pass sees the first pass's answer

UNTRAINED_LOGIT = -10.0  # of an output that is not learned, which is atrophy
# Overlap is greatest where a pixel counts as a gland's from a chance of half the Dice score on. For trees that is
# about 0.35, which this brings to the limit that outlines are made at.
GLAND_LOGIT_OFFSET = 0.4
TRACER_MARGINS = 0.08  # both together, as a share of the eyelid's width

# Shrinking by more than this would alias, so a plane is blurred first.
MIN_UNBLURRED_SCALE = 0.7
ANTIALIASING_SIGMA = 0.4  # pixels of the view


@dataclass(frozen=True, eq=False)
class PixelLabeller:
    """Labels each pixel in two passes. The second also sees what the first said about the pixel's surroundings."""

    hops: PixelHop
    chosen: Array  # the indices of the features that the trees use
    first: Trees  # for the main target
    second: list[Trees]  # for each target

    @classmethod
    def fit(cls, views: Sequence[Array], jointly: bool, rng: Generator) -> "PixelLabeller":
        """Fits the kernels, chooses the features, and fits both passes."""
        pictures = [view[:1] for view in views[:TRAINING_VIEWS]]
        hops = PixelHop.fit(pictures, CHANNELS_PER_HOP, WINDOW, padded=True, jointly=jointly, rng=rng)
        # Each pass has views of its own, or the second would trust the first as far as it fits its own examples.
        half = len(views) // 2

        features, targets = _random_pixels(views[:half], partial(_hop_features, hops), rng)
        main_target = targets[:, 0]
        chosen = most_informative(features[::4], (main_target[::4] > 0.5).astype(int), CHOSEN_FEATURES)
        first = Trees.fit(features[:, chosen], main_target, FIRST_PASS_ROUNDS, TREE_DEPTH, **REGULARISATION)
        with_first_pass = cls(hops, chosen, first, second=[])

        features, targets = _random_pixels(views[half:], with_first_pass._second_pass_features, rng)
        second = []
        for index, target in enumerate(targets.T):
            rounds = MAIN_TARGET_ROUNDS if index == 0 else OTHER_TARGET_ROUNDS
            second.append(Trees.fit(features, target, rounds, TREE_DEPTH, **REGULARISATION))
        return replace(with_first_pass, second=second)

    def logits(self, picture: Array) -> Array:
        """Takes a standardised picture to logits of shape (targets, height, width)."""
        features = self._second_pass_features(picture).reshape(picture.size, -1)
        return np.stack([trees.predict(features, logits=True).reshape(picture.shape) for trees in self.second])

    def _second_pass_features(self, picture: Array) -> Array:
        """Returns the chosen features, and the first pass's answer around each pixel, as (height, width, features)."""
        features = _hop_features(self.hops, picture)[..., self.chosen]
        probabilities = self.first.predict(features.reshape(picture.size, -1)).reshape(picture.shape)

        def blurred(across: float, down: float) -> Array:
            return cv2.GaussianBlur(probabilities, (0, 0), sigmaX=across, sigmaY=down)

        context = []
        contrasts = []
        for sigma in CONTEXT_SIGMAS:
            all_round = blurred(sigma, sigma)
            upright = blurred(sigma / 3, 2 * sigma)
            lying = blurred(2 * sigma, sigma / 3)
            context += [all_round, upright, lying]
            contrasts.append(probabilities - all_round)
        return np.dstack([features, probabilities, *context, *contrasts[1:]])  # the finest contrast is not used


class GreenLayer(Stored[PixelLabeller]):
    """Stands in for a U-Net that has `output_count` channels. It works on pictures that are `shrinkage` times smaller.

    `target_channels` say which output each of the labeller's targets is.
    """

    def __init__(self, target_channels: Sequence[int], output_count: int, shrinkage: int) -> None:
        super().__init__(PixelLabeller)
        self._target_channels = list(target_channels)
        self._output_count = output_count
        self._shrinkage = shrinkage

    def forward(self, pictures: Tensor) -> Tensor:
        assert self.value is not None
        shrunk = functional.avg_pool2d(pictures.cpu(), self._shrinkage)[:, 0].numpy()
        count, height, width = shrunk.shape
        logits = torch.full((count, self._output_count, height, width), UNTRAINED_LOGIT)
        of_targets = np.stack([self.value.logits(picture) for picture in shrunk])
        logits[:, self._target_channels] = torch.from_numpy(of_targets)
        return functional.interpolate(logits, scale_factor=self._shrinkage, mode="bilinear")


class AllGreenNetwork(FinderAndTracer):
    """A finder and a tracer that are both made of kernels and trees, as MeiboDesk 0.1 fitted them."""

    finder: GreenLayer
    tracer: GreenLayer
    min_certainty = 0.6

    def __init__(self) -> None:
        super().__init__()
        self.finder = GreenLayer([FinderOutput.EYELID, FinderOutput.UPPER], len(FinderOutput), shrinkage=1)
        tracer_targets = [TracerOutput.GLANDS, TracerOutput.CENTRES, TracerOutput.EYELID]
        self.tracer = GreenLayer(tracer_targets, len(TracerOutput), shrinkage=2)


class GreenTracer(nn.Module):
    """Gives the trees' glands, beside the eyelid of a U-Net whose own glands are not used. It draws no atrophy."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.for_eyelid = UNet(widths, len(TracerOutput))
        self.for_glands = GreenLayer([TracerOutput.GLANDS, TracerOutput.CENTRES], len(TracerOutput), shrinkage=2)

    def forward(self, pictures: Tensor) -> Tensor:
        logits: Tensor = self.for_glands(pictures)
        logits[:, TracerOutput.GLANDS] += GLAND_LOGIT_OFFSET
        logits[:, TracerOutput.EYELID] = self.for_eyelid(pictures)[:, TracerOutput.EYELID]
        return logits


class GreenGlandNetwork(FinderAndTracer):
    """Draws glands by kernels and trees, within the eyelid that a borrowed pair of U-Nets finds."""

    tracer: GreenTracer
    other_cameras: Tensor

    def __init__(self, finder: Sequence[int], tracer: Sequence[int]) -> None:
        super().__init__()
        self.finder = UNet(finder, len(FinderOutput))
        self.tracer = GreenTracer(tracer)
        self.register_buffer("other_cameras", torch.tensor(True))

    @property
    def knows_other_cameras(self) -> bool:
        return bool(self.other_cameras)

    def borrow_eyelids(self, lender: LidNetwork) -> None:
        self.finder.load_state_dict(lender.finder.state_dict())
        self.tracer.for_eyelid.load_state_dict(lender.tracer.state_dict())
        self.other_cameras.fill_(lender.knows_other_cameras)


def green_network(**widths: Sequence[int]) -> FinderAndTracer:
    """Returns the untrained network of a green model with these widths. One of MeiboDesk 0.1 has none."""
    return GreenGlandNetwork(**widths) if widths else AllGreenNetwork()


class GreenLidRecipe(GreenRecipe):
    """Fits a network's trees: by PixelHop if `jointly`, and otherwise by PixelHop++."""

    network: GreenGlandNetwork

    def __init__(self, network: GreenGlandNetwork, examples: Sequence[LidExample], jointly: bool) -> None:
        super().__init__()
        self.network = network
        self._examples = examples
        self._jointly = jointly

    def fit(self, rng: Generator) -> None:
        lids = [self._examples[index] for index in rng.permutation(len(self._examples))[:MAX_LIDS]]
        lids = [lids[index % len(lids)] for index in range(max(TRAINING_VIEWS, len(lids)))]
        viewer = Viewer(self.network, Batcher(CPU))
        views = [_tracer_view(lid, viewer, rng) for lid in lids]
        self.network.tracer.for_glands.put(PixelLabeller.fit(views, self._jointly, rng))


def _hop_features(hops: PixelHop, picture: Array) -> Array:
    """Returns each hop's responses and their local strength, and where the pixel is, as (height, width, features)."""
    height, width = picture.shape
    planes = []
    for hop_index, maps in enumerate(hops.maps(picture[None])):
        responses = maps[0].permute(1, 2, 0).contiguous().numpy()
        strengths = np.abs(responses[..., STRENGTH_CHANNELS])
        of_hop = [responses, cv2.blur(strengths, (5, 5))]
        if hop_index < FINE_HOPS:
            of_hop.append(cv2.blur(strengths, (21, 21)))
        planes += [cv2.resize(plane, (width, height)) for plane in of_hop]

    rows, columns = np.indices(picture.shape, np.float32)
    from_top = rows / height
    from_midline = np.abs(columns / width - 0.5)
    return np.dstack([*planes, from_top, from_midline])


def _random_pixels(
    views: Sequence[Array], features_of: Callable[[Array], Array], rng: Generator
) -> tuple[Array, Array]:
    """Returns the features and the targets of random pixels whose main target is known, with a row for each."""
    features = []
    targets = []
    for view in views:
        picture = view[0]
        target_planes = view[1:]
        known = np.argwhere(np.isfinite(target_planes[0]))
        rows, columns = rng.permutation(known)[: TRAINING_PIXELS // len(views)].T
        features.append(features_of(picture)[rows, columns])
        targets.append(np.nan_to_num(target_planes[:, rows, columns].T))
    return np.concatenate(features), np.concatenate(targets)


def _tracer_view(example: LidExample, viewer: Viewer, rng: Generator) -> Array:
    """Returns a view of the eyelid at half the tracer's scale. Its targets are the glands and their centres."""
    planes = example.planes()
    left, top, width, height = cv2.boundingRect(planes[Plane.EYELID])
    scale = LID_WIDTH / STORED_LID_WIDTH

    def side_of_view(side_of_eyelid: int) -> int:
        with_margins = scale * (side_of_eyelid + TRACER_MARGINS * width)
        return TRACER_SIDE_MULTIPLE * int(with_margins / TRACER_SIDE_MULTIPLE + 1)

    size = Size(side_of_view(height), side_of_view(width))
    centre = np.array([left + width / 2, top + height / 2])
    view = _warped(planes, centre, scale * rng.normal(1, 0.04), size, rng)

    picture = viewer.standardised(view[Plane.PICTURE], view[Plane.EYELID] > 0.5)[0, 0].numpy()
    glands = np.where(view[Plane.GLANDS_KNOWN] > 0.5, view[Plane.GLANDS], np.nan)
    half_size = Size(size.height // 2, size.width // 2)
    halved = [resize(plane, half_size) for plane in (picture, glands, view[Plane.CENTRES])]
    return np.stack(halved).astype(np.float32)


def _warped(planes: Array, centre: Array, scale: float, size: Size, rng: Generator) -> Array:
    """Returns the planes around `centre` (x, y), from 0 to 1, varied only as another photo by the same device might be.

    Trees have too little room to learn more variety than that.
    """
    degrees = rng.normal(0, 3)
    mirror = rng.choice([-1, 1])
    stretch = rng.normal(1, 0.1)
    linear = cv2.getRotationMatrix2D((0, 0), degrees, scale)[:, :2] * [mirror, stretch]
    shift = np.array([size.width, size.height]) / 2 - linear @ centre  # takes the centre to the view's middle
    matrix = np.column_stack([linear, shift])
    warped = [
        cv2.warpAffine(_antialiased(plane, scale), matrix, (size.width, size.height), borderMode=cv2.BORDER_REPLICATE)
        for plane in planes
    ]
    view = np.stack(warped).astype(np.float32) / 255

    gamma = np.exp(rng.normal(0, 0.2))
    uneven_light = 1 + 0.1 * noise(rng, size, size.width / 4)
    view[Plane.PICTURE] **= gamma
    view[Plane.PICTURE] *= uneven_light
    return view


def _antialiased(plane: Array, scale: float) -> Array:
    """Returns a plane blurred as much as it must be before it is resampled at that scale."""
    if scale < MIN_UNBLURRED_SCALE:
        return cv2.GaussianBlur(plane, (0, 0), ANTIALIASING_SIGMA / scale)
    return plane
