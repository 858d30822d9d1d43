"""Reconstructing an upper jaw from one photo of its front. `depth_views` defines the views and units.

Each network sees its picture and also the mirror image, and the two answers are averaged.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from meibodesk.arrays import Array, Mask, largest_piece
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.jaws.reconstruction import fusing
from meibodesk.jaws.reconstruction.depth_views import (
    COLUMNS,
    FRONT_SPACING,
    MIRROR,
    ROWS,
    TEETH,
    ViewPlacement,
    mirrored_places,
)
from meibodesk.jaws.reconstruction.fusing import Reconstruction
from meibodesk.jaws.reconstruction.usual_jaw import ScanWithPlaces, UsualJaw
from meibodesk.jaws.reconstruction.visibility import FittedCamera, within_from_above
from meibodesk.jaws.scan import Scan
from meibodesk.models.cast.network import CastNetwork, FrontPrediction, cut_out, partial_views, standardised
from meibodesk.models.core.model import TrainedModel, with_fallback

CLOSER_LOOKS = 2
CLOSER_FRAME_OVERSIZE = 1.06

# The finder's outline is settled by the tones near it.
SNAP_REACH_PX = 4  # of the front view
TONE_BINS = 32
ADDING_ODDS = 20  # a pixel is added if its tone is so many times commoner inside than outside
REMOVING_ODDS = 200  # a pixel is removed if its tone is so many times commoner outside than inside

MIN_OUTLINE_PIXELS = 600
MIN_CLOUD_POINTS = 600
RELIABLE_SHARE = 0.9  # of the jaw's pixels; those with the largest spread are left out
MIN_TOOTH_PROBABILITY = 0.8  # a pixel that is surer of its tooth draws that tooth of the usual jaw to it
CLOUD_TRUST = 0.3
LENGTHENING_EXPONENT = 0.8  # 1 would lengthen a short arch all the way to the usual proportions

# A reconstruction that fails one of these is doubted.
MIN_TEETH_SEEN = 8
MIN_PIXELS_PER_TOOTH = 4
MIN_MEAN_TOOTH_PROBABILITY = 0.72
MAX_HEIGHT_OVER_WIDTH = 0.75


@dataclass(frozen=True, eq=False)
class _RecognisedTeeth:
    """The points of the front view whose tooth the network is sure of, if there are any."""

    points: ScanWithPlaces | None
    mean_probability: float  # of the likeliest tooth, over all the pixels on teeth; it is 0 with no `points`

    @property
    def count(self) -> int:
        """How many teeth can be made out."""
        if self.points is None:
            return 0
        return int((np.bincount(self.points.places) >= MIN_PIXELS_PER_TOOTH).sum())


class CastModel(TrainedModel[CastNetwork]):
    """A cast network, ready to use. `tones` are a grey photo of any size, from 0 to 1."""

    task = Task.CAST

    @staticmethod
    def network_builder(info: ModelInfo) -> type[CastNetwork]:
        return CastNetwork

    @with_fallback
    @torch.inference_mode()
    def outline(self, tones: Array) -> Mask:
        """Returns the mask of the jaw in the photo. It is empty if none is found."""
        self.network.eval()
        probabilities = self._jaw_probabilities(cv2.resize(tones, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA))
        outline = largest_piece(cv2.resize(probabilities, tones.shape[::-1]) > 0.5)
        for _ in range(CLOSER_LOOKS):  # each look frames the jaw better for the next
            if not outline.any():
                break
            tight = ViewPlacement.of(outline)
            frame = ViewPlacement(tight.middle, CLOSER_FRAME_OVERSIZE * tight.spacing)
            probabilities = self._jaw_probabilities(frame.cut(tones))
            outline = largest_piece(frame.paste(probabilities, tones.shape) > 0.5)
        return _snapped_to_tones(outline, tones) if outline.any() else outline

    @with_fallback
    @torch.inference_mode()
    def reconstruct(self, tones: Array, outline: Mask) -> Reconstruction | None:
        """Reconstructs the jaw within the outline. Returns None if that holds too little to make a surface of."""
        self.network.eval()
        usual = self.network.usual.value
        assert usual is not None
        if outline.sum() < MIN_OUTLINE_PIXELS:
            return None
        frame = ViewPlacement.of(outline)
        front_outline = frame.cut(outline.astype(np.float32)) > 0.5
        if front_outline.sum() < MIN_OUTLINE_PIXELS:
            return None

        # The networks give two views, which are fused into a cloud.
        front = self._predict_front(cut_out(frame.cut(tones), front_outline))
        occlusal_outline, heights = self._predict_occlusal(front, front_outline)
        points = front.points[0].cpu().numpy()
        spread = front.spread[0].cpu().numpy()
        reliable = front_outline & (spread <= np.quantile(spread[front_outline], RELIABLE_SHARE))
        cloud = fusing.fuse(points, reliable, front_outline, heights, occlusal_outline)
        if len(cloud.vertices) < MIN_CLOUD_POINTS:
            return None

        # The usual jaw is bent to the cloud, and its gum is cut off where either view shows none.
        teeth = _recognise_teeth(front.places, points, reliable, usual)
        whole = usual.spread_over(usual.bent_to(cloud, teeth.points, CLOUD_TRUST), cloud)
        camera = FittedCamera.of(points, reliable)
        is_in_view = camera.within(front_outline, whole.vertices) & within_from_above(occlusal_outline, whole.vertices)
        mesh = fusing.trimmed(whole, kept=is_in_view | (usual.places > 0))

        # From a low camera an arch looks short, and the network makes too little of that.
        lengthening = max(usual.shortfall(whole), 1) ** LENGTHENING_EXPONENT
        return Reconstruction(
            scan=Scan(mesh.vertices * np.array([lengthening, 1, 1], np.float32), mesh.faces),
            inferred=camera.hidden(mesh, camera.depth_map(mesh)),
            units_per_pixel=FRONT_SPACING / frame.spacing,
            front=np.where(front_outline, camera.nearness(points), np.nan),
            occlusal=np.where(occlusal_outline, heights, np.nan),
            doubts=_doubts(teeth, front_outline),
        )

    def _jaw_probabilities(self, view: Array) -> Array:
        logits = self.network.finder(self._with_mirror_image(standardised(view)[None]))[:, 0]
        return _mean_with_mirror_image(logits.sigmoid())

    def _predict_front(self, channels: Array) -> FrontPrediction:
        """Returns a batch of one prediction. The mirror image's is first flipped back, with its teeth swapped."""
        points, spread, places = self.network.from_front(self._with_mirror_image(channels))
        opposite_places = mirrored_places(np.arange(1 + TEETH)).tolist()
        return FrontPrediction(
            points=(points[:1] + points[1:].flip(2) * points.new_tensor(MIRROR)) / 2,
            spread=(spread[:1] + spread[1:].flip(2)) / 2,
            places=(places[:1] + places[1:, opposite_places].flip(3)) / 2,
        )

    def _predict_occlusal(self, front: FrontPrediction, front_outline: Mask) -> tuple[Mask, Array]:
        """Returns the jaw's mask in the occlusal view, and the heights there."""
        partial = partial_views(front, torch.from_numpy(front_outline[None]).to(self.device))
        logits, heights = self.network.from_above(torch.cat([partial, partial.flip(3)]))
        return largest_piece(_mean_with_mirror_image(logits) > 0), _mean_with_mirror_image(heights)

    def _with_mirror_image(self, channels: Array) -> Tensor:
        """Returns a batch of a picture, of shape (channels, rows, columns), and of its mirror image."""
        return torch.from_numpy(np.stack([channels, channels[..., ::-1]])).to(self.device)


