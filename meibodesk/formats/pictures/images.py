"""The one decoder of pictures, for display, measurement, training and export.

A file's format is told from its first bytes, whatever its name. TIFF and DICOM have modules of their own, and Pillow
opens PNG, JPEG and BMP. Whatever is wrong with a file is raised as a `FileError`.

The `dicom` module is slow to import, so the functions that need it import it themselves.
"""

import logging
import re
import struct
import threading
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from PIL import BmpImagePlugin, ExifTags, Image, JpegImagePlugin, PngImagePlugin, UnidentifiedImageError

from meibodesk.arrays import Array
from meibodesk.errors import FileError, cause_of, describe
from meibodesk.formats.pictures import depth, tiff
from meibodesk.formats.pictures.orientation import ALREADY_UPRIGHT, upright_matrix, upright_pixels, upright_size
from meibodesk.formats.pictures.stored_pixels import StoredPixels, check_size, notes_on_unused, without_alpha
from meibodesk.formats.unread import cause_if_unread
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.terms import Eye

DICOM_SUFFIXES = frozenset({".dcm", ".dicom"})
IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"}) | DICOM_SUFFIXES

# A DICOM file has these letters after a preamble of this length.
DICOM_SIGNATURE = b"DICM"
DICOM_PREAMBLE_BYTES = 128

# A PNG file has the bits of each channel at this place, and may have a chunk that says how many of them are in use.
PNG_DEPTH_OFFSET = 24
PNG_HEADER_BYTES = 33  # its signature and its first chunk
_PNG_SIGNIFICANT_BITS = re.compile(rb"\0\0\0[\1-\4]sBIT([\1-\x10])")

# The names come from the plugins so that those are imported. Pillow would import all of its plugins to look for one
# that is not.
_PILLOW_FORMATS = (
    PngImagePlugin.PngImageFile.format,
    JpegImagePlugin.JpegImageFile.format,
    BmpImagePlugin.BmpImageFile.format,
)
# Warnings are silenced while a file is read. All threads share the filters of warnings, so they take turns.
_READING_LOCK = threading.RLock()

Image.MAX_IMAGE_PIXELS = None  # `check_size` refuses large pictures, in the user's words
logging.getLogger("imagecodecs").setLevel(logging.CRITICAL)


class _Reader(Enum):
    """Which code reads a file."""

    DICOM = auto()
    TIFF = auto()
    PILLOW = auto()


@dataclass(frozen=True)
class AssumedDepth:
    """What is known of the bit depth of a picture whose file does not state it."""

    least_white: float  # of the least usual depth that holds the picture
    number_type: str  # such as "uint16"
    file_format: str


@dataclass(frozen=True)
class Picture:
    """A picture as the rest of the program uses it, and what its file says about it.

    `pixels` are upright and grey, with shape (height, width). They are uint8 or uint16, and white is the greatest value
    of that type. `notes` tell the user what of the file was not used.
    """

    pixels: Array
    mm_per_pixel: float | None
    eye: Eye | None = None
    day: date | None = None
    notes: tuple[str, ...] = ()
    assumed_depth: AssumedDepth | None = None  # None if the file states its depth


@dataclass(frozen=True)
class StoredFrame:
    """A picture's size as it is stored, and the EXIF orientation that turns it upright."""

    stored: Size
    orientation: int = ALREADY_UPRIGHT

    @property
    def size(self) -> Size:
        """The size of the upright picture."""
        return upright_size(self.stored, self.orientation)

    @property
    def to_upright(self) -> Array:
        """The 3 x 3 matrix that takes a point (x, y, 1) of the stored picture to the upright one."""
        return upright_matrix(self.stored, self.orientation)


def read_picture(path: Path, white: float | None = None) -> Picture:
    """Reads a picture of any format as upright grey pixels, at its full bit depth.

    `white` is used only if the file does not state its depth. Without it, the least depth that fits is assumed.
    """
    stored = read_stored_pixels(path)
    colours = stored.colours
    assumed_depth = None
    own_white = _own_white(stored)
    if own_white is None:
        assumed_depth = AssumedDepth(depth.least_white(colours), colours.dtype.name, _reader_for(path).name)
        own_white = white or assumed_depth.least_white
    pixels = _as_grey(depth.as_full_range(np.ascontiguousarray(colours), own_white))
    if stored.white_is_zero:
        pixels = ~pixels
    return Picture(pixels, stored.mm_per_pixel, stored.eye, stored.day, stored.notes, assumed_depth)


