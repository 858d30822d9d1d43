"""Reading a scan of any format, and the labels that come with it."""

import json
from enum import StrEnum
from pathlib import Path

import numpy as np

from meibodesk.arrays import Array
from meibodesk.errors import FileError, describe
from meibodesk.formats.scans import obj, pcd, ply, stl, xyz
from meibodesk.formats.scans.contents import Contents
from meibodesk.jaws.labelling import REMOVED, Labelling
from meibodesk.jaws.numbering import GUM, Jaw, is_tooth, jaw_of
from meibodesk.jaws.scan import Scan
from meibodesk.layers import Origin, Source

LARGEST_FILE = 1_000_000_000
LARGEST_LABELS = 100_000_000
_DECODERS = {".stl": stl.decode, ".ply": ply.decode, ".obj": obj.decode, ".pcd": pcd.decode, ".xyz": xyz.decode}
SCAN_SUFFIXES = frozenset(_DECODERS)


class Units(StrEnum):
    MILLIMETRES = "mm"
    CENTIMETRES = "cm"
    METRES = "m"
    INCHES = "in"
    MICROMETRES = "um"

    @property
    def millimetres(self) -> float:
        return {"mm": 1, "cm": 10, "m": 1000, "in": 25.4, "um": 0.001}[self.value]


def is_scan(path: Path) -> bool:
    return path.suffix.lower() in SCAN_SUFFIXES


def read_scan(path: Path) -> Contents:
    if not is_scan(path):
        raise FileError(path, "not a scan: STL, PLY, OBJ, PCD and XYZ files are read")
    try:
        if not 0 < (size := path.stat().st_size) <= LARGEST_FILE:
            raise ValueError(f"the file is over {LARGEST_FILE // 10**9} GB" if size else "the file is empty")
        return _DECODERS[path.suffix.lower()](path.read_bytes())
    except ValueError as fault:
        raise FileError(path, fault) from None
    except OSError as error:
        raise FileError(path, error.strerror or describe(error)) from None


def likely_units(scan: Scan) -> Units:
    """A jaw is 50 to 80 mm across, and a part of one at least 12."""
    limits = {0.5: Units.METRES, 4: Units.INCHES, 12: Units.CENTIMETRES, 5000: Units.MILLIMETRES}
    return next((units for limit, units in limits.items() if scan.width < limit), Units.MICROMETRES)


def read_labels(path: Path, contents: Contents) -> Labelling | None:
    """From the JSON file with the scan's stem or, if there is none, from the scan itself."""
    beside = next((other for suffix in (".json", ".JSON") if (other := path.with_suffix(suffix)).is_file()), None)
    try:
        if beside and (document := _document(beside)):
            return _labelling(np.array(document["labels"]), contents.scan, beside, document)
        beside = None
        if contents.labels is not None and contents.labels.any():
            return _labelling(contents.labels, contents.scan, path, {})
    except (ValueError, TypeError, IndexError) as fault:
        raise FileError(beside or path, f"the labels were not read: {fault}") from None
    return None


def encode_labels(labelling: Labelling, count: int, mm_per_unit: float) -> bytes:
    """`pose` takes the file's coordinates to the standard pose, in millimetres."""
    labels, pose = labelling.labels(count), labelling.matrix
    document = {
        "jaw": labelling.jaw,
        "labels": np.where(labels == REMOVED, GUM, labels).tolist(),
        "removed": np.flatnonzero(labels == REMOVED).tolist(),
        "pose": None if pose is None else (pose * [*[mm_per_unit] * 3, 1]).tolist(),
    }
    return json.dumps(document, separators=(",", ":")).encode()


def _document(path: Path) -> dict[str, object] | None:
    """None for a JSON file about something else."""
    if path.stat().st_size > LARGEST_LABELS:
        raise ValueError(f"the file is over {LARGEST_LABELS // 10**6} MB")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise ValueError("the file is damaged, or is not JSON") from None
    named = {key.lower(): value for key, value in document.items()} if isinstance(document, dict) else {}
    return named if "labels" in named else None


def _labelling(labels: Array, scan: Scan, path: Path, document: dict[str, object]) -> Labelling:
    if labels.shape != (len(scan.vertices),):
        raise ValueError(f"there are {labels.size:,} labels for {len(scan.vertices):,} vertices")
    if labels.dtype.kind not in "iuf":
        raise ValueError("they are not all numbers")
    numbers = [number for number in np.unique(labels).tolist() if number != GUM]
    if strange := [number for number in numbers if number % 1 or not is_tooth(number)]:
        raise ValueError(f"{strange[0]} is neither an FDI number nor 0 for gum")
    jaws = {jaw_of(int(number)) for number in numbers} | {j for j in Jaw if j == str(document.get("jaw")).lower()}
    if len(jaws) > 1:
        raise ValueError("they name both the upper and the lower jaw")
    labels = labels.astype(np.uint8)
    labels[np.array(document.get("removed", []), int)] = REMOVED
    return Labelling.of(labels, Origin(Source.IMPORT, path.name), next(iter(jaws), None))
