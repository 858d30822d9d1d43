"""A measured lid, and the columns that say what it is and whose work it is."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from meibodesk.formats.tables.spreadsheets import Value
from meibodesk.layers import Layer, Origin, Source
from meibodesk.lids.annotation import ANATOMY, Annotation, Extent
from meibodesk.lids.atrophy.rule import is_for_other_lid
from meibodesk.lids.geometry.regions import Third, thirds_from_left
from meibodesk.lids.measuring import grading
from meibodesk.lids.measuring.measurements import GlandMeasures, LidMeasures
from meibodesk.lids.measuring.quality import Fault
from meibodesk.lids.measuring.suggested_grade import GradeModel, Suggestion
from meibodesk.lids.pages import Box
from meibodesk.lids.terms import GlandType, Lid
from meibodesk.study.terms import Approvals, Details
from meibodesk.wording import display_text

Result = TypeVar("Result")
# The columns that are not shown as a headline while a drawing is doubted, and what is said in their place.
GRADE_NAMES = ("meiboscore", "pult_grade", "suggested_grade")
NO_GRADE_YET = "No grade until someone has checked the drawing."
_DECIMALS_BY_UNIT = {"%": 1, "px": 1, "mm": 2, "mm²": 2}
_DECIMALS_BY_NAME = {"local_contrast": 1, "mean_local_contrast": 1, "mm_per_pixel": 4}
_DECIMALS_BY_NAME |= dict.fromkeys(("area_px", "eyelid_area_px", "atrophy_area_px"), 0)  # these are counts of pixels
GLANDS_OVERLAP = "glands overlap: in the mask the lower number takes the pixel"


@dataclass(frozen=True)
class LidResult:
    """A lid with its outlines and measurements: all that a row of a table, or a report, is made from."""

    image: str  # the name of the picture's file
    stem: str  # the name of its masks
    details: Details
    annotation: Annotation
    measures: LidMeasures
    status: str
    approved: Approvals = field(default_factory=dict)
    certainty: float | None = None  # the gland IoU that the model expected of its drawing
    doubt: str = ""  # why the drawing is not to be trusted, or empty
    page_box: Box | None = None  # its part of the picture, if that is a page
    grade_model: GradeModel | None = None  # without one, no grade is suggested
    excluded: str = ""  # why its case is excluded, or empty
    unsettled: bool = False  # the lead has yet to settle between people's versions

    @property
    def withholds_grade(self) -> bool:
        """Whether no grade from the outlines may be shown as a headline, as they are doubted or out of date."""
        return bool(self.doubt) or is_for_other_lid(self.annotation, self.details.lid)

    @property
    def headline_grade(self) -> int | None:
        """A person's grade by eye or, without one, the meiboscore of outlines that are not doubted."""
        if self.details.clinician_grade is not None:
            return self.details.clinician_grade
        return None if self.withholds_grade else self.measures.meiboscore

    @property
    def headline_text(self) -> str:
        """The headline grade for a screen or a report, which says if it is by eye, or why there is none."""
        if self.details.clinician_grade is not None:
            return f"{self.details.clinician_grade} by eye"
        return "doubted" if self.withholds_grade else display_text(self.measures.meiboscore)

    @cached_property
    def suggestion(self) -> Suggestion | None:
        """The grade that a model expects observers to give, or None if the lid has too little drawn or known."""
        if self.grade_model is None or self.details.lid is None or self.measures.grade_signs is None:
            return None
        return self.grade_model.suggest(self.measures.grade_signs, self.details.lid)

    @cached_property
    def faults(self) -> list[Fault]:
        """What is wrong with the lid's picture."""
        return self.measures.quality.faults_as(self.details.lid)

    @cached_property
    def thirds(self) -> dict[Third, LidMeasures]:
        """The measurements of each third. The outer two need all to be traced, and the eye to tell them apart."""
        if not self.measures.thirds:
            return {}
        by_name = dict(zip(thirds_from_left(self.details.eye), self.measures.thirds, strict=True))
        is_traced_whole = all(tracing.extent is Extent.WHOLE for tracing in self.measures.annotation.layers.values())
        known = list(Third) if self.details.eye and is_traced_whole else [Third.CENTRAL]
        return {third: by_name[third] for third in known}

    @property
    def types_sentence(self) -> str:
        """A sentence that counts the glands of each type. It is empty if there are none, or their types are unknown."""
        counts = {gland_type: self.measures.count_of_type(gland_type) for gland_type in GlandType}
        tally = ", ".join(f"{count} {gland_type}" for gland_type, count in counts.items() if count)
        return f"Glands by type: {tally}." if tally else ""

    @property
    def mark_counts(self) -> Counter[str]:
        """How many of the measured glands have each of the lab's own marks."""
        return Counter(mark for gland in self.measures.glands for mark in gland.shape.marks)

    def mm(self, pixels: float | None, power: int = 1) -> float | None:
        """Converts a length to millimetres or, with a `power` of 2, an area. Returns None if there is no scale."""
        scale = self.details.mm_per_pixel
        if pixels is None or scale is None:
            return None
        return float(pixels * scale**power)

    def origin(self, layer: Layer) -> str | None:
        """Returns the sources of a layer's outlines, such as "model+person", or None if it is not drawn."""
        return origins_text(self._origins_of(layer))

    def _origins_of(self, layer: Layer) -> list[Origin]:
        tracing = self.annotation.layers.get(layer)
        if tracing is None:
            return []
        return [tracing.origin, *(shape.origin for shape in tracing.shapes)]

    @property
    def fully_approved(self) -> bool:
        return bool(self.approved) and all(layer in self.approved for layer in self.annotation.layers)

    @property
    def approval_sentence(self) -> str:
        """A sentence on who has approved the outlines or, if nobody has, whose they are."""
        approvers = " and ".join(sorted({approval.author for approval in self.approved.values()}))
        if self.fully_approved:
            return f"Approved by {approvers}."
        drawn_layers = [layer for layer in ANATOMY if layer in self.annotation.layers]
        if not drawn_layers:
            return "Not drawn yet."
        approved_layers = [layer for layer in drawn_layers if layer in self.approved]
        if approved_layers:
            return f"{' and '.join(approved_layers).capitalize()} approved by {approvers}; the rest is not approved."
        sources = {self.annotation.layers[layer].origin.source for layer in drawn_layers}
        if Source.PERSON in sources:
            return "Corrected outlines, not approved."
        if Source.IMPORT in sources:
            by_model = [layer for layer in drawn_layers if self.annotation.layers[layer].origin.source is Source.MODEL]
            added = f" The model drew the {' and '.join(by_model)}." if by_model else ""
            return f"Imported outlines, not approved.{added}"
        return "The model's outlines, not approved."

    @property
    def model(self) -> str | None:
        """The names of the models whose outlines these are or began as, or None."""
        names = set()
        for layer in self.annotation.layers:
            names |= {origin.name for origin in self._origins_of(layer) if origin.source is Source.MODEL}
        return ", ".join(sorted(names)) or None

    @property
    def provenance(self) -> str:
        """The sentence of `approval_sentence`, followed by the model's name."""
        return f"{self.approval_sentence} Model: {self.model}." if self.model else self.approval_sentence

    @property
    def estimates(self) -> list[str]:
        """Which of "atrophy" and "ghosts" come from a rule, and have not been approved."""
        estimates = []
        if Layer.ATROPHY not in self.approved and _any_by_rule(self._origins_of(Layer.ATROPHY)):
            estimates.append("atrophy")
        if Layer.GLANDS not in self.approved and _any_by_rule(gland.ghost_origin for gland in self.annotation.glands):
            estimates.append("ghosts")
        return estimates

    @property
    def cautions(self) -> list[str]:
        """The sentences that a reader of the figures should see, on screen and in a report."""
        cautions = []
        if self.unsettled:
            cautions.append("not settled: there are other versions than these outlines, or blind readings")
        if self.estimates:
            cautions.append(f"{' and '.join(self.estimates)}: unconfirmed estimates by a rule")
        cautions += self._notes_on_figures()
        if not self.withholds_grade:
            cautions += self._notes_on_limits()
        return [f"{caution[0].upper()}{caution[1:]}." for caution in cautions]

    def _notes_on_limits(self) -> list[str]:
        """Returns a note for each scale of grades on which the atrophy is close to the next grade."""
        atrophy_pct = self.measures.atrophy_pct
        if not atrophy_pct:
            return []
        notes = []
        if grading.nearby_limit(atrophy_pct, (self.measures.no_atrophy_up_to,)):
            notes.append(f"close to the limit of {self.measures.no_atrophy_up_to}% for grade 0")
        for scale, limits in (("meiboscore", grading.ARITA_LIMITS), ("Pult", grading.PULT_LIMITS)):
            if limit := grading.nearby_limit(atrophy_pct, limits):
                notes.append(f"close to the {scale} limit of {limit}%")
        return notes

    @property
    def notes(self) -> list[str]:
        """The phrases for a table's `note` column: what to know before using the lid's row or its masks."""
        notes = self._notes_on_figures()
        if self.measures.glands_overlap:
            notes.append(GLANDS_OVERLAP)
        return notes

    def _notes_on_figures(self) -> list[str]:
        """Returns the notes that bear on the measurements, and not only on the mask files."""
        notes = []
        if self.annotation.no_eyelid:
            notes.append("no eyelid found")
        if self.annotation.ungradable:
            notes.append(f"ungradable: {self.annotation.ungradable}")
        if is_for_other_lid(self.annotation, self.details.lid):
            notes.append("the atrophy was derived for the other lid, and must be derived again")
        if self.page_box and self.details.eye is None:
            notes.append("cut from a page, and its eye is not known")
        if self.page_box and self.details.mm_per_pixel:
            notes.append("a page may show a lid resized: check that the scale is the page's")
        if self.details.lid is Lid.LOWER and self.measures.eyelid_area_px:
            notes.append("lower lid: atrophy and density are less dependable")
        glands = self.annotation.layers.get(Layer.GLANDS)
        if glands and not glands.separated:
            notes.append("glands are not separated: a piece may hold several")
        return notes