def may_lack_depth(path: Path) -> bool:
    """Tells from a picture's header whether its numbers are so wide that its bit depth may have to be assumed."""
    with _reading(path) as reader:
        if reader is _Reader.TIFF:
            return tiff.read_sample_bits(path) > 8
        with path.open("rb") as file:
            start = file.read(PNG_DEPTH_OFFSET + 1)
        return start.startswith(b"\x89PNG") and start[-1] > 8


def read_stored_pixels(path: Path) -> StoredPixels:
    """Reads a picture file's own numbers, without making them grey or rescaling them. Masks need those."""
    with _reading(path) as reader:
        if reader is _Reader.DICOM:
            from meibodesk.formats.pictures import dicom

            return dicom.read_pixels(path)
        if reader is _Reader.TIFF:
            return tiff.read_pixels(path)
        return _read_with_pillow(path)


def read_frame(path: Path) -> StoredFrame:
    """Reads a picture's size and orientation from its header, without decoding its pixels."""
    with _reading(path) as reader:
        if reader is _Reader.DICOM:
            from meibodesk.formats.pictures import dicom

            header = dicom.read_header(path)
            return StoredFrame(Size(header.Rows, header.Columns))
        if reader is _Reader.TIFF:
            return StoredFrame(*tiff.read_size_and_orientation(path))
        with Image.open(path, formats=_PILLOW_FORMATS) as image:
            return StoredFrame(Size(image.height, image.width), _exif_orientation(image))


def is_dicom(path: Path) -> bool:
    """Tells from a file's first bytes whether it is DICOM."""
    with path.open("rb") as file:
        start = file.read(DICOM_PREAMBLE_BYTES + len(DICOM_SIGNATURE))
    return start[DICOM_PREAMBLE_BYTES:] == DICOM_SIGNATURE


def is_picture(path: Path) -> bool:
    """Tells whether a file that was found in a folder is meant as a picture. It may still be damaged."""
    suffix = path.suffix.lower()
    if suffix in DICOM_SUFFIXES:
        return not cause_if_unread(path) and _is_dicom_picture(path)
    # DICOM files often have no suffix, or a name of numbers and dots. Any other file goes by its suffix.
    has_real_suffix = bool(suffix.removeprefix(".").strip("0123456789"))
    if has_real_suffix:
        return suffix in IMAGE_SUFFIXES
    try:
        return path.is_file() and is_dicom(path) and _is_dicom_picture(path)
    except OSError:
        return False


def encode(pixels: Array, suffix: str = ".png") -> bytes:
    """Returns the content of a picture file of the format that `suffix` names. Colours are in OpenCV's order, BGR."""
    _, content = cv2.imencode(suffix, pixels)
    return content.tobytes()


def encode_picture(pixels: Array) -> bytes:
    """Returns a `Picture`'s pixels as a PNG file that states its bit depth, so that it reads the same however dark."""
    content = encode(pixels)
    if pixels.dtype == np.uint8:
        return content
    chunk = b"sBIT" + bytes([16])
    return content[:PNG_HEADER_BYTES] + struct.pack(">I5sI", 1, chunk, zlib.crc32(chunk)) + content[PNG_HEADER_BYTES:]


def as_8_bit(pixels: Array) -> Array:
    """Converts a `Picture`'s pixels to uint8, if they are uint16."""
    if pixels.dtype == np.uint8:
        return pixels
    return (pixels >> 8).astype(np.uint8)


def _is_dicom_picture(path: Path) -> bool:
    """Tells a DICOM picture from a report or an index."""
    from meibodesk.formats.pictures import dicom

    try:
        with _reading(path):
            return dicom.is_meant_as_picture(dicom.read_header(path))
    except FileError:
        return True  # Reading the file will tell the user what is wrong with it.


