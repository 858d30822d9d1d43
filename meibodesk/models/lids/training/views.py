"""Batches of random views for the finder and the tracer, made on the training device."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from meibodesk.arrays import Array
from meibodesk.lids.geometry.raster import Size
from meibodesk.models.lids.examples import STORED_LID_WIDTH, Plane
from meibodesk.models.lids.network import finder_size, standardise_without_glints
from meibodesk.models.lids.training.batch_random import BatchRandom
from meibodesk.models.lids.training.cameras import as_another_camera, as_another_shot
from meibodesk.models.lids.training.framing import frame_for_finder, frame_for_tracer
from meibodesk.models.lids.training.scenery import lash_sheet, print_sheet
from meibodesk.models.lids.training.shelf import Shelf

ASPECTS = (2, 2, 2, 4 / 3, 4 / 3, 3, 3, 1)  # of the finder's views; one is drawn for each batch
FINDER_ZOOM = 0.5  # a usual scale of the finder's views, over the working scale
FINENESS = 2  # the finder's pictures are read this much finer and then averaged, as drawing shrinks them by area
SHEET = Size(256, 352)  # of lashes or print: larger than any view, so that each batch sees another part
SHEETS = 24
WARP_PIXELS = 2.5  # by which a patch's glands are made to wind

# How far a retake differs: the spreads of its tilt in radians, of its scale, and of its shift in pixels.
RETAKE_TILT = 0.04
RETAKE_SCALE = 0.04
RETAKE_SHIFT = 4
RETAKE_RIM = 0.9  # of the way to a patch's edge; beyond, the two shots show different surroundings


@dataclass(frozen=True)
class Variety:
    """How far views stray from their examples.

    An `unchanged_share` of them keep their own look, but for tone and noise, so that their device is learned best.
    `max_noise` is as for `as_another_shot`.
    """

    unchanged_share: float
    max_noise: float


FOR_ANY_CAMERA = Variety(unchanged_share=0.45, max_noise=0.025)
# A camera's glands may be only a few greys brighter than their gaps, and more noise or fading would drown them.
FOR_ONE_CAMERA = Variety(unchanged_share=0.9, max_noise=0.006)


@dataclass(frozen=True)
class FinderViews:
    """`planes` is batch x `Plane` x height x width, with the picture standardised. The rest have one value a view."""

    planes: Tensor
    margin_at_top: Tensor
    level: Tensor  # the lid is upright or upside down, and not on its side
    upright: Tensor
    widening: Tensor


@dataclass(frozen=True)
class TracerViews:
    """`planes` are as the finder's. `retakes` are second shots of the first few, moved as `grid` says."""

    planes: Tensor
    retakes: Tensor
    grid: Tensor

    def as_in_retakes(self, maps: Tensor) -> Tensor:
        """Returns maps of the first shots, moved to where the retakes show the same places."""
        return functional.grid_sample(maps[: len(self.retakes)], self.grid, align_corners=False)

    @property
    def in_both_shots(self) -> Tensor:
        """Which pixels of the retakes lie well within the first shots."""
        return (self.grid.abs() < RETAKE_RIM).all(dim=-1)[:, None]


