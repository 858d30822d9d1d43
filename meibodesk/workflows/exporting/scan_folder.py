"""Writing labelled scans into a folder of results, from a study or without one.

Each scan gets a coloured PLY and a JSON of labels, perhaps a mesh for each tooth, and rows in the tables.
"""

from pathlib import Path

import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.formats.result_folder import ResultFolder
from meibodesk.formats.scans import ply, stl
from meibodesk.formats.scans.files import encode_labels
from meibodesk.jaws.labelling import REMOVED, Labelling
from meibodesk.jaws.numbering import GUM, TOOTH_NUMBERS
from meibodesk.jaws.scan import Scan
from meibodesk.jaws.views import PALETTE
from meibodesk.workflows.scans.results import COLUMNS, JawResult

# The names of a scan's files, in which {} stands for its stem.
COLOURED_FILE = "{}.ply"
LABELS_FILE = "{}.json"
CROPPED_FILE = "cropped/{}.ply"
RECONSTRUCTED_FILE = "reconstructed/{}.stl"


def _tooth_file(number: int, suffix: str) -> str:
    return f"teeth/{{}}/{number}{suffix}"


def open_scan_folder(folder: Path) -> ResultFolder:
    file_names = [COLOURED_FILE, LABELS_FILE, CROPPED_FILE, RECONSTRUCTED_FILE]
    for number in TOOTH_NUMBERS:
        file_names += [_tooth_file(number, ".stl"), _tooth_file(number, ".ply")]
    return ResultFolder(folder, {f"{table}.csv": list(columns) for table, columns in COLUMNS.items()}, file_names)


def scan_files(scan: Scan, labelling: Labelling, mm_per_unit: float) -> dict[str, bytes]:
    """Returns the content of a labelled scan's files by their names, in the scan's own coordinates.

    The coloured PLY and the JSON keep every vertex, so that they match the original; what was cropped off is gum there.
    """
    vertex_count = len(scan.vertices)
    labels = labelling.labels(vertex_count)
    kept = labels != REMOVED
    labels = np.where(kept, labels, GUM)
    files = {
        COLOURED_FILE: _coloured_ply(scan, labels, np.ones(vertex_count, bool)),
        LABELS_FILE: encode_labels(labelling, vertex_count, mm_per_unit),
    }
    if not kept.all():
        files[CROPPED_FILE] = _coloured_ply(scan, labels, kept)
    return files


def tooth_files(scan: Scan, labelling: Labelling) -> dict[str, bytes]:
    """Returns a file for each tooth by its name: an STL mesh, or a PLY if the scan is a point cloud."""
    labels = labelling.labels(len(scan.vertices))
    if scan.is_cloud:
        return {
            _tooth_file(number, ".ply"): _coloured_ply(scan, labels, labels == number) for number in labelling.teeth
        }

    # A face takes the label of most of its three corners, so that the teeth leave no seams between them.
    first, second, third = labels[scan.faces.T]
    face_labels = np.where(second == third, second, first)
    files = {}
    for number in labelling.teeth:
        faces = scan.faces[face_labels == number]
        if len(faces):
            files[_tooth_file(number, ".stl")] = stl.encode(Scan(scan.vertices, faces))
    return files


def _coloured_ply(scan: Scan, labels: Array, included: Mask) -> bytes:
    part = scan if included.all() else scan.part(included)
    return ply.encode(part, PALETTE[labels[included]], labels[included])


def add_rows(folder: ResultFolder, result: JawResult, stem: str) -> None:
    """Adds a scan's rows to the tables, under the stem that its files were given."""
    for table, rows in result.rows().items():
        folder.add_rows(f"{table}.csv", [row | {"stem": stem} for row in rows])
