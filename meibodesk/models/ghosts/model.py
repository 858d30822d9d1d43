"""Telling ghost glands from normal ones with a trained network."""

import torch

from meibodesk.arrays import Array
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.lids.annotation import Annotation
from meibodesk.models.core.model import TrainedModel, with_fallback
from meibodesk.models.ghosts.network import GhostNetwork
from meibodesk.models.ghosts.views import batches_of, gland_views


class GhostModel(TrainedModel[GhostNetwork]):
    """A ghost network, ready to judge the glands of a lid."""

    task = Task.GHOSTS

    @staticmethod
    def network_builder(info: ModelInfo) -> type[GhostNetwork]:
        return GhostNetwork

    @with_fallback
    @torch.inference_mode()
    def probabilities(self, annotation: Annotation, pixels: Array) -> dict[str, float]:
        """Returns the probability that each gland is a ghost, by the gland's id."""
        if not annotation.glands:
            return {}
        self.network.eval()
        views = gland_views(annotation, annotation.glands, pixels)
        probabilities = self.network(*batches_of(views, self.device)).sigmoid().tolist()
        return {gland.id: probability for gland, probability in zip(annotation.glands, probabilities, strict=True)}
