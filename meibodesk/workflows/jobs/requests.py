"""The requests that a job can carry out on a study.

They are plain values, kept apart from the work, so that the window can make one without importing torch.
A `device` of a request that runs a model is "auto", "cpu", "cuda" or "mps".
"""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from pathlib import Path

from meibodesk.formats.charts import Paper
from meibodesk.formats.model_files import Sharing, Task
from meibodesk.jaws.comparing.regions import Region
from meibodesk.jaws.numbering import Jaw
from meibodesk.layers import Layer
from meibodesk.lids.terms import Lid
from meibodesk.study.terms import Kind, Person
from meibodesk.workflows.exporting.requests import Export, ExportScans, ExportTables
from meibodesk.workflows.importing.request import Import


class RegistrationMethod(StrEnum):
    """How the points of two scans are matched, to register them."""

    FPFH = "fpfh"
    POINT_HOP = "r-pointhop"


@dataclass(frozen=True)
class CompareScans:
    """Registers one scan onto another, and measures their distance. `moving` and `fixed` are the ids of cases.

    They are superimposed on a `region` of the moving one, which may be some `teeth`.
    """

    moving: int
    fixed: int
    method: RegistrationMethod = RegistrationMethod.FPFH
    region: Region = Region.WHOLE
    teeth: tuple[int, ...] = ()


@dataclass(frozen=True)
class JawPicture:
    """A photo or a sketch of a jaw.

    `outline` is a picture that is white on the cast. Without it, the model finds the cast itself.
    `in_colour` is the photo that `path` is a grey copy of, if it is one.
    """

    path: Path
    outline: Path | None = None
    in_colour: Path | None = None


@dataclass(frozen=True)
class Reconstruct:
    """Estimates a jaw from one photo or two or, with `sketch`, from line drawings.

    `model` is the folder of a model to use in place of the current one. Without a `jaw`, the model tells which it is.
    `in_mirror` says that the occlusal picture was taken in a mirror. `marks_on` is the index of a picture that has
    been marked already.
    """

    pictures: tuple[JawPicture, ...]
    sketch: bool = False
    device: str = "auto"
    model: Path | None = None
    jaw: Jaw | None = None
    in_mirror: bool = False
    marks_on: int | None = None

    @property
    def task(self) -> Task:
        return Task.SKETCH if self.sketch else Task.CAST


@dataclass(frozen=True)
class Predraw:
    """Draws the lids and labels the scans that lack a layer, starting at the case whose id is `first`.

    `model` is a model's folder or a pre-drawer's name, to use in place of the current one.
    With `redraw`, the cases that nobody has touched are drawn again too: all of them, or those of one `kind`.
    `case_ids` narrows the job to those cases.
    """

    device: str = "auto"
    model: Path | None = None
    first: int | None = None
    redraw: bool = False
    kind: Kind | None = None
    case_ids: tuple[int, ...] | None = None


@dataclass(frozen=True)
class DeriveAtrophy:
    """Derives afresh the atrophy that an earlier rule, or another setting, drew in the study's lids."""

    person: Person


@dataclass(frozen=True)
class RecipeOptions:
    """The settings with which a recipe is trained.

    `ring_share` is the size of the ring of shared weights over that of the kernels.
    `column` is the column of the lab's that a classifier learns.
    """

    orthogonal: bool = False
    ring: Sharing | None = None
    ring_share: float = 0.5
    eight_bit: bool = False
    imagenet: bool = False
    column: str | None = None


@dataclass(frozen=True)
class Train:
    """Trains a model on the approved cases.

    `start` is the folder of the model to start from; without it, training starts from the current model.
    `resume` names a stopped run to go on with. `steps` end the run early, if they take less than the `minutes`.
    """

    task: Task
    minutes: float = 10
    recipe: str | None = None
    start: Path | None = None
    folds: int = 1
    seed: int = 0
    device: str = "auto"
    resume: str | None = None
    options: RecipeOptions = field(default_factory=RecipeOptions)
    steps: int | None = None


