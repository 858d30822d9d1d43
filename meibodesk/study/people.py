"""Who works on a study. A name says who did what; it is not a login."""

import getpass
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.study import schema
from meibodesk.study.database import StorageError, upsert
from meibodesk.study.folder import Study


class Role(StrEnum):
    ANNOTATOR = "annotator"
    LEAD = "lab lead"
    CLINICIAN = "clinician"


@dataclass(frozen=True)
class Person:
    name: str
    role: Role

    @property
    def may_edit(self) -> bool:
        return self.role is not Role.CLINICIAN

    @property
    def leads(self) -> bool:
        return self.role is Role.LEAD

    def must_lead(self, deed: str) -> None:
        if not self.leads:
            raise MeiboDeskError(f"Only the lab lead can {deed}.")


def computer_user() -> Person:
    """Whoever works alone, or from the command line, leads."""
    try:
        return Person(getpass.getuser(), Role.LEAD)
    except (OSError, KeyError):
        return Person("user", Role.LEAD)


def everyone(db: Connection) -> list[Person]:
    return [Person(row.name, Role(row.role)) for row in db.execute(schema.people.select().order_by("name"))]


def enrol(db: Connection, person: Person) -> Person:
    """A name typed in another letter case is the same person."""
    name = next(
        (known.name for known in everyone(db) if folded(known.name) == folded(person.name)), person.name.strip()
    )
    if not name:
        raise MeiboDeskError("A person needs a name.")
    upsert(db, schema.people, [{"name": name, "role": person.role}])
    return Person(name, person.role)


def sign_in(study: Study, person: Person) -> Person:
    """A study that cannot be written can still be looked at."""
    with suppress(StorageError), study.writing() as db:
        person = enrol(db, person)
    return person
