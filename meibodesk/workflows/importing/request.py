"""What an import is asked to do, as a plain value that the window can make without the readers."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from pathlib import Path

from meibodesk.formats.masks.readings import MaskValue
from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.formats.scans.files import Units
from meibodesk.formats.tables.cells import DateOrder
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Extent
from meibodesk.study.terms import Person, Split


class MaskFrame(StrEnum):
    """How a picture with an EXIF rotation lay when its mask was drawn: turned upright, or as its pixels are stored."""

    UPRIGHT = "upright"
    STORED = "stored"


@dataclass(frozen=True)
class MaskChoice:
    """How the user, having seen a mask on its picture, wants it read. `frame` is None where its size tells."""

    values: tuple[MaskValue, ...]
    frame: MaskFrame | None = None


@dataclass(frozen=True)
class Import:
    """Adds pictures, scans, outlines and tables to a study. Each of `paths` is a file or a folder."""

    paths: list[Path]
    person: Person
    masks: dict[Layer, Path] = field(default_factory=dict)  # a folder of masks for each layer
    table: Path | None = None  # describes images or subjects
    gland_table: Path | None = None  # marks ghosts
    dates: DateOrder | None = None
    encoding: str | None = None  # of the tables, if they are not Unicode
    mm_per_pixel: float | None = None
    device: str | None = None  # the camera that took the pictures
    bit_depth: int | None = None  # of the pictures whose files do not state theirs
    traced: Extent = Extent.WHOLE  # where the glands were traced
    split: Split | None = None
    approve: bool = False
    new_version: bool = False  # what differs from a person's work becomes the case's next version, unapproved
    pattern: str | None = None  # reads subject, date, eye and lid from the file names
    units: Units | None = None  # of the scans
    labels: dict[str, OutlineRole] = field(default_factory=dict)  # the role that the user chose for a label
    roles: dict[str, OutlineRole] = field(default_factory=dict)  # the role chosen for a single outline, by its id
    mask_values: list[MaskValue] = field(default_factory=list)  # what the values of any mask mark
    mask_frame: MaskFrame | None = None  # for masks whose size fits their picture either way
    mask_choices: dict[str, MaskChoice] = field(default_factory=dict)  # for single masks, by their paths
    as_shapes: bool = False  # take a scan with no labels for a shape that stands upright and has no teeth
    subject: str | None = None  # of all the pictures
    visit_day: date | None = None
