"""Training reconstruction on rendered views, under lights and before backgrounds that a phone might meet."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from meibodesk.arrays import Array
from meibodesk.jaws.depth_views import COLUMNS, ROWS, reprojected
from meibodesk.jaws.photos import Light, shaded
from meibodesk.jaws.usual_jaw import mirrored_teeth
from meibodesk.models.cast_network import CastNetwork, standardised
from meibodesk.models.trainer import Recipe

FINDER_SIZE = (96, 64)


class CastRecipe(Recipe):
    network: CastNetwork
    learning_rate = 4e-3
    batch_size = 6
    weight_decay = 0.05

    def __init__(self, network: CastNetwork, examples: Sequence[Path]) -> None:
        super().__init__()
        self.network, self._views = network, [np.load(path, mmap_mode="r") for path in examples]

    def forward(self, rng: Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        jaws = (self._views[index] for index in rng.integers(len(self._views), size=batch_size))
        parts = zip(*(_example(jaw[rng.integers(len(jaw))], rng) for jaw in jaws), strict=True)
        wide, wide_jaw, picture, jaw, front, heights, teeth = (
            torch.from_numpy(np.stack(part)).to(device) for part in parts
        )
        found = self.network.finder(wide[:, None])[:, 0].float()
        logits, points, located = self.network.from_front(picture[:, None])
        known = front.isfinite().all(dim=-1)
        errors = (points - front.nan_to_num(0, 0, 0)) * known[..., None]
        # The usual jaw is laid on the true teeth. On located ones, a little out, completion would learn to blur it.
        usual = np.stack([self.network.usual.on(own + rng.normal(0, 0.15, own.shape)) for own in teeth.cpu().numpy()])
        views = zip(*(tensor.detach().cpu().numpy() for tensor in (points, front, logits > 0)), strict=True)
        partial = np.stack([reprojected(_aligned(guess, truth), seen) for guess, truth, seen in views])
        covered, completed = self.network.from_above(*(torch.from_numpy(a).to(device) for a in (partial, usual)))
        there = heights.isfinite()
        misses = (completed - heights.nan_to_num()) * there
        crossed = functional.binary_cross_entropy_with_logits
        return {
            "outline": crossed(found, wide_jaw) + 2 * crossed(logits, jaw),
            "teeth": 2 * (located - teeth.nan_to_num())[teeth.isfinite()].abs().mean(),
            "front depth": (0.5 * errors.abs().sum() + _unevenness(errors, known)) / known.sum(),
            "occlusal outline": 4 * crossed(covered, there.float()),
            "occlusal depth": (misses.abs().sum() + _unevenness(misses[..., None], there)) / there.sum(),
        }


class AdaptingCastRecipe(CastRecipe):
    learning_rate = 3e-4
    weight_decay = 0.0


def _unevenness(errors: Tensor, known: Tensor) -> Tensor:
    """An error that changes from one pixel to the next is a lost detail, which a mere shift is not."""
    down = errors.diff(dim=1).abs().sum(dim=-1) * (known[:, 1:] & known[:, :-1])
    across = errors.diff(dim=2).abs().sum(dim=-1) * (known[:, :, 1:] & known[:, :, :-1])
    return down.sum() + across.sum()


def _aligned(points: Array, truth: Array) -> Array:
    """Without the error that is common to the whole jaw. Completion cannot mend that, and would blur to hedge it."""
    known = np.isfinite(truth).all(axis=-1)
    terms = np.pad(points, ((0, 0), (0, 0), (0, 1)), constant_values=1)
    return np.asarray(terms @ np.linalg.lstsq(terms[known][::5], truth[known][::5])[0])


def _example(view: Array, rng: Generator) -> tuple[Array, ...]:
    normals, front, heights = (view[name].astype(np.float32) for name in ("normals", "front", "heights"))
    nearness, teeth = view["nearness"].astype(np.float32), np.array(view["teeth"])
    if rng.random() < 0.5:
        normals, front = (
            normals[:, ::-1] * np.array([-1, 1, 1], np.float32),
            front[:, ::-1] * np.array([1, 1, -1], np.float32),
        )
        heights, nearness, teeth = heights[:, ::-1], nearness[:, ::-1], mirrored_teeth(teeth)
    jaw = (normals[..., 2] > 0).astype(np.float32)
    light = Light((rng.uniform(-0.7, 0.7), rng.uniform(-0.1, 0.9), 0.85), *rng.uniform([0.1, 0, 0.55], [0.55, 0.25, 1]))
    sunken = (cv2.blur(nearness, (13, 13)) - nearness).clip(0, 3)
    tones = shaded(normals / 126, light, 0) * (1 - rng.uniform(0, 0.15) * rng.integers(2) * sunken)

    scale = rng.uniform(0.35, 0.98) * FINDER_SIZE[0] / (2 * COLUMNS)
    small = cv2.resize(np.dstack([tones, jaw]), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    shift = rng.random(2) * (np.array(FINDER_SIZE) - small.shape[1::-1])
    wide = cv2.warpAffine(small, np.column_stack([np.eye(2), shift]), FINDER_SIZE)
    close = cv2.resize(np.dstack([tones, jaw]), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
    return _photo(wide, rng), wide[..., 1], _photo(close, rng), close[..., 1], front, heights, teeth


def _photo(jaw: Array, rng: Generator) -> Array:
    """`jaw` has tones, and how much of each pixel it covers."""
    size = jaw.shape[1::-1]
    background = np.full(jaw.shape[:2], rng.uniform(0, 0.35) if rng.random() < 0.7 else rng.random(), np.float32)
    if rng.random() < 0.7:
        for cells in (3, rng.integers(4, 40)):
            background += cv2.resize(rng.normal(0, rng.uniform(0, 0.12), (cells, cells)).astype(np.float32), size)
        if rng.random() < 0.3:  # the edge of a table
            background[rng.integers(size[1]) :] += rng.normal(0, 0.15)
    photo = (jaw[..., 0] + (1 - jaw[..., 1]) * background).clip(0, 1) ** rng.uniform(0.7, 1.3)
    blurred = cv2.GaussianBlur(photo, (0, 0), 0.1 + 0.9 * rng.random() ** 3)
    return standardised(blurred + rng.uniform(0, 0.02) * rng.standard_normal(photo.shape, np.float32))
