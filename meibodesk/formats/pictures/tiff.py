"""TIFF pictures, with the scale that ImageJ stores in them.

One page of a file is read: the first that is not a thumbnail.
"""

import logging
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import tifffile

from meibodesk.arrays import Array
from meibodesk.errors import FileError
from meibodesk.formats.pictures import tiff_colours
from meibodesk.formats.pictures.depth import stated_white, white_of_bits
from meibodesk.formats.pictures.orientation import ALREADY_UPRIGHT, upright_pixels
from meibodesk.formats.pictures.stored_pixels import StoredPixels, check_size, notes_on_unused, without_alpha
from meibodesk.lids.geometry.raster import Size

# A file's first four bytes: plain TIFF in either byte order, and then BigTIFF in either.
SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

MAX_SEARCHED_PAGES = 100
# A page with less than this share of the picture's pixels is a thumbnail, even if the file does not mark it as one.
MAX_THUMBNAIL_SHARE = 0.3
# OME-TIFF, which microscopes write, states the depth in its XML.
_SIGNIFICANT_BITS = re.compile(r'SignificantBits="(\d\d?)"')

# The units of ImageJ's calibrations. It writes the letter µ as an escape.
_MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "um": 1e-3, "micron": 1e-3, "microns": 1e-3, "\\u00B5m": 1e-3, "µm": 1e-3}

logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def read_pixels(path: Path) -> StoredPixels:
    """Reads a TIFF file's picture as grey, RGB or indices into a palette."""
    with tifffile.TiffFile(path) as file:
        page = _main_page(file)
        _check_readable(path, page, file_size=file.filehandle.size)
        values = page.asarray()
        if page.axes == "SYX":  # each channel is stored as a plane of its own
            values = np.moveaxis(values, 0, -1)
        if values.dtype == bool:
            values = values.astype(np.uint8)
        values = tiff_colours.as_grey_or_rgb(values, page)
        is_indexed = page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None

        # Only ImageJ's unit shows that someone calibrated the picture. Other resolutions are for printing.
        imagej_metadata = file.imagej_metadata or {}
        mm_per_unit = _MM_PER_UNIT.get(imagej_metadata.get("unit", ""))
        x_pixels_per_unit, y_pixels_per_unit = page.resolution
        has_oblong_pixels = mm_per_unit is not None and x_pixels_per_unit != y_pixels_per_unit
        mm_per_pixel = None
        if mm_per_unit is not None and x_pixels_per_unit > 0 and not has_oblong_pixels:
            mm_per_pixel = mm_per_unit / x_pixels_per_unit

        page_notes = _notes_on_pages(file, page)
        channel_count = tiff_colours.grey_channel_count(page)
        return StoredPixels(
            upright_pixels(values, page.tags.valueof("Orientation", ALREADY_UPRIGHT)),
            palette=np.asarray(page.colormap).T if is_indexed else None,
            white_is_zero=page.photometric == tifffile.PHOTOMETRIC.MINISWHITE,
            white=None if is_indexed else _white(page, values),
            lossy=page.compression in tiff_colours.JPEG_COMPRESSIONS,
            mm_per_pixel=mm_per_pixel,
            has_further_pictures=bool(page_notes) or channel_count > 1,
            notes=(*page_notes, *notes_on_unused(channel_count, has_oblong_pixels, frames="channels")),
        )


def read_size_and_orientation(path: Path) -> tuple[Size, int]:
    """Returns the size as it is stored, and the EXIF orientation, from the header alone."""
    with tifffile.TiffFile(path) as file:
        page = _main_page(file)
        return Size(page.imagelength, page.imagewidth), int(page.tags.valueof("Orientation", ALREADY_UPRIGHT))


def read_sample_bits(path: Path) -> int:
    """Returns the bits in which each of a pixel's channels is stored, from the header alone."""
    with tifffile.TiffFile(path) as file:
        return int(np.max(_main_page(file).bitspersample))


def _main_page(file: tifffile.TiffFile) -> tifffile.TiffPage:
    """Returns the first page that is no thumbnail, or the largest if the file marks them all as such."""
    pages = list(_searched_pages(file))
    largest = max(pages, key=_pixel_count)
    return next((page for page in pages if not _is_thumbnail(page, largest)), largest)


def _searched_pages(file: tifffile.TiffFile) -> Iterator[tifffile.TiffPage]:
    """Yields a file's first pages. Cameras that put a thumbnail first may nest the picture under it."""
    yield file.pages.first
    further_pages = chain(file.pages.first.pages or (), islice(file.pages, 1, None))
    for page in islice(further_pages, MAX_SEARCHED_PAGES):
        yield page.aspage()


def _pixel_count(page: tifffile.TiffPage) -> int:
    return page.imagewidth * page.imagelength


def _is_thumbnail(page: tifffile.TiffPage, picture: tifffile.TiffPage) -> bool:
    return page.is_reduced or page.is_mask or _pixel_count(page) < MAX_THUMBNAIL_SHARE * _pixel_count(picture)


def _notes_on_pages(file: tifffile.TiffFile, used: tifffile.TiffPage) -> tuple[str, ...]:
    """Mentions the pages that are left out, but for those that the file itself marks as reduced copies."""
    frame_count = int((file.imagej_metadata or {}).get("images", 1))
    if frame_count > 1:  # ImageJ may list only the first of them as a page
        return notes_on_unused(frame_count)
    pages = list(_searched_pages(file))
    copy_count = sum(page.is_reduced or page.is_mask for page in pages)
    page_count = max(len(pages), len(file.pages))
    if page_count - copy_count <= 1:
        return ()
    number = [page.offset for page in pages].index(used.offset) + 1
    return (f"only page {number} of its {page_count:,} is used",)


def _white(page: tifffile.TiffPage, values: Array) -> int | None:
    """Returns the white of the depth that a page states, or None if it only says how wide its numbers are."""
    if values.dtype.kind != "u":
        return None
    sample_bits = int(np.max(page.bitspersample))
    if sample_bits < 8 * values.itemsize and not isinstance(page.bitspersample, tuple):  # packed, as 12 bits may be
        return white_of_bits(sample_bits)
    if values.dtype == np.uint8 or tiff_colours.is_converted(page):
        return int(np.iinfo(values.dtype).max)

    significant_bits = _SIGNIFICANT_BITS.search(page.description)
    greatest = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    bits = int(significant_bits[1]) if significant_bits else greatest.bit_length()
    # Some programs put the picture's own brightest value in that tag, which is no depth.
    if bits > 0 and (significant_bits or greatest == white_of_bits(bits)):
        return stated_white(without_alpha(values), bits)
    return None


def _check_readable(path: Path, page: tifffile.TiffPage, file_size: int) -> None:
    """Refuses a page that is too large, is cut short, or is not a flat picture in a known colour space."""
    check_size(path, page.imagewidth, page.imagelength * page.imagedepth)
    strip_ends = [offset + length for offset, length in zip(page.dataoffsets, page.databytecounts, strict=True)]
    if max(strip_ends) > file_size:
        raise FileError(path, "the image is damaged (the file is cut short)")
    tiff_colours.check_colour_space(path, page)