def _mean_with_mirror_image(maps: Tensor) -> Array:
    """Averages the map of a picture with that of its mirror image, flipped back."""
    plain, mirrored = maps
    return np.asarray(((plain + mirrored.flip(1)) / 2).cpu().numpy())


def _recognise_teeth(place_logits: Tensor, points: Array, reliable: Mask, usual: UsualJaw) -> _RecognisedTeeth:
    """Picks out the reliable pixels that are clearly on one of the usual jaw's teeth."""
    likeliest = place_logits.softmax(dim=1).max(dim=1)
    probabilities = likeliest.values[0].cpu().numpy()
    places = likeliest.indices[0].cpu().numpy()
    # Places are predicted at half the size.
    on_teeth = reliable[::2, ::2] & (places > 0)
    is_recognised = on_teeth & (probabilities > MIN_TOOTH_PROBABILITY) & np.isin(places, usual.places)
    if not is_recognised.any():
        return _RecognisedTeeth(points=None, mean_probability=0)
    recognised = ScanWithPlaces(Scan(points[::2, ::2][is_recognised]), places[is_recognised])
    return _RecognisedTeeth(recognised, mean_probability=probabilities[on_teeth].mean())


def _doubts(teeth: _RecognisedTeeth, front_outline: Mask) -> tuple[str, ...]:
    """Returns the reasons to think that the photo is not of an upper jaw from the front."""
    doubts = []
    if teeth.count < MIN_TEETH_SEEN:
        doubts.append("few teeth can be made out")
    if teeth.mean_probability < MIN_MEAN_TOOTH_PROBABILITY:
        doubts.append("it is unclear which tooth is which")
    height = front_outline.any(axis=1).sum()
    width = front_outline.any(axis=0).sum()
    if height > MAX_HEIGHT_OVER_WIDTH * width:
        doubts.append("its outline is too tall for a jaw seen from the front")
    return tuple(doubts)


def _snapped_to_tones(outline: Mask, tones: Array) -> Mask:
    """Sharpens the outline, which the finder saw small. Near it, a tone that only one side has settles a pixel."""
    reach = SNAP_REACH_PX * ViewPlacement.of(outline).spacing
    distance_outside = cv2.distanceTransform((~outline).astype(np.uint8), cv2.DIST_L2, 3)
    distance_inside = cv2.distanceTransform(outline.astype(np.uint8), cv2.DIST_L2, 3)
    bins = ((TONE_BINS - 0.01) * tones).astype(int)  # white falls just within the last bin

    def share_with_same_tone(region: Mask) -> Array:
        return np.asarray(np.bincount(bins[region], minlength=TONE_BINS)[bins] / max(region.sum(), 1))

    # The tones are counted well inside the jaw, and in a band well outside it.
    inside = share_with_same_tone(distance_inside > reach / 2)
    outside = share_with_same_tone((distance_outside > reach) & (distance_outside < 3 * reach))
    added = (distance_outside < 2 * reach) & (outside < inside / ADDING_ODDS)
    removed = (distance_inside < reach) & (inside < outside / REMOVING_ODDS)
    return largest_piece((outline | added) & ~removed)
