"""Finding the values that a mask was painted with, under soft edges or the noise of JPEG.

Distances between colours are the greatest difference in any channel. Most limits are shares of the mask's *span*: the
distance from its commonest colour to the one that is furthest from it.
"""

import cv2
import numpy as np
import scipy

from meibodesk.arrays import Array, Mask

# A soft edge is cut at half of the least of these that holds it, even if a thin gland never reaches that value.
FULL_VALUES = (1, 255, 65535)
# A mask whose bright level is under this share of that was painted in a grey, and is cut at half of the grey.
MIN_SHARE_OF_FULL = 0.8
MAX_LEVELS = 32

# Of the pixels on an edge: so many having no equal neighbour is noise.
MIN_LONE_SHARE_OF_NOISE = 0.05
# Colours that are nearer than this are one level.
LEVEL_RADIUS = 0.2
# A pixel is flat if its neighbours are this near. A further level needs so many flat pixels and, in grey, such a
# share of all that are not background, as the crest of a soft gland is flat too.
FLAT_DISTANCE = 0.03
MIN_FLAT_PIXELS = 50
MIN_FLAT_SHARE = 0.02
# In a mask, at least half of the pixels are this near to their level. In a photograph, few are.
EXACT_DISTANCE = 0.015
MIN_EXACT_SHARE = 0.5
# So far inside a marked area, no edge is felt, and most pixels are near to their level. That tells a mask from a
# photograph on a plain background.
DEPTH_OF_INTERIOR_PX = 8
INTERIOR_DISTANCE = 0.06
MIN_NEAR_SHARE_OF_INTERIOR = 0.75
# Between two marked levels, an edge is felt this far.
REACH_OF_INNER_EDGE_PX = 4
# A widely blurred mask has no such interior. But its pixels are, on average, this near to their neighbours' median.
MAX_GRAIN_OF_BLUR = 0.001
# JPEG keeps brightness sharp and blurs hue. So in choosing a pixel's level, a difference of hue counts for this much.
WEIGHT_OF_LOSSY_HUE = 0.15

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_BRIGHTNESS_OF_RGB = np.array([0.299, 0.587, 0.114], np.float32)


def has_soft_edges(indices: Array) -> bool:
    """Tells whether most pixels of the middle levels lie on a slope, between a lower and a higher neighbour."""
    ranks = indices.astype(np.float32)
    is_middle = (ranks > 0) & (ranks < ranks.max())
    is_on_slope = (cv2.erode(ranks, _NEIGHBOURS) < ranks) & (ranks < cv2.dilate(ranks, _NEIGHBOURS))
    return bool(np.count_nonzero(is_on_slope) > np.count_nonzero(is_middle) / 2)


def is_speckled(indices: Array) -> bool:
    """Tells whether many pixels equal none of their four neighbours, as in noise and in smoothed edges."""
    centre = indices[1:-1, 1:-1]
    differences = [
        centre != side for side in (indices[:-2, 1:-1], indices[2:, 1:-1], indices[1:-1, :-2], indices[1:-1, 2:])
    ]
    lone_count = np.count_nonzero(np.all(differences, axis=0))
    return bool(lone_count > MIN_LONE_SHARE_OF_NOISE * np.count_nonzero(np.any(differences, axis=0)))


def unblend(values: Array, *, is_lossy: bool) -> tuple[Array, Array] | None:
    """Returns each pixel's level, and a row of channels for each level. Returns None for a photograph."""
    colours = np.atleast_3d(values).astype(np.float32)
    smoothed = np.atleast_3d(cv2.medianBlur(colours, 3))
    commonest = _commonest(smoothed.reshape(-1, colours.shape[2]))
    from_commonest = _distance(smoothed, commonest)
    span = float(from_commonest.max())
    if span == 0:
        return np.zeros(values.shape[:2], np.int32), commonest[None]

    level_values = _plateaus(smoothed, commonest, from_commonest)
    if len(level_values) == 2 and colours.shape[2] == 1:
        level_values = _with_usual_ends(level_values)
    indices = _nearest(colours, level_values, is_lossy=is_lossy)
    off_level = _distance(smoothed, level_values[indices]) / span
    if len(level_values) > MAX_LEVELS or np.mean(off_level <= EXACT_DISTANCE) < MIN_EXACT_SHARE:
        return None
    if not _has_even_interior(indices, off_level):
        return _cut_at_half(values) if not is_lossy and _is_blurred(colours, smoothed, span) else None
    if len(level_values) > 2:
        indices = _without_rims(indices)
    return indices, level_values


def _distance(colours: Array, other: Array) -> Array:
    differences = np.abs(colours - other)
    return np.asarray(np.maximum.reduce([differences[..., channel] for channel in range(colours.shape[-1])]))


