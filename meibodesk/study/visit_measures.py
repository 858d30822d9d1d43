"""The lab's own measures of a visit, such as a symptom score. Their values are among the visit's facts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.formats.tables.cells import parse_number
from meibodesk.lids.terms import Eye
from meibodesk.study.database import put_setting, setting
from meibodesk.study.subjects import Facts
from meibodesk.study.terms import Person

MAX_MEASURES = 12
MAX_HEADING_LENGTH = 40
_SETTING = "visit measures"


@dataclass(frozen=True)
class VisitMeasure:
    """One measure, with the range that its values must lie in. It has one value a visit, or one `for_each_eye`."""

    name: str
    unit: str
    low: float
    high: float
    for_each_eye: bool = False

    @property
    def heading(self) -> str:
        """Its name in tables. It has the unit, so that values in another unit never come into the same column."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def columns(self) -> dict[Eye | None, str]:
        """The names of its facts: by eye, or under None if it has one for the visit."""
        if self.for_each_eye:
            return {eye: f"{self.heading} {eye}" for eye in Eye}
        return {None: self.heading}

    def parse(self, text: str) -> str:
        """Returns a typed value as it is stored. Raises a ValueError whose text completes a sentence about it."""
        number = parse_number(text)
        if not self.low <= number <= self.high:
            raise ValueError(f"is not from {self.low:g} to {self.high:g} {self.unit}".strip())
        return f"{number:.10g}"


USUAL_MEASURES = (
    VisitMeasure("OSDI", "", 0, 100),
    VisitMeasure("Break-up time", "s", 0, 60, for_each_eye=True),
    VisitMeasure("Schirmer", "mm", 0, 35, for_each_eye=True),
)


def visit_measures(db: Connection) -> list[VisitMeasure]:
    stored = setting(db, _SETTING)
    return list(USUAL_MEASURES) if stored is None else [VisitMeasure(**measure) for measure in stored]


def set_visit_measures(db: Connection, lead: Person, measures: Sequence[VisitMeasure]) -> None:
    """Replaces the list of measures. The values of one that leaves it stay in the tables."""
    lead.must_lead("choose the lab's measures")
    if len(measures) > MAX_MEASURES:
        raise MeiboDeskError(f"A study has at most {MAX_MEASURES} measures of a visit.")
    headings = [folded(measure.heading) for measure in measures]
    for measure in measures:
        if len(measure.heading) > MAX_HEADING_LENGTH:
            raise MeiboDeskError(f"{measure.heading}: a name and unit have at most {MAX_HEADING_LENGTH} characters.")
        if headings.count(folded(measure.heading)) > 1:
            raise MeiboDeskError(f"Two measures are named {measure.heading}.")
        if measure.low >= measure.high:
            raise MeiboDeskError(f"{measure.heading}: the lowest value must be under the highest.")
    put_setting(db, _SETTING, [asdict(measure) for measure in measures])


def facts_of_own_eye(measures: Sequence[VisitMeasure], facts: Facts, eye: Eye | None) -> dict[str, str]:
    """Returns, under each measure's plain heading, the value for one eye. That is what a lid is related to."""
    own = {}
    for measure in measures:
        if eye and measure.for_each_eye and measure.columns[eye] in facts:
            own[measure.heading] = facts[measure.columns[eye]]
    return own
