"""Making a gland from one click or one stroke, and separating the pieces of a one-class mask.

Points and strokes are x and y in the picture's pixels. Constants that end in `_PX` are in pixels of a lid scaled to
`LID_WIDTH`.
"""

from dataclasses import replace
from statistics import median

import cv2
import numpy as np
import scipy
import shapely

from meibodesk.arrays import Array, Mask
from meibodesk.layers import BY_HAND, Layer
from meibodesk.lids.annotation import Annotation, Shape
from meibodesk.lids.edits.basic import add_shape, delete_shapes, set_outline
from meibodesk.lids.edits.strokes import Brush, allowed_part, path_of
from meibodesk.lids.evidence import Evidence
from meibodesk.lids.geometry.centreline import centreline, strip_width
from meibodesk.lids.geometry.curves import resample, smooth_open
from meibodesk.lids.geometry.lid_width import whole_lid_width
from meibodesk.lids.geometry.raster import (
    Outline,
    Size,
    as_outline,
    largest_polygon,
    rasterise,
    rasterise_numbered,
    trace_numbered,
)
from meibodesk.lids.geometry.scaling import LID_WIDTH, Crop
from meibodesk.lids.geometry.turning import rightward, turn_picture
from meibodesk.lids.predrawing.outlining import GLAND_SMOOTHING_SIGMA_PX, GLAND_TOLERANCE_PX, smooth_outline
from meibodesk.lids.predrawing.separation import separate, separate_mask

# With fewer glands than this to go by, their width is assumed.
MIN_GLANDS_FOR_WIDTH = 3
ASSUMED_GLAND_WIDTH_PX = 9
# `strip_width` reads low, as a gland's ends add to its perimeter.
WIDTH_PER_GIRTH = 1.15

# A stroke is resampled to this many points in each width of the brush, and smoothed over this many points.
STROKE_POINTS_PER_WIDTH = 4
STROKE_SIGMA_POINTS = 1.5
# The strip round it is simplified to within the brush's width over this.
STRIP_TOLERANCES_PER_WIDTH = 30

# A clicked gland is followed this far from the click, each way.
MAX_FOLLOWED_DISTANCE_PX = 130
# The ridge's peak is looked for this near the click. It loses this much height for each pixel of distance.
CLICK_REACH_PX = 4
HEIGHT_LOST_PER_PX = 0.04
MIN_PEAK_HEIGHT = 0.03
# As shares of the peak's height: how high the gland is everywhere, and how far its core stands above its surroundings.
MIN_GLAND_HEIGHT_SHARE = 0.4
MIN_CORE_PROMINENCE_SHARE = 0.05

# The picture's stripes are the detail between two blurs. Across the lid these are shares of a gland's width.
STRIPE_FINE_SIGMA_WIDTHS = 0.25
STRIPE_COARSE_SIGMA_WIDTHS = 0.8
STRIPE_VERTICAL_SIGMA_PX = 5
# The stripes' height levels off at about this many times its median.
STRIPE_SATURATION_MEDIANS = 3
# Beside the network's evidence, the picture's stripes have this weight, and the sum is lowered by this offset.
STRIPE_WEIGHT = 0.3
EVIDENCE_OFFSET = 0.15
EPSILON = 1e-6  # keeps a divisor from being 0


def lid_scale(annotation: Annotation, size: Size) -> float:
    """Returns the factor that brings the whole lid's width to `LID_WIDTH`, however much of it is seen or drawn."""
    return LID_WIDTH / whole_lid_width(annotation.eyelid, annotation.glands, size)


def usual_width(annotation: Annotation, size: Size) -> float:
    """Returns how wide this lid's glands usually are, in the picture's pixels."""
    if len(annotation.glands) < MIN_GLANDS_FOR_WIDTH:
        return _assumed_width(annotation, size)
    measured = median(WIDTH_PER_GIRTH * strip_width(gland.outline) for gland in annotation.glands)
    if not annotation.layers[Layer.GLANDS].separated:  # most pieces may hold several glands side by side
        return min(measured, _assumed_width(annotation, size))
    return measured


