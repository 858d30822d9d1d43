"""Writing labelled scans into a folder of results, from a study or without one.

Each scan gets a coloured PLY and a JSON of labels, perhaps a mesh for each tooth, and rows in two tables.
"""

from pathlib import Path

import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.formats.result_folder import ResultFolder
from meibodesk.formats.scans import ply, stl
from meibodesk.formats.scans.files import encode_labels
from meibodesk.formats.tables.spreadsheets import Value
from meibodesk.jaws.labelling import REMOVED, Labelling
from meibodesk.jaws.measurements import ARCH_WIDTHS, measure_jaw
from meibodesk.jaws.numbering import GUM, TOOTH_NUMBERS, name_of
from meibodesk.jaws.scan import Scan, transform
from meibodesk.jaws.views import PALETTE
from meibodesk.workflows.lids.results import origins_text

SCANS_TABLE = "scans.csv"
TEETH_TABLE = "teeth.csv"
_ARCH_COLUMNS = {name: f"{name.replace(' ', '_')}_width_mm" for name in ARCH_WIDTHS.values()}
_COLUMNS = {
    SCANS_TABLE: [
        "scan",
        "stem",
        "subject",
        "visit",
        "status",
        "origin",
        "jaw",
        "teeth",
        *_ARCH_COLUMNS.values(),
        "note",
        "model_classes",
        "excluded",
    ],
    TEETH_TABLE: ["scan", "stem", "tooth", "name", "width_mm", "height_mm", "origin", "certainty", "excluded"],
}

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
    return ResultFolder(folder, _COLUMNS, file_names)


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


def add_rows(folder: ResultFolder, about: dict[str, Value], scan_in_mm: Scan, labelling: Labelling) -> None:
    """Adds a scan's row to one table, and a row for each of its teeth to the other.

    `about` has the cells `scan` and `stem`, and any others that the caller knows. A scan with no pose is not measured.
    """
    scan_row: dict[str, Value] = dict.fromkeys(_COLUMNS[SCANS_TABLE]) | about
    scan_row["origin"] = origins_text([labelling.origin])
    scan_row["jaw"] = labelling.jaw
    scan_row["teeth"] = len(labelling.teeth)
    measured_teeth = {}
    if labelling.matrix is not None:
        measures = measure_jaw(transform(labelling.matrix, scan_in_mm.vertices), labelling)
        scan_row |= {_ARCH_COLUMNS[name]: width for name, width in measures.arch_widths.items()}
        measured_teeth = {tooth.number: tooth for tooth in measures.teeth}
    folder.add_rows(SCANS_TABLE, [scan_row])

    for number in labelling.teeth:
        part = labelling.parts[number]
        measured = measured_teeth.get(number)
        tooth_row: dict[str, Value] = {
            "tooth": number,
            "name": name_of(number),
            "width_mm": measured.width if measured else None,
            "height_mm": measured.height if measured else None,
            "origin": origins_text([part.origin]),
            "certainty": part.certainty,
        }
        folder.add_rows(TEETH_TABLE, [scan_row | tooth_row])
