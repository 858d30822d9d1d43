"""The columns that the tables have gained since plugin interface 1 was released.

A plugin that was written before may have a column of the same name. So these names are not reserved: the plugin keeps
its name, and MeiboDesk's column then gets a prefix.
"""

from collections.abc import Iterator
from functools import partial

from meibodesk.formats.tables.spreadsheets import Value
from meibodesk.layers import Layer, Source
from meibodesk.lids.geometry.regions import Third
from meibodesk.lids.measuring.gland_types import MEANINGS, types_text
from meibodesk.lids.measuring.suggested_grade import GRADES
from meibodesk.lids.terms import GlandType
from meibodesk.workflows.lids.results import Column, GlandResult, LidResult

DOUBT_MEANING = "Why the lid's drawing is not to be trusted; empty once a person has checked it"
# The name, title and unit of each measurement that is given for each third too.
_BY_THIRD = (("atrophy_pct", "Atrophy", "%"), ("gland_density_pct", "Density", "%"), ("gland_count", "Glands", ""))


def _count_of_type(gland_type: GlandType, lid: LidResult) -> int | None:
    return lid.measures.count_of_type(gland_type)


def _chance_of_grade(grade: int, lid: LidResult) -> float | None:
    return lid.suggestion.chances[grade] if lid.suggestion else None


def _measure_of_third(third: Third, name: str, lid: LidResult) -> Value:
    return getattr(lid.thirds[third], name) if third in lid.thirds else None


def _atrophy_rule(lid: LidResult) -> str | None:
    atrophy = lid.annotation.layers.get(Layer.ATROPHY)
    return atrophy.origin.name if atrophy and atrophy.origin.source is Source.RULE else None


def _types_origin(row: GlandResult) -> Source | None:
    if row.gland.types is None:
        return None
    return Source.RULE if row.gland.shape.given_types is None else Source.PERSON


def _thirds_of_gland(row: GlandResult) -> str:
    """Returns the thirds that a gland overlaps, such as "nasal+central"."""
    thirds = row.lid.thirds
    return "+".join(third for third, part in thirds.items() if any(gland is row.gland for gland in part.glands))


def _columns_of_thirds() -> Iterator[Column[LidResult]]:
    for third in Third:
        for name, title, unit in _BY_THIRD:
            meaning = f"{title} in the {third} third of the eyelid's width"
            if third is not Third.CENTRAL:
                meaning += "; empty if the eye is unknown, or only a part is traced"
            value = partial(_measure_of_third, third, name)
            yield Column(f"{third}_third_{name}", f"{title}, {third} third", unit, meaning, value)


# fmt: off
# These are offered for subjects, cohorts and trends, as the measurements of plugins are.
TYPE_COUNTS: list[Column[LidResult]] = [
    Column(f"{gland_type}_gland_count", f"{gland_type.capitalize()} glands", "",
           f"A gland is {gland_type} if {MEANINGS[gland_type]}, unless a person overruled that",
           partial(_count_of_type, gland_type))
    for gland_type in GlandType
]

LID_FACTS: list[Column[LidResult]] = [
    Column("doubt", "Doubt", "", DOUBT_MEANING, lambda lid: lid.doubt),
    Column("warnings", "Picture warnings", "", "What is wrong with the picture: blurred, glare, poor eversion, cut off",
           lambda lid: "; ".join(lid.faults)),
    Column("page_box", "Box on the page", "px", "The left, top, right and bottom of a lid that was cut from a page",
           lambda lid: " ".join(map(str, lid.page_box)) if lid.page_box else None),
    Column("quarter_turns", "Quarter turns", "", "The quarter turns, anticlockwise, that would set the lid upright",
           lambda lid: lid.annotation.quarter_turns),
    Column("atrophy_rule", "Atrophy rule", "", "The rule that drew the atrophy, and where it took the plate to be",
           _atrophy_rule),
    Column("grade_0_up_to_pct", "Grade 0 up to", "%", "The percent atrophy up to which meiboscore and Pult grade are 0",
           lambda lid: None if lid.measures.atrophy_pct is None else lid.measures.no_atrophy_up_to),
    Column("suggested_grade", "Suggested grade", "", "A model's opinion of the meiboscore that observers would give",
           lambda lid: lid.suggestion.grade if lid.suggestion else None),
    *(Column(f"chance_of_grade_{grade}", f"Chance of grade {grade}", "", f"That model's chance of {grade}, from 0 to 1",
             partial(_chance_of_grade, grade)) for grade in GRADES),
    Column("suggested_by", "Suggested by", "", "The model that suggested the grade",
           lambda lid: lid.suggestion.model if lid.suggestion else None),
    *_columns_of_thirds(),
]

GLAND_TYPE: Column[GlandResult] = Column("type", "Type", "", f"normal, or any of: {', '.join(GlandType)}",
                                         lambda row: types_text(row.gland.types))

GLAND_MARKS: Column[GlandResult] = Column("marks", "Marks", "", "The lab's own marks that a person gave it",
                                          lambda row: "+".join(sorted(row.gland.shape.marks)))

# The last columns of glands.csv. The window's table of glands leaves them out.
GLAND_FACTS: list[Column[GlandResult]] = [
    Column("type_origin", "Type by", "", "rule or person", _types_origin),
    Column("thirds", "Thirds", "", "The thirds that it overlaps; nasal and temporal only if the eye is known",
           _thirds_of_gland),
    Column("doubt", "Doubt", "", DOUBT_MEANING, lambda row: row.lid.doubt),
]
# fmt: on
