"""What the reader of each picture format returns, and the checks that the readers share."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from meibodesk.arrays import Array
from meibodesk.errors import FileError
from meibodesk.lids.terms import Eye

MAX_PIXELS = 100_000_000


@dataclass(frozen=True)
class StoredPixels:
    """A picture file's own numbers, turned upright but otherwise unchanged, and what the file says about them."""

    # The shape is (height, width), with a last axis for colour or alpha if the file has them.
    values: Array
    # If the values are indices into a table of colours, that table, with a row of red, green and blue for each.
    palette: Array | None = None
    white_is_zero: bool = False
    # The greatest value that the file's bit depth can hold, if the file states a depth that its type does not show.
    white: int | None = None
    # Whether the file is compressed as JPEG, which changes the values a little.
    lossy: bool = False
    mm_per_pixel: float | None = None
    eye: Eye | None = None
    day: date | None = None
    # Whether the file has further pages or channels, which `notes` then mention.
    has_further_pictures: bool = False
    # Remarks for the user on what of the file was not used.
    notes: tuple[str, ...] = ()

    @property
    def colours(self) -> Array:
        """The values in grey or RGB: with a palette applied, and without alpha."""
        if self.palette is not None:
            indices = self.values[..., 0] if self.values.ndim == 3 else self.values
            return np.asarray(self.palette[indices])
        return without_alpha(self.values)


def without_alpha(values: Array) -> Array:
    if values.ndim == 2:
        return values
    return values[..., :3] if values.shape[2] >= 3 else values[..., 0]


def check_size(path: Path, width: int, height: int) -> None:
    """Refuses a picture with too many pixels, or none. Call it with the header's size, before decoding anything."""
    if width * height > MAX_PIXELS:
        raise FileError(path, f"the image is too large: {width} x {height} is over {MAX_PIXELS // 10**6} megapixels")
    if width * height == 0:
        raise FileError(path, "the image has no pixels")


def notes_on_unused(frame_count: int, has_oblong_pixels: bool = False, frames: str = "frames") -> tuple[str, ...]:
    """Returns the `notes` for a file of which only the first frame, and only a scale of square pixels, is used.

    `frames` is the format's own word for them.
    """
    notes = []
    if frame_count > 1:
        notes.append(f"only the first of its {frame_count:,} {frames} is used")
    if has_oblong_pixels:
        notes.append("its pixels are not square, so its scale is not used")
    return tuple(notes)
