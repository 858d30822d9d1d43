"""Reading a scan of any format, and reading and writing the tooth labels that go with it.

Labels are one FDI tooth number for each vertex, in the file's order, with 0 for gum. They come in the scan's own file,
or as "labels" in a JSON file with the scan's stem.
"""

import json
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from meibodesk.arrays import Array
from meibodesk.errors import FileError, cause_of
from meibodesk.formats.scans import obj, pcd, ply, stl, vtp, xyz
from meibodesk.formats.scans.contents import Contents
from meibodesk.formats.scans.counted_labels import are_counted, as_fdi_numbers
from meibodesk.jaws.labelling import REMOVED, Labelling
from meibodesk.jaws.numbering import GUM, Jaw, is_tooth, jaw_of
from meibodesk.jaws.scan import Scan
from meibodesk.layers import Origin, Source

MAX_SCAN_BYTES = 1_000_000_000
MAKER_FIELD = "reconstructed_by"  # in a file of labels, the model that made the jaw from a picture
MAX_LABELS_BYTES = 100_000_000

_DECODERS = {
    ".stl": stl.decode,
    ".ply": ply.decode,
    ".obj": obj.decode,
    ".pcd": pcd.decode,
    ".xyz": xyz.decode,
    ".vtp": vtp.decode,
}
SCAN_SUFFIXES = frozenset(_DECODERS)
EXPORT_ADVICE = "export it from its own program as STL, PLY or OBJ"


class Units(StrEnum):
    """The unit of a scan file's coordinates. None of the formats records it."""

    MILLIMETRES = "mm"
    CENTIMETRES = "cm"
    METRES = "m"
    INCHES = "in"
    MICROMETRES = "um"

    @property
    def millimetres(self) -> float:
        """The length of one unit."""
        return _MILLIMETRES_PER_UNIT[self]


_MILLIMETRES_PER_UNIT = {
    Units.MILLIMETRES: 1,
    Units.CENTIMETRES: 10,
    Units.METRES: 1000,
    Units.INCHES: 25.4,
    Units.MICROMETRES: 0.001,
}
# A jaw is 50 to 80 mm across, and a part of one at least 12. So in each unit, a scan's width is under this.
_MAX_WIDTH_BY_UNITS = {Units.METRES: 0.5, Units.INCHES: 4, Units.CENTIMETRES: 12, Units.MILLIMETRES: 5000}


def is_scan(path: Path) -> bool:
    """Tells from a file's suffix whether it is meant as a scan."""
    return path.suffix.lower() in SCAN_SUFFIXES


def read_scan(path: Path) -> Contents:
    """Reads a scan in the format that its suffix names, in the file's own units and order. Raises `FileError`."""
    if not is_scan(path):
        raise FileError(path, f"not a scan of a kind that can be read; {EXPORT_ADVICE}")
    decode = _DECODERS[path.suffix.lower()]
    try:
        size = path.stat().st_size
        if size == 0:
            raise FileError(path, "the file is empty")
        if size > MAX_SCAN_BYTES:
            raise FileError(path, f"the file is over {MAX_SCAN_BYTES // 10**9} GB")
        return decode(path.read_bytes())
    except ValueError as error:
        raise FileError(path, error) from None
    except OSError as error:
        raise FileError(path, cause_of(error)) from None


def likely_units(scan: Scan) -> Units:
    """Returns the units in which a scan has about the size of a jaw."""
    for units, max_width in _MAX_WIDTH_BY_UNITS.items():
        if scan.width < max_width:
            return units
    return Units.MICROMETRES


def read_labels(path: Path, contents: Contents) -> Labelling | None:
    """Returns the labels of the scan that was read from `path`, or None if it has none.

    They come from the JSON file beside it or, failing that, from the scan's own file. Raises `FileError`, naming the
    file that they are in, if they do not fit the scan.
    """
    json_path = _json_beside(path)
    if json_path is not None:
        try:
            document = _read_labels_document(json_path)
            if document is not None:
                return _labelling(
                    _of_kept_points(np.array(document["labels"]), contents), contents.scan, json_path, document
                )
        except (ValueError, TypeError, IndexError, OverflowError) as error:
            raise FileError(json_path, f"the labels were not read: {error}") from None

    if contents.labels is None or not contents.labels.any():
        return None
    try:
        labels = contents.labels
        if are_counted(labels):
            labels = as_fdi_numbers(labels, contents.scan, path)
        return _labelling(labels, contents.scan, path, document={})
    except (ValueError, TypeError, IndexError) as error:
        raise FileError(path, f"the labels were not read: {error}") from None


def has_counted_labels(path: Path, contents: Contents) -> bool:
    """Says whether `read_labels` has to number the teeth itself, as the scan's own file only counts them."""
    return _json_beside(path) is None and contents.labels is not None and are_counted(contents.labels)