class ViewMaker:
    """Cuts views from a shelf, and shows them as other cameras would."""

    def __init__(self, device: torch.device, variety: Variety) -> None:
        self.unchanged_share = variety.unchanged_share
        self._max_noise = variety.max_noise
        rng = np.random.default_rng(0)

        def on_device(sheets: list[Array]) -> Tensor:
            return torch.from_numpy(np.stack(sheets))[:, None].to(device)

        self._small_lashes = on_device([lash_sheet(rng, SHEET, FINDER_ZOOM) for _ in range(SHEETS)])
        self._large_lashes = on_device([lash_sheet(rng, SHEET, 1) for _ in range(SHEETS)])
        self._print = on_device([print_sheet(rng, SHEET) for _ in range(SHEETS)])

    def for_finder(self, rng: Generator, shelf: Shelf, chosen: Array) -> FinderViews:
        """Returns a view of each chosen example, with its surroundings."""
        size = finder_size(rng.choice(ASPECTS))
        framing = frame_for_finder(rng, shelf, chosen, size)
        points = framing.points(shelf, size)
        planes = shelf.nearest_planes(chosen, points)
        random = BatchRandom(rng, planes)
        in_frame = shelf.in_frame(chosen, points)
        bordered = ~in_frame * random.sometimes(0.5)
        _clear_beyond_frame(planes, in_frame, bordered)

        eyelids = planes[:, Plane.EYELID, None]
        fine_pictures = shelf.nearest_pictures(chosen, framing.points(shelf, size, FINENESS))
        pictures = functional.avg_pool2d(fine_pictures, FINENESS)
        lashes = _part_of(rng, self._small_lashes, pictures)
        pictures = self._some_changed(random, pictures, eyelids, lashes, FINDER_ZOOM)
        pictures = torch.lerp(pictures, random.uniform(-0.5, 1.2).clamp(0, 1), bordered)
        pictures = torch.maximum(pictures, _part_of(rng, self._print, pictures) * random.sometimes(0.4))
        planes[:, Plane.PICTURE, None] = standardise_without_glints(as_another_shot(random, pictures, self._max_noise))

        seen_width = (eyelids > 0.5).any(dim=2, keepdim=True).sum(dim=3, keepdim=True).clamp(min=1)
        turns = framing.quarter_turns
        return FinderViews(
            planes,
            margin_at_top=shelf.per_view(shelf.upper[chosen] == (turns == 0)).float(),
            level=shelf.per_view(turns % 2 == 0).float(),
            upright=shelf.per_view(turns == 0).float(),
            widening=(shelf.per_view(STORED_LID_WIDTH * framing.scale) / seen_width).log(),
        )

    def for_tracer(self, rng: Generator, shelf: Shelf, chosen: Array, size: Size, retaken: int) -> TracerViews:
        """Returns a patch of each chosen example's eyelid, and a second shot of the first `retaken` of them."""
        points = frame_for_tracer(rng, shelf, chosen).points(shelf, size)
        random = BatchRandom(rng, points)
        points += random.uniform(0, WARP_PIXELS) * torch.cat([random.blotches(50), random.blotches(50)], dim=1)
        planes = shelf.interpolated_planes(chosen, points)
        in_frame = shelf.in_frame(chosen, points)
        _clear_beyond_frame(planes, in_frame, bordered=torch.zeros_like(in_frame))

        eyelids = planes[:, Plane.EYELID, None]
        lashes = _part_of(rng, self._large_lashes, eyelids)
        pictures = self._some_changed(random, planes[:, Plane.PICTURE, None], eyelids, lashes, zoom=1)
        retakes, grid = _retaken(rng, pictures[:retaken], eyelids[:retaken], self._max_noise)
        planes[:, Plane.PICTURE, None] = _shown_to_tracer(random, pictures, eyelids, self._max_noise)
        return TracerViews(planes, retakes, grid)

    def _some_changed(
        self, random: BatchRandom, pictures: Tensor, eyelids: Tensor, lashes: Tensor, zoom: float
    ) -> Tensor:
        changed = as_another_camera(random, pictures, eyelids, lashes, zoom)
        return torch.lerp(changed, pictures, random.sometimes(self.unchanged_share))


def _shown_to_tracer(random: BatchRandom, pictures: Tensor, eyelids: Tensor, max_noise: float) -> Tensor:
    """Takes a shot and standardises it loosely, as drawing goes by the whole lid's exposure and not by one patch's."""
    shown = standardise_without_glints(as_another_shot(random, pictures, max_noise), eyelids > 0.5)
    return shown * (random.normal(0.1) - 0.05).exp() + random.normal(0.15)


def _retaken(rng: Generator, pictures: Tensor, eyelids: Tensor, max_noise: float) -> tuple[Tensor, Tensor]:
    """Returns the pictures slightly moved and shot again, and the grid that moved them."""
    count, _, height, width = pictures.shape
    tilt = rng.normal(0, RETAKE_TILT, count)
    shift = rng.normal(0, RETAKE_SHIFT, (2, count))
    # A grid runs from -1 to 1 along both sides, whatever their lengths.
    across = [np.cos(tilt), -np.sin(tilt) * height / width, 2 * shift[0] / width]
    down = [np.sin(tilt) * width / height, np.cos(tilt), 2 * shift[1] / height]
    matrices = np.array([across, down]).transpose(2, 0, 1) * np.exp(rng.normal(0, RETAKE_SCALE, (count, 1, 1)))
    on_device = torch.from_numpy(matrices.astype(np.float32)).to(pictures.device)
    grid = functional.affine_grid(on_device, list(pictures.shape), align_corners=False)
    layers = torch.cat([pictures, eyelids], dim=1)
    moved = functional.grid_sample(layers, grid, padding_mode="reflection", align_corners=False)
    return _shown_to_tracer(BatchRandom(rng, moved), moved[:, :1], moved[:, 1:], max_noise), grid


def _clear_beyond_frame(planes: Tensor, in_frame: Tensor, bordered: Tensor) -> None:
    """Removes the labels beyond an example's frame, where its edge is repeated or a plain border is put.

    That is known to be no eyelid, unless it repeats the edge of a lid which runs out of the frame.
    """
    eyelid_known = planes[:, Plane.EYELID_KNOWN, None]
    no_eyelid = torch.maximum(1 - planes[:, Plane.EYELID, None], bordered.float())
    known = torch.where(in_frame, eyelid_known, eyelid_known * no_eyelid)
    planes[:, Plane.CENTRES :] *= in_frame
    planes[:, Plane.EYELID_KNOWN, None] = known


def _part_of(rng: Generator, sheets: Tensor, views: Tensor) -> Tensor:
    """Returns a part of one of the sheets for each view."""
    count, _, height, width = views.shape
    top = rng.integers(SHEET.height - height + 1)
    left = rng.integers(SHEET.width - width + 1)
    order = (torch.arange(count, device=sheets.device) + int(rng.integers(SHEETS))) % SHEETS
    return sheets[order, :, top : top + height, left : left + width]
