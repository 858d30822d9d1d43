"""Reconstructing an upper jaw from one photo of its front."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import scipy
import torch

from meibodesk.arrays import Array, Mask
from meibodesk.formats.model_files import ModelInfo, Task, read_info
from meibodesk.jaws.depth_views import COLUMNS, FRONT_SPACING, OUTLINE_COLUMNS, ROWS, Fused, fuse, reprojected
from meibodesk.jaws.usual_jaw import mirrored_teeth
from meibodesk.models.cast_network import CastNetwork, standardised
from meibodesk.models.cast_recipe import FINDER_SIZE
from meibodesk.models.weights import load_network

MOST_DOUBT = 2.0


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """In the units of `depth_views`, of which a pixel of the picture is `units_per_pixel`."""

    fused: Fused
    units_per_pixel: float
    front: Array
    seen: Mask
    heights: Array
    covered: Mask
    doubt: float

    @property
    def doubtful(self) -> bool:
        return self.doubt > MOST_DOUBT


@dataclass(frozen=True)
class CastModel:
    info: ModelInfo
    network: CastNetwork
    device: torch.device

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "CastModel":
        info = read_info(folder, Task.CAST)
        return cls(info, load_network(folder, info, CastNetwork).to(device), device)

    @torch.inference_mode()
    def reconstruct(self, pixels: Array) -> Reconstruction | None:
        self.network.eval()
        tones = pixels.astype(np.float32) / np.iinfo(pixels.dtype).max
        small = standardised(cv2.resize(tones, FINDER_SIZE, interpolation=cv2.INTER_AREA))
        found = _largest(self.network.finder(self._tensor(small)[None, None])[0, 0].cpu().numpy() > 0)
        if found.sum() < 50:
            return None
        low, high = _bounds(found) * np.array(tones.shape[::-1]) / FINDER_SIZE
        for _ in range(3):  # each look frames the jaw better for the next
            spacing, middle = (high - low)[0] / OUTLINE_COLUMNS, (low + high) / 2
            logits, front, teeth = self._from_front(_framed(tones, middle, spacing))
            if (seen := _largest(logits > 0)).sum() < 500:
                return None
            low, high = middle + spacing * (_bounds(seen) - [COLUMNS / 2, ROWS / 2])
        usual = self.network.usual.fitted(teeth, partial := reprojected(front, seen))
        chances, heights = (
            t.cpu().numpy() for t in self.network.from_above(self._both_ways(partial), self._both_ways(usual))
        )
        covered, heights = _largest(chances[0] + chances[1, :, ::-1] > 0), (heights[0] + heights[1, :, ::-1]) / 2
        if covered.sum() < 500:
            return None
        doubt = float(np.nanmedian(np.abs(partial - heights)))
        return Reconstruction(
            fuse(front, seen, heights, covered), FRONT_SPACING / spacing, front, seen, heights, covered, doubt
        )

    def _from_front(self, picture: Array) -> tuple[Array, Array, Array]:
        """The mean of the picture's and of its mirror image's."""
        logits, points, teeth = (t.cpu().numpy() for t in self.network.from_front(self._both_ways(picture)[:, None]))
        mirrored = logits[1, :, ::-1], points[1, :, ::-1] * [1, 1, -1], mirrored_teeth(teeth[1])
        return (logits[0] + mirrored[0]) / 2, (points[0] + mirrored[1]) / 2, (teeth[0] + mirrored[2]) / 2

    def _both_ways(self, view: Array) -> torch.Tensor:
        return self._tensor(np.stack([view, view[:, ::-1]]))

    def _tensor(self, array: Array) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)


def _framed(tones: Array, middle: Array, spacing: float) -> Array:
    smooth = cv2.GaussianBlur(tones, (0, 0), max(0.3 * spacing, 0.1))
    corner = middle - 0.5 - spacing * (np.array([COLUMNS, ROWS]) - 1) / 2
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    to_picture = np.column_stack([spacing * np.eye(2), corner])
    return standardised(
        cv2.warpAffine(smooth, to_picture, (COLUMNS, ROWS), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    )


def _largest(mask: Mask) -> Mask:
    pieces = scipy.ndimage.label(mask)[0]
    return np.asarray(mask & (pieces == np.bincount(pieces[mask], minlength=1).argmax()))


def _bounds(mask: Mask) -> Array:
    places = np.argwhere(mask)[:, ::-1]
    return np.array([places.min(axis=0), places.max(axis=0) + 1], float)
