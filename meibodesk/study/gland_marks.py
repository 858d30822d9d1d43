"""The marks that a lab has defined for its annotators to give to glands.

A gland holds a mark by its name. So one that the lab no longer offers stays on its glands, and in the tables.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.study.database import put_setting, setting
from meibodesk.study.terms import Person

MAX_MARKS = 20
MAX_NAME_LENGTH = 30
SEPARATOR = "+"  # between a gland's marks, in a table's cell
_SETTING = "gland marks"


class GlandMark(NamedTuple):
    """One of the lab's marks, with what it means."""

    name: str
    meaning: str


def gland_marks(db: Connection) -> list[GlandMark]:
    stored: list[Mapping[str, str]] = setting(db, _SETTING) or []
    return [GlandMark(mark["name"], mark["meaning"]) for mark in stored]


def set_gland_marks(db: Connection, lead: Person, marks: Sequence[GlandMark], seen: Sequence[GlandMark]) -> None:
    """Replaces the lab's marks, unless they are no longer those that the lead has `seen`."""
    lead.must_lead("define the lab's marks")
    if gland_marks(db) != list(seen):
        raise MeiboDeskError("Someone has meanwhile changed the marks. Close this, and look again.")
    if len(marks) > MAX_MARKS:
        raise MeiboDeskError(f"A study has at most {MAX_MARKS} marks.")
    folded_names = [folded(mark.name) for mark in marks]
    for mark in marks:
        if SEPARATOR in mark.name or len(mark.name) > MAX_NAME_LENGTH:
            raise MeiboDeskError(f"'{mark.name}': a name has at most {MAX_NAME_LENGTH} characters, and no {SEPARATOR}.")
        if folded_names.count(folded(mark.name)) > 1:
            raise MeiboDeskError(f"Two marks are named '{mark.name}'.")
    put_setting(db, _SETTING, [mark._asdict() for mark in marks])
