"""The usual jaw, kept among a network's weights."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from meibodesk.jaws.scan import Scan
from meibodesk.jaws.usual_jaw import UsualJaw


class StoredJaw(nn.Module):
    """Empty in a model that did not learn from jaws."""

    vertices: Tensor
    faces: Tensor
    places: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in ("vertices", "faces", "places"):
            self.register_buffer(name, torch.zeros(0))
        self.register_load_state_dict_pre_hook(StoredJaw._make_room)  # type: ignore[no-untyped-call]

    def get(self) -> UsualJaw | None:
        vertices, faces, places = (buffer.cpu().numpy() for buffer in self.buffers())
        return UsualJaw(Scan(vertices, faces), places) if len(vertices) else None

    def put(self, usual: UsualJaw) -> None:
        self.vertices, self.faces, self.places = map(
            torch.tensor, (usual.mesh.vertices, usual.mesh.faces, usual.places)
        )

    def _make_room(self, stored: Mapping[str, Tensor], prefix: str, *_: Any) -> None:
        """Each model's jaw has a size of its own."""
        for name, buffer in list(self.named_buffers()):
            setattr(self, name, torch.empty_like(stored[prefix + name], device=buffer.device))
