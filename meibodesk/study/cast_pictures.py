"""Photos and sketches that belong to a scan: those that it was reconstructed from, or real ones of a true scan."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field

import cv2
import numpy as np
import sqlalchemy as sql
from pydantic import TypeAdapter
from sqlalchemy import Connection

from meibodesk.arrays import Array, Mask
from meibodesk.formats.pictures.images import encode
from meibodesk.jaws.fitting.result import Presence, Span
from meibodesk.study.database import upsert
from meibodesk.study.schema import cast_pictures

MAX_INFERRED_SHARE_OF_SEEN_TOOTH = 0.95


@dataclass(frozen=True)
class ReconstructionRecord:
    """How a case was reconstructed. It is stored as JSON under the names of these fields, of which 0.1 had three."""

    model: str
    width_mm: float | None  # as the user gave it, or None if the scale was assumed
    doubtful: bool  # whether the user was warned not to trust it
    span: Span = Span.GUM  # what the width is across
    picture_names: list[str] = field(default_factory=list)  # of all that it was made from
    findings: dict[str, Presence] = field(default_factory=dict)  # by FDI number
    remarks: str = ""  # sentences on what was found
    is_marked: bool = False  # whether a person has placed or changed any mark
    is_from_marks_alone: bool = False


_RECORDS = TypeAdapter(ReconstructionRecord)


@dataclass(frozen=True, eq=False)
class CastPicture:
    """A photo or a sketch of a jaw. Only those that a case was reconstructed from have `making` and `inferred`."""

    name: str
    original: str  # the name of the stored copy
    sketch: bool
    outline: Mask  # the pixels of the cast, or a sketch's ink
    making: ReconstructionRecord | None = None
    inferred: Mask | None = None  # for each vertex of the reconstruction, whether no picture shows it

    def evidence_for(self, number: int, vertices: Array) -> Presence:
        """Returns why a reconstruction's tooth is taken to be there. It goes by the surface, as numbers may change."""
        assert self.making is not None
        assert self.inferred is not None
        findings = self.making.findings
        if Presence.SEEN in findings.values() and self.inferred[vertices].mean() < MAX_INFERRED_SHARE_OF_SEEN_TOOTH:
            return Presence.SEEN
        is_marked = findings.get(str(number)) is Presence.MARKED
        return Presence.MARKED if is_marked else Presence.ASSUMED


def add_picture(db: Connection, case_id: int, picture: CastPicture) -> None:
    """Keeps a picture with a case. Adding the same file again replaces what was kept about it."""
    row = {
        "case_id": case_id,
        "name": picture.name,
        "original": picture.original,
        "sketch": picture.sketch,
        "outline": encode(picture.outline.astype(np.uint8)),
        "making": asdict(picture.making) if picture.making else None,
        "inferred": None if picture.inferred is None else picture.inferred.tobytes(),
    }
    upsert(db, cast_pictures, [row])


def pictures_of(db: Connection, case_id: int) -> list[CastPicture]:
    """Returns every photo and sketch that is kept with a scan."""
    rows = db.execute(cast_pictures.select().filter_by(case_id=case_id).order_by("original"))
    return [
        CastPicture(
            name=row.name,
            original=row.original,
            sketch=row.sketch,
            outline=_decode_mask(row.outline),
            making=_RECORDS.validate_python(row.making) if row.making else None,
            inferred=np.frombuffer(row.inferred, bool) if row.inferred else None,
        )
        for row in rows
    ]


def reconstructed_from(db: Connection, case_id: int) -> CastPicture | None:
    """Returns a picture that a case was reconstructed from, or None if it is a true scan."""
    for picture in pictures_of(db, case_id):
        if picture.making:
            return picture
    return None


def scans_behind_reconstructions(db: Connection) -> dict[int, set[int]]:
    """Returns, by each reconstruction's id, the ids of the true scans that its pictures are paired with."""
    columns = cast_pictures.c
    rows = db.execute(sql.select(columns.case_id, columns.original, columns.making)).all()
    paired: dict[str, set[int]] = defaultdict(set)
    for row in rows:
        if not row.making:
            paired[row.original].add(row.case_id)
    behind: dict[int, set[int]] = defaultdict(set)
    for row in rows:
        if row.making:
            behind[row.case_id] |= paired[row.original]
    return dict(behind)


def _decode_mask(png: bytes) -> Mask:
    return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE), bool)
