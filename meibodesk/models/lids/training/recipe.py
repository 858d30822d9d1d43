"""What the lid networks are shown in one training step, and what they are marked on."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from meibodesk.arrays import Array
from meibodesk.lids.geometry.raster import Size
from meibodesk.models.lids.examples import LidExample, Plane
from meibodesk.models.lids.losses import overlap_loss, pixel_loss
from meibodesk.models.lids.network import FinderOutput, LidNetwork, TracerOutput
from meibodesk.models.lids.training.scenery import made_up_scene, with_lid_closed
from meibodesk.models.lids.training.self_drawing import SelfDrawing, Uncorrected
from meibodesk.models.lids.training.shelf import Item, Kind, Shelf
from meibodesk.models.lids.training.views import FOR_ANY_CAMERA, FOR_ONE_CAMERA, FinderViews, TracerViews, ViewMaker
from meibodesk.models.trainer import Recipe

NO_LID_SHARE = 0.1  # of the finder's views
SELF_DRAWN_SHARE = 0.2  # of all views, at most
SELF_DRAWN_WORTH = 2  # a self-drawn lid is shown at most this many times as often as an approved one
RETAKEN_SHARE = 0.5  # of the tracer's views are shown a second time, slightly moved
VIEWS_PER_STOCKING = 8  # of each example, before a shelf that cannot hold them all is stocked anew
CLOSED_LID_SHARE = 0.25  # of the stocked lids are also shown closed
FULLY_TRACED_SHARE = 0.99  # a view with so much of it known is not shown to an adapting recipe's teacher

# By this share of the time, other cameras have been learned. More views then stay as they are, for finer outlines.
FINISHING_FROM = 0.75
FINISHING_UNCHANGED_SHARE = 0.75

# The weights of the losses, beside 1 for the finder's eyelid and the tracer's glands.
SIDE_WEIGHT = 0.1
UPRIGHT_WEIGHT = 0.2
SCALE_WEIGHT = 0.7
EDGE_WEIGHT = 0.5
CENTRES_WEIGHT = 2.0
ATROPHY_WEIGHT = 0.5
STEADINESS_WEIGHT = 6.0
SCALE_NOISE = 0.1  # errors of the scale's logarithm count by their square up to this, and beyond it by their size


@dataclass(frozen=True)
class Capacity:
    """How much a kind of device takes on: views in a step, their size for the tracer, and examples held at once."""

    batch_size: int
    patch: Size
    stocked_lids: int
    made_up_scenes: int


ON_A_PROCESSOR = Capacity(batch_size=6, patch=Size(160, 192), stocked_lids=48, made_up_scenes=8)
ON_A_GPU = Capacity(batch_size=64, patch=Size(192, 256), stocked_lids=800, made_up_scenes=160)  # about 1.3 GB of lids


class LidRecipe(Recipe):
    """From new weights. A few generated lids teach it, exactly, where one gland ends and the next begins."""

    network: LidNetwork
    learning_rate = 4e-3
    muon = True
    generated_share = 0.06
    generated_count = 100
    variety = FOR_ANY_CAMERA

    def __init__(
        self,
        network: LidNetwork,
        examples: Sequence[LidExample],
        generated: Sequence[LidExample],
        uncorrected: Sequence[Uncorrected],
        device: torch.device,
    ) -> None:
        super().__init__()
        self.network = network
        self.examples = examples
        self.generated = generated
        self.capacity = ON_A_GPU if device.type == "cuda" else ON_A_PROCESSOR
        self.batch_size = self.capacity.batch_size
        self.self_drawing = SelfDrawing(uncorrected)
        self._view_maker = ViewMaker(device, self.variety)
        self._stock: list[Item] = []
        self._shelf: Shelf | None = None
        self._views_since_stocking = 0
        self._next_stock: Future[list[Item]] | None = None

    def before_step(self, progress: float, budget_seconds: float) -> None:
        if progress >= FINISHING_FROM:
            self._view_maker.unchanged_share = max(self.variety.unchanged_share, FINISHING_UNCHANGED_SHARE)
        if self.self_drawing.keep_up(self.network, progress, budget_seconds):
            self._shelf = None

    def forward(self, rng: Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        self.network.other_cameras.fill_(True)  # whatever it began or was resumed as, these views teach it
        shelf = self._stocked_shelf(rng, batch_size, device)
        for_finder = self._choose(rng, shelf, batch_size, NO_LID_SHARE)
        for_tracer = self._choose(rng, shelf, batch_size, no_lid_share=0)
        retaken = max(1, round(RETAKEN_SHARE * batch_size))
        # In bfloat16 a place in a picture would be rounded to whole pixels.
        with torch.no_grad(), torch.autocast(device.type, enabled=False):
            whole = self._view_maker.for_finder(rng, shelf, for_finder)
            patches = self._view_maker.for_tracer(rng, shelf, for_tracer, self.capacity.patch, retaken)
        generated = shelf.kinds == Kind.GENERATED
        self.fill_in(whole.planes, patches.planes, generated[for_finder], generated[for_tracer])
        return _finder_losses(self.network.finder, whole) | _tracer_losses(self.network.tracer, patches)

    def fill_in(self, whole: Tensor, patches: Tensor, whole_generated: Array, patches_generated: Array) -> None:
        """May change the planes of the finder's and the tracer's views. Here what nobody traced teaches nothing."""

    def _stocked_shelf(self, rng: Generator, batch_size: int, device: torch.device) -> Shelf:
        """Returns the shelf, with other examples on it if it cannot hold them all and these have had their turn."""
        room = self.capacity.stocked_lids
        holds_all = len(self.examples) <= room and device.type == "cuda"
        is_due = not holds_all and self._views_since_stocking > VIEWS_PER_STOCKING * room
        if not self._stock or (is_due and device.type == "cpu"):
            self._restock(self._new_stock(rng))
        elif is_due and self._next_stock is None:
            # A GPU goes on with the examples that it has, until the next have been read.
            reader = ThreadPoolExecutor(1)
            self._next_stock = reader.submit(self._new_stock, np.random.default_rng(rng.integers(2**63)))
            reader.shutdown(wait=False)
        elif self._next_stock and self._next_stock.done():
            self._restock(self._next_stock.result())
        self._views_since_stocking += batch_size
        if self._shelf is None:
            self._shelf = Shelf(self._stock + self.self_drawing.items, device)
        return self._shelf

    def _restock(self, stock: list[Item]) -> None:
        self._stock = stock
        self._next_stock = None
        self._views_since_stocking = 0
        self._shelf = None

    def _new_stock(self, rng: Generator) -> list[Item]:
        def some_of(examples: Sequence[LidExample], kind: Kind, count: int) -> list[Item]:
            picked = (examples[place] for place in rng.permutation(len(examples))[:count])
            return [Item(example.packed(), kind, example.lid) for example in picked]

        room = self.capacity.stocked_lids
        approved = some_of(self.examples, Kind.APPROVED, room)
        generated = some_of(self.generated, Kind.GENERATED, room // 4)
        closed = [with_lid_closed(item) for item in approved[: round(CLOSED_LID_SHARE * len(approved))]]
        scenes = [made_up_scene(rng) for _ in range(self.capacity.made_up_scenes)]
        stock = approved + generated + closed + scenes
        for item in stock:
            _ = item.box, item.stations  # they are cached, and are worked out here so that no step waits for them
        return stock

    def _choose(self, rng: Generator, shelf: Shelf, count: int, no_lid_share: float) -> Array:
        """Returns the places on the shelf of the examples for one batch."""
        self_drawn = SELF_DRAWN_WORTH * np.count_nonzero(shelf.kinds == Kind.SELF_DRAWN)
        shares = {
            Kind.GENERATED: self.generated_share,
            Kind.SELF_DRAWN: min(SELF_DRAWN_SHARE, self_drawn / (self_drawn + len(self.examples))),
            Kind.NO_LID: no_lid_share,
        }
        shares[Kind.APPROVED] = 1 - sum(shares.values())
        chances = np.zeros(len(shelf.kinds))
        for kind, share in shares.items():
            of_kind = shelf.kinds == kind
            chances[of_kind] = share / max(int(of_kind.sum()), 1)
        return rng.choice(len(chances), count, p=chances / chances.sum())


class NewDeviceRecipe(LidRecipe):
    """From a trained network, for pictures unlike any that it knows. It may change freely: the first is kept."""

    learning_rate = 1.5e-3
    weight_decay = 0.0
    generated_share = 0.0
    generated_count = 0
    variety = FOR_ONE_CAMERA


class AdaptingRecipe(LidRecipe):
    """From a trained network, for pictures like those that it knows, from which a few more must not lead it far.

    Its first self is the teacher: on generated lids, and wherever the lab traced nothing, it is held to
    what it drew before.
    """

    learning_rate = 5e-4
    weight_decay = 0.0
    generated_share = 0.33
    generated_count = 24

    def __init__(
        self,
        network: LidNetwork,
        examples: Sequence[LidExample],
        generated: Sequence[LidExample],
        uncorrected: Sequence[Uncorrected],
        device: torch.device,
    ) -> None:
        super().__init__(network, examples, generated, uncorrected, device)
        self.teacher = deepcopy(network).requires_grad_(False)

    def train(self, mode: bool = True) -> "AdaptingRecipe":
        """Leaves every layer as it is for drawing, so that batch statistics stay those of the original pictures."""
        return super().train(False)

    @torch.no_grad()
    def fill_in(self, whole: Tensor, patches: Tensor, whole_generated: Array, patches_generated: Array) -> None:
        finder_outputs: dict[int, tuple[Plane, Plane]] = {FinderOutput.EYELID: (Plane.EYELID, Plane.EYELID_KNOWN)}
        tracer_outputs: dict[int, tuple[Plane, Plane]] = {
            TracerOutput.EYELID: (Plane.EYELID, Plane.EYELID_KNOWN),
            TracerOutput.GLANDS: (Plane.GLANDS, Plane.GLANDS_KNOWN),
            TracerOutput.CENTRES: (Plane.CENTRES, Plane.GLANDS_KNOWN),
        }
        _fill_from_teacher(self.teacher.finder, whole, whole_generated, finder_outputs)
        _fill_from_teacher(self.teacher.tracer, patches, patches_generated, tracer_outputs)


def _fill_from_teacher(
    teacher: nn.Module, views: Tensor, generated: Array, outputs: dict[int, tuple[Plane, Plane]]
) -> None:
    """Puts the teacher's chances wherever nothing is known, and all over the generated views.

    `outputs` gives, for each of the teacher's outputs, the plane of its target and the plane of where that is known.
    """
    views[torch.from_numpy(generated).to(views.device), Plane.EYELID_KNOWN :] = 0
    known_planes = [known for _, known in outputs.values()]
    lacking = (views[:, known_planes].mean(dim=(2, 3)) < FULLY_TRACED_SHARE).any(dim=1)
    if lacking.any():
        taught = teacher(views[lacking, :1]).float().sigmoid()
        for output, (target, known) in outputs.items():
            views[lacking, target] = torch.lerp(taught[:, output], views[lacking, target], views[lacking, known])
    views[:, known_planes] = 1


def _finder_losses(finder: nn.Module, views: FinderViews) -> dict[str, Tensor]:
    found = finder(views.planes[:, :1]).float().split(1, dim=1)
    planes = views.planes.split(1, dim=1)
    eyelid = planes[Plane.EYELID]
    # Drawing asks which way up a view is wherever it saw an eyelid, which in a turned view may be anywhere.
    asked = torch.maximum(eyelid, 0.2 * (1 - views.upright))
    scale_errors = functional.smooth_l1_loss(
        found[FinderOutput.WIDENING], views.widening.expand_as(eyelid), reduction="none", beta=SCALE_NOISE
    )
    # A lid on its side is turned before it is drawn, so nothing else is asked of such a view.
    scaled = eyelid * views.level
    return {
        "eyelid": overlap_loss(found[FinderOutput.EYELID], eyelid, planes[Plane.EYELID_KNOWN] * views.level),
        "lid": SIDE_WEIGHT * pixel_loss(found[FinderOutput.UPPER], views.margin_at_top.expand_as(eyelid), scaled),
        "way up": UPRIGHT_WEIGHT * pixel_loss(found[FinderOutput.UPRIGHT], views.upright.expand_as(eyelid), asked),
        "scale": SCALE_WEIGHT * (scale_errors * scaled).sum() / (scaled.sum() + 1),
    }


def _tracer_losses(tracer: nn.Module, views: TracerViews) -> dict[str, Tensor]:
    logits = tracer(torch.cat([views.planes[:, :1], views.retakes])).float()
    first_shots, retakes = logits.split([len(views.planes), len(views.retakes)])
    traced = first_shots.unbind(dim=1)
    planes = views.planes.unbind(dim=1)
    glands_known = planes[Plane.GLANDS_KNOWN]
    return {
        "edge": EDGE_WEIGHT * pixel_loss(traced[TracerOutput.EYELID], planes[Plane.EYELID], planes[Plane.EYELID_KNOWN]),
        "glands": overlap_loss(traced[TracerOutput.GLANDS], planes[Plane.GLANDS], glands_known),
        "centres": CENTRES_WEIGHT * pixel_loss(traced[TracerOutput.CENTRES], planes[Plane.CENTRES], glands_known),
        "atrophy": ATROPHY_WEIGHT
        * pixel_loss(traced[TracerOutput.ATROPHY], planes[Plane.ATROPHY], planes[Plane.ATROPHY_KNOWN]),
        "steadiness": STEADINESS_WEIGHT * _unsteadiness(first_shots, retakes, views),
    }


def _unsteadiness(first_shots: Tensor, retakes: Tensor, views: TracerViews) -> Tensor:
    """Returns the mean squared difference between the chances of glands and centres in two shots of one lid."""
    outputs = slice(TracerOutput.GLANDS, TracerOutput.CENTRES + 1)
    differences = views.as_in_retakes(first_shots[:, outputs].sigmoid()) - retakes[:, outputs].sigmoid()
    return (differences.square() * views.in_both_shots).sum(dim=1).mean()
