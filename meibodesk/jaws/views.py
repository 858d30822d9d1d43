"""The colours of teeth, and a picture of a jaw that needs no OpenGL. Arrays of colours are 8-bit RGB."""

from dataclasses import dataclass

import cv2
import numpy as np

from meibodesk.arrays import Array, Mask, unit
from meibodesk.jaws.labelling import REMOVED
from meibodesk.jaws.numbering import is_tooth
from meibodesk.jaws.samples import samples_of
from meibodesk.jaws.scan import MAX_POINTS_FOR_EXTENT, Scan, at_most, matrix_of

PLASTER_COLOUR = "#ddd6c8"
BACKGROUND_COLOUR = "#111214"
GUM_COLOUR = "#cfb9b2"
INFERRED_COLOUR = "#74a9d8"  # of what a reconstruction could not see
# From central incisor to third molar. Neighbours differ in lightness too, for colour-blind readers.
TOOTH_COLOURS = ("#56b4e9", "#f0e442", "#d55e00", "#7fd6b8", "#2f6fc4", "#e69f00", "#009e73", "#cc79a7")
SECOND_CENTRAL_INCISOR_COLOUR = "#9a7fe0"  # the two central incisors are neighbours, so they must differ
DISTANCE_COLOURS = ("#2166ac", "#67a9cf", "#f2f2f2", "#ef8a62", "#b2182b")
UNKNOWN_DISTANCE_COLOUR = "#55585e"

# Views of the standard pose. Their rows are the screen's right, its up, and the way to the viewer.
FRONT = np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]])
OCCLUSAL = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])

# These are of an `OcclusalView`.
NO_VERTEX = -1
FRAME_OVERSIZE = 1.06  # the picture is this much larger than the jaw in it
SAMPLE_SPACING_PX = 0.8
TOWARD_LIGHT = (-0.25, 0.35, 1)  # along the view's axes
AMBIENT_LIGHT = 0.3
DIRECT_LIGHT = 0.7
MIN_DOT_PX = 2
MAX_DOT_PX = 8
DOT_OVERLAP = 1.2  # a cloud's dots are this factor wider than the spacing of its points if they were spread evenly
MIN_MM_PER_PIXEL = 1e-9  # a scan of a single point has no size to fit


def colour_of(number: int) -> str:
    """Returns the colour of an FDI number. Any other label has the gum's."""
    if not is_tooth(number):
        return GUM_COLOUR
    quadrant, kind = divmod(number, 10)
    if kind == 1 and quadrant % 2 == 0:
        return SECOND_CENTRAL_INCISOR_COLOUR
    return TOOTH_COLOURS[kind - 1]


def rgb(colour: str) -> Array:
    """Returns the three bytes of a colour that is written as "#rrggbb"."""
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)


PALETTE = np.array([rgb(colour_of(number)) for number in range(REMOVED + 1)])  # by label


def distance_colours(shares: Array) -> Array:
    """Returns the colours of signed distances, given as shares of the scale from -1 to 1. NaN is grey."""
    # The table has 255 steps of the scale, and then the grey.
    stop_colours = np.array([rgb(colour) for colour in DISTANCE_COLOURS])
    stops = np.linspace(0, 1, len(stop_colours))
    ramp = np.stack([np.interp(np.linspace(0, 1, 255), stops, channel) for channel in stop_colours.T], axis=1)
    table = np.vstack([ramp, rgb(UNKNOWN_DISTANCE_COLOUR)]).astype(np.uint8)

    rows = np.nan_to_num(127 + 127 * shares.clip(-1, 1), nan=255).astype(np.uint8)
    return np.asarray(table.take(rows, axis=0))


def inferred_colours(inferred: Mask) -> Array:
    """Returns a colour for each vertex of a reconstruction, by whether it is inferred or was seen."""
    return np.where(inferred[:, None], rgb(INFERRED_COLOUR), rgb(PLASTER_COLOUR))


def flat_pose(scan: Scan) -> Array:
    """Returns a pose for a scan whose standard pose is not known: centred, and lying on its broadest side."""
    points = at_most(scan.vertices, MAX_POINTS_FOR_EXTENT).astype(float)
    centre = np.median(points, axis=0)
    scatter = (points - centre).T @ (points - centre)
    thinnest, _, widest = np.linalg.eigh(scatter).eigenvectors.T
    rotation = np.stack([np.cross(thinnest, widest), thinnest, widest])
    return matrix_of(rotation, -rotation @ centre)


@dataclass(frozen=True, eq=False)
class OcclusalView:
    """The crowns as a picture 4 wide by 3 high, with the front teeth at the top, which can be coloured in quickly."""

    vertex: Array  # for each pixel, the vertex that it shows, or NO_VERTEX
    light: Array  # for each pixel, from 0 to 1

    def coloured(self, colours: Array) -> Array:
        """Returns the RGB picture, given a colour for each vertex."""
        picture = (colours[self.vertex] * self.light[..., None]).astype(np.uint8)
        picture[self.vertex == NO_VERTEX] = rgb(BACKGROUND_COLOUR)
        return cv2.medianBlur(picture, 3)


def occlusal_picture(scan: Scan, pose: Array | None, colours: Array, width: int) -> Array:
    """Returns an RGB picture of the crowns. `colours` are the vertices'."""
    return occlusal_view(scan, pose, width).coloured(colours)


def occlusal_view(scan: Scan, pose: Array | None, width: int) -> OcclusalView:
    """Looks at a scan's crowns. With no `pose`, the scan lies on its broadest side."""
    if pose is None:
        pose = flat_pose(scan)
    scan = scan.moved(matrix_of(OCCLUSAL) @ pose)
    low, high = np.percentile(at_most(scan.vertices, MAX_POINTS_FOR_EXTENT), [0.2, 99.8], axis=0)
    size = np.array([width, width * 3 // 4])
    mm_per_pixel = max(FRAME_OVERSIZE * ((high - low)[:2] / size).max(), MIN_MM_PER_PIXEL)

    samples = samples_of(scan, SAMPLE_SPACING_PX * mm_per_pixel)
    samples = samples[samples.points[:, 2].argsort()]  # the nearest are painted last
    lighting = np.abs(samples.normals @ unit(np.array(TOWARD_LIGHT)))
    positions = (samples.points - (low + high) / 2)[:, :2] * [1, -1] / mm_per_pixel + size / 2

    dot_side = MIN_DOT_PX
    if scan.is_cloud:  # its gaps cannot be filled with samples, so a sparser one gets larger dots
        gap_filling_side = DOT_OVERLAP * width / max(len(samples), 1) ** 0.5
        dot_side = int(np.clip(gap_filling_side, MIN_DOT_PX, MAX_DOT_PX))
    shown = _topmost_dots(positions, dot_side, size)
    # The index -1, of a pixel with no dot, picks what is appended.
    vertex = np.append(samples.vertex, NO_VERTEX)[shown]
    return OcclusalView(vertex, np.append(AMBIENT_LIGHT + DIRECT_LIGHT * lighting, 0)[shown])


def _topmost_dots(positions: Array, side: int, size: Array) -> Array:
    """Lays a square at each position (x, y), in order, on a picture of `size` (width, height).

    Returns for each pixel the index of the last square on it, or -1.
    """
    offsets = np.indices((side, side)).reshape(2, -1).T
    pixels = (positions.astype(int)[:, None] + offsets).reshape(-1, 2)
    inside = ((pixels >= 0) & (pixels < size)).all(axis=1)
    x, y = pixels[inside].T
    topmost = np.full(size[::-1], -1)
    topmost[y, x] = np.arange(len(positions)).repeat(side**2)[inside]
    return topmost
