"""The views in which a jaw is reconstructed. All are `ROWS` by `COLUMNS` pixels.

A picture's view is a part of it, framed around the jaw. The occlusal depth map, which completes a view from the front,
looks straight down on the standard pose: its rows run along x, and its columns along z.

A picture does not tell a jaw's size. So lengths are in units in which a pixel of its view is `FRONT_SPACING` wide,
which are about millimetres. A place here is 0 for gum, and 1 to 14 for the teeth from 17 to 27, or from 37 to 47.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.jaws.numbering import GUM, Jaw, arch_of, places_of_labels
from meibodesk.jaws.reconstruction.photos import pixel_centres

COLUMNS = 128
ROWS = 96
TEETH = 14

OUTLINE_WIDTH = 70
# A jaw's outline is framed so that it spans at most so many of the front view's pixels.
OUTLINE_COLUMNS = 120
OUTLINE_ROWS = 92
FRONT_SPACING = OUTLINE_WIDTH / OUTLINE_COLUMNS  # the size of a pixel
OCCLUSAL_SPACING = 0.72
OCCLUSAL_MIDDLE = np.array([0.0, -3])  # z and x

MIRROR = np.array([1, 1, -1], np.float32)  # a point times this is its mirror image in the midline
# Neighbouring pixels of the front view whose points are further apart show a near part and a far one, with a gap.
MAX_EDGE_LENGTH = 3.5

NORMAL_SCALE = 126  # a stored normal is multiplied by this, to fit 8 bits
# One stored view for training. Its points and heights are NaN where there is no jaw.
VIEW_DTYPE = np.dtype(
    [
        ("normals", "i1", (ROWS, COLUMNS, 3)),  # along the camera's axes, so that the jaw can be lit anew
        ("photo", "u1", (ROWS, COLUMNS)),  # from 1 to 255 in a real photo, and otherwise 0 throughout
        ("points", "f2", (ROWS, COLUMNS, 3)),  # the point of the standard pose that each pixel shows
        ("places", "u1", (ROWS, COLUMNS)),
        ("heights", "f2", (ROWS, COLUMNS)),  # the occlusal depth map, for a view from the front
        ("is_occlusal", "?"),
        ("is_upper", "?"),
    ]
)
EPSILON = 1e-9  # keeps a divisor from being 0


@dataclass(frozen=True, eq=False)
class ViewPlacement:
    """Where a view lies in a picture. Positions are (rightward, downward), in the picture's units."""

    middle: Array
    spacing: float  # the size of one of the view's pixels
    oversampling: int = 1  # the view has so many times `ROWS` and `COLUMNS`

    @classmethod
    def around(cls, positions: Array) -> "ViewPlacement":
        """Frames positions of shape (count, 2)."""
        low = positions.min(axis=0)
        high = positions.max(axis=0)
        spacing = ((high - low) / [OUTLINE_COLUMNS, OUTLINE_ROWS]).max()
        return cls((low + high) / 2, float(spacing))

    @classmethod
    def of(cls, outline: Mask) -> "ViewPlacement":
        """Frames the pixels of a mask."""
        left, top, width, height = cv2.boundingRect(outline.astype(np.uint8))
        return cls.around(np.array([[left, top], [left + width, top + height]]))

    def twice_as_fine(self) -> "ViewPlacement":
        return ViewPlacement(self.middle, self.spacing / 2, oversampling=2 * self.oversampling)

    def pixel_centres(self) -> Array:
        """Returns where each of the view's pixels lies in the picture, in an array of shape (rows, columns, 2)."""
        return pixel_centres(self.middle, self.spacing, *self._size)

    def cut(self, picture: Array) -> Array:
        """Returns the view of a picture."""
        antialiased = cv2.GaussianBlur(picture, (0, 0), max(0.3 * self.spacing, 0.1))
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        return cv2.warpAffine(antialiased, self._to_picture, self._size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def paste(self, view: Array, shape: tuple[int, ...]) -> Array:
        """Undoes `cut`: returns a picture of that shape, which is 0 beyond the view."""
        height, width = shape[:2]
        return cv2.warpAffine(view, self._to_picture, (width, height))

    @property
    def _size(self) -> tuple[int, int]:
        """The view's width and height."""
        return self.oversampling * COLUMNS, self.oversampling * ROWS

    @property
    def _to_picture(self) -> Array:
        """The affine matrix from the view to the picture. OpenCV puts a pixel's centre half a pixel before ours."""
        first_pixel = self.pixel_centres()[0, 0] - 0.5
        return np.column_stack([self.spacing * np.eye(2), first_pixel])


def places_of(labels: Array) -> Array:
    """Returns the places of FDI numbers. A wisdom tooth counts as gum."""
    along_whole_arch = places_of_labels(labels)
    return np.where((along_whole_arch >= 1) & (along_whole_arch <= TEETH), along_whole_arch, 0).astype(np.uint8)


def place_of_tooth(number: int) -> int:
    """Does what `places_of` does, for one FDI number."""
    return int(places_of(np.array(number)))


def numbers_of(jaw: Jaw) -> Array:
    """Returns the label of each place: 0, and then the permanent teeth's FDI numbers."""
    return np.array([GUM, *arch_of(jaw)[1:-1]], np.uint8)


def mirrored_places(places: Array) -> Array:
    """Returns the places of the same teeth on the other side."""
    return np.where(places > 0, TEETH + 1 - places, 0).astype(np.uint8)


def occlusal_pixel_centres() -> Array:
    """Returns the z and the x of each pixel of the occlusal view, in an array of shape (rows, columns, 2)."""
    return pixel_centres(OCCLUSAL_MIDDLE, OCCLUSAL_SPACING, COLUMNS, ROWS)


def occlusal_cells(points: Array) -> Array:
    """Returns the row and the column of the occlusal view that each point lies in, which may be beyond the view."""
    cells = (points[:, [0, 2]] - OCCLUSAL_MIDDLE[::-1]) / OCCLUSAL_SPACING + [ROWS / 2, COLUMNS / 2]
    return np.asarray(np.floor(cells), int)


def flat_indices(cells: Array) -> tuple[Array, Mask]:
    """Takes (row, column) pairs. Returns the flat indices of those that are within a view, and which those are."""
    is_inside = np.asarray(((cells >= 0) & (cells < [ROWS, COLUMNS])).all(axis=1))
    return cells[is_inside] @ [COLUMNS, 1], is_inside
