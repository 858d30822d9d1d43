"""TIFF's colour spaces, each turned into grey or RGB."""

from pathlib import Path

import cv2
import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from meibodesk.arrays import Array
from meibodesk.errors import FileError

JPEG_COMPRESSIONS = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
MAX_CHANNELS = 5  # cyan, magenta, yellow, black and alpha

_GREYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE)
# The spaces that are converted, each with its count of channels.
_CHANNELS_OF_SPACE = {PHOTOMETRIC.SEPARATED: 4, PHOTOMETRIC.YCBCR: 3, PHOTOMETRIC.CIELAB: 3, PHOTOMETRIC.ICCLAB: 3}
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)


def check_colour_space(path: Path, page: tifffile.TiffPage) -> None:
    """Refuses a page whose numbers cannot be made into grey or RGB, such as a camera's raw mosaic."""
    if page.photometric in _CHANNELS_OF_SPACE:
        has_channels = page.samplesperpixel >= _CHANNELS_OF_SPACE[PHOTOMETRIC(page.photometric)]
        is_subsampled = page.is_subsampled and page.compression not in JPEG_COMPRESSIONS
        is_known = has_channels and page.dtype in (np.uint8, np.uint16) and not is_subsampled
    else:
        is_known = page.photometric in (*_GREYS, PHOTOMETRIC.RGB)
    if not is_known or page.samplesperpixel > MAX_CHANNELS or page.imagedepth > 1:
        raise FileError(path, "this kind of TIFF cannot be read; save it as a flat picture in grey or RGB")


def is_converted(page: tifffile.TiffPage) -> bool:
    """Tells whether a page's numbers are neither grey nor RGB. The decoder of JPEG gives RGB for YCbCr by itself."""
    is_decoded_to_rgb = page.compression in JPEG_COMPRESSIONS and page.planarconfig == PLANARCONFIG.CONTIG
    if page.photometric == PHOTOMETRIC.YCBCR and is_decoded_to_rgb:
        return False
    return page.photometric in _CHANNELS_OF_SPACE


def grey_channel_count(page: tifffile.TiffPage) -> int:
    """Returns how many separate grey pictures a page holds, as a microscope's channels are. For colour it is 1."""
    if page.photometric not in _GREYS:
        return 1
    return page.samplesperpixel - sum(sample in _ALPHAS for sample in page.extrasamples)


def as_grey_or_rgb(values: Array, page: tifffile.TiffPage) -> Array:
    """Converts a page's values, whose channels are on the last axis. Of several grey channels the first is kept."""
    if grey_channel_count(page) > 1:
        return values[..., 0]
    if not is_converted(page):
        return values[..., :4] if values.ndim == 3 else values
    if page.photometric == PHOTOMETRIC.YCBCR:
        return cv2.cvtColor(np.ascontiguousarray(values[..., [0, 2, 1]]), cv2.COLOR_YCrCb2RGB)

    white = np.iinfo(values.dtype).max
    if page.photometric == PHOTOMETRIC.SEPARATED:
        unprinted = 1 - values.astype(np.float32) / white  # the share of the light that each ink leaves
        rgb = unprinted[..., :3] * unprinted[..., 3:4]
    else:
        rgb = _rgb_of_lab(values, is_signed=page.photometric == PHOTOMETRIC.CIELAB)
    return np.asarray(np.round(white * rgb), values.dtype)


def _rgb_of_lab(values: Array, *, is_signed: bool) -> Array:
    """Returns RGB from 0 to 1. The channels a and b run from -128 to 127, with a sign or from the middle value."""
    level_count = np.iinfo(values.dtype).max + 1
    lightness = values[..., 0] * (100 / (level_count - 1))
    if is_signed:
        chroma = values[..., 1:3].astype(f"i{values.itemsize}").astype(float)
    else:
        chroma = values[..., 1:3] - level_count / 2
    lab = np.dstack([lightness, chroma * (256 / level_count)]).astype(np.float32)
    return cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
