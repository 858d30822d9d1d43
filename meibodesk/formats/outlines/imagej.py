"""The files of ImageJ and Fiji: a single `.roi`, the ROI Manager's zip, and the overlay and selection in a TIFF.

A file holds the outlines of one image, and says neither which image nor what size it has.
"""

import io
import logging
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely
import tifffile
from roifile import ImagejRoi

from meibodesk.errors import FileError
from meibodesk.formats.containers import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_MEMBERS, archive_members, read_at_most
from meibodesk.formats.outlines.areas import UnusableError
from meibodesk.formats.outlines.flags import FLAG_SEPARATOR, FLAGS_PROPERTY
from meibodesk.formats.outlines.imagej_shapes import outline_of, roi_of
from meibodesk.formats.outlines.interface import OutlineFormat, Roi, RoiSet
from meibodesk.lids.geometry.raster import Outline, Size, rasterise_patch

# The slices of a stack count from 1. An ROI with this slice is shown on them all.
EVERY_SLICE = 0

# The shifts along x that are tried, in turn, when an outline is rounded to ImageJ's single precision.
ROUNDING_SHIFTS_PX = (0, 2e-4, -2e-4)

logging.getLogger("roifile").setLevel(logging.CRITICAL)


def read(path: Path) -> list[RoiSet]:
    """Returns the file's one set, or none if it has no ROIs. Of a stack, only the first slice's ROIs are used."""
    imagej_rois = [_decode(path, file_name, content) for file_name, content in _stored_rois(path)]
    if not imagej_rois:
        return []
    first_slice = _first_slice(path, imagej_rois)

    rois = []
    unusable = []
    flags = set()
    for roi in imagej_rois:
        flags |= _flags_of(roi)
        if _slice_of(roi) > first_slice:
            unusable.append(_described("an ROI on a later slice of the stack", roi))
            continue
        try:
            rois.append(Roi(outline_of(roi), name=roi.name))
        except UnusableError as error:
            unusable.append(_described(str(error), roi))
    return [RoiSet(rois=tuple(rois), flags=frozenset(flags), unusable=tuple(unusable))]


def _stored_rois(path: Path) -> Iterator[tuple[str, bytes]]:
    """Yields the bytes of each ROI in a file, with its file name in an archive, or else with an empty name."""
    if path.suffix.lower() == ".zip":
        yield from archive_members(path, lambda name: name.endswith(".roi"))
    elif _is_tiff(path):
        for content in _rois_in_tiff(path):
            yield "", content
    else:
        yield "", read_at_most(path, MAX_ARCHIVE_BYTES)


def _is_tiff(path: Path) -> bool:
    return path.suffix.lower() in (".tif", ".tiff")


def _rois_in_tiff(path: Path) -> list[bytes]:
    """Returns the bytes of each ROI in a TIFF's overlay, and then of the selection that was active."""
    with tifffile.TiffFile(path) as tiff:
        metadata = tiff.imagej_metadata or {}
    contents: list[bytes] = []
    for key in ("Overlays", "ROI"):
        stored = metadata.get(key, [])
        # tifffile gives a lone ROI without a list round it.
        contents += [stored] if isinstance(stored, bytes) else stored
    if len(contents) > MAX_ARCHIVE_MEMBERS:
        raise FileError(path, f"the overlay is over the limit of {MAX_ARCHIVE_MEMBERS:,} ROIs")
    return contents


def _decode(path: Path, file_name: str, content: bytes) -> ImagejRoi:
    """Decodes one ROI. As in the ROI Manager, one without a name takes that of its file in the archive."""
    try:
        roi = ImagejRoi.frombytes(content)
    except (ValueError, TypeError):
        raise FileError(path, f"{file_name or 'the ROI'} is cut short or is not an ImageJ ROI") from None
    if not roi.name:
        roi.name = file_name[: -len(".roi")]
    return roi


def _slice_of(roi: ImagejRoi) -> int:
    """Returns the slice that an ROI is on. A plain stack gives a position, and a hyperstack a depth and a time."""
    return max(roi.position, roi.z_position, roi.t_position)


def _first_slice(path: Path, rois: Sequence[ImagejRoi]) -> int:
    """Returns the slice whose ROIs are used, besides those that are on every slice.

    Of a TIFF stack, only the picture on slice 1 is read. Any other file is taken to be for the first slice that it has.
    """
    if _is_tiff_stack(path):
        return 1
    slices = [_slice_of(roi) for roi in rois if _slice_of(roi) != EVERY_SLICE]
    return min(slices, default=EVERY_SLICE)


def _is_tiff_stack(path: Path) -> bool:
    if not _is_tiff(path):
        return False
    with tifffile.TiffFile(path) as tiff:
        metadata = tiff.imagej_metadata or {}
    return int(metadata.get("images", 1)) > 1


def _flags_of(roi: ImagejRoi) -> set[str]:
    text = str(roi.properties.get(FLAGS_PROPERTY, ""))
    return {flag for flag in text.split(FLAG_SEPARATOR) if flag}


def _described(description: str, roi: ImagejRoi) -> str:
    """Adds an ROI's name, if it has one, to a description such as "a line"."""
    return f"{description} '{roi.name}'" if roi.name else description


def write(sets: Sequence[RoiSet]) -> bytes:
    """Returns the zip that the ROI Manager opens, for exactly one set."""
    (roi_set,) = sets
    flags = FLAG_SEPARATOR.join(sorted(roi_set.flags))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for roi in roi_set.rois:
            imagej_roi = roi_of(_in_single_precision(roi.outline, roi_set.size))
            imagej_roi.name = roi.name
            imagej_roi.properties = {FLAGS_PROPERTY: flags}
            member = zipfile.ZipInfo(f"{roi.name}.roi")  # Its date is fixed, so the same set gives the same bytes.
            archive.writestr(member, imagej_roi.tobytes(), zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _in_single_precision(outline: Outline, size: Size | None) -> Outline:
    """Rounds an outline to the float32 that ImageJ stores, if possible so that it still covers the same pixels.

    Rounding may take an edge across a pixel's centre. A shift that nobody can see nearly always takes it back.
    """
    if size is None:
        return outline
    wanted_mask = rasterise_patch(outline, size).mask
    for shift in ROUNDING_SHIFTS_PX:
        shifted = shapely.affinity.translate(outline, xoff=shift)
        rounded = shapely.transform(shifted, lambda points: points.astype(np.float32).astype(float))
        if np.array_equal(rasterise_patch(rounded, size).mask, wanted_mask):
            return rounded
    return outline


FORMAT = OutlineFormat(
    name="imagej",
    title="ImageJ and Fiji ROI sets",
    suffixes=(".roi", ".zip", ".tif", ".tiff"),
    # The first bytes of an ROI, a zip archive that names one, or the description in a TIFF that ImageJ saved.
    signature=rb"^Iout|(?si:^PK.*\.roi)|ImageJ=",
    read=read,
    write=write,
    file_name="{}_RoiSet.zip",
    upright=False,
)
