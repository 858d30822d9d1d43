"""SAM itself. The pictures are prepared here, as the library's own processor needs torchvision."""

from pathlib import Path
from typing import Any

import torch
from transformers import Sam2Model

from meibodesk.plugins import Array

MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's colours


class Sam:
    def __init__(self, model: Any) -> None:
        self._device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        self._model = model.to(self._device).eval()

    @classmethod
    def load(cls, folder: Path) -> "Sam":
        return cls(Sam2Model.from_pretrained(folder, local_files_only=True, use_safetensors=True))

    @torch.inference_mode()
    def look_at(self, view: Array) -> object:
        mean, spread = (torch.tensor(values)[None, :, None, None] for values in (MEAN, SPREAD))
        return self._model.get_image_embeddings(((torch.from_numpy(view) - mean) / spread).to(self._device))

    @torch.inference_mode()
    def masks(self, seen: object, points: Array) -> Array:
        prompt = torch.tensor(points, dtype=torch.float32, device=self._device)[None, None]
        on_object = torch.ones(prompt.shape[:3], dtype=torch.long, device=self._device)
        answer = self._model(image_embeddings=seen, input_points=prompt, input_labels=on_object)
        logits: Array = answer.pred_masks[0, 0].float().cpu().numpy()
        return logits
