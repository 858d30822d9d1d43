"""PSPNet's maps are too coarse for single glands, so its pieces do not pass for such."""

import torch

from meibodesk.formats.model_files import Design, ModelInfo, Task
from meibodesk.layers import Layer
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.models.core.devices import CPU
from meibodesk.models.lids.model import LidModel
from meibodesk.models.research.published.networks import PSPNet


def test_the_glands_of_pspnet_are_on_record_as_not_separated(monkeypatch):
    monkeypatch.setattr(PSPNet, "side", 48)
    network = PSPNet()
    torch.nn.init.zeros_(network.head[-1].weight)
    torch.nn.init.constant_(network.head[-1].bias, 5)  # so that all of the picture is eyelid and gland
    info = ModelInfo(task=Task.LIDS, name="all glands", widths={}, design=Design.PSPNET)
    pixels = generate_lid(0).pixels

    drawn = LidModel(info, network, CPU).draw(pixels).annotation
    assert drawn.glands
    assert not drawn.layers[Layer.GLANDS].separated
