"""DICOM pictures. Of the header only the scale, the eye and the day are read, and nothing that names the patient.

Importing this module imports pydicom, which takes a quarter of a second.
"""

import logging
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import pydicom
from pydicom import Dataset, encaps, uid
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import pixel_array

from meibodesk.arrays import Array
from meibodesk.errors import FileError
from meibodesk.formats.pictures.depth import white_of_bits
from meibodesk.formats.pictures.stored_pixels import StoredPixels, check_size, notes_on_unused
from meibodesk.formats.tables.cells import parse_scale
from meibodesk.lids.terms import Eye

MAX_INFLATED_BYTES = 400_000_000
INFLATE_CHUNK_BYTES = 16 * 1024
# A larger value, such as the pixels, is read from the file only when it is first used.
MAX_EAGER_VALUE_BYTES = 64 * 1024
# The preamble, the letters DICM, and the element that gives the length of the file's meta information.
BYTES_BEFORE_META_INFORMATION = 144

# Pixels count as square if their longer side is at most this many times their shorter side.
MAX_SQUARE_PIXEL_ASPECT = 1.001

_EYE_BY_LATERALITY = {"R": Eye.RIGHT, "L": Eye.LEFT}
# The decoders by transfer syntax. pydicom decodes the other syntaxes by itself or with Pillow.
_DECODERS: dict[str, Callable[[bytes], Array]] = {
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, imagecodecs.jpegls_decode),
    **dict.fromkeys((uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1), imagecodecs.jpeg_decode),
    **dict.fromkeys((uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K), imagecodecs.jpeg2k_decode),
}

logging.getLogger("pydicom").setLevel(logging.CRITICAL)


def read_pixels(path: Path) -> StoredPixels:
    """Reads the first frame of a DICOM file, with its scale, eye and day."""
    header = read_header(path)
    if "PixelData" not in header:
        raise FileError(path, "the DICOM file holds no picture, or is cut short")
    check_size(path, header.Columns, header.Rows)
    spacing = _pixel_spacing(header)
    has_oblong_pixels = bool(spacing) and max(spacing) > MAX_SQUARE_PIXEL_ASPECT * min(spacing)
    frame = _first_frame(path, header)
    return StoredPixels(
        frame,
        white=_white(header, frame),
        white_is_zero=header.PhotometricInterpretation == "MONOCHROME1",
        mm_per_pixel=spacing[0] if spacing and not has_oblong_pixels else None,
        eye=_eye(header),
        day=_day(header),
        notes=notes_on_unused(_frame_count(header), has_oblong_pixels),
    )


def read_header(path: Path) -> Dataset:
    """Reads a file's tags. Unless the whole file is deflated, its pixels are read only when they are first used."""
    meta = pydicom.filereader.read_file_meta_info(path)
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        _check_inflated_size(path, start=BYTES_BEFORE_META_INFORMATION + meta.FileMetaInformationGroupLength)
        return pydicom.dcmread(path)
    return pydicom.dcmread(path, defer_size=MAX_EAGER_VALUE_BYTES)


def is_meant_as_picture(header: Dataset) -> bool:
    """Tells a picture, even one that is cut short, from other DICOM files such as a report or a DICOMDIR."""
    storage_class = header.file_meta.get("MediaStorageSOPClassUID")
    return "Rows" in header or not storage_class or "Image" in storage_class.name


def _first_frame(path: Path, header: Dataset) -> Array:
    """Decodes the first frame, as grey or RGB."""
    syntax = header.file_meta.TransferSyntaxUID
    if syntax in uid.MPEGTransferSyntaxes:
        raise FileError(path, "the file is a video; export one frame of it")
    if syntax in _DECODERS:
        compressed = encaps.get_frame(header.PixelData, 0, number_of_frames=_frame_count(header))
        frame = _DECODERS[syntax](compressed)
        if header.PixelRepresentation:  # the values are signed, which the decoders do not know
            frame = _sign_extended(frame, header.BitsStored)
    else:
        frame = pixel_array(header, index=0)
    if header.PhotometricInterpretation == "PALETTE COLOR":
        frame = apply_color_lut(frame, header)
    return np.asarray(frame, frame.dtype.newbyteorder("="))


def _white(header: Dataset, frame: Array) -> int:
    """Returns the white of the depth that the header states. In a palette's picture that is the palette's depth."""
    if header.PhotometricInterpretation == "PALETTE COLOR":
        _, _, bits = header.RedPaletteColorLookupTableDescriptor
    else:
        bits = header.get("BitsStored") or header.BitsAllocated
    return white_of_bits(min(bits, 8 * frame.itemsize))


def _sign_extended(frame: Array, bits: int) -> Array:
    """Reads the low `bits` of each value as a signed number, by shifting its sign bit to the top and back."""
    unused_bits = 8 * frame.itemsize - bits
    return np.asarray((frame << unused_bits).view(f"i{frame.itemsize}") >> unused_bits)


def _frame_count(header: Dataset) -> int:
    return int(header.get("NumberOfFrames") or 1)


def _pixel_spacing(header: Dataset) -> tuple[float, ...]:
    """Returns the millimetres between rows and between columns, or nothing if the file has no plausible spacing."""
    for spacing in _tag_values(header, "PixelSpacing", "ImagerPixelSpacing"):
        with suppress(ValueError, TypeError):
            return tuple(parse_scale(str(step)) for step in spacing)
    return ()


def _eye(header: Dataset) -> Eye | None:
    lateralities = _tag_values(header, "ImageLaterality", "FrameLaterality", "Laterality")
    laterality = str(next(lateralities, "")).strip().upper()
    return _EYE_BY_LATERALITY.get(laterality)


def _day(header: Dataset) -> date | None:
    """Returns the first valid date among the tags that can say when the picture was taken."""
    keywords = ("StudyDate", "SeriesDate", "AcquisitionDate", "AcquisitionDateTime", "ContentDate")
    for value in _tag_values(header, *keywords):
        # The standard's form is YYYYMMDD, which a time may follow. Some files put dots or dashes between the parts.
        digits = str(value).replace(".", "").replace("-", "")
        with suppress(ValueError):
            return datetime.strptime(digits[:8], "%Y%m%d").date()
    return None


def _tag_values(header: Dataset, *keywords: str) -> Iterator[Any]:
    """Yields the values that the file has for these tags, in the order of the keywords. Empty ones are left out."""
    datasets = [header, *_functional_group_items(header)]
    for keyword in keywords:
        for dataset in datasets:
            value = dataset.get(keyword)
            if value:
                yield value


def _functional_group_items(header: Dataset) -> Iterator[Dataset]:
    """Yields the nested sets of tags that a multi-frame file keeps for all its frames, and then for its first."""
    groups: list[Dataset] = []
    for keyword in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        sequence = header.get(keyword)
        if sequence:
            groups.append(sequence[0])
    for group in groups:
        for element in group:
            if element.VR == "SQ":  # a sequence
                yield from element.value[:1]


def _check_inflated_size(path: Path, start: int) -> None:
    """Refuses a file whose deflated part, from the byte `start`, unpacks to too much. pydicom would inflate it all."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)  # a raw stream, without zlib's header
    inflated_bytes = 0
    with path.open("rb") as file:
        file.seek(start)
        while not inflater.eof:
            chunk = file.read(INFLATE_CHUNK_BYTES)
            if not chunk:
                return
            inflated_bytes += len(inflater.decompress(chunk))
            if inflated_bytes > MAX_INFLATED_BYTES:
                raise FileError(path, f"the file unpacks to over the limit of {MAX_INFLATED_BYTES // 10**6} MB")
