"""Finding the nearest points within each cloud of a batch, on any device. The result has no gradient."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from meibodesk.jaws.scan import nearest_points

# Clouds are padded to one size with points this far out. Its square is still exact enough in float32 to sort last.
PADDING_COORDINATE = 1e6


@torch.no_grad()
def nearest_in_clouds(among: Sequence[Tensor], to: Sequence[Tensor], count: int) -> list[Tensor]:
    """Does `nearest_points` for each pair of clouds, and returns the indices on the clouds' device."""
    device = to[0].device
    if device.type == "cuda" and min(len(cloud) for cloud in among) >= count:
        return by_every_distance(among, to, count)
    pairs = zip(among, to, strict=True)
    found = [nearest_points(candidates.cpu().numpy(), points.cpu().numpy(), count) for candidates, points in pairs]
    return [torch.from_numpy(indices).to(device) for indices in found]


def by_every_distance(among: Sequence[Tensor], to: Sequence[Tensor], count: int) -> list[Tensor]:
    """Measures all pairs of points at once. On an NVIDIA card that is quicker than waiting for a tree."""
    candidates = pad_sequence(list(among), batch_first=True, padding_value=PADDING_COORDINATE)
    points = pad_sequence(list(to), batch_first=True)
    with torch.autocast(points.device.type, enabled=False):
        distances = torch.cdist(points.float(), candidates.float())
    indices = distances.topk(count, largest=False).indices
    return [of_cloud[: len(cloud)] for of_cloud, cloud in zip(indices, to, strict=True)]
