"""Reading a photo of a jaw. `depth_views` defines the views and units.

Each network sees its picture and also the mirror image, and the two answers are averaged. The one that gives each
pixel's point and tooth also sees both slightly shifted.
"""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor

from meibodesk.arrays import Array, Mask, largest_piece
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction import fusing
from meibodesk.jaws.reconstruction.depth_views import COLUMNS, MIRROR, ROWS, TEETH, ViewPlacement, mirrored_places
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.reconstruction.readout import Readout, ToothMap
from meibodesk.jaws.scan import Scan
from meibodesk.models.cast.network import (
    QUARTER_TURNS,
    CastNetwork,
    PixelPrediction,
    cut_out,
    partial_views,
    standardised,
)
from meibodesk.models.core.model import TrainedModel, with_fallback

CLOSER_LOOKS = 2
CLOSER_FRAME_OVERSIZE = 1.06

# The finder's outline is settled by the tones near it.
SNAP_REACH_PX = 4  # of the front view
TONE_BINS = 32
ADDING_ODDS = 20  # a pixel is added if its tone is so many times commoner inside than outside
REMOVING_ODDS = 200  # a pixel is removed if its tone is so many times commoner outside than inside

# A U-Net's errors depend on where its grid falls, so it reads a view shifted down and right by each of these.
# They are even, as its map of teeth is at half size, and no larger than the margin that a view leaves round the jaw.
VIEW_SHIFTS = ((0, 0), (2, 2), (-2, -2), (2, -2), (-2, 2))

MIN_OUTLINE_PIXELS = 600
MIN_CLOUD_POINTS = 600
# Of the jaw's pixels. Those with the largest spread are left out.
RELIABLE_SHARE = {Aspect.FRONT: 0.9, Aspect.OCCLUSAL: 1}
MAX_HEIGHT_OVER_WIDTH = 0.75  # a taller outline is not of a jaw that is seen from the front
MAX_SHARE_OF_EDGE = 0.03  # an outline that covers more of the picture's edge goes on beyond it


