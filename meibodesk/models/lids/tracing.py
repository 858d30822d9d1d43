"""Showing a lid to the tracer, upright and at the working scale, and settling its eyelid's edge."""

from dataclasses import dataclass

import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.lids.geometry.lid_width import whole_lid_width
from meibodesk.lids.geometry.raster import Outline, Size, rasterise
from meibodesk.lids.geometry.scaling import lid_crop
from meibodesk.lids.geometry.turning import turn_outline, turn_picture
from meibodesk.lids.measuring.quality import burnt_out_grey
from meibodesk.lids.predrawing.hints import Hints
from meibodesk.lids.predrawing.outlining import eyelid_outline
from meibodesk.models.lids.finding import Detection, find_eyelid
from meibodesk.models.lids.network import TRACER_SIDE_MULTIPLE, TracerOutput
from meibodesk.models.lids.placing import Placement
from meibodesk.models.lids.viewer import Viewer

TRACING_MARGIN = 0.015  # of the lid's width, on each side of the eyelid; more takes longer, and draws no better
WASHED_OUT_LEVEL = 0.9  # of a burnt-out grey, which most of such a lid reaches
FINDER_VOTES = 2  # the eyelid's edge is a mean in which the finder counts so many times, and the tracer once


@dataclass(frozen=True)
class TracedLid:
    """What the finder and the tracer gave for one picture, before outlines are made of it."""

    detection: Detection | None  # None where a person gave an eyelid or a lasso, and the finder saw no eyelid in it
    placement: Placement  # of the tracer's view
    rough_eyelid: Outline  # in that view
    eyelid_is_given: bool
    maps: Array  # probabilities of shape (`TracerOutput`, height, width)
    burnt_out: Mask  # of the view

    def refined_eyelid(self) -> Outline:
        """Returns the eyelid in the tracer's view: a person's as it was given, or else what both networks agree on."""
        if self.eyelid_is_given or self.detection is None:
            return self.rough_eyelid
        by_finder = self.placement.crop.carry(self.detection.probabilities, self.detection.crop)
        by_both = (self.maps[TracerOutput.EYELID] + FINDER_VOTES * by_finder) / (1 + FINDER_VOTES)
        return eyelid_outline(by_both) or self.rough_eyelid


def find_and_trace(viewer: Viewer, pixels: Array, eyelid: Outline | None, hints: Hints) -> TracedLid | None:
    """Runs both networks. Returns None if a person gave neither an eyelid nor a lasso, and none is found."""
    size = Size(*pixels.shape)
    marked = eyelid or hints.region
    # The finder runs even when an eyelid is given, as it also tells the lid's side, scale and way up.
    detection = find_eyelid(viewer, pixels, marked, hints.quarter_turns)
    quarter_turns = detection.quarter_turns if detection else hints.quarter_turns or 0
    if detection is not None and not eyelid:
        rough_eyelid: Outline = detection.eyelid
    elif marked:
        rough_eyelid = turn_outline(marked, size, quarter_turns)
    else:
        return None

    upright = turn_picture(pixels, quarter_turns)
    upright_size = Size(*upright.shape)
    lid_width = hints.gland_size * _lid_width(viewer, detection, rough_eyelid, upright_size)
    crop = lid_crop(rough_eyelid, upright_size, lid_width, TRACING_MARGIN, TRACER_SIDE_MULTIPLE)
    eyelid_in_view = crop.outline_in_view(rough_eyelid)
    view = crop.view(upright)
    inside = rasterise([eyelid_in_view], crop.size)
    return TracedLid(
        detection=detection,
        placement=Placement(crop, size, quarter_turns),
        rough_eyelid=eyelid_in_view,
        eyelid_is_given=bool(eyelid),
        maps=viewer.trace(view, inside),
        burnt_out=_reflections(view, inside, burnt_out_grey(pixels)),
    )


def _reflections(view: Array, inside: Mask, white: float) -> Mask:
    """Returns what is burnt out by reflections. On a lid that is nearly white all over, the glands are the whitest."""
    is_washed_out = np.count_nonzero(view[inside] >= WASHED_OUT_LEVEL * white) > np.count_nonzero(inside) / 2
    return np.zeros_like(inside) if is_washed_out else np.asarray(view >= white)


def _lid_width(viewer: Viewer, detection: Detection | None, eyelid: Outline, size: Size) -> float:
    """Returns the whole lid's width in pixels, by the best means that these networks have."""
    left, top, right, bottom = eyelid.bounds
    seen = max(right - left, bottom - top)
    if not viewer.networks.knows_other_cameras:
        return seen  # as in their training
    if detection is None:
        return whole_lid_width(eyelid, (), size)
    # The finder may have seen only a corner of a person's eyelid, whose width alone would blow the view up.
    return max(detection.lid_width, detection.widening * seen)
