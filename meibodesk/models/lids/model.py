"""Drawing a lid with a trained network."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import torch
from torch import nn

from meibodesk.arrays import Array
from meibodesk.formats.model_files import Design, ModelInfo, Task
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Tracing
from meibodesk.lids.doubts import Doubt
from meibodesk.lids.evidence import Evidence
from meibodesk.lids.geometry.lid_width import whole_lid_width
from meibodesk.lids.geometry.raster import Outline, Size, as_outline, clip_to_picture, largest_polygon, rasterise
from meibodesk.lids.geometry.scaling import Crop, lid_crop, resize
from meibodesk.lids.geometry.turning import turn_outline, turn_picture
from meibodesk.lids.predrawing.hints import NO_HINTS, Hints
from meibodesk.lids.predrawing.outlining import gland_outlines, numbered_outlines, smooth_outline, without_specks
from meibodesk.lids.terms import Lid
from meibodesk.models.core.batching import Batcher
from meibodesk.models.core.devices import CPU
from meibodesk.models.core.model import TrainedModel, with_fallback
from meibodesk.models.core.unet import folded
from meibodesk.models.lids.doubting import Symptoms, doubts_from, gland_symptoms, shows_no_lid, with_eyelid_symptoms
from meibodesk.models.lids.finding import MIN_EYELID_SHARE
from meibodesk.models.lids.network import TRACER_SIDE_MULTIPLE, FinderAndTracer, LidNetwork, TracerOutput
from meibodesk.models.lids.placing import Placement
from meibodesk.models.lids.tracing import TracedLid, find_and_trace
from meibodesk.models.lids.viewer import Viewer
from meibodesk.models.research.green.lids import green_network
from meibodesk.models.research.published.drawing import masks_of
from meibodesk.models.research.published.networks import PSPNet, ReSeg, WholeLidNetwork, WholeLidOutput

EMBEDDING_MARGIN = 0.04  # of the lid's width, on each side of the eyelid
MIN_LASSO_AREA = 100  # pixels; anything smaller is a slip of the hand

NETWORKS: dict[Design, Callable[..., nn.Module]] = {
    Design.OWN: LidNetwork,
    Design.GREEN: green_network,
    Design.PSPNET: PSPNet,
    Design.RESEG: ReSeg,
}


@dataclass(frozen=True)
class Drawing:
    """What a network drew, in the picture's own frame, before rules add atrophy and ghosts.

    With no eyelid found, it has an empty eyelid layer and no doubts.
    """

    annotation: Annotation
    lid: Lid | None = None
    certainty: float | None = None  # the gland IoU that the network expects of itself
    evidence: Evidence | None = None  # the tracer's maps, which the editing tools go by
    doubts: tuple[Doubt, ...] = ()  # the reasons not to trust it, the gravest first
    symptoms: Symptoms | None = None  # the figures from which a `LidModel` derived those

    @property
    def quarter_turns(self) -> int:
        """How many quarter turns, anticlockwise as by `numpy.rot90`, set the picture upright."""
        return self.annotation.quarter_turns


class LidModel(TrainedModel[nn.Module]):
    """A lid network of any design, ready to draw. `pixels` are always a grey picture of shape (height, width)."""

    task = Task.LIDS

    def __init__(self, info: ModelInfo, network: nn.Module, device: torch.device) -> None:
        super().__init__(info, network, device)
        self.network.to(memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        self._batcher = Batcher(self.device)

    def _fall_back(self) -> None:
        assert self._on_processor is not None
        # The device changes last, as a thread that finds it changed takes any error for its own.
        self.drawing_network = self._quickest_form(self._on_processor)
        self._batcher = Batcher(CPU)
        super()._fall_back()

    @staticmethod
    def network_builder(info: ModelInfo) -> Callable[..., nn.Module]:
        return NETWORKS[info.design]

    @cached_property
    def drawing_network(self) -> nn.Module:
        """The network in its quickest form, which cannot be trained."""
        return self._quickest_form(self.network)

    def _quickest_form(self, network: nn.Module) -> nn.Module:
        return folded(network) if self.info.design is Design.OWN else network

    def draw(self, pixels: Array, eyelid: Outline | None = None, hints: Hints = NO_HINTS) -> Drawing:
        """Draws the eyelid and its glands. Given a person's `eyelid`, it draws the glands within that one.

        The published networks see every picture at one size, and so ignore a hint of the glands' size.
        """
        finish = self.begin(pixels, eyelid, hints)
        return finish()

    @with_fallback
    def begin(self, pixels: Array, eyelid: Outline | None = None, hints: Hints = NO_HINTS) -> Callable[[], Drawing]:
        """Does the networks' part of `draw`, and returns a function that does the rest, which is making outlines.

        A caller can so run the networks on the next picture while this one is outlined. The published networks
        do all their work in the returned function.
        """
        if hints.region is not None:
            # A lasso may cross itself, or leave the picture.
            region = largest_polygon(clip_to_picture(as_outline(hints.region), Size(*pixels.shape)))
            if region.area < MIN_LASSO_AREA:
                return self._drawing_without_eyelid
            hints = replace(hints, region=region)
        network = self.drawing_network
        if isinstance(network, WholeLidNetwork):
            return partial(self._draw_whole_picture, pixels, eyelid, hints)
        assert isinstance(network, FinderAndTracer)
        chosen = network.for_picture(pixels)
        traced = find_and_trace(Viewer(chosen, self._batcher), pixels, eyelid, hints)
        if traced is None:
            return self._drawing_without_eyelid
        # `info` describes the adapted network, and not the original one that it may hold.
        draws_atrophy = self.info.draws_atrophy and chosen is network
        is_calibrated = chosen.knows_other_cameras and self.info.design is Design.OWN
        return partial(self._outline, traced, pixels, hints, draws_atrophy=draws_atrophy, is_calibrated=is_calibrated)

    @with_fallback
    @torch.inference_mode()
    def embed(self, pixels: Array, eyelid: Outline) -> Array:
        """Returns one vector that describes the lid: the tracer's coarsest features, averaged over the eyelid."""
        assert isinstance(self.network, LidNetwork)
        size = Size(*pixels.shape)
        crop = lid_crop(eyelid, size, whole_lid_width(eyelid, (), size), EMBEDDING_MARGIN, TRACER_SIDE_MULTIPLE)
        inside = rasterise([crop.outline_in_view(eyelid)], crop.size)
        view = Viewer(self.network, self._batcher).standardised(crop.view(pixels), inside)
        features = self.network.tracer.encode(view.to(self.device))[-1][0].cpu().numpy()
        weights = resize(inside.astype(np.float32), Size(*features.shape[1:]))
        return np.asarray((features * weights).sum(axis=(1, 2)) / (weights.sum() + 1e-6))

    def _outline(
        self, traced: TracedLid, pixels: Array, hints: Hints, *, draws_atrophy: bool, is_calibrated: bool
    ) -> Drawing:
        """Makes outlines of the networks' maps, and judges them.

        Only networks that are calibrated lose specks, or find a picture to be no lid. Others, such as a green one or
        one from release 0.1, are less sure of true glands and lids.
        """
        eyelid = traced.refined_eyelid()
        inside = rasterise([eyelid], traced.placement.crop.size)
        glands = traced.maps[TracerOutput.GLANDS]
        centres = traced.maps[TracerOutput.CENTRES]
        atrophy = traced.maps[TracerOutput.ATROPHY] if draws_atrophy else None
        outlines = gland_outlines(glands * inside, centres, traced.burnt_out)
        if is_calibrated:
            outlines = without_specks(outlines)
        annotation = traced.placement.annotation(self.origin, eyelid, outlines, atrophy)

        lid = None
        if traced.detection is not None:
            lid = Lid.UPPER if traced.detection.upper_probability > 0.5 else Lid.LOWER
        symptoms = with_eyelid_symptoms(gland_symptoms(annotation, glands[inside], pixels), traced, inside)
        if is_calibrated and hints.region is None and shows_no_lid(symptoms):  # a lasso says that there is a lid
            return self._drawing_without_eyelid()
        evidence = traced.placement.evidence(glands, centres)
        return Drawing(annotation, lid, symptoms.gland_certainty, evidence, doubts_from(symptoms), symptoms)

    @with_fallback
    def _draw_whole_picture(self, pixels: Array, eyelid: Outline | None, hints: Hints) -> Drawing:
        """Draws with one of the published networks, which see the whole picture once."""
        assert isinstance(self.network, WholeLidNetwork)
        size = Size(*pixels.shape)
        quarter_turns = hints.quarter_turns or 0
        upright = turn_picture(pixels, quarter_turns)
        masks = masks_of(self.network, upright, self.device)
        crop = Crop(0, 0, upright.shape[1], upright.shape[0], Size(*masks.gland_numbers.shape))

        likely = masks.probabilities[WholeLidOutput.EYELID] > 0.5
        marked = eyelid or hints.region
        if marked:
            marked = crop.outline_in_view(turn_outline(marked, size, quarter_turns))
            likely &= rasterise([marked], crop.size)
        eyelid_in_view: Outline = smooth_outline(likely, sigma=6, tolerance=0.6)
        if eyelid or eyelid_in_view.area < MIN_EYELID_SHARE * likely.size:
            if not marked:
                return self._drawing_without_eyelid()
            eyelid_in_view = marked

        inside = rasterise([eyelid_in_view], crop.size)
        glands = masks.probabilities[WholeLidOutput.GLANDS]
        atrophy = masks.probabilities[WholeLidOutput.ATROPHY] if self.info.draws_atrophy else None
        outlines = numbered_outlines(masks.gland_numbers * inside, glands)
        annotation = Placement(crop, size, quarter_turns).annotation(self.origin, eyelid_in_view, outlines, atrophy)
        gland_layer = replace(annotation.layers[Layer.GLANDS], separated=masks.are_separated)
        annotation = annotation.with_layer(Layer.GLANDS, gland_layer)
        lid = Lid.UPPER if masks.is_upper else Lid.LOWER
        symptoms = gland_symptoms(annotation, glands[inside], pixels)
        return Drawing(annotation, lid, symptoms.gland_certainty, doubts=doubts_from(symptoms), symptoms=symptoms)

    def _drawing_without_eyelid(self) -> Drawing:
        return Drawing(Annotation({Layer.EYELID: Tracing(self.origin)}))