class CastModel(TrainedModel[CastNetwork]):
    """A cast network, ready to use. `tones` are a grey photo of any size, from 0 to 1."""

    task = Task.CAST

    @staticmethod
    def network_builder(info: ModelInfo) -> Callable[..., CastNetwork]:
        return partial(CastNetwork, tooth_by_tooth=info.tooth_by_tooth)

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
            frame = _closer_frame(outline)
            probabilities = self._jaw_probabilities(frame.cut(tones))
            outline = largest_piece(frame.paste(probabilities, tones.shape) > 0.5)
        return _snapped_to_tones(outline, tones) if outline.any() else outline

    @with_fallback
    @torch.inference_mode()
    def read(self, tones: Array, outline: Mask, jaw: Jaw | None = None) -> Readout | None:
        """Reads the jaw within the outline. Returns None if that holds too little to make a surface of.

        Which `jaw` it is matters only to the readout of a sketch.
        """
        self.network.eval()
        if outline.sum() < MIN_OUTLINE_PIXELS:
            return None
        aspect, turns = self._recognise(tones, outline)
        upright_outline = np.rot90(outline, -turns).astype(np.float32, order="C")
        frame = ViewPlacement.of(upright_outline > 0)
        on_jaw = frame.cut(upright_outline) > 0.5
        if on_jaw.sum() < MIN_OUTLINE_PIXELS:
            return None

        predicted = self._predict_pixels(cut_out(frame.cut(np.rot90(tones, -turns).copy()), on_jaw), aspect)
        points = predicted.points[0].cpu().numpy()
        spread = predicted.spread[0].cpu().numpy()
        reliable = on_jaw & (spread <= np.quantile(spread[on_jaw], RELIABLE_SHARE[aspect]))
        from_above = None
        if aspect is Aspect.OCCLUSAL:
            cloud = Scan(fusing.cloud_of_view(points, reliable))
        else:
            from_above, heights = self._predict_occlusal(predicted, on_jaw)
            cloud = fusing.fuse(points, reliable, on_jaw, heights, from_above)
        if len(cloud.vertices) < MIN_CLOUD_POINTS:
            return None

        teeth = ToothMap(predicted.places[0].softmax(dim=0).cpu().numpy())
        return Readout(
            is_sketch=False,
            axes=aspect.camera.axes,
            outline=outline,
            frame=frame,
            quarter_turns=turns,
            on_jaw=on_jaw,
            points=points,
            reliable=reliable,
            teeth=teeth,
            cloud=cloud,
            from_above=from_above,
            upper_log_odds=float(predicted.is_upper.cpu()),
            doubts=teeth.doubts(reliable) + _doubts_about_outline(outline, on_jaw, aspect),
        )

    def _jaw_probabilities(self, view: Array) -> Array:
        logits, _ = self.network.find(self._with_mirror_image(standardised(view)[None]))
        return _mean_with_mirror_image(logits.sigmoid())

    def _recognise(self, tones: Array, outline: Mask) -> tuple[Aspect, int]:
        """Returns the photo's aspect, and how many quarter turns anticlockwise it is from upright."""
        close_up = standardised(_closer_frame(outline).cut(tones))
        _, logits = self.network.find(self._with_mirror_image(close_up[None]))
        if logits is None:
            return Aspect.FRONT, 0
        plain, mirrored = logits.cpu().numpy().reshape(2, len(Aspect), QUARTER_TURNS)
        both = plain + mirrored[:, -np.arange(QUARTER_TURNS)]  # a mirror reverses a turn
        index, turns = divmod(int(both.argmax()), QUARTER_TURNS)
        return list(Aspect)[index], turns

    def _predict_pixels(self, channels: Array, aspect: Aspect) -> PixelPrediction:
        """Returns a batch of one prediction, which is the mean over `VIEW_SHIFTS`."""
        if not self.info.tooth_by_tooth:  # a model of MeiboDesk 0.1 gives the shapes that it did
            return self._predict_with_mirror_image(channels, aspect)
        predictions = []
        for down, right in VIEW_SHIFTS:
            shifted = self._predict_with_mirror_image(np.roll(channels, (down, right), axis=(1, 2)), aspect)
            predictions.append(
                PixelPrediction(
                    points=shifted.points.roll((-down, -right), dims=(1, 2)),
                    spread=shifted.spread.roll((-down, -right), dims=(1, 2)),
                    places=shifted.places.roll((-down // 2, -right // 2), dims=(2, 3)),
                    is_upper=shifted.is_upper,
                )
            )
        return PixelPrediction(*(torch.stack(parts).mean(dim=0) for parts in zip(*predictions, strict=True)))

    def _predict_with_mirror_image(self, channels: Array, aspect: Aspect) -> PixelPrediction:
        """Returns a batch of one prediction. The mirror image's is first flipped back, with its teeth swapped."""
        is_occlusal = torch.full((2,), aspect is Aspect.OCCLUSAL).to(self.device)
        points, spread, places, is_upper = self.network.read(self._with_mirror_image(channels), is_occlusal)
        opposite_places = mirrored_places(np.arange(1 + TEETH)).tolist()
        return PixelPrediction(
            points=(points[:1] + points[1:].flip(2) * points.new_tensor(MIRROR)) / 2,
            spread=(spread[:1] + spread[1:].flip(2)) / 2,
            places=(places[:1] + places[1:, opposite_places].flip(3)) / 2,
            is_upper=(is_upper[:1] + is_upper[1:]) / 2,
        )

    def _predict_occlusal(self, front: PixelPrediction, front_outline: Mask) -> tuple[Mask, Array]:
        """Returns the jaw's mask in the occlusal depth map, and the heights there."""
        seen = partial_views(front, torch.from_numpy(front_outline[None]).to(self.device))
        logits, heights = self.network.from_above(torch.cat([seen, seen.flip(3)]))
        return largest_piece(_mean_with_mirror_image(logits) > 0), _mean_with_mirror_image(heights)

    def _with_mirror_image(self, channels: Array) -> Tensor:
        """Returns a batch of a picture, of shape (channels, rows, columns), and of its mirror image."""
        return torch.from_numpy(np.stack([channels, channels[..., ::-1]])).to(self.device)


def _mean_with_mirror_image(maps: Tensor) -> Array:
    """Averages the map of a picture with that of its mirror image, flipped back."""
    plain, mirrored = maps
    return np.asarray(((plain + mirrored.flip(1)) / 2).cpu().numpy())


def _closer_frame(outline: Mask) -> ViewPlacement:
    tight = ViewPlacement.of(outline)
    return ViewPlacement(tight.middle, CLOSER_FRAME_OVERSIZE * tight.spacing)


def _doubts_about_outline(outline: Mask, in_view: Mask, aspect: Aspect) -> list[str]:
    """Returns the reasons to think that an outline, in the photo and `in_view`, is not that of a whole jaw."""
    doubts = []
    edge = np.concatenate([outline[0], outline[-1], outline[:, 0], outline[:, -1]])
    if edge.mean() > MAX_SHARE_OF_EDGE:
        doubts.append("what it shows runs off its edge")
    height = in_view.any(axis=1).sum()
    width = in_view.any(axis=0).sum()
    if aspect is Aspect.FRONT and height > MAX_HEIGHT_OVER_WIDTH * width:
        doubts.append("its outline is too tall for a jaw seen from the front")
    return doubts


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