def encode_labels(labelling: Labelling, count: int, mm_per_unit: float) -> bytes:
    """Returns the JSON file of labels for a scan of `count` vertices, whose file is in units of `mm_per_unit`.

    A vertex that was trimmed away is labelled as gum, and its index is listed under "removed". "pose" is the 4 x 4
    matrix that takes the file's coordinates to the standard pose, in millimetres.
    """
    labels = labelling.labels(count)
    is_removed = labels == REMOVED
    pose = None
    if labelling.matrix is not None:
        # The labelling's matrix starts from millimetres. Scaling its first three columns makes it start from the file.
        pose = (labelling.matrix * [mm_per_unit, mm_per_unit, mm_per_unit, 1]).tolist()
    document = {
        "jaw": labelling.jaw,
        "labels": np.where(is_removed, GUM, labels).tolist(),
        "removed": np.flatnonzero(is_removed).tolist(),
        "pose": pose,
        "instances": _instances(labelling, count).tolist(),
        "landmarks": {name: (np.array(points) / mm_per_unit).tolist() for name, points in labelling.landmarks.items()},
    }
    if labelling.patient_id is not None:
        document["id_patient"] = labelling.patient_id
    if labelling.reconstructed_by is not None:
        document[MAKER_FIELD] = labelling.reconstructed_by
    return json.dumps(document, separators=(",", ":")).encode()


def _instances(labelling: Labelling, count: int) -> Array:
    """Returns an id for each vertex's tooth, as Teeth3DS has them. A tooth keeps the one that it was imported with."""
    instances = np.zeros(count, int)
    parts = [labelling.parts[number] for number in labelling.teeth]
    last_id = max((part.instance or 0 for part in parts), default=0)
    used_ids = set()
    for part in parts:
        instance = part.instance
        if not instance or instance in used_ids:
            last_id += 1
            instance = last_id
        used_ids.add(instance)
        instances[part.vertices] = instance
    return instances


def _of_kept_points(labels: Array, contents: Contents) -> Array:
    """Drops the labels of a file's empty points, if the labels count those too."""
    if contents.is_kept is not None and labels.shape == contents.is_kept.shape:
        return np.asarray(labels[contents.is_kept])
    return labels


def _json_beside(path: Path) -> Path | None:
    for suffix in (".json", ".JSON"):
        if path.with_suffix(suffix).is_file():
            return path.with_suffix(suffix)
    return None


def _read_labels_document(path: Path) -> dict[str, object] | None:
    """Returns a JSON file's fields, with their names in lower case, or None if the file is about something else."""
    if path.stat().st_size > MAX_LABELS_BYTES:
        raise ValueError(f"the file is over {MAX_LABELS_BYTES // 10**6} MB")
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise ValueError("the file is damaged, or is not JSON") from None
    if not isinstance(content, dict):
        return None
    document = {name.lower(): value for name, value in content.items()}
    return document if "labels" in document else None


def _labelling(labels: Array, scan: Scan, path: Path, document: dict[str, object]) -> Labelling:
    """Checks the labels that were found in the file `path`. Its `document` may add "jaw", "removed" and ids."""
    if labels.shape != (len(scan.vertices),):
        raise ValueError(f"there are {labels.size:,} labels for {len(scan.vertices):,} vertices")
    if labels.dtype.kind not in "iuf":
        raise ValueError("they are not all numbers")
    jaw = _jaw(_tooth_numbers(labels), stated_jaw=str(document.get("jaw")).lower())
    labels = labels.astype(np.uint8)
    labels[np.array(document.get("removed", []), int)] = REMOVED
    labelling = Labelling.of(labels, Origin(Source.IMPORT, path.name), jaw)
    parts = dict(labelling.parts)
    instances = np.array(document.get("instances", []), np.int64)
    if instances.shape == labels.shape:
        for number in labelling.teeth:
            ids, counts = np.unique(instances[parts[number].vertices], return_counts=True)
            parts[number] = replace(parts[number], instance=int(ids[counts.argmax()]))
    return replace(
        labelling,
        parts=parts,
        patient_id=_text_or_none(document.get("id_patient")),
        reconstructed_by=_text_or_none(document.get(MAKER_FIELD)),
    )


def _text_or_none(value: object) -> str | None:
    return None if value is None else str(value)


def _tooth_numbers(labels: Array) -> list[int]:
    """Returns the distinct labels other than gum, each of which must be a tooth's FDI number."""
    numbers = [number for number in np.unique(labels).tolist() if number != GUM]
    for number in numbers:
        if number % 1 != 0 or not is_tooth(number):
            raise ValueError(f"{number} is neither an FDI number nor 0 for gum")
    return [int(number) for number in numbers]


def _jaw(tooth_numbers: list[int], stated_jaw: str) -> Jaw | None:
    """Returns the jaw on which the teeth and the file's own word for it agree, or None if neither names one."""
    jaws = {jaw_of(number) for number in tooth_numbers}
    jaws |= {jaw for jaw in Jaw if jaw.value == stated_jaw}
    if len(jaws) > 1:
        raise ValueError("they name both the upper and the lower jaw")
    return jaws.pop() if jaws else None