def _assumed_width(annotation: Annotation, size: Size) -> float:
    return ASSUMED_GLAND_WIDTH_PX / lid_scale(annotation, size)


def gland_along(annotation: Annotation, stroke: Array, brush: Brush) -> Annotation:
    """Adds a gland with the stroke as its centreline. Glands that the stroke runs along are redrawn as this one."""
    strip = _smooth_strip(stroke, brush.width)
    redrawn_ids = [gland.id for gland in annotation.glands if _runs_along(gland, strip)]
    # The glands that are redrawn are no neighbours to keep off.
    without_redrawn = delete_shapes(annotation, redrawn_ids)
    outline = largest_polygon(allowed_part(without_redrawn, strip, brush, Layer.GLANDS, target=None))
    if not redrawn_ids or outline.is_empty:
        return add_shape(annotation, Layer.GLANDS, outline)
    kept_id, *merged_ids = redrawn_ids
    return set_outline(delete_shapes(annotation, merged_ids), kept_id, outline)


def _smooth_strip(stroke: Array, width: float) -> Outline:
    """Returns a strip with round ends along the smoothed stroke."""
    points = resample(shapely.get_coordinates(path_of(stroke)), width / STROKE_POINTS_PER_WIDTH)
    line = shapely.LineString(smooth_open(points, STROKE_SIGMA_POINTS))
    return as_outline(line.buffer(width / 2, quad_segs=3).simplify(width / STRIP_TOLERANCES_PER_WIDTH))


def _runs_along(gland: Shape, strip: Outline) -> bool:
    """Tells whether most of a gland's centreline lies within the strip."""
    if not gland.outline.intersects(strip):
        return False
    x, y = resample(centreline(largest_polygon(gland.outline)), step=1).T
    return bool(shapely.contains_xy(strip, x, y).mean() > 0.5)


def gland_at(annotation: Annotation, point: Array, pixels: Array, evidence: Evidence | None) -> Annotation:
    """Adds the gland under a click, if there is one."""
    return with_clicked_gland(annotation, ridge_at(annotation, point, pixels, evidence))


def with_clicked_gland(annotation: Annotation, outline: Outline | None) -> Annotation:
    """Adds the outline that a click found as a gland, inside the eyelid and off its neighbours. None adds nothing."""
    if outline is None:
        return annotation
    allowed = allowed_part(annotation, outline, Brush(), Layer.GLANDS, target=None)
    return add_shape(annotation, Layer.GLANDS, largest_polygon(allowed))


def ridge_at(annotation: Annotation, point: Array, pixels: Array, evidence: Evidence | None) -> Outline | None:
    """Outlines the bright ridge under a click, for as far as it stays about as clear as it is there.

    Returns None if there is no ridge near the click, or only one that is already a gland.
    """
    size = Size(*pixels.shape)
    scale = lid_scale(annotation, size)
    reach = MAX_FOLLOWED_DISTANCE_PX / scale
    crop = Crop.around(np.concatenate([point - reach, point + reach]), size, scale)
    gland_width = usual_width(annotation, size) * scale

    ridge = _ridge_map(crop, pixels, evidence, gland_width, annotation.quarter_turns)
    free = _free_pixels(annotation, crop)
    peak = _peak_near(crop.to_view(point), ridge, free)
    if peak is None:
        return None

    prominence = ridge - cv2.GaussianBlur(ridge, (0, 0), gland_width / 3)
    glands = free & (ridge > MIN_GLAND_HEIGHT_SHARE * ridge[peak])
    cores = prominence > MIN_CORE_PROMINENCE_SHARE * ridge[peak]
    numbers = separate(glands, cores, ridge)
    if numbers[peak] == 0:
        return None
    outline = smooth_outline(numbers == numbers[peak], sigma=GLAND_SMOOTHING_SIGMA_PX, tolerance=GLAND_TOLERANCE_PX)
    return crop.outline_in_picture(outline)