@dataclass(frozen=True)
class GlandResult:
    """One measured gland, with the lid that it belongs to."""

    lid: LidResult
    gland: GlandMeasures


@dataclass(frozen=True)
class Column(Generic[Result]):
    """A column of a table whose rows are made from lids or from glands."""

    name: str  # its heading in a file
    title: str  # its heading on screen, without the unit
    unit: str
    meaning: str  # its line in the data dictionary
    value: Callable[[Result], Value]

    @property
    def key(self) -> str:
        """What the code picks this column's measure by: its name, with `*` in place of the unit of a size.

        So `length_px` and `length_mm` share the key `length_*`, which no plugin can take as a name.
        """
        return re.sub(r"_(px|mm|mm2)$", "_*", self.name)

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    def text(self, result: Result) -> str:
        """Returns the value as it is shown. A measure always has the same number of decimals."""
        value = self.value(result)
        decimals = _DECIMALS_BY_NAME.get(self.name, _DECIMALS_BY_UNIT.get(self.unit))
        if decimals is not None and isinstance(value, int | float):
            return f"{value:,.{decimals}f}"
        return display_text(value)


def origins_text(origins: Iterable[Origin | None]) -> str | None:
    """Returns the sources among these origins as a cell's text, such as "model+person", or None if there are none."""
    present = {origin.source for origin in origins if origin}
    return "+".join(source for source in Source if source in present) or None


