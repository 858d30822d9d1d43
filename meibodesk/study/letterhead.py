"""What a clinic puts on its reports: its name, its logo, its own pictures of the grades, and its own sentences."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.study.database import put_setting, setting
from meibodesk.study.terms import Person

MAX_CLINIC_NAME_LENGTH = 120
_SETTING = "letterhead"


@dataclass(frozen=True)
class Letterhead:
    """Pictures are the contents of small PNG files. `sentences` has only those that the clinic has reworded."""

    clinic: str = ""
    logo: bytes = b""
    grade_pictures: Mapping[int, bytes] = field(default_factory=dict)
    sentences: Mapping[str, str] = field(default_factory=dict)


def read_letterhead(db: Connection) -> Letterhead:
    stored = setting(db, _SETTING)
    if stored is None:
        return Letterhead()
    grade_pictures = {int(grade): b64decode(text) for grade, text in stored["grade pictures"].items()}
    return Letterhead(stored["clinic"], b64decode(stored["logo"]), grade_pictures, stored["sentences"])


def store_letterhead(db: Connection, lead: Person, letterhead: Letterhead, seen: Letterhead) -> None:
    """Replaces the letterhead, unless it is no longer the one that the lead has `seen`."""
    lead.must_lead("change what the reports carry")
    if read_letterhead(db) != seen:
        raise MeiboDeskError("Someone has meanwhile changed the reports. Close this, and look again.")
    if len(letterhead.clinic) > MAX_CLINIC_NAME_LENGTH:
        raise MeiboDeskError(f"The clinic's name has at most {MAX_CLINIC_NAME_LENGTH} characters.")
    stored = {
        "clinic": letterhead.clinic,
        "logo": b64encode(letterhead.logo).decode(),
        "grade pictures": {grade: b64encode(png).decode() for grade, png in letterhead.grade_pictures.items()},
        "sentences": dict(letterhead.sentences),
    }
    put_setting(db, _SETTING, stored)