@dataclass(frozen=True)
class Screen:
    """Looks for retouched and generated pictures among the lids that are not approved, or among all."""

    approved_too: bool = False


@dataclass(frozen=True)
class Classify:
    """Classifies every scan with the study's current classifier."""


@dataclass(frozen=True)
class Compare:
    """Scores the models of two runs on the same cases. A run of None is the shipped model.

    With `on_test`, only the locked test set is scored.
    """

    task: Task
    current: str | None
    candidate: str | None
    on_test: bool = False
    device: str = "auto"


@dataclass(frozen=True)
class Score:
    """Scores a task's current model on approved cases that it has not learned from, for about so many `seconds`."""

    task: Task
    seconds: float = 30
    device: str = "auto"


MAX_PRINTED_NAME_LENGTH = 100


class Reader(StrEnum):
    """Whom a report is for."""

    RECORD = "record"
    PATIENT = "patient"


@dataclass(frozen=True)
class Printing:
    """How a report is laid out. `name` is the patient's, which is printed and never stored.

    With `pixel_sizes`, the record gives lengths in pixels where no scale is known.
    """

    reader: Reader = Reader.RECORD
    paper: Paper = Paper.A4
    name: str = ""
    pixel_sizes: bool = False


@dataclass(frozen=True)
class Report:
    """Writes a report of one visit.

    `day` picks the visit: None is the newest, and `date.min` the undated one.
    Only with `overwrite` may `out` be someone else's file. `hidden_ids` are cases that its reader must not see.
    """

    subject: str
    out: Path
    day: date | None = None
    overwrite: bool = False
    hidden_ids: tuple[int, ...] = ()
    printing: Printing = field(default_factory=Printing)


@dataclass(frozen=True)
class AddVisit:
    """Imports one subject's pictures of one day, and draws them. Each of `paths` is a file or a folder.

    Without `day`, it is the one that the files give, or else today. `camera` is the device that took them, for which a
    `pattern` of file names is remembered. With `seen`, only pictures that have one of those fingerprints are added.
    """

    paths: list[Path]
    subject: str
    day: date | None = None
    camera: str | None = None
    pattern: str | None = None
    device: str = "auto"
    model: Path | None = None
    seen: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Measure:
    """Measures lids and keeps the figures, for the cohort view. A version is a case's id and its layers' revisions."""

    versions: list[tuple[int, dict[Layer, str]]]


@dataclass(frozen=True)
class Rank:
    """Ranks the features that predict one of the lab's columns or, with none, that tell which glands are ghosts.

    `visit` narrows the lids to those that have this value in the column `visits_by`.
    """

    column: str | None
    lid: Lid | None = None
    approved_only: bool = False
    snapshot: str | None = None
    device: str = "auto"
    visits_by: str | None = None
    visit: str | None = None


@dataclass(frozen=True)
class Check:
    """Checks that the database and every stored file are whole."""


@dataclass(frozen=True)
class BackUp:
    """Copies the whole study into a new zip file."""

    archive: Path


@dataclass(frozen=True)
class BackUpAutomatically:
    """Adds to the backups of its records that the study keeps, if it is time to."""


@dataclass(frozen=True)
class Erase:
    """Destroys a subject or, with none, some cases.

    `case_ids` are all the cases that the person was told would go. Nothing is done if there have come to be others.
    """

    subject: str | None
    case_ids: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Restore:
    """Unpacks a backup into a new folder."""

    archive: Path


@dataclass(frozen=True)
class Move:
    """Moves the study's records to the PostgreSQL database at `address` or, with none, back into its folder."""

    address: str | None


@dataclass(frozen=True)
class Demo:
    """Fills the study with generated lids."""

    person: Person


Request = (
    Import
    | Export
    | ExportScans
    | CompareScans
    | Reconstruct
    | Predraw
    | DeriveAtrophy
    | Train
    | Compare
    | Score
    | Screen
    | Classify
    | Report
    | AddVisit
    | ExportTables
    | Measure
    | Rank
    | Check
    | BackUp
    | BackUpAutomatically
    | Erase
    | Restore
    | Move
    | Demo
)
