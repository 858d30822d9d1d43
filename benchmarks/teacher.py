"""Trains and scores a larger, pretrained tracer: `python -m benchmarks.teacher STUDY [MINUTES]`.

It would be too slow to ship. But if it drew better than the shipped one, it could draw uncorrected pictures for that
to learn from. STUDY is made as in the shipped model's card. Both are scored on the `val` lids that `recipes` uses.
"""

import sys
from pathlib import Path

import torch
from torch import Tensor, nn

from benchmarks.common import run_to_end, scratch_folder
from benchmarks.recipes import score_model
from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.models.core.devices import choose_device
from meibodesk.models.core.unet import UNet
from meibodesk.models.lids.model import LidModel
from meibodesk.models.lids.network import TracerOutput
from meibodesk.models.research.published.resnet import ResNet
from meibodesk.models.trainer import Budget, train
from meibodesk.study.folder import Study
from meibodesk.workflows.training.material import gather_material
from meibodesk.workflows.training.tasks.lids.learner import LidLearner

LEVEL_WIDTHS = (64, 64, 128, 256)  # of ResNet-18's first layer, and of its first three stages
STRIDES_AND_DILATIONS = ((1, 1), (2, 1), (2, 1))


class PretrainedTracer(UNet):
    """A U-Net whose way down is a ResNet-18 that has learned from ImageNet."""

    def __init__(self) -> None:
        super().__init__(LEVEL_WIDTHS, len(TracerOutput))
        self.stem = nn.Sequential()
        self.down = nn.ModuleList()
        self.resnet = ResNet(18, STRIDES_AND_DILATIONS)
        self.resnet.load_imagenet_weights()

    def encode(self, picture: Tensor) -> list[Tensor]:
        resnet = self.resnet
        in_colour = picture.expand(-1, 3, -1, -1)
        first_level = resnet.bn1(resnet.conv1(in_colour)).relu()
        levels = [first_level]
        features = resnet.pool(first_level)
        for stage in (resnet.layer1, resnet.layer2, resnet.layer3):
            features = stage(features)
            levels.append(features)
        return levels


def main(folder: str, minutes: str = "30") -> None:
    torch.set_flush_denormal(True)
    device = choose_device("auto")
    with Study.open(Path(folder)) as study, scratch_folder() as scratch:
        with study.reading() as db:
            cases = gather_material(db, Task.LIDS).training
        recipe, info = run_to_end(LidLearner(study, device).prepare(cases, "further", start=None, model_name="teacher"))
        recipe.network.finder.requires_grad_(False)
        recipe.network.tracer = PretrainedTracer()
        *_, last_step = train(recipe, Budget(float(minutes)), 0, scratch / "checkpoint", device)
    print(f"Shipped: {score_model(LidModel.load(shipped_model(Task.LIDS), device), 'val')}")
    scores = score_model(LidModel(info, recipe.network, device), "val")
    print(f"Teacher, after {last_step.number} steps: {scores}")


if __name__ == "__main__":
    main(*sys.argv[1:])
