"""Times the whole job for a lid on the processor, beside the dissertation's networks.

python -m benchmarks.speed [PSPNET_RUN RESEG_RUN]

Those are folders of trained runs. Without them, the dissertation's networks are not timed. Its classifier of ghosts is
timed untrained, which changes nothing of its time.
"""

import shutil
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import nn

from benchmarks.common import MGD1K, network_inputs, report, run_as_installed, run_command, scratch_folder
from meibodesk.formats.pictures.images import read_picture
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.geometry.raster import Size, rasterise
from meibodesk.lids.geometry.scaling import resize
from meibodesk.lids.measuring.measurements import measure
from meibodesk.models.core.unet import folded
from meibodesk.models.lids.model import LidModel
from meibodesk.models.lids.network import standardise
from meibodesk.models.research.published.networks import PSPNet
from meibodesk.models.research.published.resnet import ResNet
from meibodesk.workflows.lids.analysing import analyse
from meibodesk.workflows.lids.drawing import Drawer
from meibodesk.workflows.lids.loose_lids import begin_analysis

Item = TypeVar("Item")
Network = TypeVar("Network", bound=nn.Module)

CPU = torch.device("cpu")
GHOST_VIEW = Size(224, 224)  # ResNet-18's own; the dissertation gives none
RESNET_STAGES = [(1, 1), (2, 1), (2, 1), (2, 1)]  # each stage's stride and dilation, as in the original ResNet
FOLDER_COPIES = 3  # of each test lid, so that a folder has about 400
LAUNCH_COUNT = 5
SAMPLE_EVERY = 12  # the networks are timed on one in so many of the lids


class DrawnLid(NamedTuple):
    """A picture's file, and the shipped model's drawing of it."""

    path: Path
    annotation: Annotation


def seconds_each(work: Callable[[Item], object], items: Sequence[Item]) -> float:
    """Returns the mean time of `work` on an item. The first item only warms it up, and is not timed."""
    work(items[0])
    started = time.perf_counter()
    for item in items[1:]:
        work(item)
    return (time.perf_counter() - started) / (len(items) - 1)


def for_inference(network: Network) -> Network:
    return network.to(memory_format=torch.channels_last).eval()


class DissertationPipeline:
    """PSPNet for eyelid and atrophy, ReSeg for the glands, and two ResNet-18 for each gland's ghost mark."""

    def __init__(self, pspnet_run: Path, reseg_run: Path) -> None:
        self.pspnet = LidModel.load(pspnet_run)
        self.reseg = LidModel.load(reseg_run)
        self.whole_lid_branch = for_inference(ResNet(18, RESNET_STAGES))
        self.gland_branch = for_inference(ResNet(18, RESNET_STAGES))

    def outline(self, lid: DrawnLid) -> None:
        """Runs PSPNet, has ReSeg draw the glands, and measures those. It drops the results."""
        pixels = read_picture(lid.path).pixels
        with torch.inference_mode():
            square = standardise(resize(pixels, Size(PSPNet.side, PSPNet.side)).astype(np.float32))
            self.pspnet.network(torch.from_numpy(square)[None, None])
        measure(self.reseg.draw(pixels).annotation, pixels)

    @torch.inference_mode()
    def mark_ghosts(self, lid: DrawnLid) -> None:
        """Classifies the central glands only, as published. Each is seen marked on the whole lid, and cropped."""
        pixels = read_picture(lid.path).pixels
        marked_lids = []
        crops = []
        for gland in measure(lid.annotation, pixels).glands:
            if not gland.central:
                continue
            outline = gland.shape.outline
            left, top, right, bottom = map(round, outline.bounds)
            marked_lids.append(resize(pixels / 255 + rasterise([outline], Size(*pixels.shape)), GHOST_VIEW))
            crops.append(resize(pixels[top:bottom, left:right] / 255, GHOST_VIEW))
        self.whole_lid_branch(torch.from_numpy(np.stack(marked_lids)).float()[:, None])
        self.gland_branch(torch.from_numpy(np.stack(crops)).float()[:, None])


def analyse_alone(drawer: Drawer, path: Path) -> Annotation:
    """Reads, draws and measures one lid, with no other lid's work overlapping it, and writes nothing."""
    finish_analysis = begin_analysis(read_picture(path), path.name, drawer, mm_per_pixel=None)
    return finish_analysis()[0].annotation


def time_the_whole_job(drawer: Drawer, paths: list[Path]) -> float:
    """Reports the times that a user sees, and returns the seconds for each lid of a folder."""
    seconds_alone = seconds_each(partial(analyse_alone, drawer), paths)
    with scratch_folder() as scratch:
        for copy in range(FOLDER_COPIES):
            shutil.copytree(paths[0].parent, scratch / "lids" / str(copy))
        started = time.perf_counter()
        list(analyse([scratch / "lids"], scratch / "all", "cpu"))
        seconds_in_a_folder = (time.perf_counter() - started) / (FOLDER_COPIES * len(paths))
        launches = [
            run_command("analyze", path, "--out", scratch / "one", "--device", "cpu") for path in paths[:LAUNCH_COUNT]
        ]
    report("Seconds a lid in a folder, with its files written", seconds_in_a_folder, at_most=0.15)
    report("Seconds for one lid by itself", seconds_alone, at_most=0.15)
    report("Seconds from launch to the first lid's files", median(launch.seconds for launch in launches), at_most=4)
    return seconds_in_a_folder


def replay(network: nn.Module, calls: list[tuple[str, torch.Tensor]]) -> None:
    """Repeats the calls that `network_inputs` recorded for a lid."""
    for part, tensor in calls:
        network.get_submodule(part)(tensor)


def time_the_bare_networks(drawer: Drawer, lids: list[DrawnLid], own_seconds: float) -> None:
    """Times the shipped networks alone: as trained, and with their normalisations folded into the convolutions."""
    calls_of_each_lid = [network_inputs(drawer.lids, read_picture(lid.path).pixels) for lid in lids]
    for name, network in (("as trained", drawer.lids.network), ("folded", folded(drawer.lids.network))):
        with torch.inference_mode():
            seconds = seconds_each(partial(replay, network), calls_of_each_lid * 3)
        report(f"Seconds in the bare networks, {name}", seconds)
    report("A lid in a folder, over the bare, folded networks", own_seconds / seconds, at_most=1.8)


def time_the_dissertation(pipeline: DissertationPipeline, lids: list[DrawnLid], own_seconds: float) -> None:
    """Times the dissertation's networks, and compares them with MeiboDesk's `own_seconds` for a lid."""
    outline_seconds = seconds_each(pipeline.outline, lids)
    ghost_seconds = seconds_each(pipeline.mark_ghosts, lids)
    report("The dissertation's recipes: seconds for outlines", outline_seconds)
    report("The dissertation's recipes: seconds for ghosts", ghost_seconds)
    report("Times faster", (outline_seconds + ghost_seconds) / own_seconds, at_least=10)
    report("Times faster, were they to mark no ghosts", outline_seconds / own_seconds)


def main(*runs: str) -> None:
    run_as_installed()
    drawer = Drawer.load("cpu", chosen=None)
    paths = sorted((MGD1K / "test" / "images").iterdir())
    print(f"{torch.get_num_threads()} threads")

    sample = [DrawnLid(path, analyse_alone(drawer, path)) for path in paths[::SAMPLE_EVERY]]
    own_seconds = time_the_whole_job(drawer, paths)
    time_the_bare_networks(drawer, sample, own_seconds)
    if runs:
        time_the_dissertation(DissertationPipeline(*map(Path, runs)), sample, own_seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
