"""Running the finder or the tracer on one view of a picture."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from meibodesk.arrays import Array, Mask
from meibodesk.models.core.batching import Batcher
from meibodesk.models.lids.network import (
    TRACER_SIDE_MULTIPLE,
    FinderAndTracer,
    FinderOutput,
    standardise,
    standardise_without_glints,
)

# The tracer's maps move a little with how a view falls on its strides, which is enough to join or part two faint
# glands. So a small view, as of a close-up, is traced in several ways: mirrored or not, and shifted by some pixels.
WAYS_TO_TRACE = ((False, 0), (True, 0), (False, 5), (True, 5))
TRACED_PIXELS = 140_000  # in all the ways together; a usual whole lid has 95,000, and so is traced once


@dataclass(frozen=True)
class Viewer:
    """A pair of networks, ready to be shown views that are in the picture's own greys.

    They run in float32, as bfloat16 would make the outlines depend on the processor and on the picture's bit depth.
    """

    networks: FinderAndTracer
    batcher: Batcher  # runs them on their device; all else here is done on the processor

    @torch.inference_mode()
    def find(self, view: Array, mirrored: bool = False) -> Array:
        """Returns a map for each of `FinderOutput`: a probability, or for `WIDENING` a logarithm."""
        shown = self.standardised(view)
        outputs = self.batcher.run(self.networks.finder, shown.flip(-1) if mirrored else shown)[0]
        maps = outputs.sigmoid()
        maps[FinderOutput.WIDENING] = outputs[FinderOutput.WIDENING]
        if not self.networks.knows_other_cameras:
            maps[FinderOutput.UPRIGHT] = 1
            maps[FinderOutput.WIDENING] = 0
        return _as_array(maps.flip(-1) if mirrored else maps)

    @torch.inference_mode()
    def trace(self, view: Array, eyelid: Mask) -> Array:
        """Returns a map of probabilities for each of `TracerOutput`. The rough `eyelid` sets the exposure."""
        shown = self.standardised(view, eyelid)
        count = max(1, TRACED_PIXELS // view.size) if self.networks.knows_other_cameras else 1
        maps = [self._traced(shown, mirrored, shift) for mirrored, shift in WAYS_TO_TRACE[:count]]
        return _as_array(torch.stack(maps).mean(dim=0))

    def standardised(self, view: Array, within: Mask | None = None) -> Tensor:
        """Returns the view as a batch of one, standardised as the networks' training views were."""
        if not self.networks.knows_other_cameras:
            return self._batch(standardise(view, within))
        return standardise_without_glints(self._batch(view), None if within is None else self._batch(within))

    def _traced(self, shown: Tensor, mirrored: bool, shift: int) -> Tensor:
        height, width = shown.shape[-2:]
        if mirrored:
            shown = shown.flip(-1)
        if shift:
            rest = -shift % TRACER_SIDE_MULTIPLE
            shown = torch.nn.functional.pad(shown, (shift, rest, shift, rest), mode="replicate")
        logits = self.batcher.run(self.networks.tracer, shown)
        maps = logits[0, :, shift : shift + height, shift : shift + width].sigmoid()
        return maps.flip(-1) if mirrored else maps

    def _batch(self, view: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(view))[None, None]


def _as_array(maps: Tensor) -> Array:
    return maps.contiguous().numpy()
