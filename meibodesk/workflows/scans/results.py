"""A scan's measurements, and its rows in the tables."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from meibodesk.formats.tables.spreadsheets import Value
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.measurements import ARCH_WIDTHS, BOLTON_KINDS, JawMeasures, measure_jaw
from meibodesk.jaws.numbering import name_of
from meibodesk.jaws.scan import Scan, transform
from meibodesk.study.cast_pictures import CastPicture
from meibodesk.workflows.lids.results import origins_text

Row = dict[str, Value]

ARCH_COLUMNS = {name: f"{name.replace(' ', '_')}_width_mm" for name in ARCH_WIDTHS.values()}
BOLTON_COLUMNS = {name: f"bolton_{name}_pct" for name in BOLTON_KINDS}
_WHICH_SCAN = {"scan": "The file's name", "stem": "The name of its exported files"}
_EXCLUDED = "Why the scan is left out of the results"
_RECONSTRUCTED = "1 if it was reconstructed from a picture, and not scanned"

# Each table's columns in their order, with their meanings.
COLUMNS: dict[str, dict[str, str]] = {
    "scans": {
        **_WHICH_SCAN,
        "subject": "The subject's code",
        "visit": "The visit's date",
        "status": "How far its labels have come",
        "origin": "Whose the labels are",
        "jaw": "Upper or lower",
        "teeth": "How many teeth are labelled",
        **{column: f"The arch's width at the {name}s" for name, column in ARCH_COLUMNS.items()},
        "note": "How a reconstruction was made",
        "model_classes": "What classifiers have said of it",
        "excluded": _EXCLUDED,
        **{column: f"Bolton's {name} ratio of the visit's two jaws" for name, column in BOLTON_COLUMNS.items()},
        "doubt": "Why its labels are not to be trusted",
        "reconstructed": _RECONSTRUCTED,
    },
    "teeth": {
        **_WHICH_SCAN,
        "tooth": "Its FDI number",
        "name": "Its name",
        "width_mm": "Its extent along the arch",
        "height_mm": "Its extent square to the occlusal plane",
        "origin": "Whose its label is",
        "certainty": "How sure the model was of its number",
        "excluded": _EXCLUDED,
        "contact_width_mm": "The distance between its two contact points",
        "contacts_origin": "Whether a person placed those, or a rule estimated them",
        "doubt": "Why the scan's labels are not to be trusted",
        "reconstructed": _RECONSTRUCTED,
        "evidence": "For a reconstructed tooth: seen in a picture, marked by a person, or only assumed",
    },
    "landmarks": {
        **_WHICH_SCAN,
        "status": "How far the scan's labels and landmarks have come",
        "name": "The name that a person gave it",
        "distance_mm": "For a distance, its straight length",
        **{f"{axis}_mm": f"Its {axis} in the standard pose, or that of a distance's start" for axis in "xyz"},
        **{f"end_{axis}_mm": f"The {axis} of a distance's end" for axis in "xyz"},
        "excluded": _EXCLUDED,
        "reconstructed": _RECONSTRUCTED,
    },
}


@dataclass(frozen=True)
class JawResult:
    """A scan's labels with their `measures`, which a scan with no pose lacks. `about` has cells such as `stem`."""

    about: Mapping[str, Value]
    labelling: Labelling
    measures: JawMeasures | None
    bolton: Mapping[str, float] = field(default_factory=dict)
    source: CastPicture | None = None  # a picture that it was reconstructed from

    @classmethod
    def of(cls, about: Mapping[str, Value], scan_in_mm: Scan, labelling: Labelling) -> "JawResult":
        if labelling.matrix is None:
            return cls(about, labelling, measures=None)
        return cls(about, labelling, measure_jaw(scan_in_mm.moved(labelling.matrix), labelling))

    @property
    def contact_widths(self) -> dict[int, float]:
        teeth = self.measures.teeth if self.measures else ()
        return {tooth.number: tooth.contact_width for tooth in teeth if tooth.contact_width}

    @property
    def has_estimated_contacts(self) -> bool:
        return any(self.labelling.parts[number].contacts is None for number in self.contact_widths)

    def rows(self) -> dict[str, list[Row]]:
        """Returns its rows by table, each with all of that table's columns."""
        cells = {"scans": [self._scan_cells()], "teeth": self._tooth_cells(), "landmarks": self._landmark_cells()}
        return {
            table: [{name: own.get(name, self.about.get(name)) for name in COLUMNS[table]} for own in rows]
            for table, rows in cells.items()
        }

    def _scan_cells(self) -> Row:
        labelling = self.labelling
        arch_widths = self.measures.arch_widths if self.measures else {}
        return {
            "origin": origins_text([labelling.origin]),
            "jaw": labelling.jaw,
            "teeth": len(labelling.teeth),
            **{ARCH_COLUMNS[name]: width for name, width in arch_widths.items()},
            **{BOLTON_COLUMNS[name]: ratio for name, ratio in self.bolton.items()},
        }

    def _tooth_cells(self) -> list[Row]:
        measured = {tooth.number: tooth for tooth in self.measures.teeth} if self.measures else {}
        rows = []
        for number in self.labelling.teeth:
            part = self.labelling.parts[number]
            row: Row = {"tooth": number, "name": name_of(number)}
            if self.source:
                row["evidence"] = self.source.evidence_for(number, part.vertices)
            elif not self.labelling.reconstructed_by:  # a reconstructed tooth may not be there at all
                row["certainty"] = part.certainty
            row["origin"] = origins_text([part.origin])
            if tooth := measured.get(number):
                row |= {"width_mm": tooth.width, "height_mm": tooth.height, "contact_width_mm": tooth.contact_width}
            if tooth and tooth.contact_width:
                row["contacts_origin"] = "person" if part.contacts else "rule"
            rows.append(row)
        return rows

    def _landmark_cells(self) -> list[Row]:
        pose = self.labelling.matrix
        rows = []
        for name, points in self.labelling.landmarks.items():
            row: Row = {"name": name, "distance_mm": math.dist(*points) if len(points) > 1 else None}
            posed = [] if pose is None else transform(pose, np.array(points)).tolist()
            for prefix, point in zip(("", "end_"), posed, strict=False):
                row |= {f"{prefix}{axis}_mm": value for axis, value in zip("xyz", point, strict=True)}
            rows.append(row)
        return rows