def _any_by_rule(origins: Iterable[Origin | None]) -> bool:
    return any(origin is not None and origin.source is Source.RULE for origin in origins)


def _ghost_origin(lid: LidResult) -> str | None:
    return origins_text(gland.ghost_origin for gland in lid.annotation.glands)


def _glands_extent(lid: LidResult) -> Extent | None:
    glands = lid.annotation.layers.get(Layer.GLANDS)
    return glands.extent if glands else None


def _glands_separated(lid: LidResult) -> bool | None:
    glands = lid.annotation.layers.get(Layer.GLANDS)
    return glands.separated if glands else None


def _completed_count(lid: LidResult) -> int | None:
    """Returns how many glands were extended to the margin, or None if the glands were not counted."""
    if not lid.measures.gland_count:
        return lid.measures.gland_count
    return sum(gland.shape.completed for gland in lid.measures.glands)


# fmt: off
# The columns of images.csv that come before the measurements.
LID_NAMES: list[Column[LidResult]] = [
    Column("image", "Image", "", "The file's name", lambda lid: lid.image),
    Column("stem", "Stem", "", "The name of its masks", lambda lid: lid.stem),
    Column("subject", "Subject", "", "The subject's code", lambda lid: lid.details.subject),
    Column("visit_date", "Visit", "", "The day of the visit", lambda lid: lid.details.visit_day),
    Column("eye", "Eye", "", "OD is the right eye and OS the left", lambda lid: lid.details.eye),
    Column("lid", "Lid", "", "Upper or lower", lambda lid: lid.details.lid),
]

