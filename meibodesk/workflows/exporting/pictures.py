"""The picture that is exported with a lid's masks or outlines, and which must fit them in whatever program reads it.

That is the original file where every program shows it alike and it holds nothing to hide. Otherwise it is a PNG.
"""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import tifffile
from PIL import ExifTags, Image

from meibodesk.arrays import Array
from meibodesk.formats.pictures import tiff
from meibodesk.formats.pictures.images import StoredFrame, encode_picture, is_dicom, read_frame, read_stored_pixels
from meibodesk.formats.pictures.orientation import ALREADY_UPRIGHT, upright_pixels
from meibodesk.lids.pages import Box

# The orientation that undoes a quarter turn is the opposite quarter turn. Each of the others undoes itself.
_OPPOSITE_ORIENTATIONS = {6: 8, 8: 6}


@dataclass(frozen=True, eq=False)
class ExportedPicture:
    """A lid's picture. `read_pixels` gives the upright, grey ones of `original`, on which the lid has `own_box`.

    The `hidden` boxes are blanked. `upright` is false for a program whose outlines lie on the stored pixels, as it
    ignores an orientation tag. For such a program the pixels stay as they are stored.
    """

    original: Path
    read_pixels: Callable[[], Array]
    own_box: Box
    hidden: Sequence[Box] = ()
    upright: bool = True

    @cached_property
    def frame(self) -> StoredFrame:
        return read_frame(self.original)

    @property
    def is_turned(self) -> bool:
        """Whether the masks or outlines fit the original only once it has been turned as its tag says."""
        return self.upright and self.frame.orientation != ALREADY_UPRIGHT

    @property
    def suffix(self) -> str:
        return self.original.suffix if self._is_copied else ".png"

    @cached_property
    def _is_copied(self) -> bool:
        if self.hidden or self.is_turned:
            return False
        if is_dicom(self.original):  # its header names the patient
            return False
        if _is_tiff_stack(self.original):
            return False
        return not (self.upright and _is_turned_by_pillow(self.original))

    def content(self) -> bytes:
        if self._is_copied:
            return self.original.read_bytes()
        values = self._blanked(self._colours_or_grey())
        if self.upright or self.frame.orientation == ALREADY_UPRIGHT:
            return encode_picture(values if values.ndim == 2 else cv2.cvtColor(values, cv2.COLOR_RGB2BGR))
        return _png_as_stored(values, self.frame.orientation)

    def _colours_or_grey(self) -> Array:
        """Returns the picture as RGB if its file holds plain 8-bit colours, and otherwise as it is measured."""
        grey = self.read_pixels()
        values = read_stored_pixels(self.original).values
        if values.ndim == 3 and values.shape[2] >= 3 and values.dtype == np.uint8:
            colours = np.ascontiguousarray(values[..., :3])
            if np.array_equal(cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY), grey):
                return colours
        return grey

    def _blanked(self, values: Array) -> Array:
        blanked = values.copy()
        for box in self.hidden:
            box.of(blanked)[:] = 0
        self.own_box.of(blanked)[:] = self.own_box.of(values)  # a neighbour's box may reach a little into it
        return blanked


def _is_tiff_stack(path: Path) -> bool:
    """Tells whether a file is a TIFF with more than one picture, which programs read as a stack or choose among."""
    with path.open("rb") as file:
        if file.read(4) not in tiff.SIGNATURES:
            return False
    with tifffile.TiffFile(path) as file:
        # ImageJ lists only the first page of a very large stack, and gives their number in its own description.
        return len(file.pages) > 1 or int((file.imagej_metadata or {}).get("images", 1)) > 1


def _is_turned_by_pillow(path: Path) -> bool:
    """Tells whether LabelMe and its like would turn a picture, as for a tag that comes after a PNG's pixels."""
    # Pillow cannot open every kind of TIFF, and fails on a damaged tag. It then turns nothing.
    with suppress(OSError, SyntaxError, ValueError), Image.open(path) as image:
        return bool(image.getexif().get(ExifTags.Base.Orientation, ALREADY_UPRIGHT) != ALREADY_UPRIGHT)
    return False


def _png_as_stored(upright_values: Array, orientation: int) -> bytes:
    """Returns a PNG whose pixels lie as the original's do, with the same orientation tag."""
    stored = upright_pixels(upright_values, _OPPOSITE_ORIENTATIONS.get(orientation, orientation))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = io.BytesIO()
    Image.fromarray(stored).save(content, "PNG", exif=exif)
    return content.getvalue()