def _ridge_map(crop: Crop, pixels: Array, evidence: Evidence | None, gland_width: float, quarter_turns: int) -> Array:
    """Returns a map of the crop's view that rises to about 1 along a gland, and is negative between glands."""
    view = turn_picture(crop.view(pixels), quarter_turns)
    fine = cv2.GaussianBlur(view, (0, 0), STRIPE_FINE_SIGMA_WIDTHS * gland_width, sigmaY=STRIPE_VERTICAL_SIGMA_PX)
    coarse = cv2.GaussianBlur(view, (0, 0), STRIPE_COARSE_SIGMA_WIDTHS * gland_width, sigmaY=STRIPE_VERTICAL_SIGMA_PX)
    detail = turn_picture(fine - coarse, -quarter_turns)
    stripes: Array = np.tanh(detail / (np.median(np.abs(detail)) * STRIPE_SATURATION_MEDIANS + EPSILON))
    if evidence is None:
        return stripes
    # The roots lift a faint probability, which is all that the network gave a gland that it missed.
    network_ridge = crop.carry(np.sqrt(evidence.glands * evidence.centres), evidence.crop)
    return STRIPE_WEIGHT * stripes + np.sqrt(network_ridge) - EVIDENCE_OFFSET


def _free_pixels(annotation: Annotation, crop: Crop) -> Mask:
    """Returns the pixels of the crop's view that are in no gland, and inside the eyelid if one is drawn."""
    free = ~rasterise((crop.outline_in_view(gland.outline) for gland in annotation.glands), crop.size)
    if not annotation.eyelid.is_empty:
        free &= rasterise([crop.outline_in_view(annotation.eyelid)], crop.size)
    return free


def _peak_near(click: Array, ridge: Array, free: Mask) -> tuple[np.intp, ...] | None:
    """Returns the row and column of the highest free pixel near a click in the view, or None if all are too low."""
    y, x = np.indices(ridge.shape) + 0.5
    distance = np.hypot(x - click[0], y - click[1])
    within_reach = free & (distance <= CLICK_REACH_PX)
    heights = np.where(within_reach, ridge - HEIGHT_LOST_PER_PX * distance, -np.inf)
    peak = np.unravel_index(heights.argmax(), heights.shape)
    if heights[peak] < MIN_PEAK_HEIGHT:
        return None
    return peak


def separate_pieces(annotation: Annotation, size: Size) -> Annotation:
    """Splits the fused pieces of a one-class mask into glands, numbered from the left. No pixel is gained or lost."""
    tracing = annotation.layers.get(Layer.GLANDS)
    if tracing is None or tracing.separated:
        return annotation
    outlines = [outline for _, outline in trace_numbered(numbered_glands(annotation, size))]
    to_the_right = rightward(annotation.quarter_turns)
    outlines.sort(key=lambda outline: float(to_the_right @ outline.centroid.coords[0]))
    shapes = tuple(Shape(outline, BY_HAND, number) for number, outline in enumerate(outlines, 1))
    return annotation.with_layer(Layer.GLANDS, replace(tracing, origin=BY_HAND, shapes=shapes, separated=True))


def numbered_glands(annotation: Annotation, size: Size) -> Array:
    """Returns a picture in which each gland's pixels hold a number of their own, and the rest hold 0.

    Where the layer holds only fused pieces, they are separated first. The numbers are not those of the shapes.
    """
    numbers = rasterise_numbered(enumerate((gland.outline for gland in annotation.glands), 1), size)
    if not numbers.any() or annotation.layers[Layer.GLANDS].separated:
        return numbers

    is_gland = numbers > 0
    whole_picture = Crop.around(np.array([0, 0, size.width, size.height]), size, lid_scale(annotation, size))
    scaled_numbers = separate_mask(whole_picture.view(is_gland) > 0.5)

    # Scaling moves the mask's edges. So that none of its pixels is left out, every pixel of the view takes the nearest
    # gland's number before the view is scaled back. A mask so thin that it vanished in the view becomes number 1.
    rows, columns = scipy.ndimage.distance_transform_edt(
        scaled_numbers == 0, return_distances=False, return_indices=True
    )
    nearest_numbers = np.maximum(scaled_numbers[rows, columns], 1).astype(np.uint16)
    full_size_numbers = cv2.resize(nearest_numbers, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return np.where(is_gland, full_size_numbers, 0)
