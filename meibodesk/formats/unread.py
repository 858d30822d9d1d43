"""Recognising files that look like scans, outlines or pictures, but are of a kind that cannot be read.

The user is told of each, with what to do, as they would otherwise believe that it had been imported.
"""

import re
import zipfile
from enum import StrEnum
from pathlib import Path, PureWindowsPath

from meibodesk.formats.scans.files import EXPORT_ADVICE, SCAN_SUFFIXES

SEARCHED_BYTES = 64 * 1024


class Unread(StrEnum):
    """The kinds of file that cannot be read. Each value is what the user is told."""

    SCANNERS_OWN = f"it is in a scanner's own format, which cannot be read; {EXPORT_ADVICE}"
    MESH = f"it is a 3D model of a kind that cannot be read; {EXPORT_ADVICE}"
    OUTLINES = "it looks like outlines of a kind that cannot be read; export PNG masks, COCO, GeoJSON or ImageJ ROIs"
    PICTURE = "it is a picture of a kind that cannot be read; save it as PNG or TIFF"
    ARCHIVE = "it is an archive with scans or outlines in it; unpack it first"


_SUFFIXES_BY_CAUSE = {
    # Those of 3Shape, Dentsply Sirona, exocad and Medit.
    Unread.SCANNERS_OWN: ".3ox .3oxz .hps .dxd .cdt .rst3 .dentalcad .dentalproject .meditmesh",
    Unread.MESH: ".vtp .vtk .off .glb .gltf .3mf .fbx .wrl .x3d .dae .3ds .drc .e57 .las .pts .step .stp .iges .igs",
    # Those of QuPath, ilastik, 3D Slicer, ITK-SNAP, Cellpose, NDP.view, MATLAB, NumPy and drawing programs.
    Unread.OUTLINES: ".qpdata .qpproj .ilp .h5 .nrrd .nii .nii.gz .mha .npy .npz .mat .ndpa .xcf .psd .svg",
    Unread.ARCHIVE: ".geojson.gz .ply.gz .stl.gz .obj.gz",
    Unread.PICTURE: ".gif .webp .heic .heif .avif .jp2 .pgm .ppm .dng .czi .nd2",
}
# By suffix: what the start of such a file has if it is of an unread kind, and why it is then not read.
_SIGNATURES = {
    # 3Shape gives its meshes DICOM's suffix.
    ".dcm": (rb"^\W*(<\?xml[^>]*>\s*)?<HPS\b", Unread.SCANNERS_OWN),
    # VIA, Label Studio, Supervisely, Darwin and Datumaro; then tooth labels that have no scan beside them.
    ".json": (
        rb'"(regions|_via_\w+|polygon\w*|brushlabels|points|exterior|vertices|coordinates)"\s*:|"labels"\s*:\s*\[\s*\d',
        Unread.OUTLINES,
    ),
    # Pascal VOC, the LabelMe of the web, ASAP and ImageScope.
    ".xml": (rb"(?i)<(bndbox|polygon|coordinates|vertices)\b", Unread.OUTLINES),
    # YOLO has a class on each line, and then coordinates from 0 to 1.
    ".txt": (rb"^\d+( [01](\.\d+)?){4,}\s", Unread.OUTLINES),
    ".csv": (rb"(?i)region_shape_attributes|^\W*x\W+y\s", Unread.OUTLINES),  # VIA, and ImageJ's XY coordinates
}
_ARCHIVED_SUFFIXES = SCAN_SUFFIXES | {".3ox", ".geojson"}
_ARCHIVED_NAMES = re.compile(r"annotations\.json|instances\w*\.json|labelmap\.txt")


def cause_if_unread(path: Path) -> Unread | None:
    """Says what a file is that no reader has taken, and what to do with it. Returns None if it is of no interest."""
    name = path.name.lower()
    for cause, suffixes in _SUFFIXES_BY_CAUSE.items():
        if name.endswith(tuple(suffixes.split())):
            return cause
    try:
        return _cause_by_content(path)
    except (OSError, ValueError, zipfile.BadZipFile):
        return None


def _cause_by_content(path: Path) -> Unread | None:
    suffix = path.suffix.lower()
    if suffix == ".zip" and path.is_file():
        return Unread.ARCHIVE if _holds_scans_or_outlines(path) else None
    if suffix not in _SIGNATURES or not path.is_file():
        return None
    signature, cause = _SIGNATURES[suffix]
    with path.open("rb") as file:
        start = file.read(SEARCHED_BYTES).replace(b"\0", b"")  # Without its zeros, UTF-16 text matches too.
    return cause if re.search(signature, start) else None


def _holds_scans_or_outlines(archive_path: Path) -> bool:
    """Looks at the names in an archive. Nothing is unpacked."""
    with zipfile.ZipFile(archive_path) as archive:
        members = [PureWindowsPath(name.lower()) for name in archive.namelist()]
    return any(member.suffix in _ARCHIVED_SUFFIXES or _ARCHIVED_NAMES.fullmatch(member.name) for member in members)