def _commonest(colours: Array) -> Array:
    """Returns the commonest of some rows of channels, going by a sample of them."""
    sample = colours[:: 1 + len(colours) // 3001]
    distinct, counts = np.unique(sample, axis=0, return_counts=True)
    return np.asarray(distinct[counts.argmax()])


def _plateaus(smoothed: Array, commonest: Array, from_commonest: Array) -> Array:
    """Returns the colours that fill flat areas, the commonest first. The furthest colour is a level in any case."""
    span = from_commonest.max()
    is_marked = from_commonest > LEVEL_RADIUS * span
    unevenness = _distance(
        np.atleast_3d(cv2.dilate(smoothed, _NEIGHBOURS)), np.atleast_3d(cv2.erode(smoothed, _NEIGHBOURS))
    )
    flat_colours = smoothed[is_marked & (unevenness <= FLAT_DISTANCE * span)]
    least_count: float = MIN_FLAT_PIXELS
    if smoothed.shape[2] == 1:
        least_count = max(least_count, MIN_FLAT_SHARE * np.count_nonzero(is_marked))

    levels = [commonest]
    while len(flat_colours) >= least_count and len(levels) <= MAX_LEVELS:
        candidate = _commonest(flat_colours)
        distances = _distance(flat_colours, candidate)
        if np.count_nonzero(distances <= FLAT_DISTANCE * span) >= least_count:
            levels.append(candidate)
        flat_colours = flat_colours[distances > LEVEL_RADIUS * span]

    furthest = np.median(smoothed[from_commonest >= (1 - LEVEL_RADIUS) * span], axis=0)
    if _distance(np.array(levels), furthest).min() > LEVEL_RADIUS * span:
        levels.append(furthest)
    return np.array(levels)


def _with_usual_ends(level_values: Array) -> Array:
    """Returns two greys as 0 and a full value if they are meant as those, so that an edge is cut at half the range."""
    low, high = sorted(level_values[:, 0])
    full = next(value for value in FULL_VALUES if high <= value)
    is_probability = full == 1
    if low > FLAT_DISTANCE * full or (high < MIN_SHARE_OF_FULL * full and not is_probability):
        return level_values
    return np.where(level_values == high, full, 0).astype(np.float32)


def _nearest(colours: Array, level_values: Array, *, is_lossy: bool) -> Array:
    """Returns the index of the level that is nearest to each pixel."""
    indices = np.zeros(colours.shape[:2], np.int32)
    least_distances = np.full(colours.shape[:2], np.inf, np.float32)
    for index in np.argsort(level_values.sum(axis=1)):  # a pixel that is half way goes to the darker level
        differences = colours - level_values[index]
        distances = np.einsum("ijk,ijk->ij", differences, differences)
        if is_lossy and colours.shape[2] == len(_BRIGHTNESS_OF_RGB):
            distances = (differences @ _BRIGHTNESS_OF_RGB) ** 2 + WEIGHT_OF_LOSSY_HUE**2 * distances
        indices[distances < least_distances] = index
        np.minimum(least_distances, distances, out=least_distances)
    return indices


def _has_even_interior(indices: Array, off_level: Array) -> bool:
    """Tells whether wide marked areas have their level's own colour, away from their edges."""
    is_deep = _eroded(indices > 0, DEPTH_OF_INTERIOR_PX)
    if np.count_nonzero(is_deep) < MIN_FLAT_PIXELS:
        return True
    is_clear_of_edges = np.any(
        [_eroded(indices == index, REACH_OF_INNER_EDGE_PX) for index in range(1, indices.max() + 1)], axis=0
    )
    distances = off_level[is_deep & is_clear_of_edges]
    if len(distances) < MIN_FLAT_PIXELS:
        return False
    # Among several levels, any grey is near to one. So half of the pixels must also be exact.
    is_exact = np.mean(distances <= EXACT_DISTANCE) >= MIN_EXACT_SHARE
    return bool(is_exact and np.mean(distances <= INTERIOR_DISTANCE) >= MIN_NEAR_SHARE_OF_INTERIOR)


def _is_blurred(colours: Array, smoothed: Array, span: float) -> bool:
    """Tells whether greys fade out to black with no hard edge and no grain, as a model's probabilities do."""
    if colours.shape[2] > 1:
        return False
    is_black = colours[..., 0] <= EXACT_DISTANCE * span
    beside_black = colours[~is_black & ~_eroded(~is_black, 1)]
    if beside_black.size == 0 or np.median(beside_black) > INTERIOR_DISTANCE * span:
        return False
    return bool(np.abs(colours - smoothed)[~is_black].mean() <= MAX_GRAIN_OF_BLUR * span)


def _cut_at_half(values: Array) -> tuple[Array, Array]:
    full = next(value for value in FULL_VALUES if values.max() <= value)
    return (values > full / 2).astype(np.int32), np.array([[0], [full]], np.float32)


def _eroded(mask: Mask, radius: int) -> Mask:
    return cv2.erode(mask.view(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


def _without_rims(indices: Array) -> Array:
    """Gives each thin rim the level beside it. Between black and white, a soft edge passes for any grey level."""
    is_solid = np.zeros(indices.shape, bool)
    for index in range(indices.max() + 1):
        is_solid |= cv2.morphologyEx((indices == index).view(np.uint8), cv2.MORPH_OPEN, _NEIGHBOURS) > 0
    rows, columns = scipy.ndimage.distance_transform_edt(~is_solid, return_distances=False, return_indices=True)
    return np.asarray(indices[rows, columns])