@contextmanager
def _reading(path: Path) -> Iterator[_Reader]:
    """Gives the reader that a file needs, and turns whatever goes wrong in the block into a `FileError`."""
    try:
        reader = _reader_for(path)
        with _READING_LOCK, warnings.catch_warnings(action="ignore"):
            yield reader
    except FileError:
        raise
    except UnidentifiedImageError:
        cause = cause_if_unread(path) or "not a PNG, JPEG, BMP, TIFF or DICOM image, or its header is damaged"
        raise FileError(path, cause) from None
    except Exception as error:  # each codec fails on bad bytes in its own way
        # Pillow raises OSError for bad bytes too. Only the system's own errors name a file.
        if isinstance(error, OSError) and error.filename:
            raise FileError(path, cause_of(error)) from None
        raise FileError(path, f"the image is damaged ({describe(error)})") from None


def _reader_for(path: Path) -> _Reader:
    """Chooses the reader from a file's first bytes."""
    with path.open("rb") as file:
        signature = file.read(4)
    if not signature:
        raise FileError(path, "the file is empty")
    if is_dicom(path):  # first, as a DICOM file's preamble may be a TIFF header
        return _Reader.DICOM
    if signature in tiff.SIGNATURES:
        return _Reader.TIFF
    return _Reader.PILLOW


@contextmanager
def reading_with_pillow(path: Path) -> Iterator[Image.Image]:
    """Gives a PNG, JPEG or BMP file as Pillow opens it. Whatever is wrong with it is raised as a `FileError`."""
    with _reading(path) as reader:
        if reader is not _Reader.PILLOW:
            raise FileError(path, "this must be a PNG, JPEG or BMP file")
        with Image.open(path, formats=_PILLOW_FORMATS) as image:
            check_size(path, image.width, image.height)
            yield image


def day_in_exif(path: Path) -> date | None:
    """Returns the day on which a camera says that it took a JPEG or PNG picture, if it says so."""
    with suppress(FileError, ValueError), reading_with_pillow(path) as image:
        taken = Image.Image.getexif(image).get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal, "")
        return date.fromisoformat(str(taken)[:10].replace(":", "-"))
    return None


def _read_with_pillow(path: Path) -> StoredPixels:
    """Reads a PNG, JPEG or BMP file."""
    with Image.open(path, formats=_PILLOW_FORMATS) as image:
        check_size(path, image.width, image.height)
        palette = None
        white = None
        if image.mode == "P":
            values = np.asarray(image)
            # A file may list fewer than 256 colours. The table is filled up, so that every index has one.
            palette = np.resize(np.array(image.getpalette(), np.uint8), (256, 3))
        elif image.format == "PNG":
            content = path.read_bytes()
            values = imagecodecs.png_decode(content)  # Pillow would cut 16-bit colour to 8
            white = _white_of_png(content, values)
        elif image.mode in ("L", "RGB"):
            values = np.asarray(image)
        else:
            values = np.asarray(image.convert("RGB"))
        is_jpeg = image.format in ("JPEG", "MPO")  # MPO is a camera's JPEG with further pictures inside it
        notes = notes_on_unused(image.n_frames) if isinstance(image, PngImagePlugin.PngImageFile) else ()
        upright = upright_pixels(values, _exif_orientation(image))
        return StoredPixels(upright, palette, white=white, lossy=is_jpeg, notes=notes)


def _white_of_png(content: bytes, values: Array) -> int | None:
    """Returns the white of a 16-bit PNG file that says how many of its bits are significant."""
    significant_bits = _PNG_SIGNIFICANT_BITS.search(content, 0, content.find(b"IDAT"))
    if significant_bits is None or values.dtype != np.uint16:
        return None
    return depth.stated_white(without_alpha(values), ord(significant_bits[1]))


def _exif_orientation(image: Image.Image) -> int:
    # The base class's method looks only at the header. The one for PNG would decode the whole picture first.
    exif = Image.Image.getexif(image)
    orientation: int = exif.get(ExifTags.Base.Orientation, ALREADY_UPRIGHT)
    return orientation


def _own_white(stored: StoredPixels) -> float | None:
    """Returns the white that a file states, or that its palette or its 8 bits imply."""
    if stored.white:
        return stored.white
    if stored.palette is not None:
        # A TIFF's palette has 16 bits, but some programs fill it with colours of 8.
        return 255 if stored.palette.max() <= 255 else depth.FULL_WHITE
    return 255 if stored.values.dtype == np.uint8 else None


def _as_grey(colours: Array) -> Array:
    return cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY) if colours.ndim == 3 else colours