# The columns of images.csv that come after the measurements.
LID_FACTS: list[Column[LidResult]] = [
    Column("clinician_grade", "Clinician's grade", "", "The meiboscore that a person gave by eye",
           lambda lid: lid.details.clinician_grade),
    Column("device", "Device", "", "The camera", lambda lid: lid.details.device),
    Column("mm_per_pixel", "Scale", "mm", "The size of a pixel", lambda lid: lid.details.mm_per_pixel),
    Column("status", "Status", "", "How far the case has come", lambda lid: lid.status),
    Column("approved_layers", "Approved", "", "The layers that the lab lead approved",
           lambda lid: "+".join(layer for layer in lid.approved if layer is not Layer.UNREADABLE)),
    Column("eyelid_origin", "Eyelid by", "", "model, rule, person or import", lambda lid: lid.origin(Layer.EYELID)),
    Column("atrophy_origin", "Atrophy by", "", "model, rule, person or import", lambda lid: lid.origin(Layer.ATROPHY)),
    Column("glands_origin", "Glands by", "", "model, rule, person or import", lambda lid: lid.origin(Layer.GLANDS)),
    Column("ghost_origin", "Ghosts by", "", "model, rule, person or import", _ghost_origin),
    Column("model", "Model", "", "The model whose outlines these are or began as", lambda lid: lid.model),
    Column("certainty", "Certainty", "", "The gland IoU that the model expected of its drawing",
           lambda lid: lid.certainty),
    Column("glands_traced", "Traced", "", "Where glands were traced: whole, central or region", _glands_extent),
    Column("glands_separated", "Separated", "", "0 when the glands are the pieces of a one-class mask",
           _glands_separated),
    Column("glands_completed", "Completed", "", "Number of glands that were extended to the margin", _completed_count),
    Column("note", "Note", "", "What to know before using the row", lambda lid: "; ".join(lid.notes)),
]

# The columns of glands.csv that come before the gland's number and its measurements.
GLAND_NAMES: list[Column[GlandResult]] = [
    Column("image", "Image", "", "The file's name", lambda row: row.lid.image),
    Column("stem", "Stem", "", "The name of its masks", lambda row: row.lid.stem),
]

GLAND_NUMBER: Column[GlandResult] = Column("gland", "No.", "", "The gland's number in the mask",
                                           lambda row: row.gland.shape.number)

# The columns of glands.csv that come after the measurements.
GLAND_FACTS: list[Column[GlandResult]] = [
    Column("completed", "Completed", "", "1 when it was extended to the margin", lambda row: row.gland.shape.completed),
    Column("certainty", "Certainty", "", "The model's, until a person changes the outline",
           lambda row: row.gland.shape.certainty),
    Column("origin", "Outline by", "", "model, person or import", lambda row: row.gland.shape.origin.source),
    Column("ghost_origin", "Ghost by", "", "model, rule, person or import",
           lambda row: origins_text([row.gland.shape.ghost_origin])),
]

# The last columns of images.csv and of glands.csv.
LID_EXCLUSION: Column[LidResult] = Column("excluded", "Excluded", "", "Why the lid is excluded",
                                          lambda lid: lid.excluded)
LID_UNSETTLED: Column[LidResult] = Column("unsettled", "Unsettled", "",
                                          "1 when it has blind readings or other versions that are not settled",
                                          lambda lid: lid.unsettled)
GLAND_EXCLUSION: Column[GlandResult] = Column("excluded", "Excluded", "", "Why its lid is excluded",
                                              lambda row: row.lid.excluded)
# fmt: on
