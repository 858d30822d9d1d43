"""What the lid networks are shown in one training step, and what they are marked on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from meibodesk.lids.raster import Array
from meibodesk.lids.terms import Lid
from meibodesk.models.lid_examples import LidExample, Plane
from meibodesk.models.lid_network import Found, LidNetwork, Traced, finder_size
from meibodesk.models.lid_views import patch_view, view_without_eyelid, whole_view

GENERATED_SHARE = 0.08
NO_EYELID_SHARE = 0.07


@dataclass
class LidRecipe:
    network: LidNetwork
    examples: Sequence[LidExample]
    generated: Sequence[LidExample]

    def losses(self, rng: Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        size = finder_size(rng.choice([2, 2, 2, 2, 4 / 3, 4 / 3, 3]))
        pools = [self.generated if rng.random() < GENERATED_SHARE else self.examples for _ in range(batch_size)]
        examples = [pool[rng.integers(len(pool))] for pool in pools]
        wholes, patches = [], []
        for example in examples:
            planes = example.planes()
            empty = rng.random() < NO_EYELID_SHARE
            wholes.append(view_without_eyelid(rng, planes, size) if empty else whole_view(rng, planes, example.lid, size))
            patches.append(patch_view(rng, planes))
        whole, patch = _stack(wholes, device), _stack(patches, device)
        found = self.network.finder(whole[:, :1]).float()
        traced = self.network.tracer(patch[:, :1]).float()

        upper = torch.tensor([float(example.lid is Lid.UPPER) for example in examples], device=device)
        eyelid, glands_known = whole[:, Plane.EYELID], patch[:, Plane.GLANDS_KNOWN]
        return {
            "eyelid": _overlap_loss(found[:, Found.EYELID], eyelid, whole[:, Plane.EYELID_KNOWN]),
            "lid": 0.1 * _pixel_loss(found[:, Found.UPPER], upper[:, None, None].expand_as(eyelid), eyelid),
            "edge": 0.5 * _pixel_loss(traced[:, Traced.EYELID], patch[:, Plane.EYELID], patch[:, Plane.EYELID_KNOWN]),
            "glands": _overlap_loss(traced[:, Traced.GLANDS], patch[:, Plane.GLANDS], glands_known),
            "centres": 2 * _pixel_loss(traced[:, Traced.CENTRES], patch[:, Plane.CENTRES], glands_known),
            "atrophy": 0.3 * _pixel_loss(traced[:, Traced.ATROPHY], patch[:, Plane.ATROPHY], patch[:, Plane.ATROPHY_KNOWN]),
        }


def _stack(views: list[Array], device: torch.device) -> Tensor:
    return torch.from_numpy(np.stack(views)).to(device)


def _pixel_loss(logits: Tensor, target: Tensor, known: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, target, known, reduction="sum") / (known.sum() + 1)


def _overlap_loss(logits: Tensor, target: Tensor, known: Tensor) -> Tensor:
    drawn, wanted = logits.sigmoid() * known, target * known
    dice = (2 * (drawn * wanted).sum() + 1) / (drawn.sum() + wanted.sum() + 1)
    return _pixel_loss(logits, target, known) + 0.7 * (1 - dice)
